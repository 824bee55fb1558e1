"""Why a cluster may have more nodes than podfit sees, and what kind of nodes those could be."""

from dataclasses import dataclass, field
from typing import Literal

from podfit.model.frozen import FrozenFields
from podfit.model.labels.selectors import Labels
from podfit.model.location import NOWHERE, Ref
from podfit.model.verdict import Text

GapKind = Literal[
    "anything",
    "unread-file",
    "no-pools",
    "joined-cluster",
    "node-group",
    "known-pool",
    "karpenter-pools",
    "karpenter-hosts",
    "fargate",
    "auto-mode",
    "autopilot",
    "auto-provisioning",
]
"""`placement/explain/unseen_nodes.py` says which pods each kind could take."""


@dataclass(frozen=True)
class FargateSelector(FrozenFields):
    """One selector of a Fargate profile. The namespace, keys and values may hold the wildcards `*` and `?`."""

    namespace: Text
    labels: Labels = field(default_factory=dict, hash=False)
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class InventoryGap:
    reason: str
    """A clause that names what to add. Several gaps may share one."""
    kind: GapKind = "anything"
    subject: str = ""
    """What is in doubt, where the reason names several: a file, a release or a group. For `known-pool`, its name."""
    selectors: tuple[FargateSelector, ...] | None = None
    """For `fargate`: a pod must match one of these. None if they are not known."""
    ref: Ref = field(default=NOWHERE, compare=False)
