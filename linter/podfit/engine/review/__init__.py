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
from podfit.model.results import Report


def since(ref: str, project: Project, report: Report) -> Report:
    """Narrows `report` to what is new or worse since the merge base of `ref` and HEAD. Raises `UsageError`."""
    with tempfile.TemporaryDirectory(prefix="podfit-") as folder:
        base = read_base(ref, project, Path(folder).resolve())
        new = introduced(base, project, report.results)
        results = Blame(base, project).assign(new)
    return replace(
        report,
        results=in_order(results),
        known=report.known + len(report.results) - len(results),
        changes=reach_changes(base.project, project),
        coverage=replace(report.coverage, hints=report.coverage.hints + base.hints),
    )
