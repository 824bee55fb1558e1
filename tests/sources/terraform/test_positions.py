import shutil

from podfit.model.location import Span
from tests.sources.terraform.support import group, load, place, pools

WRAPPED = """
locals {
  groups = {
    web = {
      labels = { (var.key) = "web" }
    }
    payments = {
      max_size = var.most
      labels = {
        (var.key) = "payments"
      }
      taints = {
        dedicated = {
          key    = "tier"
          effect = "NO_SCHEDULE"
        }
      }
    }
  }
}
variable "key" { default = "tier" }
variable "most" { default = 1 }
module "eks" {
  source = "terraform-aws-modules/eks/aws"
  eks_managed_node_groups = {
    for name, group in local.groups : name => merge({ min_size = 0, max_size = 9 }, group, { tags = {} })
  }
}
"""


def test_fields_point_through_loops_and_merges_at_the_line_to_edit(tmp_path):
    found = pools(tmp_path, {"main.tf": WRAPPED, "terraform.tfvars": '\nkey = "tier"\nmost = 4\n'})
    payments = found["payments"]
    assert place(payments.ref) == ("main.tf", 6, "payments = {")
    assert place(payments.label("tier").ref) == ("main.tf", 9, '(var.key) = "payments"')
    assert place(payments.taints[0].ref) == ("main.tf", 12, "dedicated = {")
    assert payments.taints[0].ref.child("key").span() == Span("main.tf", 13, 11, 26, '          key    = "tier"')
    assert place(payments.size.ref) == ("terraform.tfvars", 2, "most = 4")
    assert place(found["web"].size.ref)[1] == 25


def test_a_dynamic_taint_points_at_its_entry_in_the_module_call(tmp_path):
    body = """
    dynamic "taint" {
      for_each = concat(var.taints, [])
      content {
        key    = taint.value.key
        effect = "NO_SCHEDULE"
      }
    }
    dynamic "taint" {
      for_each = true ? [1] : []
      content {
        key    = "switched"
        effect = "NO_SCHEDULE"
      }
    }"""
    call = 'module "a" {\n  source = "./pool"\n  taints = [\n    { key = "a" },\n    { key = "b" },\n  ]\n}\n'
    module = 'variable "taints" { type = list(object({ key = string })) }' + group(body)
    taints = pools(tmp_path, {"main.tf": call, "pool/main.tf": module})["a"].taints
    assert [place(taint.ref) for taint in taints] == [
        ("main.tf", 4, '{ key = "a" },'),
        ("main.tf", 5, '{ key = "b" },'),
        ("pool/main.tf", 16, 'dynamic "taint" {'),
    ]


def test_pools_from_a_yaml_file_point_into_it(tmp_path):
    code = group('for_each = yamldecode(file("pools.yaml"))\nlabels = each.value.labels')
    files = {"main.tf": code, "pools.yaml": "a:\n  labels:\n    x: one\n    tier: web\n"}
    assert place(pools(tmp_path, files)["a"].label("tier").ref) == ("pools.yaml", 4, "tier: web")


def test_a_repeated_pool_points_at_its_own_entry(tmp_path):
    code = 'resource "aws_eks_node_group" "a" {\nfor_each = {\nx = 1\ny = 2\n}\nnode_group_name = each.key\n}'
    assert [place(pool.ref)[2] for pool in pools(tmp_path, code).values()] == ["x = 1", "y = 2"]


def test_documents_outlive_their_files(tmp_path):
    (document,) = load(tmp_path / "a", WRAPPED).documents
    shutil.rmtree(tmp_path / "a")
    field = document.ref.child("values", "eks_managed_node_groups", "web", "labels", "absent")
    assert place(field) == ("main.tf", 4, 'labels = { (var.key) = "web" }')
    assert field.origin.literal(field.path) is None
