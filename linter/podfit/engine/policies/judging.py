"""Runs one policy on one cluster."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from podfit.engine.policies.findings import breach, undecided
from podfit.engine.policies.inputs import placement_variable, pool_variable, workload_variable
from podfit.engine.policies.policy import Answer, Policy
from podfit.engine.policies.values import UNKNOWN_VARIABLE, Variable
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Undecided
from podfit.model.verdict import YES
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph


class Case(NamedTuple):
    """Something that a policy applies to, or may."""

    answer: Answer
    variables: Mapping[str, Variable]
    workload: Workload | None = None
    pool: Pool | None = None


def judge(policy: Policy, graph: Graph) -> Iterator[Finding | Undecided]:
    for group in cases_of(policy, graph):
        yield from (breach(policy, graph, *case[1:]) for case in group if case.answer is False)
        if open_cases := [case for case in group if isinstance(case.answer, str)]:
            _, _, workload, pool = open_cases[0]
            reasons = [(case.pool if workload else None, str(case.answer)) for case in open_cases]
            finding = undecided(policy, workload, pool, reasons)
            yield finding
            about = finding.subject.id if finding.subject else None
            yield Undecided(graph.name, about, f"policy {policy.id}: {reasons[0][1]}")


def cases_of(policy: Policy, graph: Graph) -> Iterator[Sequence[Case]]:
    """Grouped by workload, or by pool."""
    pools = {pool: pool_variable(graph, pool) for pool in graph.pools}
    if policy.subject == "pool":
        yield from (_cases(policy, {"pool": variable}, None, pool) for pool, variable in pools.items())
        return
    variable_of = cache(placement_variable)
    for workload in graph.workloads:
        own = workload_variable(graph, workload)
        anywhere = {"workload": own, "pool": UNKNOWN_VARIABLE, "placement": UNKNOWN_VARIABLE}
        if policy.subject == "workload":
            yield _cases(policy, {"workload": own}, workload, None)
        elif policy.when.on(anywhere) is False:
            continue
        elif reason := _why_unplaced(graph, workload):
            yield [Case(reason, anywhere, workload)]
        else:
            group = []
            for placement in graph.placements(workload):
                variables = {"workload": own, "pool": pools[placement.pool], "placement": variable_of(placement)}
                group += _cases(policy, variables, workload, placement.pool, sure=placement.verdict is YES)
            yield group


def _cases(
    policy: Policy,
    variables: Mapping[str, Variable],
    workload: Workload | None,
    pool: Pool | None,
    *,
    sure: bool = True,
) -> list[Case]:
    """None if the policy does not apply. What meets `require` passes, whether or not `when` can be told."""
    applies = policy.when.on(variables)
    if applies is False:
        return []
    answer = policy.require.on(variables) if sure else "whether it can land there is unknown"
    return [Case(applies if answer is False and applies is not True else answer, variables, workload, pool)]


def _why_unplaced(graph: Graph, workload: Workload) -> str | None:
    if workload in graph.rejections:
        return None
    if not graph.is_judged(workload):
        return next((gap.reason for gap in workload.pod.gaps if gap.aspect == "placement"), "no node pool was found")
    if not graph.placements(workload) and not graph.cluster.inventory.complete:
        return "no known pool takes it, so it may run on one that podfit cannot see"
    return None
