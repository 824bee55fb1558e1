"""The releases of a helmfile, as jobs."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from podfit.model.doubts import other_values
from podfit.model.location import Ref
from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.documents import Job
from podfit.sources.files import disk
from podfit.sources.files.walk import MANIFESTS
from podfit.sources.remote.addresses import Address, FileAddress, GitAddress, chart_address
from podfit.sources.renderers.helm.values import merged, typed, with_setting
from podfit.sources.renderers.helmfile.state import Read, State, as_secret, is_lenient_handler
from podfit.sources.renderers.helmfile.templates import Result, Template
from podfit.sources.renderers.jobs import Directory, Overlay, Release
from podfit.sources.renderers.layers import Layer, entries
from podfit.sources.renderers.shapes import at, descendants, list_at, mapping_at, text_at, with_leaves, written_at
from podfit.sources.renderers.tree import RenderError

_FILES = ("valuesTemplate", "values", "secrets", "strategicMergePatches", "jsonPatches")
_LISTS = (*_FILES, "setTemplate", "set", "setString")
_IDENTITY = ("name", "namespace", "chart", "version", "labels", "installedTemplate")
_NOT_MODELLED = ("postRenderer", "transformers", "dependencies", "valuesPathPrefix")
_SKIPS_SCHEMA = "skipSchemaValidation"
_GO_GETTER = re.compile(r"git::((?:\w+://)?[^/]*/.+?)(?:@([^@:?]*))?(?:\?(?:.*&)?ref=([^&]*).*)?")
_MOST_LEVELS = 10


@dataclass(eq=False)
class _Spec:
    """An entry of `releases`, with what it inherits."""

    ref: Ref
    data: dict[Any, Any] = field(default_factory=dict)
    lists: dict[str, list[Layer]] = field(default_factory=lambda: {key: [] for key in _LISTS})
    doubt: str = ""

    @property
    def context(self) -> dict[str, Any]:
        """What templates know as `.Release`."""
        keys = {"Name": "name", "Namespace": "namespace", "Chart": "chart", "ChartVersion": "version"}
        fields = {name: written_at(self.data, key) for name, key in (keys | {"KubeContext": "kubeContext"}).items()}
        return {**fields, "Labels": mapping_at(self.data, "labels")}


def jobs(state: State) -> Iterator[Job]:
    specs = [_inherited(state, entry) for entry in state.listed("releases") if isinstance(entry.data, dict)]
    # Twice, since the name may be a template too.
    for _ in range(2):
        for spec, data in _expanded(state, specs, [{k: s.data.get(k) for k in _IDENTITY} for s in specs]):
            spec.data |= data
    # Other tools' files have a list of `releases` too.
    specs = [spec for spec in specs if spec.data.get("chart") or spec.data.get("directory")]
    wanted = [spec for spec in specs if _is_installed(state, spec) and _is_selected(spec, state.job.selectors)]
    for spec in specs:
        if spec not in wanted and (chart := _local_chart(state, spec)):
            state.rendered.claims.add(os.path.join(chart, "Chart.yaml"))
    for spec, data in _expanded(state, wanted, list(map(_templated_entries, wanted))):
        for (key, index), value in data.items():
            spec.lists[key][index] = spec.lists[key][index]._replace(data=value)
    handlers = [spec.data.get("missingFileHandler") or state.setting("missingFileHandler") for spec in wanted]
    lists = [
        (spec.lists[key], spec.context, is_lenient_handler(handler))
        for spec, handler in zip(wanted, handlers, strict=True)
        for key in _FILES
    ]
    reads = iter(state.read_entries(lists))
    has_several_contexts = len({written_at(spec.data, "kubeContext") for spec in wanted}) > 1
    for spec in wanted:
        if has_several_contexts and spec.data.get("kubeContext"):
            spec.doubt = "it has a kubeContext of its own, and may go to another cluster"
        yield _job(state, spec, {key: next(reads) for key in _FILES})


def _inherited(state: State, entry: Layer, level: int = 0) -> _Spec:
    spec, parents = _Spec(entry.ref), list_at(entry.data, "inherit")
    if not level:
        defaults = state.setting("defaultInherit")
        names = (name for name in list_at(defaults) or [defaults] if name)
        parents = [{"template": name} for name in names if all(at(p, "template") != name for p in parents)] + parents
    for parent in parents[:_MOST_LEVELS] if level < _MOST_LEVELS // 2 else ():
        name = text_at(parent, "template")
        defining = (part for part in reversed(state.fields.get("templates", ())) if at(part.data, "templates", name))
        if part := next(defining, None):
            template = Layer(mapping_at(part.data, "templates", name), part.ref.child("templates", name))
            inherited = _inherited(state, template, level + 1)
            spec.data |= inherited.data
            for key in _LISTS:
                spec.lists[key] += () if key in list_at(parent, "except") else inherited.lists[key]
    labels = mapping_at(spec.data, "labels") | mapping_at(entry.data, "labels")
    spec.data |= entry.data | {"labels": labels | mapping_at(state.setting("commonLabels"))}
    for key in _LISTS:
        spec.lists[key] += entries(entry, key)
    return spec


def _templated_entries(spec: _Spec) -> dict[tuple[str, int], Any]:
    """File names are templates, and so is all under `valuesTemplate` and `setTemplate`. Inline values are not."""
    return {
        (key, index): entry.data
        for key, stated in spec.lists.items()
        for index, entry in enumerate(stated)
        if key.endswith("Template") or isinstance(entry.data, Unknown)
    }


def _expanded(state: State, specs: Sequence[_Spec], data: Sequence[Any]) -> Iterator[tuple[_Spec, Any]]:
    """Runs the templates in each release's `data`."""
    texts = [
        list(dict.fromkeys(v.text for _, v in descendants(each) if isinstance(v, Unknown) and "{{" in v.text))
        for each in data
    ]
    requests = [Template(text, state.folder, s.context) for s, own in zip(specs, texts, strict=True) for text in own]
    results = (_or_unknown(state, result) for result in state.run(requests))
    for spec, each, own in zip(specs, data, texts, strict=True):
        found = {Unknown(text): next(results) for text in own}
        spec.doubt = spec.doubt or next(filter(None, (result.doubt for result in found.values())), "")
        filled = {template: placeholders.mark(result.text) for template, result in found.items()}
        yield spec, _replaced(each, filled)


