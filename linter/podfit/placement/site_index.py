"""Sites by label, so that a selector is tried only on the sites that might meet it."""

from collections.abc import Iterable, Iterator, Sequence

from podfit.model.machines import bits
from podfit.placement.node_affinity import Clause
from podfit.placement.sites import Site


class SiteIndex:
    def __init__(self, sites: Sequence[Site]) -> None:
        self._sites = sites
        self._by_key: dict[str, tuple[dict[str, int], int]] = {}

    def candidates(self, clauses: Iterable[Clause]) -> Iterator[Site]:
        found = 0
        for clause in clauses:
            mask = (1 << len(self._sites)) - 1
            for key, wanted in clause.by_key.items():
                if not wanted.complement and not wanted.absent:
                    by_value, open_ended = self._index(key)
                    for value in wanted.values:
                        open_ended |= by_value.get(value, 0)
                    mask &= open_ended
            found |= mask
        return (self._sites[index] for index in bits(found))

    def _index(self, key: str) -> tuple[dict[str, int], int]:
        if key not in self._by_key:
            by_value: dict[str, int] = {}
            open_ended = 0
            for site in self._sites:
                values = site.shape.label(key).values
                if values.complement:
                    open_ended |= 1 << site.index
                for value in () if values.complement else values.values:
                    by_value[value] = by_value.get(value, 0) | 1 << site.index
            self._by_key[key] = by_value, open_ended
        return self._by_key[key]
