import json

from podfit.model.verdict import Unknown
from podfit.sources.files.workspace import Workspace
from podfit.sources.terraform.roots import find_roots
from tests.sources.terraform.support import code_files, evaluate, group, inventory, load, pools

EXPRESSIONS = {
    "1 + 2 * 3 - -1": 8,
    "!true || 2 >= 2 && 7 % 4 == 3": True,
    'false ? "a" : true ? "b" : "c"': "b",
    r'"a\"\n\u00e9 $${x} %%{y} 5% $5"': 'a"\né ${x} %{y} 5% $5',
    '"${[1]}"': [1],
    '"n${1}"': "n1",
    '"%{ for x in ["a", "b"] ~} ${x},%{ endfor }%{ if false }t%{ else }f%{ endif }"': "a,b,f",
    "<<-T\n    a\n      ${1}\n\n    b\n  T": "a\n  1\n\nb\n",
    "<<T\n  a\nT": "  a\n",
    "{for k, v in {a = 1, b = 2} : upper(k) => v if v > 1}": {"B": 2},
    '{for v in ["ab", "ac"] : substr(v, 0, 1) => v...}': {"a": ["ab", "ac"]},
    "{for v in [1] : v => 1 ...}": {"1": [1]},
    "[{a = [1, 2]}, {a = [3]}][*].a[0]": [1, 3],
    "[{a = [1, 2]}, {a = [3]}].*.a[0]": [1, 2],
    "[[5]].0[0]": 5,
    "merge([{a = 1}, {b = null}]...)": {"a": 1, "b": None},
    '{a = local.key\n(local.key) = 1 # note\n"${local.key}2" : 2, format = /* c */ 3}': {
        "a": "tier",
        "tier": 1,
        "tier2": 2,
        "format": 3,
    },
    'toset(["b", "a", "b"])': ["a", "b"],
    'try(local.settings.missing, local.settings.also, "fallback")': "fallback",
    "try(local.settings.nothing, 1)": None,
    "local.merged": {"x": 1},
    'lookup(local.settings, "size", 0)': 3,
    "[for local in [{key = 1}] : local.key]": [1],
    "[for x in [1] : [for x in [x + 1] : x]]": [[2]],
    "var.typed": {"a": {"max": 3, "name": "7", "spot": None}},
    "[[], {}, 1.5e1, 0.25]": [[], {}, 15, 0.25],
}


def test_expressions_have_terraforms_values(tmp_path):
    code = """
    locals {
      key      = "tier"
      merged   = try(local.late, { stale = true })
      late     = { x = 1 }
      settings = { size = 3, nothing = null }
    }
    variable "typed" {
      type    = map(object({ name = string, max = optional(number, 3), spot = optional(bool) }))
      default = { a = { name = 7 } }
    }
    """.replace("\n    ", "\n")
    assert dict(zip(EXPRESSIONS, evaluate(tmp_path, list(EXPRESSIONS), code), strict=True)) == EXPRESSIONS


def test_what_does_not_resolve_is_unknown_and_never_a_fallback(tmp_path, monkeypatch):
    monkeypatch.setenv("TF_VAR_unset", "from the environment")
    code = """
    variable "unset" {}
    variable "secret" {
      default   = "x"
      sensitive = true
    }
    locals {
      ring = local.back
      back = local.ring
    }
    resource "aws_subnet" "a" {}
    resource "aws_launch_template" "a" {}
    module "vpc" { source = "terraform-aws-modules/vpc/aws" }
    """
    expressions = [
        *("var.unset", "var.secret", "local.ring", "terraform.workspace", "uuid()", "timestamp()"),
        *('try(var.unset, "x")', 'try(var.unset.a, "x")', 'try(data.aws_region.r.name, "x")', "can(var.unset.a)"),
        *('try(module.vpc.azs[0], "x")', 'try(provider::aws::arn_parse("a"), "x")', 'try(file("absent"), "x")'),
        *("aws_subnet.a.id", "aws_subnet.a.arn", "aws_launch_template.a.id", '"a-${var.unset}"'),
        *('merge(var.unset, {a = "b"})', 'lookup(var.unset, "a", "x")', 'var.unset ? "a" : "b"'),
        *('coalesce(var.unset, "x")', "[for x in var.unset : x]", "length(var.unset)"),
    ]
    values = dict(zip(expressions, evaluate(tmp_path, expressions, code), strict=True))
    assert {text: value for text, value in values.items() if not isinstance(value, Unknown)} == {}
    assert values["var.unset"] == Unknown("var.unset")


