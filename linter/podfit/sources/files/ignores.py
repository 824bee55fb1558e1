"""Gitignore-style patterns, from `.gitignore` files and from `exclude`."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from podfit.sources.files import disk
from podfit.sources.files.workspace import UnreadableError, Workspace, read_text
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
