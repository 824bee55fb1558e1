"""The arguments that change a pool's nodes in less usual ways, read or not."""

import pytest

from podfit.model.labels.keys import OS
from podfit.model.pools import Fact
from podfit.model.quantity import CPU, GI, STORAGE
from tests.sources.terraform.support import by_name, group, inventory, pools
from tests.sources.terraform.test_pools import NODE_GROUP, label, summary


def eks_module(body):
    return f'module "eks" {{\nsource = "terraform-aws-modules/eks/aws"\n{body}\n}}\n'


def gke_pool(name, config="", more=""):
    return f"""
    resource "google_container_node_pool" "{name}" {{
      name       = "{name}"
      location   = "europe-west1-b"
      node_count = 1
      {more}
      node_config {{
        machine_type = "n2-standard-8"
        {config}
      }}
    }}
    """


def allocatable(pool, resource):
    return pool.machines.types[0].allocatable.get(resource)


@pytest.mark.parametrize(
    ("code", "doubted"),
    [
        (group('update_config { max_unavailable = 1 }\nnode_role_arn = aws_iam_role.a.arn\ntags = { a = "b" }'), []),
        (group('startup_taints = ["a"]\nnew_switch = false'), [("startup_taints", Fact.TAINTS)]),
        (gke_pool("a", 'disk_type = "pd-ssd"\nextra_labels = var.unset'), [("extra_labels", Fact.LABELS)]),
        (eks_module("eks_managed_node_groups = { a = { schedules = { night = {} } } }"), [("schedules", Fact.SIZE)]),
    ],
)
def test_an_unread_argument_makes_its_facts_unknown(tmp_path, code, doubted):
    unread = pools(tmp_path, code)["a"].unread
    assert [each.name for each in unread] == [name for name, _ in doubted]
    assert all(fact in each.facts for each, (_, fact) in zip(unread, doubted, strict=True))


def test_gke_local_ssds_threads_and_an_unset_total(tmp_path):
    scaling = 'node_locations = ["europe-west1-b"]\nautoscaling {\nmax_node_count = 4\ntotal_max_node_count = "0"\n}'
    config = (
        "ephemeral_storage_local_ssd_config { local_ssd_count = 2 }\nadvanced_machine_features { threads_per_core = 1 }"
    )
    pool = pools(tmp_path, gke_pool("a", config, scaling))["a"]
    assert (pool.size.maximum, allocatable(pool, CPU) < 4000, allocatable(pool, STORAGE) > 300 * GI) == (4, True, True)


def test_the_eks_module_up_to_version_17(tmp_path):
    body = """
    cluster_version        = "1.21"
    workers_group_defaults = { instance_type = "m5.large" }
    node_groups_defaults   = { k8s_labels = { team = "shop" } }
    node_groups = {
      web = { max_capacity = 5, k8s_labels = { lane = "web" }, taints = [{ key = "a", effect = "NO_SCHEDULE" }] }
    }
    worker_groups = [{ name = "batch", spot_price = "0.1", kubelet_extra_args = "--node-labels=lane=batch" }]
    """
    found = inventory(tmp_path, eks_module(body))
    web, batch = by_name(found)["web"], by_name(found)["batch"]
    assert summary(web) == (["m5.large"], 1, 5, ["on-demand"], ["a:NoSchedule"])
    assert summary(batch) == (["m5.large"], 1, 3, ["spot"], [])
    assert [label(web, "team"), label(web, "lane"), label(batch, "lane")] == ["shop", "web", "batch"]
    assert (found.gaps, web.kubernetes_version) == ((), (1, 21))


def test_a_name_that_does_not_resolve_hides_no_other_group(tmp_path):
    groups = '{\n"a-${terraform.workspace}" = { max_size = 7 }\nweb = { max_size = 2 }\n}'
    each = group(f"for_each = {groups}\nlabels = {{ most = each.value.max_size }}").replace('= "a"', "= each.key")
    in_module = pools(tmp_path / "module", eks_module(f"eks_managed_node_groups = {groups}"))
    assert (in_module.pop("web").size.maximum, [pool.size.maximum for pool in in_module.values()]) == (2, [7])
    resources = pools(tmp_path / "resource", each)
    assert label(resources.pop("web"), NODE_GROUP) == "web"
    assert [(label(pool, "most"), pool.label(NODE_GROUP).known) for pool in resources.values()] == [("7", False)]


def test_the_platform_of_a_self_managed_group(tmp_path):
    code = eks_module('self_managed_node_groups = { a = { platform = "windows", ami_id = "ami-1" } }')
    assert label(pools(tmp_path, code)["a"], OS) == "windows"


def test_a_pool_has_its_own_version_or_its_clusters(tmp_path):
    cluster = 'resource "aws_eks_cluster" "c" {\nname = "c"\nversion = 1.31\n}\n'
    found = pools(tmp_path, cluster + group('cluster_name = "c"') + group('cluster_name = "c"\nversion = "1.30"', "b"))
    assert [found[name].kubernetes_version for name in "ab"] == [(1, 31), (1, 30)]


def test_each_gap_says_what_it_could_supply(tmp_path):
    body = """
    fargate_profiles        = { jobs = { selectors = [{ namespace = "jobs", labels = { a = "b" } }] } }
    remote_network_config   = { remote_node_networks = { cidrs = ["10.0.0.0/16"] } }
    eks_managed_node_groups = { web = { max_size = var.unset } }
    """
    gaps = {gap.cause: gap for gap in inventory(tmp_path, eks_module(body)).doubts}
    assert [(each.namespace, each.labels) for each in gaps["fargate"].selectors] == [("jobs", {"a": "b"})]
    assert (gaps["known-pool"].subject, "hybrid" in gaps["hybrid-nodes"].reason) == ("web", True)


@pytest.mark.parametrize(("name", "complete"), [("", True), ("ours", False)])
def test_a_launch_template_that_is_neither_created_nor_named_has_no_user_data(tmp_path, name, complete):
    arguments = f'create_launch_template = false, launch_template_name = "{name}", instance_types = ["m5.large"]'
    assert (
        inventory(tmp_path, eks_module(f"eks_managed_node_groups = {{ a = {{ {arguments} }} }}")).complete == complete
    )
