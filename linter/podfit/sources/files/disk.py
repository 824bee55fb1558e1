"""Every question that a check asks of the disk. The answers can be recorded, to tell later whether they still hold.

A result may be used again only while they do, so nothing that makes a result may go round this module.
"""

import glob as globbing
import os
import re
import shutil
import stat
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from hashlib import file_digest, sha256
from pathlib import Path
from threading import Lock, get_ident
from typing import Any, NamedTuple, ParamSpec, TypeVar

from podfit.sources.files import borrowed
from podfit.sources.git.objects import Commit, read_commit
from podfit.sources.git.repository import Repository
from podfit.sources.git.status import FolderStatus, Status, status_of

P = ParamSpec("P")
T = TypeVar("T")
AnyPath = str | os.PathLike[str]

Question = tuple[str, ...]
"""The name of a function here, then its arguments."""
Reads = dict[Question, str]

TOO_LARGE = "too large"
_NOT_THERE = "no such file or directory"
_UNREPEATABLE = ("unrepeatable", "")
_START_BYTES = 2**16
_AT_ONCE = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

_ANSWERS: dict[str, Callable[..., str]] = {}
_recordings: dict[int, tuple[Reads, int | None]] = {}
"""Each with the one thread that it listens to, or None for all."""
_hidden: set[str] = set()


@contextmanager
def hiding(real_paths: Iterable[str]) -> Iterator[None]:
    """Every question is answered as if these files and folders were not there."""
    _hidden.update(real_paths)
    try:
        yield
    finally:
        _hidden.clear()
        _shown_as.cache_clear()


def _is_hidden(path: AnyPath) -> bool:
    if not _hidden or "\0" in os.fspath(path):
        return False
    folder, name = os.path.split(path)
    if name in ("", ".", "..") or os.path.islink(path):
        return os.path.join(_shown_as(folder) or "", name) in _hidden or _shown_as(os.fspath(path)) is None
    return (real := _shown_as(folder)) is None or os.path.join(real, name) in _hidden


@cache
def _shown_as(path: str) -> str | None:
    """Its real path, or None if that is hidden or lies in a hidden folder."""
    real = Path(os.path.realpath(path))
    return str(real) if _hidden.isdisjoint(map(str, (real, *real.parents))) else None


@contextmanager
def recording(*, thread: int | None = None) -> Iterator[Reads]:
    reads: Reads = {}
    _recordings[id(reads)] = reads, thread
    try:
        yield reads
    finally:
        del _recordings[id(reads)]


def record(reads: Mapping[Question, str]) -> None:
    """For a result that is used again, whose reads then count as this run's."""
    for each, thread in tuple(_recordings.values()):
        for question, answer in reads.items() if thread in (None, get_ident()) else ():
            # A file that changes during the run leaves a result that belongs to neither content.
            if each.setdefault(question, answer) != answer:
                each[_UNREPEATABLE] = ""


def mark_unrepeatable() -> None:
    """For a result that another run on the same files might not give, such as a timeout."""
    record({_UNREPEATABLE: ""})


def is_repeatable(reads: Reads) -> bool:
    return _UNREPEATABLE not in reads


def ask_again(question: Question, memo: "Memo") -> str | None:
    """None for what cannot be asked."""
    name, *arguments = question
    with suppress(KeyError, TypeError, ValueError):
        return _ANSWERS[name](memo, *arguments)
    return None


