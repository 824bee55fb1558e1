"""Pools that a change takes away without any rule noticing.

With no pool left in sight, nothing is judged. A file that a kustomization stops listing is still read, as a loose one.
Only the base shows that a workload had a pool and lost it.
"""

from collections.abc import Iterator
from datetime import date

from podfit.engine.grading import Grader
from podfit.engine.packs import installed_rules
from podfit.engine.project import Project
from podfit.engine.review.pairing import graph_pairs, pair_objects
from podfit.engine.waivers import Waivers
from podfit.model.findings import Doubt, Finding
from podfit.model.pools import Pool
from podfit.model.results import Result
from podfit.model.verdict import YES
from podfit.model.wording import listed
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph

_RULE = "unsatisfiable-affinity"
_ELSEWHERE = Doubt("inventory", "If the pools moved, add their new place to the paths, or pass a Node list.")
_LOOSE = Doubt("inventory", "Its file is still there, and something else may apply it.")


def left_without_pools(then: Project, now: Project) -> Iterator[tuple[Result, Pool]]:
    """Each with a pool of the base that it lost."""
    rule = installed_rules()[_RULE].text
    grader, waivers = Grader(now.settings.levels), Waivers(now, date.today())
    for old, graph in graph_pairs(then, now) if grader.is_on(rule) else ():
        for finding, lost in _in_cluster(old, graph):
            if not waivers.covers(_RULE, graph.name, finding) and (result := grader.grade(rule, graph.name, finding)):
                yield result, lost


def _in_cluster(then: Graph, now: Graph) -> Iterator[tuple[Finding, Pool]]:
    pools = ((then.pools[old], now.pools[new]) for new, old in pair_objects(then.pools, now.pools).items())
    unlisted = {new: old for old, new in pools if _is_unlisted(old, new)}
    # A pool file that no longer reads is reported as such.
    none_left = not now.pools and not any(each.hides_pools for each in {*now.cluster.skipped} - {*then.cluster.skipped})
    for new, old in pair_objects(then.workloads, now.workloads).items() if none_left or unlisted else ():
        was, workload = then.workloads[old], now.workloads[new]
        had = [placement.pool for placement in then.placements(was) if placement.verdict is YES]
        if not had or workload.is_daemon or workload.ceiling == 0:
            continue
        left = [placement.pool for placement in now.placements(workload)]
        if none_left and not now.is_judged(workload):
            doubts = () if now.cluster.settings.inventory == "complete" else (_ELSEWHERE,)
            yield _finding(workload, f"loses {listed(had, 3)}, and no node pool is left in sight", doubts), had[0]
        elif left and workload.meta.unit.rendered and all(pool in unlisted for pool in left):
            words = f"can land only on {listed(left, 3)}, which {unlisted[left[0]].meta.unit.name} no longer includes"
            yield _finding(workload, words, (_LOOSE,)), unlisted[left[0]]


def _is_unlisted(old: Pool, new: Pool) -> bool:
    return old.meta.unit.rendered and not new.meta.unit.rendered and old.ref.span().file == new.ref.span().file


def _finding(workload: Workload, words: str, doubts: tuple[Doubt, ...]) -> Finding:
    at = next((requirement.ref for requirement in workload.pod.requirements), workload.meta.name_ref)
    advice = "Bring the pool back, or give the workload another."
    message = f"{workload} {words}"
    return Finding(message, at, workload.meta, "it loses its pool", advice=advice, doubts=doubts, key="(vanished)")
