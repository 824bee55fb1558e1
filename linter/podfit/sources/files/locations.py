"""Where podfit keeps files between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("PODFIT_CACHE_DIR") or user_cache_dir("podfit", appauthor=False)).absolute()


def store_folder() -> Path:
    return Path(os.path.realpath(os.environ.get("PODFIT_STORE_DIR") or cache_folder() / "store"))
