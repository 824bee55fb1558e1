"""`check --base`: what a change introduces or worsens, and the line that does it."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from podfit.api.diff import Diff
from podfit.api.rule import Rule
from podfit.engine.check import contained, in_order, rules_for
from podfit.engine.coverage import undecided_in
from podfit.engine.grading import Grader, Past, regraded
from podfit.engine.project import Project
from podfit.engine.review.accounting import diff_of
from podfit.engine.review.base import NOTHING_COMPARED, Base, Checkout, read_base
from podfit.engine.review.blame import Blame
from podfit.engine.review.gate import in_baseline, silenced
from podfit.engine.review.matching import Introduced, introduced
from podfit.engine.review.new_doubts import new_doubts
from podfit.engine.review.old_doubts import OldDoubts, doubts_the_pools
from podfit.engine.review.pool_changes import pool_changes
from podfit.engine.review.reach import reach_changes
from podfit.engine.review.unanswered import unanswered
from podfit.engine.waivers import Waivers
from podfit.model.cluster import Cluster
from podfit.model.doubts import Doubt
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Coverage, Report, Result, Undecided
from podfit.model.reporting.wording import listed
from podfit.model.settings import Settings
from podfit.placement.change import Change
from podfit.placement.graph import Graph
from podfit.sources.git.changes import Changes
from podfit.sources.renderers.helm.advice import in_values_keys

_NO_WORKLOADS = (
    "No workload was found, so nothing could be found stranded. Add the workloads' folder to the paths, or take them "
    "from the cluster: kubectl get deployments,statefulsets -A -o yaml | podfit check - . --base REF"
)
_ELSEWHERE = "if a pool that is defined elsewhere takes it, list that pool under `pools:` in .podfit.yaml"


class _Comparison(NamedTuple):
    clusters: list[Change]
    results: list[Result]
    new: int
    """How many of the report's results are new."""
    unanswered: tuple[Doubt, ...]


def since(checkout: Checkout, project: Project, report: Report, baseline: Path | None = None) -> Report:
    """Narrows `report` to what is new or worse since the base. Raises `UsageError`."""
    base = read_base(checkout, project)
    clusters, results, new, unseen = _compared(base, project, report)
    hidden = list(
        silenced(base, project, results, lambda now, whole: _compared(read_base(checkout, now), now, whole).results)
    )
    if file := baseline or project.settings.baseline:
        hidden += in_baseline(base.changes, project.request.cwd / file, not (baseline or base.stated.baseline), results)
    compared = {change.now.name for change in clusters}
    wholly_new = [Change(Graph(Cluster()), now, frozenset()) for now in project.graphs if now.name not in compared]
    diff = diff_of(base.changes, project, clusters + wholly_new, report.coverage.skipped)
    results += _accounted(replace(diff, silenced=hidden), project, base, results)
    hints = _hints(report, *base.hints)
    pools = pool_changes(clusters)
    untouched = frozenset(_untouched(report.coverage, base, clusters, {each.cluster for each in pools}))
    return replace(
        report,
        results=in_order(results),
        known=report.known + len(report.results) - new,
        unanswered=unseen,
        changes=reach_changes(clusters),
        pool_changes=pools,
        coverage=replace(report.coverage, hints=hints, untouched=untouched),
    )


def unchanged(checkout: Checkout, project: Project, report: Report, same_as: str = "") -> Report:
    """For a change that alters nothing that podfit models. `same_as` names the base, if only prose differs."""
    coverage = report.coverage
    hints = _hints(report, *checkout.hints, *[NOTHING_COMPARED.format(same_as)] * bool(same_as))
    old: list[Doubt | Undecided | str] = [hint for each in project.summaries for hint in each.hints]
    coverage = replace(coverage, hints=hints, untouched=frozenset((*old, *coverage.skipped, *coverage.undecided)))
    return replace(report, results=(), known=len(report.results), without_base=report.results, coverage=coverage)


def _hints(report: Report, *more: str) -> tuple[str, ...]:
    is_empty = not (report.coverage.workloads or report.coverage.skipped)
    return *report.coverage.hints, *more, *[_NO_WORKLOADS] * is_empty


def _compared(base: Base, project: Project, report: Report) -> _Comparison:
    before = {graph.name: graph for graph in base.project.graphs}
    pairs = ((before[now.name], now) for now in project.graphs if now.name in before)
    clusters = [Change(then, now, new_doubts(then, now, base.changes)) for then, now in pairs]
    against_all = [_against_all(each, base.changes) for each in clusters]
    found = introduced(base, against_all, project, report.results)
    unseen = unanswered(base, project)
    # The finding about a failed program is old news only while the change keeps clear of its input.
    causes = {each.remedy.key for each in unseen if each.remedy} - {item.result.finding.key for item in found}
    found += [Introduced(result, None) for result in report.results if result.finding.key in causes]
    results = _without_idle_notes(list(_judged(base, project, against_all, found)))
    return _Comparison(clusters, results, len(found), unseen)


