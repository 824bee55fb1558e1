"""Finds the workloads and pools that a user names."""

from collections.abc import Sequence

from podfit.model.pools import Pool
from podfit.model.settings import UsageError
from podfit.model.wording import did_you_mean
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph


def spellings(workload: Workload) -> tuple[str, ...]:
    """`name`, `namespace/name`, `kind/name` and `kind/namespace/name`, with the kind in either case."""
    kind, namespace, name = workload.meta.id
    names = (name, f"{namespace or 'default'}/{name}")
    return (*names, *(f"{prefix}/{rest}" for prefix in (kind, kind.lower()) for rest in names))


def find_workloads(graphs: Sequence[Graph], name: str) -> list[tuple[Graph, Workload]]:
    """Every match. Raises `UsageError`, with the nearest name, if there is none."""
    found = [(graph, workload) for graph in graphs for workload in graph.workloads if name in spellings(workload)]
    if not found:
        known = [spelling for graph in graphs for workload in graph.workloads for spelling in spellings(workload)]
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
