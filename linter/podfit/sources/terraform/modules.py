"""Folders of Terraform files as modules. All that Terraform code can read goes through `Repository`."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from podfit.model.coverage import Skipped
from podfit.model.location import Span
from podfit.sources.documents import Loaded
from podfit.sources.files.workspace import UnreadableError, Workspace, decode_within_limit, read_text
from podfit.sources.terraform import catalog
from podfit.sources.terraform.hcl.json_syntax import parse_json_blocks
from podfit.sources.terraform.hcl.parser import parse_file
from podfit.sources.terraform.hcl.syntax import Block, Entry, HclError, Object, Source, string_of
from podfit.sources.yaml.manifests import unreadable

CODE_SUFFIXES = (".tf", ".tofu", ".tf.json", ".tofu.json")
_LOCAL_SOURCE = re.compile(r'source"?\s*[=:]\s*"\.\.?/')
_OVERRIDE = re.compile(r"(?:^|_)override\.(?:tf|tofu)(?:\.json)?$")


class Repository:
    def __init__(self, workspace: Workspace, also: tuple[Path, ...] = ()) -> None:
        """`also` names folders outside the root that the user asked to have checked."""
        self.workspace = workspace
        self._bounds = tuple({os.path.realpath(folder) for folder in (workspace.root, *also)})
        self._modules: dict[str, Module] = {}
        self.reached: set[str] = set()
        """The names of the files that were read."""

    def allows(self, path: Path) -> bool:
        try:
            real = Path(os.path.realpath(path))
        except ValueError:
            return False
        inside = (real.relative_to(bound) for bound in self._bounds if real.is_relative_to(bound))
        # Checkouts in CI keep their token in .git/config.
        return any(".git" not in map(str.lower, relative.parts) for relative in inside)

    def read(self, path: Path) -> Source:
        """Raises `UnreadableError`."""
        if not self.allows(path):
            raise UnreadableError("it lies outside the repository")
        name = self.workspace.name(Path(os.path.normpath(path)))
        self.reached.add(name)
        edited = self.workspace.overrides.get(name)
        return Source(name, read_text(path) if edited is None else decode_within_limit(edited))

    def names_in(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder)) if self.allows(folder) else []
        except OSError:
            return []

    def module(self, folder: Path) -> "Module":
        real = os.path.realpath(folder)
        if real not in self._modules:
            self._modules[real] = Module(self, Path(os.path.normpath(folder)))
        return self._modules[real]


class Module:
    """Files are parsed only once something needs them."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self.repository, self.folder = repository, folder
        self.name = repository.workspace.name(folder)
        self.problems = Loaded()
        self.sources = list(self._read())
        self._parsed: dict[Source, list[Block]] = {}

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(source.text) for source in self.sources)

    @cached_property
    def blocks(self) -> dict[tuple[str, ...], Block]:
        """By type and labels, with override files applied."""
        merged: dict[tuple[str, ...], Block] = {}
        for source in self.sources:
            for block in self._parse(source):
                key = (block.type, *block.labels)
                if earlier := merged.get(key):
                    block = earlier._replace(body=Object([*(earlier.body.named | block.body.named).values()]))
                merged[key] = block
        return merged

    @property
    def locals(self) -> dict[str, Entry]:
        block = self.blocks.get(("locals",))
        return block.body.named if block else {}

    def of_type(self, kind: str, labels: int) -> list[Block]:
        return [block for block in self.blocks.values() if block.type == kind and len(block.labels) == labels]

    def callee(self, call: Block) -> "Module | None":
        """The local module that a `module` block calls, if it is at hand."""
        source = source_of(call)
        if not source.startswith(("./", "../")) or not self.repository.allows(self.folder / source):
            return None
        module = self.repository.module(self.folder / source)
        return module if module.sources or module.problems.skipped else None

    @cached_property
    def callees(self) -> list["Module"]:
        calling = (source for source in self.sources if _LOCAL_SOURCE.search(source.text))
        calls = (block for source in calling for block in self._parse(source) if block.type == "module")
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
        return self.mentions(catalog.POOL_WORDS) or self.mentions(catalog.OBJECT_WORDS)

    def _read(self) -> Iterator[Source]:
        names = [name for name in self.repository.names_in(self.folder) if name.endswith(CODE_SUFFIXES)]
        shadowed = {".tf".join(name.rsplit(".tofu", 1)) for name in names if name.endswith((".tofu", ".tofu.json"))}
        for name in sorted(names, key=lambda name: bool(_OVERRIDE.search(name))):
            path = self.folder / name
            if name not in shadowed and not name.startswith(".") and not os.path.isdir(path):
                try:
                    yield self.repository.read(path)
                except UnreadableError as error:
                    self._fail(Span(self.repository.workspace.name(path), error.line), str(error), error.text)

    def _parse(self, source: Source) -> list[Block]:
        if source not in self._parsed:
            self._parsed[source] = []
            try:
                is_json = source.file.endswith(".json")
                self._parsed[source] = parse_json_blocks(source) if is_json else parse_file(source)[1]
            except HclError as error:
                self._fail(error.place.span(), str(error), source.text)
        return self._parsed[source]

    def _fail(self, span: Span, problem: str, text: str) -> None:
        hides_workloads = catalog.OBJECT_WORDS.search(text) is not None
        self.problems.skipped.append(Skipped(span.file, f"line {span.line}: {problem}", True, hides_workloads))
        if catalog.POOL_WORDS.search(text):
            self.problems.unreadable += unreadable(span, problem, text).unreadable


def source_of(call: Block) -> str:
    entry = call.body.named.get("source")
    return (string_of(entry.value) if entry else None) or ""
