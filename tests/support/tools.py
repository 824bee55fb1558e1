"""The outside programs that tests run."""

import os
import shutil

import pytest


def require(*programs):
    """Skips the test if a program is not on PATH. In CI a skip is a failure."""
    missing = [program for program in programs if shutil.which(program) is None]
    if missing:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"not installed: {', '.join(missing)} (scripts/test installs it where a conda client is present)")
