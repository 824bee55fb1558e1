"""Finds the workloads and pools that a user names."""

import re
from collections.abc import Sequence

from podfit.model.pools import Pool
from podfit.model.reporting.wording import did_you_mean, listed
from podfit.model.settings import UsageError
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph

_MOST_EXPLAINED = 5
_POD_SUFFIX = re.compile(r"-[0-9]+|(?:-[0-9a-z]{5,10})?-[0-9b-df-hj-np-tv-z]{5}")


def find_workloads(graphs: Sequence[Graph], name: str) -> list[tuple[Graph, Workload]]:
    """Those of that name, or failing that those whose name holds it. Raises `UsageError` if there is none."""
    everyone = [(graph, workload) for graph in graphs for workload in graph.workloads]
    found = [(graph, workload) for graph, workload in everyone if name in workload.spellings]
    if found:
        return found
    # A pod's name is its owner's, with a suffix.
    owners = [pair for pair in everyone if any(_is_pod_of(name, each) for each in pair[1].spellings)]
    if longest := max((len(workload.meta.name) for _, workload in owners), default=0):
        return [pair for pair in owners if len(pair[1].meta.name) == longest]
    found = [pair for pair in everyone if name.lower() in str(pair[1].meta.id).lower()]
    if len(matches := sorted({str(workload.meta.id) for _, workload in found})) > _MOST_EXPLAINED:
        raise UsageError(f"{len(matches)} workloads match {name}; name one of {listed(matches, 20, 'or')}")
    if not found:
        known = [spelling for _, workload in everyone for spelling in workload.spellings]
        alike = [spelling for spelling in known if spelling.count("/") == name.count("/")]
        if any(pool.name == name for graph in graphs for pool in graph.pools):
            raise UsageError(f"there is no workload {name}; the pool is pool/{name}")
        raise UsageError(f"there is no workload {name}{did_you_mean(name, alike)}")
    return found


def find_pools(graphs: Sequence[Graph], name: str) -> list[tuple[Graph, Pool]]:
    """Every match. Raises `UsageError`, with the nearest name, if there is none."""
    found = [(graph, pool) for graph in graphs for pool in graph.pools if name in (pool.name, pool.meta.name)]
    if not found:
        raise UsageError(
            f"there is no pool {name}{did_you_mean(name, (pool.name for graph in graphs for pool in graph.pools))}"
        )
    return found


def _is_pod_of(name: str, owner: str) -> bool:
    name = name.removeprefix("pod/")
    return name.startswith(owner) and _POD_SUFFIX.fullmatch(name.removeprefix(owner)) is not None
