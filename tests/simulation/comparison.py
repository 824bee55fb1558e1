"""python -m tests.simulation.comparison: does one event to a real control plane and to `simulate`, case by case."""

import signal
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass

import click

from tests.conformance.generators.build import Dice
from tests.conformance.manifests import key, of_kind
from tests.conformance.observers.cluster import running_cluster
from tests.simulation.fixed_nodes import DECIDED, FAMILIES, generate
from tests.simulation.support import simulate_in
from tests.support.repository import write


@dataclass(frozen=True)
class Comparison:
    case: str
    event: tuple
    real: dict  # for each workload: running, pending, preempted, and whether it stalls the drain
    simulated: dict

    @property
    def agrees(self):
        return self.real.keys() == self.simulated.keys() and all(map(self.agrees_on, self.real))

    def agrees_on(self, name):
        """In some runs of one case the scheduler preempts more pods than it needs. Their replacements then land."""
        real, ours = self.real[name], self.simulated[name]
        return (*real[:2], real[3]) == (*ours[:2], ours[3]) and real[2] >= ours[2]

    def __str__(self):
        pairs = ((name, real, self.simulated[name]) for name, real in self.real.items())
        differences = (
            f"{name}: Kubernetes {real}, podfit {ours}" for name, real, ours in pairs if not self.agrees_on(name)
        )
        return f"{self.case} {' '.join(self.event)}: {'; '.join(differences)}"


def case_ids(seed, size, families):
    return [f"{family}-{seed}-{number}" for number in range(size) for family in families]


def compare(cluster, case):
    objects, kind = generate(case)
    with tempfile.TemporaryDirectory() as folder:
        write(folder, {"case.yaml": objects})
        before = cluster.apply(objects, in_turn=True)
        cluster.evictions()  # waits for the budgets' status, which preemption reads
        alike = _packed_alike(before, simulate_in(folder).cluster)
        pods = _bound_pods(cluster)
        dice, gone, stalled = Dice(f"{case}/event"), None, []
        if kind == "scale" or not alike:
            name = key(dice.choice(of_kind(objects, "Deployment")[:3]))
            start = before[name].wanted
            replicas = start + (1 if case.startswith("one-node") else dice.randint(1, 4))
            event = ("--scale", f"{name}={replicas}")
            for count in range(start + 1, replicas + 1):
                cluster.scale(name, count)
        elif kind == "lose":
            event = ("--lose-pool", gone := dice.choice(alike))
            cluster.delete_nodes(gone)
        else:
            event = ("--drain-node", gone := dice.choice(alike))
            stalled = cluster.drain(gone)
        simulated = simulate_in(folder, *event).cluster
    # A pod that wins a race for free room and is preempted a moment later was not there before, and does not count.
    left = _bound_pods(cluster)
    preempted = Counter(name for uid, (name, node) in pods.items() if node != gone and uid not in left)
    real = {
        name: (len(fate.running), fate.pending, preempted[name.rpartition("/")[2]], name in stalled)
        for name, fate in cluster.fates().items()
    }
    held = {_key(stall["workload"]) for stall in simulated["stalls"]}
    ours = {
        _key(item): (item["running"], item["pending"], item["preempted"], _key(item) in held)
        for item in simulated["workloads"]
    }
    return Comparison(case, event, real, ours)


def _key(item):
    return f"{item['kind']}/{item['namespace']}/{item['name']}"


def _packed_alike(fates, simulated):
    """The nodes that hold the same pods on both sides. To lose any other would be two different events."""
    return [
        node["name"]
        for pool in simulated["pools"]
        for node in pool["nodes"]
        if node["pods"]
        and node["pods"] == +Counter({name: fate.running.count(node["name"]) for name, fate in fates.items()})
    ]


def _bound_pods(cluster):
    return {
        pod["metadata"]["uid"]: (pod["metadata"]["labels"]["app"], pod["spec"]["nodeName"])
        for pod in cluster.plane.client.list("v1", "Pod")
        if pod["spec"].get("nodeName")
    }


def summary(family, comparisons):
    rows = [item.agrees_on(name) for item in comparisons for name in item.real]
    having = [sum(any(real[column] for real in item.real.values()) for item in comparisons) for column in (1, 2, 3)]
    return (
        f"{family}: {sum(item.agrees for item in comparisons)} of {len(comparisons)} cases and "
        f"{sum(rows)} of {len(rows)} workloads agree; "
        f"{having[0]} cases have Pending pods, {having[1]} preemption and {having[2]} a stalled drain"
    )


@click.command()
@click.option("--seed", default=1, type=click.IntRange(0), show_default=True)
@click.option("--size", default=50, type=click.IntRange(1), show_default=True, help="Cases of each family.")
def main(seed, size):
    """Exits 1 on a disagreement that no tie explains."""
    done = {family: [] for family in FAMILIES}
    with running_cluster() as cluster:
        for case in case_ids(seed, size, FAMILIES):
            comparison = compare(cluster, case)
            done[case.rsplit("-", 2)[0]].append(comparison)
            if not comparison.agrees:
                click.echo(comparison)
    click.echo("\n".join(summary(family, comparisons) for family, comparisons in done.items()))
    sys.exit(0 if all(item.agrees for family in DECIDED for item in done[family]) else 1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    main(prog_name="python -m tests.simulation.comparison")
