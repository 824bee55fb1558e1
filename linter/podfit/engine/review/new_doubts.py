"""The doubts about a cluster's nodes that a change itself brings."""

import re
from collections.abc import Hashable, Sequence

from podfit.model.doubts import Doubt
from podfit.placement.graph import Graph
from podfit.placement.pairing import pair_up
from podfit.sources.git.changes import Changes, FileDiff

IMPLIED_BY_ABSENCE = ("no-pools", "karpenter-hosts", "joined-cluster")
"""Deleting pools brings these about, and they name nothing that could take the pools' place."""
_TERRAFORM_LABEL = re.compile(r'^((?:module|(?:resource|data) +"\w+") +")([\w-]+)(?=")', re.MULTILINE)
_MOVED_BLOCK = re.compile(r"^moved *\{[^}]*\}", re.MULTILINE)


def new_doubts(then: Graph, now: Graph, changes: Changes) -> frozenset[Doubt]:
    before, after = then.cluster.inventory.doubts, now.cluster.inventory.doubts
    old_files = {new: old for old, new in ((each.file, changes.name_now(each.file)) for each in before if each.file)}
    kept_pools = {pool.name for pool in then.pools} & {pool.name for pool in now.pools}

    def exactly(doubt: Doubt) -> Hashable:
        return doubt.identity, doubt.subject, old_files.get(doubt.file, doubt.file)

    def renamed(doubt: Doubt) -> Hashable:
        return None if doubt.subject in kept_pools else doubt.identity

    paired = pair_up(before, after, exactly, renamed)

    def is_new(doubt: Doubt, is_paired: bool) -> bool:
        if doubt.cause in IMPLIED_BY_ABSENCE:
            return False
        if doubt.cause == "karpenter-pools" and any(pool.karpenter for pool in then.pools):
            return False
        if doubt.cause == "node-group":
            return not any(doubt.subject in values for values in then.known_labels.values.values())
        return _is_newly_unread(then, now, doubt.file, changes, is_paired) if doubt.file else not is_paired

    return frozenset(doubt for index, doubt in enumerate(after) if is_new(doubt, index in paired))


def _is_newly_unread(then: Graph, now: Graph, file: str, changes: Changes, is_paired: bool) -> bool:
    """A missing pool may have moved into an edited file. An unedited pool file was only unlisted."""
    had = sum(changes.name_now(pool.ref.span().file) == file for pool in then.pools)
    has = sum(pool.ref.span().file == file for pool in now.pools)
    old, new = _meanings(changes.diff(file))
    if not (had or has):
        return old != new or not is_paired
    may_hide_a_moved_pool = has < had and not _only_removes(old, new)
    return old != new and (may_hide_a_moved_pool or not is_paired)


def _meanings(diff: FileDiff) -> tuple[list[str], list[str]]:
    """Both sides' lines, without comments, and without the labels of Terraform blocks that only one side has."""
    old, new = ("\n".join(side) for side in (diff.old, diff.new))
    old_labels, new_labels = ({found[2] for found in _TERRAFORM_LABEL.finditer(text)} for text in (old, new))
    return _lines(old, old_labels ^ new_labels), _lines(new, old_labels ^ new_labels)


def _lines(text: str, without_labels: set[str]) -> list[str]:
    text = _TERRAFORM_LABEL.sub(lambda found: found[1] if found[2] in without_labels else found[0], text)
    for label in without_labels:
        text = re.sub(rf"(?<=\w\.){label}(?![\w-])", "", text)
    lines = map(str.strip, _MOVED_BLOCK.sub("", text).splitlines())
    return [line for line in lines if line and not line.startswith(("#", "//"))]


def _only_removes(old: Sequence[str], new: Sequence[str]) -> bool:
    remaining = iter(old)
    return all(line in remaining for line in new)
