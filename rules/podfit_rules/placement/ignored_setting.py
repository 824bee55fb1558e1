from collections.abc import Iterator
from dataclasses import replace

from podfit.api import WARNING, Aspect, Diff, Finding, Graph, Rule, describe, grouped, listed, pin, ref_at
from podfit_rules.helpers.examples import LIMITS, apart, documents, node, workload
from podfit_rules.helpers.idle_constraints import (
    alternatives_meant_as_one,
    pool_without_machines,
    terms_that_pick_no_pod,
)
from podfit_rules.helpers.judged_lines import why_unjudged
from podfit_rules.helpers.operators import UnseenPods

TEXT = describe(
    "ignored-setting",
    WARNING,
    "A placement setting reaches no pod, or holds nothing back.",
    """
    Nothing fails, so nobody notices until the pods land on the wrong nodes, or all on one.

    - A selector, toleration, affinity, spread, budget or resources block in Helm values that the chart never reads.
      podfit renders the chart with the block changed to be sure, and names the key that the chart does read. A part
      that is switched off is no fault, nor is a file that another release has use for. Without the chart, only a
      shape that no chart takes is reported, such as `podAntiAffinity` with no `affinity` above it.
    - A Job that lacks the selector which the rest of its release gets.
    - Node selector terms that were meant as "and", where one admits every pool.
    - Anti-affinity or a spread whose selector matches no pod, or contradicts itself.
    - A NodePool whose requirements no machine meets.
    - Under `--base`, a workload that loses its pin though its own placement was not edited, as in a chart upgrade;
      and `podAffinity` or its like directly in a pod's spec, in a template that cannot be rendered.
    """,
    documents(node("node-1"), workload("web", apart("wbe"), LIMITS, "strategy: {type: Recreate}")),
    ("wbe", "web"),
)
_AFFINITIES = ("nodeAffinity", "podAffinity", "podAntiAffinity")


def check(graph: Graph) -> Iterator[Finding]:
    yield from graph.cluster.ignored
    unseen = UnseenPods(graph)
    for item in graph.workloads:
        if not (item.is_switched_off or item.pod.has_gap("placement")):
            yield from alternatives_meant_as_one(graph, item)
            yield from terms_that_pick_no_pod(graph, item, unseen)
    for pool in graph.pools:
        yield from pool_without_machines(pool)


def account(diff: Diff) -> Iterator[tuple[str, Finding]]:
    yield from _lost_pins(diff)
    added = (line for line in diff.lines if line.aspect is Aspect.AFFINITY and not line.is_removed)
    for setting, (line, *_) in grouped(added, lambda line: line.statement.setting).items():
        is_in_pod = setting.parent is not None and setting.parent.child("containers") is not None
        if setting.key in _AFFINITIES and is_in_pod and not diff.is_reported(line) and why_unjudged(line):
            key = replace(line.statement.value, text=setting.key, line=setting.line)
            finding = Finding(
                f"{setting.key} is directly in a pod's spec, where Kubernetes does not read it",
                ref_at(diff.labels_now.span(replace(line.statement, value=key))),
                advice="Put it under affinity.",
                key=f"{line.span.file} {setting.key}",
            )
            yield diff.cluster_of(line.span.file), finding


def _lost_pins(diff: Diff) -> Iterator[tuple[str, Finding]]:
    placement = (Aspect.SELECTOR, Aspect.AFFINITY)
    removed = {each.value.text for edit in diff.edits for each in edit.removed if each.aspect in placement}
    reported = {file for file, _ in diff.reported_lines}
    for change in diff.clusters:
        for item, was in change.predecessors.items():
            lost = None if pin(item.pod) or item.pod.has_gap("placement") or item.is_switched_off else pin(was.pod)
            if not lost or not removed.isdisjoint(map(str, (lost.key, *lost.values))) or item.fragment > was.fragment:
                continue
            if lost.ref.span().file not in reported:
                pools = [each.pool for each in change.now.placements(item)]
                message = f"{item} is no longer held to {lost}, though this change does not edit its placement"
                finding = Finding(
                    message,
                    item.meta.name_ref,
                    item.meta,
                    evidence=(f"it can now land on {listed(pools, 3)}",) * bool(pools),
                    advice=f"See that the setting in {lost.ref.span().file} still reaches it, or remove that.",
                    key="pin",
                )
                yield change.now.name, finding


RULE = Rule(TEXT, check, account=account)
