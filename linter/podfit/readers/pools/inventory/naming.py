"""Short names for pools that share one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from podfit.model.grouping import grouped
from podfit.model.pools import Pool

_EXTENSION = re.compile(r"\.(?:ya?ml|json|tf|tofu)$")


def named_apart(pools: Sequence[Pool]) -> Iterator[Pool]:
    """`Kind/name` where the kinds differ, and `name@place` where they do not."""
    for name, called in grouped(pools, lambda pool: pool.meta.name).items():
        by_kind = grouped(called, lambda pool: pool.meta.kind)
        for kind, namesakes in by_kind.items():
            stem = f"{kind}/{name}" if len(by_kind) > 1 else name
            if len(namesakes) > 1:
                places = zip(namesakes, _places(namesakes), strict=True)
                yield from (replace(pool, name=f"{stem}@{place}") for pool, place in places)
            else:
                yield replace(namesakes[0], name=stem) if len(by_kind) > 1 else namesakes[0]


def _places(pools: Sequence[Pool]) -> list[str]:
    paths = [_path(pool) for pool in pools]
    distinct = set(paths)
    short = {path: _shortened(path, distinct - {path}) for path in distinct}
    places = [short[path] for path in paths]
    totals, seen = Counter(places), Counter[str]()
    for index, place in enumerate(places):
        seen[place] += 1
        places[index] += f"#{seen[place]}" if totals[place] > 1 else ""
    return places


def _path(pool: Pool) -> tuple[str, ...]:
    """What deploys it, then its own file."""
    file = _EXTENSION.sub("", pool.ref.origin.file)
    return tuple(dict.fromkeys(part for part in (*pool.meta.unit.name.split("/"), *file.split("/")) if part != "."))


def _shortened(path: tuple[str, ...], others: set[tuple[str, ...]]) -> str:
    """As few of its parts as rule out the others. Words say more than numbers, and folders more than files."""
    rivals, kept = list(others), set()
    while rivals:
        best = min(path, key=lambda part: (sum(part in rival for rival in rivals), part.isdigit()))
        if all(best in rival for rival in rivals):
            break
        kept.add(best)
        rivals = [rival for rival in rivals if best in rival]
    return "/".join(part for part in path if part in kept) or path[-1]
