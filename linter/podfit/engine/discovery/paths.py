"""Chooses how to write a cluster's paths, so that they still hold after files are added or deleted."""

import glob
import posixpath
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from podfit.engine.discovery.contents import Contents, covers
from podfit.sources.cluster_folders import is_below
from podfit.sources.files.walk import KUSTOMIZATIONS
from podfit.sources.renderers.unused import UNDEPLOYED


class Owners:
    """Which clusters own all that lies below each folder."""

    def __init__(self, contents: Contents, owned: Mapping[Any, Iterable[str]], unowned: Iterable[str]) -> None:
        self._contents = contents
        owners: dict[str, set[Hashable]] = {path: set() for path in unowned}
        for cluster, paths in owned.items():
            for path in paths:
                owners.setdefault(path, set()).add(cluster)
        self._listed = set(owners)
        built = (posixpath.dirname(file) for file in contents.files if posixpath.basename(file) in KUSTOMIZATIONS)
        self._units = {*contents.roots, *built, *(each.path for each in contents.environments)}
        self._below: dict[str, set[Hashable]] = {}
        for path, own in owners.items():
            for folder in _from_the_top(path):
                self._below[folder] = self._below.get(folder, own) & own
        # What entry points deploy, or leave out, must not be built for a cluster just because it lies nearby.
        apart = (*contents.deployed, *(each.file for each in contents.loaded.skipped if each.reason == UNDEPLOYED))
        self._mixed = {folder for path in apart for folder in _from_the_top(path)}

    def paths_for(self, cluster: Hashable, path: str, anchor: str) -> list[str]:
        """The highest folder from `anchor` down that is wholly the cluster's; where there is none, the path's files."""
        for folder in _from_the_top(path)[anchor.count("/") :]:
            if cluster in self._below[folder] and (anchor or folder == path or folder not in self._mixed):
                return [folder]
        own = {file for file in self._contents.relevant_files if (posixpath.dirname(file) or ".") == path}
        return [path] if path in self._units else sorted(own - self._listed) or [path]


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
    has_files = any(_is_file(contents, path) for path in paths)
    foreign = [file for file in contents.relevant_files if not covers(paths, file)] if has_files else []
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
    # A glob that starts with `*` matches no dot file.
    wide = () if name.startswith(".") else (f"*{extension}", f"*{glob.escape(cluster)}*{extension}")
    for pattern in (*wide, f"{stem}*{extension}"):
        if fnmatchcase(name, pattern) and not any(fnmatchcase(other, pattern) for other in neighbours):
            return posixpath.join(glob.escape(folder), pattern)
    return file
