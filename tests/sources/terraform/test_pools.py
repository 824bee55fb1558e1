import pytest

from podfit.model.labels.values import ValueSet
from podfit.model.settings import ClusterSettings
from podfit.model.verdict import NO, UNKNOWN, YES, Unknown
from podfit.readers.pools import read_inventory
from tests.sources.terraform.support import EKS_CLUSTER, by_name, group, inventory, load, place

NODE_GROUP = "eks.amazonaws.com/nodegroup"


def summary(pool):
    types = [machine.name for machine in pool.machines.types]
    return types, pool.size.minimum, pool.size.maximum, sorted(pool.capacity_types), list(map(str, pool.taints))


def label(pool, key):
    return pool.label(key).values.single


def test_eks_node_groups_and_their_launch_templates(tmp_path):
    template = """
    resource "aws_launch_template" "big" {
      instance_type = "m6g.xlarge"
      user_data     = base64encode("/etc/eks/bootstrap.sh x --kubelet-extra-args '--node-labels=a=b --max-pods=20'")
    }
    """
    code = (
        group('capacity_type = "SPOT"\ntaint {\nkey = "a"\nvalue = 1\neffect = "NO_EXECUTE"\n}', "plain")
        + group("launch_template { id = aws_launch_template.big.id }", "linked")
        + template
        + EKS_CLUSTER
    )
    found = inventory(tmp_path, code)
    plain, linked = by_name(found)["plain"], by_name(found)["linked"]
    assert summary(plain) == (["t3.medium"], 1, 2, ["spot"], ["a=1:NoExecute"])
    assert (label(plain, NODE_GROUP), summary(linked)[0], label(linked, "a")) == ("plain", ["m6g.xlarge"], "b")
    assert place(linked.machines_ref)[2] == 'instance_type = "m6g.xlarge"'
    assert (found.complete, found.platform) == (True, "eks")


def test_a_launch_template_out_of_sight_gives_no_default_type(tmp_path):
    found = inventory(tmp_path, group('launch_template { id = "lt-1" }'))
    assert (summary(found.pools[0])[0], found.complete) == ([""], False)


EKS_MODULE = """
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  eks_managed_node_group_defaults = { instance_types = ["m5.large"], labels = { shared = "yes" } }
  eks_managed_node_groups = {
    web   = { subnet_ids = module.vpc.private_subnets }
    batch = {
      name            = "jobs"
      use_name_prefix = false
      labels          = { own = true }
      taints          = [{ key = "batch", effect = "NO_SCHEDULE" }]
    }
    off = { create = false }
  }
  self_managed_node_groups = {
    rocket = {
      max_size             = 5
      bootstrap_extra_args = <<-T
        [settings.kubernetes.node-labels]
        tier = "edge"
        [settings.kubernetes.node-taints]
        edge = "true:NoSchedule"
      T
    }
    shell = { pre_bootstrap_user_data = "ARGS=\\"--register-with-taints=a=b:NoExecute\\"" }
  }
}
"""


def test_the_eks_module(tmp_path):
    found = inventory(tmp_path, EKS_MODULE)
    jobs, rocket, shell, web = found.pools
    assert summary(web) == (["m5.large"], 1, 3, ["on-demand"], [])
    assert (label(web, "shared"), label(jobs, "shared"), label(jobs, "own")) == ("yes", None, "true")
    assert summary(jobs)[4] == ["batch:NoSchedule"]
    assert jobs.label(NODE_GROUP).admits(ValueSet.of("jobs")) is YES
    assert [web.label(NODE_GROUP).admits(ValueSet.of(name)) for name in ("web", "web-2026")] == [NO, UNKNOWN]
    assert (summary(rocket)[4], label(rocket, "tier")) == (["edge=true:NoSchedule"], "edge")
    assert summary(shell)[4] == ["a=b:NoExecute"]
    assert found.complete


