"""Writes a commit's files to a folder. `git archive` and `git checkout` would apply attributes and run filters."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from podfit.model.settings import UsageError
from podfit.sources.exports import is_export
from podfit.sources.files import disk
from podfit.sources.git.objects import LINK, Commit, Entry, contents, is_same_link, read_commit
from podfit.sources.git.repository import SUBMODULE, Repository
from podfit.sources.git.status import Status, status_of
from podfit.sources.text.deployable import NEVER_READ, is_prose_or_data

_EXECUTABLE = "100755"
_PLACEHOLDER_ID = "1" * 40
_RENDERS = re.compile(
    r"(?:^|/)(?:kustomization(?:\.ya?ml)?|chart\.yaml|[^/]*\.(?:(?:tf|tofu)(?:\.json)?|gotmpl|jsonnet))$", re.I
)
_LOCAL_INPUT = re.compile(r"(?:^|/)(?:charts/(?:[^/]+\.tgz)?|\.terraform/|[^/]*\.tfvars(?:\.json)?)$")


class Exported(NamedTuple):
    """Names start at the top of the repository."""

    files: list[str]
    """The regular files."""
    unedited: set[str]
    """Those that the work tree surely has as the commit does."""
    unwritten: set[str]
    """Those that must be read from the work tree."""


def export(
    repository: Repository,
    commit: Commit,
    target: Path,
    clones: Sequence[str] = (),
    *,
    runs_commands: bool = False,
    may_borrow: bool = False,
) -> Exported:
    """`clones` are copied as they are. With `may_borrow`, unedited files are left out. Raises `UsageError`.

    A `render` command may need any file, and the scripts among them must be executable.
    """
    status = Status() if repository.git_folder else status_of(repository.root)
    if status.problem:
        raise UsageError(f"--base: {status.problem}")
    entries = commit.entries
    # What a sparse checkout leaves out would seem deleted.
    sparse = {entry.name for entry in entries}.intersection(status.sparse)
    _write_index(repository, target, entries, sparse)
    entries = [entry for entry in entries if entry.name not in sparse]
    for folder in {os.path.dirname(entry.name) for entry in entries}:
        (target / folder).mkdir(parents=True, exist_ok=True)
    # Git holds only a pointer or a cipher text for these (LFS, git-crypt), and the work tree has what that stands for.
    filtered = set() if repository.git_folder else repository.unedited(":(exclude,attr:!filter)", surely=False)
    unedited = commit.unedited | {entry.name for entry in entries if (entry.id, entry.name) in filtered}
    links = list(contents(repository, [entry for entry in entries if entry.mode == LINK]))
    files = [entry for entry in entries if entry.mode not in (LINK, SUBMODULE)]
    unwritten = set()
    if may_borrow and not runs_commands and all(is_same_link(repository.root / one.name, to) for one, to in links):
        # Git reads its own files in the copy.
        unwritten = {name for name in unedited if "/.git" not in f"/{name}"}
    files = files if runs_commands else _worth_writing(files, unedited)
    files = [entry for entry in files if entry.name not in unwritten]
    for entry, content in contents(repository, files):
        (target / entry.name).write_bytes(content)
        if (entry.id, entry.name) in filtered and disk.realpath(source := repository.root / entry.name) == str(source):
            _copy(source, target / entry.name, target)
        if runs_commands and entry.mode == _EXECUTABLE:
            (target / entry.name).chmod(0o755)
    names = [*(entry.name for entry in files), *sorted(unwritten)]
    for entry in entries:
        if entry.mode == SUBMODULE:
            names += (f"{entry.name}/{name}" for name in _submodule(repository, status, entry, target / entry.name))
    _copy_local_inputs(repository, status, target, runs_commands)
    for name in clones:
        _copy(repository.root / name, target / name, target)
        with suppress(OSError, UsageError), open(target / name / ".git", "xb") as link:
            link.write(b"gitdir: " + os.fsencode(Repository(repository.root / name).git_path("HEAD").parent))
    # Links come last, so that nothing is written through one.
    for (*_, name), written in links:
        destination = os.fsdecode(written)
        if os.path.isabs(destination) and (real := Path(os.path.realpath(destination))).is_relative_to(repository.root):
            destination = str(target / real.relative_to(repository.root))
        with suppress(OSError, ValueError):
            os.symlink(destination, target / name)
    return Exported(names, unedited, unwritten)


def _write_index(repository: Repository, target: Path, entries: Sequence[Entry], sparse: set[str]) -> None:
    """Makes `target` a repository with no objects, so that git says which files belong to it as it does today's."""
    copy = Repository(target, git_folder=target / ".git")
    copy.read("init", "--quiet", "--template=", "--object-format=sha1")
    rows = "".join(f"{entry.mode} {_PLACEHOLDER_ID}\t{entry.name}\0" for entry in entries)
    copy.read("update-index", "-z", "--index-info", stdin=os.fsencode(rows))
    if sparse:
        copy.read("update-index", "-z", "--skip-worktree", "--stdin", stdin=os.fsencode("\0".join(sparse)))
    _copy(repository.git_path("info/exclude"), target / ".git/info/exclude", target)


