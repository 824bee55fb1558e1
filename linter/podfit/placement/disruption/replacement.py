"""Which edits to a pool make its owner replace the nodes that are running."""

from collections.abc import Set

from podfit.model.labels.keys import ARCH
from podfit.model.pools import Pool
from podfit.model.reporting.wording import listed

_OWNERS = {"eks": "EKS", "gke": "GKE", "aks": "AKS"}


def replacement(old: Pool, new: Pool) -> str:
    """A sentence, or no text if the nodes stay. The clouds change labels and taints in place."""
    owner = "Karpenter" if new.karpenter else _OWNERS.get(new.platform or "")
    if not owner or old.is_node or new.meta.kind == "ComputeClass":
        return ""
    types = [{machine.name for machine in pool.machines.types} - {""} for pool in (old, new)]
    changed = {
        "machine type": _differs(*types, may_widen=bool(new.karpenter)),
        "capacity type": _differs(old.capacity_types, new.capacity_types, may_widen=bool(new.karpenter)),
        "version": _differs({old.kubernetes_version} - {None}, {new.kubernetes_version} - {None}),
        "image": _differs({old.upgrade.image} - {""}, {new.upgrade.image} - {""}),
    }
    if new.karpenter:
        changed["zones"] = _differs(set(old.zones or ()), set(new.zones or ()), may_widen=True)
        changed["taints"] = set(old.taints) != set(new.taints)
        changed["labels"] = _fixed_labels(old) != _fixed_labels(new)
    reasons = [name for name, is_changed in changed.items() if is_changed]
    which = "the nodes that no longer match" if new.karpenter else "its nodes"
    return f"{owner} replaces {which}, for the new {listed(reasons)}" if reasons else ""


def _differs(old: Set[object], new: Set[object], *, may_widen: bool = False) -> bool:
    """What is unknown on either side is no change. Karpenter keeps a node that the new requirements still allow."""
    return bool(old and new) and (not old <= new if may_widen else old != new)


def _fixed_labels(pool: Pool) -> dict[str, str]:
    stated = ((key, label.values.single) for key, label in pool.labels.items() if not label.added_by and key != ARCH)
    return {key: value for key, value in stated if value is not None and key not in pool.machines.keys}
