"""The doubts about a cluster's nodes that a change itself brings."""

from collections.abc import Hashable
from itertools import chain

from podfit.model.doubts import Doubt
from podfit.placement.graph import Graph
from podfit.placement.pairing import pair_up
from podfit.sources.git.changes import Changes, FileDiff

IMPLIED_BY_ABSENCE = ("no-pools", "karpenter-hosts", "joined-cluster")
"""Deleting pools brings these about, and they name nothing that could take the pools' place."""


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
        return (
            _is_newly_unread(then, now, doubt.file, changes.diff(doubt.file), is_paired)
            if doubt.file
            else not is_paired
        )

    return frozenset(doubt for index, doubt in enumerate(after) if is_new(doubt, index in paired))


def _is_newly_unread(then: Graph, now: Graph, file: str, diff: FileDiff, is_paired: bool) -> bool:
    """A missing pool may have moved into an edited file. An unedited pool file was only unlisted."""
    had, has = (sum(pool.ref.span().file == file for pool in graph.pools) for graph in (then, now))
    if not (had or has):
        return _changes_meaning(diff) or not is_paired
    may_hide_a_moved_pool = has < had and any(hunk.added for hunk in diff.hunks)
    return _changes_meaning(diff) and (may_hide_a_moved_pool or not is_paired)


def _changes_meaning(diff: FileDiff) -> bool:
    sides = ((diff.old, hunk.removed) for hunk in diff.hunks), ((diff.new, hunk.added) for hunk in diff.hunks)
    lines = (text[number - 1].strip() for text, numbers in chain(*sides) for number in numbers)
    return any(line and not line.startswith(("#", "//")) for line in lines)
