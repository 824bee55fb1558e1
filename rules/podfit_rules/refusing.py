"""How findings show the pools that refuse a pod."""

from podfit.api import Blocker, Related, Site, counted, refusal_places

_MOST_PLACES = 4


def distinct_places(refused: dict[Site, list[Blocker]]) -> tuple[Related, ...]:
    """One Node stands for all that refuse the pod for the same reasons."""
    alike: dict[object, list[Site]] = {}
    for site, blockers in refused.items():
        alike.setdefault(tuple(blocker.message for blocker in blockers) if site.is_node else site, []).append(site)
    places: dict[object, Related] = {}
    for first, *rest in list(alike.values())[:_MOST_PLACES]:
        for ref, caption in refusal_places({first: refused[first]}):
            stands_for_more = rest and caption.startswith(f"{first} ")
            more = f", like {counted(len(rest), 'other node')}" if stands_for_more else ""
            places.setdefault(ref, Related(ref, caption + more))
    return tuple(places.values())[:_MOST_PLACES]
