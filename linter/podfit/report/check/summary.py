"""What a run's last lines say: totals, changes of reach, and coverage. Plain text, for each format to escape."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from podfit.model.grouping import grouped
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Coverage, Report
from podfit.model.reporting.wording import counted, listed

MOST_LINES = 10
_MOST_REASONS = 5
_ENDING_WORDS = 4


def totals(report: Report) -> str:
    """`2 errors, 1 note (3 waived)`."""
    levels = Counter(result.severity for result in report.results)
    found = ", ".join(counted(levels[level], str(level)) for level in sorted(levels, reverse=True))
    left_out = ((report.waived, "waived"), (report.known, "already known"))
    aside = ", ".join(f"{number} {why}" for number, why in left_out if number)
    return (found or ("no new findings" if report.known else "no findings")) + (f" ({aside})" if aside else "")


def coverage_line(coverage: Coverage) -> str:
    """`1 cluster, 2 pools, 5 workloads; 1 file skipped`."""
    sizes = ((coverage.clusters, "cluster"), (coverage.pools, "pool"), (coverage.workloads, "workload"))
    parts = [", ".join(counted(*size) for size in sizes)]
    if coverage.partial:
        parts.append("partial inventory" + (f" in {listed(coverage.partial)}" if coverage.clusters > 1 else ""))
    if coverage.skipped:
        parts.append(f"{counted(len({each.file for each in coverage.skipped}), 'file')} skipped")
    if coverage.undecided:
        parts.append(f"{len(coverage.undecided)} undecided")
    return "; ".join(parts)


def coverage_details(coverage: Coverage, *, whole: bool) -> list[tuple[str, str]]:
    """Each line's heading and text."""
    if not whole and (old := coverage.untouched):
        coverage = replace(
            coverage,
            skipped=tuple(each for each in coverage.skipped if each not in old),
            undecided=tuple(each for each in coverage.undecided if each not in old),
            hints=tuple(each for each in coverage.hints if each not in old),
        )
    skipped = ((each.reason, each.file) for each in coverage.skipped)
    undecided = (
        (each.reason, in_cluster(str(each.object), each.cluster, coverage) if each.object else each.cluster)
        for each in coverage.undecided
    )
    lines = [
        *(("skipped", line) for line in _by_reason(skipped, whole)),
        *(("undecided", line) for line in _by_reason(undecided, whole)),
        *(("hint", hint) for hint in coverage.hints),
    ]
    if not whole and max(len(coverage.skipped), len(coverage.undecided)) > _MOST_REASONS:
        lines.append(("hint", "--notes lists all that went unchecked."))
    return lines


def reach_changes(report: Report, *, whole: bool) -> list[str]:
    """Evictions come first: they happen on the day that the change merges."""
    changes = sorted(report.changes, key=lambda change: change.kind != "evicted")
    lines: list[str] = []
    for (cluster, effect), same in grouped(
        changes, lambda each: (each.cluster, each.message.split(" ", 2)[-1])
    ).items():
        who = [each.message.removesuffix(effect).strip() for each in same]
        together = [f"Each of {listed(who, 4)} {effect}"]
        lines += (
            in_cluster(line, cluster, report.coverage)
            for line in ([each.message for each in same] if whole or len(same) < 3 else together)
        )
    return cut(lines, whole=whole)


def hides_notes(report: Report, shown: Iterable[Severity]) -> bool:
    return sum(result.severity is Severity.NOTE for result in report.results) > list(shown).count(Severity.NOTE)


def in_cluster(text: str, cluster: str, coverage: Coverage) -> str:
    return f"{text} (cluster {cluster})" if cluster and coverage.clusters > 1 else text


def cut(lines: Sequence[str], *, whole: bool, most: int = MOST_LINES) -> list[str]:
    if whole or len(lines) <= most + 1:
        return list(lines)
    return [*lines[:most], f"and {len(lines) - most} more (--notes shows all)"]


def _by_reason(entries: Iterable[tuple[str, str]], whole: bool) -> list[str]:
    """A line for each reason; or if that is a lot to read, one example of each of the commonest kinds."""
    distinct = list(dict.fromkeys(entries))
    in_full = whole or len(distinct) <= _MOST_REASONS
    # Reasons of one kind differ in the names that they start with, and end alike.
    groups = grouped(distinct, lambda entry: entry[0] if in_full else " ".join(entry[0].split()[-_ENDING_WORDS:]))
    commonest = sorted(groups.values(), key=lambda group: (-len(group), group[0]))
    if in_full:
        return [f"{listed((name for _, name in group), len(group))}: {group[0][0]}" for group in commonest]
    lines = [
        f"{name}: {reason}" + (f" (and {len(alike)} more like it)" if alike else "")
        for (reason, name), *alike in commonest[:_MOST_REASONS]
    ]
    if rest := sum(map(len, commonest[_MOST_REASONS:])):
        lines.append(f"{rest} more, for other reasons")
    return lines
