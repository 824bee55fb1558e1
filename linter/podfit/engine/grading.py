"""Gives findings their level, places and fingerprint."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from podfit.model.findings import Doubt, Finding, Severity
from podfit.model.location import NOWHERE
from podfit.model.meta import Meta
from podfit.model.results import Place, Result, RuleText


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
        if subject and subject.unit.provisional and not any(doubt.kind == "values" for doubt in finding.doubts):
            finding = replace(finding, doubts=(*finding.doubts, Doubt("values", subject.unit.provisional)))
        at = subject.name_ref if subject and finding.at is NOWHERE else finding.at
        place = Place(at.span(), finding.label)
        level = self._level(rule, finding)
        lowered = level is Severity.ERROR and bool(finding.doubts)
        identity = "\0".join((rule.id, cluster, *(part or "" for part in (subject.id if subject else ())), finding.key))
        if (identity, place, finding.message, lowered) in self._seen:
            return None
        self._seen.add((identity, place, finding.message, lowered))
        repeat = self._repeats[identity]
        self._repeats[identity] += 1
        fingerprint = hashlib.sha256(f"{identity}\0{repeat}".encode(errors="backslashreplace")).hexdigest()[:32]
        self._by_subject.setdefault((rule.id, cluster, subject), fingerprint)
        related = (Place(ref.span(), message) for ref, message in finding.related if ref is not NOWHERE)
        finding = replace(finding, doubts=tuple(dict.fromkeys(finding.doubts)))
        mixed = level is Severity.WARNING and any(doubt.kind == "clusters" for doubt in finding.doubts)
        severity = Severity.WARNING if lowered else Severity.NOTE if mixed else level
        return Result(rule.id, severity, cluster, place, tuple(dict.fromkeys(related)), fingerprint, finding, lowered)

    def with_cause(self, result: Result) -> Result:
        if result.finding.cause is None:
            return result
        rule, subject = result.finding.cause
        return replace(result, caused_by=self._by_subject.get((rule, result.cluster, subject)))

    def _level(self, rule: RuleText, finding: Finding) -> Severity:
        """A configured level replaces the rule's default. A milder or graver case stays at least that mild or grave."""
        configured = self._levels.get(rule.id, rule.level)
        if finding.level is None or finding.level is rule.level:
            return configured
        return min(finding.level, configured) if finding.level < rule.level else max(finding.level, configured)
