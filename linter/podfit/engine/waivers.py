"""Waivers, from the configuration and from objects' annotations, and which of them were used."""

from collections.abc import Container, Iterator
from datetime import date
from fnmatch import fnmatchcase

from podfit.api.rule import WaiverUse
from podfit.engine.project import Project
from podfit.model.findings import Finding
from podfit.model.location import Ref
from podfit.model.meta import Meta
from podfit.model.settings import Waiver
from podfit.placement.graph import Graph
from podfit.sources.ignores import is_ignored, patterns_of

ANNOTATION = "podfit/ignore"


class Waivers:
    def __init__(self, project: Project, today: date) -> None:
        self._project, self._today = project, today
        self._used: set[Waiver] = set()
        self._used_annotations: set[tuple[Ref, str]] = set()
        self._by_rule: dict[str, list[Waiver]] = {}
        for waiver in project.settings.waivers:
            if waiver.until is None or waiver.until >= today:
                self._by_rule.setdefault(waiver.rule, []).append(waiver)

    def covers(self, rule: str, cluster: str, finding: Finding) -> bool:
        configured = [waiver for waiver in self._by_rule.get(rule, ()) if self._matches(waiver, cluster, finding)]
        own = [waiver for waiver in _annotated(finding.subject) if waiver.rule == rule and waiver.reason]
        self._used.update(configured)
        self._used_annotations.update((waiver.ref, rule) for waiver in own)
        return bool(configured or own)

    def uses(self, known_rules: Container[str], running: Container[str]) -> Iterator[WaiverUse]:
        project = self._project
        for waiver in project.settings.waivers:
            graphs = [graph for graph in project.graphs if waiver.cluster in (None, graph.name)]
            checkable = project.is_whole and waiver.rule in running and all(_sees(graph, waiver) for graph in graphs)
            yield WaiverUse(waiver, (graphs or project.graphs)[0].name, waiver in self._used, checkable, True)
        # Overlays and clusters may share an annotation: it is used if it is used for any of them.
        used_places = {(ref.span(), rule) for ref, rule in self._used_annotations}
        for graph in project.graphs:
            for meta in _metas(graph):
                for waiver in _annotated(meta):
                    used = (waiver.ref.span(), waiver.rule) in used_places
                    checkable = project.is_whole and waiver.rule in running
                    yield WaiverUse(waiver, graph.name, used, checkable, waiver.rule in known_rules, meta)

    def _matches(self, waiver: Waiver, cluster: str, finding: Finding) -> bool:
        if waiver.cluster not in (None, cluster):
            return False
        if waiver.object is not None and not (finding.subject and _names(waiver.object, finding.subject)):
            return False
        if waiver.file is None:
            return True
        path = (self._project.workspace.cwd / finding.at.span().file).absolute()
        return is_ignored(str(path), patterns_of(str(self._project.settings.root), (waiver.file,)))


def _names(pattern: str, meta: Meta) -> bool:
    """An object with no namespace answers to `Kind/name`, and to a `*` for the namespace."""
    return any(fnmatchcase(name, pattern) for name in (str(meta.id), f"{meta.kind}/{meta.namespace or ''}/{meta.name}"))


def _metas(graph: Graph) -> Iterator[Meta]:
    for item in (*graph.cluster.objects, *graph.pools, *(node for pool in graph.pools for node in pool.nodes)):
        meta = getattr(item, "meta", None)
        if isinstance(meta, Meta):
            yield meta


def _sees(graph: Graph, waiver: Waiver) -> bool:
    """Whether its object is in sight, or nothing unread could hold it."""
    if waiver.object is None or not graph.cluster.may_hide_objects():
        return True
    return any(_names(waiver.object, meta) for meta in _metas(graph))


def _annotated(meta: Meta | None) -> Iterator[Waiver]:
    if meta is not None and ANNOTATION in meta.annotations:
        ref = meta.ref.child("metadata", "annotations", ANNOTATION)
        for line in str(meta.annotations[ANNOTATION]).splitlines():
            rule, _, reason = line.partition(":")
            if line.strip():
                yield Waiver(rule.strip(), reason.strip(), ref=ref)
