"""One server on loopback that is a chart repository, an OCI registry and a static Git host."""

import base64
import gzip
import io
import json
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.repository import write

TOKEN = "granted"
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


def packed(files):
    """A chart archive. Names start with the chart's folder."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(content.getvalue(), mtime=0)


class _Handler(SimpleHTTPRequestHandler):
    def handle(self):
        """Answers the start of TLS at once. Left alone, this class would wait for a line's end."""
        if self.rfile.peek(1).startswith(b"\x16"):
            self.rfile.read1()
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def send_head(self):
        self.server.requests.append(self.path)
        server, shown = self.server, self.headers["Authorization"]
        server.logins.append(shown)
        if server.busy:
            return self._answer(server.busy.pop(), "Retry-After", "0")
        if server.realm and shown != f"Bearer {TOKEN}":
            return self._answer(401, "WWW-Authenticate", f'Bearer realm="{server.realm}",service="registry"')
        if server.login and shown != f"Basic {base64.b64encode(server.login.encode()).decode()}":
            return self._answer(401, "WWW-Authenticate", 'Basic realm="charts"')
        for start, target in server.redirects.items():
            if self.path.startswith(start):
                return self._answer(302, "Location", target + self.path.removeprefix(start))
        return super().send_head()

    def _answer(self, status, header, value):
        self.send_response(status)
        self.send_header(header, value)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def end_headers(self):
        if "/manifests/" in self.path and (file := Path(self.translate_path(self.path))).is_file():
            self.send_header("Docker-Content-Digest", f"sha256:{sha256(file.read_bytes()).hexdigest()}")
        super().end_headers()

    def guess_type(self, path):
        return _MANIFEST if "/manifests/" in path else super().guess_type(path)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.folder, self.requests, self.login = folder, [], None
        self.logins, self.redirects, self.realm, self.busy = [], {}, None, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self._entries, self._tags = {}, {}

    def publish(self, name, version, archive, digest=None, link=None):
        """In the index."""
        file = f"{name}-{version}.tgz"
        entry = {
            "name": name,
            "version": version,
            "urls": [link or file],
            "digest": digest or sha256(archive).hexdigest(),
        }
        self._entries.setdefault(name, []).append({"apiVersion": "v2", **entry})
        write(self.folder, {file: archive, "index.yaml": json.dumps({"apiVersion": "v1", "entries": self._entries})})

    def push(self, name, tag, archive):
        """To the registry, as charts/NAME. Returns the manifest's digest."""

        def blob(content, kind):
            digest = f"sha256:{sha256(content).hexdigest()}"
            write(self.folder, {f"v2/charts/{name}/blobs/{digest}": content})
            return {"mediaType": f"application/vnd.cncf.helm.{kind}", "digest": digest, "size": len(content)}

        config = blob(json.dumps({"apiVersion": "v2", "name": name, "version": tag}).encode(), "config.v1+json")
        layers = [blob(archive, "chart.content.v1.tar+gzip")]
        manifest = json.dumps({"schemaVersion": 2, "mediaType": _MANIFEST, "config": config, "layers": layers}).encode()
        digest = f"sha256:{sha256(manifest).hexdigest()}"
        self._tags.setdefault(name, []).append(tag)
        files = {f"manifests/{tag}": manifest, f"manifests/{digest}": manifest}
        files["tags/list"] = json.dumps({"tags": self._tags[name]})
        write(self.folder / "v2/charts" / name, files)
        return digest

    def commit(self, name, files, tag=None):
        """To the branch main of a repository. Returns the repository's address."""
        folder = write(self.folder / name, files)
        steps = [["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Change"], *[["tag", tag]] * bool(tag)]
        for step in [*steps, ["update-server-info"]]:
            subprocess.run(
                ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *step], cwd=folder, check=True
            )
        if not (served := self.folder / f"{name}.git").exists():
            served.symlink_to(folder / ".git")
        return f"{self.url}/{name}.git"


@contextmanager
def serving(folder):
    with Server(folder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
