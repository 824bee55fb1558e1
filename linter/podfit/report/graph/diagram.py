"""The boxes and arrows that the DOT and Mermaid formats draw."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from podfit.engine.project import Project
from podfit.model.grouping import grouped
from podfit.model.pools import Pool
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import UNKNOWN, YES
from podfit.model.workloads import Workload
from podfit.placement.explain.obstacles import Obstacle
from podfit.placement.graph import Graph
from podfit.report.escaping import printable

T = TypeVar("T")
Style = Literal["workload", "unsure", "stranded", "pool"]


class Colours(NamedTuple):
    fill: str
    border: str


INK = "#1b2230"
COLOURS: dict[Style, Colours] = {
    "workload": Colours("#ffffff", "#7b8494"),
    "unsure": Colours("#fff6df", "#946200"),
    "stranded": Colours("#fde9e7", "#b42318"),
    "pool": Colours("#e6efff", "#2f5fc4"),
}
OBSTACLES: dict[Obstacle, str] = {
    "admission": "refused at admission",
    "labels": "no pool has its labels",
    "volumes": "no pool reaches its volumes",
    "taints": "kept out by taints",
    "room": "too large for a node",
    "topology": "its topology cannot be met",
    "capacity": "no node is open to it",
}
_MOST_UNFOLDED = 15
_MOST_NAMES = 4
_LONGEST_LINE = 70


@dataclass(frozen=True)
class Box:
    id: str
    """Made up here, so that no name from a manifest is ever an identifier."""
    lines: tuple[str, ...]
    style: Style


class Arrow(NamedTuple):
    workload: str
    pool: str
    sure: bool


@dataclass(frozen=True)
class Diagram:
    id: str
    title: str
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]


def diagrams_of(project: Project) -> list[Diagram]:
    return [_diagram(f"c{index}", graph) for index, graph in enumerate(project.graphs)]


def nowhere(graph: Graph) -> str:
    return "lands nowhere" if graph.cluster.inventory.complete else "lands on no known pool"


def _diagram(prefix: str, graph: Graph) -> Diagram:
    workloads = sorted(graph.workloads, key=lambda item: (item not in graph.stranded, item.meta.id.sort_key))
    reach = {item: graph.pools_of(item) for item in workloads}
    visitors = {pool: graph.workloads_on(pool) for pool in graph.pools}
    groups = _fold({item: (frozenset(reach[item].items()), graph.stranded.get(item)) for item in workloads})
    pool_groups = _fold({pool: frozenset(visitors[pool].items()) for pool in graph.pools})
    sources = [_workload_box(f"{prefix}w{index}", graph, group) for index, group in enumerate(groups)]
    targets = [Box(f"{prefix}p{index}", _pool_lines(group), "pool") for index, group in enumerate(pool_groups)]
    arrows = (
        Arrow(source.id, target.id, reach[group[0]][pools[0]] is YES)
        for source, group in zip(sources, groups, strict=True)
        for target, pools in zip(targets, pool_groups, strict=True)
        if pools[0] in reach[group[0]]
    )
    title = _line(f"cluster {graph.name}") + ("" if graph.cluster.inventory.complete else " (partial inventory)")
    return Diagram(prefix, title, (*sources, *targets), tuple(arrows))


def _fold(likeness: Mapping[T, Hashable]) -> list[list[T]]:
    return list(grouped(likeness, lambda item: likeness[item] if len(likeness) > _MOST_UNFOLDED else item).values())


def _workload_box(box_id: str, graph: Graph, group: Sequence[Workload]) -> Box:
    first = group[0]
    names = ["/".join(filter(None, (item.meta.namespace, item.meta.name))) for item in group]
    lines = _folded(names, "workload") if len(group) > 1 else (_line(names[0]), _line(first.meta.kind))
    if obstacle := graph.stranded.get(first):
        return Box(box_id, (*lines, nowhere(graph).upper(), OBSTACLES[obstacle]), "stranded")
    if graph.verdict(first) is UNKNOWN:
        return Box(box_id, (*lines, "placement unknown"), "unsure")
    return Box(box_id, lines, "workload")


def _pool_lines(group: Sequence[Pool]) -> tuple[str, ...]:
    if len(group) > 1:
        return _folded([pool.name for pool in group], "pool")
    pool = group[0]
    bought = [listed(sorted(pool.capacity_types), joiner="or")] if pool.capacity_types else []
    return (_line(str(pool)), *bought, *_few([f"taint {taint}" for taint in pool.taints]))


def _folded(names: list[str], noun: str) -> tuple[str, ...]:
    return (counted(len(names), noun), *_few(names))


def _few(lines: list[str]) -> list[str]:
    if len(lines) > _MOST_NAMES:
        lines = [*lines[: _MOST_NAMES - 1], f"and {len(lines) - _MOST_NAMES + 1} more"]
    return [_line(line) for line in lines]


def _line(text: str) -> str:
    """A long one keeps both ends: names often differ only in the last."""
    text, half = printable(text), _LONGEST_LINE // 2
    return text if len(text) <= _LONGEST_LINE else f"{text[: half - 1]}…{text[-half:]}"