def test_an_unknown_value_spoils_only_its_own_field(tmp_path):
    code = 'locals { pool = { labels = { a = "b", c = data.x.y.z }, size = 2 } }\n'
    partly = {"a": "b", "c": Unknown("data.x.y.z")}
    expressions = ["try(local.pool.labels, {})", 'lookup(local.pool, "labels", {})', "merge(local.pool, {}).size"]
    assert evaluate(tmp_path, expressions, code) == [partly, partly, 2]


def test_a_long_chain_of_references_is_right_or_unknown(tmp_path):
    links = "".join(f'a{index + 1} = try(local.a{index}, "wrong")\n' for index in range(70))
    code = f'locals {{\na0 = "right"\n{links}}}\n'
    near, far = evaluate(tmp_path, ["local.a55", "local.a70"], code)
    assert near == "right"
    assert isinstance(far, Unknown)


def test_variable_files_apply_in_terraforms_order(tmp_path):
    code = "".join(f'variable "{name}" {{ default = "default" }}\n' for name in "abcd")
    files = {
        "terraform.tfvars": 'b = "plain"\nc = "plain"\nd = "plain"',
        "x.auto.tfvars.json": '{"c": "${auto}", "d": "auto"}',
        "env/prod.tfvars": 'd = "prod"',
        "env/dev.tfvars": 'a = "dev"',
    }
    values = evaluate(
        tmp_path, [f"var.{name}" for name in "abcd"], code, files, var_files=(tmp_path / "env/prod.tfvars",)
    )
    assert values == ["default", "plain", "${auto}", "prod"]


def test_a_variable_that_unchosen_files_disagree_on_is_unknown(tmp_path):
    code = 'variable "a" { default = "x" }\nvariable "b" {}\nvariable "c" { default = "x" }\nvariable "d" {}\n'
    files = {"prod.tfvars": 'a = "y"\nb = "same"\nd = "1"', "dev.tfvars": 'b   = "same"', "example.tfvars": 'c = "z"'}
    a, b, c, d = evaluate(tmp_path, ["var.a", "var.b", "var.c", "var.d"], code, files)
    assert (a, b, c) == (Unknown("var.a (set in prod.tfvars: choose with varFiles)"), "same", "x")
    assert isinstance(d, Unknown)


def test_another_roots_variable_file_does_not_apply(tmp_path):
    code = 'variable "tier" { default = "default" }\n'
    files = {
        "a/main.tf": code + group("labels = { tier = var.tier }", "a"),
        "b/main.tf": code + group("labels = { tier = var.tier }", "b"),
        "a/env/prod.tfvars": 'tier = "prod"',
    }
    found = pools(tmp_path, files, var_files=(tmp_path / "a/env/prod.tfvars",))
    assert [found[name].label("tier").values.single for name in "ab"] == ["prod", "default"]


def test_a_broken_variable_file_leaves_no_default_standing(tmp_path):
    files = {"terraform.tfvars": "a = [\n"}
    assert evaluate(tmp_path, ["var.a"], 'variable "a" { default = "x" }\n', files) == [Unknown("var.a")]


POOL_MODULE = """
variable "name" {}
variable "taints" {
  default  = []
  nullable = false
}
resource "aws_eks_node_group" "this" {
  node_group_name = var.name
  dynamic "taint" {
    for_each = var.taints
    iterator = each_one
    content {
      key    = each_one.value
      effect = "NO_SCHEDULE"
    }
  }
  taint {
    key    = "always"
    effect = "NO_EXECUTE"
  }
}
output "name" { value = aws_eks_node_group.this.node_group_name }
"""


