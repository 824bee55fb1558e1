"""Which files of a work tree belong to its repository. `git status` would run the repository's filters."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from podfit.model.settings import UsageError
from podfit.sources.git.repository import SUBMODULE, Repository


class FolderStatus(NamedTuple):
    """Each is a sorted list of paths from one folder. That of a folder ends with a slash."""

    ignored: list[str]
    untracked: list[str]
    sparse: list[str]
    """The files that a sparse checkout leaves out, also those in folders that it leaves out whole."""
    empty_submodules: list[str]


@dataclass(frozen=True)
class Status:
    """Paths go from the top. That of a folder ends with a slash."""

    ignored: list[str] = field(default_factory=list)
    """Never a tracked file. A folder stands for all that is in it."""
    untracked: list[str] = field(default_factory=list)
    """Files, and other repositories."""
    sparse: list[str] = field(default_factory=list)
    submodules: dict[str, str] = field(default_factory=dict)
    """Each with the commit that the index pins."""
    root: Path = Path()
    problem: str = ""
    """Why git gave no answer."""

    def of_folder(self, folder: str) -> FolderStatus:
        """`folder` is empty for the top."""
        return self._by_folder.get(folder) or FolderStatus([], [], [], [])

    @cached_property
    def empty_submodules(self) -> list[str]:
        return [name for name in self.submodules if not os.path.exists(self.root / name / ".git")]

    @cached_property
    def _by_folder(self) -> dict[str, FolderStatus]:
        folders: dict[str, FolderStatus] = defaultdict(lambda: FolderStatus([], [], [], []))
        for column, names in enumerate((self.ignored, self.untracked, self.sparse, self.empty_submodules)):
            for name in names:
                folder = os.path.dirname(name.removesuffix("/"))
                while folder and folder not in folders and not os.path.isdir(self.root / folder):
                    folder = os.path.dirname(folder)
                folders[folder][column].append(name[len(folder) :].removeprefix("/"))
        return folders


def status_of(root: Path) -> Status:
    def listed(*options: str) -> list[str]:
        return Repository(root).read("ls-files", "-z", *options).split("\0")[:-1]

    try:
        index = [(details.split(), name) for details, _, name in (each.partition("\t") for each in listed("-t", "-s"))]
        ignored = listed("--others", "--exclude-standard", "--ignored", "--directory")
        untracked = listed("--others", "--exclude-standard")
    except UsageError as error:
        return Status(problem=str(error))
    submodules = {f"{name}/": object_id for (_, mode, object_id, _), name in index if mode == SUBMODULE}
    skipped = (name for (tag, mode, _, _), name in index if tag == "S" and mode != SUBMODULE)
    return Status(ignored, untracked, [name for name in skipped if not os.path.lexists(root / name)], submodules, root)
