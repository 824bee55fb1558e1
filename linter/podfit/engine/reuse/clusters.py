"""Gives each cluster its outcome: from the cache where nothing that it read has changed, and else afresh."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from podfit.engine.check import Judge, rules_for
from podfit.engine.outcomes import Outcome
from podfit.engine.project import ClusterPaths, Project, read_graph, with_graphs
from podfit.engine.reuse.encoding import decode, encode
from podfit.engine.reuse.results import KeptResults
from podfit.placement.graph import Graph
from podfit.sources.files import disk

_FEWEST_FOR_WORKERS = 3


class _Judged(NamedTuple):
    outcome: Outcome
    reads: disk.Reads
    graph: Graph | None = None


def with_outcomes(
    project: Project, configuration: disk.Reads, is_untouched: Callable[[disk.Reads], bool] | None
) -> Project:
    """`configuration` holds the reads that found the project.

    With a change to review, `is_untouched` says whether it leaves a cluster's reads alone. The others keep a graph.
    """
    kept = KeptResults(project.request)
    judged: dict[str, _Judged] = {}
    for cluster in project.clusters:
        if entry := kept.get(_entry_name(cluster)):
            judged[cluster.settings.name] = _Judged(decode(entry[0]), entry[1])
    missing = [cluster for cluster in project.clusters if cluster.settings.name not in judged]
    for cluster, fresh in zip(missing, _judge_all(project, missing, is_review=bool(is_untouched)), strict=True):
        judged[cluster.settings.name] = fresh = fresh._replace(reads=configuration | fresh.reads)
        if kept.is_on:
            kept.put(_entry_name(cluster), encode(fresh.outcome), fresh.reads)
    for each in judged.values():
        disk.record(each.reads)
    touched = {name for name, each in judged.items() if is_untouched and not is_untouched(each.reads)}
    graphs = {name: graph for name in touched if (graph := judged[name].graph)}
    outcomes = {name: each.outcome for name, each in judged.items() if name in graphs or name not in touched}
    graphs |= {graph.name: graph for graph in with_graphs(replace(project, outcomes=outcomes)).graphs}
    return replace(project, graphs=tuple(graphs[name] for name in sorted(graphs)), outcomes=outcomes)


def _entry_name(cluster: ClusterPaths) -> str:
    return f"cluster {cluster.settings.name}"


def _judge_all(project: Project, clusters: Sequence[ClusterPaths], *, is_review: bool) -> Iterator[_Judged]:
    judge = Judge(project, rules_for(project.settings))

    def judged(number: int) -> _Judged:
        with disk.recording() as reads:
            graph = read_graph(project, clusters[number])
            if len(clusters) == 1 and not is_review:
                project.request.memo.clear()  # the rules can use the memory that the parsed files took
            return _Judged(judge.cluster(graph), reads, graph)

    def encoded(number: int) -> tuple[object, disk.Reads]:
        outcome, reads, _ = judged(number)
        return encode(outcome), reads

    # A render command must run once on each side, and a graph cannot come back from a worker.
    if len(clusters) >= _FEWEST_FOR_WORKERS and not project.request.allow_exec:
        from podfit.engine.reuse import workers

        if workers.available() > 1:
            return (_Judged(decode(data), reads) for data, reads in workers.in_workers(encoded, len(clusters)))
    return map(judged, range(len(clusters)))
