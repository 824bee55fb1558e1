"""Why an autoscaler stops short of what a pool's definition allows."""

from dataclasses import dataclass

from podfit.model.location import Ref


@dataclass(frozen=True)
class LaunchLimit:
    reason: str
    """A clause that names the autoscaler."""
    at: Ref
    """The pod's side."""
    other: Ref
    """The pool's side."""
    advice: str
    pods: int = 0
    """How many of the workload's pods get a node all the same."""
