"""One reason why a pod never reaches the scheduler."""

from dataclasses import dataclass

from podfit.model.doubts import Doubt
from podfit.model.location import Ref
from podfit.placement.overlays import HasMeta


@dataclass(frozen=True)
class Rejection:
    plugin: str
    reason: str
    at: Ref
    other: Ref
    """The limit, label, annotation or class that refuses it."""
    advice: str = "Bring the pod within what its namespace allows, or widen that."
    doubt: Doubt | None = None
    """Why it may not happen. A pod is still judged against the pools despite such a rejection."""
    rests_on: tuple[HasMeta, ...] = ()
    """The objects, other than the workload, that must be in the same cluster and as podfit read them."""
