"""Reads a workload that is known only from a chart's values, or from a patch to a base that is not downloaded.

The document's `spec` is a pod's. It may also hold `replicas`, a Deployment's `strategy`, the kind of its controller as
`runsAs`, and `hasOtherTolerations`.
"""

from dataclasses import dataclass, replace

from podfit.model.meta import Meta
from podfit.model.pods import Container, Gap, HostPort
from podfit.model.workloads import Workload
from podfit.readers.fields import Field
from podfit.readers.workloads.controllers import Shape, read_workload


@dataclass(frozen=True)
class _UnnamedPort(HostPort):
    """On the host's network, replicas collide on whatever ports the chart opens."""

    def __str__(self) -> str:
        return "(set by its chart)"


def read_chart_values(meta: Meta, root: Field) -> Workload:
    spec = root["spec"]
    runs_as = str(spec["runsAs"].text())
    as_controller = replace(meta, id=meta.id._replace(kind=runs_as or "Pod"))
    workload = read_workload(as_controller, root, Shape((), ("spec", "replicas")), fragment=True)
    pod = workload.pod
    pod = replace(pod, containers=tuple(map(_partly_known, pod.containers)))
    if spec["hasOtherTolerations"]:
        pod = replace(pod, gaps=(*pod.gaps, Gap("tolerations", "its chart may give it tolerations", meta.ref)))
    if pod.host_network and not pod.host_ports:
        pod = replace(pod, host_ports=(_UnnamedPort(0, str(meta.id), ref=spec["hostNetwork"].ref),))
    return replace(workload, meta=replace(meta, labels={}), pod=pod, runs_as=runs_as)


def _partly_known(container: Container) -> Container:
    """The chart's defaults may supply any request or limit that the values leave out."""
    return replace(container, unresolved=container.unresolved | {"requests", "limits"})
