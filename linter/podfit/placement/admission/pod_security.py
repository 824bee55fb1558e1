"""Holds a pod against the Pod Security level that its Namespace enforces."""

from collections.abc import Iterator

from podfit.model.doubts import Doubt
from podfit.model.objects import Namespace, SecurityMutator
from podfit.model.pods import SecurityBreach
from podfit.model.versions import parse_version
from podfit.model.workloads import Workload
from podfit.placement.admission.rejection import Rejection
from podfit.placement.links import Directory

ENFORCE = "pod-security.kubernetes.io/enforce"
_CHECKED_AT = {"baseline": ("baseline",), "restricted": ("baseline", "restricted")}
# Minor versions: the first with the plugin on by default, the first in which it is stable, and any later than podfit.
_FIRST, _STABLE, _LATEST = 23, 25, 999


def pod_security_rejections(directory: Directory, workload: Workload) -> Iterator[Rejection]:
    namespace = directory.namespace(workload.meta)
    level = namespace.meta.labels.get(ENFORCE) if namespace else None
    if namespace is None or level not in _CHECKED_AT or workload.fragment:
        return
    versions = _policy_versions(directory, namespace)
    # OpenShift's security context constraints fill in what `restricted` asks for, and so may an operator.
    filled_in = directory.cluster.inventory.platform == "openshift" or workload.from_operator
    for breach in workload.pod.security_breaches if versions else ():
        if breach.level not in _CHECKED_AT[str(level)] or not breach.holds_at(versions[-1]):
            continue
        if not (breach.omission and filled_in):
            yield Rejection(
                "PodSecurity",
                f"its Namespace enforces {level}, and {breach.what}",
                breach.ref,
                namespace.meta.ref.child("metadata", "labels", ENFORCE),
                advice=f"Bring the pod within the {level} standard, or give its Namespace a laxer level.",
                doubt=_doubt(directory, breach, versions[0]),
                rests_on=(namespace,),
            )


def _policy_versions(directory: Directory, namespace: Namespace) -> tuple[int, ...]:
    """The oldest and the newest minor version of the standard that may apply. Empty if there is no telling."""
    stated, cluster = namespace.meta.labels.get(f"{ENFORCE}-version", "latest"), directory.cluster.kubernetes_version
    pinned = parse_version(stated)
    if (cluster and cluster.minor < _FIRST) or not (pinned or stated == "latest"):
        return ()
    possible = (cluster.minor,) if cluster else (_STABLE, _LATEST)
    return tuple(min(minor, pinned.minor if pinned else _LATEST) for minor in possible)


def _doubt(directory: Directory, breach: SecurityBreach, oldest: int) -> Doubt | None:
    if not breach.holds_at(oldest):
        return Doubt(
            "unresolved", f"This holds from Kubernetes 1.{breach.since}. Set `kubernetesVersion` to settle it."
        )
    if mutators := directory.cluster.all(SecurityMutator):
        return Doubt("unresolved", f"{mutators[0].meta} changes security contexts at admission, and may mend this.")
    return None
