"""EKS add-ons."""

import pytest

from podfit.model.verdict import Unknown
from tests.sources.terraform.support import CLUSTER, findings, load, place


def addon(name, configuration, version="v1.15.0-eksbuild.1"):
    body = f'addon_name = "{name}"\naddon_version = "{version}"\nconfiguration_values = {configuration}'
    return f'resource "aws_eks_addon" "a" {{\n{body}\n}}\n'


def pods(folder, code):
    documents = (each for each in load(folder, code).documents if each.group == "apps")
    return {each.data["metadata"]["name"]: each.data["spec"]["template"]["spec"] for each in documents}


@pytest.mark.parametrize(
    ("version", "switch", "keys"),
    [
        ("v1.15.0-eksbuild.1", "", ["batch", "CriticalAddonsOnly", None]),
        ("v1.15.0-eksbuild.1", "tolerateAllTaints = true", [None]),
        ("v2.1.0-eksbuild.1", "", [None]),
    ],
)
def test_the_s3_driver_tolerates_every_taint_only_from_version_2(tmp_path, version, switch, keys):
    configuration = f'jsonencode({{ node = {{\ntolerations = [{{ key = "batch" }}]\n{switch}\n}} }})'
    pod = pods(tmp_path, addon("aws-mountpoint-s3-csi-driver", configuration, version))["s3-csi-node"]
    assert [each.get("key") for each in pod["tolerations"]] == keys


def test_the_modules_add_ons_point_into_their_configuration(tmp_path):
    code = """
    module "eks" {
      source = "terraform-aws-modules/eks/aws"
      cluster_addons = merge({ kube-proxy = {} }, {
        coredns = {
          configuration_values = jsonencode({
            replicaCount = 4
            resources    = { requests = { memory = "1Gi" } }
          })
        }
      })
    }
    """
    (coredns,) = (each for each in load(tmp_path, code).documents if each.group == "apps")
    path = ("spec", "template", "spec", "containers", 0, "resources", "requests")
    assert coredns.data["spec"]["replicas"] == 4
    assert pods(tmp_path, code)["coredns"]["containers"][0]["resources"]["requests"] == {"cpu": "100m", "memory": "1Gi"}
    assert place(coredns.ref.child(*path, "memory"))[1] == 7


def test_what_podfit_does_not_know_of_an_add_on_is_unknown(tmp_path):
    other = pods(tmp_path, addon("other", 'yamlencode({ manager = { nodeSelector = { lane = "web" } } })'))
    assert isinstance(other["other-manager"]["tolerations"], Unknown)
    assert isinstance(pods(tmp_path, addon("coredns", "var.unset"))["coredns"]["nodeSelector"], Unknown)


def test_an_add_on_that_cannot_land_is_a_warning():
    files = {"main.tf": CLUSTER + addon("coredns", "<<-T\n  nodeSelector:\n    lane: wbe\nT")}
    assert findings(files, "unsatisfiable-affinity") == [("warning", "main.tf", "lane: wbe")]