def test_a_remote_wrapper_has_no_known_defaults_and_shows_no_credentials(tmp_path):
    code = 'module "x" {\nsource = "git::https://me:hunter2@example.invalid/x"\neks_managed_node_groups = { a = {} }\n}'
    loaded = load(tmp_path, code)
    found = read_inventory(loaded, ClusterSettings())[0]
    assert (summary(found.pools[0])[0], found.pools[0].size.known, found.complete) == ([""], False, False)
    assert "hunter2" not in repr(loaded.skipped) + repr(loaded.documents[0].data)


def test_the_managed_submodule_and_auto_mode(tmp_path):
    code = """
    module "gpu" {
      source         = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
      name           = "gpu"
      instance_types = ["g5.xlarge"]
      taints         = { gpu = { key = "gpu", effect = "NoSchedule" } }
    }
    resource "aws_eks_cluster" "a" {
      compute_config {
        enabled    = true
        node_pools = ["system"]
      }
    }
    """
    found, (finding,) = read_inventory(load(tmp_path, code), ClusterSettings())
    assert [pool.name for pool in found.pools] == ["gpu", "system"]
    assert "NO_SCHEDULE" in finding.message
    assert finding.at.span().line == 5


def test_an_unresolved_label_is_unknown_and_named_in_the_gap(tmp_path):
    found = inventory(tmp_path, EKS_CLUSTER + group('labels = { tier = var.tier, team = "a" }'))
    (pool,) = found.pools
    assert [pool.label(key).admits(ValueSet.of("a")) for key in ("tier", "team", "other")] == [UNKNOWN, YES, NO]
    assert found.gaps == ("pool a in main.tf depends on what does not resolve: var.tier",)


def test_gke_counts_are_for_each_of_the_clusters_zones(tmp_path):
    code = """
    resource "google_container_cluster" "a" {
      name               = var.name
      location           = "europe-west1-b"
      node_locations     = ["europe-west1-c"]
      initial_node_count = 2
    }
    resource "google_container_node_pool" "gpu" {
      name    = "gpu"
      cluster = google_container_cluster.a.name
      autoscaling {
        min_node_count = 0
        max_node_count = 4
      }
      node_config {
        machine_type = "n1-standard-4"
        spot         = true
        guest_accelerator {
          type  = "nvidia-tesla-t4"
          count = 1
        }
      }
    }
    resource "google_container_node_pool" "total" {
      name           = "total"
      cluster        = google_container_cluster.a.id
      node_locations = ["europe-west1-d"]
      autoscaling { total_max_node_count = 7 }
    }
    """
    found = inventory(tmp_path, code)
    default, gpu, total = found.pools
    assert summary(default) == (["e2-medium"], 4, 4, ["on-demand"], [])
    assert summary(gpu) == (["n1-standard-4"], 0, 8, ["spot"], ["nvidia.com/gpu=present:NoSchedule"])
    assert (gpu.zones, total.zones) == (("europe-west1-b", "europe-west1-c"), ("europe-west1-d",))
    assert (total.size.maximum, found.complete, found.several_clusters) == (7, True, ())


def test_the_gke_module(tmp_path):
    code = """
    module "gke" {
      source            = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
      name              = "prod"
      region            = "us-east1"
      node_pools        = [{ name = "a", max_count = 2, node_locations = "us-east1-b,us-east1-c" }, { name = "b" }]
      node_pools_labels = { all = { x = "all" }, a = { x = "own" } }
      node_pools_taints = { a = [{ key = "k", value = true, effect = "NO_SCHEDULE" }] }
    }
    """
    a, b = inventory(tmp_path, code).pools
    assert summary(a) == (["e2-medium"], 2, 4, ["on-demand"], ["k=true:NoSchedule"])
    assert (label(a, "x"), label(b, "x"), label(b, "node_pool"), b.size.maximum) == ("own", "all", "b", 300)


