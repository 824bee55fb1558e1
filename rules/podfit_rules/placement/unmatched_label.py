from collections.abc import Iterator, Sequence

from podfit.api import (
    WARNING,
    Diff,
    Finding,
    Related,
    Rule,
    Selection,
    Statement,
    describe,
    grouped,
    is_slip,
    keys,
    names_in,
    nearest,
    ref_at,
    selection_in,
)
from podfit_rules.helpers.judged_lines import why_unjudged

TEXT = describe(
    "unmatched-label",
    WARNING,
    "A change leaves a selector whose label the repository's text gives to no node.",
    """
    Where podfit cannot build the workload or the pool, it searches the text, as a reviewer would. Either side may be
    in any format: Bicep, Pulumi, CDK, a template, a script, a policy or a kind that podfit does not know. It is
    reported under `--base`, when a change:

    - removes the last definition of a label that something still selects;
    - selects a label that appears nowhere else, in place of one that did;
    - selects a near miss of a well-known key, or of what other workloads select.

    A rename on both sides is quiet. If another repository defines the label, list its pool under `pools:`.
    """,
)
_WELL_KNOWN = (
    *(keys.HOSTNAME, keys.OS, keys.ARCH, keys.ZONE, keys.REGION, keys.INSTANCE_TYPE),
    *keys.BETA_KEYS,
    *keys.POOL_NAME_KEYS,
    *keys.ONLY_VALUES,
    *("node-role.kubernetes.io/control-plane", "cloud.google.com/gke-accelerator", "cloud.google.com/machine-family"),
    *("nvidia.com/gpu.present", "nvidia.com/gpu.product", "nvidia.com/gpu.family", "nvidia.com/gpu.memory"),
)
_ELSEWHERE = "If a pool elsewhere has the label, list it under `pools:` in .podfit.yaml."
_MOST_PLACES = 4


def account(diff: Diff) -> Iterator[tuple[str, Finding]]:
    yield from _lost_definitions(diff)
    seen = set()
    for line in diff.lines:
        selection = None if line.is_removed or diff.is_reported(line) else selection_in(line.statement)
        if selection and (line.span.file, selection[:2]) not in seen and why_unjudged(line):
            seen.add((line.span.file, selection[:2]))
            yield from ((diff.cluster_of(line.span.file), finding) for finding in _new_selection(diff, selection))


def _lost_definitions(diff: Diff) -> Iterator[tuple[str, Finding]]:
    lost = {word for edit in diff.edits for each in edit.removed for word in names_in(each)}
    selections = [
        each
        for each in (diff.labels_now.selections(lost) if lost else ())
        if not keys.is_generic(each.key) and not lost.isdisjoint(each.values or [each.key])
    ]
    for alike in grouped(selections, lambda each: each[:2]).values():
        key, values, _ = first = alike[0]
        former = [each for value in values or [None] for each in diff.labels_then.definitions(key, value)]
        unreported = [each for each in alike if not _is_reported(each, diff.reported_lines)]
        if not (former and unreported) or _is_defined(diff, first):
            continue
        removed = {(each.file, each.line) for each in former}
        files = {file for file, _ in removed}
        lines = [line for line in diff.lines if line.span.file in files]
        line = next((each for each in lines if (each.span.file, each.statement.line) in removed), None)
        selectors = [ref_at(diff.labels_now.span(each.statement)) for each in unreported]
        selectors = list({ref.origin.file: ref for ref in selectors}.values())[:_MOST_PLACES]
        is_shown = line is not None and bool(line.span.text)
        yield (
            diff.cluster_of(former[0].file),
            Finding(
                f"This change removes the last definition of {_text(first)}, which is still selected",
                ref_at(line.span) if line and is_shown else selectors[0],
                label="it was defined here" if is_shown else "it is selected here",
                related=tuple(Related(ref, "it is selected here") for ref in selectors[not is_shown :]),
                evidence=() if is_shown else (f"it was defined in {former[0].file}, at line {former[0].line}",),
                advice=f"Change the selectors in the same commit, or keep the label. {_ELSEWHERE}",
                key=_text(first),
            ),
        )