def _or_unknown(state: State, result: Result | RenderError) -> Result:
    if isinstance(result, Result):
        return result
    state.rendered.fail(state.tree.name(state.job.path), result)
    return Result("$(template)", "one of its fields is a template that could not be run")


def _replaced(data: Any, leaves: dict[Any, Any]) -> Any:
    return with_leaves(data, lambda leaf: leaves.get(leaf, leaf))


def _is_installed(state: State, spec: _Spec) -> bool:
    condition = text_at(spec.data, "condition")
    switches = [spec.data.get("installedTemplate") or spec.data.get("installed")]
    switches += [at(state.values.data, *condition.split(".")) or False] if condition else []
    if any(isinstance(switch, Unknown) for switch in switches):
        spec.doubt = "whether it is installed is not known"
    return all(written_at(switch).strip().lower() != "false" for switch in switches)


def _is_selected(spec: _Spec, selectors: Sequence[str]) -> bool:
    labels = mapping_at(spec.data, "labels") | {key: spec.data.get(key) for key in ("name", "namespace")}
    labels["chart"] = written_at(spec.data, "chart").rpartition("/")[2]
    terms = (re.findall(r"([^,!=]+)(!?)=([^,]*)", selector) for selector in selectors)
    matches = (all((written_at(labels, key) == value) != bool(negated) for key, negated, value in t) for t in terms)
    return not selectors or any(matches)


def _local_chart(state: State, spec: _Spec) -> str:
    stated = text_at(spec.data, "chart") or text_at(spec.data, "directory")
    path = state.tree.resolve(state.folder, stated) if stated else None
    return path if path and disk.exists(path) else ""


