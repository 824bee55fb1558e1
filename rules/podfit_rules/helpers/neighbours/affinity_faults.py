"""The pods that pod affinity, anti-affinity or a missing topology key leaves Pending. Jobs are judged apart."""

from functools import lru_cache

from podfit.api import (
    NO,
    ORDER,
    YES,
    Doubt,
    Edit,
    Finding,
    Fix,
    Graph,
    PodTerm,
    Related,
    Workload,
    affinity_groups,
    is_slip,
    keys,
    listed,
    mixing_doubts,
    nearest,
    pool_doubts,
    refusal_lines,
    refusals,
    same_namespace,
    shortened,
    values_doubts,
)
from podfit_rules.helpers.neighbours.overflows import joint_doubts
from podfit_rules.helpers.operators import UnseenPods
from podfit_rules.helpers.refusing import distinct_places

_NONE_FIRST = "that waits for other pods in turn, so none can be first"


@lru_cache(maxsize=1)
def affinity_faults(graph: Graph) -> tuple[tuple[Finding, tuple[Workload, ...]], ...]:
    """Each finding, with the workloads that it is about."""
    unseen, waits = UnseenPods(graph), affinity_groups.AffinityWaits(graph, filter(is_scheduled, graph.workloads))
    alone: dict[Workload, Finding] = {}
    for item in graph.workloads:
        if graph.stranded.get(item) == "topology":
            alone[item] = _no_such_domain(graph, item)
        elif item.pod.affinity and item not in graph.stranded and is_scheduled(item):
            found = _no_target(graph, item, waits, unseen.may_host(item.meta))
            alone |= {item: found} if found else {}
    together = [
        (finding, tuple(group))
        for group in affinity_groups.groups(graph)
        if alone.keys().isdisjoint(group) and (finding := _too_few_domains(graph, group) or _by_search(graph, group))
    ]
    return (*((finding, (item,)) for item, finding in alone.items()), *together)


def left_pending(graph: Graph) -> set[Workload]:
    """Those of which not all pods can run, whatever the order of scheduling."""
    return {
        item
        for finding, members in affinity_faults(graph)
        if all(doubt.kind not in ("order", "unresolved", "pods") for doubt in finding.doubts)
        for item in members
    }


def is_scheduled(item: Workload) -> bool:
    return item.floor != 0 and not (item.pod.node_name or item.fragment or item.pod.has_gap("topology"))


def _no_such_domain(graph: Graph, item: Workload) -> Finding:
    refused = refusals(graph, item, graph.reach(item).selection.matches)
    node_set, blocker = next(
        (node_set, b) for node_set, blockers in refused.items() for b in blockers if b.kind in ("topology", "daemon")
    )
    key = next((term.topology_key for term in item.pod.keyed_terms if term.ref == blocker.at.parent), "")
    known = (*graph.known_labels.values, keys.HOSTNAME, keys.ZONE, keys.REGION)
    guess = nearest(key, known, 0.8) if key and key not in known else None
    return Finding(
        f"No pod of {item} can land: on {node_set}, {blocker.message}" + (f"; did you mean {guess}?" if guess else ""),
        blocker.at,
        item.meta,
        label="no eligible node meets this",
        related=distinct_places(refused),
        evidence=refusal_lines(refused),
        advice="Use a label that the nodes have."
        if key
        else "Narrow the term's selector, so that it leaves out the DaemonSet.",
        fix=Fix(f"use {guess}", (Edit("set", blocker.at, guess),), safe=is_slip(key, guess)) if guess else None,
        doubts=pool_doubts(graph, item),
    )


def _no_target(graph: Graph, item: Workload, waits: affinity_groups.AffinityWaits, hidden: bool) -> Finding | None:
    if clash := affinity_groups.clashing_terms(graph, item):
        return Finding(
            f"{item} must run beside one pod that meets both of two affinity terms, and no pod can",
            clash[1].ref,
            item.meta,
            label="no pod meets both",
            related=(Related(clash[0].ref, "the other term"),),
            advice="The scheduler counts only pods that meet every required term. Keep one, and make the other a "
            "preference.",
        )
    if item not in waits.targets:
        return None
    targets, term = waits.targets[item], item.pod.affinity[0]
    if not targets and not hidden and (elsewhere := _in_another_namespace(graph, item)):
        term, other = elsewhere
        return Finding(
            f"{item} must run beside pods with {term.selector}, but the term does not look in the namespace of {other}",
            term.ref,
            item.meta,
            label="picks no pod",
            related=(Related(other.meta.name_ref, "this one has the labels"),),
            advice=f"Name its namespace in the term:\nnamespaces: [{other.meta.namespace}]",
            doubts=mixing_doubts(graph, (item.meta, other.meta)) + values_doubts((other,)),
        )
    if not targets:
        return (
            None
            if hidden
            else Finding(
                f"{item} must run beside pods with {term.selector}, and no workload has them",
                term.ref,
                item.meta,
                label="picks no pod",
                advice="Mend the selector or its namespaces. A pod must meet every required term at once.",
                doubts=(Doubt("pods", "Those pods may be deployed from elsewhere."),),
            )
        )
    reasons = {}
    for target in targets:
        reasons[target] = _NONE_FIRST if target in waits.deadlocked else _why_not_beside(graph, item, target)
        if not reasons[target]:
            return None
    doubts = pool_doubts(graph, item, *(target for target in targets if graph.is_judged(target))) if graph.pools else ()
    doubts += values_doubts(targets)
    return Finding(
        f"{item} must run beside {listed(targets, 2, 'or')}, but {next(iter(reasons.values()))}",
        term.ref,
        item.meta,
        label="this cannot hold",
        related=tuple(
            Related(
                next((part.ref for part in target.pod.requirements), target.meta.name_ref), f"{target} is placed here"
            )
            for target in targets
        )[:3],
        evidence=shortened(
            [
                f"{member} can land on {pool_names(graph, member)}"
                for member in (item, *targets)
                if graph.is_judged(member)
            ]
        ),
        advice="Let both reach one pool, or make the term a preference.",
        doubts=doubts + (Doubt("unresolved", "Something that podfit could not read may run such pods too."),) * hidden,
    )


