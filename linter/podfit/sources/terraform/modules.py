"""Folders of Terraform files as modules. All that Terraform code can read goes through `Repository`."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from podfit.model.doubts import Remedy, unread_input
from podfit.model.location import Span, ref_at
from podfit.model.settings import ClusterSettings
from podfit.sources.documents import Loaded
from podfit.sources.files import disk
from podfit.sources.files.walk import real_path_within
from podfit.sources.files.workspace import UnreadableError, Workspace
from podfit.sources.remote.addresses import GitAddress
from podfit.sources.terraform import catalog
from podfit.sources.terraform.hcl.json_syntax import parse_json_blocks
from podfit.sources.terraform.hcl.parser import parse_file
from podfit.sources.terraform.hcl.syntax import Block, Entry, HclError, Object, Place, Source, string_of
from podfit.sources.terraform.scripts import Scripts
from podfit.sources.yaml.manifests import unreadable

CODE_SUFFIXES = (".tf", ".tofu", ".tf.json", ".tofu.json")
_LOCAL_SOURCE = re.compile(r'source"?\s*[=:]\s*"\.\.?/')
_OVERRIDE = re.compile(r"(?:^|_)override\.(?:tf|tofu)(?:\.json)?$")
_MEND = Remedy("terraform-unreadable", "a Terraform file cannot be read", "Mend it, or list it under `exclude`.")


class Repository:
    def __init__(
        self, workspace: Workspace, also: tuple[Path, ...] = (), cluster: ClusterSettings | None = None
    ) -> None:
        """`also` names folders outside the root that the user asked to have checked."""
        self.workspace, self.top = workspace, workspace.root
        self._bounds = tuple({disk.realpath(folder) for folder in (workspace.root, *also)})
        self.cluster = cluster or ClusterSettings()
        self._modules: dict[str, Module] = {}
        self._fetched_for: Place | None = None
        self.scripts = Scripts(workspace)
        self.reached: set[str] = set()
        """The names of the files that were read."""

    def fetched(self, address: GitAddress, source: Place) -> "Repository | None":
        """A downloaded Git repository. Nobody edits its files, so all that is in them is shown at `source`."""
        found = self.workspace.store.find(address)
        if found is None:
            return None
        checkout = Repository(self.workspace, (Path(found.folder),))
        checkout.top, checkout._fetched_for, checkout.scripts = Path(found.folder), source, self.scripts
        return checkout

    def allows(self, path: Path) -> bool:
        return real_path_within(path, self._bounds) is not None

    def read(self, path: Path) -> Source:
        """Raises `UnreadableError`."""
        if not self.allows(path):
            raise UnreadableError("it lies outside the repository")
        path = Path(os.path.normpath(path))
        self.reached.add(self.workspace.name(path))
        if self._fetched_for and path.is_relative_to(self.top):
            return Source(self._fetched_for.source.file, self.workspace.text(path), self._fetched_for)
        return Source(self.workspace.name(path), self.workspace.text(path))

    def names_in(self, folder: Path) -> list[str]:
        return disk.listdir(folder) if self.allows(folder) else []

    def module(self, folder: Path) -> "Module":
        real = disk.realpath(folder)
        if real not in self._modules:
            self._modules[real] = Module(self, Path(os.path.normpath(folder)))
        return self._modules[real]

    def terragrunt_file(self, path: Path) -> "Module":
        path = Path(os.path.normpath(path / "terragrunt.hcl" if disk.isdir(path) else path))
        if str(path) not in self._modules:
            self._modules[str(path)] = Module(self, path.parent, path.name)
        return self._modules[str(path)]


class Module:
    """Files are parsed only once something needs them."""

    def __init__(self, repository: Repository, folder: Path, only: str = "") -> None:
        """A Terragrunt file is a module of one file, which `only` names."""
        self.repository, self.folder = repository, folder
        self.name = repository.workspace.name(folder)
        self.problems = Loaded()
        self.sources = list(self._read([only] if only else self._code_files()))
        self._parsed: dict[Source, tuple[list[Entry], list[Block]]] = {}

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(source.text) for source in self.sources)

    @cached_property
    def blocks(self) -> dict[tuple[str, ...], Block]:
        """By type and labels, with override files applied."""
        merged: dict[tuple[str, ...], Block] = {}
        for source in self.sources:
            for block in self._parse(source)[1]:
                key = (block.type, *block.labels)
                if earlier := merged.get(key):
                    block = earlier._replace(body=Object([*(earlier.body.named | block.body.named).values()]))
                merged[key] = block
        return merged

    @cached_property
    def attributes(self) -> dict[str, Entry]:
        """Those outside any block, as Terragrunt's `inputs`."""
        return Object([entry for source in self.sources for entry in self._parse(source)[0]]).named

    @property
    def locals(self) -> dict[str, Entry]:
        block = self.blocks.get(("locals",))
        return block.body.named if block else {}

    def of_type(self, kind: str, labels: int) -> list[Block]:
        return [block for block in self.blocks.values() if block.type == kind and len(block.labels) == labels]

    def callee(self, call: Block) -> "Module | None":
        """The local module that a `module` block calls, if it was found."""
        source = source_of(call)
        if not source.startswith(("./", "../")) or not self.repository.allows(self.folder / source):
            return None
        module = self.repository.module(self.folder / source)
        return module if module.sources or module.problems.skipped else None

    @cached_property
    def callees(self) -> list["Module"]:
        calling = (source for source in self.sources if _LOCAL_SOURCE.search(source.text))
        calls = (block for source in calling for block in self._parse(source)[1] if block.type == "module")
        return [callee for call in calls if (callee := self.callee(call))]

    @cached_property
    def family(self) -> list["Module"]:
        """Itself and every local module below it."""
        found = [self]
        for module in found:
            found += [callee for callee in dict.fromkeys(module.callees) if callee not in found]
        return found

    @cached_property
    def matters(self) -> bool:
        """Whether its own text could hold a pool or a manifest."""
        described = (row.get("resource") or row.get("module", "") for row in self.repository.cluster.pool_kinds)
        words = [max(re.split(r"[*?]", name), key=len) for name in described if name]
        is_described = any(word in source.text for word in words for source in self.sources)
        return is_described or self.mentions(catalog.POOL_WORDS) or self.mentions(catalog.OBJECT_WORDS)

    def _code_files(self) -> list[str]:
        names = [name for name in self.repository.names_in(self.folder) if name.endswith(CODE_SUFFIXES)]
        shadowed = {".tf".join(name.rsplit(".tofu", 1)) for name in names if name.endswith((".tofu", ".tofu.json"))}
        names = [name for name in names if name not in shadowed and not name.startswith(".")]
        return sorted(names, key=lambda name: bool(_OVERRIDE.search(name)))

    def _read(self, names: list[str]) -> Iterator[Source]:
        for path in (self.folder / name for name in names if not disk.isdir(self.folder / name)):
            try:
                yield self.repository.read(path)
            except UnreadableError as error:
                self._fail(Span(self.repository.workspace.name(path), error.line), str(error), error.text)

    def _parse(self, source: Source) -> tuple[list[Entry], list[Block]]:
        if source not in self._parsed:
            self._parsed[source] = [], []
            try:
                is_json = source.file.endswith(".json") or source.text.lstrip().startswith("{")
                self._parsed[source] = ([], parse_json_blocks(source)) if is_json else parse_file(source)
            except HclError as error:
                self._fail(error.place.span(), str(error), source.text)
        return self._parsed[source]

    def _fail(self, span: Span, problem: str, text: str) -> None:
        """Only a file that declares pools is an error. Any other may still hold the locals that they use."""
        declares_pools = catalog.declares_pools(text)
        objects = catalog.OBJECT_WORDS.search(text) is not None
        remedy = _MEND if objects and not declares_pools else None
        reason = f"line {span.line}: {problem}"
        self.problems.skipped.append(unread_input(span.file, reason, True, objects, None, remedy, ref_at(span)))
        if declares_pools:
            self.problems.unreadable += unreadable(span, problem, text).unreadable


def source_of(call: Block) -> str:
    entry = call.body.named.get("source")
    return (string_of(entry.value) if entry else None) or ""
