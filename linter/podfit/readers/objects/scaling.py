"""Reads the autoscalers of workloads."""

from podfit.model.meta import Meta
from podfit.model.objects import Autoscaler
from podfit.model.verdict import Text
from podfit.readers.fields import Field

_KEDA_DEFAULT_MAXIMUM = 100


def read_hpa(meta: Meta, root: Field) -> Autoscaler:
    least, most = root["spec"]["minReplicas"], root["spec"]["maxReplicas"]
    return Autoscaler(meta, *_target(root), least.integer(1), most.integer(), least.ref, most.ref)


def read_scaled_object(meta: Meta, root: Field) -> Autoscaler:
    least, most = root["spec"]["minReplicaCount"], root["spec"]["maxReplicaCount"]
    return Autoscaler(meta, *_target(root), least.integer(0), most.integer(_KEDA_DEFAULT_MAXIMUM), least.ref, most.ref)


def _target(root: Field) -> tuple[Text, Text]:
    target = root["spec"]["scaleTargetRef"]
    return target["kind"].text("Deployment"), target["name"].text()
