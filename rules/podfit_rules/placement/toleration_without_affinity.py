from collections.abc import Iterator

from podfit.api import NOTE, NOWHERE, YES, Finding, Graph, Related, Rule, Toleration, describe, keys, listed, pin
from podfit_rules.examples import LIMITS, documents, node, workload

TEXT = describe(
    "toleration-without-affinity",
    NOTE,
    "A workload tolerates a dedicated pool's taint, but nothing draws it there.",
    """
    A toleration only permits. Without a selector or a preference the pods land on any other pool just as readily, and
    the dedicated one may stand empty. Taints for spot capacity, devices and the platform's own are left out.
    """,
    documents(
        node("node-1"),
        node("node-2", "tier: batch", "taints: [{key: dedicated, value: batch, effect: NoSchedule}]"),
        workload("batch", "tolerations: [{key: dedicated, value: batch}]\nnodeSelector: {}", LIMITS),
    ),
    ("nodeSelector: {}", "nodeSelector: {tier: batch}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.judged:
        own = [
            toleration
            for toleration in item.pod.tolerations
            if toleration.ref is not NOWHERE and _dedicates(toleration)
        ]
        if not own or item.is_daemon or item.pod.preferences or item.pod.affinity or pin(item.pod):
            continue
        sites = [fit.site for fit in graph.reach(item) if fit.possible]
        open_sites = [site for site in sites if not site.barriers]
        pairs = ((site, taint, toleration) for site in sites for taint in site.barriers for toleration in own)
        found = next((pair for pair in pairs if pair[2].tolerates(pair[1]) is YES), None)
        if found and open_sites:
            site, taint, toleration = found
            yield Finding(
                f"{item} tolerates the taint of {site.pool}, but can as well land on "
                f"{listed(dict.fromkeys(site.pool for site in open_sites), 3)}",
                toleration.ref,
                item.meta,
                label="permits, but does not attract",
                related=(Related(taint.ref, f"{site.pool} has the taint {taint}"),),
                advice="Select or prefer that pool's label, or drop the toleration.",
            )


def _dedicates(toleration: Toleration) -> bool:
    key = str(toleration.key)
    says = f"{key} {toleration.value}".lower()
    return bool(key) and keys.is_custom(key) and not any(word in says for word in _NOT_DEDICATION)


_NOT_DEDICATION = ("spot", "preemptible", "gpu", "criticaladdonsonly", "kubernetes.io/")

RULE = Rule(TEXT, check)
