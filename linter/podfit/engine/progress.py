"""Says what a long run is doing, where a person is watching."""

import sys
import time

_STARTED = time.monotonic()
_PATIENCE_SECONDS = 3


def show_progress(step: str) -> None:
    waited = time.monotonic() - _STARTED
    if waited > _PATIENCE_SECONDS and sys.stderr.isatty():
        print(f"podfit: {ascii(step)[1:-1]} ({waited:.0f} s)", file=sys.stderr)
