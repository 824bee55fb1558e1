"""The one way to the files of a run, whether on disk, in a copy of another revision or as edited by `--fix`."""

import codecs
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from podfit.model.settings import ClusterSettings
from podfit.model.versions import Version
from podfit.sources.documents import Document
from podfit.sources.files import disk
from podfit.sources.files.cache import Cache
from podfit.sources.files.locations import repository_root
from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.remote.store import Store

STDIN = "<stdin>"
TOO_LARGE = f"it is larger than {MAX_FILE_BYTES // 2**20} MiB"
LINK_OUT = "a link that leaves the repository"


class UnreadableError(Exception):
    """The message completes "FILE cannot be read: ". `text` is as much of the file as could be made out."""

    def __init__(self, problem: str, text: str = "", line: int = 1) -> None:
        super().__init__(problem)
        self.text, self.line = text, line


@dataclass(frozen=True)
class Workspace:
    cwd: Path
    """Names in output are relative to it. For another revision it is a folder in a temporary copy."""
    root: Path
    """The repository's root, or without one the configuration's folder or `cwd`."""
    exclude: Sequence[str] = ()
    exclude_root: Path | None = None
    """Where the `exclude` patterns start, if not at `root`."""
    allow_remote: bool = False
    use_cache: bool = False
    overrides: Mapping[str, bytes] = field(default_factory=dict, compare=False)
    """Contents to use in place of what is on disk, by name in output, so that an edit can be tried."""
    allow_exec: bool = False
    store: Store = field(default_factory=Store, compare=False)
    """The charts and bases that have been downloaded."""
    read_kubernetes_version: Callable[[Sequence[Document], ClusterSettings], Version | None] | None = None
    """Charts are rendered for the version that the pools state, which only the next layer can read."""
    memo: disk.Memo = field(default_factory=disk.Memo, compare=False)

    def name(self, path: Path | str) -> str:
        inside = str(path).removeprefix(f"{self.cwd}{os.sep}")
        return (os.path.relpath(path, self.cwd) if os.path.isabs(inside) else inside).replace(os.sep, "/")

    def content(self, path: Path | str, limit: int = MAX_FILE_BYTES) -> bytes:
        """A file's bytes, as edited if it is in `overrides`. Raises `UnreadableError`."""
        edited = self.overrides.get(self.name(path)) if self.overrides else None
        return _read_bytes(path, limit) if edited is None else edited

    def text(self, path: Path | str) -> str:
        """Raises `UnreadableError`."""
        return decode_within_limit(self.content(path))

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.root, enabled=self.use_cache)


def is_link_out(path: Path) -> bool:
    """Whether an absolute path is a link in a repository, where a pull request can put one, to a place outside it."""
    root = repository_root(path.parent) if disk.islink(path) else None
    return root is not None and not Path(disk.realpath(path)).is_relative_to(disk.realpath(root))


def read_text(path: Path | str) -> str:
    """Raises `UnreadableError`."""
    return decode(_read_bytes(path, MAX_FILE_BYTES))


def _read_bytes(path: Path | str, limit: int) -> bytes:
    content, problem = disk.content(path, limit)
    if problem:
        raise _too_large(content, limit) if problem == disk.TOO_LARGE else UnreadableError(problem)
    return content


def decode_within_limit(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(content)
    return decode(content)


def _too_large(start: bytes, limit: int = MAX_FILE_BYTES) -> UnreadableError:
    return UnreadableError(f"it is larger than {limit // 2**20} MiB", start[: 2**16].decode(errors="replace"))


def encoding_of(content: bytes) -> str:
    return "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def decode(content: bytes) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, as kubectl reads; every line ending becomes a line feed."""
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = "it is not UTF-8, or UTF-16 with a byte-order mark"
        raise UnreadableError(problem, content.decode(encoding, errors="replace"), line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