def test_aks(tmp_path):
    code = """
    resource "azurerm_kubernetes_cluster" "a" {
      location = "West Europe"
      default_node_pool {
        name                         = "system"
        vm_size                      = "Standard_D2s_v3"
        node_count                   = 2
        only_critical_addons_enabled = true
      }
    }
    resource "azurerm_kubernetes_cluster_node_pool" "spot" {
      name                  = "spot"
      kubernetes_cluster_id = azurerm_kubernetes_cluster.a.id
      vm_size               = "Standard_D4s_v3"
      priority              = "Spot"
      zones                 = [1, 2]
      auto_scaling_enabled  = true
      min_count             = 0
      max_count             = 6
      node_taints           = ["a=b:NoExecute"]
    }
    """
    spot, system = inventory(tmp_path, code).pools
    assert summary(system) == (["Standard_D2s_v3"], 2, 2, ["on-demand"], ["CriticalAddonsOnly=true:NoSchedule"])
    assert summary(spot)[1:] == (
        0,
        6,
        ["spot"],
        ["a=b:NoExecute", "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"],
    )
    assert (spot.zones, label(system, "kubernetes.azure.com/mode")) == (("westeurope-1", "westeurope-2"), "system")


@pytest.mark.parametrize(
    ("code", "complete"),
    [
        ('resource "aws_eks_fargate_profile" "x" {}', False),
        ('resource "google_container_cluster" "x" { enable_autopilot = true }', False),
        ('resource "vultr_kubernetes_node_pools" "x" {}', False),
        ('resource "aws_autoscaling_group" "x" {\ntag { key = "kubernetes.io/cluster/a" }\n}', False),
        ('resource "helm_release" "x" { chart = "karpenter" }', False),
        ('module "x" { source = "acme/eks-cluster/aws" }', False),
        ('module "eks" { source = "acme/platform/aws" }', False),
        ('module "eks_workers" { source = "terraform-aws-modules/autoscaling/aws" }', False),
        ('module "eks_events" { source = "terraform-aws-modules/eventbridge/aws" }', True),
        ('module "cluster_state" { source = "git::https://example.invalid/modules.git//s3-bucket" }', True),
        ('module "x" {\nsource = "acme/platform/aws"\nnode_pools = []\n}', False),
        ('module "x" {\nsource = "terraform-aws-modules/eks/aws"\neks_managed_node_groups = var.groups\n}', False),
        ('module "x" { source = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks" }', True),
        ('resource "google_cloudbuild_worker_pool" "x" {}\nresource "aws_autoscaling_group" "bastion" {}', True),
    ],
)
def test_what_may_hold_more_pools(tmp_path, code, complete):
    assert inventory(tmp_path, EKS_CLUSTER + group() + code).complete is complete


def test_terragrunt_may_hold_pools(tmp_path):
    files = {"eks/terragrunt.hcl": 'terraform { source = "x" }', "dns/terragrunt.hcl": 'terraform { source = "x" }'}
    assert [(each.file, each.hides_nodes) for each in load(tmp_path, files).skipped] == [("eks/terragrunt.hcl", True)]


def test_roots_with_a_cluster_each_are_a_sign_of_several_even_under_one_name(tmp_path):
    call = 'module "eks" { source = "../modules/eks" }'
    files = {"prod/main.tf": call, "dev/main.tf": call, "modules/eks/main.tf": 'resource "aws_eks_cluster" "a" {}'}
    (sign,) = inventory(tmp_path, files).several_clusters
    assert "dev/" in sign
    assert "prod/" in sign
    assert inventory(tmp_path, {}, only="prod").several_clusters == ()


def test_self_managed_user_data_out_of_sight_may_hold_any_taint(tmp_path):
    code = 'module "a" {\nsource = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"\n'
    (pool,) = inventory(tmp_path, code + "bootstrap_extra_args = var.arguments\n}").pools
    assert [taint.key for taint in pool.taints] == [Unknown("var.arguments")]
