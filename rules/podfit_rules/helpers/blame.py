"""Which of a pod's requirements no pool meets."""

from podfit.api import Clause, Graph, Requirement, Workload, to_blame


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
