"""What the page shows, as JSON. Whatever repeats is stored once in a table, and referred to by its index."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache

from podfit.model.labels.keys import NODE_NAME, is_custom
from podfit.model.location import Ref, Span
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.quantity import is_bytes
from podfit.model.reporting.excerpts import excerpt
from podfit.model.reporting.results import Coverage, Report, Result
from podfit.model.workloads import Workload
from podfit.placement.graph import Graph
from podfit.report.check.details import details
from podfit.report.check.summary import coverage_details, coverage_line, totals
from podfit.report.explain import replica_summary, request_summary
from podfit.report.graph.diagram import OBSTACLES, nowhere
from podfit.report.graph.html.usage import Usage, usages_of
from podfit.report.graph.matrix import Cell, Row, matrix_of, own_fields
from podfit.report.pools import _facts as pool_facts
from podfit.simulation.autoscaling.spill import spill_order

_WIDEST = 120
_CONTEXT = 30
_TABLES = ("texts", "lines", "reasons", "cells", "rows", "choices", "spills")


def _labels(pool: Pool) -> Iterator[tuple[str, str]]:
    """Those that someone chose, and that all its nodes have."""
    for key, label in sorted(pool.labels.items()):
        if label.values.single is not None and is_custom(key) and key != NODE_NAME and not label.added_by:
            yield "label", f"{key}={label.values.single}"


class Page:
    """`assets/model.js` names the fields of each table's tuples."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._results = sorted(report.results, key=lambda result: -result.severity)
        self._about: dict[tuple[str, Meta | None], list[int]] = {}
        for index, result in enumerate(self._results):
            self._about.setdefault((result.cluster, result.finding.subject), []).append(index)
        self._tables: dict[str, dict[Hashable, int]] = {name: {} for name in _TABLES}
        self._place = cache(lambda ref: self._line(ref.span()))
        self._rows: dict[Row, int] = {}

    def data(self, graphs: Sequence[Graph]) -> dict[str, object]:
        coverage = self._report.coverage
        return {
            "coverage": coverage_line(coverage),
            "totals": totals(self._report),
            "unchecked": coverage_details(coverage, whole=True),
            "clusters": [self._cluster(graph) for graph in graphs],
            "findings": [self._finding(result, coverage) for result in self._results],
            **{name: list(table) for name, table in self._tables.items()},
        }

    def _add(self, name: str, item: Hashable) -> int:
        table = self._tables[name]
        return table.setdefault(item, len(table))

    def _text(self, text: str) -> int:
        return self._add("texts", text)

    def _line(self, span: Span) -> int | None:
        """Only what is near the field: a whole file may be on one line."""
        if not span.file:
            return None
        before, marked, after = excerpt(span)
        before, marked, after = before.lstrip(), marked[:_WIDEST], (marked[_WIDEST:] + after).rstrip()
        if len(before + marked + after) > _WIDEST:
            before = before if len(before) <= _CONTEXT else f"…{before[-_CONTEXT:]}"
            after = after if len(after) <= _CONTEXT else f"{after[:_CONTEXT]}…"
        parts = (self._text(part.replace("\t", " ")) for part in (before, marked, after))
        return self._add("lines", (self._text(span.file), span.line, *parts))

    def _findings(self, graph: Graph, subjects: Iterable[Meta]) -> list[int]:
        return sorted(index for meta in subjects for index in self._about.get((graph.name, meta), ()))

    def _cluster(self, graph: Graph) -> dict[str, object]:
        usages = usages_of(graph)
        columns = {pool: index for index, pool in enumerate(graph.pools)}
        return {
            "name": graph.name,
            "nowhere": nowhere(graph),
            "gaps": graph.cluster.inventory.gaps,
            "complete": graph.cluster.inventory.complete,
            "pools": [self._pool(graph, pool, usages[pool]) for pool in graph.pools],
            "workloads": [self._workload(graph, item, row, columns) for item, row in matrix_of(graph).items()],
        }

    def _pool(self, graph: Graph, pool: Pool, usage: Usage) -> dict[str, object]:
        return {
            "name": pool.name,
            "heading": pool.meta.name,
            "kind": pool.meta.kind,
            "line": self._place(pool.ref),
            "facts": [*pool_facts(pool), *_labels(pool), *(("taint", str(taint)) for taint in pool.taints)],
            "basis": usage.basis,
            "bars": [{**bar._asdict(), "bytes": is_bytes(bar.resource)} for bar in usage.bars],
            "findings": self._findings(graph, [pool.meta]),
        }

    def _workload(self, graph: Graph, workload: Workload, row: Row, columns: dict[Pool, int]) -> dict[str, object]:
        count, obstacle = graph.count(workload), graph.stranded.get(workload)
        fields = own_fields(graph, workload, row)
        if row not in self._rows:
            slots = {shared: slot for slot, shared in enumerate(fields)}
            self._rows[row] = self._add("rows", tuple(self._cell(cell, slots) for cell in row))
        budgets = (budget.meta for budget in graph.budgets_of.get(workload, ()))
        scaler = [workload.autoscaler.meta] if workload.autoscaler else []
        return {
            **workload.meta.id._asdict(),
            "unit": self._text(workload.meta.unit.name if workload.meta.unit.rendered else ""),
            "line": self._place(workload.meta.name_ref),
            "verdict": str(graph.verdict(workload)),
            "obstacle": OBSTACLES[obstacle] if obstacle else None,
            "short": [count.most, count.wanted] if count and count.most < count.wanted else None,
            "replicas": self._text(replica_summary(graph, workload)),
            "requests": self._text("unknown" if workload.fragment else request_summary(workload)),
            "row": self._rows[row],
            "fields": [self._place(ref) for ref in fields.values()],
            "spill": self._spill(graph, workload, columns),
            "findings": self._findings(graph, [workload.meta, *budgets, *scaler]),
        }

    def _cell(self, cell: Cell, slots: dict[Ref, int]) -> int:
        reasons = (
            (self._text(text), item.kind, str(item.verdict), slots[item.at], self._place(item.other))
            for text, _, item in cell.reasons
        )
        return self._add("cells", (str(cell.verdict), tuple(self._add("reasons", each) for each in reasons)))

    def _spill(self, graph: Graph, workload: Workload, columns: dict[Pool, int]) -> int:
        choices = (
            (item.rank, columns[item.pool], item.capacity_type, item.why) for item in spill_order(graph, workload)
        )
        return self._add("spills", tuple(self._add("choices", each) for each in choices))

    def _finding(self, result: Result, coverage: Coverage) -> dict[str, object]:
        return {
            "rule": result.rule,
            "severity": str(result.severity),
            "cluster": result.cluster,
            "namespace": result.object.namespace if result.object else None,
            "message": result.finding.message,
            "places": [(self._line(place.span), place.message) for place in (result.place, *result.related)],
            "details": [
                (detail.heading, self._text(detail.text), detail.yaml)
                for detail in details(result, coverage)
                if detail.heading != "cluster"
            ],
        }
