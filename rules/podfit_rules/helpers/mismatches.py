"""Says once that a cluster's workloads and pools do not seem to belong together."""

from collections.abc import Sequence

from podfit.api import WARNING, Finding, Result, listed


def fold_mismatches(results: Sequence[Result]) -> tuple[Finding, Sequence[Result]] | None:
    doubted = (each for each in results if any(doubt.kind == "mismatch" for doubt in each.finding.doubts))
    group = [each for each in doubted if each.severity is WARNING and not each.blamed]
    return (_summary(group), group) if len(group) > 1 else None


def _summary(group: list[Result]) -> Finding:
    first = group[0].finding
    return Finding(
        f"{len(group)} pinned workloads match no pool, so their pools are probably not among the known ones",
        first.at,
        label="one of them",
        evidence=(first.message, f"the others: {listed((result.finding.subject for result in group[1:]), 6)}"),
        advice="Check the cluster's `paths` in .podfit.yaml, or add the missing pools under `pools:`. "
        "If the pools are right, set `inventory: complete` to see each finding.",
        level=WARNING,
        key="(mismatch)",
    )
