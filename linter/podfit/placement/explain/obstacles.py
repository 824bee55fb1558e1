"""Which one cause to report for a workload that can land nowhere."""

from collections.abc import Iterable
from typing import Literal

from podfit.model.verdict import NO
from podfit.placement.explain.blockers import Blocker

Obstacle = Literal["admission", "labels", "volumes", "taints", "room", "topology", "capacity"]
"""The first thing that keeps a workload off every pool. Each has its own rule, so one cause is reported once."""


def obstacle_from(refusals: Iterable[Iterable[Blocker]]) -> Obstacle:
    """From the blockers of each node set that the pod selects and whose taints it tolerates."""
    kinds = [{item.kind for item in blockers if item.verdict is NO} for blockers in refusals]
    if not kinds:
        return "taints"
    if all(found & {"topology", "daemon"} for found in kinds):
        return "topology"
    usable = [found for found in kinds if not found & {"cordon", "size", "port"}] or kinds
    cramped = any("room" in found for found in usable)
    return "room" if cramped and all(found & {"room", "topology", "daemon"} for found in usable) else "capacity"