def test_local_modules_repeat_and_pass_outputs(tmp_path):
    root = """
    module "pools" {
      source   = "../modules/pool"
      for_each = { a = ["x", "y", "z"], b = null }
      name     = each.key
      taints   = each.value
    }
    module "numbered" {
      source = "../modules/pool"
      count  = 2
      name   = "${module.pools["a"].name}${count.index}"
    }
    module "off" {
      source = "../modules/pool"
      count  = 0
    }
    module "set" {
      source   = "../modules/pool"
      for_each = toset([for pool in module.numbered : "set-${pool.name}"])
      name     = each.value
    }
    """
    found = pools(tmp_path, {"prod/main.tf": root, "modules/pool/main.tf": POOL_MODULE}, only="prod")
    assert list(found) == ["a", "a0", "a1", "b", "set-a0", "set-a1"]
    assert [taint.key for taint in found["a"].taints] == ["x", "y", "z", "always"]
    assert [taint.key for taint in found["b"].taints] == ["always"]
    assert {pool.meta.unit.name for pool in found.values()} == {"prod"}


def test_only_root_modules_are_judged(tmp_path):
    files = {
        "prod/main.tf": 'module "a" {\nsource = "../pool"\nname = "a"\n}',
        "pool/main.tf": POOL_MODULE,
        "modules/unused/main.tf": POOL_MODULE,
        "dns/main.tf": 'resource "aws_route53_zone" "a" {}',
    }
    loaded = load(tmp_path, files)
    assert [document.data["metadata"]["name"] for document in loaded.documents] == ["module.a.aws_eks_node_group.this"]
    assert [(each.file, each.hides_nodes) for each in loaded.skipped] == [("modules/unused", True)]
    (root,) = find_roots(Workspace(tmp_path, tmp_path), code_files(tmp_path))
    assert root[:3] == (tmp_path / "prod", [], True)


def test_an_unknown_number_of_pools_makes_the_inventory_partial(tmp_path):
    for index, repeat in enumerate(("count = var.on ? 1 : 0", "for_each = var.pools", "count = 1000000000")):
        found = inventory(tmp_path / str(index), group(repeat))
        assert (len(found.pools), found.complete) == (1, False)


def test_a_dynamic_block_over_an_unknown_list_is_an_unknown_taint(tmp_path):
    body = 'dynamic "taint" {\nfor_each = var.taints\ncontent { key = taint.value }\n}'
    found = inventory(tmp_path, group(body))
    assert [type(taint.key) for taint in found.pools[0].taints] == [Unknown]
    assert not found.complete


def test_overrides_and_opentofu_files_win(tmp_path):
    files = {
        "a.tf": group(name="shadowed"),
        "a.tofu": group('labels = { tier = "old" }') + group("lifecycle { enabled = false }", "off"),
        "0_override.tf": 'resource "aws_eks_node_group" "a" { labels = { tier = "new" } }',
    }
    found = pools(tmp_path, files)
    assert list(found) == ["a"]
    assert (found["a"].label("tier").values.single, found["a"].size.maximum) == ("new", 2)


def test_json_syntax(tmp_path):
    pool = {
        "//": "a comment",
        "node_group_name": "${var.name}",
        "labels": {"${var.name}": "yes"},
        "scaling_config": {"min_size": 1, "max_size": "${2 + 2}"},
        "dynamic": {"taint": {"for_each": ["a"], "content": {"key": "${taint.value}", "effect": "NO_SCHEDULE"}}},
    }
    code = {"variable": {"name": {"type": "string", "default": 5}}, "resource": [{"aws_eks_node_group": {"a": pool}}]}
    found = pools(tmp_path, {"main.tf.json": json.dumps(code, indent="\t")})["5"]
    assert (found.label("5").values.single, found.size.maximum) == ("yes", 4)
    assert list(map(str, found.taints)) == ["a:NoSchedule"]
    assert found.size.ref.span().text.strip() == '"max_size": "${2 + 2}"'


def test_files_in_the_repository_can_be_read(tmp_path):
    files = {"d/a.yaml": "size: 3", "d/b.yml": "", "d/e/c.yaml": "", "t.tftpl": "%{ for x in xs }${x}${end}%{ endfor }"}
    expressions = {
        'yamldecode(file("${path.module}/d/a.yaml")).size': 3,
        '[for end in ["!"] : templatefile("t.tftpl", { xs = [1, 2], end = end })]': ["1!2!"],
        '[fileexists("d/a.yaml"), fileexists("d/no")]': [True, False],
        'fileset("d", "*.{yaml,yml}")': ["a.yaml", "b.yml"],
        'fileset(".", "**/*.yaml")': ["d/a.yaml", "d/e/c.yaml"],
    }
    assert evaluate(tmp_path, list(expressions), files=files) == list(expressions.values())
