"""Whether a cluster's workloads seem to be written for other pools than the ones they are checked against."""

from weakref import WeakKeyDictionary

from podfit.placement.filters.pinning import pin
from podfit.placement.graph import Graph

_FEWEST_WORKLOADS = 5
_FEWEST_SELECTORS = 3
_answers: WeakKeyDictionary[Graph, tuple[int, int] | None] = WeakKeyDictionary()


def mismatch(graph: Graph) -> tuple[int, int] | None:
    """If most of the pinned workloads match no pool: how many do not, and how many are pinned."""
    if graph not in _answers:
        _answers[graph] = None if graph.cluster.settings.inventory else _mismatch(graph)
    return _answers[graph]


def _mismatch(graph: Graph) -> tuple[int, int] | None:
    pins = {item: found for item in graph.judged if not item.is_daemon and (found := pin(item.pod))}
    known = graph.known_labels
    unmatched = [
        requirement
        for item, requirement in pins.items()
        if not graph.filters.selection(item, volumes=False).matches and not known.selects_known_pool(item.pod)
    ]
    if len(unmatched) < _FEWEST_WORKLOADS or 2 * len(unmatched) <= len(pins):
        return None
    # One renamed or deleted pool strands many workloads too, but by one selector, on a key that other pools have.
    varied = len(set(unmatched)) >= _FEWEST_SELECTORS
    foreign = not any(requirement.key in known.values for requirement in unmatched)
    return (len(unmatched), len(pins)) if varied or foreign else None
