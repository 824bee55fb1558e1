"""What the values of some widely used charts leave unsaid about their pods."""

from typing import NamedTuple


class KnownPod(NamedTuple):
    runs_as: str = ""
    """A Deployment here also has the default rolling update."""
    tolerations: tuple[dict[str, str], ...] = ()
    """The chart's default."""
    adds_tolerations: bool = False
    """The chart adds more to those in the pod's own values."""
    budget_needs_replicas: bool = False
    """The chart makes a budget only for two replicas or more."""
    avoids_label: str = ""
    """By default it needs a node without this label."""


_DEPLOYMENT, _DAEMON = KnownPod("Deployment"), KnownPod("DaemonSet")
_EVERYWHERE = KnownPod("DaemonSet", ({"operator": "Exists"},))
_PAST_NO_SCHEDULE = KnownPod("DaemonSet", ({"operator": "Exists", "effect": "NoSchedule"},))
_CONTROL_PLANE = tuple(
    {"key": f"node-role.kubernetes.io/{role}", "operator": "Exists", "effect": "NoSchedule"}
    for role in ("master", "control-plane")
)

# By the chart's name, followed by the place of the pod's values.
_PODS = {
    "aws-ebs-csi-driver.node": KnownPod("DaemonSet", adds_tolerations=True),
    "aws-for-fluent-bit": _DAEMON,
    "aws-vpc-cni": _EVERYWHERE,
    "cilium": _EVERYWHERE,
    "contour.envoy": _DAEMON,
    "fluent-bit": _DAEMON,
    "fluentd": _DAEMON,
    "grafana": _DEPLOYMENT,
    "harbor.core": _DEPLOYMENT,
    "harbor.nginx": _DEPLOYMENT,
    "harbor.portal": _DEPLOYMENT,
    "ingress-nginx.controller": KnownPod("Deployment", budget_needs_replicas=True),
    "jupyterhub.hub": KnownPod(adds_tolerations=True),
    "jupyterhub.proxy.chp": KnownPod(adds_tolerations=True),
    "jupyterhub.proxy.traefik": KnownPod(adds_tolerations=True),
    "jupyterhub.scheduling.userScheduler": KnownPod(adds_tolerations=True),
    "karpenter": KnownPod(
        "Deployment", ({"key": "CriticalAddonsOnly", "operator": "Exists"},), avoids_label="karpenter.sh/nodepool"
    ),
    "node-exporter": _DAEMON,
    "prometheus-node-exporter": _PAST_NO_SCHEDULE,
    "promtail": KnownPod("DaemonSet", _CONTROL_PLANE),
}


def known_pod(chart: str, path: tuple[str | int, ...]) -> KnownPod:
    """A subchart's values stand under its name, so any end of the path may name the chart."""
    names = [chart, *map(str, path)]
    ends = (".".join(names[start:]) for start in range(len(names)))
    return next((_PODS[end] for end in ends if end in _PODS), KnownPod())
