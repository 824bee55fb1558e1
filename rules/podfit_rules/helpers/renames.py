"""After a change renames a pool or its label, the best hint for a stranded workload is the new name."""

from dataclasses import replace

from podfit.api import Change, Finding, Pool, Related, Requirement, names_a_pool

_HINT = "; did you mean "


def with_new_name(change: Change, finding: Finding) -> Finding:
    """`finding` says that a workload's selector matches no pool."""
    workload = change.workload(finding.subject)
    if workload is None:
        return finding
    for requirement in workload.pod.requirements:
        if requirement.operator != "In" or not requirement.resolved or not names_a_pool(requirement):
            continue
        key = str(requirement.key)
        if change.now.known_labels.values.get(key, set()) & {*requirement.values}:
            continue
        had = [(old, value) for old in change.former_pools(workload) if (value := old.label(key).values.single)]
        had = [(old, value) for old, value in had if value in requirement.values]
        for old, value in had:
            if found := _renamed(change, old, key, value):
                return _suggesting(finding, requirement, value, *found)
        if had and _HINT in finding.message:
            # The selector was right, so a label that only looks like it is no hint.
            advice = "Bring the pool or its label back, or give the workload another pool."
            return replace(finding, message=finding.message.partition(_HINT)[0], related=(), advice=advice, fix=None)
    return finding


def _renamed(change: Change, old: Pool, key: str, value: str) -> tuple[Pool, str, str] | None:
    """The pool of today, with the key and value that take the label's place."""
    pool = change.successors.get(old) or _under_another_name(change, old)
    if pool is None:
        return None
    before, after = _stated(old), _stated(pool)
    if key in after:
        return pool, key, after[key]
    added = [other for other in after if other not in before]
    added = [other for other in added if after[other] == value] or added
    return (pool, added[0], after[added[0]]) if len(added) == 1 else None


def _under_another_name(change: Change, old: Pool) -> Pool | None:
    """The one pool that is new, or the one that is new in its file."""
    kept = set(change.successors.values())
    new = [pool for pool in change.now.pools if pool not in kept and pool.meta.kind == old.meta.kind]
    new = [pool for pool in new if pool.ref.origin.file == old.ref.origin.file] or new
    return new[0] if len(new) == 1 else None


def _stated(pool: Pool) -> dict[str, str]:
    return {key: label.values.single for key, label in pool.labels.items() if label.values.single is not None}


def _suggesting(finding: Finding, requirement: Requirement, old: str, pool: Pool, key: str, value: str) -> Finding:
    label = f"{key}={value}"
    return replace(
        finding,
        message=f"{finding.message.partition(_HINT)[0]}{_HINT}{label}?",
        related=(Related(pool.labels[key].ref, f"{pool} now has {label}, in place of {requirement.key}={old}"),),
        advice=f"Select {label} in the same change, or keep the old label until the workload has moved.",
        # `--fix` sees one revision only, and would not make this edit.
        fix=None,
    )
