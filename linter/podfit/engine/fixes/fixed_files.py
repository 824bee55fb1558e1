"""The files that fixes change: which may be touched, their diff, and writing them."""

import difflib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from podfit.model.settings import UsageError
from podfit.sources.editing.edits import NotEditableError
from podfit.sources.files.locations import repository_root
from podfit.sources.files.workspace import STDIN, encoding_of
from podfit.sources.files.writing import write_file


@dataclass(frozen=True)
class FileChange:
    name: str
    path: Path
    """With every link resolved."""
    before: bytes
    after: bytes

    def diff(self) -> str:
        lines = difflib.unified_diff(_lines(self.before), _lines(self.after), self._label("a"), self._label("b"))
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def _label(self, side: str) -> str:
        """Quoted, or ended with a tab, where git would."""
        label = f"{side}/{self.name}"
        if re.search(r'["\\\t\n]', label):
            return json.dumps(label, ensure_ascii=False)
        return f"{label}\t" if " " in label else label


def _lines(content: bytes) -> list[str]:
    # A UTF-8 byte-order mark stays, since git takes it for part of the first line.
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(encoding_of(content).removesuffix("-sig")))


class Files:
    """Reads each file once, by its name in output."""

    def __init__(self, cwd: Path) -> None:
        self._cwd = cwd.resolve()
        self._root = repository_root(self._cwd) or self._cwd
        self._read: dict[str, tuple[Path, bytes]] = {}
        self._names: dict[Path, str] = {}

    def read(self, name: str) -> bytes:
        """Raises `NotEditableError`."""
        if name not in self._read:
            named = Path(os.path.normpath(self._cwd / name))
            path = Path(os.path.realpath(named))
            if name == STDIN or not path.is_file():
                raise NotEditableError("it is not a regular file")
            if path != named and not path.is_relative_to(self._root):
                raise NotEditableError("a link leads out of the repository")
            if path != named and ".git" in path.relative_to(self._root).parts:
                raise NotEditableError("a link leads into .git")
            if self._names.setdefault(path, name) != name:
                raise NotEditableError(f"it is the same file as {self._names[path]}")
            try:
                self._read[name] = path, path.read_bytes()
            except OSError as error:
                raise NotEditableError(f"it cannot be read: {error.strerror}") from None
        return self._read[name][1]

    def changes(self, contents: Mapping[str, bytes]) -> tuple[FileChange, ...]:
        changes = (FileChange(name, *self._read[name], content) for name, content in sorted(contents.items()))
        return tuple(change for change in changes if change.before != change.after)


def write_changes(changes: Sequence[FileChange]) -> None:
    """Raises `UsageError`."""
    for change in changes:
        if not _is_unchanged(change):
            raise UsageError(f"{change.name} changed while podfit was running, so no fix was written")
    for change in changes:
        write_file(change.path, change.after)


def _is_unchanged(change: FileChange) -> bool:
    path = change.path
    try:
        return Path(os.path.realpath(path)) == path and path.is_file() and path.read_bytes() == change.before
    except OSError:
        return False
