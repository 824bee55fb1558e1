"""Spreads work over the cores, in copies of this process."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from podfit.sources.renderers.process import results_of

T = TypeVar("T")

_MOST_WORKERS = 8
_STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")

_task: Callable[[int], Any]


def available() -> int:
    """Only on Linux is forking both safe and quick."""
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1


def in_workers(task: Callable[[int], T], count: int) -> list[T]:
    """What `task` gives for each number below `count`. The workers inherit `task`, so only its results must pickle."""
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(min(available(), count), context, _start, (task,)) as pool:
        try:
            return results_of([pool.submit(_run, number) for number in range(count)])
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def _start(task: Callable[[int], Any]) -> None:
    global _task
    _task = task
    for name in _STOPPING_SIGNALS:
        signal.signal(getattr(signal, name), _stop)


def _stop(*_: object) -> None:
    """Unwinding ends the renderers. A second signal must not cut that short."""
    for name in _STOPPING_SIGNALS:
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    sys.exit(1)


def _run(number: int) -> Any:
    try:
        return _task(number)
    except SystemExit:
        os._exit(1)  # the pool would send it on as a result, and hand over the next task
