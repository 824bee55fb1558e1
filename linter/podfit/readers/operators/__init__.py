"""The pods that operators make from custom resources. The files in `table` and `kinds:` say how, in one format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

from podfit.model.doubts import other_values
from podfit.model.kinds import kind_of
from podfit.model.labels.values import as_integer
from podfit.model.meta import Meta
from podfit.model.objects import UnknownResource
from podfit.model.pods import Gap
from podfit.model.verdict import Text, Unknown
from podfit.model.workloads import Workload
from podfit.readers.fields import UNSTATED, Field, read_meta
from podfit.readers.operators.paths import Place
from podfit.readers.operators.strays import stray_fields
from podfit.readers.operators.template import POD_FIELDS, Row, assemble
from podfit.readers.validation import is_rejected, validate_scheduling
from podfit.readers.workloads.assembled import AssembledOrigin
from podfit.readers.workloads.controllers import GENERATED, NO_CONTAINERS, read_claim_templates, read_owners
from podfit.readers.workloads.pods import read_pod
from podfit.sources.documents import Document
from podfit.sources.renderers.helm.values import parse_values
from podfit.sources.renderers.layers import inside
from podfit.sources.yaml.composer import compose


@cache
def table(operator: str) -> list[Row]:
    text = (Path(__file__).parent / "table" / f"{operator}.yaml").read_text(encoding="utf-8")
    return cast("list[Row]", compose(text, stand_ins=False))


def rows_for(document: Document, rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if document.kind in _listed(row["kind"]) and row.get("group") in (None, document.group)]


def built_in_rows(document: Document) -> list[Row]:
    operator = kind_of(document.api_version, document.kind).operator
    return rows_for(document, table(operator)) if operator else []


def read_operator(document: Document, rows: Sequence[Row], others: Sequence[Document]) -> Iterator[object]:
    """Its workloads, and the findings about their scheduling fields. `others` are the cluster's documents."""
    meta, root = read_meta(document), Field.of(document)
    if any("labels" in row for row in rows):
        # An operator that labels its pods may add more labels, and more pods, than its rows list.
        yield UnknownResource(meta)
    for row in rows:
        top = Place(root, root, Field(Unknown(), *root.ref))
        if "parent" in row:
            top = replace(top, parent=_parent(meta, row["parent"]["kind"], top.find(row["parent"]["name"]), others))
        elif "defaults" in row:
            top = replace(top, parent=_defaults(document, row["defaults"], others))
        if row.get("replacedBy") and _has_child(meta, row["replacedBy"], others):
            continue
        if "embedded" in row:
            top = replace(top, here=_embedded(top.find(row["embedded"])) if top.meets(row) else UNSTATED)
        for path in _listed(row.get("each", ".")):
            for place in filter(lambda each: each.meets(row), top.each(path)):
                for number, called in enumerate(_with_callers(place, row.get("callers", ()))):
                    suffix = f"@{called.caller['name'].text()}" if number else ""
                    yield from _workload(document, meta, row, called, suffix)


def _with_callers(place: Place, paths: Sequence[str]) -> list[Place]:
    """One for each neighbour that names it at one of `paths`, of those that differ in their scheduling fields."""
    name, distinct = place.here["name"].value, dict[str, Place]()
    for sibling in place.root.at(*map(str, place.here.path[len(place.root.path) : -1])) if paths else ():
        if any(field.value == name for path in paths for field in replace(place, here=sibling).matches(path)):
            distinct.setdefault(repr([sibling[key].value for key in POD_FIELDS]), replace(place, caller=sibling))
    return list(distinct.values()) or [place]


def _has_child(parent: Meta, child: Row, others: Sequence[Document]) -> bool:
    same_kind = (
        each for each in others if each.kind == child["kind"] and read_meta(each).namespace == parent.namespace
    )
    return any(Place(root, root, root).find(child["name"]).value == parent.name for root in map(Field.of, same_kind))


