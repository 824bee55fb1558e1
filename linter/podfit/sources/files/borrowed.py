"""The files that a copy of another revision leaves out, because the work tree has them as they were."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from podfit.model.grouping import grouped

_work_trees: dict[str, str] = {}
"""By their copies."""
_lent: dict[str, str] = {}
_names: dict[str, list[str]] = {}
"""By folder."""


@contextmanager
def borrowing(copy: Path, work_tree: Path, names: Iterable[str]) -> Iterator[None]:
    """`disk` answers as if the copy had these files. Both paths are real."""
    _work_trees[os.path.join(copy, "")] = os.path.join(work_tree, "")
    _lent.update((f"{copy}{os.sep}{name}", f"{work_tree}{os.sep}{name}") for name in map(os.path.normpath, names))
    _names.update(grouped(_lent, os.path.dirname))
    try:
        yield
    finally:
        for each in (_work_trees, _lent, _names):
            each.clear()


def source_of(path: str | os.PathLike[str]) -> str:
    """Where the file is to be opened."""
    name = os.fspath(path)
    if name in _lent or "\0" in name or in_work_tree(name) is None:
        return _lent.get(name, name)
    return _lent.get(os.path.realpath(name), name)


def names_in(folder: str | os.PathLike[str]) -> list[str]:
    return list(map(os.path.basename, _names.get(os.path.realpath(folder), ()))) if in_work_tree(folder) else []


def in_work_tree(path: str | os.PathLike[str]) -> str | None:
    """None unless it is in a copy."""
    for copy, work_tree in _work_trees.items():
        if (name := os.path.join(path, "")).startswith(copy):
            return work_tree + name.removeprefix(copy)
    return None
