"""Pools whose format is a row of data."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from podfit.model.labels.keys import REGION, ZONE
from podfit.model.pools import Fact, Pool, Size, Unread
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNSTATED, Field, read_meta, scalar
from podfit.readers.operators.paths import Place
from podfit.readers.platforms.generic import generic_pool
from podfit.readers.platforms.group import Group, parse_pairs, part_meta, read_size, spot_if
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document
from podfit.sources.pool_kinds import PoolKind, built_in_pool_kinds, for_terraform

_SETS_LABELS_OR_TAINTS = re.compile(r"label|taint|noprefix|user_data|Unknown\(")


def read(documents: Sequence[Document], rows: Sequence[PoolKind] = ()) -> Found:
    """Without `rows`, by podfit's own."""
    found = Found()
    for document in documents:
        for row in rows_of(document, rows or built_in_pool_kinds()):
            _read_row(document, row, found)
    return found


def rows_of(document: Document, rows: Sequence[PoolKind]) -> list[PoolKind]:
    if document.api_version == "podfit/terraform":
        return for_terraform(rows, document.kind, document.data["source"])
    return [row for row in rows if row.get("kind") == document.kind and row.get("group") in (None, document.group)]


def _read_row(document: Document, row: PoolKind, found: Found) -> None:
    root = Field.of(document) if "kind" in row else Field.of(document)["values"]
    top, each, owner = Place(root, root, UNSTATED), row.get("each", "."), read_meta(document)
    tool, where = row.get("tool", "Kubernetes"), f"{owner.name} in {document.ref.origin.file}"
    paths = [each] if isinstance(each, str) else each
    places = [place for path in paths for place in top.each(path) if place.meets(row)]
    if any(field.unknown for path in paths for field in top.matches(path)):
        found.gap(f"the pools of {where} do not resolve (list them under `pools:`)", ref=document.ref)
    if row.get("cluster"):
        found.claim(f"{tool} cluster", owner.name, document)
    elif places:
        found.joining.append(document.ref)
    if places and "doubt" in row:
        found.gap(f"{where}: {row['doubt']} (list them under `pools:`)", "unread-format", ref=document.ref)
    for place in places:
        keep(found, _pool(document, row, place, owner.name), tool)


def _pool(document: Document, row: PoolKind, place: Place, owner: str) -> Pool:
    def at(key: str) -> Field:
        return place.find(row[key]) if key in row else UNSTATED

    step = place.here.path[-1] if place.here is not place.root else None
    name = scalar(at("name"))
    if not name or isinstance(name, Unknown):
        name = owner if step is None else step if isinstance(step, str) else f"{owner}[{step}]"
    opaque = (place.find(path) for path in row.get("opaque", ()))
    group = Group(
        part_meta(document, row.get("kind", "NodePool"), name, place.here),
        (at("name") or place.here).ref,
        labels=tuple(_labels(at("labels"), row.get("onlyLabels", ["*"]))),
        taints=read_taints(at("taints")),
        size=_size(at("min"), at("max"), at("size"), at("autoscales") if "autoscales" in row else None),
        types=at("machineType"),
        zones=at("zones"),
        capacity_types=spot_if(at("spot").boolean() if "spot" in row else None),
        unread=tuple(
            Unread(str(each.path[-1]), Fact.LABELS | Fact.TAINTS, each.ref)
            for each in opaque
            if _SETS_LABELS_OR_TAINTS.search(repr(each.value))
        ),
    )
    added = {
        key: place.fill(text) if text is not None else Unknown() for key, text in row.get("addedLabels", {}).items()
    }
    return generic_pool(
        group,
        tool=row.get("tool", ""),
        # A name that is left out is made up by the platform.
        labels={key: text if text or not row["addedLabels"][key] else Unknown() for key, text in added.items()},
        taints=dict.fromkeys(row.get("addedTaints", ()), True),
        unknown_keys=(REGION, ZONE, *row.get("otherLabels", ())),
    )


def _labels(stated: Field, patterns: Sequence[str]) -> Iterator[tuple[Text, Field]]:
    """A mapping, a list of `{key, value}`, or text such as `a=b,c=d`, alone or in a list."""
    entries: list[tuple[Text, Field]] = [*stated.items()] if type(stated.value) is dict else []
    for item in () if entries or not stated.value else stated if type(stated.value) is list else [stated]:
        entries += [(item["key"].text(), item["value"])] if type(item.value) is dict else parse_pairs(item)
    return (each for each in entries if isinstance(each[0], Unknown) or any(fnmatchcase(each[0], p) for p in patterns))


def _size(least: Field, most: Field, size: Field, autoscales: Field | None) -> Size:
    """State has a zero for a bound that is not set."""
    if autoscales is not None and autoscales.value in (None, False, "false") and size:
        return read_size(UNSTATED, UNSTATED, size)
    is_fixed = autoscales is None and not most.value
    return read_size(least, most if most.value else UNSTATED, size if is_fixed or most.value else UNSTATED)
