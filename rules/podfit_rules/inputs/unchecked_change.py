from collections.abc import Iterator, Sequence
from hashlib import sha256

from podfit.api import WARNING, ChangedLine, Diff, Finding, Related, Rule, describe, grouped, listed, ref_at
from podfit_rules.helpers.judged_lines import Cause, why_unjudged

TEXT = describe(
    "unchecked-change",
    WARNING,
    "A change edits a line that bears on scheduling, and podfit could not judge it.",
    """
    A pass must mean that the change was checked. Under `--base`, podfit finds the changed selectors, tolerations,
    taints, node labels, affinity, spreads, budgets, update strategies, machine types, pool sizes and growing requests,
    in any file that can deploy. Each must reach a workload or a pool that was judged. This is reported where it does
    not: nothing reads the file, the kind is unknown, there is no pool to compare with, or the edit makes a known fact
    unknown.

    There is one finding to a file and cause, with the step that would get the line checked. Until then, review that
    line by hand. Set the rule to `error` to let no such line through.
    """,
    about="coverage",
)
_MOST_LINES = 3


def account(diff: Diff) -> Iterator[tuple[str, Finding]]:
    unjudged = [(line, cause) for line in diff.lines if not diff.is_reported(line) and (cause := why_unjudged(line))]
    for found in grouped(unjudged, lambda each: (each[0].span.file, each[1].key)).values():
        yield diff.cluster_of(found[0][0].span.file), _finding([line for line, _ in found], found[0][1])


def _finding(lines: Sequence[ChangedLine], cause: Cause) -> Finding:
    first, *others = (own[0] for own in grouped(lines, lambda line: line.statement.setting).values())
    aspects = listed(dict.fromkeys(line.aspect.value for line in lines), 3)
    # Another edit is another finding, so no baseline holds the next one.
    edits = repr([(line.span.file, line.statement.path, line.is_removed) for line in lines])
    return Finding(
        f"This change of {aspects} was not checked: {cause.reason}",
        ref_at(first.span),
        label=_label(first),
        related=tuple(Related(ref_at(line.span), _label(line)) for line in others[:_MOST_LINES]),
        advice=cause.advice,
        key=f"{cause.key} {sha256(edits.encode(errors='replace')).hexdigest()[:12]}",
    )


def _label(line: ChangedLine) -> str:
    return f"{line.aspect.value}, {'removed' if line.is_removed else 'changed'} here"


RULE = Rule(TEXT, account=account)
