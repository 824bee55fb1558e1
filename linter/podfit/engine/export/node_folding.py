"""Turns a Node list into pools. Nodes come and go by the hour, and an export should outlast them."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import ARCH, BETA_KEYS, HOSTNAME, INSTANCE_TYPE, NODE_NAME
from podfit.model.labels.taints import Taint
from podfit.model.labels.values import PRESENT, ValueSet
from podfit.model.machines import Machine, Machines
from podfit.model.meta import Meta, ObjectId
from podfit.model.pools import Label, Pool, Size
from podfit.placement.node_sets import as_measured
from podfit.readers.pools.inventory.membership import stated_group

_OF_ONE_NODE = (HOSTNAME, NODE_NAME)
_OF_THE_TYPE = (INSTANCE_TYPE, ARCH)


def with_nodes_folded(pools: Sequence[Pool]) -> list[Pool]:
    """A Node that is in no group stays as it is, since pods and volumes may name it."""
    folded = []
    groups: dict[str, dict[frozenset[Taint], list[Pool]]] = {}
    for pool in pools:
        if pool.is_node and (group := stated_group(pool)):
            groups.setdefault(group, {}).setdefault(frozenset(_lasting_taints(pool)), []).append(pool)
        else:
            folded.append(_with_facts_of_its_nodes(pool) if pool.nodes else pool)
    for group, by_taints in groups.items():
        for number, nodes in enumerate(sorted(by_taints.values(), key=len, reverse=True), start=1):
            folded.append(_pool_of(group if number == 1 else f"{group}-{number}", nodes))
    return sorted(folded, key=lambda pool: pool.name)


def _with_facts_of_its_nodes(pool: Pool) -> Pool:
    """The definition decides, and its Nodes settle what it leaves unknown."""
    seen = {key: label for key, label in _labels_of(pool.nodes).items() if not pool.label(key).known}
    return replace(as_measured(pool), labels={**pool.labels, **seen}, nodes=())


def _pool_of(name: str, nodes: Sequence[Pool]) -> Pool:
    first = nodes[0]
    labels = {key: label for key, label in _labels_of(nodes).items() if key not in _OF_THE_TYPE}
    return replace(
        first,
        meta=Meta(ObjectId("NodeGroup", None, name), first.meta.ref, first.meta.unit),
        name=name,
        labels={**labels, **dict.fromkeys(_OF_ONE_NODE, Label(PRESENT, known=False))},
        taints=_lasting_taints(first),
        machines=Machines(_machines_of(nodes), _OF_THE_TYPE),
        size=Size(len(nodes), len(nodes), ref=first.size.ref),
        capacity_types=frozenset(kind for node in nodes for kind in node.capacity_types),
    )


def _lasting_taints(node: Pool) -> tuple[Taint, ...]:
    return tuple(taint for taint in node.taints if not taint.is_cordon)


def _labels_of(nodes: Sequence[Pool]) -> dict[str, Label]:
    labels = {}
    for key in sorted({key for node in nodes for key in node.labels} - {*_OF_ONE_NODE, *BETA_KEYS}):
        stated = [node.labels[key] for node in nodes if key in node.labels]
        values = frozenset(value for label in stated for value in label.values.values)
        labels[key] = replace(stated[0], values=ValueSet(values, absent=len(stated) < len(nodes)))
    return labels


def _machines_of(nodes: Sequence[Pool]) -> list[Machine]:
    """One for each type: the roomiest Node of it, so that no pod that runs today is said not to fit."""
    by_type: dict[str, Machine] = {}
    for node in sorted(nodes, key=lambda node: sorted(node.machines.types[0].allocatable.items())):
        labels = {key: value for key in _OF_THE_TYPE if (value := node.label(key).values.single)}
        by_type[node.machines.types[0].name] = replace(node.machines.types[0], labels=labels)
    return [by_type[name] for name in sorted(by_type)]
