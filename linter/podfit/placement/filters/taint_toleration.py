"""The TaintToleration and NodeUnschedulable filters."""

from collections.abc import Iterable, Iterator

from podfit.model.labels.taints import NO_EXECUTE, Taint
from podfit.model.pods import Pod
from podfit.model.verdict import NO, UNKNOWN, YES, Unknown, Verdict, any_of


def tolerates(pod: Pod, taint: Taint) -> Verdict:
    verdict = any_of(toleration.tolerates(taint) for toleration in pod.tolerations)
    # With `nodeName` there is no scheduler, and the kubelet minds only NoExecute.
    if pod.node_name and isinstance(taint.effect, str) and taint.effect != NO_EXECUTE:
        return YES
    if verdict is NO and (isinstance(taint.effect, Unknown) or pod.has_gap("tolerations")):
        return UNKNOWN
    return verdict


def untolerated(pod: Pod, taints: Iterable[Taint]) -> Iterator[tuple[Taint, Verdict]]:
    """Each taint that stops the pod (NO), or may (UNKNOWN)."""
    for taint in taints:
        verdict = tolerates(pod, taint)
        if verdict is not YES:
            yield taint, verdict


def tolerates_all(pod: Pod, taints: Iterable[Taint]) -> Verdict:
    return min((verdict for _, verdict in untolerated(pod, taints)), default=YES)
