"""A copy of the cluster's objects, kept current by watches."""

import threading
import time

from tests.conformance.manifests import owner_uid

WATCHED = {
    "Deployment": "apps/v1",
    "StatefulSet": "apps/v1",
    "DaemonSet": "apps/v1",
    "ReplicaSet": "apps/v1",
    "ControllerRevision": "apps/v1",
    "Job": "batch/v1",
    "Pod": "v1",
    "PersistentVolume": "v1",
    "PersistentVolumeClaim": "v1",
    "ResourceQuota": "v1",
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "PodDisruptionBudget": "policy/v1",
}
# Running out of patience is an error, never an observation.
PATIENCE_SECONDS = 120


class Mirror:
    """`react` is called with each new or changed object, on the thread that watches its kind."""

    def __init__(self, plane, react):
        self._plane = plane
        self._react = react
        self._objects = {}
        self._versions = dict.fromkeys(WATCHED, 0)
        self._changed = threading.Condition()
        self._failure = None

    def start(self):
        for kind in WATCHED:
            threading.Thread(target=self._follow, args=(kind,), daemon=True).start()

    def objects(self, *kinds):
        with self._changed:
            return [item for item in self._objects.values() if not kinds or item["kind"] in kinds]

    def latest(self, item):
        return self._objects.get(item["metadata"]["uid"])

    def children(self, owner):
        return [item for item in self.objects() if owner_uid(item) == owner["metadata"]["uid"]]

    def catch_up(self, written):
        """Waits until the mirror shows a write, given the server's reply to it."""
        kind, version = written["kind"], int(written["metadata"]["resourceVersion"])
        if kind in WATCHED:
            self.wait(lambda: self._versions[kind] >= version, f"the watch on {kind}")
        return written

    def within(self, seconds, predicate):
        with self._changed:
            met = self._changed.wait_for(lambda: self._failure or predicate(), seconds)
        if self._failure:
            raise ConnectionError(f"a watch ended: {self._failure!r}") from self._failure
        return met

    def wait(self, predicate, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.within(1, predicate):
            self._plane.check_alive()
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up waiting for {what}")

    def _follow(self, kind):
        try:
            for event, item in self._plane.client.watch(WATCHED[kind], kind):
                self._note(kind, event, item)
                if event != "DELETED":
                    self._react(item)
            raise EOFError(kind)
        except Exception as error:  # handed to whoever waits; also how the thread ends when the servers stop
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _note(self, kind, event, item):
        with self._changed:
            if event == "DELETED":
                del self._objects[item["metadata"]["uid"]]
            else:
                self._objects[item["metadata"]["uid"]] = item
            self._versions[kind] = max(self._versions[kind], int(item["metadata"]["resourceVersion"]))
            self._changed.notify_all()
