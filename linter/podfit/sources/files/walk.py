"""Finds the files under the paths that were asked for."""

import os
import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.sources.files import disk
from podfit.sources.files.ignores import Ignores, Patterns, exclusions, is_ignored
from podfit.sources.files.locations import repository_root
from podfit.sources.files.membership import absent_at, absent_in
from podfit.sources.files.workspace import LINK_OUT, Workspace

MANIFESTS = (".yaml", ".yml", ".json")
TERRAFORM = (".tf", ".tofu", ".tf.json", ".tofu.json", "terragrunt.hcl", "terragrunt.stack.hcl")
TEMPLATES = (".tpl", ".tftpl", ".tmpl", ".gotmpl", ".template", ".j2", ".jinja", ".jinja2", ".erb", ".envsubst")
PROGRAMS = (".jsonnet", ".libsonnet", ".cue", ".k", ".dhall", ".pkl", ".bicep")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_WANTED = (*MANIFESTS, *TERRAFORM, *TEMPLATES, *PROGRAMS, "kustomization")
_LOCK_FILES = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json", "conda-lock.yml")
_NEVER = frozenset(
    (".git", ".hg", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "__pycache__", *_LOCK_FILES)
)
_FIXTURES = re.compile(r"[/\\](?:vendor|test[-_]?data)(?=[/\\])")

_Layers = tuple[Patterns, ...]


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    """Absolute and sorted. Strings, since `Path` objects cost more than reading a small file does."""
    named: set[str] = field(default_factory=set)
    """Those that were asked for by name."""
    fixtures: dict[str, str] = field(default_factory=dict)
    """The files in a folder of vendored code or test data, each with that folder. They are not among `files`."""
    skipped: list[Doubt] = field(default_factory=list)
    absent: list[Doubt] = field(default_factory=list)
    """What the repository has and the checkout lacks."""


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder if folder.endswith(os.sep) else folder + os.sep)


def real_path_within(path: Path | str, bounds: Iterable[Path | str]) -> str | None:
    """Where a path leads once links are followed, if the repository's files may refer to that. `bounds` are real."""
    if "\0" in str(path):
        return None
    real = disk.realpath(path)
    inside = (real[len(bound) :] for bound in map(str, bounds) if is_within(real, bound))
    # Checkouts in CI keep their token in .git/config.
    return real if any(".git" not in each.lower().split(os.sep) for each in inside) else None


def bounds_of(workspace: Workspace, paths: Sequence[Path]) -> list[str]:
    """The real paths that a run may read below: the root, then the top of whatever was named outside it."""
    return [disk.realpath(top) for top in dict.fromkeys((workspace.root, *(top_of(workspace, each) for each in paths)))]


def top_of(workspace: Workspace, path: Path) -> Path:
    """The root, or for a path outside it, that path's own repository."""
    return workspace.root if path.is_relative_to(workspace.root) else repository_root(path) or path


def walk(workspace: Workspace, paths: Sequence[Path], *, asked: bool = True, besides: Iterable[str] = ()) -> Listing:
    """A path that the user `asked` for is read even if a pattern would leave it out. `besides` are left out."""
    search = _Walk(workspace, paths, asked)
    search.seen.update(map(disk.realpath, besides))
    return search.run()


class _Walk:
    def __init__(self, workspace: Workspace, paths: Sequence[Path], asked: bool) -> None:
        self.workspace, self.asked, self.listing = workspace, asked, Listing()
        self.paths = sorted({os.path.normpath(path) for path in paths})
        self.bounds = bounds_of(workspace, paths)
        self.exclude = exclusions(workspace)
        self.seen: set[str] = set()
        self.links: deque[tuple[str, _Layers]] = deque()

    def run(self) -> Listing:
        for path in self.paths:
            if (real := self._resolve(path)) is None:
                continue
            exclude = () if self.asked and is_ignored(path + os.sep, self.exclude) else self.exclude
            absent = absent_at(self.workspace.memo, real) if self.asked else []
            self._note_absent(path, absent, exclude)
            if disk.isdir(real):
                self._folder(path, real, exclude)
            elif not absent:
                self.listing.named.add(path)
                self._file(path, real)
        # Links come last, so that a file keeps its own name.
        while self.links:
            path, exclude = self.links.popleft()
            if (real := self._resolve(path)) is not None and disk.isdir(real):
                self._folder(path, real, exclude)
            elif real is not None and disk.isfile(real):
                self._file(path, real)
        self.listing.files.sort()
        return self.listing

    def _resolve(self, path: str) -> str | None:
        if (real := real_path_within(path, self.bounds)) is None:
            self._skip(path, LINK_OUT)
        return real

    def _skip(self, path: str, reason: str) -> None:
        name = self.workspace.name(path)
        self.listing.skipped.append(unread_input(name, reason, pools=True, objects=True))

    def _note_absent(self, folder: str, absent: Iterable[tuple[str, Remedy]], exclude: _Layers) -> None:
        """One entry for each name in `folder` that would have led to a file to read."""
        found: dict[str, Remedy] = {}
        for inside, remedy in absent:
            path, parts = os.path.join(folder, inside), inside.split("/")
            is_wanted = not parts[-1] or parts[-1].lower().endswith(_WANTED)
            if parts[0] not in found and is_wanted and _NEVER.isdisjoint(parts) and not is_ignored(path, exclude):
                found |= {} if self._fixture_folder(path) else {parts[0]: remedy}
        for first, remedy in found.items():
            name = self.workspace.name(os.path.normpath(os.path.join(folder, first)))
            self.listing.absent.append(unread_input(name, remedy.problem, True, True, remedy=remedy))

    def _file(self, path: str, real: str) -> None:
        if real not in self.seen:
            self.seen.add(real)
            if folder := self._fixture_folder(path):
                self.listing.fixtures[path] = folder
            else:
                self.listing.files.append(path)

    def _fixture_folder(self, file: str) -> str:
        """Only below the paths, so asking for such a folder reads it."""
        for match in _FIXTURES.finditer(file) if self.asked else ():
            folder = file[: match.end()]
            if not any(is_within(path, folder) and is_within(file, path) for path in self.paths):
                return folder
        return ""

    def _folder(self, top: str, real_top: str, exclude: _Layers) -> None:
        start = disk.realpath(top_of(self.workspace, Path(top)))
        pending = [(top, real_top, Ignores.starting_at(self.workspace.memo, real_top, start))]
        while pending:
            folder, real, ignores = pending.pop()
            if real in self.seen:
                continue
            self.seen.add(real)
            entries, problem = disk.scandir(folder)
            if problem:
                self._skip(folder, f"the folder cannot be read: {problem}")
            if real != real_top:
                ignores = ignores.entering(real, (entry.name for entry in entries))
            if ignores.status:
                self._note_absent(folder, absent_in(ignores.status), exclude)
            for name, is_folder, is_file, is_link in entries:
                if name in _NEVER or not (is_folder or name.lower().endswith(_WANTED)):
                    continue
                path = os.path.join(folder, name)
                subject = path + os.sep if is_folder else path
                if ignores.covers(name, is_folder=is_folder) or is_ignored(subject, exclude):
                    continue
                if is_link:
                    self.links.append((path, exclude))
                elif is_folder:
                    pending.append((path, real + os.sep + name, ignores))
                elif is_file:
                    self._file(path, real + os.sep + name)