def _untouched(
    coverage: Coverage, base: Base, clusters: Sequence[Change], with_other_pools: Container[str]
) -> Iterator[Doubt | Undecided | str]:
    """What went unchecked at the base too, in files that the change leaves alone."""
    changed = {diff.name for diff in (*base.changes.edited, *base.changes.new)}
    summaries = base.project.summaries
    gone_over = {name for each in summaries for name in each.reached} - {
        one.file for each in summaries for one in each.skipped
    }
    yield from (each for each in coverage.skipped if each.file not in changed and each.file not in gone_over)
    yield from (hint for each in summaries for hint in each.hints)
    touched = {
        (change.now.name, workload.meta.id)
        for change in clusters
        for workload in change.now.workloads
        if workload.meta.ref.origin.file in changed or workload not in change.predecessors
    }
    old = {each for change in clusters if change.now.name in with_other_pools for each in undecided_in(change.then)}
    for each in coverage.undecided:
        if (each.cluster, each.object) not in touched and (each in old or each.cluster not in with_other_pools):
            yield each


def _against_all(change: Change, changes: Changes) -> Change:
    """Unassigned workloads are judged on the pools of every cluster."""
    then, now = change.then.borrowed, change.now.borrowed
    return Change(then, now, new_doubts(then, now, changes), is_borrowed=True) if then and now else change


def _judged(base: Base, project: Project, clusters: Sequence[Change], found: Sequence[Introduced]) -> Iterator[Result]:
    """The new findings, with those of the rules that compare, each at its level and at the line that causes it."""
    blame, compared = Blame(base, project), {change.now.name for change in clusters}
    grader, waivers = Grader(project.settings.levels), Waivers(project, date.today(), project.graphs)
    rules = rules_for(project.settings)
    yield from (blame.assign(item) for item in found if item.result.cluster not in compared)
    for change in clusters:
        cluster, old_doubts = change.now.name, OldDoubts(change)
        lost = [
            Introduced(result, None)
            for rule in rules.values()
            if rule.compare and grader.is_on(rule.text)
            for finding in contained(rule, rule.compare, change)
            if not change.is_borrowed or any(doubt.kind == "guess" for doubt in finding.doubts)
            if not waivers.covers(rule.id, cluster, finding) and (result := grader.result(rule.text, cluster, finding))
        ]
        own = _merged([item for item in found if item.result.cluster == cluster], lost)
        revised = (_revised(item, change, old_doubts, rules[item.result.rule], project.settings) for item in own)
        yield from blame.assign_all(change, list(revised))


def _accounted(diff: Diff, project: Project, base: Base, judged: Sequence[Result]) -> list[Result]:
    """The rules about coverage come last, to speak of what no other has."""
    as_before = replace(project.settings, levels=base.stated.levels, waivers=base.stated.waivers)
    rules, results = rules_for(project.settings), list[Result]()
    judged = [each for each in judged if (text := rules[each.rule].text).about != "coverage" and not text.repetitive]
    for rule in sorted(rules.values(), key=lambda rule: rule.text.about == "coverage"):
        # A change cannot switch off the rule that speaks of its own edits to the gate.
        settings = as_before if rule.text.about == "gate" else project.settings
        grader = Grader(settings.levels)
        if rule.account and grader.is_on(rule.text):
            waivers = Waivers(replace(project, settings=settings), date.today(), project.graphs)
            found = contained(rule, rule.account, replace(diff, results=(*judged, *results)))
            kept = (each for each in found if not waivers.covers(rule.id, *each))
            results += filter(None, (grader.result(rule.text, *each) for each in kept))
    return results


def _merged(found: Sequence[Introduced], lost: Sequence[Introduced]) -> list[Introduced]:
    """Where a rule speaks of the same object, its own finding wins, unless that is only a note."""

    def about(item: Introduced) -> object:
        return item.result.rule, item.result.finding.subject

    said = {about(item) for item in found if item.result.severity > Severity.NOTE}
    added = [item for item in lost if about(item) not in said]
    replaced = set(map(about, added))
    return [*(item for item in found if about(item) not in replaced), *added]


def _revised(item: Introduced, change: Change, old_doubts: OldDoubts, rule: Rule, settings: Settings) -> Introduced:
    # Other values may mend an object that is wrongly written, however well it did before.
    if rule.text.about == "form":
        return item
    finding = item.result.finding
    if rule.reword and (reworded := rule.reword(change, finding)) is not finding:
        finding = in_values_keys(reworded) if reworded.advice != finding.advice else reworded
    existed = finding.subject is None or finding.subject in change.former_metas
    past = Past(existed and not item.milder, old_doubts.cover(finding, item.milder))
    result = regraded(item.result, finding, rule.text, settings.levels, past)
    lines = _former_pools(change, result) or (_ELSEWHERE,) * (doubts_the_pools(finding) and not result.finding.doubts)
    finding = replace(result.finding, evidence=(*result.finding.evidence, *lines))
    strands = change.workload(finding.subject) in change.now.stranded
    return item._replace(result=replace(result, finding=finding, strands=strands))


def _former_pools(change: Change, result: Result) -> tuple[str, ...]:
    """Says what a stranded workload had, and how to declare a pool that podfit cannot see."""
    workload, now = change.workload(result.finding.subject), change.now
    if result.severity < Severity.ERROR or workload is None or workload in now.rejections:
        return ()
    if now.placements(workload) or workload.pod.has_gap("placement") or not (pools := change.former_pools(workload)):
        return ()
    return f"before this change it could land on {listed(pools, 3)}", _ELSEWHERE


def _without_idle_notes(results: Sequence[Result]) -> list[Result]:
    """None of the findings that a note explains may be left."""
    doubted = {(each.cluster, doubt.kind) for each in results if each.lowered for doubt in each.finding.doubts}
    return [each for each in results if not each.finding.explains or (each.cluster, each.finding.explains) in doubted]
