"""Writes the repositories that the benchmark checks: one Deployment and one companion to a file, with a few faults."""

import re
import subprocess
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

SHAPES = ("teams", "distinct", "many-pools", "one-namespace")
"""`teams` has 25 workloads to a namespace and a pool for each 100 files. The others each strain one thing."""

REPLICAS = r"replicas: (\d+)", r"replicas: 1\1"


class Fault(NamedTuple):
    rule: str
    name: str


def write_repository(root: Path, files: int, shape: str = "teams") -> list[Fault]:
    """Returns the faults that it planted."""
    pools = 500 if shape == "many-pools" else max(2, files // 100)
    _write(root / ".podfit.yaml", ["inventory: complete"])
    for pool in range(pools):
        _write(root / "nodes" / f"tier-{pool}.yaml", _pool(pool))
    faults = []
    for number in range(files - pools):
        namespace = "apps" if shape == "one-namespace" else f"group-{number // 25}"
        fault = _fault(number, tainted=number % pools % 2 == 1)
        lines = _deployment(number, namespace, number % pools, fault) + _own_constraints(number) * (shape == "distinct")
        lines += ["---", *_companion(number, namespace, fault)]
        _write(root / "services" / f"group-{number // 25}" / f"svc-{number}.yaml", lines)
        faults += [Fault(fault, f"svc-{number}")] if fault else []
    return faults


def commit(folder: Path) -> None:
    git = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    for arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "change", "--allow-empty")):
        subprocess.run([*git, *arguments], cwd=folder, check=True)


def editor(folder: Path, pattern: str, replacement: str, top: Path | None = None) -> Callable[[], None]:
    """Each call commits what is there, as a user does after the hook, and then edits the next file that matches."""
    texts = (path for path in sorted(folder.rglob("*")) if path.suffix in (".yaml", ".md"))
    files = cycle([path for path in texts if re.search(pattern, path.read_text())][::7])

    def edit() -> None:
        commit(top or folder)
        path = next(files)
        path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))

    return edit


def _write(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def _fault(number: int, *, tainted: bool) -> str:
    if number % 97 == 5 and tainted:
        return "missing-toleration"
    if number % 97 == 11:
        return "unsatisfiable-affinity"
    if number % 97 == 17:
        return "pinned-without-limits"
    return "pdb-blocks-drain" if number % 291 == 30 else ""


def _head(version: str, kind: str, name: str, namespace: str = "") -> list[str]:
    place = [f"  namespace: {namespace}"] if namespace else []
    return [f"apiVersion: {version}", f"kind: {kind}", "metadata:", f"  name: {name}", *place, "spec:"]


def _pool(pool: int) -> list[str]:
    taints = ["      taints:", f"        - {{key: tier, value: tier-{pool}, effect: NoSchedule}}"]
    return [
        *_head("karpenter.sh/v1", "NodePool", f"tier-{pool}"),
        "  template:",
        "    metadata:",
        f"      labels: {{tier: tier-{pool}}}",
        "    spec:",
        "      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: standard}",
        "      requirements:",
        "        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}",
        "        - {key: kubernetes.io/arch, operator: In, values: [amd64]}",
        *taints * (pool % 2),
    ]


def _deployment(number: int, namespace: str, pool: int, fault: str) -> list[str]:
    name, memory = f"svc-{number}", f"{128 + number % 31 * 48}Mi"
    limits = ["            limits:", "              cpu: 1500m", f"              memory: {memory}"]
    toleration = ["      tolerations:", "        - key: tier", f"          value: tier-{pool}"]
    return [
        *_head("apps/v1", "Deployment", name, namespace),
        "  replicas: 4",
        "  selector:",
        "    matchLabels:",
        f"      service: {name}",
        "  template:",
        "    metadata:",
        "      labels:",
        f"        service: {name}",
        "    spec:",
        "      containers:",
        "        - name: server",
        f"          image: {name}:1.4.2",
        "          resources:",
        "            requests:",
        f"              cpu: {100 + number % 41 * 20}m",
        f"              memory: {memory}",
        *limits * (fault != "pinned-without-limits"),
        "      nodeSelector:",
        f"        tier: {'teir' if fault == 'unsatisfiable-affinity' else 'tier'}-{pool}",
        *[*toleration, "          effect: NoSchedule"] * (pool % 2 == 1 and fault != "missing-toleration"),
    ]


def _own_constraints(number: int) -> list[str]:
    """No other workload has the same, so no evaluation can be shared."""
    return [
        "      affinity:",
        "        nodeAffinity:",
        "          requiredDuringSchedulingIgnoredDuringExecution:",
        "            nodeSelectorTerms:",
        "              - matchExpressions:",
        "                  - key: tier",
        "                    operator: NotIn",
        f"                    values: [retired-{number}]",
        "        podAntiAffinity:",
        "          requiredDuringSchedulingIgnoredDuringExecution:",
        "            - topologyKey: kubernetes.io/hostname",
        "              labelSelector:",
        "                matchLabels:",
        f"                  service: svc-{number}",
    ]


def _companion(number: int, namespace: str, fault: str) -> list[str]:
    name = f"svc-{number}"
    if number % 3 == 0:
        floor = f"  minAvailable: {4 if fault == 'pdb-blocks-drain' else 3}"
        selector = ["  selector:", "    matchLabels:", f"      service: {name}"]
        return [*_head("policy/v1", "PodDisruptionBudget", name, namespace), floor, *selector]
    if number % 3 == 1:
        target = ["  scaleTargetRef:", "    apiVersion: apps/v1", "    kind: Deployment", f"    name: {name}"]
        head = _head("autoscaling/v2", "HorizontalPodAutoscaler", name, namespace)
        return [*head, *target, "  minReplicas: 4", "  maxReplicas: 12"]
    ports = ["  ports:", "    - port: 8080"]
    return [*_head("v1", "Service", name, namespace), "  selector:", f"    service: {name}", *ports]
