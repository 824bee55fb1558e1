"""A change answers for what it breaks: a doubt that stood on both sides of it no longer lowers a finding.

It works from a finding's doubts and subject alone, so it holds for every rule, a rule pack's too.
"""

from dataclasses import replace
from functools import cached_property
from itertools import chain

from podfit.engine.review.sides import Sides
from podfit.model.doubts import Doubt
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Result
from podfit.model.reporting.wording import listed
from podfit.model.workloads import Workload
from podfit.placement.explain.unseen_nodes import helpful_gaps, is_meant_for
from podfit.placement.graph import Graph
from podfit.sources.git.changes import Changes, FileDiff

_ABOUT_POOLS = ("inventory", "mismatch")
_LIFTABLE = (*_ABOUT_POOLS, "values", "clusters", "guess", "pods")
"""The others are about the new state itself: an estimate that it comes close to, or the scheduler's choices."""
_IMPLIED_BY_ABSENCE = ("no-pools", "karpenter-hosts", "joined-cluster")
"""Deleting pools brings these gaps about, and they name nothing that could take the pools' place."""
_ELSEWHERE = "if a pool that is defined elsewhere takes it, list that pool under `pools:` in .podfit.yaml"


def is_liftable(finding: Finding) -> bool:
    return all(doubt.kind in _LIFTABLE for doubt in finding.doubts)


