"""What is left out: by git, by `exclude`, and by `.gitignore` files where there is no git to ask."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from podfit.sources.files import disk
from podfit.sources.files.locations import repository_root
from podfit.sources.files.membership import status_in
from podfit.sources.files.workspace import UnreadableError, Workspace, read_text
from podfit.sources.git.status import FolderStatus
from podfit.sources.limits import MAX_WILDCARDS


class Patterns:
    """The patterns that start from one folder."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = os.path.join(folder, "")
        patterns: list[Any] = []
        # The RE2 backend, which pathspec would pick, raises on a file name that is not UTF-8.
        for line in filter(_is_tame, lines):
            # Git passes over a malformed pattern.
            with suppress(ValueError, re.error):
                patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
        self._spec = GitIgnoreSpec(patterns, backend="simple")
        # Most paths match nothing, and one search says so far sooner than a search for each pattern.
        sources = (re.sub(r"\(\?P<\w+>", "(?:", each.regex.pattern) for each in patterns if each.regex)
        self._any = re.compile("|".join(sources) or "(?!)")

    def verdict(self, path: str) -> bool | None:
        """True if ignored, False if taken back by `!`, None if unmentioned. A folder ends with a separator."""
        if not path.startswith(self._prefix):
            return None
        inside = path[len(self._prefix) :].replace(os.sep, "/")
        return self._spec.check_file(inside).include if inside and self._any.search(inside) else None


def _is_tame(pattern: str) -> bool:
    names = pattern.split("/")
    return max(names.count("**"), *(name.count("*") for name in names)) <= MAX_WILDCARDS


def patterns_of(folder: str, lines: Iterable[str]) -> tuple[Patterns, ...]:
    stated = tuple(line for line in lines if line.strip() and not line.startswith("#"))
    return (_compiled(folder, stated),) if stated else ()


@lru_cache(maxsize=256)
def _compiled(folder: str, lines: tuple[str, ...]) -> Patterns:
    return Patterns(folder, lines)


def exclusions(workspace: Workspace) -> tuple[Patterns, ...]:
    return patterns_of(str(workspace.exclude_root or workspace.root), workspace.exclude)


def gitignore_in(folder: str) -> tuple[Patterns, ...]:
    path = Path(folder, ".gitignore")
    try:
        return () if disk.islink(path) else patterns_of(folder, read_text(path).split("\n"))
    except (UnreadableError, OSError):
        return ()


def is_ignored(path: str, layers: Sequence[Patterns]) -> bool:
    """The innermost layer that mentions the path decides."""
    for layer in reversed(layers):
        if (verdict := layer.verdict(path)) is not None:
            return verdict
    return False


@dataclass(frozen=True)
class Ignores:
    """What git ignores in one folder, whose path is real."""

    memo: disk.Memo
    folder: str = ""
    repository: str = ""
    status: FolderStatus | None = None
    patterns: tuple[Patterns, ...] = ()
    """Those of the `.gitignore` files, where there is no `status`."""

    @staticmethod
    def starting_at(memo: disk.Memo, folder: str, top: str) -> "Ignores":
        """Without the patterns that leave out `folder` itself. `top` is where they start outside a repository."""
        root = repository_root(Path(folder))
        if root and (status := status_in(memo, str(root), folder)):
            return Ignores(memo, folder, str(root), status)
        above = (each for each in (*reversed(Path(folder).parents), Path(folder)) if each.is_relative_to(top))
        layers = (layer for each in above for layer in gitignore_in(str(each)))
        return Ignores(memo, folder, patterns=tuple(each for each in layers if not each.verdict(folder + os.sep)))

    def entering(self, folder: str, names: Iterable[str]) -> "Ignores":
        """For a folder inside this one, which holds `names`."""
        names = set(names)
        root = folder if ".git" in names else self.repository
        if root and (status := status_in(self.memo, root, folder)):
            return Ignores(self.memo, folder, root, status)
        own = gitignore_in(folder) if ".gitignore" in names else ()
        return Ignores(self.memo, folder, patterns=self.patterns + own)

    def covers(self, name: str, *, is_folder: bool) -> bool:
        if self.status:
            return name in self._ignored
        return is_ignored(os.path.join(self.folder, name) + os.sep * is_folder, self.patterns)

    @cached_property
    def _ignored(self) -> set[str]:
        return {name.removesuffix("/") for name in self.status.ignored} if self.status else set()
