"""Finds, validates and reads `.podfit.yaml`."""

import os
from collections.abc import Sequence
from pathlib import Path

from podfit.model.settings import Settings
from podfit.sources.files import disk
from podfit.sources.files.locations import repository_root
from podfit.sources.remote.store import Store

FILE_NAMES = (".podfit.yaml", ".podfit.yml")


def read_settings(cwd: Path, config: Path | None, paths: Sequence[Path] = (), store: Store | None = None) -> Settings:
    """Raises one `UsageError` that lists every mistake."""
    path = Path(os.path.abspath(cwd / config)) if config else find_config(cwd, paths)
    if path is None:
        return Settings(repository_root(cwd) or cwd)
    from podfit.readers.config.settings import read_config

    return read_config(path, cwd, store or Store())


def find_config(cwd: Path, paths: Sequence[Path] = ()) -> Path | None:
    """The nearest configuration above the first path, or else above `cwd`. No search leaves its repository."""
    first = [Path(os.path.abspath(cwd / path)) for path in paths if str(path) != "-"][:1]
    for start in (*first, cwd):
        for folder in (start, *start.parents):
            for name in FILE_NAMES:
                if disk.lexists(folder / name):
                    return folder / name
            if disk.exists(folder / ".git"):
                break
    return None
