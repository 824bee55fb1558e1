"""Waivers, from the configuration and from objects' annotations, and which of them were used."""

from collections.abc import Collection, Container, Iterator
from datetime import date
from fnmatch import fnmatchcase

from podfit.api.rule import WaiverUse
from podfit.engine.project import Project
from podfit.model.findings import Finding
from podfit.model.location import Ref
from podfit.model.meta import Meta
from podfit.model.settings import Waiver
from podfit.model.wording import nearest
from podfit.placement.graph import Graph
from podfit.sources.files.ignores import is_ignored, patterns_of

ANNOTATION = "podfit/ignore"
_OWN_RULE = "unused-ignore"


class Waivers:
    def __init__(self, project: Project, today: date) -> None:
        self._project, self._today = project, today
        self._used: set[Waiver] = set()
        self._used_annotations: set[tuple[Ref, str]] = set()
        self._in_force: dict[tuple[str, str | None], list[Waiver]] = {}
        for waiver in project.settings.waivers:
            if waiver.until is None or waiver.until >= today:
                exact = waiver.object if waiver.object and not _is_pattern(waiver.object) else None
                self._in_force.setdefault((waiver.rule, exact), []).append(waiver)
        self._pods = {item.meta: item.pod for graph in project.graphs for item in graph.workloads}
        self._names: dict[Graph, set[str]] = {}

    def covers(self, rule: str, cluster: str, finding: Finding) -> bool:
        names = _spellings(finding.subject) if finding.subject and self._in_force else ()
        candidates = (waiver for name in (None, *names) for waiver in self._in_force.get((rule, name), ()))
        configured = [waiver for waiver in candidates if self._matches(waiver, cluster, finding)]
        own = [waiver for waiver in self._annotated(finding.subject) if waiver.rule == rule and waiver.reason]
        self._used.update(configured)
        self._used_annotations.update((waiver.ref, rule) for waiver in own)
        return bool(configured or own)

    def uses(self, known_rules: Collection[str], running: Container[str]) -> Iterator[WaiverUse]:
        project, whole = self._project, self._project.is_whole

        def checkable(waiver: Waiver) -> bool:
            # Whether a waiver of unused waivers is used is known only after this.
            return whole and waiver.rule in running and waiver.rule != _OWN_RULE

        for waiver in project.settings.waivers:
            graphs = [graph for graph in project.graphs if waiver.cluster in (None, graph.name)]
            used = waiver in self._used
            in_sight = used or all(self._sees(graph, waiver) for graph in graphs)
            yield WaiverUse(waiver, (graphs or project.graphs)[0].name, used, checkable(waiver) and in_sight, True)
        # Overlays and clusters may share an annotation: it is used if it is used for any of them.
        used_places = {(ref.span(), rule) for ref, rule in self._used_annotations}
        for graph in project.graphs:
            for meta in _metas(graph):
                for waiver in self._annotated(meta):
                    used, known = (waiver.ref.span(), waiver.rule) in used_places, waiver.rule in known_rules
                    meant = None if known else nearest(waiver.rule, known_rules)
                    yield WaiverUse(waiver, graph.name, used, checkable(waiver), known, meta, meant)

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

    def _sees(self, graph: Graph, waiver: Waiver) -> bool:
        """Whether its object is in sight, or nothing unread could hold it."""
        if waiver.object is None or not graph.cluster.may_hide_objects():
            return True
        if graph not in self._names:
            self._names[graph] = {name for meta in _metas(graph) for name in _spellings(meta)}
        return _is_among(waiver.object, self._names[graph])

    def _annotated(self, meta: Meta | None) -> Iterator[Waiver]:
        """On the object, or on its pod template: many charts let one annotate only that."""
        if meta is None:
            return
        holders = {meta.ref: meta.annotations}
        if pod := self._pods.get(meta):
            holders.setdefault(pod.ref.parent, pod.annotations)
        for root, annotations in holders.items():
            text = annotations.get(ANNOTATION)
            for line in str(text).splitlines() if text is not None else ():
                rule, _, reason = line.partition(":")
                if line.strip():
                    yield Waiver(rule.strip(), reason.strip(), ref=root.child("metadata", "annotations", ANNOTATION))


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
