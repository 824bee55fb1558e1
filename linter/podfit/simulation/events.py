"""What is done to a simulated cluster."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from podfit.model.labels.taints import EFFECTS, Taint
from podfit.model.location import NOWHERE, Ref
from podfit.model.pools import Pool
from podfit.model.reporting.wording import listed
from podfit.model.settings import UsageError
from podfit.model.workloads import Workload

_TAINT = re.compile(r"([^=]+)=([^=:\s]+)(?:=([^=:\s]*))?:(\w+)")


@dataclass(frozen=True)
class Name:
    """As a user wrote it, on the command line or in a drill."""

    text: str
    ref: Ref = NOWHERE


class BadNameError(UsageError):
    def __init__(self, name: Name, message: str, doubt: str = "") -> None:
        """`doubt` is a sentence on why the name may be right after all."""
        super().__init__(f"{message}\n{doubt}".rstrip())
        self.name, self.problem, self.doubt = name, message, doubt


@dataclass(frozen=True)
class Script:
    """Events, before their names are looked up."""

    drain_nodes: tuple[Name, ...] = ()
    lose_pools: tuple[Name, ...] = ()
    lose_zones: tuple[Name, ...] = ()
    stockouts: tuple[Name, ...] = ()
    taints: tuple[Name, ...] = ()
    scale: tuple[tuple[Name, int], ...] = ()
    peak: bool = False
    upgrades: tuple[Name, ...] = ()


@dataclass(frozen=True)
class Events:
    drain_nodes: tuple[str, ...] = ()
    lose_pools: tuple[Pool, ...] = ()
    lose_zones: tuple[str, ...] = ()
    stockouts: tuple[str, ...] = ()
    taints: tuple[tuple[Pool, Taint], ...] = ()
    scale: Mapping[Workload, int] = field(default_factory=dict)
    peak: bool = False
    upgrades: Mapping[str, Sequence[Pool]] = field(default_factory=dict)
    """By name. Nodes that no file defines a pool for are upgraded together."""

    def taints_on(self, pool: Pool) -> tuple[Taint, ...]:
        return tuple(taint for tainted, taint in self.taints if tainted is pool)

    def losing(self, place: Pool | str) -> "Events":
        """With the loss of one more pool, or zone."""
        if isinstance(place, Pool):
            return replace(self, lose_pools=tuple(dict.fromkeys((*self.lose_pools, place))))
        return replace(self, lose_zones=tuple(dict.fromkeys((*self.lose_zones, place))))

    def __iter__(self) -> Iterator[str]:
        """In words, in the order in which they happen."""
        yield from ["every autoscaler is at its ceiling"] * self.peak
        yield from (f"{workload} is scaled to {replicas}" for workload, replicas in self.scale.items())
        yield from (f"{name} is out of stock" for name in self.stockouts)
        yield from (f"zone {zone} is lost" for zone in self.lose_zones)
        yield from (f"{pool} is lost" for pool in self.lose_pools)
        yield from (f"{pool} is tainted {taint}" for pool, taint in self.taints)
        yield from (f"node {name} is drained" for name in self.drain_nodes)
        yield from (f"pool {name} is upgraded" for name in self.upgrades)

    def __bool__(self) -> bool:
        return any(self)


def parse_taint(written: Name) -> tuple[Name, Taint]:
    """The pool's name, and the taint."""
    match = _TAINT.fullmatch(written.text)
    if match is None or match[4] not in EFFECTS:
        effects = listed(EFFECTS, joiner="or")
        raise BadNameError(written, f"{written.text} is not POOL=key=value:Effect, where Effect is {effects}")
    return Name(match[1], written.ref), Taint(match[2], match[3] or "", match[4], written.ref)