def _in_another_namespace(graph: Graph, item: Workload) -> tuple[PodTerm, Workload] | None:
    for term in item.pod.affinity:
        elsewhere = (
            other for other in graph.pod_index.matching(term.selector) if same_namespace(item.meta, other.meta) is NO
        )
        if not graph.peers.others(term, item) and (other := next(elsewhere, None)):
            return term, other
    return None


def pool_names(graph: Graph, item: Workload) -> str:
    return listed(pool.name for pool in graph.pools_of(item)) or "no pool"


def _why_not_beside(graph: Graph, item: Workload, target: Workload) -> str | None:
    apart_keys = {term.topology_key for term in affinity_groups.repulsions(graph, item, target)}
    for key in (term.topology_key for term in item.pod.affinity):
        domain = "node" if key == keys.HOSTNAME else key
        if key in apart_keys:
            return f"anti-affinity keeps the two from sharing a {domain}"
        judged = graph.is_judged(item) and graph.is_judged(target) and target not in graph.stranded
        if judged and not affinity_groups.may_share(graph, item, target, key):
            return f"no {domain} can take both"
    return None


def _too_few_domains(graph: Graph, group: list[Workload]) -> Finding | None:
    """Workloads that all repel each other need a domain each, or one for each pod if they repel their own too."""
    members, tried = set(group), set[tuple[Workload, PodTerm]]()
    for owner in group:
        for term in owner.pod.anti_affinity:
            key = term.topology_key
            if (owner, term) in tried or affinity_groups.count_domains(graph, [owner], key) is None:
                continue
            clique = _clique(graph, owner, term, members)
            tried.update((member, term) for member in clique)
            needs = {
                member: (member.floor or 1) if affinity_groups.repel(graph, member, member, key) else 1
                for member in clique
            }
            domains = affinity_groups.count_domains(graph, clique, key) if len(clique) > 1 else None
            if domains is not None and domains < sum(needs.values()):
                noun = "nodes" if key == keys.HOSTNAME else f"values of {key}"
                return Finding(
                    f"Anti-affinity between {listed(clique, 3)} needs "
                    f"{sum(needs.values())} {noun}, and they reach {domains}",
                    term.ref,
                    owner.meta,
                    label="keeps them apart",
                    related=tuple(
                        Related(member.floor_ref, f"{member} needs {needs[member]}") for member in clique[:4]
                    ),
                    evidence=shortened([f"{member} can land on {pool_names(graph, member)}" for member in clique]),
                    advice="Let them reach more, or make the term a preference.",
                    doubts=joint_doubts(graph, clique),
                    harms=tuple(member.meta for member in clique),
                )
    return None


def _clique(graph: Graph, owner: Workload, term: PodTerm, members: set[Workload]) -> list[Workload]:
    """Workloads that all repel each other. Those that share the term and are picked by it do so without a check."""
    plain = not (term.match_label_keys or term.mismatch_label_keys)
    sharing, rest = {owner.meta.id: owner}, list[Workload]()
    for other, verdict in graph.peers.others(term, owner).items():
        alike = other.meta.namespace == owner.meta.namespace is not None and not graph.overlays.excluded_variants(
            other.meta
        )
        shares = plain and alike and verdict is YES and term in other.pod.anti_affinity and other.meta.id not in sharing
        against = (owner, *rest) if shares else (*sharing.values(), *rest)
        if other in members and all(
            affinity_groups.repel(graph, other, member, term.topology_key) for member in against
        ):
            if shares:
                sharing[other.meta.id] = other
            else:
                rest.append(other)
    return [*sharing.values(), *rest]


def _by_search(graph: Graph, group: list[Workload]) -> Finding | None:
    found = affinity_groups.joint_outcome(graph, group)
    if found is None:
        return None
    short = [member for member, placed in found.placed.items() if placed < (member.floor or 0)]
    owner, term = next(
        (member, term)
        for member in (*short, *group)
        for term in member.pod.affinity + member.pod.anti_affinity
        if graph.peers.others(term, member)
    )
    return Finding(
        f"The rules between {listed(group, 3)} "
        f"{'leave' if found.always else 'can leave'} pods of {listed(short, 2)} Pending",
        term.ref,
        owner.meta,
        label="ties them together",
        related=tuple(Related(member.floor_ref, f"{member} runs {member.floor}") for member in group[:4]),
        evidence=tuple(
            f"at {'best' if found.always else 'worst'}, {placed} of {member.floor} of {member} land"
            for member, placed in found.placed.items()
        ),
        advice="Add nodes that they reach, or make the term a preference.",
        doubts=joint_doubts(graph, group) + (() if found.always else (ORDER,)),
        harms=tuple(member.meta for member in short),
    )
