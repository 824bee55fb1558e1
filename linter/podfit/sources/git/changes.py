"""How the work tree differs from an exported revision. Files go by their names in output."""

import filecmp
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from podfit.sources.files import borrowed, disk
from podfit.sources.files.walk import MANIFESTS, TEMPLATES, TERRAFORM, is_within, walk
from podfit.sources.files.workspace import UnreadableError, Workspace, read_text
from podfit.sources.git.export import Exported
from podfit.sources.git.repository import Hunk, Repository, hunks_between
from podfit.sources.text.deployable import NEVER_READ, is_prose_or_data

_INPUTS = (*MANIFESTS, *TERRAFORM, *TEMPLATES, ".tfvars", ".env", "kustomization")
_MOST_COMPARED = 250_000


@dataclass(frozen=True)
class FileDiff:
    name: str
    old: Sequence[str]
    new: Sequence[str]
    hunks: Sequence[Hunk]

    def adds(self, line: int) -> bool:
        return any(line in hunk.added for hunk in self.hunks)

    def removing(self, line: int) -> Hunk | None:
        return next((hunk for hunk in self.hunks if line in hunk.removed), None)


class Changes:
    def __init__(self, workspace: Workspace, copy: Path, exported: Exported, scratch: Path) -> None:
        self.workspace, self._copy, self._scratch = workspace, copy, scratch
        self._files, self._unedited = exported.files, exported.unedited
        self._suspect = [name for name in self._files if name not in self._unedited]
        self._diffs: dict[str, FileDiff] = {}
        self._answers: dict[disk.Question, str | None] = {}

    def at_base(self, path: Path) -> Path:
        """What lies outside the repository is the same on both sides."""
        root = self.workspace.root
        return self._copy / path.relative_to(root) if path.is_relative_to(root) else path

    def existed(self, path: Path) -> bool:
        return disk.exists(self.at_base(path))

    def leave_alone(self, reads: disk.Reads) -> bool:
        """Whether the base would have given the same answers as the work tree did."""
        return all(self._is_same(question, answer) for question, answer in reads.items())

    def _is_same(self, question: disk.Question, answer: str) -> bool:
        name, path, *rest = question
        root, copy = str(self.workspace.root), str(self._copy)
        if question not in self._answers:
            moved = copy + path.removeprefix(root) if is_within(path, root) else path
            if name == disk.content.__name__ and borrowed.source_of(moved) == path:
                return True
            self._answers[question] = disk.ask_again((name, moved, *rest), self.workspace.memo)
        then = self._answers[question]
        if then is None or then == answer:
            return then is not None
        if name == disk.realpath.__name__:
            return is_within(then, copy) and root + then.removeprefix(copy) == answer
        return name == disk.scandir.__name__ and _lacks_only_media(disk.Folder.parse(then), disk.Folder.parse(answer))

    @property
    def are_none(self) -> bool:
        """Whether all that podfit could read is the same on both sides."""
        paths = (self.workspace.root / name for name in self._suspect)
        is_same = all(disk.isfile(path) and filecmp.cmp(path, self.at_base(path), shallow=False) for path in paths)
        return is_same and not self.new and not self.texts

    def path(self, name: str) -> Path:
        return Path(os.path.normpath(self.workspace.cwd / name))

    @cached_property
    def renames(self) -> dict[str, str]:
        """From today's name to the old one. Git would not see a file that is moved but not yet added."""
        tracked = (self._name(name) for name in self._suspect if self._may_differ(name))
        gone = {name: self._filled(self.at_base(self.path(name))) for name in tracked if self._is_gone(name)}
        texts = (self._name(name) for name in self._listed if self._may_differ(name))
        new_names = {*self._added, *(e for e in texts if not self.existed(self.path(e)))} if gone else ()
        added = {name: self._filled(self.path(name)) for name in new_names}
        few = len(gone) * len(added) <= _MOST_COMPARED
        alike: dict[object, list[str]] = {}
        for name, lines in gone.items():
            alike.setdefault(lines, []).append(name)
        scored = [
            (-_likeness(lines, gone[old]), os.path.basename(old) != os.path.basename(new), new, old)
            for new, lines in added.items()
            for old in (gone if few else alike.get(lines, ()))
        ]
        renames: dict[str, str] = {}
        for score, other_name, new, old in sorted(scored):
            if -score >= (0.5 if other_name else 0.2) and new not in renames and gone.pop(old, None) is not None:
                renames[new] = old
        return renames

    def name_now(self, old: str) -> str | None:
        """None for a file that is deleted."""
        return self._new_names.get(old) if self._is_gone(old) else old

    def diff(self, name: str) -> FileDiff:
        if name not in self._diffs:
            then = self.at_base(self.path(name))
            if not disk.exists(then) and name in self.renames:
                then = self.at_base(self.path(self.renames[name]))
            old, new = _read_lines(then), _read_lines(self.path(name))
            self._diffs[name] = FileDiff(name, old, new, hunks_between(old, new, self._scratch) if old != new else [])
        return self._diffs[name]

    @cached_property
    def edited(self) -> list[FileDiff]:
        """The files that are on both sides, and differ."""
        inputs = (self._name(name) for name in self._suspect if name.lower().endswith(_INPUTS))
        names = sorted(filter(None, map(self.name_now, inputs)))
        return [diff for diff in map(self.diff, names) if diff.hunks]

    @cached_property
    def new(self) -> list[FileDiff]:
        """The files that the base lacks under any name."""
        folders = {self.path(self._name(name)).parent for name in self._files if name.endswith(TERRAFORM)}
        files = (folder / name for folder in folders for name in disk.glob(folder, "*.tfvars"))
        values = (file for file in files if not self.existed(file))
        names = {*self._added, *(self.workspace.name(str(file)) for file in values)}
        return [self.diff(name) for name in sorted(names - self.renames.keys())]

    @cached_property
    def text_files(self) -> list[str]:
        """Today's files in any format, tracked or not, that are neither prose nor data."""
        return [self._name(name) for name in self._listed if not is_prose_or_data(name)]

    @cached_property
    def texts(self) -> list[FileDiff]:
        """Those of them that differ, and those that are deleted."""
        names = map(self._name, filter(self._may_differ, self._listed))
        files = (name for name in names if name not in self._new_names and not disk.islink(self.path(name)))
        return [diff for diff in map(self.diff, files) if diff.hunks]

    @cached_property
    def _listed(self) -> list[str]:
        root = self.workspace.root
        status, tracked = disk.git_status(self.workspace.memo, root), Repository(root).read("ls-files", "-z")
        return sorted({*tracked.split("\0")[:-1], *status.untracked, *self._files})

    @cached_property
    def _new_names(self) -> dict[str, str]:
        return {old: new for new, old in self.renames.items()}

    @cached_property
    def _added(self) -> list[str]:
        if set(self._files).issuperset(name for name in self._listed if not name.endswith(NEVER_READ)):
            return []
        files = walk(self.workspace, [self.workspace.root]).files
        return [self.workspace.name(file) for file in files if not self.existed(Path(file))]

    def _may_differ(self, from_root: str) -> bool:
        return from_root not in self._unedited and not is_prose_or_data(from_root)

    def _name(self, from_root: str) -> str:
        return self.workspace.name(os.path.join(self.workspace.root, from_root))

    def _is_gone(self, name: str) -> bool:
        return not disk.lexists(self.path(name)) and self.existed(self.path(name))

    @staticmethod
    def _filled(path: Path) -> frozenset[str]:
        return frozenset(filter(None, map(str.strip, _read_lines(path))))


def _lacks_only_media(then: disk.Folder, now: disk.Folder) -> bool:
    """The export leaves out code and media. If such a file was read, that question has another answer too."""
    old, new = set(then.entries), set(now.entries)
    is_subset = then.problem == now.problem and all(entry.is_link for entry in old - new)
    return is_subset and all(entry.name.endswith(NEVER_READ) and not entry.is_folder for entry in old ^ new)


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(len(one), len(other)) if one != other else 1


def _read_lines(path: Path) -> list[str]:
    try:
        text = read_text(path)
    except UnreadableError as error:
        text = error.text
    return text.removesuffix("\n").split("\n") if text else []
