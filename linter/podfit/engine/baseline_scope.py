"""Which entries of a baseline a run can vouch for: a finding that it lacks is mended only if it would have shown."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from podfit.engine.discovery.strays import defines_pools, left_out
from podfit.engine.project import ClusterPaths, Project
from podfit.model.reporting.results import Report, RuleText
from podfit.placement.graph import Graph


class Scope:
    def __init__(self, project: Project, report: Report) -> None:
        """`project` has the graph of each of its clusters."""
        self._is_whole, self._rules = project.is_whole, report.rules
        pairs = zip(project.clusters, project.graphs, strict=True)
        self._views = {graph.name: _View(project, cluster, graph) for cluster, graph in pairs}

    def covers(self, entry: Mapping[str, Any]) -> bool:
        # Its rule pack may be missing only on this machine.
        if entry["rule"] not in self._rules:
            return False
        view = self._views.get(entry["cluster"])
        return view.covers(self._rules[entry["rule"]], entry["object"]) if view else self._is_whole

    @property
    def covers_everything(self) -> bool:
        return self._is_whole and not any(view.unchecked for view in self._views.values())


class _View:
    """What a run saw of one cluster."""

    def __init__(self, project: Project, cluster: ClusterPaths, graph: Graph) -> None:
        self._project, self._cluster, self._graph = project, cluster, graph
        unreadable = {finding.at.span().file for finding in graph.cluster.unreadable}
        self.unchecked = [each for each in graph.cluster.skipped if each.remedy or each.file in unreadable]
        """What another run may well have read."""

    def covers(self, rule: RuleText, subject: str | None) -> bool:
        if rule.about in ("files", "coverage"):
            return not (self._left_out or self._has_input_from_elsewhere)
        if not self._sees_the_pools:
            return False
        if not (self.unchecked or self._left_out or self._has_input_from_elsewhere):
            return True
        if subject not in self._judged:
            return False
        # A file that names it may scale it, patch it or define another of that name.
        named = re.compile(rf"""\bname["']?\s*[:=]\s*["']?{re.escape(subject.rpartition("/")[2])}(?![\w.-])""")
        return not any(map(named.search, self._left_out.values()))

    @cached_property
    def _sees_the_pools(self) -> bool:
        may_hold = (defines_pools(file, text) for file, text in self._left_out.items())
        return bool(self._graph.pools) and not any(each.hides_nodes for each in self.unchecked) and not any(may_hold)

    @cached_property
    def _judged(self) -> set[str]:
        graph = self._graph
        return {str(item.meta.id) for item in graph.judged if not item.meta.unit.doubt}

    @cached_property
    def _left_out(self) -> dict[str, str]:
        return left_out(self._project, self._cluster, self._graph.cluster.reached)

    @cached_property
    def _has_input_from_elsewhere(self) -> bool:
        """It may differ from run to run, with nothing in the repository to show that."""
        project = self._project
        inside = (path.is_relative_to(project.workspace.root) for path in self._cluster.paths)
        return project.request.stdin is not None or not all(inside)
