"""A small client for a kube-apiserver on loopback."""

import http.client
import json
import ssl
import threading
import time
from dataclasses import dataclass

LOOPBACK = "127.0.0.1"
IDLE_SECONDS = 30  # the server hangs up on an idle connection after 90


@dataclass(frozen=True)
class Reply:
    status: int
    body: dict

    @property
    def ok(self):
        return self.status < 300

    @property
    def message(self):
        return self.body.get("message", "")

    def checked(self):
        """The body, or ApiError if the server refused."""
        if not self.ok:
            raise ApiError(f"{self.status}: {self.message}")
        return self.body


class ApiError(Exception):
    pass


class Client:
    """Safe to share between threads: each keeps its own connection."""

    def __init__(self, port, token, certificate):
        self._port = port
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        self._tls = ssl.create_default_context(cafile=certificate)
        self._connections = {}
        self._resources = {}

    def request(self, method, path, body=None, content_type="application/json"):
        """`body` is an object, or bytes to send as they are."""
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        thread = threading.get_ident()
        connection, last_used = self._connections.pop(thread, None) or (self._connect(timeout=120), time.monotonic())
        if time.monotonic() - last_used > IDLE_SECONDS:
            connection.close()  # it opens again when used
        try:
            connection.request(method, path, payload, {**self._headers, "Content-Type": content_type})
            response = connection.getresponse()
            text = response.read()
        except BaseException:
            connection.close()
            raise
        self._connections[thread] = connection, time.monotonic()
        is_json = "json" in response.getheader("Content-Type", "")
        return Reply(response.status, json.loads(text) if is_json else {"message": text.decode()})

    def collection(self, api_version, kind, namespace=None):
        """The path of a kind's objects: in one namespace, or in all."""
        plural, namespaced = self._resource(api_version, kind)
        scope = f"/namespaces/{namespace}" if namespaced and namespace else ""
        return f"{_root(api_version)}{scope}/{plural}"

    def collection_of(self, item):
        namespace = item.get("metadata", {}).get("namespace") or "default"
        return self.collection(item["apiVersion"], item["kind"], namespace)

    def path(self, item):
        return f"{self.collection_of(item)}/{item['metadata']['name']}"

    def is_namespaced(self, item):
        return self._resource(item["apiVersion"], item["kind"])[1]

    def create(self, item, dry_run=False):
        """Creates an object, with strict field validation as kubectl asks for."""
        query = "?fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        return self.request("POST", self.collection_of(item) + query, item)

    def get(self, item):
        return self.request("GET", self.path(item))

    def list(self, api_version, kind):
        items = self.request("GET", self.collection(api_version, kind)).checked()["items"]
        return [{**item, "apiVersion": api_version, "kind": kind} for item in items]

    def patch(self, item, change, subresource=""):
        return self.request("PATCH", self.path(item) + subresource, change, "application/merge-patch+json")

    def delete(self, item):
        """Deletes at once, and only this incarnation if the object came from the server."""
        options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
        if "uid" in item["metadata"]:
            options["preconditions"] = {"uid": item["metadata"]["uid"]}
        return self.request("DELETE", self.path(item), options)

    def evict(self, pod, dry_run=False):
        metadata = {key: pod["metadata"][key] for key in ("name", "namespace")}
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
        return self.request("POST", self.path(pod) + "/eviction" + ("?dryRun=All" if dry_run else ""), eviction)

    def watch(self, api_version, kind):
        """Yields (event type, object), starting with what exists, until the server ends the stream."""
        connection = self._connect(timeout=None)
        try:
            path = self.collection(api_version, kind) + "?watch=true&resourceVersion=0&timeoutSeconds=604800"
            connection.request("GET", path, headers=self._headers)
            for line in connection.getresponse():
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"]["message"])
                yield event["type"], event["object"]
        finally:
            connection.close()

    def close(self):
        while self._connections:
            self._connections.popitem()[1][0].close()

    def _connect(self, timeout):
        return http.client.HTTPSConnection(LOOPBACK, self._port, timeout=timeout, context=self._tls)

    def _resource(self, api_version, kind):
        if api_version not in self._resources:
            served = self.request("GET", _root(api_version)).body.get("resources", [])
            self._resources[api_version] = {
                entry["kind"]: (entry["name"], entry["namespaced"]) for entry in served if "/" not in entry["name"]
            }
        if kind not in self._resources[api_version]:
            raise ApiError(f"the server has no kind {kind} in {api_version}")
        return self._resources[api_version][kind]


def _root(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
