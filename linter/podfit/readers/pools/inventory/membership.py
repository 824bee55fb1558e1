"""Which defined pool each Node belongs to."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.labels.keys import NODE_NAME, POOL_NAME_KEYS, is_custom
from podfit.model.pools import Pool

_CLUSTER_KEY = "alpha.eksctl.io/cluster-name"
_OWNER_ANNOTATIONS = ("cluster.x-k8s.io/owner-name", "machine.openshift.io/machine")
_OWNER_KINDS = ("MachineDeployment", "MachineSet", "MachinePool", "KubeadmControlPlane")


def stated_group(node: Pool) -> str | None:
    """The group that the Node's labels say it is part of."""
    return next((node.labels[key].values.single for key in POOL_NAME_KEYS if key in node.labels), None)


def adopt(defined: Sequence[Pool], nodes: Sequence[Pool]) -> tuple[list[Pool], list[Pool]]:
    """The defined pools with their Nodes, and the Nodes that belong to none."""
    if not defined or not nodes:
        return list(defined), list(nodes)
    index = _Index(defined)
    members: dict[Pool, list[Pool]] = {}
    loose = []
    for node in nodes:
        owners = index.owners(node)
        for pool in owners:
            members.setdefault(pool, []).append(_without_startup_taints(node, pool))
        if not owners:
            loose.append(node)
    return [replace(pool, nodes=tuple(members[pool])) if pool in members else pool for pool in defined], loose


class _Index:
    def __init__(self, pools: Sequence[Pool]) -> None:
        self.by_label: dict[tuple[str, str | None], list[Pool]] = {}
        self.by_name: dict[str, list[Pool]] = {}
        self.configured = [pool for pool in pools if pool.is_configured]
        for pool in pools:
            self.by_name.setdefault(pool.meta.name, []).append(pool)
            for key in (NODE_NAME, *POOL_NAME_KEYS):
                if key in pool.labels and pool.labels[key].values.single:
                    self.by_label.setdefault((key, pool.labels[key].values.single), []).append(pool)

    def owners(self, node: Pool) -> list[Pool]:
        """More than one only where definitions are alternatives to each other."""
        stated = [(key, node.labels[key].values.single) for key in (NODE_NAME, *POOL_NAME_KEYS) if key in node.labels]
        for pair in stated:
            owners = [pool for pool in self.by_label.get(pair, ()) if _same_cluster(node, pool)]
            if owners:
                return owners
        for key, value in stated[1:]:
            for name in _stems(value or ""):
                owners = [pool for pool in self.by_name.get(name, ()) if _may_be_called(pool, key, name == value)]
                if owners:
                    return owners
        for annotation in _OWNER_ANNOTATIONS:
            for name in _stems(str(node.meta.annotations.get(annotation, "")).rpartition("/")[2]):
                owners = [pool for pool in self.by_name.get(name, ()) if pool.meta.kind in _OWNER_KINDS]
                if owners:
                    return owners
        owners = [pool for pool in self.configured if _has_custom_labels_of(node, pool)]
        return owners if len(owners) == 1 and len(stated) == 1 else []


def _stems(name: str) -> list[str]:
    """The name, then what it may have been before generated suffixes were added, longest first."""
    parts = name[:253].split("-")
    return ["-".join(parts[:count]) + end for count in range(len(parts), 0, -1) for end in ("-", "")]


def _may_be_called(pool: Pool, key: str, exactly: bool) -> bool:
    """Whether a pool whose name label is generated, or is not stated, could have this one."""
    if pool.is_configured:
        return exactly
    return not pool.labels[key].known if key in pool.labels else exactly and not pool.label(key).known


def _same_cluster(node: Pool, pool: Pool) -> bool:
    names = {side.label(_CLUSTER_KEY).values.single for side in (node, pool)} - {None}
    return len(names) <= 1


def _has_custom_labels_of(node: Pool, pool: Pool) -> bool:
    custom = [key for key in pool.labels if is_custom(key)]
    return bool(custom) and all(node.label(key).values <= pool.labels[key].values for key in custom)


def _without_startup_taints(node: Pool, pool: Pool) -> Pool:
    startup = pool.karpenter.startup_taints if pool.karpenter else ()
    return replace(node, taints=tuple(taint for taint in node.taints if taint not in startup)) if startup else node
