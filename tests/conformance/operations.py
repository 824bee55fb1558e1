"""python -m tests.conformance.operations: Pending pods' causes and upgrades' verdicts, against a real control plane."""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import click

from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.placement.pending import pending_pods
from podfit.simulation.events import Events
from podfit.simulation.simulator import Simulator
from tests.conformance.generators import build
from tests.conformance.generators.build import HOST, REQUIRED, ZONE, Dice
from tests.conformance.manifests import of_kind
from tests.conformance.observers.cluster import running_cluster

FILTERS = ("taint", "label", "port", "room", "spread", "affinity", "anti-affinity")
"""In the scheduler's order. It names only the first that refuses a node."""
WORDS = {
    "taint": "untolerated taint",
    "label": "node affinity/selector",
    "port": "free ports",
    "cpu": "Insufficient cpu",
    "memory": "Insufficient memory",
    "spread": "topology spread",
    "affinity": "pod affinity rules",
    "anti-affinity": "anti-affinity rules",
}


def graph_of(objects):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "all.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return open_project(Request(cwd=Path(folder))).graphs[0]


def busy_cluster(dice):
    objects = []
    for number in range(dice.randint(2, 5)):
        labels = {ZONE: dice.choice("ab"), "tier": dice.choice("xy")}
        taints = dice.maybe(0.2, [{"key": "held", "effect": "NoSchedule"}])
        objects.append(build.node(number, labels, taints, cpu=dice.choice("24")))
    names = [f"app-{number}" for number in range(dice.randint(3, 6))]
    for name in names:
        kind = dice.choice(("podAntiAffinity", "podAntiAffinity", "podAffinity"))
        term = build.pod_term(dice.choice(names), dice.choice((HOST, ZONE)))
        spread = build.pod_term(name, dice.choice((HOST, ZONE)), maxSkew=1, whenUnsatisfiable="DoNotSchedule")
        pod = build.pod_spec(
            dice.choice(("300m", "900m", "1500m")),
            dice.maybe(0.4, "2Gi", "5Gi"),
            dice.maybe(0.2, 80),
            nodeSelector=dice.maybe(0.3, {"tier": "x"}),
            affinity=dice.maybe(0.35, {kind: {REQUIRED: [term]}}),
            topologySpreadConstraints=dice.maybe(0.3, [spread]),
        )
        objects.append(build.workload("Deployment", name, dice.namespace, pod, dice.randint(1, 4)))
    return objects


def compare_pending(cluster, case_id):
    """For each Pending pod, how many nodes each cause rules out: as the scheduler says it, and as podfit does."""
    objects = busy_cluster(Dice(case_id))
    fates = cluster.apply(objects)
    # A Pending pod's own message may be older than the last pod that landed, so a fresh pod like it asks again.
    waiting = [
        each
        for each in of_kind(objects, "Deployment")
        if fates[f"Deployment/{case_id}/{each['metadata']['name']}"].pending
    ]
    dump = [item for kind in ("Node", "Pod") for item in cluster.plane.client.list("v1", kind)]
    said = {name.rpartition("/")[2]: probe.why for name, probe in cluster.probes(waiting).items()}
    for pending in pending_pods(graph_of(dump)):
        why = said[pending.pods[0].pod.labels["app"]]
        theirs = Counter()
        for count, text in re.findall(r"(?:: |, )(\d+) ([^,]+)", why):
            theirs[next((kind for kind, words in WORDS.items() if words in text), text)] += int(count)
        yield theirs, Counter(kind for obstacles in pending.obstacles.values() for kind in _first_filter(obstacles))


def _first_filter(obstacles):
    def turn(kind):
        return FILTERS.index(kind if kind in FILTERS else "room")

    kinds = {each.kind for each in obstacles}
    return [kind for kind in kinds if turn(kind) == min(map(turn, kinds))]


def guarded_cluster(dice):
    objects = [build.node(number, {ZONE: "ab"[number % 2]}, cpu="2") for number in range(dice.randint(2, 3))]
    for name in (f"app-{number}" for number in range(dice.randint(1, 3))):
        apart = {"podAntiAffinity": {REQUIRED: [build.pod_term(name, dice.choice((HOST, HOST, ZONE)))]}}
        pod = build.pod_spec(dice.choice(("500m", "1")), affinity=dice.maybe(0.4, apart))
        objects.append(build.workload("Deployment", name, dice.namespace, pod, dice.randint(1, 3)))
        limit = dice.choice(
            ({"minAvailable": 1}, {"minAvailable": 2}, {"maxUnavailable": 1}, {"maxUnavailable": "34%"})
        )
        objects += [build.budget(name, dice.namespace, build.app(name), **limit)] * dice.chance(0.7)
    return objects


def compare_upgrade(cluster, case_id):
    """Whether every node drains, with one surge node: on the control plane, and in the simulation."""
    objects = guarded_cluster(Dice(case_id))
    cluster.apply(objects)
    ends = True
    for number, old in enumerate(of_kind(objects, "Node")):
        cluster.add_node(build.node(10 + number, {ZONE: old["metadata"]["labels"][ZONE]}, cpu="2"))
        if not (ends := not cluster.drain(old["metadata"]["name"])):
            break
        cluster.delete_nodes(old["metadata"]["name"])
    simulator = Simulator(graph_of(objects))
    yield ends, not simulator.run(Events(upgrades={"all": simulator.inputs.pools})).stalls


@click.command()
@click.argument("job", type=click.Choice(["pending", "upgrade"]))
@click.option("--seed", default=1, show_default=True)
@click.option("--size", default=200, show_default=True)
def main(job, seed, size):
    compare, totals = compare_pending if job == "pending" else compare_upgrade, Counter()
    with running_cluster() as cluster:
        for case_id in (f"{job}-{seed}-{number}" for number in range(size)):
            pairs = list(compare(cluster, case_id))
            totals.update(cases=1, answers=len(pairs), agreeing=sum(theirs == ours for theirs, ours in pairs))
            totals.update(stuck=sum(theirs is False for theirs, _ in pairs))
            for theirs, ours in (pair for pair in pairs if pair[0] != pair[1]):
                click.echo(f"{case_id}: Kubernetes {theirs}, podfit {ours}")
    click.echo(dict(totals))


if __name__ == "__main__":
    main()
