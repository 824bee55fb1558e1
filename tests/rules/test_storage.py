"""Claims that never bind or attach. The control plane checks the binding of static volumes in tests/conformance."""

import pytest

from podfit_rules.helpers.examples import node, workload
from tests.rules.support import MOUNTS, RECREATE, claim, evidence, found, manifest, one, says

RULE = "volume-conflict"
WEB = workload("web", MOUNTS, spec=RECREATE)
BY_HAND, OF_CLASS = "kubernetes.io/no-provisioner", "storageClassName: disks"
DEFAULT = "disks, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}"


def storage_class(provisioner, parameters="", name="disks"):
    body = f"provisioner: {provisioner}\nvolumeBindingMode: WaitForFirstConsumer\nparameters: {{{parameters}}}"
    return manifest("storage.k8s.io/v1", "StorageClass", name, body, namespace="")


def volume(name="disk-1", size="1Gi", mode="ReadWriteOnce", more=OF_CLASS):
    body = f"spec:\n  capacity: {{storage: {size}}}\n  accessModes: [{mode}]\n  {more}"
    return manifest("v1", "PersistentVolume", name, body, namespace="")


def stateful(replicas):
    spec = f"{{accessModes: [ReadWriteOnce], {OF_CLASS}, resources: {{requests: {{storage: 1Gi}}}}}}"
    templates = f"volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {spec}}}]"
    return workload("db", kind="StatefulSet", spec=f"replicas: {replicas}\n{templates}")


class TestReadWriteMany:
    SHARED = claim("ReadWriteMany", OF_CLASS)

    @pytest.mark.parametrize(
        "driver", ["ebs.csi.aws.com", "kubernetes.io/gce-pd", "disk.csi.azure.com", "rook-ceph.rbd.csi.ceph.com"]
    )
    def test_a_block_disk(self, driver):
        says(one(RULE, storage_class(driver), self.SHARED, WEB), "error", "accessModes", "never provisioned")

    def test_the_platforms_classes(self):
        named = claim("ReadWriteMany", "storageClassName: managed-csi")
        says(one(RULE, named, WEB, config="platform: aks"), "error", "accessModes", "managed-csi")
        says(one(RULE, claim("ReadWriteMany"), WEB, config="platform: gke"), "warning", "accessModes", "standard-rwo")

    def test_a_claim_that_nothing_in_sight_mounts(self):
        says(one(RULE, storage_class("ebs.csi.aws.com"), self.SHARED), "warning", "accessModes", "Claim data is never")

    def test_where_it_binds(self):
        ebs = storage_class("ebs.csi.aws.com")
        assert not found(RULE, storage_class("efs.csi.aws.com"), self.SHARED, WEB)
        assert not found(RULE, ebs, f"{self.SHARED}  volumeMode: Block\n", WEB)
        assert not found(RULE, ebs, self.SHARED, volume(mode="ReadWriteMany"), WEB)


class TestStaticVolumes:
    @pytest.mark.parametrize(
        ("volumes", "words"),
        [
            ([volume(size="512Mi")], "holds 512Mi, less than the 1Gi"),
            ([volume(mode="ReadOnlyMany")], "is not ReadWriteOnce"),
            ([], "no free volume"),
        ],
    )
    def test_none_suits(self, volumes, words):
        says(one(RULE, storage_class(BY_HAND), *volumes, claim(more=OF_CLASS), WEB), "warning", "data", words)

    def test_each_volume_has_its_reason(self):
        result = one(RULE, volume(size="1Mi"), volume("disk-2", mode="ReadOnlyMany"), claim(more=OF_CLASS), WEB)
        assert "disk-1 holds 1Mi" in evidence(result)
        assert "disk-2 is not ReadWriteOnce" in evidence(result)

    @pytest.mark.parametrize("replicas", [3, 1_000_000])
    def test_too_few(self, replicas):
        objects = storage_class(BY_HAND), volume(), volume("disk-2")
        says(one(RULE, *objects, stateful(replicas)), "warning", "data", "more than the 2 suitable volumes")
        assert not found(RULE, *objects, stateful(2))

    def test_a_named_volume_of_another_class(self):
        objects = storage_class("example.com/disk", name=DEFAULT), volume(more=""), WEB
        says(one(RULE, *objects, claim(more="volumeName: disk-1")), "warning", "data", 'the claim has "disks"')
        assert not found(RULE, *objects, claim(more='volumeName: disk-1\n  storageClassName: ""'))


@pytest.mark.parametrize(
    ("platform", "disk", "machines", "words"),
    [
        ("gke", "type: pd-balanced", ["n4-standard-4"], "only on n4-standard-4"),
        ("gke", "type: pd-balanced", ["n4-standard-4", "e2-medium"], "can land on n4-standard-4"),
        ("gke", "type: pd-balanced", ["c3-standard-4"], ""),
        ("gke", "", ["c3-standard-4"], "pd-standard"),
        ("gke", "type: hyperdisk-balanced", ["e2-medium"], "only on e2-medium"),
        ("gke", "type: hyperdisk-balanced, use-allowed-disk-topology: 'true'", ["n4-standard-4", "e2-medium"], ""),
        ("aks", "skuName: Premium_LRS", ["Standard_D4_v3"], "only on Standard_D4_v3"),
        ("aks", "skuName: Premium_LRS", ["Standard_D4s_v3", "Standard_DS2_v2"], ""),
        ("aks", "skuName: StandardSSD_LRS", ["Standard_D4_v3"], ""),
    ],
)
def test_a_disk_type_that_the_machine_does_not_take(platform, disk, machines, words):
    driver = "pd.csi.storage.gke.io" if platform == "gke" else "disk.csi.azure.com"
    nodes = [node(f"node-{n}", f"node.kubernetes.io/instance-type: {name}") for n, name in enumerate(machines)]
    results = found(RULE, storage_class(driver, disk), *nodes, claim(more=OF_CLASS), WEB)
    assert [words in result.finding.message for result in results] == [True] * bool(words)


@pytest.mark.parametrize(
    ("config", "objects", "words"),
    [
        ('platform: eks\nkubernetesVersion: "1.30"', [], "made at 1.30 or later"),
        ('platform: eks\nkubernetesVersion: "1.29"', [], ""),
        ('platform: eks\nkubernetesVersion: "1.30"', [storage_class("ebs.csi.aws.com", name=DEFAULT)], ""),
        ('platform: eks\nkubernetesVersion: "1.30"', [volume(more="")], ""),
        ("platform: gke", [], ""),
        ("platform: gke", [storage_class("pd.csi.storage.gke.io", name="standard-rwo")], "no longer the default"),
    ],
)
def test_no_default_class(config, objects, words):
    results = found("unknown-reference", *objects, claim(), WEB, config=config)
    assert [words in result.finding.message for result in results] == [True] * bool(words)
