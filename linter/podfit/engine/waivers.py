"""Waivers, from the configuration and from objects' annotations, and which of them were used."""

from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase

from podfit.api.rule import WaiverUse
from podfit.engine.outcomes import Outcome, WaiverRecord
from podfit.engine.project import Project
from podfit.model.location import Span
from podfit.model.meta import Meta
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.wording import nearest
from podfit.model.settings import Waiver
from podfit.placement.graph import Graph
from podfit.sources.files.ignores import is_ignored, patterns_of

ANNOTATION = "podfit/ignore"


class Waivers:
    def __init__(
        self, project: Project, today: date, graphs: Sequence[Graph], outcomes: Sequence[Outcome] = ()
    ) -> None:
        """The findings are about `graphs`, or about clusters that are known only by their `outcomes`."""
        self._project, self._records = project, {each.summary.name: each.waivers for each in outcomes}
        self.count = 0
        """Of the findings that were covered."""
        self._used = {position for record in self._records.values() for position in record.used}
        self._annotations = [use for record in self._records.values() for use in record.annotations]
        # Overlays and clusters may share an annotation: it is used if it is used for any of them.
        self._used_places = {_place(use.waiver) for use in self._annotations if use.used}
        self._in_force: dict[tuple[str, str | None], list[int]] = {}
        for position, waiver in enumerate(project.settings.waivers):
            if waiver.until is None or waiver.until >= today:
                exact = waiver.object if waiver.object and not _is_pattern(waiver.object) else None
                self._in_force.setdefault((waiver.rule, exact), []).append(position)
        self._enforced = {each.data["id"] for each in project.settings.policies if each.data.get("enforced")}
        self._pods = {item.meta: item.pod for graph in graphs for item in graph.workloads}
        self._recorded: dict[object, list[Waiver]] = {}
        for use in self._annotations:
            self._recorded.setdefault(_owner(use.cluster, use.subject), []).append(use.waiver)

    def covers(self, rule: str, cluster: str, finding: Finding) -> bool:
        return bool(self.covering(rule, cluster, finding))

    def covering(self, rule: str, cluster: str, finding: Finding) -> list[Waiver]:
        subject, waivers = finding.subject, self._project.settings.waivers
        names = _spellings(subject) if subject and self._in_force else ()
        candidates = (position for name in (None, *names) for position in self._in_force.get((rule, name), ()))
        configured = [position for position in candidates if self._matches(waivers[position], cluster, finding)]
        annotated = self._recorded.get(_owner(cluster, subject)) or self._annotated(subject)
        own = [waiver for waiver in annotated if waiver.rule == rule and waiver.reason and rule not in self._enforced]
        self._used.update(configured)
        self._used_places.update(map(_place, own))
        self.count += bool(configured or own)
        return [*(waivers[position] for position in configured), *own]

    def record(self, graph: Graph) -> WaiverRecord:
        """Once all of the cluster's findings have passed through `covers`."""
        objects = {position: each.object for position, each in enumerate(self._project.settings.waivers) if each.object}
        objects = objects if graph.cluster.may_hide_objects() else {}
        names = {name for meta in _metas(graph) for name in _spellings(meta)} if objects else set()
        return WaiverRecord(
            frozenset(self._used),
            frozenset(position for position, name in objects.items() if not _is_among(name, names)),
            tuple(
                WaiverUse(waiver, graph.name, _place(waiver) in self._used_places, True, True, meta)
                for meta in _metas(graph)
                for waiver in self._annotated(meta)
            ),
        )

    def uses(self, known_rules: Collection[str], running: Container[str]) -> Iterator[WaiverUse]:
        whole = self._project.is_whole

        def checkable(waiver: Waiver) -> bool:
            return whole and waiver.rule in running

        for position, waiver in enumerate(self._project.settings.waivers):
            clusters = [name for name in self._records if waiver.cluster in (None, name)]
            used = position in self._used
            is_testable = used or not any(position in self._records[name].on_unread_input for name in clusters)
            yield WaiverUse(waiver, (clusters or [*self._records])[0], used, checkable(waiver) and is_testable, True)
        for use in self._annotations:
            waiver, known = use.waiver, use.waiver.rule in known_rules
            yield replace(
                use,
                used=_place(waiver) in self._used_places,
                checkable=checkable(waiver),
                known_rule=known,
                meant_rule=None if known else nearest(waiver.rule, known_rules),
            )

    def _matches(self, waiver: Waiver, cluster: str, finding: Finding) -> bool:
        if waiver.cluster not in (None, cluster):
            return False
        if waiver.object is not None and not (
            finding.subject and _is_among(waiver.object, _spellings(finding.subject))
        ):
            return False
        if waiver.file is None:
            return True
        path = (self._project.workspace.cwd / finding.at.span().file).absolute()
        return is_ignored(str(path), patterns_of(str(self._project.settings.root), (waiver.file,)))

    def _annotated(self, meta: Meta | None) -> Iterator[Waiver]:
        """On the object, or on its pod template: many charts let one annotate only that."""
        if meta is None:
            return
        holders = {meta.ref: meta.annotations}
        if pod := self._pods.get(meta):
            holders.setdefault(pod.ref.parent, pod.annotations)
        for root, annotations in holders.items():
            if (text := annotations.get(ANNOTATION)) is None:
                continue
            ref, unheeded = root.child("metadata", "annotations", ANNOTATION), self._project.settings.unheeded
            for line in str(text).splitlines() if not (unheeded and ref.span() in unheeded) else ():
                rule, _, reason = line.partition(":")
                if line.strip():
                    yield Waiver(rule.strip(), reason.strip(), ref=ref)


def _place(annotation: Waiver) -> tuple[Span, str]:
    return annotation.ref.span(), annotation.rule


def _owner(cluster: str, subject: Meta | None) -> object:
    return subject and (cluster, subject.id, subject.unit)


def _spellings(meta: Meta) -> set[str]:
    """An object with no namespace answers to `Kind/name`, and to `default` or `*` for the namespace."""
    return {str(meta.id), f"{meta.kind}/{meta.namespace or 'default'}/{meta.name}"}


def _is_pattern(name: str) -> bool:
    return any(mark in name for mark in "*?[")


def _is_among(pattern: str, names: set[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in names) if _is_pattern(pattern) else pattern in names


def _metas(graph: Graph) -> Iterator[Meta]:
    for item in (*graph.cluster.objects, *graph.pools, *(node for pool in graph.pools for node in pool.nodes)):
        meta = getattr(item, "meta", None)
        if isinstance(meta, Meta):
            yield meta
