"""Reads a chart's files into memory, from a folder or an archive, within limits."""

import gzip
import io
import os
import posixpath
import tarfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from podfit.sources import limits
from podfit.sources.files import disk
from podfit.sources.files.walk import is_within
from podfit.sources.files.workspace import UnreadableError
from podfit.sources.renderers.shapes import mapping_at
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.composer import ParseError, compose

MAX_CHART_BYTES = 100 * 2**20
"""Helm's own limit for an unpacked chart."""


@dataclass(frozen=True, eq=False)
class ChartFiles:
    files: Mapping[str, bytes]
    """By their names below the chart's top, with forward slashes."""
    paths: Mapping[str, str] = field(default_factory=dict)
    """Where each one is, if that is in the repository."""
    folder: str = ""
    """Empty for an archive."""
    bound: str = ""
    """For a folder outside the repository, the folder that it may not refer out of."""

    def mapping(self, name: str) -> dict[Any, Any] | None:
        """The content of a YAML file. None if it is missing or cannot be read."""
        try:
            return mapping_at(compose(self.files[name].decode("utf-8-sig"), stand_ins=False))
        except (KeyError, ParseError, UnicodeError):
            return None

    @cached_property
    def metadata(self) -> dict[Any, Any]:
        return self.mapping("Chart.yaml") or {}

    def subcharts(self) -> Iterator["ChartFiles"]:
        for name in self.files:
            steps = name.split("/")
            if steps[0] == "charts" and len(steps) == 2 and name.endswith(".tgz"):
                yield unpack(self.files[name], name)
            elif steps[0] == "charts" and steps[2:] == ["Chart.yaml"]:
                start = posixpath.dirname(name) + "/"
                files = {each.removeprefix(start): self.files[each] for each in self.files if each.startswith(start)}
                paths = {each: self.paths[start + each] for each in files if self.paths}
                folder = os.path.dirname(paths[steps[2]]) if paths else self.folder and os.path.join(self.folder, start)
                yield ChartFiles(files, paths, folder, self.bound)

    def file(self, tree: Tree, name: str) -> bytes | None:
        """Named from the chart's top or, in a Git repository, from that one's."""
        for start in (self.folder, self.bound) if self.folder and self.bound else ():
            path = _resolver(tree, self.bound)(start, name.lstrip("/"))
            if path and disk.isfile(path):
                return _content(tree, path, name)
        return self.files.get(posixpath.normpath(name).lstrip("/"))

    def linked(self, tree: Tree, reference: str) -> "ChartFiles | None":
        """The chart that a `file://` dependency names."""
        path = _resolver(tree, self.bound)(self.folder, reference) if self.folder else None
        return read_chart(tree, path, self.bound) if path and tree.is_chart(path) else None


def read_chart(tree: Tree, path: str, bound: str = "") -> ChartFiles:
    """A folder or archive in the repository, or else inside `bound`. Raises `RenderError`."""

    def read() -> ChartFiles:
        if _resolver(tree, bound)(path, ".") is None:
            raise RenderError("the chart is a link that leaves its repository")
        if not disk.isdir(path):
            return unpack(_content(tree, path, os.path.basename(path)), os.path.basename(path))
        paths = dict(_listing(tree, path, bound))
        files, size = {}, 0
        for name, file in paths.items():
            files[name] = _content(tree, file, name)
            if (size := size + len(files[name])) > MAX_CHART_BYTES:
                raise RenderError(f"the chart is larger than {MAX_CHART_BYTES // 2**20} MiB")
        return ChartFiles(files, {} if bound else paths, path, bound)

    return tree.once(("chart files", path, bound), read)


def unpack(archive: bytes, name: str) -> ChartFiles:
    """Nothing is written to disk. Raises `RenderError`."""
    files: dict[str, bytes] = {}
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MAX_CHART_BYTES + 1)
        if len(content) > MAX_CHART_BYTES:
            raise RenderError(f"{name} unpacks to more than {MAX_CHART_BYTES // 2**20} MiB")
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as members:
            for count, member in enumerate(members):
                steps = member.name.replace("\\", "/").removeprefix("./").split("/")
                if count > limits.MAX_CHART_FILES:
                    raise RenderError(f"{name} has more than {limits.MAX_CHART_FILES:,} files")
                if ".." in steps or not steps[0] or ":" in "".join(steps[:2]):
                    raise RenderError(f"{name} has a file outside the chart's folder")
                if member.isreg() and not member.issparse() and len(steps) > 1:
                    files["/".join(filter(None, steps[1:]))] = content[
                        member.offset_data : member.offset_data + member.size
                    ]
    except (OSError, EOFError, tarfile.TarError, zlib.error, ValueError):
        raise RenderError(f"{name} is not a packed chart") from None
    return ChartFiles(files)


def _resolver(tree: Tree, bound: str) -> Callable[[str, str], str | None]:
    def inside_bound(folder: str, reference: str) -> str | None:
        real = disk.realpath(os.path.join(folder, reference.replace("\0", "")))
        return real if is_within(real, disk.realpath(bound)) else None

    return inside_bound if bound else tree.resolve


def _listing(tree: Tree, folder: str, bound: str) -> Iterator[tuple[str, str]]:
    resolve, seen, count = _resolver(tree, bound), set(), 0
    for current, folders, files in disk.walk(folder, followlinks=True):
        real = resolve(current, ".")
        if real is None or real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if (count := count + len(files)) > limits.MAX_CHART_FILES:
            raise RenderError(f"it has more than {limits.MAX_CHART_FILES:,} files")
        for name in sorted(files):
            inside, path = Path(current, name).relative_to(folder).as_posix(), resolve(current, name)
            if path is None:
                raise RenderError(f"{inside} is a link that leaves the repository")
            if disk.isfile(path):
                yield inside, path


def _content(tree: Tree, path: str, name: str) -> bytes:
    """A large file that helm has no use for, such as a picture, is given as empty."""
    is_needed = "templates/" in name or name.endswith((".tgz", ".tar.gz", "values.yaml"))
    try:
        return tree.workspace.content(path, limits.MAX_FILE_BYTES if is_needed else limits.MAX_CHART_FILE_BYTES)
    except UnreadableError as error:
        if not is_needed and disk.content(path, limits.MAX_CHART_FILE_BYTES)[1] == disk.TOO_LARGE:
            return b""
        raise RenderError(f"{name} cannot be read: {error}") from None
