"""Moves a new finding to the changed line that caused it.

The cause is an edit without which the finding is gone, so it is found by undoing edits in the model and asking the rule
again. The edits nearest to the finding's own places are tried first, and settle it where no single edit is the cause.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from podfit.api.rule import Rule
from podfit.engine.check import rules_for
from podfit.engine.project import Project
from podfit.engine.review.base import Base
from podfit.engine.review.differences import Comparer, Difference
from podfit.engine.review.lines import CHANGED, Lines
from podfit.engine.review.matching import Introduced
from podfit.engine.review.suspects import Suspect, Trials, about, removal_of, suspects_of
from podfit.model.location import Span
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Place, Result
from podfit.model.reporting.wording import listed
from podfit.model.workloads import Workload
from podfit.placement.change import Change
from podfit.placement.graph import Graph
from podfit.placement.pairing import identity
from podfit.sources.renderers.helm.templates import TemplateOrigin

_MOST_SUSPECTS = 24
_VERSION_KEYS = ("version", "targetRevision")
_PARTS_OF_POOLS = {"labels": "labels", "taints": "taints", "size": "size", "machines": "machine types"}


class Blame:
    def __init__(self, base: Base, now: Project) -> None:
        self._base, self._now, self._lines = base, now, Lines(base.changes)

    def assign_all(self, change: Change, found: Sequence[Introduced]) -> list[Result]:
        """For the findings in one cluster."""
        if not found:
            return []
        rules = [self._rules[name] for name in sorted({item.result.rule for item in found})]
        search = _CauseSearch(change.then, change.now, self._lines, rules)
        # The number of trials is limited, so the gravest findings get them first.
        return [self.assign(item, search) for item in sorted(found, key=lambda item: -item.result.severity)]

    @cached_property
    def _rules(self) -> dict[str, Rule]:
        return rules_for(self._now.settings)

    def assign(self, item: Introduced, search: "_CauseSearch | None" = None) -> Result:
        result = item.result
        if result.finding.lost_pool:
            difference = removal_of(result.finding.lost_pool)
            result = replace(result, edit=f"Removing {result.finding.lost_pool}")
            return self._traced(result, difference, self._lines.removed(difference.then)) or result
        if self._is_only_the_charts(result) and (version := self._new_chart_version(result)):
            return replace(_moved(result, version), edit="The new version of the chart")
        cause = search.cause_of(item) if search and self._rules[result.rule].check else None
        if cause is not None and (traced := self._traced(result, cause.parts[0][2], cause.place)):
            return replace(traced, edit=_edit(*cause.parts[0]))
        place = next(filter(None, self._other_causes(result)), None)
        return _moved(result, place) if place else result

    def _traced(self, result: Result, difference: Difference, place: Place | None) -> Result | None:
        deleted = self._lines.deleted_file(difference)
        if place := place or (None if deleted and not difference.steps else self._lines.mentioning(difference)):
            return _moved(result, place, difference.now.span() if difference.now else None)
        if deleted:
            evidence = (*result.finding.evidence, f"this change deletes {deleted}")
            return replace(result, finding=replace(result.finding, evidence=evidence), deleted_file=deleted)
        return None

    def _other_causes(self, result: Result) -> Iterator[Place | None]:
        """The finding's own line, what the configuration says of its rule, and then its other places."""
        lines, today = self._lines, self._now.settings
        if lines.is_changed(result.place.span):
            yield result.place
        for policy in today.policies:
            if policy.data["id"] == result.rule:
                yield from (lines.added(policy.ref.child(key)) for key in ("require", "when", "severity", "for"))
        yield from (lines.added(ref) for rule, ref in today.rule_refs if rule == result.rule and "rules" in ref.path)
        for policy in self._base.project.settings.policies:
            if policy.data["id"] == result.rule:
                yield from (lines.removed(policy.ref.child(key)) for key in ("require", "when", "severity"))
        for rule, ref in self._base.project.settings.rule_refs:
            if rule == result.rule:
                yield lines.removed(ref if "rules" in ref.path else ref.parent)
        yield from (place for place in result.related if lines.is_changed(place.span))

    def _is_only_the_charts(self, result: Result) -> bool:
        return not any(self._lines.is_changed(place.span) for place in (result.place, *result.related))

    def _new_chart_version(self, result: Result) -> Place | None:
        origin = result.finding.subject and result.finding.subject.ref.origin
        if not (isinstance(origin, TemplateOrigin) and origin.release):
            return None
        beside = (each.child(key) for each in (origin.release, origin.release.parent) for key in _VERSION_KEYS)
        spans = (
            span for ref in beside if self._lines.is_changed(span := ref.span()) and str(ref.path[-1]) in span.text
        )
        return next((Place(span, "this version of the chart brings it") for span in spans), None)


