"""Runs the examples that a policy carries."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from podfit.engine.policies.judging import cases_of
from podfit.engine.policies.policy import Policy
from podfit.engine.project import Project, read_project
from podfit.engine.request import Request
from podfit.model.location import Span
from podfit.model.settings import Settings, UsageError
from podfit.readers.config import read_settings

_FILE_HEADING = re.compile(r"^# file: (\S+)[ \t]*\n", re.MULTILINE)


@dataclass(frozen=True)
class Outcome:
    expected: str
    """`pass` or `fail`."""
    span: Span
    problem: str | None
    """None if the example does as it says."""


def run_examples(policy: Policy, settings: Settings) -> Iterator[Outcome]:
    for expected in ("pass", "fail"):
        for index, text in enumerate(policy.examples.get(expected) or ()):
            try:
                problem = _problem(policy, _project_of(text, settings), expected)
            except UsageError as error:
                problem = f"it cannot be read: {error}"
            yield Outcome(expected, policy.ref.child("examples", expected, index).span(), problem)


def _project_of(text: str, outer: Settings) -> Project:
    parts = _FILE_HEADING.split(text)
    with tempfile.TemporaryDirectory(prefix="podfit-") as name:
        folder = Path(name).resolve()
        # It ends the search for a configuration.
        (folder / ".git").mkdir()
        for file, content in zip(["example.yaml", *parts[1::2]], parts[::2], strict=True):
            if not re.fullmatch(r"[\w.][\w./-]*", file) or ".." in PurePosixPath(file).parts:
                raise UsageError(f"{file} is not a path inside the example")
            try:
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_text(content, encoding="utf-8", errors="replace")
            except OSError as error:
                raise UsageError(f"{file}: {error.strerror}") from None
        settings = read_settings(folder, None)
        return read_project(Request(cwd=folder), replace(settings, kinds=settings.kinds + outer.kinds))


def _problem(policy: Policy, project: Project, expected: str) -> str | None:
    graphs = project.graphs
    for cluster in (graph.cluster for graph in graphs):
        faults = [each.message for each in (*cluster.unreadable, *cluster.invalid)]
        if faults := faults or [f"{each.file}: {each.reason}" for each in cluster.skipped]:
            return f"it cannot be read: {faults[0]}"
    if not any(graph.pools if policy.subject == "pool" else graph.workloads for graph in graphs):
        return f"it holds no {'pool' if policy.subject == 'pool' else 'workload'}"
    cases = [case for graph in graphs for group in cases_of(policy, graph) for case in group]
    broken = next((case for case in cases if case.answer is False), None)
    if broken:
        where = " on ".join(str(part) for part in (broken.workload, broken.pool) if part)
        return f"the policy refuses {where}" if expected == "pass" else None
    if unsettled := next((case for case in cases if case.answer is not True), None):
        return f"the policy is undecided for {unsettled.workload or unsettled.pool}: {unsettled.answer}"
    if expected == "fail":
        return "the policy lets it pass" if cases else "the policy applies to nothing in it"
    return None
