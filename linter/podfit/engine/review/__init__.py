"""`check --base`: what a change introduces or worsens, and the line that does it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from podfit.engine.check import in_order
from podfit.engine.grading import Grader, regraded
from podfit.engine.project import Project
from podfit.engine.review.base import Base, Checkout, read_base
from podfit.engine.review.blame import Blame
from podfit.engine.review.lifting import Lifter
from podfit.engine.review.losses import losses
from podfit.engine.review.matching import Introduced, introduced
from podfit.engine.review.reach import reach_changes
from podfit.engine.review.renames import with_new_name
from podfit.engine.review.sides import Sides, sides_of
from podfit.engine.review.unanswered import unanswered
from podfit.engine.waivers import Waivers
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result, RuleText
from podfit.model.settings import Settings

_NO_WORKLOADS = (
    "No workload is in sight, so nothing could be found stranded. Add the workloads' folder to the paths, or take them "
    "from the cluster: kubectl get deployments,statefulsets -A -o yaml | podfit check - . --base REF"
)


def since(checkout: Checkout, project: Project, report: Report) -> Report:
    """Narrows `report` to what is new or worse since the base. Raises `UsageError`."""
    base = read_base(checkout, project)
    clusters = list(sides_of(base.project, project))
    found = introduced(base, clusters, project, report.results)
    unseen = unanswered(base, project)
    # The finding about a failed program is old news only while the change keeps clear of its input.
    causes = {each.remedy.key for each in unseen if each.remedy} - {item.result.finding.key for item in found}
    found += [Introduced(result, None) for result in report.results if result.finding.key in causes]
    results = _without_idle_notes(list(_judged(base, project, report, clusters, found)))
    hints = base.hints if report.coverage.workloads or report.coverage.skipped else (*base.hints, _NO_WORKLOADS)
    return replace(
        report,
        results=in_order(results),
        known=report.known + len(report.results) - len(found),
        unanswered=unseen,
        changes=reach_changes(clusters),
        coverage=replace(report.coverage, hints=report.coverage.hints + hints),
    )


def _judged(
    base: Base, project: Project, report: Report, clusters: Sequence[Sides], found: Sequence[Introduced]
) -> Iterator[Result]:
    """The new findings and the losses, each at its level under the change and at the line that causes it."""
    blame, compared = Blame(base, project), {sides.now.name for sides in clusters}
    grader, waivers = Grader(project.settings.levels), Waivers(project, date.today(), project.graphs)
    yield from (blame.assign(item) for item in found if item.result.cluster not in compared)
    for sides in clusters:
        cluster, lifter = sides.now.name, Lifter(sides, base.changes)
        lost = [
            Introduced(result, None, removed)
            for rule, finding, removed in losses(sides, lifter)
            if grader.is_on(report.rules[rule]) and not waivers.covers(rule, cluster, finding)
            if (result := grader.grade(report.rules[rule], cluster, finding))
        ]
        own = _merged([item for item in found if item.result.cluster == cluster], lost)
        revised = (_revised(item, sides, lifter, report.rules[item.result.rule], project.settings) for item in own)
        yield from blame.assign_all(sides, list(revised))


def _merged(found: Sequence[Introduced], lost: Sequence[Introduced]) -> list[Introduced]:
    """Where a rule speaks of the same object, its own finding wins, unless that is only a note."""

    def about(item: Introduced) -> object:
        return item.result.rule, item.result.finding.subject

    said = {about(item) for item in found if item.result.severity > Severity.NOTE}
    added = [item for item in lost if about(item) not in said]
    replaced = set(map(about, added))
    return [*(item for item in found if about(item) not in replaced), *added]


def _revised(item: Introduced, sides: Sides, lifter: Lifter, rule: RuleText, settings: Settings) -> Introduced:
    """With what the base adds: which doubts are no excuse, the pools that the workload had, and their new names."""
    result, levels = item.result, settings.levels
    # These say that an object is wrongly written, which other values may mend, and not that it lost anything.
    if rule.id == "invalid-object" or any(policy.data["id"] == rule.id for policy in settings.policies):
        return item
    finding = result.finding
    existed = finding.subject is None or finding.subject in sides.former_metas
    if finding.level_if_caused and rule.id not in levels and not item.milder and existed:
        result = regraded(result, replace(finding, level=finding.level_if_caused), rule, levels)
    lifted = lifter.without_old_doubts(result.finding, item.milder)
    if lifted and (graver := regraded(result, lifted, rule, levels)).severity > result.severity:
        result = graver
    if result.severity is Severity.ERROR:
        result = regraded(result, lifter.with_former_pools(result.finding), rule, levels)
    if rule.id == "unsatisfiable-affinity":
        result = regraded(result, with_new_name(result.finding, sides), rule, levels)
    return item._replace(result=result)


def _without_idle_notes(results: Sequence[Result]) -> list[Result]:
    """The note on a partial inventory is about findings that it lowers, and none of those may be left."""
    doubted = {
        result.cluster
        for result in results
        if result.lowered and any(doubt.kind == "inventory" for doubt in result.finding.doubts)
    }
    return [result for result in results if result.rule != "incomplete-inventory" or result.cluster in doubted]
