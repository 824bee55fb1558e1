"""Whether the base had a finding's doubts too, and the workload did well there without what they may hide.

It works from a finding's doubts and subject alone, so it holds for every rule, a rule pack's too.
"""

from functools import cached_property

from podfit.engine.review.new_doubts import IMPLIED_BY_ABSENCE
from podfit.model.doubts import Doubt
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Result
from podfit.model.workloads import Workload
from podfit.placement.change import Change
from podfit.placement.explain.unseen_nodes import helpful_gaps, is_meant_for


def may_be_old(finding: Finding) -> bool:
    """A doubt that hides nothing is about the new state itself, such as an estimate that it comes close to."""
    return all(doubt.hides for doubt in finding.doubts)


class OldDoubts:
    def __init__(self, change: Change) -> None:
        self._change = change

    def cover(self, finding: Finding, at_base: Result | None) -> bool:
        """`at_base` is the same finding there, if the change only worsens it."""
        was_as_bad = at_base is not None and at_base.lowered and may_be_old(at_base.finding)
        if self._change.is_borrowed and finding.subject not in self._change.now.stranded_metas:
            return False
        if not finding.doubts or not may_be_old(finding) or was_as_bad:
            return False
        return any(self._is_no_excuse(finding, workload) for workload in self._harmed(finding))

    def _harmed(self, finding: Finding) -> list[Workload]:
        named = (self._change.workload(meta) for meta in (finding.subject, *finding.harms))
        budgets = self._change.now.budgets.items()
        selected = (member for budget, members in budgets if budget.meta is finding.subject for member in members)
        return [workload for workload in (*named, *selected) if workload is not None and not workload.is_switched_off]

    def _is_no_excuse(self, finding: Finding, workload: Workload) -> bool:
        if workload in self._change.predecessors:
            return self._was_sound(workload, finding) and all(
                self._was_there(each, workload) for each in finding.doubts
            )
        # A part of a release shows only once its values say something of it.
        was_unstated = workload.fragment and workload.meta.unit.name in self._old_releases
        return was_unstated and not _blanks(workload) and all(doubt.kind == "values" for doubt in finding.doubts)

    def _was_sound(self, workload: Workload, finding: Finding) -> bool:
        """Whether the base shows that it did well on what podfit could see, so that the unknown was not needed."""
        then, now, was = self._change.then, self._change.now, self._change.predecessors[workload]
        is_subject = workload.meta is finding.subject
        if workload in now.rejections or not now.pools:
            profiles = (gap for gap in helpful_gaps(then, was) if gap.cause == "fargate")
            if any(gap.selectors is not None for gap in profiles):
                return True
        if is_subject and (workload in now.stranded or was in then.stranded):
            return bool(self._change.former_pools(workload))
        if not doubts_the_pools(finding):
            return True
        count = then.count(was) if now.is_judged(workload) else None
        return bool(self._change.former_pools(workload)) and (count is None or count.at_best >= count.wanted)

    def _was_there(self, doubt: Doubt, workload: Workload) -> bool:
        then, now, was = self._change.then, self._change.now, self._change.predecessors[workload]
        if doubt.kind == "inventory":
            gaps = helpful_gaps(now, workload)
            if gaps and self._joins_unseen_pool(workload):
                return False
            # Hosts that only the deletion of the known ones makes room for are no sign that there are others.
            old_causes = {gap.cause for gap in then.cluster.inventory.doubts}
            meant = (gap for gap in gaps if gap.cause in old_causes or gap.cause not in IMPLIED_BY_ABSENCE)
            return self._change.new_doubts.isdisjoint(gaps) and not any(is_meant_for(gap, workload) for gap in meant)
        if doubt.kind == "values":
            own_is_new = workload.meta.unit.doubt and not was.meta.unit.doubt
            return doubt in self._old_values_doubts and not own_is_new and _blanks(workload) <= _blanks(was)
        if doubt.kind == "clusters":
            return bool(then.cluster.inventory.several_clusters)
        if doubt.kind == "pods":
            # A new affinity term may well be for pods that are deployed from elsewhere.
            return was.pod.affinity == workload.pod.affinity and not then.cluster.may_hide_objects()
        if doubt.kind == "guess":
            # That a workload which asked for nothing fitted some pool does not confirm whose workload it is.
            old, new = was.pod, workload.pod
            asks_the_same = old.requirements == new.requirements and old.requests == new.requests
            if asks_the_same or then.known_labels.selects_known_pool(old):
                return True
            return now.anywhere is not None and workload.meta in now.anywhere.stranded_metas
        return True

    def _joins_unseen_pool(self, workload: Workload) -> bool:
        """Whether it now selects what others at the base selected and no known pool had. They run somewhere."""
        then, was = self._change.then, self._change.predecessors[workload]
        wanted = set(workload.pod.requirements)
        if wanted <= set(was.pod.requirements) or then.known_labels.is_misspelt(workload.pod):
            return False
        unmatched = (other for other, obstacle in then.stranded.items() if obstacle == "labels")
        return any(wanted == set(other.pod.requirements) for other in unmatched)

    @cached_property
    def _old_releases(self) -> set[str]:
        """The units that the base knew only by their values."""
        then = self._change.then
        stated = {item.meta.unit.name for item in then.workloads if item.fragment}
        return stated | {each.subject for each in then.cluster.skipped if each.subject}

    @cached_property
    def _old_values_doubts(self) -> set[Doubt | None]:
        """Today's words for the doubt on each release that was in doubt at the base too."""
        return {new.unit.doubt for new, old in self._change.former_metas.items() if old.unit.doubt}


def doubts_the_pools(finding: Finding) -> bool:
    return any(doubt.hides_nodes for doubt in finding.doubts)


def _blanks(workload: Workload) -> int:
    """A selector with no value is most likely a default that the real values fill in."""
    return sum("" in requirement.values for requirement in workload.pod.requirements)
