"""The one way to run another program: within limits of time and size, and ended whatever happens."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen, TimeoutExpired
from threading import Event, Timer
from typing import NamedTuple

_WAKE_SECONDS = 0.1


class UnfinishedError(Exception):
    """The program did not run to its end. The message completes "helm "."""


class Process(NamedTuple):
    """A program to run. Raises `OSError` if it does not start."""

    arguments: Sequence[str]
    folder: Path | str | None
    variables: Mapping[str, str]
    output_bytes: int = sys.maxsize
    memory_bytes: int | None = None
    may_prompt: bool = False
    """It keeps the terminal, and may leave an agent running, as ssh does. Any other ends with all that it started."""

    def run(self, seconds: float | None, stdin: bytes = b"", stop: Event | None = None) -> CompletedProcess[bytes]:
        """Raises `UnfinishedError`. It writes to pipes, since helm exits 0 when a full disk cuts a file short."""
        start = time.monotonic()
        with self.started() as child:
            while True:
                if is_done := child.poll() is not None:
                    self._end(child)
                try:
                    # A second call would not send the rest of the input.
                    output, errors = child.communicate(stdin, seconds if stdin else _WAKE_SECONDS)
                    is_done = True
                except TimeoutExpired as so_far:
                    output, errors = so_far.output or b"", so_far.stderr or b""
                    # What it left running may hold the pipe for errors open.
                    is_done &= bool(child.stdout and child.stdout.closed)
                if max(len(output), len(errors)) > self.output_bytes:
                    raise UnfinishedError(f"wrote more than {self.output_bytes // 2**20} MiB")
                if (seconds is not None and time.monotonic() - start >= seconds) or (stop and stop.is_set()):
                    raise UnfinishedError(f"did not finish in {seconds} s")
                if is_done:
                    return CompletedProcess(self.arguments, child.returncode, output, errors)

    @contextmanager
    def started(self, errors: int = PIPE) -> Iterator[Popen[bytes]]:
        with Popen(
            self.arguments,
            cwd=self.folder,
            env=self.variables,
            stdin=PIPE,
            stdout=PIPE,
            stderr=errors,
            start_new_session=not self.may_prompt,
        ) as child:
            try:
                if sys.platform == "linux" and self.memory_bytes:
                    import resource

                    with suppress(OSError, ValueError):
                        resource.prlimit(child.pid, resource.RLIMIT_DATA, (self.memory_bytes, self.memory_bytes))
                yield child
            finally:
                self._end(child)

    def _end(self, child: Popen[bytes]) -> None:
        with suppress(OSError):
            if sys.platform == "win32" or self.may_prompt:
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def ask(child: Popen[bytes], line: bytes, seconds: float, most_bytes: int) -> bytes:
    """What a program that stays running answers to a line. Without a line's end, it was cut short."""
    assert child.stdin and child.stdout
    timer = Timer(seconds, child.kill)
    timer.start()
    try:
        child.stdin.write(line + b"\n")
        child.stdin.flush()
        return child.stdout.readline(most_bytes)
    except OSError:
        return b""
    finally:
        timer.cancel()
