from collections.abc import Iterator

from podfit.api import (
    ERROR,
    ORDER,
    Finding,
    Graph,
    Related,
    Repulsions,
    Rule,
    Workload,
    affinity_groups,
    describe,
    keys,
    listed,
    shortened,
)
from podfit_rules.helpers.examples import LIMITS, apart, documents, node, workload
from podfit_rules.helpers.neighbours.affinity_faults import affinity_faults, is_scheduled, left_pending, pool_names
from podfit_rules.helpers.neighbours.overflows import domain_lines, joint_doubts

TEXT = describe(
    "unsatisfiable-pod-affinity",
    ERROR,
    "Required pod affinity, anti-affinity or a hard spread cannot hold on any pool.",
    """
    A pod that must run beside another needs a node, or a zone, that both can reach and that holds both. Pods that must
    keep apart need enough domains between them. Pods that each wait for the other never start, nor does a pod with two
    affinity terms that no one pod can meet. And a hard spread or an affinity term refuses every node that lacks its
    topology key.

    A Job or a hook needs a domain beside the long-running workloads that it must keep away from. Hooks that run only
    before their release is installed, or after it is deleted, are exempt.

    On a small cluster whose Nodes are all known, podfit tries every order of scheduling: it is an error if none places
    all replicas, and a warning if only some do. Affinity to pods that no file defines is a warning.
    """,
    documents(
        node("node-1", "tier: web"),
        node("node-2", "tier: data"),
        workload("cache", "nodeSelector: {tier: data}", LIMITS),
        workload("web", "nodeSelector: {tier: web}\n" + apart("cache", "podAffinity"), LIMITS),
    ),
    ("nodeSelector: {tier: data}", "nodeSelector: {tier: web}"),
)


def check(graph: Graph) -> Iterator[Finding]:
    yield from (finding for finding, _ in affinity_faults(graph))
    pending = left_pending(graph)
    repulsions = Repulsions(graph, pending)
    for job in graph.judged:
        if job.is_batch and is_scheduled(job) and job not in pending and (others := repulsions.repellers(job)):
            yield from _job_shut_out(graph, job, others, repulsions) if job not in graph.stranded else ()


def _job_shut_out(graph: Graph, job: Workload, others: list[Workload], repulsions: Repulsions) -> Iterator[Finding]:
    if found := repulsions.domains_taken(job):
        term, others, always = found.term, list(found.taken), True
        evidence = (f"they reach {found.domains} between them", *domain_lines(found))
    elif outcome := affinity_groups.joint_outcome(graph, [job, *others]):
        term, always = affinity_groups.repulsions(graph, job, others[0])[0], outcome.always
        evidence = shortened([f"{member} can land on {pool_names(graph, member)}" for member in (job, *others)])
    else:
        return
    noun = "node" if term.topology_key == keys.HOSTNAME else term.topology_key
    yield Finding(
        f"{job} {'cannot' if always else 'may not'} start: anti-affinity keeps it away from {listed(others, 2)}, "
        f"whose pods {'take' if always else 'can take'} every {noun} that it reaches",
        term.ref,
        job.meta,
        label="keeps them apart",
        related=tuple(Related(member.floor_ref, f"{member} runs {member.floor}") for member in others[:3]),
        evidence=evidence,
        advice="Drop the term from the Job, or make it a preference."
        if any(term is own for own in job.pod.anti_affinity)
        else "Give the Job's pods labels that the term does not select.",
        doubts=joint_doubts(graph, [job, *others]) + (() if always else (ORDER,)),
    )


RULE = Rule(TEXT, check)
