"""Where no workload can be built, the text may still show an update that will wait for its own disk."""

import re
from collections.abc import Iterator

from podfit.api import WARNING, Aspect, ChangedLine, Diff, Finding, ref_at
from podfit_rules.helpers.judged_lines import why_unjudged

_HOLDS_DISKS = ("persistence", "persistentvolume", "storage", "volumes", "extravolumes")
_A_DISK = re.compile(r"^enabled=true$|^(?:existingclaim|claim|claimname)=.|=readwriteonce", re.MULTILINE)
_NO_CONTEST = re.compile(r"^enabled=false$|=(?:readwritemany|statefulset|sts)$|nfs|efs|hostpath|local", re.MULTILINE)


def lost_recreate(diff: Diff) -> Iterator[tuple[str, Finding]]:
    recreating = {(each.file, each.keys) for edit in diff.edits for each in edit.removed if _is_recreate(each.path)}
    for line in diff.lines:
        statement = line.statement
        if line.aspect is not Aspect.STRATEGY or (statement.file, statement.keys) not in recreating:
            continue
        if _has_disk(line) and not diff.is_reported(line) and why_unjudged(line):
            finding = Finding(
                "This change takes Recreate from a workload that has a disk, so its next update can hang",
                ref_at(line.span),
                label="Recreate was here",
                evidence=("a rolling update starts the new pod first, and only one node can attach the disk",),
                advice="Keep Recreate, unless the disk is ReadWriteMany or the chart recreates the pod anyway.",
                level=WARNING,
                key=f"{line.span.file} {'.'.join(statement.keys)}",
            )
            yield diff.cluster_of(line.span.file), finding


def _is_recreate(path: str) -> bool:
    return path.endswith("=recreate")


def _has_disk(line: ChangedLine) -> bool:
    """One that is set beside the strategy, and so is the same workload's."""
    owner = line.statement.setting.parent
    holders = [each for each in owner.children if each.key.lower() in _HOLDS_DISKS] if owner else []
    entries = (entry for holder in holders for entry in holder.walk())
    text = "\n".join(f"{entry.key}={value.text}".lower() for entry in entries for value in entry.values)
    return bool(_A_DISK.search(text)) and not _NO_CONTEST.search(text)
