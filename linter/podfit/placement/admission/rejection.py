"""One reason why a pod never reaches the scheduler."""

from dataclasses import dataclass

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
    doubt: str = ""
    """Why it may not happen, in whole sentences. A pod is still judged against the pools despite such a rejection."""
    rests_on: tuple[HasMeta, ...] = ()
    """The objects, other than the workload, that must be in the same cluster and as podfit read them."""
    doubts_inventory: bool = False
    """The doubt is that the cluster may have more nodes."""
