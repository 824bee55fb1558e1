"""Reads one kustomization file, and rewrites it so that it names only vetted files inside the repository."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from podfit.model.location import Ref
from podfit.model.reporting.bare_urls import is_url, with_bare_urls
from podfit.sources import placeholders
from podfit.sources.files import disk
from podfit.sources.remote.addresses import Address, base_addresses
from podfit.sources.remote.store import Fetched
from podfit.sources.renderers.faults import RepositoryError, missing, unparsable
from podfit.sources.renderers.kustomize.patches import Patch, parse_patches
from podfit.sources.renderers.layers import Layer, inside
from podfit.sources.renderers.shapes import as_written, as_yaml, at, list_at, mapping_at, text_at
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.positions import YamlOrigin

_INERT_FIELDS = """apiVersion kind metadata namePrefix nameSuffix namespace commonLabels labels commonAnnotations images
    imageTags replicas vars generatorOptions sortOptions buildMetadata validators helmGlobals helmCharts"""
_LOADING_FIELDS = """resources bases components crds configurations openapi patches patchesStrategicMerge
    patchesJson6902 replacements configMapGenerator secretGenerator generators transformers"""
# Kustomize matches keys whatever their case, so `Resources:` and `PATH:` load files too.
_FIELDS = {name.casefold(): name for name in f"{_INERT_FIELDS} {_LOADING_FIELDS}".split()}
_RETIRED_FIELDS = ("helmChartInflationGenerator", "inventory")
_LOADING_KEYS = frozenset(("path", "paths", "files", "envs", "env", "targetfilepath", "replacements"))
_REMOTE = re.compile(
    r"[a-z][a-z0-9+.-]*::?//|git::|[\w.-]+@[\w.-]+[:/]|[\w.-]+\.(?:com|org|io|net|dev)[:/]|.*(?:\?ref=|\.git/)", re.I
)
_BUILT_IN = re.compile(r"\w+Transformer|(?:ConfigMap|Secret)Generator")
_PATCH_TRANSFORMERS = ("PatchTransformer", "PatchStrategicMergeTransformer", "PatchJson6902Transformer")


@dataclass
class Kustomization:
    """Paths are absolute."""

    file: str
    data: dict[str, Any] = field(default_factory=dict)
    """What kustomize is given."""
    resources: list[str] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)
    components: list[str] = field(default_factory=list)
    patch_files: list[str] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    """The text of each file that it names."""
    patches: list[Patch] = field(default_factory=list)
    generated: list[tuple[str, Layer]] = field(default_factory=list)
    """A ConfigMap's name, and a file that goes into it."""
    charts: list[Layer] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Plugins that would add objects."""
    unapplied: list[str] = field(default_factory=list)
    """Plugins that could change any object."""
    unfetched: list[tuple[Address, Ref]] = field(default_factory=list)
    fetched: dict[str, tuple[Fetched, Ref]] = field(default_factory=dict)
    """The files and folders that it takes from the store, each with where it names them."""
    lacks_changes: bool = False
    """A component is among the `unfetched`."""
    problems: list[RenderError] = field(default_factory=list)
    named_at: dict[str, Ref] = field(default_factory=dict)
    """Where it names each base and component."""
    lacks_data: bool = False
    """A file for a ConfigMap or Secret is missing or binary, and so is given as empty."""

    @property
    def folder(self) -> str:
        return os.path.dirname(self.file)

    @property
    def is_component(self) -> bool:
        return self.data.get("kind") == "Component"


def read_kustomization(tree: Tree, file: str, *additions: Layer) -> Kustomization:
    """`additions` are fields that Flux or Argo CD write into the file, which then need not exist."""
    reader = _Reader(tree, Kustomization(file))
    if disk.lexists(file):
        reader.attempt(reader.read_file)
    for addition in additions:
        reader.read(addition)
    return reader.result


class _Reader:
    def __init__(self, tree: Tree, result: Kustomization) -> None:
        self.tree, self.result = tree, result

    def attempt(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """Goes on after a fault, so that every patch is still known to be one."""
        try:
            return step(*arguments)
        except RenderError as error:
            self.result.problems.append(error)
            return None

    def read_file(self) -> None:
        name, text = self.tree.name(self.result.file), self.tree.text(self.result.file)
        try:
            data = compose(text, stand_ins=False)
        except ParseError as error:
            raise unparsable(self.tree, self.result.file) or RenderError(f"{name}: {error.problem}") from None
        self.read(Layer(data, Ref(YamlOrigin(name, text))))

    def read(self, stated: Layer) -> None:
        lists: dict[str, Callable[[Any, Ref], Any]] = {
            "resources": self._resource,
            "bases": self._resource,
            "components": self._component,
            "crds": self._input,
            "configurations": self._input,
            "patchesStrategicMerge": self._merge_patch,
            "patches": self._patch,
            "patchesJson6902": self._patch,
            "replacements": self._vetted,
            "configMapGenerator": self._vetted,
            "secretGenerator": self._vetted,
            "generators": lambda entry, ref: self._plugin(entry, ref, self.result.left_out),
            "transformers": lambda entry, ref: self._plugin(entry, ref, self.result.unapplied),
        }
        order = {name: position for position, name in enumerate(lists)}
        data = self.result.data
        fields = [
            (_FIELDS.get(key.casefold(), ""), key, value) for key, value in as_written(mapping_at(stated.data)).items()
        ]
        for name, key, value in sorted(fields, key=lambda each: order.get(each[0], len(order))):
            ref = stated.ref.child(key)
            if not name:
                problem = f"{ref.origin.file} has the field {key}, which kustomize does not know"
                is_excused = key in _RETIRED_FIELDS or not key.isalnum()
                self.result.problems.append(RenderError(problem) if is_excused else RepositoryError(problem, ref))
            elif name in lists:
                if not isinstance(value, list | None):
                    self.result.problems.append(_misshapen(f"{key} in {ref.origin.file} must be a list", value, ref))
                entries = (self.attempt(lists[name], entry, ref.child(i)) for i, entry in enumerate(list_at(value)))
                data[name] = data.get(name, []) + [entry for entry in entries if entry]
            elif name == "openapi":
                data[name] = self.attempt(self._vetted, value, ref)
            elif name == "helmCharts":
                home = text_at(stated.data, "helmGlobals", "chartHome") or "charts"
                charts = enumerate(list_at(value))
                self.result.charts += [Layer({**mapping_at(each), "home": home}, ref.child(i)) for i, each in charts]
            elif name not in ("validators", "helmGlobals", "buildMetadata") and value is not None:
                data[name] = list_at(data, name) + value if isinstance(value, list) else value
                self._note_setting(name, value, ref)

    def _note_setting(self, name: str, value: Any, ref: Ref) -> None:
        if name == "namespace":
            self.result.patches.append(Patch(value, ref, {}, ("metadata", "namespace")))
        for index, entry in enumerate(list_at(value) if name == "replicas" else ()):
            target, where = {"name": at(entry, "name")}, ref.child(index, "count")
            self.result.patches.append(Patch(at(entry, "count"), where, target, ("spec", "replicas")))

    def _path(self, entry: Any) -> str:
        if not isinstance(entry, str) or not entry:
            raise RenderError(f"{self.tree.name(self.result.file)} has an entry that is not a path")
        path = self.tree.resolve(self.result.folder, entry)
        if path is None:
            raise RenderError(f"{entry} is outside the repository")
        return path

    def _reference(self, path: str) -> str:
        """With the leading dot, kustomize cannot take it for an address."""
        return "./" + os.path.relpath(path, self.result.folder).replace(os.sep, "/")

    def _is_remote(self, entry: Any) -> bool:
        if not isinstance(entry, str) or not _REMOTE.match(entry):
            return False
        return is_url(entry) or not disk.exists(self._path(entry))

    def _locate(self, entry: Any, ref: Ref) -> str | None:
        """None for what is remote and not downloaded."""
        if not self._is_remote(entry):
            return self._path(entry)
        if "file://" in entry.lower():
            raise RenderError(f"{entry} is outside the repository")
        address = self.tree.workspace.store.first_of(base_addresses(entry))
        if (fetched := self.tree.workspace.store.find(address)) is None:
            self.result.unfetched.append((address, ref))
            return None
        path = self.tree.confined_to(fetched.folder).resolve(fetched.path)
        if path is None or not disk.exists(path):
            raise RenderError(f"{address} does not exist in what was downloaded")
        self.result.fetched[path] = fetched, ref
        return path

    def _resource(self, entry: Any, ref: Ref) -> str | None:
        if (path := self._locate(entry, ref)) is None:
            return None
        if disk.isdir(path):
            self.result.bases.append(path)
            self.result.named_at[path] = ref
            return self._reference(path)
        self.result.resources.append(path)
        return self._input(entry, ref)

    def _component(self, entry: Any, ref: Ref) -> str | None:
        if (path := self._locate(entry, ref)) is None:
            self.result.lacks_changes = True
            return None
        self.result.components.append(path)
        self.result.named_at[path] = ref
        return self._reference(path)

    def _input(self, entry: Any, ref: Ref) -> str:
        if (path := self._locate(entry, ref)) is None:
            address, store = self.result.unfetched.pop()[0], self.tree.workspace.store
            raise RenderError(f"{address} {store.why_missing(address)}", remedy=store.remedy(address))
        self.result.inputs[path] = self._text(path, ref)
        return self._reference(path)

    def _text(self, path: str, ref: Ref) -> str:
        if not disk.lexists(path):
            raise missing(self.tree, path, ref)
        source = self.result.fetched.get(path)
        return (self.tree.confined_to(source[0].folder) if source else self.tree).text(path)

    def _written_out(self, text: str) -> str:
        """Inline text becomes a file, because kustomize takes what it cannot parse for a path."""
        path = os.path.join(self.result.folder, f"podfit-inline-{len(self.result.inputs)}.yaml")
        self.result.inputs[path] = text
        return self._reference(path)

    def _merge_patch(self, entry: Any, ref: Ref, target: dict[Any, Any] | None = None) -> str:
        """`entry` is a file's name or the patch itself."""
        if isinstance(entry, str) and ("\n" in entry or entry.startswith("{")):
            self.result.patches += parse_patches(entry, inside(ref, entry), target or {})
            return self._written_out(entry)
        if self._is_remote(entry):
            return self._input(entry, ref)
        path = self._path(entry)
        self.result.patch_files.append(path)
        text = self._text(path, ref)
        try:
            self.result.patches += parse_patches(text, Ref(YamlOrigin(self.tree.name(path), text)), target or {})
        except RenderError as error:
            raise unparsable(self.tree, path) or error from None
        return self._input(entry, ref)

    def _patch(self, entry: Any, ref: Ref) -> Any:
        if isinstance(entry, str):
            return {"path": self._merge_patch(entry, ref)}
        vetted = _folded(entry)
        target = mapping_at(vetted, "target")
        if path := vetted.pop("path", None):
            vetted["path"] = self._merge_patch(path, ref.child("path"), target)
        elif text := text_at(vetted, "patch"):
            self.result.patches += parse_patches(text, inside(ref.child("patch"), text), target)
        return vetted

    def _vetted(self, entry: Any, ref: Ref) -> dict[str, Any]:
        """A generator, a replacement or a built-in plugin's settings."""
        vetted = _folded(entry)
        for key in _LOADING_KEYS.intersection(vetted):
            value = vetted[key]
            if key == "replacements":
                vetted[key] = [self._vetted(each, ref) for each in list_at(value)]
            elif key == "paths":
                vetted[key] = [self._merge_patch(each, ref.child(key, i)) for i, each in enumerate(list_at(value))]
            elif key in ("files", "envs"):
                vetted[key] = [self._data_file(each, key, text_at(vetted, "name")) for each in list_at(value)]
            elif value:
                vetted[key] = self._data_file(value, key, "") if key == "env" else self._input(value, ref)
        return vetted

    def _data_file(self, entry: Any, listed_in: str, owner: str) -> str:
        key, _, name = str(entry).rpartition("=") if listed_in == "files" else ("", "", str(entry))
        key, path = key or os.path.basename(name), self._path(name)
        # Secrets' files are often not committed, and some are binary. Neither bears on placement.
        read = self.tree.plain.read(path, keep=True)
        self.result.lacks_data |= bool(read.problem)
        text = self.result.inputs.setdefault(path, "" if read.problem else read.text)
        if listed_in != "files":
            return self._reference(path)
        self.result.generated.append((owner, Layer(text, Ref(YamlOrigin(self.tree.name(path), text)), ("data", key))))
        return f"{key}={self._reference(path)}"

    def _plugin(self, entry: Any, ref: Ref, missed: list[str]) -> str | None:
        """Only built-in plugins are kept."""
        is_inline = isinstance(entry, str) and "\n" in entry
        if not is_inline and (self._is_remote(entry) or disk.isdir(self._path(entry))):
            missed.append(f"{with_bare_urls(entry)} may hold plugins, which podfit does not run")
            return None
        if is_inline:
            text, root = entry, inside(ref, entry)
        else:
            path = self._path(entry)
            text = self.result.inputs[path] = self._text(path, ref)
            root = Ref(YamlOrigin(self.tree.name(path), text))
        kept = []
        for settings in parse_patches(text, root, {}):
            kind = text_at(settings.data, "kind")
            if at(settings.data, "apiVersion") != "builtin" or not _BUILT_IN.fullmatch(kind):
                missed.append(f"{kind or 'it'} is a plugin, which podfit does not run")
            elif kind in _PATCH_TRANSFORMERS and "paths" not in _folded(as_written(settings.data)):
                kept.append(self._patch(as_written(settings.data), settings.ref))
            else:
                kept.append(self._vetted(as_written(settings.data), settings.ref))
        return self._written_out("".join(f"---\n{as_yaml(each)}" for each in kept)) if kept else None


def _misshapen(problem: str, value: Any, ref: Ref) -> RenderError:
    is_stand_in = isinstance(value, str) and not isinstance(placeholders.mark(value), str)
    return RenderError(problem) if is_stand_in else RepositoryError(problem, ref)


def _folded(entry: Any) -> dict[str, Any]:
    return {
        key.casefold() if key.casefold() in _LOADING_KEYS else key: value for key, value in mapping_at(entry).items()
    }