def _worth_writing(entries: Sequence[Entry], unedited: set[str]) -> list[Entry]:
    """A chart, an overlay or a module may read any file below it. Elsewhere, media and unedited code are left out."""
    rendered = tuple({os.path.join(os.path.dirname(each.name), "") for each in entries if _RENDERS.search(each.name)})
    return [
        entry
        for entry in entries
        if not entry.name.endswith(NEVER_READ)
        or entry.name.startswith(rendered)
        or not (entry.name in unedited or is_prose_or_data(entry.name))
    ]


def _submodule(parent: Repository, status: Status, entry: Entry, target: Path) -> list[str]:
    """One that is not checked out is empty on both sides. So is a removed one that this clone never had."""
    target.mkdir(exist_ok=True)
    pinned = status.submodules.get(f"{entry.name}/")
    if pinned is None:
        folders = [*parent.submodule_folders(), *(parent.root / name / ".git" for name in status.submodules)]
        removed = (replace(parent, root=target, git_folder=folder) for folder in folders)
        holder = next((each for each in removed if each.commit(entry.id)), None)
        return export(holder, read_commit(holder, entry.id), target).files if holder else []
    if f"{entry.name}/" in status.empty_submodules:
        return []
    repository = replace(parent, root=parent.root / entry.name)
    if repository.commit(entry.id) is None:
        raise UsageError(
            f"--base: the submodule {entry.name} lacks the commit that the base uses; "
            f"run `git -C {entry.name} fetch origin {entry.id}`"
        )
    if pinned not in (entry.id, repository.commit("HEAD")):
        raise UsageError(
            f"--base: the change moves the submodule {entry.name} to {pinned[:12]}, but another commit is checked out; "
            f"run `git submodule update {entry.name}`, or `git add {entry.name}` to keep that one"
        )
    return export(repository, read_commit(repository, entry.id), target).files


def clones_inside(status: Status, asked: Sequence[Path]) -> list[str]:
    """Other repositories in the work tree, submodules aside. Of ignored folders, only their top and `asked`."""
    loose = {status.root / name for name in (*status.untracked, *status.ignored) if name.endswith("/")}
    loose |= {folder for path in asked for folder in (path, *path.parents) if not loose.isdisjoint(folder.parents)}
    clones = {folder for folder in loose if disk.exists(folder / ".git")}
    return sorted(folder.relative_to(status.root).as_posix() for folder in clones if clones.isdisjoint(folder.parents))


def _copy_local_inputs(repository: Repository, status: Status, target: Path, runs_commands: bool) -> None:
    """Downloaded charts and modules, and variable files, that git ignores: they are no part of the change."""
    for name in status.ignored:
        inner = f"{name}modules" if name.endswith(".terraform/") else name
        source, copy = repository.root / inner, target / inner
        is_jsonnet_library = source.name == "vendor" and source.with_name("jsonnetfile.json").exists()
        if (_LOCAL_INPUT.search(name) or is_jsonnet_library) and not copy.exists():
            _copy(source, copy, target)
        elif runs_commands and source.name in ("node_modules", ".venv"):
            with suppress(OSError):
                copy.symlink_to(source)


def copy_ignored_exports(repository: Repository, target: Path, named: Iterable[Path]) -> None:
    """Another repository's export, downloaded for this run, is no part of the change."""
    for path in named:
        if path.suffix == ".json" and path.is_relative_to(repository.root) and path.is_file():
            name = path.relative_to(repository.root)
            is_ignored = repository.run("check-ignore", "--quiet", "--", str(name)).returncode == 0
            if is_ignored and is_export(path.read_text("utf-8", "replace")):
                _copy(path, target / name, target)


def _copy(source: Path, copy: Path, target: Path) -> None:
    if source.is_symlink() or not Path(os.path.realpath(copy)).is_relative_to(target):
        return
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        else:
            shutil.copyfile(source, copy)
