"""Times `podfit simulate` on 2,000 workloads with 10,000 pods on 50 pools.

    python bench/simulation.py [--keep FOLDER]

Each run is a new process with no cache, so the times include start-up and reading the files.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKLOADS, POOLS, TEAMS = 2_000, 50, 10
ZONES = "[eu-west-1a, eu-west-1b, eu-west-1c]"
PRIORITIES = {"critical": 1000, "standard": 100, "batch": 0}
RUNS = (
    (),
    ("--lose-zone", "eu-west-1a"),
    ("--lose-zone", "eu-west-1a", "--stockout", "spot", "--peak"),
    ("--each-zone",),
    ("--each-pool",),
)


def node_group(number: int) -> str:
    team = f"team-{number % TEAMS}"
    return f"""\
  - name: group-{number}
    instanceType: {("m6i.2xlarge", "m6i.4xlarge", "c6i.4xlarge")[number // TEAMS]}
    minSize: 3
    maxSize: 12
    availabilityZones: {ZONES}
    labels: {{team: {team}}}
    taints: [{{key: team, value: {team}, effect: NoSchedule}}]
"""


def node_pool(number: int) -> str:
    team, spot = f"team-{number % TEAMS}", number // TEAMS % 2
    return f"""\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {{name: pool-{number}}}
spec:
  weight: {50 if spot else 10}
  limits: {{cpu: "160"}}
  template:
    metadata:
      labels: {{team: {team}}}
    spec:
      nodeClassRef: {{group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}
      taints: [{{key: team, value: {team}, effect: NoSchedule}}]
      requirements:
        - {{key: karpenter.sh/capacity-type, operator: In, values: [{"spot" if spot else "on-demand"}]}}
        - {{key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}}
        - {{key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["4", "8", "16"]}}
        - {{key: topology.kubernetes.io/zone, operator: In, values: {ZONES}}}
"""


def workload(number: int, dice: random.Random) -> list[str]:
    """Pairs of them have ten pods. A fifth keep apart, a fifth spread over zones, and a tenth are autoscaled."""
    name, team = f"app-{number}", f"team-{number // 2 % TEAMS}"
    replicas = 5 + (number // 2 % 4) * (1 if number % 2 else -1)
    selector, meta = f"{{matchLabels: {{app: {name}}}}}", f"{{name: {name}, namespace: {team}}}"
    apart = f"""\
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {{topologyKey: kubernetes.io/hostname, labelSelector: {selector}}}
"""
    spread = f"""\
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {selector}
"""
    deployment = f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {meta}
spec:
  replicas: {replicas}
  selector: {selector}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      priorityClassName: {dice.choice(list(PRIORITIES))}
      nodeSelector: {{team: {team}}}
      tolerations: [{{key: team, value: {team}, effect: NoSchedule}}]
{dice.choice((apart, spread, "", "", ""))}\
      containers:
        - name: app
          image: app:1
          resources:
            requests: {{cpu: {dice.randrange(100, 1000, 50)}m, memory: {dice.randrange(128, 2048, 64)}Mi}}
"""
    budget = f"""\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {meta}
spec: {{maxUnavailable: 1, selector: {selector}}}
"""
    autoscaler = f"""\
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {meta}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}
  minReplicas: {replicas}
  maxReplicas: {replicas * 3}
"""
    return [deployment, *[budget] * (dice.random() < 0.3), *[autoscaler] * (dice.random() < 0.1)]


def generate(folder: Path) -> None:
    dice, groups = random.Random(1), 3 * TEAMS
    cluster = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: bench, region: eu-west-1}\n"
    files = {
        "groups": [f"{cluster}managedNodeGroups:\n{''.join(map(node_group, range(groups)))}"],
        "pools": [node_pool(number) for number in range(POOLS - groups)],
        "priorities": [
            f"apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {{name: {name}}}\nvalue: {value}\n"
            for name, value in PRIORITIES.items()
        ],
        **{f"app-{number}": workload(number, dice) for number in range(WORKLOADS)},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, documents in files.items():
        (folder / f"{name}.yaml").write_text("---\n".join(documents))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, events: tuple[str, ...]) -> str:
    command = [sys.executable, "-m", "podfit", "simulate", "--no-cache", "--format", "json", *events]
    wall, cpu = time.perf_counter(), children_cpu()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    wall, cpu = time.perf_counter() - wall, children_cpu() - cpu
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    (cluster,) = json.loads(done.stdout)["clusters"]
    workloads, pools = cluster["workloads"], cluster["pools"]
    running, pending, preempted = (sum(item[key] for item in workloads) for key in ("running", "pending", "preempted"))
    return (
        f"{wall:5.1f} s wall {cpu:5.1f} s CPU  simulate {' '.join(events)}\n"
        f"    {len(workloads)} workloads, {len(pools)} pools, {sum(pool['nodesAfter'] for pool in pools)} nodes; "
        f"{running} pods run, {pending} are Pending and {preempted} were preempted"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Times podfit simulate on a large generated cluster.")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the cluster here, and leave it")
    keep = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as temporary:
        folder = keep or Path(temporary)
        generate(folder)
        for events in RUNS:
            print(measure(folder, events), flush=True)


if __name__ == "__main__":
    main()