def _embedded(text: Field) -> Field:
    layer = parse_values(text.value, inside(text.ref, text.value)) if isinstance(text.value, str) else None
    return Field(layer.data, *layer.ref) if layer else Field(Unknown(), *text.ref)


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _parent(child: Meta, kind: str, name: Field, others: Sequence[Document]) -> Field:
    """Unknown if it is not there. Of several definitions, the one that deploys with the child."""
    wanted = child.id._replace(kind=kind, name=name.value)
    found = [other for other in others if other.kind == kind and read_meta(other).id == wanted]
    found = [other for other in found if other.unit.name == child.unit.name] or found
    return Field.of(found[0]) if len(found) == 1 else Field(Unknown(f"the {kind} {name.text()}"), *name.ref)


def _defaults(document: Document, key: str, others: Sequence[Document]) -> Field:
    """The YAML under this key of the controller's ConfigMap, or of its `config`. Unset unless there is just one."""
    found = []
    for data in (Field.of(each)["data"] for each in others if each.kind == "ConfigMap"):
        for name, path in ((key, ()), ("config", (key,))):
            text = data[name].value
            if isinstance(text, str) and (name == key or key in text):
                found.append(_embedded(data[name]).at(*path))
    return found[0] if found and all(each.value == found[0].value for each in found) else Field(None, *document.ref)


def _workload(document: Document, owner: Meta, row: Row, place: Place, suffix: str) -> Iterator[object]:
    doubt = next((each["reason"] for each in row.get("doubts", ()) if place.meets(each)), "")
    name = f"{place.fill(row['name'])}{suffix}" if "name" in row else owner.name
    meta = replace(
        owner, id=owner.id._replace(name=name), unit=owner.unit._replace(doubt=owner.unit.doubt or other_values(doubt))
    )
    template = assemble(row, place)
    faults = validate_scheduling(document, meta, template)
    yield from faults
    # A user's row may leave out fields that the operator does read.
    is_complete = "embedded" not in row and any(row is each for each in built_in_rows(document))
    yield from stray_fields(meta, row, place) if is_complete else ()
    gaps = []
    if is_rejected(faults):
        gaps.append(Gap("placement", "the API server would reject its pods", meta.name_ref))
    elif not template["spec"]["containers"].value:
        gaps.append(Gap("placement", NO_CONTAINERS, meta.name_ref))
    labels: dict[Text, Text] = {
        key: GENERATED if value is None else place.fill(value) for key, value in row.get("labels", {}).items()
    }
    runs_as = row.get("runsAs", "")
    replicas = place.find(row.get("replicas", 1))
    pod = read_pod(template, labels, gaps)
    # Shards that keep apart only within themselves are judged one at a time.
    keyed = [term.match_label_keys for term in pod.anti_affinity] + [term.match_label_keys for term in pod.spreads]
    by_shard = any(row.get("timesLabel") in keys for keys in keyed)
    yield Workload(
        meta,
        pod,
        replicas=None if runs_as == "DaemonSet" else _count(replicas, {**row, "times": 1} if by_shard else row, place),
        replicas_ref=replicas.ref if "replicas" in row else meta.name_ref,
        claim_templates=read_claim_templates(meta, _claims(row, place)),
        owners=read_owners(place.root),
        runs_as=runs_as,
        custom_resource=owner.id,
    )


def _claims(row: Row, place: Place) -> Iterator[Field]:
    stated = place.find(row.get("claims", "spec.volumeClaimTemplates"))
    yield from [stated] if type(stated.value) is dict else stated
    for disk in row.get("disks", ()):
        for each in (each for each in place.each(disk["each"]) if each.meets(disk)):
            storage_class = each.find(disk["class"])
            spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class.value}
            yield Field(
                {"metadata": {"name": disk["name"]}, "spec": spec}, AssembledOrigin((storage_class or each.here).ref)
            )


def _count(replicas: Field, row: Row, place: Place) -> int | None:
    """An annotation gives its number as a string."""
    count = as_integer(replicas.value) if isinstance(replicas.value, str) else replicas.integer(1)
    times = place.find(row.get("times", 1)).integer(1)
    if count is None or times is None or min(count, times) < 0:
        return None
    least, most = (place.find(row[key]).integer(None) if key in row else None for key in ("atLeast", "atMost"))
    count = max(count, least or 0) if most is None else min(max(count, least or 0), max(most, 0))
    scales_up = row.get("scalesUp", False)
    return max(count, int(scales_up is True or (bool(scales_up) and place.find(scales_up).value is True))) * times
