"""Times whole commands."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    mebibytes: float
    """The peak resident memory of the process, or of its largest child."""


class Job(NamedTuple):
    command: Sequence[str | Path]
    folder: Path
    exits: int
    """Any other code stops the benchmark: a run that failed early would look fast."""
    before: Callable[[], None] | None = None


def time_once(job: Job) -> Timing:
    if job.before:
        job.before()
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(job.command, cwd=job.folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != job.exits:
            errors.seek(0)
            sys.exit(f"{job.command[0]} exited {process.returncode}, not {job.exits}:\n{errors.read().decode()}")
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def time_in_turns(jobs: Mapping[str, Job], runs: int) -> dict[str, Timing]:
    """Medians, after one run to warm up. The jobs take turns, so that a busy moment slows them alike."""
    rounds = [{name: time_once(job) for name, job in jobs.items()} for _ in range(runs + 1)][1:]
    return {name: Timing(*map(statistics.median, zip(*(each[name] for each in rounds), strict=True))) for name in jobs}


def show(what: str, timing: Timing, ratio: str = "") -> None:
    print(f"{what:<38}{timing.seconds:6.2f} s {timing.mebibytes:5.0f} MiB  {ratio}".rstrip(), flush=True)
