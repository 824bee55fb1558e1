"""Constraints that hold nothing back."""

from collections.abc import Iterator

from podfit.api import (
    NO,
    Clause,
    Finding,
    Graph,
    PodTerm,
    Pool,
    Related,
    Requirement,
    Spread,
    Workload,
    is_slip,
    keys,
    listed,
)
from podfit_rules.helpers.operators import UnseenPods

_NAMES_MACHINES = ("instance-type", "instance-family", "sku-name")


def alternatives_meant_as_one(graph: Graph, item: Workload) -> Iterator[Finding]:
    """Terms on other keys, of which one pins the pod and one admits every node."""
    terms = [term for term in item.pod.node_affinity or () if term.requirements]
    if len(terms) < 2 or item.is_daemon or not all(part.resolved for term in terms for part in term.requirements):
        return
    open_terms = [term for term in terms if _admits_all(graph, item, term.requirements)]
    for loose, tight in ((one, other) for one in open_terms for other in terms if other not in open_terms):
        if {part.key for part in loose.requirements}.isdisjoint(part.key for part in tight.requirements):
            yield Finding(
                f"{item} is not held to {tight}: node selector terms are alternatives, and {loose} admits every pool",
                loose.ref,
                item.meta,
                label="this term alone is enough",
                related=(Related(tight.ref, "so this one holds nothing back"),),
                advice="To require both, put them in one term's matchExpressions.",
                key="terms",
            )
            return


def _admits_all(graph: Graph, item: Workload, requirements: tuple[Requirement, ...]) -> bool:
    """A zone or an architecture that no file states is taken to be the one that the term names."""
    is_generic = all(keys.is_generic(str(part.key)) and part.key not in keys.SPOT_VALUES for part in requirements)
    pools = graph.pools_seen_by(item)
    if not pools:
        return is_generic
    matches = graph.filters.select((Clause(requirements),), graph.filters.hidden_from(item)).matches
    admitted = {node_set.pool for node_set, match in matches.items() if match.sure or is_generic}
    return len(admitted) == len(pools) and (is_generic or len(pools) > 1)


def terms_that_pick_no_pod(graph: Graph, item: Workload, unseen: UnseenPods) -> Iterator[Finding]:
    pod = item.pod
    terms: list[PodTerm | Spread] = [*pod.anti_affinity, *pod.preferred_anti_affinity, *pod.spreads]
    for term in terms:
        if reason := _why_none(graph, item, term, unseen):
            what = "spread" if isinstance(term, Spread) else "anti-affinity"
            yield Finding(
                f"The {what} of {item} keeps no pods apart: {reason}",
                term.ref.child("labelSelector"),
                item.meta,
                label="this selects no pod",
                related=(Related(pod.ref.parent.child("metadata", "labels"), "its pods have these labels"),)
                * (not item.fragment),
                advice="Select the labels of the pod template.",
                key=f"{what} {term.selector}",
            )


def _why_none(graph: Graph, item: Workload, term: PodTerm | Spread, unseen: UnseenPods) -> str | None:
    if term.selector is None:
        # Charts and operators often fill one in.
        return None if item.fragment or item.from_operator else "it has no labelSelector"
    wanted = term.selector.requirements
    if not all(part.resolved for part in wanted):
        return None
    for one, other in ((one, other) for index, one in enumerate(wanted) for other in wanted[index + 1 :]):
        if one.key == other.key and not one.allowed.overlaps(other.allowed):
            return f"no pod can have both {one} and {other}"
    failing = [part for part in wanted if part.matches(item.pod.labels) is NO]
    if item.fragment or not failing or graph.pod_index.matching(term.selector):
        return None
    is_plain = all(_just_misses(part, item) for part in failing)
    # A spread is over a workload's own pods, but anti-affinity may be to pods that are deployed from elsewhere.
    may_mean_others = item.from_operator or (isinstance(term, PodTerm) and unseen.may_host(item.meta))
    if not is_plain and (
        may_mean_others or (isinstance(term, PodTerm) and (term.namespaces or term.namespace_selector))
    ):
        return None
    return f"no pod has {listed(failing)}"


def _just_misses(part: Requirement, item: Workload) -> bool:
    """It names the workload's own pods, under a key or a value that is not quite theirs."""
    labels = {str(key): str(value) for key, value in item.pod.labels.items()}
    values = list(map(str, part.values)) if part.operator == "In" else []
    if (own := labels.get(str(part.key))) is None:
        return not item.from_operator and any(value in (*labels.values(), item.meta.name) for value in values)
    return any(is_slip(value, own) or value == item.meta.name or own.startswith(f"{value}-") for value in values)


def pool_without_machines(pool: Pool) -> Iterator[Finding]:
    """A type that is newer than podfit's table could meet any list but one of known names."""
    if pool.karpenter is None:
        return
    catalog = pool.machines.catalog
    stated = {key: label for key, label in pool.labels.items() if not label.added_by and label.known}
    empty = next((key for key, label in stated.items() if not label.values), None)
    names = [key for key, label in stated.items() if key.endswith(_NAMES_MACHINES) and not label.values.complement]
    if empty:
        reason = f"its requirements on {empty} contradict each other"
    elif catalog and not pool.machines.types and any(stated[key].values.values <= catalog.values(key) for key in names):
        reason = f"no machine type meets its requirements on {listed(sorted(catalog.keys & stated.keys()), 4)} at once"
    else:
        return
    yield Finding(
        f"{pool.meta} can make no node: {reason}",
        pool.machines_ref,
        pool.meta,
        advice="Widen or remove one of the requirements.",
    )
