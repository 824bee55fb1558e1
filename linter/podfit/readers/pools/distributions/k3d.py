"""k3d's Simple configuration. Each of its nodes is a pool of one."""

import re
from collections.abc import Iterator, Sequence

from podfit.model.labels.taints import Taint
from podfit.model.pools import Size
from podfit.readers.fields import Field
from podfit.readers.platforms.generic import CONTROL_PLANE, generic_pool
from podfit.readers.platforms.group import Group, parse_pairs, part_meta
from podfit.readers.platforms.taints import parse_taint
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document

_MOST_NODES = 100
_RANGE = re.compile(r"([0-9]{0,4})(-?)([0-9]{0,4})")


def read(documents: Sequence[Document]) -> Found:
    found = Found()
    for document in documents:
        root, file = Field.of(document), document.ref.origin.file
        found.claim("k3d cluster", file, document, local=True)
        for role, default in (("server", 1), ("agent", 0)):
            count = root[f"{role}s"].integer(default)
            if count is None or count > _MOST_NODES:
                found.gap(f"the {role}s in {file} cannot be counted (list them under `pools:`)")
            for index in range(min(count or 0, _MOST_NODES)):
                _read_node(document, role, index, found)
    return found


def _read_node(document: Document, role: str, index: int, found: Found) -> None:
    root = Field.of(document)
    options, place = root.at("options", "k3s"), root[f"{role}s"]
    stated = [item["label"] for item in options["nodeLabels"] if _selects(item, role, index)]
    arguments = [item["arg"] for item in options["extraArgs"] if _selects(item, role, index)]
    taints: list[Taint] = [parse_taint(item.text(), item.ref) for item in _flag(arguments, "--node-taint")]
    group = Group(
        part_meta(document, "K3dNode", f"k3d-{root.at('metadata', 'name').text('k3s-default')}-{role}-{index}", place),
        place.ref,
        labels=tuple(pair for item in (*stated, *_flag(arguments, "--node-label")) for pair in parse_pairs(item)),
        taints=tuple(taints),
        size=Size(1, 1, ref=place.ref),
        capacity_types=frozenset(),
    )
    pool = generic_pool(
        group,
        tool="k3s",
        labels={CONTROL_PLANE: "true"} if role == "server" else {},
        unknown_keys=("node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd") if role == "server" else (),
    )
    keep(found, pool, "the kubelet", kubelet_keys=True)


def _flag(arguments: Sequence[Field], name: str) -> Iterator[Field]:
    for argument in arguments:
        flag, _, value = str(argument.text()).partition("=")
        if flag == name:
            yield argument if argument.unknown else Field(value, *argument.ref)


def _selects(item: Field, role: str, index: int) -> bool:
    for node_filter in item["nodeFilters"].strings():
        kind, _, subset = node_filter.partition(":")
        if kind in ("all", role, f"{role}s") and any(_covers(part, index) for part in subset.split(",")):
            return True
    return False


def _covers(part: str, index: int) -> bool:
    match = _RANGE.fullmatch(part)
    if match is None or not part:
        return part in ("", "*")
    low, dash, high = match.groups()
    return int(low or 0) <= index <= int(high or _MOST_NODES) if dash else index == int(part)
