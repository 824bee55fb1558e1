"""The cluster autoscaler grows a group only if the pod fits on one template node."""

from podfit.model.labels.keys import ARCH, HOSTNAME, INSTANCE_TYPE, NODE_NAME, OS, REGION, ZONE
from podfit.model.location import Ref
from podfit.model.pods import Pod
from podfit.model.pools import TEMPLATE_TAG, Pool
from podfit.model.quantity import CPU, MEMORY, PODS
from podfit.placement.autoscaling.limit import LaunchLimit
from podfit.placement.filters.node_affinity import Clause, clauses_of

_TEMPLATE_KEYS = (ARCH, HOSTNAME, INSTANCE_TYPE, NODE_NAME, REGION, ZONE)
_TEMPLATE_RESOURCES = (CPU, MEMORY, PODS, "nvidia.com/gpu")
"""What the template of an empty Auto Scaling group has without tags. Its OS is Linux."""


def missing_template_tag(pod: Pod, pool: Pool) -> LaunchLimit | None:
    tags = pool.auto_scaling_group.template_tags if pool.auto_scaling_group else None
    if tags is None or pool.size.minimum or pool.size.desired or pool.nodes:
        return None
    resources = [
        (f"{TEMPLATE_TAG}resources/{name}", pod.request_ref(name))
        for name in pod.requests
        if name not in _TEMPLATE_RESOURCES
    ]
    missing = [
        [(tag, at) for tag, at in (*_label_tags(clause, pool), *resources) if tag not in tags]
        for clause in clauses_of(pod)
        if clause.match(pool).possible
    ]
    if not missing or not all(missing):
        return None
    tag, at = missing[0][0]
    reason = f"the cluster autoscaler knows an empty self-managed group only by its tags, and {tag} is missing"
    return LaunchLimit(reason, at, pool.ref, "Add the tag to the Auto Scaling group, or keep one node in it.")


def _label_tags(clause: Clause, pool: Pool) -> list[tuple[str, Ref]]:
    return [
        (f"{TEMPLATE_TAG}label/{item.key}", item.ref)
        for item in clause.requirements
        if isinstance(item.key, str) and not item.allowed.absent
        if (key := pool.canonical(item.key)) not in _TEMPLATE_KEYS and not (key == OS and "linux" in item.allowed)
    ]


def first_type_too_small(pod: Pod, pool: Pool, machines: int) -> LaunchLimit | None:
    """`machines` are those that suit the pod. On AWS the template is the first of a group's types."""
    if not pool.auto_scaling_group or machines & 1 or pool.size.is_fixed:
        return None
    reason = f"the cluster autoscaler tries only its first type, {pool.machines.types[0].name}, which does not suit"
    selects_type = (item.ref for item in pod.requirements if pool.canonical(str(item.key)) in pool.machines.keys)
    advice = "Give the group types of one size, and the others a group of their own."
    return LaunchLimit(reason, next(selects_type, pod.request_ref(CPU)), pool.machines_ref, advice)
