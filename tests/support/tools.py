"""The outside programs that tests run."""

import os
import shutil

import pytest


def require(*programs):
    if absent := [program for program in programs if shutil.which(program) is None]:
        missing(", ".join(absent))


def missing(what):
    """Skips the test. In CI a skip is a failure."""
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"not installed: {what} (scripts/test installs it where a conda client is present)")
