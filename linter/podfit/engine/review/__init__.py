"""`check --base`: what a change introduces or worsens, and the line that does it."""

import tempfile
from dataclasses import replace
from pathlib import Path

from podfit.engine.check import in_order
from podfit.engine.project import Project
from podfit.engine.review.base import read_base
from podfit.engine.review.blame import Blame
from podfit.engine.review.matching import introduced
from podfit.engine.review.reach import reach_changes
from podfit.engine.review.vanished import left_without_pools
from podfit.model.results import Report

_NO_WORKLOADS = (
    "No workload is in sight, so nothing could be found stranded. Add the workloads' folder to the paths, or take them "
    "from the cluster: kubectl get deployments,statefulsets -A -o yaml | podfit check - . --base REF"
)


def since(ref: str, project: Project, report: Report) -> Report:
    """Narrows `report` to what is new or worse since the merge base of `ref` and HEAD. Raises `UsageError`."""
    with tempfile.TemporaryDirectory(prefix="podfit-") as folder:
        base = read_base(ref, project, Path(folder).resolve())
        blame = Blame(base, project)
        results = blame.assign(introduced(base, project, report.results))
        vanished = [blame.on_removal(result, pool) for result, pool in left_without_pools(base.project, project)]
    hints = base.hints if report.coverage.workloads or report.coverage.skipped else (*base.hints, _NO_WORKLOADS)
    return replace(
        report,
        results=in_order((*results, *vanished)),
        known=report.known + len(report.results) - len(results),
        changes=reach_changes(base.project, project),
        coverage=replace(report.coverage, hints=report.coverage.hints + hints),
    )
