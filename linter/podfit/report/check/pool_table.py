"""The pools that a change touches, before and after. Plain text, for each format to escape."""

from collections.abc import Iterator
from typing import NamedTuple

from podfit.model.labels.keys import ARCH, INSTANCE_TYPE, ZONE
from podfit.model.pools import Pool
from podfit.model.quantity import Resources, format_quantity
from podfit.model.reporting.results import PoolChange, Report
from podfit.model.reporting.wording import listed
from podfit.report.check.summary import in_cluster
from podfit.report.pool_facts import label_text, size_text, stated_labels, types_text

HEADINGS = ("pool", "what", "before", "after")
_NONE = "-"
_LONGEST_IMAGE = 40


class Row(NamedTuple):
    what: str
    before: str
    after: str


def table(report: Report) -> list[tuple[str, ...]]:
    """A pool is named in its first row only."""
    return [
        (_name(change, report) * (not number), *row)
        for change in report.pool_changes
        for number, row in enumerate(rows(change))
    ]


def replacements(report: Report) -> list[str]:
    return [f"{_name(change, report)}: {change.replacement}" for change in report.pool_changes if change.replacement]


def rows(change: PoolChange) -> Iterator[Row]:
    then, now = _facts(change.then), _facts(change.now)
    if not (then and now):
        brief = [
            "; ".join(facts[name][0] for name in ("machines", "size")) if facts else _NONE for facts in (then, now)
        ]
        yield Row("added" if now else "removed", *brief)
        yield from (Row(name, _NONE, listed(now[name])) for name in ("taints", "labels") if now.get(name))
        return
    for name in then:
        if then[name] != now[name]:
            gone, new = (
                [each for each in one[name] if each not in other[name]] for one, other in ((then, now), (now, then))
            )
            yield Row(name, listed(gone) or _NONE, listed(new) or _NONE)
    if then["machines"] == now["machines"] and _type_names(change.then) != _type_names(change.now):
        before, after = _type_names(change.then), _type_names(change.now)
        yield Row("machines", listed(sorted(before - after), 3) or _NONE, listed(sorted(after - before), 3) or _NONE)
    if change.room_then != change.room_now and change.room_now:
        yield Row("room left", _room(change.room_then), _room(change.room_now))


def _type_names(pool: Pool | None) -> set[str]:
    return {machine.name for machine in pool.machines.types} if pool else set()


def _name(change: PoolChange, report: Report) -> str:
    pool = change.now or change.then
    return in_cluster(pool.name if pool else "", change.cluster, report.coverage)


def _facts(pool: Pool | None) -> dict[str, list[str]]:
    if pool is None:
        return {}
    labels = (
        each for each in stated_labels(pool) if not each[1].added_by and each[0] not in (ARCH, INSTANCE_TYPE, ZONE)
    )
    return {
        "machines": [types_text(pool)],
        "size": [size_text(pool)],
        "bought as": [listed(sorted(pool.capacity_types), joiner="or") or "unknown"],
        "architecture": [listed(sorted(pool.machines.values(ARCH)), joiner="or") or "unknown"],
        "zones": [listed(pool.zones or ()) or "unknown"],
        "version": [str(pool.kubernetes_version or "unknown")],
        "image": [pool.upgrade.image[-_LONGEST_IMAGE:] or "unknown"],
        "taints": list(map(str, pool.taints)),
        "labels": [label_text(*each) for each in labels],
    }


def _room(room: Resources) -> str:
    amounts = (f"{'-' * (amount < 0)}{format_quantity(name, abs(amount))} {name}" for name, amount in room.items())
    return ", ".join(amounts) or _NONE
