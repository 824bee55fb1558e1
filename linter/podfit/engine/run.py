"""One `podfit check`, from the request to the report."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from podfit.engine.check import check
from podfit.engine.project import Project, find_project, read_project, unless_empty, with_graphs
from podfit.engine.request import Request
from podfit.engine.reuse.clusters import with_outcomes
from podfit.engine.reuse.idle_edits import idle_edits
from podfit.engine.reuse.results import is_repeatable
from podfit.model.reporting.results import Report
from podfit.sources.files import disk

if TYPE_CHECKING:
    from podfit.engine.review.base import Checkout

_PAIRED = (
    "There is no .podfit.yaml, so the clusters were worked out from the files. `podfit init` shows how, and keeps it."
)

Revision = Callable[[Project, Report], Report]


class Idle(NamedTuple):
    """What `--base` says of a change that alters nothing that podfit models, for as long as the reads hold."""

    reports: tuple[Report, Report]
    """If only prose differs, and if images do."""
    reads: disk.Reads
    rendered: list[str] | None


def run_check(
    request: Request,
    base: str | None = None,
    revise: Revision | None = None,
    *,
    needs_graphs: bool = False,
    baseline: Path | None = None,
    may_pair: bool = False,
    on_idle: Callable[[Project, Idle], None] | None = None,
) -> tuple[Project, Report]:
    """`revise` may edit the files before they are compared with `base`, and gives their report. Raises `UsageError`."""
    with disk.recording() as configuration:
        project = find_project(request)
    with ExitStack() as stack:
        checkout: Checkout | None = None
        if base is not None:
            from podfit.engine.review import since, unchanged
            from podfit.engine.review.base import checked_out

            checkout = stack.enter_context(checked_out(base, project, edits_files=revise is not None))
        with disk.recording() as reads:
            disk.record(configuration | (checkout.reads if checkout else {}))
            if needs_graphs or not is_repeatable(request):
                project = with_graphs(project)
            else:
                project = with_outcomes(project, configuration, checkout.changes.leave_alone if checkout else None)
            paired = _paired(project) if may_pair else None
            project = paired or project
            report = check(unless_empty(project))
        if paired:
            report = replace(report, coverage=replace(report.coverage, hints=(_PAIRED, *report.coverage.hints)))
        if checkout and base and not needs_graphs and is_repeatable(request) and disk.is_repeatable(reads):
            reports = unchanged(checkout, project, report, base), unchanged(checkout, project, report)
            idle = Idle(reports, reads, _rendered(project))
            if on_idle:
                on_idle(project, idle)
            if (edits := idle_edits(request, base)) and edits.leave_alone(reads, idle.rendered):
                return project, reports[bool(edits.images)]
        revised = revise(project, report) if revise else report
        if checkout is None:
            return project, revised
        if revised is not report:
            # The comparison finds each result's subject in the graphs, so both must come from one reading.
            project = read_project(replace(project.request, memo=disk.Memo()), project.settings)
            report = check(project)
        return project, replace(since(checkout, project, report, baseline), without_base=report.results)


def _rendered(project: Project) -> list[str] | None:
    names = {name for each in project.summaries for name in (*each.reached, *(one.file for one in each.skipped))}
    return None if project.settings.policies else sorted(os.path.normpath(project.workspace.cwd / e) for e in names)


def _paired(project: Project) -> Project | None:
    """A whole repository of several clusters, with no configuration, is checked as `podfit init` would lay it out."""
    request, settings = project.request, project.settings
    is_whole = project.paths == (project.workspace.root,) and request.stdin is None and request.cluster is None
    if settings.file or not is_whole or not project.summaries[0].mixes_several:
        return None
    from podfit.engine.discovery.proposal import propose, settings_for

    clusters = propose(project.workspace).clusters
    return read_project(request, settings_for(project.workspace.root, clusters)) if len(clusters) > 1 else None