def _edit(old: Any, new: Any, difference: Difference) -> str:
    if old is None or new is None:
        return f"{'Removing' if new is None else 'Adding'} {_named(old or new)}"
    field = str(difference.steps[0]) if difference.steps else ""
    if (
        isinstance(new, Pool)
        and field == "taints"
        and (added := [each for each in new.taints if each not in old.taints])
    ):
        return f"The new {'taint' if len(added) == 1 else 'taints'} {listed(added)} on {new}"
    part = _PARTS_OF_POOLS.get(field, "") if isinstance(new, Pool) else ""
    return f"The change to {f'the {part} of ' if part else ''}{_named(new)}"


def _named(item: Any) -> str:
    return str(item if isinstance(item, Pool) else item.meta)


def _moved(result: Result, cause: Place, field: Span | None = None) -> Result:
    """Puts the cause first among the places. If a related place is at the changed `field`, its caption is kept."""

    def is_there(place: Place) -> bool:
        return (place.span.file, place.span.line) == (cause.span.file, cause.span.line)

    if is_there(result.place) and cause.message in (CHANGED, result.place.message):
        return replace(result, blamed=True)
    alike = (place for place in result.related if is_there(place) or place.span == field)
    same = next(alike, None) if cause.message == CHANGED else None
    own = Place(result.place.span, result.place.message or "it shows here")
    related = (own, *(place for place in result.related if place not in (same, cause)))
    return replace(result, place=Place(cause.span, (same or cause).message), related=related, blamed=True)


class _CauseSearch:
    """Finds the edits that cause the new findings in one cluster."""

    def __init__(self, then: Graph, now: Graph, lines: Lines, rules: Sequence[Rule]) -> None:
        comparer = Comparer()
        self._trials = Trials(now, comparer, rules)
        self._from_readers = {id(finding) for finding in (*now.cluster.invalid, *now.cluster.unreadable)}
        self._suspects = sorted(suspects_of(then, now, comparer, lines), key=_distance)
        self._at: dict[tuple[str, int], list[Suspect]] = {}
        self._of: dict[object, list[Suspect]] = {}
        for suspect in self._suspects:
            for old, new, difference in suspect.parts:
                self._of.setdefault(identity((new or old).meta), []).append(suspect)
                for span in (suspect.place and suspect.place.span, difference.now and difference.around.span()):
                    if span:
                        self._at.setdefault((span.file, span.line), []).append(suspect)

    def cause_of(self, item: Introduced) -> Suspect | None:
        result, subject = item.result, item.result.finding.subject
        own = self._of.get(identity(subject), []) if subject else []
        is_new = any(old is None for suspect in own for old, _, _ in suspect.parts)
        if id(result.finding) in self._from_readers or (is_new and own[0].place):
            return None
        spans = [place.span for place in (result.place, *result.related)]
        near = [suspect for span in spans for suspect in self._at.get((span.file, span.line), ())]
        ranked = list(dict.fromkeys((*near, *own, *self._suspects[:_MOST_SUSPECTS])))[:_MOST_SUSPECTS]
        if found := next((suspect for suspect in ranked if self._cures(item, suspect)), None):
            return found
        # Several edits would each do it alone: the cause is the first whose undoing completes the cure.
        if len(ranked) > 1 and self._cures(item, *ranked):
            ends = range(2, len(ranked) + 1)
            return next((ranked[end - 1] for end in ends if self._cures(item, *ranked[:end])), None)
        return None

    def _cures(self, item: Introduced, *suspects: Suspect) -> bool:
        findings = self._trials.without(*suspects)
        if findings is None:
            return False
        remaining = findings.get(about(item.result.rule, item.result.finding), [])
        milder = item.milder.finding if item.milder else None
        return all(milder and _gist(each) == _gist(milder) != _gist(item.result.finding) for each in remaining)


def _gist(finding: Finding) -> object:
    return finding.message, finding.level, any(doubt.kind != "values" for doubt in finding.doubts)


def _distance(suspect: Suspect) -> tuple[int, bool]:
    """Pools bear on every workload, DaemonSets and policy objects on many, and other workloads on few."""
    old, new, _ = suspect.parts[0]
    item = new or old
    kind = 0 if isinstance(item, Pool) else 2 if isinstance(item, Workload) and not item.is_daemon else 1
    return kind, suspect.place is None
