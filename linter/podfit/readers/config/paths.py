"""The files and folders that the configuration names, by path or by glob."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.model.reporting.wording import nearest
from podfit.readers.config.reading import Reading
from podfit.readers.fields import Field
from podfit.sources.files import disk
from podfit.sources.files.locations import repository_root


class ListedPaths:
    """One section's paths. One that is gone must not stop every later run, so it goes to `unread`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.unread: list[Doubt] = []
        self.globbed: set[Path] = set()

    def one(self, field: Field, written: str) -> Path:
        path = Path(os.path.abspath(self._root / written))
        if not disk.exists(path):
            self._note_gone(field, written, f"does not exist{_nearest_name(path, written)}")
        return path

    def matching(self, items: Field) -> tuple[Path, ...]:
        """A path that is gone stays in the list, since it may exist at the base of a change."""
        return tuple(dict.fromkeys(path for item in items if item for path in self._matching(item)))

    def existing(self, items: Field) -> tuple[Path, ...]:
        return tuple(filter(disk.exists, self.matching(items)))

    def _matching(self, item: Field) -> list[Path]:
        literal = Path(os.path.abspath(self._root / item.value))
        if not _is_glob(item.value) or disk.exists(literal):
            return [self.one(item, item.value)]
        if not (found := sorted(_expand(self._root, item.value, _top(self._root)))):
            self._note_gone(item, item.value, "matches nothing")
        self.globbed.update(found)
        return found or [literal]

    def _note_gone(self, field: Field, written: str, problem: str) -> None:
        remedy = Remedy(f"gone {written}", f"the listed path {written} {problem}", "Correct the path, or remove it.")
        self.unread.append(unread_input(field.origin.file, remedy.problem, remedy=remedy, ref=field.ref))


def policy_files(pattern: Field, reading: Reading) -> list[Path]:
    """A mistake in such a file is quoted, so none may lie outside the repository."""
    top, written = _top(reading.root), pattern.value
    if _is_glob(written):
        files = sorted(filter(disk.isfile, _expand(reading.root, written, top)), key=str)
        if not files:
            reading.mistakes.add(pattern.ref, f"{written} matches no file")
        return files
    path = Path(os.path.abspath(reading.root / written))
    if not disk.exists(path):
        reading.mistakes.add(pattern.ref, f"{written} does not exist{_nearest_name(path, written)}")
    elif not Path(disk.realpath(path)).is_relative_to(top):
        reading.mistakes.add(pattern.ref, f"{written} is outside the repository")
    else:
        return [path]
    return []


def _is_glob(written: str) -> bool:
    return "\0" not in written and glob.escape(written) != written


def _top(root: Path) -> str:
    return disk.realpath(repository_root(root) or root.anchor)


def _nearest_name(path: Path, written: str) -> str:
    guess = nearest(path.name, disk.listdir(path.parent))
    return f"; did you mean {Path(written).with_name(guess).as_posix()}?" if guess else ""


def _expand(root: Path, pattern: str, top: str) -> list[Path]:
    """As `glob` does, but each step takes a place once, so links that loop cannot multiply the work."""
    found = [root]
    parts = PurePath(pattern).parts
    for part in (*parts, "*") if parts[-1] == "**" else parts:
        places: dict[Path, Path] = {}
        for path in sorted(inner for folder in found for inner in _step(folder, part)):
            real = Path(disk.realpath(path))
            if real.is_relative_to(top) or (glob.escape(part) == part and Path(top).is_relative_to(real)):
                places.setdefault(real, Path(os.path.abspath(path)))
        found = list(places.values())
    return found


def _step(folder: Path, part: str) -> Iterator[Path]:
    if part != "**":
        yield from (folder / name for name in disk.glob(folder, part) if name[0] != "." or part[0] == ".")
        return
    for inner, folders, _ in disk.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield Path(inner)
