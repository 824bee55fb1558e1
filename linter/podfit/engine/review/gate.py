"""What a change would be told if it had left the gate as it was."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from podfit.api.diff import Silenced
from podfit.engine.check import check, rules_for
from podfit.engine.project import Project, read_project
from podfit.engine.review.base import Base
from podfit.engine.review.lines import Lines
from podfit.engine.waivers import ANNOTATION, Waivers
from podfit.model.location import Span
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report, Result
from podfit.model.settings import ClusterSettings, Settings, Waiver
from podfit.sources.git.changes import Changes

Reviewer = Callable[[Project, Report], Sequence[Result]]


def silenced(base: Base, now: Project, results: Sequence[Result], review: Reviewer) -> Iterator[Silenced]:
    """The findings that the change brings, and that its own edits to the configuration or annotations hide."""
    lines = Lines(base.changes)
    annotations = _new_annotations(base.changes, now, lines)
    former = replace(_former_gate(now.settings, base), unheeded=frozenset(each.ref.span() for each in annotations))
    if _gist(former) == _gist(now.settings):
        return
    strict = read_project(now.request, former)
    levels = {each.fingerprint: each.severity for each in results}
    for result in review(strict, check(strict)):
        if result.severity > levels.get(result.fingerprint, Severity.NOTE):
            yield _how(result, now, strict, lines)


def in_baseline(changes: Changes, file: Path, is_new: bool, results: Sequence[Result]) -> Iterator[Silenced]:
    """Those that the change lists in the baseline."""
    diff = changes.diff(changes.workspace.name(file))
    numbers = range(1, len(diff.new) + 1) if is_new else [number for hunk in diff.hunks for number in hunk.added]
    for result in (each for each in results if each.severity > Severity.NOTE):
        if number := next((each for each in numbers if result.fingerprint in diff.new[each - 1]), None):
            yield Silenced(result, "a baseline entry", Span(diff.name, number))


def _former_gate(today: Settings, base: Base) -> Settings:
    then = base.stated
    policies = {each.data["id"]: each for each in (*today.policies, *then.policies)}
    clusters = {each.name: each for each in today.clusters}
    covered = [path for each in today.clusters for path in each.paths or (today.root,)]
    for cluster in (_today(each, base.changes) for each in then.clusters):
        dropped = [path for path in cluster.paths if not any(map(path.is_relative_to, covered))]
        if dropped := [path for path in dropped if os.path.lexists(path)]:
            kept = clusters.get(cluster.name)
            clusters[cluster.name] = replace(kept, paths=(*kept.paths, *dropped)) if kept else cluster
    return replace(
        today,
        levels=then.levels,
        waivers=then.waivers,
        exclude=then.exclude,
        policies=tuple(policies.values()),
        clusters=tuple(clusters.values()),
    )


def _today(cluster: ClusterSettings, changes: Changes) -> ClusterSettings:
    root = changes.workspace.root

    def moved(*paths: Path) -> tuple[Path, ...]:
        copy = changes.at_base(root)
        return tuple(root / path.relative_to(copy) if path.is_relative_to(copy) else path for path in paths)

    values = {moved(chart)[0]: moved(*files) for chart, files in cluster.helm_values.items()}
    return replace(cluster, paths=moved(*cluster.paths), var_files=moved(*cluster.var_files), helm_values=values)


def _gist(settings: Settings) -> object:
    waivers = {(each.rule, each.object, each.cluster, each.file, each.until) for each in settings.waivers}
    policies, paths = [each.data for each in settings.policies], [each.paths for each in settings.clusters]
    return dict(settings.levels), waivers, settings.exclude, policies, paths, settings.unheeded


def _new_annotations(changes: Changes, now: Project, lines: Lines) -> list[Waiver]:
    if not any(ANNOTATION in line for diff in (*changes.edited, *changes.new) for line in diff.new):
        return []
    waivers = Waivers(now, date.today(), now.graphs)
    return [
        use.waiver for graph in now.graphs for use in waivers.record(graph).annotations if lines.added(use.waiver.ref)
    ]


def _how(result: Result, now: Project, strict: Project, lines: Lines) -> Silenced:
    today, rule = now.settings, result.rule
    waivers = Waivers(now, date.today(), strict.graphs).covering(rule, result.cluster, result.finding)
    if waiver := next(iter(waivers), None):
        return Silenced(result, "a waiver", waiver.ref.span(), waiver.reason)
    level = next((ref for name, ref in today.rule_refs if name == rule and "rules" in ref.path), None)
    if level and today.levels[rule] < result.severity and lines.added(level):
        return Silenced(result, f"the level {today.levels[rule]}", level.span())
    diff = lines.changes.diff(today.file) if today.file else None
    place = Span(diff.name, max(min(diff.hunks[0].added.start, len(diff.new)), 1)) if diff and diff.hunks else None
    if rule not in rules_for(today) or any(each.data["id"] == rule for each in today.policies):
        how = "an edit to the policy"
    elif today.levels.get(rule) != strict.settings.levels.get(rule):
        how = "a lower level"
    else:
        how = "an exclusion" if today.exclude != strict.settings.exclude else "a dropped path"
    return Silenced(result, how, place or result.place.span)