def _address(state: State, chart: str, version: str) -> Address | None:
    if getter := _GO_GETTER.fullmatch(chart):
        repository, _, inside = re.sub(r"(?<!:)//", "\0", getter[1], count=1).partition("\0")
        return GitAddress(repository, getter[3] or "", getter[2] or inside)
    if chart.startswith(("http://", "https://")):
        return FileAddress(chart)
    if chart.startswith("oci://"):
        return chart_address(chart, "", version)
    alias, _, name = chart.partition("/")
    urls = {text_at(each.data, "name"): text_at(each.data, "url") for each in state.repositories}
    return chart_address(urls.get(alias, ""), name, version)


def _job(state: State, spec: _Spec, reads: dict[str, list[Read]]) -> Job:
    tree, name, path = state.tree, written_at(spec.data, "name"), _local_chart(state, spec)
    layers = {key: [each.layer for each in own if each.layer] for key, own in reads.items()}
    values: list[Layer | None] = [*layers["valuesTemplate"], *layers["values"], *map(as_secret, layers["secrets"])]
    for key in ("setTemplate", "set", "setString"):
        for entry in spec.lists[key]:
            value = _set_value(entry.data, as_text=key == "setString")
            values = with_setting(values, written_at(entry.data, "name"), value, entry.ref.child("value"))
    patches = [
        patch._replace(prefix=(field_name, index))
        for key, field_name in (("strategicMergePatches", "patchesStrategicMerge"), ("jsonPatches", "patchesJson6902"))
        for index, patch in enumerate(layers[key])
    ]
    is_chart = not disk.isdir(path) or tree.is_chart(path)
    unmodelled = [key for key in _NOT_MODELLED if spec.data.get(key) or state.setting("helmDefaults", key)]
    doubts = [state.doubt, spec.doubt, *(each.doubt for own in reads.values() for each in own)]
    doubts += [f"podfit does not apply its {key}" for key in unmodelled]
    arguments = str([state.setting("helmDefaults", key) for key in ("args", "syncArgs")])
    doubts += ["`helmDefaults` passes values to helm"] * bool(re.search(r"--(?:set|values|post-r)|[' ]-f\b", arguments))
    doubts += ["one of its `set` entries cannot be read"] * (None in values)
    doubts += ["podfit does not apply its values and patches"] * bool(not is_chart and (values or patches))
    doubt = next(filter(None, doubts), "")
    common: dict[str, Any] = {
        "path": path,
        "namespace": text_at(state.setting("namespace")) or text_at(spec.data, "namespace") or None,
        "variant": state.job.variant,
        "doubt": other_values(f"The release {name} may differ: {doubt}.") if doubt else state.job.doubt,
    }
    if not is_chart and tree.kustomization_in(path):
        return Overlay(**common)
    if not is_chart:
        return Directory(files=tuple(file for file in tree.files_under(path) if file.endswith(MANIFESTS)), **common)
    chart = written_at(spec.data, "chart")
    shown = with_bare_urls(chart)
    return Release(
        name=name,
        ref=spec.ref,
        chart_name=re.sub(r".*/|-v?\d[^/]*\.tgz$", "", shown) if shown.endswith(".tgz") else shown,
        chart_version=written_at(spec.data, "version"),
        source=None if path else _address(state, chart, written_at(spec.data, "version")),
        values=tuple(filter(None, values)),
        post_renderers=(merged(patches),) if patches else (),
        has_all_values=bool(state.job.variant) and not doubt,
        skips_schema=bool(spec.data.get(_SKIPS_SCHEMA) or state.setting("helmDefaults", _SKIPS_SCHEMA))
        or "--skip-schema-validation" in arguments,
        kube_version=written_at(spec.data, "kubeVersion") or written_at(state.setting("kubeVersion")),
        api_versions=tuple(map(str, list_at(spec.data, "apiVersions") or list_at(state.setting("apiVersions")))),
        **common,
    )


def _set_value(entry: Any, *, as_text: bool) -> object:
    if at(entry, "file"):
        return Unknown("$(file)")
    if several := list_at(entry, "values"):
        return [typed(written_at(each), as_text=as_text) for each in several]
    text = written_at(entry, "value")
    return Unknown(text) if "ref+" in text else typed(text.replace(",", "\\,"), as_text=as_text)
