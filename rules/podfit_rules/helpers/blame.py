"""Which of a pod's requirements no pool meets."""

from podfit.api import Clause, Graph, Requirement, Workload, clauses_of, keys, names_a_pool, pool_doubts, to_blame


def matches_a_pool(graph: Graph, item: Workload, requirements: tuple[Requirement, ...]) -> bool:
    return bool(graph.filters.select((Clause(requirements),), graph.filters.hidden_from(item)).matches)


def blame(graph: Graph, item: Workload, clause: Clause) -> list[tuple[Requirement, ...]]:
    """Each smallest set of them that none of the workload's pools meets."""
    if len(clause.requirements) == 1:
        return [clause.requirements]
    hidden = graph.filters.hidden_from(item)
    return to_blame(clause, [node_set.shape for node_set in graph.node_sets if node_set.pool not in hidden])


def unmet(group: tuple[Requirement, ...]) -> str:
    """Ends the phrase "which no pool ..."."""
    verb = "has" if all(part.operator == "In" for part in group) else "meets"
    return verb + " at once" * (len(group) > 1)


def undefined_group(graph: Graph, item: Workload) -> Requirement | None:
    """For a stranded workload: the group that it names, if no pool is known to be that group.

    Pools with generated names or unresolved labels may match any selector, but their size or taints are then no cause.
    """
    clauses = clauses_of(item.pod, volumes=False)
    groups = [next((part for part in each.requirements if _is_undefined(graph, part)), None) for each in clauses]
    first = groups[0] if groups and all(groups) else None
    return first if first and (first.key in keys.POOL_NAME_KEYS or pool_doubts(graph, item)) else None


def _is_undefined(graph: Graph, requirement: Requirement) -> bool:
    if not (requirement.resolved and requirement.operator == "In" and names_a_pool(requirement)):
        return False
    key, values = str(requirement.key), [str(value) for value in requirement.values]
    if key in (keys.HOSTNAME, keys.NODE_NAME) or not graph.known_labels.values.get(key, set()).isdisjoint(values):
        return False
    if any(match.sure for match in graph.filters.select((Clause((requirement,)),), frozenset()).matches.values()):
        return False
    # A generated name holds the one that the file gives.
    return key not in keys.POOL_NAME_KEYS or not any(
        pool.meta.name in value for pool in graph.pools for value in values
    )