def _recorded(summary: Callable[[Any], str] = str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """`summary` gives the text that stands for an answer. The function must take each argument as text too."""

    def decorate(ask: Callable[P, T]) -> Callable[P, T]:
        _ANSWERS[ask.__name__] = lambda _, *arguments: summary(ask(*arguments))  # type: ignore[call-arg]

        @wraps(ask)
        def asking(*arguments: P.args, **none: P.kwargs) -> T:
            answer = ask(*arguments, **none)
            if _recordings:
                record({(ask.__name__, *map(str, arguments)): summary(answer)})
            return answer

        return asking

    return decorate


class Memo:
    """Results that clusters, threads and the two sides of a change share. Each use records the reads behind it."""

    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[Any, Reads]] = {}
        self._locks: dict[Hashable, Lock] = {}

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                with recording(thread=get_ident()) as reads:
                    self._results[key] = compute(), reads
            else:
                record(self._results[key][1])
            result: T = self._results[key][0]
            return result

    def clear(self) -> None:
        self._results.clear()
        self._locks.clear()

    def forget(self, key: Hashable) -> None:
        self._results.pop(key, None)


def _asked_of_git(ask: Callable[..., T]) -> Callable[..., T]:
    """As `_recorded`, for a function whose first argument is the run's `Memo`, so that git is asked once in a run."""
    _ANSWERS[ask.__name__] = lambda *arguments: sha256(ascii(ask(*arguments)).encode()).hexdigest()

    @wraps(ask)
    def asking(memo: Memo, *arguments: AnyPath) -> T:
        if _recordings:
            record({(ask.__name__, *map(str, arguments)): _ANSWERS[ask.__name__](memo, *arguments)})
        return ask(memo, *arguments)

    return asking


def git_status(memo: Memo, root: AnyPath) -> Status:
    """Unrecorded, since a result would then rest on every file of the repository."""
    return memo.once(("git status", str(root)), lambda: status_of(Path(root)))


def git_base(memo: Memo, repository: Repository, ref: str) -> Commit:
    """The merge base. Unrecorded too. Raises `UsageError`."""
    return memo.once(("git base", repository, ref), lambda: read_commit(repository, repository.merge_base(ref)))


@_asked_of_git
def git_problem(memo: Memo, root: AnyPath) -> str:
    return git_status(memo, root).problem


@_asked_of_git
def git_folder(memo: Memo, root: AnyPath, inside: str) -> FolderStatus | None:
    status = git_status(memo, root)
    return None if status.problem else status.of_folder(inside)


@_recorded()
def kind(path: AnyPath) -> str:
    """`folder`, `file`, `pipe` or `other`, once links are followed. Empty if there is nothing."""
    if _is_hidden(path):
        return ""
    try:
        mode = os.stat(borrowed.source_of(path)).st_mode
    except (OSError, ValueError):
        return ""
    return {stat.S_IFDIR: "folder", stat.S_IFREG: "file", stat.S_IFIFO: "pipe"}.get(stat.S_IFMT(mode), "other")


def isdir(path: AnyPath) -> bool:
    return kind(path) == "folder"


def isfile(path: AnyPath) -> bool:
    return kind(path) == "file"


@_recorded()
def exists(path: AnyPath) -> bool:
    return os.path.exists(borrowed.source_of(path)) and not _is_hidden(path)


def lexists(path: AnyPath) -> bool:
    return exists(path) or islink(path)


@_recorded()
def islink(path: AnyPath) -> bool:
    return os.path.islink(path) and not _is_hidden(path)


@_recorded()
def realpath(path: AnyPath) -> str:
    return os.path.realpath(path)


class Entry(NamedTuple):
    name: str
    is_folder: bool
    is_file: bool
    is_link: bool
    """The other two are about what it leads to."""


class Folder(NamedTuple):
    entries: list[Entry]
    """By name."""
    problem: str = ""

    def __str__(self) -> str:
        """A slash parts the names, since none can hold one."""
        marked = (f"{each.is_folder:d}{each.is_file:d}{each.is_link:d}{each.name}" for each in self.entries)
        return "/".join((self.problem.replace("/", " "), *marked))

    @staticmethod
    def parse(text: str) -> "Folder":
        problem, *marked = text.split("/")
        return Folder([Entry(each[3:], each[0] == "1", each[1] == "1", each[2] == "1") for each in marked], problem)