def _is_reported(selection: Selection, places: set[tuple[str, int]]) -> bool:
    setting = selection.statement.setting
    return any((selection.statement.file, line) in places for line in range(setting.line, setting.last_line + 1))


def _is_defined(diff: Diff, selection: Selection) -> bool:
    key, values, _ = selection
    known = [each.now.known_labels.values[key] for each in diff.clusters if key in each.now.known_labels.values]
    if any(not values or not each.isdisjoint(values) for each in known):
        return True
    return any(diff.labels_now.definitions(key, value) for value in values or [None])


def _new_selection(diff: Diff, selection: Selection) -> Iterator[Finding]:
    if _is_defined(diff, selection):
        return
    added = {(each.file, each.line) for edit in diff.edits for each in edit.added}
    others = [each for each in diff.labels_now.selections() if (each.statement.file, each.statement.line) not in added]
    if any(_overlap(selection, each) for each in others):
        return
    meant, related = _replaced(diff, selection, others) or _near_miss(diff, selection, others) or ("", ())
    if meant:
        yield Finding(
            f"This change selects {_text(selection)}, which appears nowhere else; did you mean {meant}?",
            ref_at(diff.labels_now.span(selection.statement)),
            label="no file gives a node this",
            related=related,
            advice=f"Correct the selector, or give a pool the label in the same commit. {_ELSEWHERE}",
            key=_text(selection),
        )


_Guess = tuple[str, tuple[Related, ...]] | None
"""What may be meant, and where that is written."""


def _replaced(diff: Diff, selection: Selection, others: Sequence[Selection]) -> _Guess:
    """The label that the same setting selected before, if that is still in the repository."""
    statement = selection.statement
    removed = (each for edit in diff.edits if edit.name == statement.file for each in edit.removed)
    for old in filter(None, (selection_in(each) for each in removed if each.keys[:-1] == statement.keys[:-1])):
        if keys.is_generic(old.key) or (old.key != selection.key and not keys.is_custom(selection.key)):
            continue
        if defined := [each for value in old.values or [None] for each in diff.labels_now.definitions(old.key, value)]:
            return _text(old), (_place(diff, defined[0], f"nodes get {_text(old)} here"),)
        # An autoscaler may make a machine of any type, which no file then names.
        if old.key != keys.INSTANCE_TYPE and (other := next((e for e in others if _overlap(old, e)), None)):
            return _text(old), (_place(diff, other.statement, f"this still selects {_text(old)}"),)
    return None


def _near_miss(diff: Diff, selection: Selection, others: Sequence[Selection]) -> _Guess:
    key, values, _ = selection
    if key not in _WELL_KNOWN and (meant := nearest(key, _WELL_KNOWN, 0.92)):
        return meant, ()
    for value, definition in diff.labels_now.values(key).items() if key != keys.HOSTNAME else ():
        if any(is_slip(each, value) for each in values):
            return f"{key}={value}", (_place(diff, definition, f"nodes get {key}={value} here"),)
    for other in others if key != keys.HOSTNAME else ():
        has_slip = any(is_slip(one, two) for one in values for two in other.values)
        if has_slip if other.key == key else is_slip(key, other.key):
            return _text(other), (_place(diff, other.statement, f"this selects {_text(other)}"),)
    return None


def _place(diff: Diff, statement: Statement, caption: str) -> Related:
    return Related(ref_at(diff.labels_now.span(statement)), caption)


def _overlap(one: Selection, other: Selection) -> bool:
    return one.key == other.key and (not (one.values and other.values) or bool({*one.values} & {*other.values}))


def _text(selection: Selection) -> str:
    return "=".join(filter(None, (selection.key, ",".join(selection.values))))


RULE = Rule(TEXT, account=account)
