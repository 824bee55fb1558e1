"""A commit's files, straight from git's objects."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from podfit.model.settings import UsageError
from podfit.sources.git.repository import Repository

LINK = "120000"
_BATCH = 2000
_LEADS_OUT = re.compile(r"(?:^|[/\\])(?:\.\.|\.git|)(?:[/\\]|$)", re.IGNORECASE)


class Entry(NamedTuple):
    mode: str
    id: str
    name: str


class Commit(NamedTuple):
    entries: list[Entry]
    unedited: set[str]
    """The names of the files that the work tree surely has as the commit does."""


def read_commit(repository: Repository, commit: str) -> Commit:
    entries, same = list(_entries(repository, commit)), set() if repository.git_folder else repository.unedited()
    return Commit(entries, {entry.name for entry in entries if (entry.id, entry.name) in same})


def _entries(repository: Repository, commit: str) -> Iterator[Entry]:
    for line in filter(None, repository.read("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")):
        details, _, name = line.partition("\t")
        mode, _, object_id = details.split()
        if not _LEADS_OUT.search(name):
            yield Entry(mode, object_id, name)


def contents(repository: Repository, entries: Sequence[Entry]) -> Iterator[tuple[Entry, bytes]]:
    for first in range(0, len(entries), _BATCH):
        batch = entries[first : first + _BATCH]
        ids = "".join(f"{entry.id}\n" for entry in batch).encode()
        output, at = repository.run("cat-file", "--batch", "--buffer", stdin=ids).stdout, 0
        for entry in batch:
            start = output.find(b"\n", at) + 1
            header = output[at:start].split()
            if len(header) != 3:
                raise UsageError(
                    "--base: this clone lacks the contents of files at the base, as a partial clone does; "
                    "pass --allow-remote to let git fetch them, or clone without --filter"
                )
            at = start + int(header[2]) + 1
            yield entry, output[start : at - 1]


def is_same_link(path: Path, destination: bytes) -> bool:
    return path.is_symlink() and os.fsencode(os.readlink(path)) == destination
