"""Tells, before anything is parsed, that a change alters nothing that podfit models."""

import os
import re
from collections.abc import Collection, Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from podfit.engine.request import Request
from podfit.sources.files import disk
from podfit.sources.files.locations import repository_root
from podfit.sources.git.objects import LINK, contents, is_same_link
from podfit.sources.git.repository import SUBMODULE, Repository
from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.text.deployable import NEVER_READ, is_prose_or_data

_MOST_FILES = 500
_WORKLOAD = re.compile(rb"^kind: (?:Deployment|StatefulSet|DaemonSet|Job|CronJob)\r?$", re.MULTILINE)
_SEPARATOR = re.compile(rb"^(?=---|\.\.\.)", re.MULTILINE)
_IMAGE = re.compile(rb"""^( +(?:- )?image: ["']?[a-z][\w./:-]*?):(\w[\w.-]*(?:@sha256:\w+)?)(?=["']?\r?$)""", re.M)
_NUMBER = re.compile(rb"[0-9a-f]{7,}|\d+")


class IdleEdits(NamedTuple):
    """By absolute path."""

    prose: list[str]
    images: dict[str, str]
    """The manifests in which only the numbers in an image's tag differ, each with the digest that it had."""
    committed: set[str]
    root: str
    has_links: bool

    def leave_alone(self, reads: disk.Reads, rendered: Collection[str] | None) -> bool:
        """Whether a check with these reads gives the same at the base. A renderer or a policy may look at a tag.

        `rendered` holds the files that are no plain manifests, and is None if there are policies.
        """
        if self.images and (rendered is None or not self._real(rendered).isdisjoint(self.images)):
            return False
        read = self._real(path for name, path, *_ in reads if name == disk.content.__name__)
        is_local = any(path.startswith(self.root) and disk.exists(path) for path in read - self.committed)
        return read.isdisjoint(self.prose) and not is_local

    def _real(self, paths: Iterable[str]) -> set[str]:
        return set(map(disk.realpath, paths) if self.has_links else paths)


def idle_edits(request: Request, ref: str) -> IdleEdits | None:
    """None if the work tree differs from the merge base in any other way. Raises `UsageError`."""
    if request.allow_exec or (root := repository_root(request.cwd.resolve())) is None:
        return None
    repository, status = Repository(root), disk.git_status(request.memo, root)
    entries, unedited = disk.git_base(request.memo, repository, ref)
    if status.problem or status.submodules or status.sparse or any(entry.mode == SUBMODULE for entry in entries):
        return None
    top = os.path.join(root, "")
    committed = {top + entry.name for entry in entries}
    tracked = {top + name for name in repository.read("ls-files", "-z").split("\0")[:-1]}
    if not committed <= tracked:
        return None
    listed = (*tracked, *(top + name for name in status.untracked))
    added = [path for path in listed if path not in committed and disk.lexists(path)]
    edits = IdleEdits(added, {}, committed, top, any(entry.mode == LINK for entry in entries))
    suspects = []
    for entry in (each for each in entries if each.name not in unedited):
        if entry.mode != LINK and _is_prose(top + entry.name):
            edits.prose.append(top + entry.name)
        else:
            suspects.append(entry)
    if len(suspects) > _MOST_FILES or not all(map(_is_prose, edits.prose)):
        return None
    for entry, old in contents(repository, suspects):
        path = top + entry.name
        if entry.mode == LINK and is_same_link(Path(path), old):
            continue
        new, problem = disk.content(path, MAX_FILE_BYTES)
        if problem or entry.mode == LINK or disk.islink(path):
            return None
        if new != old:
            if not path.endswith((".yaml", ".yml")) or _without_versions(old) != _without_versions(new):
                return None
            edits.images[path] = sha256(old).hexdigest()
    return edits


def _is_prose(path: str) -> bool:
    return path.endswith(NEVER_READ) and is_prose_or_data(path) and disk.isfile(path) and not disk.islink(path)


def _without_versions(manifests: bytes) -> list[bytes]:
    def blank(image: re.Match[bytes]) -> bytes:
        return image[1] + b":" + _NUMBER.sub(b"0", image[2])

    return [_IMAGE.sub(blank, each) if _WORKLOAD.search(each) else each for each in _SEPARATOR.split(manifests)]
