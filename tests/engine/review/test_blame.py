"""The first place of a new finding is the changed line that caused it."""

import pytest

from podfit.report import render
from podfit_rules.helpers.examples import LIMITS, apart, budget, documents, node, workload
from tests.engine.review.history import CHECKOUT, PINNED, POOLS, TAINT
from tests.support.tools import require

TAINT_LINE = TAINT.splitlines()[1].strip()
APART = workload("checkout", f"{PINNED}\n{apart('checkout')}", LIMITS, "replicas: 3\nstrategy: {type: Recreate}")


def sized(memory):
    return f"resources:\n  limits:\n    cpu: 100m\n    memory: {memory}"


def test_a_taint_is_shown_once_with_all_whom_it_strands(repo):
    repo.start({"ledger.yaml": workload("ledger", PINNED, LIMITS)}).commit({"pools.yaml": POOLS + TAINT})
    assert repo.blamed() == [("missing-toleration", name, "pools.yaml", TAINT_LINE) for name in ("checkout", "ledger")]
    report = repo.review()
    assert report.results[0].related[0].span.file == "checkout.yaml"
    assert render(report, "text").count(TAINT_LINE) == 1


def test_harmless_edits_nearby_are_not_blamed(repo):
    repo.start({"checkout.yaml": workload("checkout", f"{PINNED}\ntolerations: [{{key: fine}}]", LIMITS)})
    repo.edit("checkout.yaml", "checkout:1", "checkout:2")
    repo.edit("checkout.yaml", "{key: fine}", "{key: fine, operator: Exists}")
    repo.write(
        {"pools.yaml": POOLS.replace("4", "5") + TAINT.replace("\n", "\n      - {key: fine, effect: NoSchedule}\n", 1)}
    )
    assert repo.blamed() == [("missing-toleration", "checkout", "pools.yaml", TAINT_LINE)]


def test_two_taints_that_each_suffice(repo):
    repo.start().write({"pools.yaml": POOLS + TAINT + "      - {key: other, effect: NoSchedule}\n"})
    [(_, _, file, line)] = repo.blamed()
    assert file == "pools.yaml" and "NoSchedule" in line


def test_only_the_effect_changes(repo):
    taint = "    taints:\n      - key: dedicated\n        value: payments\n        effect: PreferNoSchedule\n"
    repo.start({"pools.yaml": POOLS + taint}).edit("pools.yaml", "Prefer", "")
    assert repo.blamed() == [("missing-toleration", "checkout", "pools.yaml", "effect: NoSchedule")]


def test_a_changed_label(repo):
    repo.start().edit("pools.yaml", "tier: payments", "tier: billing")
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", "pools.yaml", "tier: billing")]


def test_a_removed_label_is_shown_at_the_line_above(repo):
    repo.start().edit("pools.yaml", "      tier: payments\n", "")
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", "pools.yaml", "team: money")]
    assert "`tier: payments` is removed below this line" in render(repo.review(), "text")


def test_a_removed_toleration(repo):
    tolerant = workload("checkout", f"{PINNED}\ntolerations:\n  - {{key: dedicated, operator: Exists}}", LIMITS)
    repo.start({"pools.yaml": POOLS + TAINT, "checkout.yaml": tolerant})
    repo.write({"checkout.yaml": workload("checkout", PINNED, LIMITS)})
    assert repo.blamed() == [("missing-toleration", "checkout", "checkout.yaml", PINNED)]
    assert "is removed" in repo.review().results[0].place.message


def test_a_lowered_maximum_and_not_the_replicas_that_would_have_fitted(repo):
    repo.start({"checkout.yaml": APART}).edit("pools.yaml", "maxSize: 4", "maxSize: 2")
    repo.edit("checkout.yaml", "replicas: 3", "replicas: 4")
    assert repo.blamed() == [("replicas-exceed-capacity", "checkout", "pools.yaml", "maxSize: 2")]


def test_a_smaller_machine(repo):
    repo.start({"checkout.yaml": workload("checkout", PINNED, sized("10Gi"))}).edit("pools.yaml", ".xlarge", ".large")
    assert repo.blamed() == [("requests-exceed-allocatable", "checkout", "pools.yaml", "instanceType: m6i.large")]


def test_a_raised_request(repo):
    repo.start({"checkout.yaml": workload("checkout", PINNED, sized("1Gi"))}).edit("checkout.yaml", "1Gi", "64Gi")
    repo.edit("checkout.yaml", "100m", "200m")
    assert repo.blamed() == [("requests-exceed-allocatable", "checkout", "checkout.yaml", "memory: 64Gi")]


def test_a_daemon_set_that_grew(repo):
    agent = workload("agent", "", sized("1Gi"), kind="DaemonSet")
    repo.start({"checkout.yaml": workload("checkout", PINNED, sized("12Gi")), "agent.yaml": agent})
    repo.edit("agent.yaml", "1Gi", "5Gi")
    repo.edit("agent.yaml", "agent:1", "agent:2")
    assert repo.blamed() == [("requests-exceed-allocatable", "checkout", "agent.yaml", "memory: 5Gi")]


def test_an_untracked_daemon_set(repo):
    repo.start({"checkout.yaml": workload("checkout", PINNED, sized("12Gi"))})
    repo.write({"agent.yaml": workload("agent", "", sized("5Gi"), kind="DaemonSet")})
    [(rule, name, file, line)] = repo.blamed()
    assert (rule, name, file) == ("requests-exceed-allocatable", "checkout", "agent.yaml") and line


def test_fewer_replicas_under_a_budget(repo):
    repo.start({"budget.yaml": budget("checkout", "minAvailable: 2")}).edit(
        "checkout.yaml", "replicas: 3", "replicas: 2"
    )
    assert repo.blamed() == [("pdb-blocks-drain", "checkout", "checkout.yaml", "replicas: 2")]


