"""How findings show the pools that refuse a pod."""

from podfit.api import Blocker, NodeSet, Related, Shortage, counted, grouped, refusal_places

_MOST_PLACES = 4


def distinct_places(refused: dict[NodeSet, list[Blocker]]) -> tuple[Related, ...]:
    """One Node stands for all that refuse the pod for the same reasons."""
    alike = grouped(refused, lambda each: tuple(blocker.message for blocker in refused[each]) if each.is_node else each)
    places: dict[object, Related] = {}
    for first, *rest in list(alike.values())[:_MOST_PLACES]:
        for ref, caption in refusal_places({first: refused[first]}):
            stands_for_more = rest and caption.startswith(f"{first} ")
            more = f", like {counted(len(rest), 'other node')}" if stands_for_more else ""
            places.setdefault(ref, Related(ref, caption + more))
    return tuple(places.values())[:_MOST_PLACES]


def shortage_places(why: Shortage) -> tuple[Related, ...]:
    """The nodes that are lost, the bounds of the pools, and the pod's own constraint that binds."""
    lost = {blocker.other for blockers in why.lost.values() for blocker in blockers}
    bounds = (place for place in why.places if place.ref not in lost)
    own = (Related(part.ref, f"{why.cause} is set here") for part in why.binding[:1])
    return (*(*distinct_places(why.lost), *bounds)[:_MOST_PLACES], *own)
