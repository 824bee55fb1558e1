"""The outside programs that tests run."""

import os
import shutil

import pytest

_FROM_THE_SYSTEM = {"chromium", "dot", "git", "openssl", "promtool"}


def require(*programs):
    if absent := [program for program in programs if shutil.which(program) is None]:
        missing(", ".join(absent))


def missing(what):
    """Skips the test. In CI a skip is a failure."""
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    if _FROM_THE_SYSTEM.isdisjoint(what.split(", ")):
        stop(f"not installed: {what} (scripts/test installs it where a conda client is present)")
    stop(f"not installed: {what} (install it with your system's package manager)")
