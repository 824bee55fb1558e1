"""A proposal as the text of `.podfit.yaml`, and what to tell the user about it."""

import json
import re
from collections.abc import Iterable, Iterator

from podfit.engine.discovery.layout import ProposedCluster
from podfit.engine.discovery.proposal import Proposal
from podfit.model.grouping import grouped
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.wording import counted, listed
from podfit.model.settings import UNASSIGNED
from podfit.placement.graph import Graph
from podfit.sources.yaml.scalars import resolve

_MOST_QUESTIONS = 5
_PLAIN = re.compile(r"[A-Za-z0-9_.][A-Za-z0-9_./*-]*")


def config_text(proposal: Proposal) -> str:
    lines = [
        "# Proposed by `podfit init`. Each cluster is checked on its own, with the paths listed for it.",
        "# The comment beside a path says why it is there. One that ends in `?` is a guess.",
        "clusters:",
    ]
    for cluster, graph in zip(proposal.clusters, proposal.graphs, strict=True):
        lines += _cluster_lines(cluster, proposal.paths_of(cluster), graph)
    return "\n".join(lines) + "\n"


def _cluster_lines(cluster: ProposedCluster, paths: Iterable[str], graph: Graph) -> Iterator[str]:
    if cluster.name.startswith(UNASSIGNED):
        yield "  # Nothing says where these deploy, so they are judged against every cluster."
    elif not graph.pools:
        yield "  # No node pools were found. Add their path, or describe them under `pools`."
    yield from (f"  {_scalar(cluster.name)}:", "    paths:")
    for path in paths:
        reason = cluster.reason_for(path)
        yield f"      - {_scalar(path)}" + (f" # {reason}" if reason and reason.isprintable() else "")
    if cluster.terraform_cluster:
        yield f"    terraformCluster: {_scalar(cluster.terraform_cluster)}"
    if cluster.workspace:
        yield f"    workspace: {_scalar(cluster.workspace)}"
    if cluster.var_files:
        yield f"    varFiles: {_flow_list(cluster.var_files)}"
    if cluster.helmfile_environment:
        yield f"    helmfileEnvironment: {_scalar(cluster.helmfile_environment)}"
    if cluster.helm_values:
        yield "    helmValues:"
        yield from (f"      {_scalar(chart)}: {_flow_list(files)}" for chart, files in cluster.helm_values.items())
    if cluster.guessed:
        guess = "these workloads do run on these pools" if graph.pools else "these values files are right"
        yield f"    guessed: true # Remove this line if {guess}."
    if cluster.complete:
        yield "    inventory: complete # These pools explain every selector. Remove this line if there are more."


def summary_lines(proposal: Proposal) -> Iterator[str]:
    """What each cluster covers, and what to do next."""
    for cluster, graph in zip(proposal.clusters, proposal.graphs, strict=True):
        parts = [counted(len(graph.pools), "pool"), counted(len(graph.workloads), "workload")]
        if skipped := {each.file for each in graph.cluster.skipped}:
            parts.append(f"{counted(len(skipped), 'file')} skipped")
        yield f"  {cluster.name}: {', '.join(parts)}"
    yield "Next:"
    yield from (f"  - {step}" for step in _next_steps(proposal))


def _next_steps(proposal: Proposal) -> Iterator[str]:
    real = [graph for graph in proposal.graphs if not graph.name.startswith(UNASSIGNED)]
    guessed = [each for each in proposal.clusters if each.guessed and not each.name.startswith(UNASSIGNED)]
    for doubted, clusters in list(grouped(guessed, lambda each: _guesses(proposal, each)).items())[:_MOST_QUESTIONS]:
        names = listed([each.name for each in clusters], 3)
        question = f"Does {listed(doubted, 3)} deploy to {names}?" if doubted else f"Are the values of {names} right?"
        yield f"{question} If so, remove `guessed: true` there. If not, correct the entry."
    for rest in (each for each in proposal.clusters if each.name.startswith(UNASSIGNED)):
        question = f"Where does {listed(proposal.paths_of(rest), 3)} deploy?"
        yield f"{question} Move the paths under `{rest.name}` to their clusters, or to `exclude`."
    if poolless := [graph.name for graph in real if not graph.pools]:
        question = f"Which node pools does {listed(poolless)} have?"
        yield f"{question} Add their path, `pools:`, or the output of `podfit export --pools`."
    skipped = (each for graph in proposal.graphs for each in graph.cluster.skipped)
    yield from dict.fromkeys(each.remedy.advice for each in skipped if each.remedy and each.remedy.fails_strict)
    errors = sum(result.severity is Severity.ERROR for result in proposal.report.results)
    yield f"Run `podfit check`, which finds {counted(errors, 'error')}." if errors else "Run `podfit check`."
    yield "Gate changes with `podfit check --base origin/main`, or the pre-commit hook podfit-changes."


def _guesses(proposal: Proposal, cluster: ProposedCluster) -> tuple[str, ...]:
    return tuple(path for path in proposal.paths_of(cluster) if cluster.reason_for(path).endswith("?"))


def _flow_list(items: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, items))}]"


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and resolve(text) == text:
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())
