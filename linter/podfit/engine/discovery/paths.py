"""Chooses how to write a cluster's paths, so that they still hold after files are added or deleted."""

import glob
import posixpath
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from podfit.engine.discovery.contents import Contents, covers
from podfit.sources.cluster_folders import is_below


def widened(contents: Contents, folders: Collection[str], others: Collection[str]) -> list[str]:
    """The highest folders that hold `folders` and none of `others`; where there is none, the files themselves."""
    occupied = {parent for other in others for parent in _from_the_top(other)}
    paths = set()
    for folder in folders:
        if clear := next((each for each in _from_the_top(folder) if each not in occupied), None):
            paths.add(clear)
        else:
            own = (file for file in contents.relevant_files if (posixpath.dirname(file) or ".") == folder)
            paths |= {file for file in own if not covers(others, file)}
    return sorted(paths)


def _from_the_top(path: str) -> list[str]:
    """`a`, `a/b` and `a/b/c` for `a/b/c`."""
    parts = [] if path == "." else path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def lasting(contents: Contents, cluster: str, paths: Sequence[str]) -> tuple[str, ...]:
    """With a folder or a glob in place of each file, where one takes in nothing of another cluster."""
    foreign = [file for file in contents.relevant_files if not covers(paths, file)]
    written = [_in_place_of(path, cluster, foreign) if _is_file(contents, path) else path for path in paths]
    distinct = list(dict.fromkeys(written))
    return tuple(path for path in distinct if not any(other != path and is_below(path, other) for other in distinct))


def _is_file(contents: Contents, path: str) -> bool:
    return (contents.workspace.root / path).is_file()


def _in_place_of(file: str, cluster: str, foreign: Sequence[str]) -> str:
    folder, name = posixpath.split(file)
    if not any(is_below(other, folder or ".") for other in foreign):
        return folder or "."
    stem, extension = map(glob.escape, posixpath.splitext(name))
    neighbours = [posixpath.basename(other) for other in foreign if posixpath.dirname(other) == folder]
    for pattern in (f"*{extension}", f"*{glob.escape(cluster)}*{extension}", f"{stem}*{extension}"):
        if fnmatchcase(name, pattern) and not any(fnmatchcase(other, pattern) for other in neighbours):
            return posixpath.join(glob.escape(folder), pattern)
    return file
