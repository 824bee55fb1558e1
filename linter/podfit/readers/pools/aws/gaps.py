"""The nodes of an EKS cluster that no pool describes."""

from collections.abc import Iterable

from podfit.model.doubts import Doubt, FargateSelector, more_nodes
from podfit.readers.fields import Field


def fargate_gap(reason: str, profile: Field, selectors: Iterable[Field]) -> Doubt:
    stated = (FargateSelector(item["namespace"].text(), item["labels"].labels(), item.ref) for item in selectors)
    return Doubt("inventory", reason, "fargate", selectors=tuple(stated) or None, ref=profile.ref)


def hybrid_nodes_gap(remote_network: Field) -> Doubt:
    reason = f"{remote_network.origin.file} allows hybrid nodes, which no pool describes (add a Node list)"
    return more_nodes(reason, "hybrid-nodes", ref=remote_network.ref)