class Lifter:
    def __init__(self, sides: Sides, changes: Changes) -> None:
        self._sides, self._changes = sides, changes

    def without_old_doubts(self, finding: Finding, at_base: Result | None) -> Finding | None:
        """None if some doubt still counts. `at_base` is the same finding there, if the change only worsens it."""
        was_as_bad = at_base is not None and at_base.lowered and is_liftable(at_base.finding)
        if not finding.doubts or not is_liftable(finding) or was_as_bad:
            return None
        for workload in self._harmed(finding):
            if self._is_no_excuse(finding, workload):
                reasons = dict.fromkeys(doubt.reason for doubt in finding.doubts if doubt.kind == "values")
                lines = (f"a doubt that is older than this change does not count: {reason}" for reason in reasons)
                evidence = (*finding.evidence, *lines)
                if not self._is_stranded(workload) and _doubts_the_pools(finding):
                    evidence += (_ELSEWHERE,)
                return replace(finding, doubts=(), evidence=evidence)
        return None

    def with_former_pools(self, finding: Finding) -> Finding:
        """Says what a stranded workload had, and how to declare a pool that podfit cannot see."""
        workload = self._sides.workload(finding.subject)
        if workload is None or not self._is_stranded(workload) or not (pools := self._sides.former_pools(workload)):
            return finding
        had = f"before this change it could land on {listed(pools, 3)}"
        return replace(finding, evidence=(*finding.evidence, had, _ELSEWHERE))

    def _is_stranded(self, workload: Workload) -> bool:
        now = self._sides.now
        return workload not in now.rejections and not now.placements(workload) and not workload.pod.has_gap("placement")

    def _harmed(self, finding: Finding) -> list[Workload]:
        named = (self._sides.workload(meta) for meta in (finding.subject, *finding.harms))
        budgets = self._sides.now.budgets.items()
        selected = (member for budget, members in budgets if budget.meta is finding.subject for member in members)
        return [workload for workload in (*named, *selected) if workload is not None and not workload.is_switched_off]

    def _is_no_excuse(self, finding: Finding, workload: Workload) -> bool:
        if workload in self._sides.predecessors:
            return self._was_sound(workload, finding) and all(self._stood(each, workload) for each in finding.doubts)
        # A part of a release comes into sight only once its values say something of it.
        was_unstated = workload.fragment and workload.meta.unit.name in self._old_releases
        return was_unstated and not _blanks(workload) and all(doubt.kind == "values" for doubt in finding.doubts)

    def _was_sound(self, workload: Workload, finding: Finding) -> bool:
        """Whether the base shows that it did well on what podfit could see, so that the unknown was not needed."""
        then, now, was = self._sides.then, self._sides.now, self._sides.predecessors[workload]
        is_subject = workload.meta is finding.subject
        if workload in now.rejections or not now.pools:
            profiles = (gap for gap in helpful_gaps(then, was) if gap.cause == "fargate")
            if any(gap.selectors is not None for gap in profiles):
                return True
        if is_subject and (workload in now.stranded or was in then.stranded):
            return bool(self._sides.former_pools(workload))
        if not _doubts_the_pools(finding):
            return True
        count = then.count(was) if now.is_judged(workload) else None
        return bool(self._sides.former_pools(workload)) and (count is None or count.at_best >= count.wanted)

    def _stood(self, doubt: Doubt, workload: Workload) -> bool:
        then, now, was = self._sides.then, self._sides.now, self._sides.predecessors[workload]
        if doubt.kind == "inventory":
            gaps = helpful_gaps(now, workload)
            if gaps and self._joins_unseen_pool(workload):
                return False
            # Hosts that only the deletion of the known ones makes room for are no sign that there are others.
            old_kinds = {gap.cause for gap in then.cluster.inventory.doubts}
            meant = (gap for gap in gaps if gap.cause in old_kinds or gap.cause not in _IMPLIED_BY_ABSENCE)
            return self.new_gaps.isdisjoint(gaps) and not any(is_meant_for(gap, workload) for gap in meant)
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
            return asks_the_same or then.known_labels.selects_known_pool(old)
        return True

    def _joins_unseen_pool(self, workload: Workload) -> bool:
        """Whether it now selects what others at the base selected and no known pool had. They run somewhere."""
        then, was = self._sides.then, self._sides.predecessors[workload]
        wanted = set(workload.pod.requirements)
        if wanted <= set(was.pod.requirements) or then.known_labels.is_misspelt(workload.pod):
            return False
        unmatched = (other for other, obstacle in then.stranded.items() if obstacle == "labels")
        return any(wanted == set(other.pod.requirements) for other in unmatched)

    @cached_property
    def new_gaps(self) -> set[Doubt]:
        """Those that the change itself brings."""
        then, now = self._sides.then, self._sides.now
        before = {self._renamed(gap) for gap in then.cluster.inventory.doubts}
        had_karpenter = any(pool.karpenter for pool in then.pools)
        pool_files = {pool.ref.span().file for pool in (*then.pools, *now.pools)}
        old_groups = {value for values in then.known_labels.values.values() for value in values}

        def is_new(gap: Doubt) -> bool:
            if gap.cause in _IMPLIED_BY_ABSENCE or (gap.cause == "karpenter-pools" and had_karpenter):
                return False
            if gap.cause == "node-group":
                return gap.subject not in old_groups
            if gap.cause == "unread-file":
                edited, held_pools = _changes_meaning(self._changes.diff(gap.file)), gap.file in pool_files
                # A missing pool may have moved into an edited file. An unedited pool file was only unlisted.
                if edited and held_pools:
                    return self._may_hide_a_moved_pool(gap.file)
                if edited or held_pools:
                    return edited
            return (gap.cause, gap.file or gap.subject or gap.reason, gap.selectors) not in before

        return set(filter(is_new, now.cluster.inventory.doubts))

    def _may_hide_a_moved_pool(self, file: str) -> bool:
        """For a file that is read in part: more of it is unread now, or it lost a pool and gained other lines."""
        then, now = self._sides.then, self._sides.now
        had, has = (sum(pool.ref.span().file == file for pool in graph.pools) for graph in (then, now))
        gained_lines = any(hunk.added for hunk in self._changes.diff(file).hunks)
        return (has < had and gained_lines) or not _unread_parts(now, file) <= _unread_parts(then, file)

    def _renamed(self, gap: Doubt) -> tuple[object, ...]:
        """What tells a gap of the base from others, with today's file names."""
        words = gap.file or gap.subject or gap.reason
        for new, old in self._changes.renames.items():
            words = words.replace(old, new)
        return gap.cause, words, gap.selectors

    @cached_property
    def _old_releases(self) -> set[str]:
        """The units that the base knew only by their values."""
        then = self._sides.then
        stated = {item.meta.unit.name for item in then.workloads if item.fragment}
        return stated | {each.subject for each in then.cluster.skipped if each.subject}

    @cached_property
    def _old_values_doubts(self) -> set[Doubt | None]:
        """Today's words for the doubt on each release that was in doubt at the base too."""
        return {new.unit.doubt for new, old in self._sides.former_metas.items() if old.unit.doubt}


def _changes_meaning(diff: FileDiff) -> bool:
    sides = ((diff.old, hunk.removed) for hunk in diff.hunks), ((diff.new, hunk.added) for hunk in diff.hunks)
    lines = (text[number - 1].strip() for text, numbers in chain(*sides) for number in numbers)
    return any(line and not line.startswith(("#", "//")) for line in lines)


def _unread_parts(graph: Graph, file: str) -> set[str]:
    return {each.reason for each in graph.cluster.skipped if each.file == file and each.hides_nodes}


def _doubts_the_pools(finding: Finding) -> bool:
    return any(doubt.kind in _ABOUT_POOLS for doubt in finding.doubts)


def _blanks(workload: Workload) -> int:
    """A selector with no value is most likely a default that the real values fill in."""
    return sum("" in requirement.values for requirement in workload.pod.requirements)
