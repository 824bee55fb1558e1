"""The files that `policyFiles` names. A mistake in one is quoted, so none may lie outside the repository."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from podfit.readers.config.reading import Reading
from podfit.readers.fields import Field
from podfit.sources.files.workspace import repository_root


def matching_files(pattern: Field, reading: Reading) -> list[Path]:
    top = os.path.realpath(repository_root(reading.root) or reading.root.anchor)
    if "\0" in pattern.value or glob.escape(pattern.value) == pattern.value:
        path = reading.path(pattern)
        if os.path.exists(path) and not Path(os.path.realpath(path)).is_relative_to(top):
            reading.mistakes.add(pattern.ref, f"{pattern.value} is outside the repository")
            return []
        return [path] if os.path.exists(path) else []
    files = sorted(filter(os.path.isfile, _expand(reading.root, pattern.value, top)), key=str)
    if not files:
        reading.mistakes.add(pattern.ref, f"{pattern.value} matches no file")
    return files


def _expand(root: Path, pattern: str, top: str) -> list[Path]:
    """As `glob` does, but each step takes a place once, so links that loop cannot multiply the work."""
    found = [root]
    parts = PurePath(pattern).parts
    for part in (*parts, "*") if parts[-1] == "**" else parts:
        places: dict[Path, Path] = {}
        for path in sorted(inner for folder in found for inner in _step(folder, part)):
            real = Path(os.path.realpath(path))
            if real.is_relative_to(top) or (glob.escape(part) == part and Path(top).is_relative_to(real)):
                places.setdefault(real, Path(os.path.abspath(path)))
        found = list(places.values())
    return found


def _step(folder: Path, part: str) -> Iterator[Path]:
    if part != "**":
        yield from (folder / name for name in glob.glob(part, root_dir=folder))
        return
    for inner, folders, _ in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield Path(inner)
