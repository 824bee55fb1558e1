"""Observes many cases, on a few control planes side by side."""

import queue
import sys
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from tests.conformance.observers.cluster import running_cluster
from tests.conformance.observers.steps import observe

ATTEMPTS = 3


def observe_all(cases, planes=2):
    """Yields each case with what was seen of it, as they finish. A case that cannot be observed ends the run."""
    for admission in sorted({tuple(case.admission) for case in cases}):
        waiting = deque(case for case in cases if tuple(case.admission) == admission)
        yield from _observe_queue(waiting, admission, min(planes, 1 + len(waiting) // 20))


def _observe_queue(waiting, admission, planes):
    finished, stop = queue.SimpleQueue(), threading.Event()
    with ThreadPoolExecutor(planes) as pool:
        try:
            for _ in range(planes):
                pool.submit(_work, waiting, admission, finished, stop).add_done_callback(finished.put)
            while planes:
                item = finished.get()
                if hasattr(item, "result"):
                    item.result()
                    planes -= 1
                else:
                    yield item
        finally:
            stop.set()


def _work(waiting, admission, finished, stop):
    """After a failure the case is tried again on a new control plane, and the failure is reported either way."""
    case, failures = _take(waiting), 0
    while case and not stop.is_set():
        try:
            with running_cluster(admission) as cluster:
                while case and not stop.is_set():
                    finished.put(observe(cluster, case))
                    case, failures = _take(waiting), 0
        except Exception as error:
            failures += 1
            print(f"{case.id}: attempt {failures} failed: {error!r}", file=sys.stderr)
            if failures == ATTEMPTS:
                raise


def _take(waiting):
    try:
        return waiting.popleft()
    except IndexError:
        return None
