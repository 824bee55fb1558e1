"""The nodes of an EKS cluster that no pool describes."""

from collections.abc import Iterable

from podfit.model.inventory_gaps import FargateSelector, InventoryGap
from podfit.readers.fields import Field


def fargate_gap(reason: str, profile: Field, selectors: Iterable[Field]) -> InventoryGap:
    stated = (FargateSelector(item["namespace"].text(), item["labels"].labels(), item.ref) for item in selectors)
    return InventoryGap(reason, "fargate", selectors=tuple(stated) or None, ref=profile.ref)


def hybrid_nodes_gap(remote_network: Field) -> InventoryGap:
    reason = f"{remote_network.origin.file} allows hybrid nodes, which no pool describes (add a Node list)"
    return InventoryGap(reason, ref=remote_network.ref)
