"""Writes a commit's files to a folder. `git archive` and `git checkout` would apply attributes and run filters."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from podfit.model.settings import UsageError
from podfit.sources.exports import is_export
from podfit.sources.files import disk
from podfit.sources.git.repository import SUBMODULE, Repository
from podfit.sources.git.status import Status, status_of
from podfit.sources.text.deployable import is_prose_or_data

_EXECUTABLE, _LINK = "100755", "120000"
_PLACEHOLDER_ID = "1" * 40
_BATCH = 2000
NEVER_READ = tuple(
    f".{suffix}"
    for suffix in """png jpg jpeg gif webp ico svg pdf mp4 mov woff woff2 ttf zip jar so exe parquet
    go java kt scala c h cc cpp rs rb php cs js jsx mjs ts tsx map css scss md rst html ipynb""".split()  # noqa: SIM905
)
_RENDERS = re.compile(
    r"(?:^|/)(?:kustomization(?:\.ya?ml)?|chart\.yaml|[^/]*\.(?:(?:tf|tofu)(?:\.json)?|gotmpl|jsonnet))$", re.I
)
_LOCAL_INPUT = re.compile(r"(?:^|/)(?:charts/(?:[^/]+\.tgz)?|\.terraform/|[^/]*\.tfvars(?:\.json)?)$")


class _Entry(NamedTuple):
    mode: str
    id: str
    name: str


class Exported(NamedTuple):
    """Names start at the top of the repository."""

    written: list[str]
    """The regular files."""
    unedited: set[str]
    """Those that the work tree surely has as the commit does, written or not."""


def export(
    repository: Repository, commit: str, target: Path, clones: Sequence[str] = (), *, runs_commands: bool = False
) -> Exported:
    """`clones` are copied as they are. Raises `UsageError`.

    A `render` command may need any file, and the scripts among them must be executable.
    """
    status = Status() if repository.git_folder else status_of(repository.root)
    if status.problem:
        raise UsageError(f"--base: {status.problem}")
    entries = list(_entries(repository, commit))
    # What a sparse checkout leaves out would seem deleted.
    sparse = {entry.name for entry in entries}.intersection(status.sparse)
    _write_index(repository, target, entries, sparse)
    entries = [entry for entry in entries if entry.name not in sparse]
    for folder in {os.path.dirname(entry.name) for entry in entries}:
        (target / folder).mkdir(parents=True, exist_ok=True)
    same = set() if repository.git_folder else repository.unedited()
    unedited = {entry.name for entry in entries if (entry.id, entry.name) in same}
    entries = entries if runs_commands else _worth_writing(entries, unedited)
    names, links = [], []
    # Git holds only a pointer or a cipher text for these (LFS, git-crypt), and the work tree has what that stands for.
    filtered = set() if repository.git_folder else repository.unedited(":(exclude,attr:!filter)")
    for entry, content in _contents(repository, [entry for entry in entries if entry.mode != SUBMODULE]):
        if entry.mode == _LINK:
            links.append((entry.name, os.fsdecode(content)))
        else:
            with open(os.path.join(target, entry.name), "wb") as file:
                file.write(content)
            if (entry.id, entry.name) in filtered and disk.realpath(source := repository.root / entry.name) == str(
                source
            ):
                _copy(source, target / entry.name, target)
            names.append(entry.name)
            if runs_commands and entry.mode == _EXECUTABLE:
                (target / entry.name).chmod(0o755)
    for entry in entries:
        if entry.mode == SUBMODULE:
            names += (f"{entry.name}/{name}" for name in _submodule(repository, status, entry, target / entry.name))
    _copy_local_inputs(repository, status, target, runs_commands)
    for name in clones:
        _copy(repository.root / name, target / name, target)
        with suppress(OSError, UsageError), open(target / name / ".git", "xb") as link:
            link.write(b"gitdir: " + os.fsencode(Repository(repository.root / name).git_path("HEAD").parent))
    # Links come last, so that nothing is written through one.
    for name, destination in links:
        if os.path.isabs(destination) and (real := Path(os.path.realpath(destination))).is_relative_to(repository.root):
            destination = str(target / real.relative_to(repository.root))
        with suppress(OSError, ValueError):
            os.symlink(destination, target / name)
    return Exported(names, unedited)


def _entries(repository: Repository, commit: str) -> Iterator[_Entry]:
    for line in filter(None, repository.read("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")):
        details, _, name = line.partition("\t")
        mode, _, object_id = details.split()
        stays_inside = {"", "..", ".git"}.isdisjoint(re.split(r"[/\\]", name.lower()))
        if stays_inside:
            yield _Entry(mode, object_id, name)


def _write_index(repository: Repository, target: Path, entries: Sequence[_Entry], sparse: set[str]) -> None:
    """Makes `target` a repository with no objects, so that git says which files belong to it as it does today's."""
    copy = Repository(target, git_folder=target / ".git")
    copy.read("init", "--quiet", "--template=", "--object-format=sha1")
    rows = "".join(f"{entry.mode} {_PLACEHOLDER_ID}\t{entry.name}\0" for entry in entries)
    copy.read("update-index", "-z", "--index-info", stdin=os.fsencode(rows))
    if sparse:
        copy.read("update-index", "-z", "--skip-worktree", "--stdin", stdin=os.fsencode("\0".join(sparse)))
    _copy(repository.git_path("info/exclude"), target / ".git/info/exclude", target)


def _worth_writing(entries: Sequence[_Entry], unedited: set[str]) -> list[_Entry]:
    """A chart, an overlay or a module may read any file below it. Elsewhere, media and unedited code are left out."""
    rendered = tuple({os.path.join(os.path.dirname(each.name), "") for each in entries if _RENDERS.search(each.name)})
    return [
        entry
        for entry in entries
        if entry.mode in (_LINK, SUBMODULE)
        or not entry.name.endswith(NEVER_READ)
        or entry.name.startswith(rendered)
        or not (entry.name in unedited or is_prose_or_data(entry.name))
    ]


def _contents(repository: Repository, entries: Sequence[_Entry]) -> Iterator[tuple[_Entry, bytes]]:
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


def _submodule(parent: Repository, status: Status, entry: _Entry, target: Path) -> list[str]:
    """One that is not checked out is empty on both sides. So is a removed one that this clone never had."""
    target.mkdir(exist_ok=True)
    pinned = status.submodules.get(f"{entry.name}/")
    if pinned is None:
        folders = [*parent.submodule_folders(), *(parent.root / name / ".git" for name in status.submodules)]
        removed = (replace(parent, root=target, git_folder=folder) for folder in folders)
        holder = next((each for each in removed if each.commit(entry.id)), None)
        return export(holder, entry.id, target).written if holder else []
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
    return export(repository, entry.id, target).written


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
