"""How the process meets signals and broken streams, so that neither ends in a traceback or a misleading exit code."""

import io
import os
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_STOPPED_BY_SIGNAL = 128


class _Sink(io.FileIO):
    """A write that fails is dropped. A closed pipe is no failure: its reader has what it wanted."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:
                # Some CI runners hand over a pipe that does not block.
                select.select((), (self,), ())
            return written
        except OSError as error:
            self.failure = self.failure if isinstance(error, BrokenPipeError) else error
            return len(data)


@contextmanager
def guarded_streams(failure_code: int) -> Iterator[None]:
    """Exits with `failure_code` if some of standard output was lost, as on a full disk."""
    output = _guard("stdout")
    _guard("stderr")
    try:
        yield
    finally:
        sys.stdout.flush()
        if output is not None and output.failure:
            print(f"podfit: cannot write standard output: {str(output.failure.strerror).lower()}", file=sys.stderr)
            sys.exit(failure_code)


def _guard(name: str) -> _Sink | None:
    stream = getattr(sys, name)
    if stream is not None and stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return None
    sink = _Sink(os.devnull, "w") if stream is None else _Sink(stream.fileno(), "w", closefd=False)
    encoding = stream.encoding if stream else "utf-8"
    setattr(sys, name, io.TextIOWrapper(io.BufferedWriter(sink), encoding, "backslashreplace", line_buffering=True))
    return sink


def exit_on_signals() -> None:
    """Unwinding ends the renderers, which run in sessions of their own, and removes their folders."""
    for name in _STOPPING_SIGNALS:
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(number: int, _: object) -> None:
    # Not through sys.stderr: the signal may have come in the middle of a write to it.
    _Sink(sys.stderr.fileno(), "w", closefd=False).write(b"podfit: interrupted\n")
    sys.exit(_STOPPED_BY_SIGNAL + number)
