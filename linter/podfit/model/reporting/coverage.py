"""What was read for a cluster, and what could not be."""

from dataclasses import dataclass

from podfit.model.doubts import Doubt
from podfit.model.location import Ref


@dataclass(frozen=True)
class ClusterSummary:
    """What was read for one cluster."""

    name: str
    pools: int
    workloads: int
    first_pool: Ref | None
    first_workload: Ref | None
    skipped: tuple[Doubt, ...]
    gaps: tuple[str, ...]
    """Why there may be more pools."""
    reached: frozenset[str]
    """The files that its entry points led to."""
    hints: tuple[str, ...]
    in_part: bool
    """The run reads only some of the paths that are configured for it."""
    is_empty: bool
    is_unassigned: bool = False
    mixes_several: bool = False
