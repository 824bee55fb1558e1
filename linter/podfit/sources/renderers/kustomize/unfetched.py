"""What can be done with an overlay whose remote base is not downloaded."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from podfit.model.doubts import other_values
from podfit.model.kinds import CHART_VALUES
from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.sources.documents import Document
from podfit.sources.renderers.helm.values import merged_data
from podfit.sources.renderers.kustomize.closures import Closure
from podfit.sources.renderers.kustomize.kustomization import Kustomization
from podfit.sources.renderers.kustomize.patches import Patch
from podfit.sources.renderers.layers import Layer, LayeredOrigin
from podfit.sources.renderers.shapes import as_yaml, at, list_at, mapping_at, text_at, written_at
from podfit.sources.yaml.composer import compose
from podfit.sources.yaml.splitting import split

_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))
_FIELDS = ("nodeSelector", "affinity", "tolerations", "containers")
_SCALABLE = "Deployment|StatefulSet|ReplicaSet|ReplicationController"


def tolerant(kustomization: Kustomization, *, copies_values: bool) -> dict[str, Any]:
    """Its data with a target on every change, so that one for an object which was left out matches nothing."""

    def targeted(entry: dict[str, Any]) -> list[dict[str, Any]]:
        path = os.path.normpath(os.path.join(kustomization.folder, text_at(entry, "path")))
        text = kustomization.inputs.get(path) or text_at(entry, "patch")
        if entry.get("target") or not text:
            return [entry]
        parts = ((part, compose(part, stand_ins=False)) for part, _ in split(text))
        return [
            {"patch": part, "target": {"kind": at(data, "kind"), "name": re.escape(text_at(data, "metadata", "name"))}}
            for part, data in parts
            if data
        ]

    data = {k: v for k, v in kustomization.data.items() if copies_values or k not in ("replacements", "vars")}
    merges = [{"path": each} for each in data.pop("patchesStrategicMerge", [])]
    data["patches"] = [patch for entry in merges + data.get("patches", []) for patch in targeted(entry)]
    for entry in list_at(data.pop("replicas", None)):
        patch = as_yaml([{"op": "add", "path": "/spec/replicas", "value": at(entry, "count")}])
        data["patches"].append(
            {"patch": patch, "target": {"kind": _SCALABLE, "name": re.escape(text_at(entry, "name"))}}
        )
    return data


def patched_workloads(closure: Closure, built: Sequence[Document], unit: Unit) -> Iterator[Document]:
    """What the patches say of the placement of workloads that only the missing base can hold."""
    lacking = {part.file for part in closure.parts if part.unfetched}
    patches = (patch for part in closure.parts if lacking & closure.scopes[part.file] for patch in part.patches)
    by_target: dict[tuple[str, str], list[Patch]] = {}
    for patch in patches:
        if not any(patch.may_select(each.data, written_at(each.data, "metadata", "name")) for each in built):
            by_target.setdefault((text_at(patch.target, "kind"), text_at(patch.target, "name")), []).append(patch)
    unit = unit._replace(
        doubt=other_values("Only a patch for it was read; `podfit fetch` downloads the base that it changes.")
    )
    for (kind, name), own in by_target.items():
        layers = [layer for patch in own for layer in _pod_fields(patch)]
        if layers and not any(at(patch.data, "$patch") == "delete" for patch in own):
            spec = {key: value for key, value in merged_data(layers)["spec"].items() if value}
            selector = {key: value for key, value in mapping_at(spec, "nodeSelector").items() if value is not None}
            spec |= {"nodeSelector": selector, "runsAs": kind if kind.isalpha() else ""}
            namespace = text_at(closure.parts[-1].data, "namespace") or at(own[0].data, "metadata", "namespace")
            metadata = {"name": name or os.path.basename(unit.name), "namespace": namespace}
            data = {"apiVersion": CHART_VALUES, "kind": spec["runsAs"] or "Patch", "metadata": metadata, "spec": spec}
            yield Document(data, Ref(LayeredOrigin(data, [Layer(None, layers[0].ref), *layers], editable=False)), unit)


def _pod_fields(patch: Patch) -> Iterator[Layer]:
    for start in _POD_SPECS:
        for key in _FIELDS:
            value = at(patch.data, *start, key)
            if value is not None and (key != "containers" or any(at(each, "resources") for each in list_at(value))):
                yield Layer(value, patch.ref.child(*start, key), ("spec", key))
        for index, operation in enumerate(list_at(patch.data)):
            steps = [step.replace("~1", "/") for step in written_at(operation, "path").split("/")[1:]]
            rest = tuple(
                0 if step == "-" else int(step) if re.fullmatch(r"\d\d?", step) else step
                for step in steps[len(start) :]
            )
            is_placement = any(key in _FIELDS[:3] for key in rest[:1]) or rest[2:3] == ("resources",)
            if tuple(steps[: len(start)]) == start and is_placement and at(operation, "op") in ("add", "replace"):
                yield Layer(at(operation, "value"), patch.ref.child(index, "value"), ("spec", *rest))
