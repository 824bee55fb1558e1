import json

from podfit.model.labels.values import ValueSet
from podfit.model.settings import ClusterSettings
from podfit.model.verdict import UNKNOWN
from podfit.readers.pools import read_inventory
from podfit.sources.terraform.plan import load_plan
from tests.sources.terraform.support import place


def resource(kind, name, values, mode="managed"):
    return {"address": f"{kind}.{name}", "mode": mode, "type": kind, "name": name, "values": values}


def show(resources, top="planned_values", unknown=None, indent=2):
    changes = [{"address": address, "change": {"after_unknown": mask}} for address, mask in (unknown or {}).items()]
    module = {"child_modules": [{"address": "module.a", "resources": resources}]}
    data = {"format_version": "1.2", "terraform_version": "1.9.0", top: {"root_module": module}}
    return json.dumps({**data, "resource_changes": changes}, indent=indent)


def read(text):
    return read_inventory(load_plan("plan.json", text), ClusterSettings())[0]


GROUP = {
    "node_group_name": "web",
    "labels": {"tier": "web"},
    "taint": [{"key": "a", "value": None, "effect": "NO_SCHEDULE"}],
    "scaling_config": [{"min_size": 1, "max_size": 4}],
    "launch_template": [],
}


def test_what_is_known_after_apply_is_unknown_and_not_a_default():
    resources = [resource("aws_eks_node_group", "a", GROUP), resource("aws_eks_node_group", "b", GROUP, "data")]
    found = read(show(resources, unknown={"aws_eks_node_group.a": {"instance_types": True, "labels": {"id": True}}}))
    (pool,) = found.pools
    assert [machine.name for machine in pool.machines.types] == [""]
    assert pool.label("id").admits(ValueSet.of("x")) is UNKNOWN
    assert (list(map(str, pool.taints)), pool.size.maximum, found.complete) == (["a:NoSchedule"], 4, False)
    assert place(pool.label("tier").ref)[2] == '"tier": "web"'


def test_a_new_group_finds_the_new_launch_template_beside_it():
    resources = [
        resource("aws_eks_node_group", "a", {**GROUP, "launch_template": [{}]}),
        resource("aws_launch_template", "old", {"id": "lt-1", "instance_type": "t3.small"}),
        resource("aws_eks_cluster", "shop", {"name": "shop"}),
        resource("aws_launch_template", "new", {"instance_type": "m5.large"}),
    ]
    unknown = {
        "aws_eks_node_group.a": {"instance_types": True, "launch_template": [{"id": True}]},
        "aws_launch_template.new": {"id": True},
    }
    found = read(show(resources, unknown=unknown))
    assert ([machine.name for machine in found.pools[0].machines.types], found.complete) == (["m5.large"], True)


def test_state_lists_a_pool_once_and_zero_means_unset():
    pool = {
        "name": "web",
        "node_locations": ["us-east1-b", "us-east1-c"],
        "autoscaling": [{"min_node_count": 1, "max_node_count": 3, "total_max_node_count": 0}],
        "node_config": [{"machine_type": "e2-standard-4", "guest_accelerator": [], "taint": []}],
    }
    cluster = {"id": "projects/p/clusters/c", "name": "c", "location": "us-east1", "node_pool": [pool]}
    resources = [
        resource("google_container_cluster", "c", cluster),
        resource("google_container_node_pool", "web", {**pool, "cluster": cluster["id"]}),
    ]
    found = read(show(resources, "values"))
    assert [(pool.name, pool.size.maximum) for pool in found.pools] == [("web", 6)]
    assert found.complete


def test_a_plan_on_one_line_is_not_quoted_in_reports():
    secret = resource("aws_db_instance", "a", {"password": "x" * 2000})
    (pool,) = read(show([secret, resource("aws_eks_node_group", "a", GROUP)], indent=None)).pools
    assert pool.ref.span().text == ""


def test_manifests_in_a_plan():
    body = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}
    resources = [
        resource("kubernetes_manifest", "a", {"manifest": body}),
        resource("kubectl_manifest", "b", {"yaml_body": json.dumps(body)}),
        resource("kubectl_manifest", "c", {}),
    ]
    loaded = load_plan("plan.json", show(resources, unknown={"kubectl_manifest.c": {"yaml_body": True}}))
    assert [document.data for document in loaded.documents] == [body, body]
    assert [each.hides_nodes for each in loaded.skipped] == [True]


def test_other_json_is_no_plan_and_a_cut_plan_is_unreadable():
    assert load_plan("a.json", '{"format_version": 1, "terraform_version": "1"}') is None
    assert load_plan("a.json", '{"kind": "Pod"}') is None
    loaded = load_plan("a.json", show([])[:80])
    assert (loaded.unreadable[0].at.span().line, loaded.skipped[0].hides_nodes) == (4, True)
