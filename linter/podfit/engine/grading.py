"""Gives findings their level, places and fingerprint. `grade` is the only place that raises or lowers a level."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from podfit.model.doubts import GUESSED
from podfit.model.location import NOWHERE
from podfit.model.meta import Meta
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import Place, Result, RuleText
from podfit.readers.exports.places import is_platforms_own
from podfit.sources.renderers.helm.advice import in_values_keys


class Past(NamedTuple):
    """What the base says of a new finding."""

    caused: bool = False
    """The change does this to an object that was there."""
    had_the_doubts: bool = False
    """The base had the same doubts, and the workload did well without what they may hide."""


class Grade(NamedTuple):
    severity: Severity
    lowered: bool
    """It would be an error but for its doubts."""
    finding: Finding
    """Without the doubts that no longer count."""


NO_PAST = Past()


def grade(finding: Finding, rule: RuleText, levels: Mapping[str, Severity], past: Past = NO_PAST) -> Grade:
    """The table in docs/verdicts.md."""
    is_raised = past.caused and finding.level_if_caused is not None and rule.id not in levels
    own = finding.level_if_caused if is_raised else finding.level
    harm = _harm(own, rule.level, levels.get(rule.id, finding.level_if_unset or rule.level))
    doubts, severity = finding.doubts, harm
    if not is_raised and (any(doubt.likely for doubt in doubts) or (finding.subject and is_platforms_own(finding))):
        harm = severity = min(harm, Severity.NOTE)
    elif past is NO_PAST and GUESSED in doubts and len(doubts) > 1:
        severity = min(harm, Severity.NOTE)
    elif harm is Severity.ERROR and doubts:
        severity = Severity.WARNING
    elif harm is Severity.WARNING and any(doubt.kind == "clusters" for doubt in doubts):
        severity = Severity.NOTE
    if past.had_the_doubts and severity < harm:
        lines = ["it could be scheduled before this change"] * any(doubt.kind == "values" for doubt in doubts)
        finding, severity = replace(finding, doubts=(), evidence=(*finding.evidence, *lines)), harm
    return Grade(severity, severity < harm is Severity.ERROR, _noting_cap(finding, rule, levels, severity))


def _harm(own: Severity | None, default: Severity, configured: Severity) -> Severity:
    """A configured level replaces the rule's default. A milder or graver case stays at least that mild or grave."""
    if own is None or own is default:
        return configured
    return min(own, configured) if own < default else max(own, configured)


class Grader:
    """Findings must come in a stable order: equal ones are told apart by counting."""

    def __init__(self, levels: Mapping[str, Severity]) -> None:
        self._levels = levels
        self._seen: set[tuple[object, ...]] = set()
        self._repeats: Counter[str] = Counter()
        self._by_subject: dict[tuple[str, str, Meta | None], str] = {}

    def is_on(self, rule: RuleText) -> bool:
        return self._levels.get(rule.id, rule.level) is not Severity.OFF

    def result(self, rule: RuleText, cluster: str, finding: Finding) -> Result | None:
        """None for a repeat, as when two overlays share the base that is at fault."""
        subject = finding.subject
        if subject and subject.unit.doubt and not any(doubt.kind == "values" for doubt in finding.doubts):
            finding = replace(finding, doubts=(*finding.doubts, subject.unit.doubt))
        finding = _with_fix_judged(replace(finding, doubts=tuple(dict.fromkeys(finding.doubts))), rule)
        at = subject.name_ref if subject and finding.at is NOWHERE else finding.at
        place = Place(at.span(), finding.label)
        severity, lowered, finding = grade(finding, rule, self._levels)
        if severity > Severity.NOTE and not rule.repetitive:
            finding = in_values_keys(finding)
        identity = "\0".join((rule.id, cluster, *(part or "" for part in (subject.id if subject else ())), finding.key))
        if (identity, place, finding.message, lowered) in self._seen:
            return None
        self._seen.add((identity, place, finding.message, lowered))
        repeat = self._repeats[identity]
        self._repeats[identity] += 1
        fingerprint = hashlib.sha256(f"{identity}\0{repeat}".encode(errors="backslashreplace")).hexdigest()[:32]
        self._by_subject.setdefault((rule.id, cluster, subject), fingerprint)
        return Result(rule.id, severity, cluster, place, _related(finding), fingerprint, finding, lowered)

    def with_cause(self, result: Result) -> Result:
        if result.finding.cause is None:
            return result
        rule, subject = result.finding.cause
        return replace(result, caused_by=self._by_subject.get((rule, result.cluster, subject)))


def regraded(result: Result, finding: Finding, rule: RuleText, levels: Mapping[str, Severity], past: Past) -> Result:
    """The same result, at the same place, in the light of the base."""
    severity, lowered, finding = grade(finding, rule, levels, past)
    return replace(result, severity=severity, related=_related(finding), finding=finding, lowered=lowered)


def _with_fix_judged(finding: Finding, rule: RuleText) -> Finding:
    """A fix is safe only if the line is certainly broken. With a doubt, or in a milder case, it may be working."""
    is_milder = finding.level is not None and finding.level < rule.level
    if finding.fix and finding.fix.safe and (finding.doubts or is_milder):
        return replace(finding, fix=replace(finding.fix, safe=False))
    return finding


def _noting_cap(finding: Finding, rule: RuleText, levels: Mapping[str, Severity], severity: Severity) -> Finding:
    """Says so where doubts keep a finding below the level that the user asked for."""
    if rule.id not in levels:
        return finding
    asked = f"the configuration sets {rule.id} to {levels[rule.id]}"
    evidence = tuple(line for line in finding.evidence if not line.startswith(asked))
    if finding.doubts and severity < levels[rule.id]:
        evidence += (f"{asked}, but this finding is not certain, which caps it at {severity}",)
    return replace(finding, evidence=evidence)


def _related(finding: Finding) -> tuple[Place, ...]:
    return tuple(dict.fromkeys(Place(ref.span(), message) for ref, message in finding.related if ref is not NOWHERE))
