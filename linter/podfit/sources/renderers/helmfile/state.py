"""One helmfile in one environment: its parts and bases, merged as helmfile merges them, and its state values."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from podfit.model.doubts import Remedy, unread_input
from podfit.model.location import Ref
from podfit.model.verdict import Unknown
from podfit.sources.documents import Job
from podfit.sources.renderers import go_templates
from podfit.sources.renderers.faults import unparsable
from podfit.sources.renderers.helm.values import merged
from podfit.sources.renderers.helmfile import templates
from podfit.sources.renderers.helmfile.origins import AlignedOrigin
from podfit.sources.renderers.jobs import Rendered
from podfit.sources.renderers.layers import Layer, entries
from podfit.sources.renderers.shapes import at, mapping_at, text_at, with_leaves
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.survey import has_helmfile_name
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.positions import YamlOrigin

DEFAULT = "default"


@dataclass(frozen=True, kw_only=True)
class Helmfile(Job):
    environment: str = ""
    """Empty until the file has been read for its environments."""
    is_nested: bool = False
    overrides: tuple[Layer, ...] = ()
    """The state values that the helmfile above gives it."""
    selectors: tuple[str, ...] = ()
    repositories: tuple[Layer, ...] = field(default=(), compare=False)
    """Those of the helmfiles above, which helm knows by the time it runs."""


class Text(NamedTuple):
    """YAML in a file, or a template of it."""

    path: str
    text: str
    first_line: int = 1
    release: Mapping[str, Any] | None = None
    folder: str = ""
    """Where its template reads files, if not beside `path`."""


class Read(NamedTuple):
    layer: Layer | None
    doubt: str = ""
    error: RenderError | None = None
    """Why its template could not be run."""


@dataclass
class State:
    tree: Tree
    job: Helmfile
    rendered: Rendered
    """Collects the files that were used, and what could not be read."""
    fields: dict[str, list[Layer]] = field(default_factory=dict)
    """For each top-level key, the parts and bases that count."""
    environments: dict[str, list[Layer]] = field(default_factory=dict)
    defaults: list[Layer] = field(default_factory=list)
    environment_values: list[Layer] = field(default_factory=list)
    doubt: str = ""
    """Why any of its releases may differ from what helmfile would make."""

    @property
    def folder(self) -> str:
        return os.path.dirname(self.job.path)

    @property
    def values(self) -> Layer:
        nothing = Layer({}, Ref(YamlOrigin(self.tree.name(self.job.path), "")))
        return merged([nothing, *self.defaults, *self.environment_values, *self.job.overrides])

    def listed(self, key: str) -> list[Layer]:
        return [entry for part in self.fields.get(key, ()) for entry in entries(part, key)]

    @property
    def repositories(self) -> tuple[Layer, ...]:
        return (*self.job.repositories, *self.listed("repositories"))

    def setting(self, key: str, *path: str) -> Any:
        stated = (at(part.data, key, *path) for part in reversed(self.fields.get(key, ())))
        return next((each for each in stated if each is not None), None)

    def load(self) -> None:
        """Raises `RenderError`. With no environment chosen, it stops once it has met some."""
        for part in self._parts(self.job.path):
            layers = []
            for base in entries(part, "bases"):
                if not (paths := self.files(base.data)):
                    self.doubt = f"its base {base.data} is remote or missing"
                for inner in (inner for path in paths for inner in self._parts(path)):
                    layers.append(inner)
                    self._load_values(inner)
            self._load_values(part)
            # Bases add to a part's lists, but a later part replaces them.
            for key in {key for layer in (*layers, part) for key in layer.data}:
                stating = [layer for layer in (*layers, part) if layer.data.get(key)]
                is_list = any(isinstance(layer.data[key], list) for layer in stating)
                self.fields[key] = stating if is_list else self.fields.get(key, []) + stating
            if self.environments and not self.job.environment:
                return

    def _parts(self, path: str) -> Iterator[Layer]:
        """Lazily, since each is a template over the values of those before it."""
        self.rendered.claims.add(path)
        line = 1
        for text in self.tree.text(path).split("\n---\n"):
            ((layer, doubt, error),) = self.read([Text(path, f"{text}\n", line, folder=self.folder)], is_state=True)
            if layer is None:
                is_sure = (self.job.is_nested or has_helmfile_name(self.job.path)) and not path.endswith(".gotmpl")
                raise error or (is_sure and unparsable(self.tree, path)) or RenderError(doubt)
            self.doubt = self.doubt or doubt
            yield layer
            line += text.count("\n") + 2

    def _load_values(self, part: Layer) -> None:
        for name, stated in mapping_at(part.data, "environments").items():
            self.environments.setdefault(str(name), []).append(Layer(stated, part.ref.child("environments", name)))
        name = self.job.environment or DEFAULT
        own = Layer(at(part.data, "environments", name), part.ref.child("environments", name))
        is_lenient = is_lenient_handler(at(own.data, "missingFileHandler"))
        values = self.state_values(entries(own, "values"), is_lenient=is_lenient)
        values = values[::-1] if at(own.data, "mergeStrategy") == "fallback" else values
        secrets = self.state_values(entries(own, "secrets"), is_lenient=is_lenient)
        self.defaults += self.state_values(entries(part, "values"))
        self.environment_values += [*values, *map(as_secret, secrets)]

    def state_values(self, stated: Sequence[Layer], *, is_lenient: bool = False) -> list[Layer]:
        (reads,) = self.read_entries([(stated, None, is_lenient)])
        self.doubt = self.doubt or next(filter(None, (each.doubt for each in reads)), "")
        return [each.layer for each in reads if each.layer]

    def files(self, pattern: object) -> list[str]:
        is_local = isinstance(pattern, str) and not re.search("://|::", pattern)
        return self.tree.matching(self.folder, str(pattern)) if is_local else []

    def read_entries(self, lists: Sequence[tuple[Sequence[Layer], Mapping[str, Any] | None, bool]]) -> list[list[Read]]:
        """Lists of inline values and file names, each with its release and whether a file may be missing."""
        found: list[list[Read | Text]] = []
        for stated, release, is_lenient in lists:
            found.append([])
            for entry in stated:
                paths = self.files(entry.data)
                self.rendered.claims.update(paths)
                found[-1] += (self._text(entry.ref, path, release) for path in paths)
                if isinstance(entry.data, dict):
                    found[-1].append(Read(entry._replace(data=_without_refs(entry.data))))
                elif not (paths or (is_lenient and isinstance(entry.data, str) and "://" not in entry.data)):
                    found[-1].append(self._unread(entry.ref, f"{entry.data} is remote or missing"))
        reads = iter(self.read([each for own in found for each in own if isinstance(each, Text)]))
        return [[self._checked(each, next(reads)) if isinstance(each, Text) else each for each in own] for own in found]

    def _checked(self, source: Text, read: Read) -> Read:
        if read.layer is None:
            fault = source.path.endswith((".yaml", ".yml")) and unparsable(self.tree, source.path)
            self.rendered.fail(
                self.tree.name(source.path), read.error or fault or RenderError(read.doubt, remedy=_UNREAD)
            )
        return read

    def _text(self, ref: Ref, path: str, release: Mapping[str, Any] | None) -> Text | Read:
        try:
            return Text(path, self.tree.text(path), release=release)
        except RenderError as error:
            return self._unread(ref, str(error))

    def _unread(self, ref: Ref, reason: str) -> Read:
        self.rendered.skipped.append(unread_input(ref.origin.file, reason, remedy=_UNREAD, ref=ref))
        return Read(None, reason)

    def read(self, texts: Sequence[Text], *, is_state: bool = False) -> list[Read]:
        """All the templates among them take one run of helmfile."""
        templated = [each for each in texts if each.path.endswith(".gotmpl") or (is_state and _is_old_template(each))]
        requests = [templates.Template(t.text, t.folder or os.path.dirname(t.path), t.release) for t in templated]
        results = dict(zip(map(id, templated), self.run(requests), strict=True))
        return [self._parsed(each, results.get(id(each), templates.Result(each.text))) for each in texts]

    def run(self, requests: Sequence[templates.Template]) -> list[templates.Result | RenderError]:
        return templates.run(self.tree, requests, self.job.environment or DEFAULT, self.values.data)

    def _parsed(self, source: Text, result: templates.Result | RenderError) -> Read:
        name = self.tree.name(source.path)
        if isinstance(result, RenderError):
            return Read(None, f"{name} could not be run", result)
        try:
            data = _without_refs(compose(result.text) or {})
        except ParseError as error:
            return Read(None, f"{name} cannot be read: {error.problem}")
        if not isinstance(data, dict):
            return Read(None, f"{name} is not a mapping")
        ref = Ref(YamlOrigin(name, source.text, source.first_line))
        if result.text != source.text:
            ref = Ref(AlignedOrigin(name, source.text, result.text, source.first_line, self.values))
        return Read(Layer(data, ref), result.doubt and f"in {name}, {result.doubt}")


_UNREAD = Remedy(
    "helmfile-values",
    "a helmfile's values could not be read",
    "Put the file in the repository before podfit runs. Until then, its releases give warnings at most.",
)


def _is_old_template(source: Text) -> bool:
    """Before helmfile 1.0, every helmfile was a template. Since then, only a release's fields may be."""
    is_new = any(".Release." in action and "`" not in action for action in go_templates.actions(source.text))
    return not is_new and re.search(r"""^[^"'#\n]*\{\{|\{\{`""", source.text, re.MULTILINE) is not None


def is_lenient_handler(handler: object) -> bool:
    return handler in ("Warn", "Info", "Debug")


def _without_refs(data: Any) -> Any:
    """A `ref+` string is looked up in a secret store."""
    return with_leaves(data, lambda leaf: Unknown(leaf) if "ref+" in text_at(leaf) else leaf)


def as_secret(layer: Layer) -> Layer:
    """SOPS leaves the keys readable, so it is known what the file does not set."""

    def unknown(data: Any) -> Any:
        return {key: unknown(value) for key, value in data.items()} if isinstance(data, dict) else Unknown("$(secret)")

    return layer._replace(data={key: unknown(value) for key, value in layer.data.items() if key != "sops"})
