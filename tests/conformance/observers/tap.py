"""A scheduler extender that reads off which nodes passed the scheduler's own filters.

The scheduler calls an extender after its filters, with every node that is left. For a pod marked as a probe, the tap
notes those nodes and refuses them all, so one scheduling attempt gives a verdict for each node and fills none. Any
other pod passes untouched.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.conformance.client import LOOPBACK

PROBE = "conformance.example.com/probe"


class FilterTap(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((LOOPBACK, 0), _Handler)
        self.feasible = {}  # by pod uid; the scheduler does not call when no node is left

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        metadata, nodes = asked["Pod"]["metadata"], asked["NodeNames"]
        answer = {"NodeNames": nodes}
        if PROBE in metadata.get("annotations", {}):
            self.server.feasible[metadata["uid"]] = sorted(nodes)
            answer = {"NodeNames": [], "FailedAndUnresolvableNodes": dict.fromkeys(nodes, "only a probe")}
        body = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
