"""Reads the autoscalers of workloads."""

from dataclasses import dataclass

from podfit.model.labels.values import as_integer
from podfit.model.meta import Meta
from podfit.model.objects import Autoscaler
from podfit.model.quantity import CPU, MEMORY
from podfit.model.verdict import Text
from podfit.readers.fields import Field

_KEDA_DEFAULT_MAXIMUM = 100


@dataclass(frozen=True)
class MinimumRequests:
    """What a VerticalPodAutoscaler raises requests to. It is applied to its workload, and no rule sees it."""

    meta: Meta
    target: tuple[str, str]
    by_container: dict[Text, dict[str, Field]]
    """`*` stands for the containers that are not named."""
    keeps_limits: frozenset[Text]
    """The containers whose limits it leaves alone, and so stays below."""


def read_hpa(meta: Meta, root: Field, default_kind: str = "Deployment") -> Autoscaler:
    least, most = root["spec"]["minReplicas"], root["spec"]["maxReplicas"]
    return Autoscaler(meta, *_target(root, default_kind), least.integer(1), most.integer(), least.ref, most.ref)


def read_scaled_object(meta: Meta, root: Field) -> Autoscaler:
    target = _target(root, "Deployment")
    paused = root["metadata"]["annotations"]["autoscaling.keda.sh/paused-replicas"]
    if paused and not root["metadata"]["annotations"].unknown:
        count = as_integer(str(paused.value))
        count = count if count is not None and count >= 0 else None
        return Autoscaler(meta, *target, count, count, paused.ref, paused.ref)
    least, most = root["spec"]["minReplicaCount"], root["spec"]["maxReplicaCount"]
    return Autoscaler(meta, *target, least.integer(0), most.integer(_KEDA_DEFAULT_MAXIMUM), least.ref, most.ref)


def _target(root: Field, default_kind: str) -> tuple[Text, Text]:
    target = root["spec"]["scaleTargetRef"]
    return target["kind"].text(default_kind), target["name"].text()


def read_vpa(meta: Meta, root: Field) -> MinimumRequests | None:
    """None if it only recommends. YAML reads an unquoted `Off` as false."""
    spec = root["spec"]
    mode = spec["updatePolicy"]["updateMode"]
    if mode.value in ("Off", False) or mode.unknown:
        return None
    policies = {policy["containerName"].text(): policy for policy in spec["resourcePolicy"]["containerPolicies"]}
    return MinimumRequests(
        meta,
        (str(spec["targetRef"]["kind"].text()), str(spec["targetRef"]["name"].text())),
        {name: _minimums(policy) for name, policy in policies.items()},
        frozenset(name for name, policy in policies.items() if policy["controlledValues"].value == "RequestsOnly"),
    )


def _minimums(policy: Field) -> dict[str, Field]:
    if policy["mode"].text() not in ("", "Auto"):
        return {}
    controlled = policy["controlledResources"].strings() if policy["controlledResources"] else (CPU, MEMORY)
    return {name: policy["minAllowed"][name] for name in controlled if policy["minAllowed"][name].quantity()}