def test_a_new_workload_keeps_its_own_place(repo):
    repo.start().write({"new.yaml": workload("new", "nodeSelector: {tier: edge}", LIMITS)})
    assert repo.blamed() == [("unsatisfiable-affinity", "new", "new.yaml", "nodeSelector: {tier: edge}")]


def test_a_deleted_file_leaves_the_finding_at_the_workload(repo):
    repo.start({"pools.yaml": node("a"), "b.yaml": node("b", "tier: payments")})
    (repo.root / "b.yaml").unlink()
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", "checkout.yaml", False)]
    assert "this change deletes b.yaml" in repo.review().results[0].finding.evidence


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_all_that_a_deleted_file_strands_is_shown_under_one_cause(repo, format):
    repo.start({"pools.yaml": node("a"), "b.yaml": node("b", "tier: payments"), "l.yaml": workload("ledger", PINNED)})
    (repo.root / "b.yaml").unlink()
    lead, _, others = render(repo.review(), format).partition("same deletion also causes")
    assert lead.count("this change deletes b.yaml") == 1 and "shop/checkout" in lead
    assert "shop/ledger" in others and "deletes" not in others


@pytest.mark.parametrize(
    ("config", "levels"),
    [
        ("{}", ["error"]),
        ("inventory: complete", ["error"]),
        ("rules: {unsatisfiable-affinity: 'off'}", []),
        ("ignore: [{rule: unsatisfiable-affinity, reason: moved}]", []),
    ],
)
def test_deleting_the_last_pool_is_no_pass(repo, config, levels):
    repo.start({".podfit.yaml": config})
    (repo.root / "pools.yaml").unlink()
    found = [each for each in repo.review().results if each.object]
    assert [str(each.severity) for each in found] == levels
    assert all(each.place.span.file == "checkout.yaml" for each in found)
    assert all("this change deletes pools.yaml" in each.finding.evidence for each in found)


def test_a_pool_file_that_stops_parsing_is_reported_once(repo):
    repo.start().write({"pools.yaml": POOLS + "  bad: [\n"})
    found = [each for each in repo.blamed() if each[0] != "unchecked-input"]
    assert found == [("unreadable-file", None, "pools.yaml", "bad: [")]


def test_a_pool_removed_from_its_file(repo):
    repo.start().write({"pools.yaml": POOLS.partition("  - name: payments")[0]})
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", "pools.yaml", "maxSize: 6")]


def test_a_cordon(repo):
    nodes = [node(name, "tier: payments", "unschedulable: false") for name in "abc"]
    repo.start({"pools.yaml": documents(*nodes), "checkout.yaml": APART})
    repo.write({"pools.yaml": documents(nodes[0], nodes[1].replace("false", "true"), nodes[2])})
    assert repo.blamed() == [("replicas-exceed-capacity", "checkout", "pools.yaml", "unschedulable: true")]


def test_a_file_that_is_moved_and_edited(repo):
    repo.start().move("pools.yaml", "infra/groups.yaml")
    repo.edit("infra/groups.yaml", "      tier: payments\n", "")
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", "infra/groups.yaml", "team: money")]


def test_a_variable(repo):
    repo.start(
        {
            "pools.yaml": POOLS.replace("tier: payments", "tier: ${TIER}"),
            ".podfit.yaml": "variables:\n  TIER: payments\n",
        }
    )
    repo.edit(".podfit.yaml", "payments", "billing")
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", ".podfit.yaml", "TIER: billing")]


TERRAFORM = """\
variable "most" {}
resource "aws_eks_node_group" "payments" {
  cluster_name    = "shop"
  node_group_name = "payments"
  instance_types  = ["m6i.large"]
  labels = {
    team = "money"
    tier = "payments"
  }
  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = var.most
  }
}
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "rule", "line"),
    [
        ("main.tf", '    tier = "payments"\n', "", "unsatisfiable-affinity", 'team = "money"'),
        ("terraform.tfvars", "4", "2", "replicas-exceed-capacity", "most = 2"),
    ],
)
def test_terraform(repo, file, old, new, rule, line):
    repo.start({"pools.yaml": None, "main.tf": TERRAFORM, "terraform.tfvars": "most = 4\n", "checkout.yaml": APART})
    repo.edit(file, old, new)
    assert repo.blamed() == [(rule, "checkout", file, line)]


def test_a_new_file_of_terraform_variables(repo):
    repo.start({"pools.yaml": None, "main.tf": TERRAFORM, "terraform.tfvars": "most = 4\n", "checkout.yaml": APART})
    repo.write({"small.auto.tfvars": "most = 2\n"})
    assert repo.blamed() == [("replicas-exceed-capacity", "checkout", "small.auto.tfvars", "most = 2")]


def test_an_overlay_that_takes_up_a_patch_which_was_already_there(repo):
    require("kustomize")
    patch = "apiVersion: v1\nkind: Node\nmetadata: {name: a}\nspec:\n  taints: [{key: dedicated, effect: NoSchedule}]\n"
    files = {"prod/node.yaml": node("a", "tier: payments"), "prod/app.yaml": CHECKOUT, "prod/taint.yaml": patch}
    overlay = "resources: [node.yaml, app.yaml]\n"
    ignored = {".podfit.yaml": "exclude: [taint.yaml]\n", "pools.yaml": None, "checkout.yaml": None}
    repo.start({**files, **ignored, "prod/kustomization.yaml": overlay})
    repo.write({"prod/kustomization.yaml": f"{overlay}patches:\n  - path: taint.yaml\n"})
    assert repo.blamed() == [("missing-toleration", "checkout", "prod/kustomization.yaml", "- path: taint.yaml")]
