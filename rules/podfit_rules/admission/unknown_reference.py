from collections.abc import Iterable, Iterator

from podfit.api import (
    BUILT_IN_PRIORITIES,
    NOTE,
    WARNING,
    Edit,
    Finding,
    Fix,
    Graph,
    Meta,
    PriorityClass,
    Ref,
    Related,
    Rule,
    RuntimeClass,
    StorageClass,
    Volume,
    VolumeClaim,
    describe,
    is_slip,
    listed,
)
from podfit_rules.helpers.dangling import dangling_references
from podfit_rules.helpers.examples import documents, node, priority_class, workload
from podfit_rules.helpers.hidden import MAY_BE_HIDDEN
from podfit_rules.helpers.lost_references import lost_references
from podfit_rules.helpers.spelling import Speller
from podfit_rules.helpers.storage.classes import BUILT_IN, missing_default

TEXT = describe(
    "unknown-reference",
    WARNING,
    "A class, a claim, a service account or an autoscaler's target is named but not defined.",
    """
    The API server refuses a pod whose PriorityClass or RuntimeClass does not exist, and a claim whose StorageClass does
    not exist stays Pending. Classes that Kubernetes or a platform brings are known.

    It is a warning while other classes of that kind are defined in the repository, and a note if none is, since they
    may be managed elsewhere. Where something that podfit could not read may define it, only a near miss is noted.

    A claim that names no class stays Pending where there is no default: on an EKS cluster made at 1.30 or later, on
    Talos, and where the files turn the platform's default off.

    Claims, service accounts, autoscalers' targets and Karpenter's node classes are often made elsewhere. One that is
    not defined is reported only on evidence: a near name, the same name in another namespace or of another kind, or
    other node classes in the files.
    """,
    documents(
        priority_class("critical", 1000),
        node("node-1"),
        workload("web", "priorityClassName: critcal"),
    ),
    ("critcal", "critical"),
)

_BUILT_IN_RUNTIMES = {
    "gke": ("gvisor",),
    "aks": ("runc", "kata-mshv-vm-isolation", "kata-vm-isolation", "kata-cc-isolation"),
}


def check(graph: Graph) -> Iterator[Finding]:
    cluster = graph.cluster
    priorities = _Classes(
        graph, "PriorityClass", (item.meta for item in cluster.all(PriorityClass)), BUILT_IN_PRIORITIES
    )
    # The GPU operator makes `nvidia` on any platform. Without pools, there is no telling which platform it is.
    brought = ["nvidia"]
    for platform, names in _BUILT_IN_RUNTIMES.items():
        if platform == cluster.inventory.platform or not (cluster.inventory.platform or graph.pools):
            brought += names
    runtimes = _Classes(graph, "RuntimeClass", (item.meta for item in cluster.all(RuntimeClass)), brought)
    platforms = [cluster.inventory.platform] if cluster.inventory.platform in BUILT_IN else list(BUILT_IN)
    # A claim can also bind by a class name that only volumes carry.
    provided = [
        *(name for platform in platforms for name in BUILT_IN[platform or ""]),
        *(str(item.storage_class) for item in cluster.all(Volume)),
    ]
    storage = _Classes(graph, "StorageClass", (item.meta for item in cluster.all(StorageClass)), provided)
    claims = [(claim.meta, claim) for claim in cluster.all(VolumeClaim) if not claim.volume_name]
    for item in graph.workloads:
        claims += [(item.meta, template) for template in (*item.claim_templates, *item.ephemeral_claims)]
        if item.pod.priority_class:
            yield from priorities.check(item.meta, item.pod.priority_class, item.pod.ref.child("priorityClassName"))
        if item.pod.runtime_class:
            yield from runtimes.check(item.meta, item.pod.runtime_class, item.pod.ref.child("runtimeClassName"))
    for owner, claim in claims:
        yield from storage.check(owner, claim.storage_class, claim.meta.ref.child("spec", "storageClassName"))
        if claim.storage_class is None:
            yield from missing_default(graph, owner, claim)
    yield from dangling_references(graph)


class _Classes:
    def __init__(self, graph: Graph, kind: str, defined: Iterable[Meta], built_in: Iterable[str]) -> None:
        self._kind = kind
        self._defined = {meta.name: meta for meta in defined}
        self._known = {*self._defined, *built_in}
        self._speller, self._listing = Speller(self._known), listed(sorted(self._defined), 8)
        self._may_be_hidden = graph.cluster.may_hide_objects() or any("$" in name for name in self._defined)

    def check(self, subject: Meta, name: object, at: Ref) -> Iterator[Finding]:
        if not name or not isinstance(name, str) or name in self._known:
            return
        guesses = self._speller.near(name, 0.8)
        plain = len(guesses) == 1 and is_slip(name, guesses[0])
        if self._may_be_hidden and not plain:
            return
        hint = f"; did you mean {guesses[0]}?" if guesses else ""
        meant = self._defined.get(guesses[0]) if guesses else None
        yield Finding(
            f"{subject} names the {self._kind} {name}, which is not defined{hint}",
            at,
            subject,
            label=f"no such {self._kind}",
            related=(Related(meant.name_ref, f"{meant} is defined here"),) if meant else (),
            evidence=(f"defined: {self._listing}",) if self._defined else (),
            advice=f"Name an existing {self._kind}, or define this one.",
            fix=Fix(f"name {guesses[0]}", (Edit("set", at, guesses[0]),)) if guesses else None,
            doubts=MAY_BE_HIDDEN if self._may_be_hidden else (),
            level=None if self._defined or plain else NOTE,
            key=f"{self._kind}/{name}",
        )


RULE = Rule(TEXT, check, compare=lost_references)
