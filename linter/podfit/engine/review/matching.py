"""Tells the findings that a change introduces or worsens from those that the base has too."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from podfit.engine.project import Project
from podfit.engine.review.base import Base
from podfit.engine.review.old_doubts import may_be_old
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Result
from podfit.model.workloads import Workload
from podfit.placement.change import Change
from podfit.placement.pairing import identity, objects_of, pair_up

_INDEX = re.compile(r"\[\d+\]")


class Introduced(NamedTuple):
    result: Result
    milder: Result | None
    """What it was at the base, if it is not new but worse."""


class _Traits(NamedTuple):
    """What findings are matched by. Fingerprints number equal findings in file order, which moving a file changes."""

    about: Hashable
    key: str
    message: str
    unit: str | None
    file: str | None
    may_have_moved: bool
    job: Hashable
    """The same for a Job that is named anew with each release."""


def introduced(base: Base, clusters: Sequence[Change], now: Project, results: Sequence[Result]) -> list[Introduced]:
    untouched = {id(result) for outcome in base.project.outcomes.values() for result in outcome.results}
    results = [result for result in results if id(result) not in untouched]
    before = [result for result in base.results({result.rule for result in results}) if id(result) not in untouched]
    present = {(graph.name, identity(item.meta)) for graph in now.graphs for item in objects_of(graph)}

    def old_traits(result: Result) -> _Traits:
        subject = result.finding.subject
        gone = subject is not None and (result.cluster, identity(subject)) not in present
        return _traits(result, base.changes.name_now(result.place.span.file), gone)

    pairs = pair_up(
        [old_traits(result) for result in before],
        [_traits(result, result.place.span.file, result.object is not None) for result in results],
        lambda it: (it.about, it.key, it.unit, it.file, it.message),
        # The key of an invalid field is its path, which changes when a list is put in another order.
        lambda it: (it.about, _INDEX.sub("", it.key), it.file, _INDEX.sub("", it.message)),
        lambda it: (it.about, it.key, it.file if it.unit is None else it.unit),
        lambda it: (it.about, it.key, it.message) if it.unit is None or it.may_have_moved else None,
        lambda it: (it.about, it.key) if it.may_have_moved else None,
        lambda it: it.job and (it.job, it.key, it.unit, it.file) if it.may_have_moved else None,
    )
    by_name = {change.now.name: change for change in clusters}
    found = []
    for index, result in enumerate(results):
        old = before[pairs[index]] if index in pairs else None
        if old is None or _is_graver(old, result) or _is_worse(old, result, by_name.get(result.cluster)):
            is_level = old is not None and old.severity is result.severity
            found.append(Introduced(replace(result, worsened=True) if is_level else result, old))
    return found


def _traits(result: Result, file: str | None, may_have_moved: bool) -> _Traits:
    finding = result.finding
    unit = finding.subject.unit.name if finding.subject else None
    about, name = (result.rule, result.cluster), result.object
    job = (*about, finding.message.replace(name.name, "")) if name and name.kind == "Job" else None
    return _Traits((*about, name), finding.key, finding.message, unit, file, may_have_moved, job)


def _is_graver(old: Result, new: Result) -> bool:
    # Whether most workloads match no pool can tip with any unrelated workload.
    if old.lowered and any(doubt.kind == "mismatch" for doubt in old.finding.doubts) and may_be_old(old.finding):
        return False
    return _gravity(new) > _gravity(old)


def _gravity(result: Result) -> tuple[Severity, bool, bool]:
    """Among warnings, a lowered error is graver, and more so one that no estimate or luck can save."""
    return result.severity, result.lowered, result.lowered and may_be_old(result.finding)


def _is_worse(old: Result, new: Result, change: Change | None) -> bool:
    """A finding that says something else now, about a workload that is worse off."""
    workload = change.workload(new.finding.subject) if change else None
    if not change or old.finding.message == new.finding.message or workload not in change.predecessors:
        return False
    old_graph, graph, was = change.then, change.now, change.predecessors[workload]
    if not (old_graph.is_judged(was) and graph.is_judged(workload)):
        return False
    if graph.stranded.get(workload) == "room" and any(
        amount > was.pod.requests.get(name, 0) for name, amount in workload.pod.requests.items()
    ):
        # It may have fitted at the base, where allocatable is an estimate.
        return True
    counts = [(old_graph.count(was, a), graph.count(workload, b)) for a, b in _scales(was, workload)]
    short = [(one, other) for one, other in counts if one and other and other.most < other.wanted]
    if short:
        return any(b.most < a.most or b.wanted - b.most > a.wanted - a.most for a, b in short)
    return len(graph.placements(workload)) < len(old_graph.placements(was))


def _scales(was: Workload, workload: Workload) -> set[tuple[int | None, int | None]]:
    return {(was.floor, workload.floor), (was.ceiling, workload.ceiling)}
