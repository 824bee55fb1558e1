"""What a checkout has that its repository does not, and what it lacks."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from podfit.model.doubts import Remedy
from podfit.model.settings import UsageError
from podfit.sources.files import disk
from podfit.sources.files.locations import repository_root
from podfit.sources.git.status import FolderStatus

SPARSE = Remedy(
    "sparse-checkout",
    "a sparse checkout leaves files out",
    "Add them with `git sparse-checkout add`, or list them under `exclude`.",
    fails_strict=True,
)
EMPTY_SUBMODULE = Remedy(
    "empty-submodule",
    "a Git submodule is not checked out",
    "Run `git submodule update --init --recursive`, or list it under `exclude`.",
    fails_strict=True,
)
_SOURCES = (".yaml", ".yml", ".tpl", ".tf", ".tofu", ".tf.json", ".tofu.json", ".jsonnet", ".libsonnet")


def status_in(memo: disk.Memo, root: str, folder: str) -> FolderStatus | None:
    """Both paths are real. None if git gives no answer."""
    return disk.git_folder(memo, root, folder[len(root) :].replace(os.sep, "/").removeprefix("/"))


def absent_in(status: FolderStatus) -> Iterator[tuple[str, Remedy]]:
    yield from ((name, SPARSE) for name in status.sparse)
    yield from ((name, EMPTY_SUBMODULE) for name in status.empty_submodules)


def absent_at(memo: disk.Memo, path: str) -> list[tuple[str, Remedy]]:
    """What the repository has at this path, or below it if the checkout lacks it whole. Each from `path`."""
    return [
        (name.removeprefix(f"{inside}/") if name.startswith(f"{inside}/") else "", remedy)
        for status, inside in _on_the_way(memo, path)
        for name, remedy in absent_in(status)
        if f"{name}/".startswith(f"{inside}/") or (name.endswith("/") and inside.startswith(name))
    ]


def is_untracked(memo: disk.Memo, path: str) -> bool:
    """Whether `uncommitted` would list it, or the repository that it is in."""
    return any(
        name == inside or (name.endswith("/") and inside.startswith(name))
        for status, inside in _on_the_way(memo, path)
        for name in (*status.untracked, *filter(_is_source, status.ignored))
    )


def uncommitted(memo: disk.Memo, cwd: Path, named: Sequence[Path], listed: Sequence[Path] = ()) -> list[str]:
    """The real paths that the next commit would lack, unless `named`, or ignored and `listed`. Raises `UsageError`."""
    if (root := repository_root(cwd.resolve())) is None:
        raise UsageError("--tracked-only needs a git repository, and the working directory is in none")
    spared = {each for path in named for each in ((cwd / path).resolve(), *(cwd / path).resolve().parents)}
    return [str(path) for path in _uncommitted_in(memo, root, set(listed)) if path not in spared]


def _uncommitted_in(memo: disk.Memo, root: Path, listed: set[Path]) -> Iterator[Path]:
    status = disk.git_status(memo, root)
    if status.problem:
        raise UsageError(status.problem)
    yield from (root / name for name in status.untracked)
    yield from {root / name for name in status.ignored if _is_source(name)} - listed
    for name in status.submodules.keys() - status.empty_submodules:
        yield from _uncommitted_in(memo, root / name, listed)


def _is_source(ignored: str) -> bool:
    """Ignored folders, archives, variable files and exports are downloads or local settings, which a build needs."""
    return ignored.lower().endswith(_SOURCES)


def _on_the_way(memo: disk.Memo, path: str) -> Iterator[tuple[FolderStatus, str]]:
    """For each folder above a path, up to the top of the outermost repository: its status, and the path from it."""
    real = Path(disk.realpath(path))
    for folder in real.parents:
        if (root := repository_root(folder)) is None:
            return
        if status := status_in(memo, str(root), str(folder)):
            yield status, real.relative_to(folder).as_posix()
