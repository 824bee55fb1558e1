"""Builds the `Diff` that rules answer for."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from podfit.api.diff import ChangedLine, Diff
from podfit.engine.project import Project
from podfit.engine.review.lines import beside_gap
from podfit.engine.review.tracing import Tracer
from podfit.model.doubts import Doubt
from podfit.model.reporting.findings import Finding
from podfit.placement.change import Change
from podfit.sources.files import disk
from podfit.sources.files.ignores import exclusions, is_ignored
from podfit.sources.files.walk import TERRAFORM
from podfit.sources.files.workspace import UnreadableError, read_text
from podfit.sources.git.changes import Changes, FileDiff
from podfit.sources.text.deployable import is_fixture
from podfit.sources.text.edits import FileEdit
from podfit.sources.text.labels import LabelSearch
from podfit.sources.text.spellings import CUE
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.manifests import unreadable
from podfit.sources.yaml.positions import Point, YamlOrigin
from podfit.sources.yaml.splitting import holds_only_bulk, split

_EXPRESSION = re.compile(r"\{\{.{0,400}?\}\}")


def diff_of(changes: Changes, project: Project, clusters: Sequence[Change], skipped: Sequence[Doubt]) -> Diff:
    return _Accountant(changes, project, clusters, skipped).diff()


class _Accountant:
    def __init__(self, changes: Changes, now: Project, clusters: Sequence[Change], skipped: Sequence[Doubt]) -> None:
        self._changes, self._project, self._clusters, self._skipped = changes, now, clusters, skipped
        self._tracers = list(map(Tracer, clusters))
        self._diffs = [each for each in changes.texts if self._can_deploy(each.name) and self._is_asked(each.name)]

    def diff(self) -> Diff:
        edits = [(each, _edit_of(each)) for each in self._diffs if _may_bear(each.old) or _may_bear(each.new)]
        lines = [line for diff, edit in edits for line in self._lines(diff, edit)]
        then, now = LabelSearch(self._texts_then), LabelSearch(lambda: self._texts_now)
        broken = [fault for each, _ in edits if (fault := _fault_in(each.name, each.new)) and _is_new_fault(each)]
        return Diff(self._clusters, [edit for _, edit in edits], lines, then, now, self._cluster_of, broken)

    def _lines(self, diff: FileDiff, edit: FileEdit) -> Iterator[ChangedLine]:
        name, old_name = diff.name, self._changes.renames.get(diff.name, diff.name)
        tracers = [each for each in self._tracers if name in each.inputs or old_name in each.inputs]
        skipped = sorted((each for each in self._skipped if _covers(each.file, name)), key=lambda e: e.file != name)
        for statement, is_removed in edit.scheduling():
            assert statement.aspect
            file = old_name if is_removed else name
            # Not every file that feeds a cluster is among its inputs: a template may read any.
            reaches = [
                found
                for each in tracers or (self._tracers if not name.endswith(TERRAFORM) else ())
                for found in each.reached(statement, file, is_removed=is_removed, is_input=bool(tracers))
            ]
            span = beside_gap(diff, statement.line) if is_removed else statement.span(diff.new)
            yield ChangedLine(statement.aspect, statement, span, is_removed, bool(tracers), skipped, reaches)

    def _cluster_of(self, name: str) -> str:
        path, clusters = self._changes.path(name), self._project.clusters
        readers = (each.change.now.name for each in self._tracers if name in each.inputs)
        owners = (each.settings.name for each in clusters if any(map(path.is_relative_to, each.paths)))
        return next(readers, None) or next(owners, clusters[0].settings.name)

    def _is_asked(self, name: str) -> bool:
        """With `--cluster`, the other clusters' files are not this run's to answer for."""
        path, project = self._changes.path(name), self._project
        is_near = any(path.is_relative_to(each) for cluster in project.clusters for each in cluster.paths)
        is_wanted = not project.request.cluster and any(map(path.is_relative_to, project.paths))
        return is_near or is_wanted or self._is_read(name)

    def _can_deploy(self, name: str) -> bool:
        path, workspace = self._changes.path(name), self._project.workspace
        if is_ignored(str(path), exclusions(workspace)):
            return False
        top = max((each for each in self._project.paths if each in path.parents), default=workspace.root)
        return not is_fixture(path.relative_to(top).as_posix()) or self._is_read(name)

    def _is_read(self, name: str) -> bool:
        return any(name in each.inputs for each in self._tracers)

    @cached_property
    def _texts_now(self) -> dict[str, str]:
        texts = {}
        for name in filter(self._can_deploy, self._changes.text_files):
            with suppress(UnreadableError):
                text = "" if disk.islink(path := self._changes.path(name)) else read_text(path)
                texts[name] = "" if holds_only_bulk(text) else text
        return texts

    def _texts_then(self) -> Mapping[str, str]:
        return self._texts_now | {each.name: "\n".join(each.old) for each in self._diffs}


def _may_bear(lines: Sequence[str]) -> bool:
    text = "\n".join(lines)
    return "\0" not in text and not holds_only_bulk(text) and CUE.search(text) is not None


def _is_new_fault(diff: FileDiff) -> bool:
    """A template need not parse."""
    added = "\n".join(diff.new[line - 1] for hunk in diff.hunks for line in hunk.added)
    return bool(diff.old) and not re.search(r"[{$%]\{|\{%|<%", added) and not _fault_in(diff.name, diff.old)


def _fault_in(name: str, lines: Sequence[str]) -> Finding | None:
    for part, line in split("\n".join(lines)) if name.endswith((".yaml", ".yml")) else ():
        try:
            compose(_EXPRESSION.sub(lambda found: "x" * len(found[0]), part))
        except ParseError as error:
            span = YamlOrigin(name, part, line).span(Point(error.line, error.column))
            return unreadable(span, error.problem, part).unreadable[0]
    return None


def _edit_of(diff: FileDiff) -> FileEdit:
    removed = {line for hunk in diff.hunks for line in hunk.removed}
    return FileEdit.of(diff.name, diff.old, diff.new, removed, {line for hunk in diff.hunks for line in hunk.added})


def _covers(skipped: str, name: str) -> bool:
    """Terraform reads a folder as one file."""
    is_terraform = name.endswith((*TERRAFORM, ".tfvars")) and skipped.endswith(TERRAFORM)
    folder = os.path.dirname(name)
    return skipped in (name, folder) or (is_terraform and os.path.dirname(skipped) == folder)
