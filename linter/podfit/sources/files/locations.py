"""Where the repository starts, and where podfit keeps files between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_dir

from podfit.sources.files import disk


def repository_root(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if disk.exists(parent / ".git")), None)


def cache_folder() -> Path:
    return Path(os.environ.get("PODFIT_CACHE_DIR") or user_cache_dir("podfit", appauthor=False)).absolute()


def store_folder() -> Path:
    return Path(os.path.realpath(os.environ.get("PODFIT_STORE_DIR") or cache_folder() / "store"))
