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
from podfit.sources.git.repository import Repository

_EXECUTABLE, _LINK, _SUBMODULE = "100755", "120000", "160000"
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


def export(
    repository: Repository, commit: str, target: Path, clones: Sequence[str] = (), *, runs_commands: bool = False
) -> list[str]:
    """Returns the names of the regular files, from `target`. `clones` are copied as they are. Raises `UsageError`.

    A `render` command may need any file, and the scripts among them must be executable.
    """
    entries = list(_entries(repository, commit))
    for folder in {os.path.dirname(entry.name) for entry in entries}:
        (target / folder).mkdir(parents=True, exist_ok=True)
    entries = entries if runs_commands else _worth_writing(entries)
    names, links = [], []
    for entry, content in _contents(repository, [entry for entry in entries if entry.mode != _SUBMODULE]):
        if entry.mode == _LINK:
            links.append((entry.name, os.fsdecode(content)))
        else:
            with open(os.path.join(target, entry.name), "wb") as file:
                file.write(content)
            names.append(entry.name)
            if runs_commands and entry.mode == _EXECUTABLE:
                (target / entry.name).chmod(0o755)
    for entry in entries:
        if entry.mode == _SUBMODULE:
            names += (f"{entry.name}/{name}" for name in _submodule(repository, entry, target / entry.name))
    _copy_local_inputs(repository, target, runs_commands)
    for name in clones:
        _copy(repository.root / name, target / name, target)
        # Where a repository starts decides which ignore files apply.
        (target / name / ".git").mkdir(parents=True, exist_ok=True)
    # Links come last, so that nothing is written through one.
    for name, destination in links:
        if os.path.isabs(destination) and (real := Path(os.path.realpath(destination))).is_relative_to(repository.root):
            destination = str(target / real.relative_to(repository.root))
        with suppress(OSError, ValueError):
            os.symlink(destination, target / name)
    return names


def _entries(repository: Repository, commit: str) -> Iterator[_Entry]:
    """Without what a sparse checkout leaves out, which would seem deleted."""
    sparse = {line[2:] for line in repository.read("ls-files", "-t", "-z").split("\0") if line.startswith("S ")}
    for line in filter(None, repository.read("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")):
        details, _, name = line.partition("\t")
        mode, _, object_id = details.split()
        stays_inside = {"", "..", ".git"}.isdisjoint(re.split(r"[/\\]", name.lower()))
        if stays_inside and (name not in sparse or os.path.lexists(repository.root / name)):
            yield _Entry(mode, object_id, name)


def _worth_writing(entries: Sequence[_Entry]) -> list[_Entry]:
    """A chart, an overlay or a Terraform module may read any file below it. Elsewhere, code and media are left out."""
    rendered = tuple({os.path.join(os.path.dirname(each.name), "") for each in entries if _RENDERS.search(each.name)})
    return [
        entry
        for entry in entries
        if entry.mode in (_LINK, _SUBMODULE) or not entry.name.endswith(NEVER_READ) or entry.name.startswith(rendered)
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


def _submodule(parent: Repository, entry: _Entry, target: Path) -> list[str]:
    """One that is not checked out is empty on both sides."""
    target.mkdir(exist_ok=True)
    repository = replace(parent, root=parent.root / entry.name)
    if not (repository.root / ".git").exists():
        return []
    if repository.commit(entry.id) is None:
        raise UsageError(
            f"--base: the submodule {entry.name} lacks the commit that the base uses; "
            f"run `git -C {entry.name} fetch origin {entry.id}`"
        )
    return export(repository, entry.id, target)


def _copy_local_inputs(repository: Repository, target: Path, runs_commands: bool) -> None:
    """Downloaded charts and modules, and variable files, that git ignores: they are no part of the change."""
    ignored = repository.read("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for name in ignored.split("\0"):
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
