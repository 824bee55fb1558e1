"""Pods that name a service account or a claim, rightly or slightly wrongly."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import manifest, node, pod_spec, steps, workload

NAMES = ["ledger", "ledger", "ledger", "legder", "ledger-v2"]


def references(dice):
    home = dice.namespace if dice.chance(0.75) else f"{dice.namespace}-other"
    name = dice.choice(NAMES) if home == dice.namespace else "ledger"
    objects = [manifest("v1", "Namespace", dice.namespace), node(0)]
    if dice.chance(0.5):
        objects.append(manifest("v1", "ServiceAccount", "ledger", home))
        pod = pod_spec(**{dice.choice(["serviceAccountName", "serviceAccountName", "serviceAccount"]): name})
    else:
        size, shared = {"storage": "1Gi"}, {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        disk = {**shared, "capacity": size, "hostPath": {"path": "/data"}}
        claim = {**shared, "volumeName": dice.namespace, "resources": {"requests": size}}
        objects.append(manifest("v1", "PersistentVolume", dice.namespace, spec=disk))
        objects.append(manifest("v1", "PersistentVolumeClaim", "ledger", home, spec=claim))
        pod = pod_spec(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": name}}])
    web = workload("Deployment", "web", dice.namespace, pod, 1, strategy={"type": "Recreate"})
    return Case([*objects, web], steps("deploy"))
