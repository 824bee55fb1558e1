"""Plants five faults in the values of real charts, and sees whether each fails a check at its line, offline.

python -m bench.chart_faults FOLDER_OF_PACKED_CHARTS [CHART...]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from tests.sources.remote.server import serving
from tests.support.repository import podfit, write

POOLS = """\
inventory: complete
kubernetesVersion: "1.33"
pools:
  - {name: general, labels: {pool: general}, min: 3, max: 3, allocatable: {cpu: 8, memory: 32Gi}}
  - {name: apps, labels: {pool: apps}, taints: ["apps:NoSchedule"], min: 3, max: 3, allocatable: {cpu: 8, memory: 32Gi}}
"""
PDB = "podDisruptionBudget: {enabled: true, maxUnavailable: null, minAvailable: %d}"
BITNAMI_PDB = "pdb: {create: true, minAvailable: %d}"
NAME = "app.kubernetes.io/name: "

# The keys above one pod's values, its key for replicas, its budget, and a label of its pods.
CHARTS = {
    "argo-cd": ("repoServer", "replicas", "pdb: {enabled: true, minAvailable: %d}", NAME + "argocd-repo-server"),
    "argo-rollouts": ("controller", "replicas", "pdb: {enabled: true, minAvailable: %d}", NAME + "argo-rollouts"),
    "alertmanager": ("", "replicaCount", "podDisruptionBudget: {minAvailable: %d}", NAME + "alertmanager"),
    "kube-state-metrics": ("", "replicas", "podDisruptionBudget: {minAvailable: %d}", NAME + "kube-state-metrics"),
    "prometheus-adapter": ("", "replicas", PDB, NAME + "prometheus-adapter"),
    "ingress-nginx": ("controller", "replicaCount", "minAvailable: %d", NAME + "ingress-nginx"),
    "cert-manager": ("", "replicaCount", PDB, NAME + "cert-manager"),
    "redis": ("replica", "replicaCount", BITNAMI_PDB, "app.kubernetes.io/component: replica"),
    "nginx": ("", "replicaCount", BITNAMI_PDB, NAME + "nginx"),
    "rabbitmq": ("", "replicaCount", BITNAMI_PDB, NAME + "rabbitmq"),
    "app-template": ("controllers.main", "replicas", "", NAME + "app-template"),
}
# Each fault is a replacement in the sound values. An error must point at a line that holds the last text.
FAULTS = {
    "selector slip": ("pool: apps", "pool: aps", "pool: aps"),
    "missing toleration": ("[{key: apps, operator: Exists}]", "[]", "pool: apps|tolerations:"),
    "too much memory": ("memory: 1Gi", "memory: 200Gi", "200Gi"),
    "blocking budget": ("minAvailable: 1", "minAvailable: 2", "minAvailable: 2"),
    "too many replicas": (": 2 # replicas", ": 4 # replicas", "# replicas"),
}


def release(url, chart):
    path, replicas, budget, label = CHARTS[chart]
    term = f"{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{{label}}}}}}}"
    pod = [
        "nodeSelector: {pool: apps}",
        "tolerations: [{key: apps, operator: Exists}]",
        f"affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}",
    ]
    resources = "resources: {requests: {memory: 1Gi}}"
    if chart == "app-template":
        pod = ["pod:", *(f"  {line}" for line in pod)]
        resources = f"containers: {{app: {{image: {{repository: web, tag: v1}}, {resources}}}}}"
    lines = [f"{replicas}: 2 # replicas", budget and budget % 1, resources, *pod]
    for key in reversed(["values", *filter(None, path.split("."))]):
        lines = [f"{key}:", *(f"  {line}" for line in lines)]
    return f"""\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {{name: charts, namespace: apps}}
spec: {{url: "{url}"}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {chart}, namespace: apps}}
spec:
  chart: {{spec: {{chart: {chart}, sourceRef: {{kind: HelmRepository, name: charts}}}}}}
""" + "".join(f"  {line}\n" for line in lines)


def errors(folder, text):
    """Each error's rule and line."""
    write(folder, {"release.yaml": text})
    findings = json.loads(podfit(folder, "check", "--strict", "--format=json").stdout)["findings"]
    return [(each["rule"], text.split("\n")[each["line"] - 1]) for each in findings if each["severity"] == "error"]


def main(archives, charts, scratch):
    os.environ["PODFIT_STORE_DIR"] = str(scratch / "store")
    repository = write(scratch / "repository", {".podfit.yaml": POOLS})
    with serving(scratch / "served") as server:
        for chart in CHARTS:
            archive = next(archives.glob(f"{chart}-[v0-9]*.tgz"))
            server.publish(chart, archive.stem.removeprefix(f"{chart}-"), archive.read_bytes())
        write(repository, {"release.yaml": "---\n".join(release(server.url, chart) for chart in CHARTS)})
        print(podfit(repository, "fetch").stdout.splitlines()[-1])
    for chart in charts or CHARTS:
        sound = release(server.url, chart)
        print(f"{chart}: sound values give {errors(repository, sound) or 'no error'}")
        for fault, (old, new, expected) in FAULTS.items():
            if old not in sound:
                continue
            found = errors(repository, sound.replace(old, new))
            at_its_line = any(text in line for _, line in found for text in expected.split("|"))
            print(f"  {fault}: {'caught' if at_its_line else f'MISSED {found}'}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:], Path(folder))
