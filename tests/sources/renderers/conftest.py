import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def stand_in(tmp_path_factory, monkeypatch):
    """Puts a shell script first on PATH. In it, REAL is the program that it hides."""
    folder = tmp_path_factory.mktemp("bin")

    def install(name, script):
        (folder / name).write_text("#!/bin/sh\n" + script.replace("REAL", shutil.which(name) or name))
        (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    """Serves `.folder` on loopback at `.url`, and records `.requests`."""
    folder, requests = tmp_path_factory.mktemp("served"), []
    monkeypatch.setenv("HELM_CACHE_HOME", str(tmp_path_factory.mktemp("helm")))

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as running:
        running.folder, running.requests, running.url = folder, requests, f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