@_recorded()
def scandir(folder: AnyPath) -> Folder:
    if _is_hidden(folder):
        return Folder([], _NOT_THERE)
    try:
        entries = (
            Entry(each.name, os.path.isdir(each), os.path.isfile(borrowed.source_of(each)), True)
            if each.is_symlink()
            else Entry(each.name, each.is_dir(), each.is_file(), False)
            for each in os.scandir(folder)
            if not _is_hidden(each)
        )
        return Folder(sorted([*entries, *(Entry(name, False, True, False) for name in borrowed.names_in(folder))]))
    except (OSError, ValueError) as error:
        return Folder([], _problem(error))


def listdir(folder: AnyPath) -> list[str]:
    """Sorted. Empty if the folder cannot be read."""
    return [entry.name for entry in scandir(folder).entries]


def walk(top: AnyPath, *, followlinks: bool = False) -> Iterator[tuple[str, list[str], list[str]]]:
    scandir(top)
    for folder, folders, _ in os.walk(top, followlinks=followlinks):
        entries = scandir(folder).entries
        folders[:] = (entry.name for entry in entries if entry.is_folder)
        yield folder, folders, [entry.name for entry in entries if not entry.is_folder]


@_recorded()
def glob(folder: AnyPath, pattern: str) -> list[str]:
    """Sorted, from `folder`. Hidden files match too."""
    search = partial(globbing.glob, recursive=True, include_hidden=True)
    found = set(search(pattern, root_dir=folder))
    if twin := borrowed.in_work_tree(folder):
        # A pattern may lead up and out of a folder that the work tree no longer has.
        rest = re.sub(r"^(?:\.\.?/)*", "", pattern)
        up = pattern.removesuffix(rest)
        lent = (up + each for each in search(rest, root_dir=os.path.normpath(os.path.join(twin, up))))
        found.update(each for each in lent if os.path.exists(borrowed.source_of(Path(folder, each))))
    return sorted(each for each in found if not _is_hidden(os.path.join(folder, each)))


@_recorded(lambda answer: sha256(answer[0]).hexdigest() + answer[1])
def content(path: AnyPath, limit: int) -> tuple[bytes, str]:
    """With what went wrong, if anything. Of a file that is `TOO_LARGE`, only the start."""
    if _is_hidden(path):
        return b"", _NOT_THERE
    try:
        # Without O_NONBLOCK, opening a named pipe waits for a writer.
        with open(os.open(borrowed.source_of(path), os.O_RDONLY | _AT_ONCE), "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return b"", "it is not a regular file"
            return (file.read(_START_BYTES), TOO_LARGE) if status.st_size > int(limit) else (file.read(), "")
    except OSError as error:
        return b"", _problem(error)


@_recorded()
def checksum(path: AnyPath) -> str:
    """Of a file, or of all that is below a folder. Empty if any of it cannot be read."""
    digest = sha256()
    try:
        if not os.path.isdir(path):
            return _digest(borrowed.source_of(path)).hex()
        for current, folders, files in os.walk(path):
            folders.sort()
            for inner in (os.path.join(current, name) for name in sorted(files + folders)):
                digest.update(os.fsencode(os.path.relpath(inner, path).replace(os.sep, "/")) + b"\0" + _digest(inner))
    except OSError:
        return ""
    return digest.hexdigest()


def _digest(path: AnyPath) -> bytes:
    if os.path.islink(path) or not os.path.isfile(path):
        return sha256(os.fsencode(os.readlink(path)) if os.path.islink(path) else b"").digest()
    with open(path, "rb") as file:
        return file_digest(file, "sha256").digest()


@_recorded()
def program(name: str) -> tuple[str, int, int] | None:
    """Where it is on PATH, with its size and time, which change whenever it is installed anew."""
    path = shutil.which(name)
    return (os.path.abspath(path), os.stat(path).st_size, os.stat(path).st_mtime_ns) if path else None


def _problem(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
