"""Pods held in place by their volumes."""

from tests.conformance.cases import Case
from tests.conformance.generators.build import HOST, ZONE, expression, given, manifest, node, pod_spec, steps, workload

STORAGE = {"storage": "1Gi"}


def volumes(dice):
    nodes = [
        node(number, given(pool=dice.choice(["general", "batch"]), **{ZONE: dice.maybe(0.92, "a", "b", "c")}))
        for number in range(dice.randint(2, 5))
    ]
    selector = dice.maybe(0.6, {"pool": "general"}, {"pool": "batch"}, {ZONE: "a"}, {ZONE: "b"})
    pod = pod_spec(nodeSelector=selector)
    if dice.chance(0.25):
        return _unprovisioned(dice, nodes, pod)
    if dice.chance(0.3):
        count = dice.randint(1, 3)
        storage = [item for n in range(count) for item in _bound(dice, f"data-db-{n}", len(nodes))]
        claims = [{"metadata": {"name": "data"}, "spec": _claim_spec("")}]
        db = workload("StatefulSet", "db", dice.namespace, pod, count, volumeClaimTemplates=claims)
        return Case([*nodes, *storage, db], steps("deploy"))
    names = [f"data-{number}" for number in range(dice.choice([1, 1, 2]))]
    storage = [item for name in names for item in _bound(dice, name, len(nodes))]
    web = workload("Deployment", "web", dice.namespace, _mounting(pod, names), 1, strategy={"type": "Recreate"})
    return Case([*nodes, *storage, web], steps("probe", "deploy"))


def static_volumes(dice):
    """Claims of a class that provisions nothing, and the few volumes that were made for it by hand."""
    nodes = [node(number, {"pool": pool}) for number, pool in enumerate(["general", "general", "batch"])]
    stateful = dice.chance(0.5)
    mode = "WaitForFirstConsumer" if stateful or dice.chance(0.5) else "Immediate"
    body = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": mode}
    by_hand = manifest("storage.k8s.io/v1", "StorageClass", dice.namespace, **body)
    count = dice.randint(1, 2)
    disks = [_free(dice, number, local=stateful) for number in range(count + dice.choice([0, 0, 1]))]
    spec = _claim_spec(dice.namespace) | given(
        resources={"requests": {"storage": dice.choice(["5Gi", "10G", "10Gi"])}},
        selector=dice.maybe(0.15, {"matchLabels": {"speed": "fast"}}),
    )
    pod = pod_spec(nodeSelector=dice.maybe(0.4, {"pool": "general"}))
    if stateful:
        claims = [{"metadata": {"name": "data"}, "spec": spec}]
        apps = [workload("StatefulSet", "db", dice.namespace, pod, count, volumeClaimTemplates=claims)]
    else:
        names = [f"data-{number}" for number in range(count)]
        tied = given(volumeName=dice.maybe(0.3, disks[0]["metadata"]["name"]))
        apps = [
            manifest("v1", "PersistentVolumeClaim", name, dice.namespace, spec=spec | (tied if number == 0 else {}))
            for number, name in enumerate(names)
        ]
        apps += [workload("Deployment", "web", dice.namespace, _mounting(pod, names), 1, strategy={"type": "Recreate"})]
    return Case([*nodes, by_hand, *disks, *apps], steps("deploy"))


def _free(dice, number, local):
    place = {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression(HOST, "In", f"node-{number}")]}]}}
    spec = given(
        capacity={"storage": dice.choice(["8Gi", "10G", "10Gi", "10Gi", "20Gi", "20Gi"])},
        accessModes=dice.maybe(0.1, ["ReadWriteMany"]) or ["ReadWriteOnce", "ReadOnlyMany"][: dice.randint(1, 2)],
        storageClassName=dice.namespace,
        volumeMode=dice.maybe(0.15, "Block", "Filesystem"),
        csi={"driver": "disk.example.com", "volumeHandle": f"disk-{number}"},
        nodeAffinity=place if local else None,
        claimRef=dice.maybe(0.08, {"namespace": dice.namespace, "name": "another"}),
    )
    labels = dice.maybe(0.7, {"speed": "fast"})
    return manifest("v1", "PersistentVolume", f"{dice.namespace}-{number}", labels=labels, spec=spec)


def _unprovisioned(dice, nodes, pod):
    """Only probed: no provisioner runs, so the pod would wait for its volume on whichever node was chosen."""
    zones = [{"matchLabelExpressions": [{"key": ZONE, "values": dice.some("abcd", 1, 2)}]}]
    body = {"provisioner": "example.com/disk", "volumeBindingMode": "WaitForFirstConsumer", "allowedTopologies": zones}
    zonal = manifest("storage.k8s.io/v1", "StorageClass", dice.namespace, **body)
    claim = manifest("v1", "PersistentVolumeClaim", "data", dice.namespace, spec=_claim_spec(dice.namespace))
    web = workload("Deployment", "web", dice.namespace, _mounting(pod, ["data"]), 1, strategy={"type": "Recreate"})
    return Case([*nodes, zonal, claim, web], steps("probe"))


def _mounting(pod, claims):
    return {**pod, "volumes": [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]}


def _claim_spec(storage_class):
    return {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class, "resources": {"requests": STORAGE}}


def _bound(dice, claim, nodes):
    """A volume and its claim, tied from either side or both."""
    name, side = f"{dice.namespace}-{claim}", dice.choice(["both", "both", "claim", "volume"])
    terms = [{"matchExpressions": [_reach(dice, nodes)]} for _ in range(dice.choice([0, 1, 1, 1, 1, 1, 2]))]
    spec = given(
        capacity=STORAGE,
        accessModes=["ReadWriteOnce"],
        storageClassName="",
        csi={"driver": "disk.example.com", "volumeHandle": name},
        nodeAffinity={"required": {"nodeSelectorTerms": terms}} if terms else None,
        claimRef=None if side == "claim" else {"namespace": dice.namespace, "name": claim},
    )
    labels = None if terms else dice.maybe(0.6, {ZONE: "a"}, {ZONE: "b__c"})
    claim_spec = _claim_spec("") | given(volumeName=None if side == "volume" else name)
    return [
        manifest("v1", "PersistentVolume", name, labels=labels, spec=spec),
        manifest("v1", "PersistentVolumeClaim", claim, dice.namespace, spec=claim_spec),
    ]


def _reach(dice, nodes):
    if dice.chance(0.3):
        return expression(HOST, "In", f"node-{dice.randint(0, nodes)}")
    return expression(ZONE, "In", *dice.some("abc", 1, 2))
