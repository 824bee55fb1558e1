from collections.abc import Iterator
from dataclasses import replace

from podfit.api import NOTE, NOWHERE, WARNING, ClusterSummary, Doubt, Finding, Review, Rule, counted, describe, listed
from podfit_rules.helpers.examples import LIMITS, documents, workload

TEXT = describe(
    "unchecked-input",
    WARNING,
    "Something went unchecked, and you can mend that.",
    """
    A run that saw too little must not look like a pass. There is one finding to a cause, with its remedy:

    - a cluster has workloads but no node pool, or no workload at all (a note, if another cluster has workloads, or has
      the same warning);
    - a renderer is not installed, a build or a download failed, or a chart is not downloaded yet;
    - a path in `.podfit.yaml` is gone or lies outside the repository;
    - files with workloads or pools are in no cluster's `paths`.

    Set the rule to `error` to fail on all of these. `--strict` fails, with exit code 2, on those that are the fault of
    the machine: a missing renderer or download. Under `--base`, so does a change to what a missing or failed
    renderer would have read.
    """,
    documents(workload("web", "nodeSelector: {tier: edge}", LIMITS), config="pools: []"),
    ("pools: []", "pools: [{name: edge, labels: {tier: edge}}]"),
    about="coverage",
)


def review(run: Review) -> Iterator[tuple[str, Finding]]:
    yield from _skipped_files(run)
    # Unassigned workloads are judged against the pools of every cluster.
    has_pools, has_workloads = any(each.pools for each in run.clusters), any(each.workloads for each in run.clusters)
    told: set[str] = set()
    for cluster in run.clusters:
        if cluster.in_part or (cluster.is_unassigned and has_pools):
            continue
        for finding in _missing_side(cluster, f" in cluster {cluster.name}" if len(run.clusters) > 1 else ""):
            # A workload that the paths leave out has a warning of its own, so this cluster's are kept elsewhere.
            if finding.key in told or (has_workloads and not cluster.workloads):
                yield cluster.name, replace(finding, level=NOTE)
                continue
            told.add(finding.key)
            alike = (each for each in run.clusters if each is not cluster and not each.is_unassigned)
            others = [each.name for each in alike if not (each.pools if cluster.workloads else each.workloads)]
            evidence = (f"the same holds for {listed(others, 5)}",) if others else ()
            yield cluster.name, replace(finding, evidence=evidence)


def _skipped_files(run: Review) -> Iterator[tuple[str, Finding]]:
    """A cause that several clusters share is reported for the first of them."""
    cluster_of = {each: cluster.name for cluster in reversed(run.clusters) for each in cluster.skipped}
    by_cause: dict[str, list[Doubt]] = {}
    for each in run.skipped:
        if each.remedy:
            by_cause.setdefault(each.remedy.key, []).append(each)
    for key, (first, *rest) in by_cause.items():
        assert first.remedy
        files = list(dict.fromkeys(each.file for each in (first, *rest)))
        finding = Finding(
            f"Not checked: {first.remedy.problem}",
            first.at,
            evidence=(f"{counted(len(files), 'file')}: {listed(files, 5)}",) if len(files) > 1 else (),
            advice=first.remedy.advice,
            key=key,
        )
        yield cluster_of.get(first, run.clusters[0].name), finding


def _missing_side(cluster: ClusterSummary, where: str) -> Iterator[Finding]:
    if cluster.first_workload and not cluster.pools:
        yield Finding(
            f"No node pool was found{where}, so the placement of "
            f"{counted(cluster.workloads, 'workload')} was not checked",
            cluster.first_workload,
            advice="Add the pools' definitions to the paths, describe them under `pools:` in .podfit.yaml, or pass a "
            "Node list: kubectl get nodes -o yaml | podfit check - .",
            key="no-pools",
        )
    elif not cluster.workloads:
        yield Finding(
            f"No workload was found{where}, so nothing was checked against "
            + (counted(cluster.pools, "node pool") if cluster.pools else "any node pool"),
            cluster.first_pool or next((each.at for each in cluster.skipped), NOWHERE),
            advice="Add the workloads' folder to the paths, or take them from the cluster: "
            "kubectl get deployments,statefulsets,daemonsets -A -o yaml | podfit check - .",
            key="no-workloads",
        )


RULE = Rule(TEXT, review=review)
