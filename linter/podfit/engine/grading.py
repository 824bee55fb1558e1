"""Gives findings their level, places and fingerprint."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from podfit.model.location import NOWHERE
from podfit.model.meta import Meta
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import Place, Result, RuleText


class Grader:
    """Findings must come in a stable order: equal ones are told apart by counting."""

    def __init__(self, levels: Mapping[str, Severity]) -> None:
        self._levels = levels
        self._seen: set[tuple[object, ...]] = set()
        self._repeats: Counter[str] = Counter()
        self._by_subject: dict[tuple[str, str, Meta | None], str] = {}

    def is_on(self, rule: RuleText) -> bool:
        return self._levels.get(rule.id, rule.level) is not Severity.OFF

    def grade(self, rule: RuleText, cluster: str, finding: Finding) -> Result | None:
        """None for a repeat, as when two overlays share the base that is at fault."""
        subject = finding.subject
        if subject and subject.unit.doubt and not any(doubt.kind == "values" for doubt in finding.doubts):
            finding = replace(finding, doubts=(*finding.doubts, subject.unit.doubt))
        finding = _with_fix_judged(finding, rule)
        at = subject.name_ref if subject and finding.at is NOWHERE else finding.at
        place = Place(at.span(), finding.label)
        severity, lowered = _severity(rule, finding, self._levels)
        identity = "\0".join((rule.id, cluster, *(part or "" for part in (subject.id if subject else ())), finding.key))
        if (identity, place, finding.message, lowered) in self._seen:
            return None
        self._seen.add((identity, place, finding.message, lowered))
        repeat = self._repeats[identity]
        self._repeats[identity] += 1
        fingerprint = hashlib.sha256(f"{identity}\0{repeat}".encode(errors="backslashreplace")).hexdigest()[:32]
        self._by_subject.setdefault((rule.id, cluster, subject), fingerprint)
        finding = _noting_cap(replace(finding, doubts=tuple(dict.fromkeys(finding.doubts))), rule, self._levels)
        return Result(rule.id, severity, cluster, place, _related(finding), fingerprint, finding, lowered)

    def with_cause(self, result: Result) -> Result:
        if result.finding.cause is None:
            return result
        rule, subject = result.finding.cause
        return replace(result, caused_by=self._by_subject.get((rule, result.cluster, subject)))


def regraded(result: Result, finding: Finding, rule: RuleText, levels: Mapping[str, Severity]) -> Result:
    """The same result, at the same place, for a revised finding."""
    if finding is result.finding:
        return result
    severity, lowered = _severity(rule, finding, levels)
    finding = _noting_cap(finding, rule, levels)
    return replace(result, severity=severity, related=_related(finding), finding=finding, lowered=lowered)


def _with_fix_judged(finding: Finding, rule: RuleText) -> Finding:
    """A fix is safe only if the line is certainly broken. With a doubt, or in a milder case, it may be working."""
    is_milder = finding.level is not None and finding.level < rule.level
    if finding.fix and finding.fix.safe and (finding.doubts or is_milder):
        return replace(finding, fix=replace(finding.fix, safe=False))
    return finding


def _severity(rule: RuleText, finding: Finding, levels: Mapping[str, Severity]) -> tuple[Severity, bool]:
    """Also whether it would be an error but for its doubts."""
    level = configured = levels.get(rule.id, rule.level)
    # A configured level replaces the rule's default. A milder or graver case stays at least that mild or grave.
    if finding.level is not None and finding.level is not rule.level:
        level = min(finding.level, configured) if finding.level < rule.level else max(finding.level, configured)
    if level is Severity.ERROR and finding.doubts:
        return Severity.WARNING, True
    if level is Severity.WARNING and any(doubt.kind == "clusters" for doubt in finding.doubts):
        return Severity.NOTE, False
    return level, False


def _noting_cap(finding: Finding, rule: RuleText, levels: Mapping[str, Severity]) -> Finding:
    """Says so where doubts keep a finding below the level that the user asked for."""
    if rule.id not in levels:
        return finding
    severity, _ = _severity(rule, finding, levels)
    asked = f"the configuration sets {rule.id} to {levels[rule.id]}"
    evidence = tuple(line for line in finding.evidence if not line.startswith(asked))
    if finding.doubts and severity < levels[rule.id]:
        evidence += (f"{asked}, but this finding is not certain, which caps it at {severity}",)
    return replace(finding, evidence=evidence)


def _related(finding: Finding) -> tuple[Place, ...]:
    return tuple(dict.fromkeys(Place(ref.span(), message) for ref, message in finding.related if ref is not NOWHERE))
