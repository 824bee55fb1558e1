import pytest

from podfit.model.verdict import Unknown
from podfit.sources.files.workspace import Workspace
from podfit.sources.terraform.roots import find_roots
from tests.sources.terraform.support import code_files, group, inventory, load, place
from tests.support.repository import write

MODULE = 'variable "labels" { default = { lane = "default" } }\nvariable "other" { default = 1 }\n' + group(
    "labels = var.labels"
)
ROOT = """
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}
terraform { source = "${get_parent_terragrunt_dir()}/../modules//nodes" }
inputs = {
  labels = { path = path_relative_to_include(), env = local.env.name }
}
"""


def unit(body="", strategy="shallow"):
    include = f'path = find_in_parent_folders("root.hcl")\nexpose = true\nmerge_strategy = "{strategy}"'
    return f'include "root" {{\n{include}\n}}\n{body}'


def layout(text):
    return {
        "modules/nodes/main.tf": MODULE,
        "live/root.hcl": ROOT,
        "live/prod/env.hcl": 'locals {\n  name = "production"\n}',
        "live/prod/nodes/terragrunt.hcl": text,
    }


def labels_of(loaded):
    (document,) = loaded.documents
    return document.data["values"]["labels"]


def test_a_unit_applies_its_module_with_included_inputs(tmp_path):
    loaded = load(tmp_path, layout(unit()))
    assert labels_of(loaded) == {"path": "prod/nodes", "env": "production"}
    assert (loaded.documents[0].unit.name, loaded.skipped) == ("live/prod/nodes", [])
    assert place(loaded.documents[0].ref.child("values", "labels", "env")) == (
        "live/prod/env.hcl",
        2,
        'name = "production"',
    )


@pytest.mark.parametrize(("strategy", "keys"), [("shallow", {"own"}), ("deep", {"own", "path", "env"})])
def test_the_units_own_inputs_win(tmp_path, strategy, keys):
    labels = labels_of(
        load(tmp_path, layout(unit("inputs = { labels = { own = include.root.locals.env.name } }", strategy)))
    )
    assert (set(labels), labels["own"]) == (keys, "production")


@pytest.mark.parametrize(
    "body",
    [
        'inputs = { labels = get_env("LABELS", "x") }',
        "inputs = { labels = dependency.vpc.outputs.labels }",
        'inputs = { labels = run_cmd("touch", "ran") }',
        'inputs = { labels = read_terragrunt_config("terragrunt.hcl").inputs.labels }',
        "inputs = merge({ other = 2 }, dependency.vpc.outputs.all)",
    ],
)
def test_what_comes_from_outside_is_unknown(tmp_path, body):
    assert isinstance(labels_of(load(tmp_path, layout(unit(body)))), Unknown)
    assert not list(tmp_path.rglob("ran"))


def test_variable_files_outrank_inputs(tmp_path):
    text = 'terraform {\nextra_arguments "a" { optional_var_files = ["absent.tfvars", "../x.tfvars"] }\n}'
    text += "\ninputs = { labels = {} }"
    files = {"a/main.tf": MODULE, "a/terragrunt.hcl": text, "x.tfvars": 'labels = { lane = "file" }'}
    assert labels_of(load(tmp_path, files)) == {"lane": "file"}


def test_a_unit_of_the_eks_module_is_read_from_its_inputs(tmp_path):
    text = """
    terraform { source = "tfr:///terraform-aws-modules/eks/aws?version=20.31.0" }
    inputs = {
      eks_managed_node_groups = { web = { instance_types = ["m5.large"] } }
    }
    """
    found = inventory(tmp_path, {"eks/terragrunt.hcl": text})
    assert ([pool.name for pool in found.pools], found.gaps) == (["web"], ())


def test_a_remote_module_is_read_once_it_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    source = 'terraform { source = "git::https://user:s3cret@git.example.test/modules.git//eks-nodes?ref=v1" }'
    files = {"nodes/terragrunt.hcl": f'{source}\ninputs = {{ labels = {{ lane = "web" }} }}'}
    workspace = Workspace(tmp_path / "repo", tmp_path / "repo")
    (skipped,) = load(tmp_path / "repo", files, workspace=workspace).skipped
    assert (skipped.hides_nodes, skipped.remedy.key, "s3cret" in skipped.reason) == (True, "not-fetched", False)
    (address,) = workspace.store.wanted
    with workspace.store.draft() as draft:
        workspace.store.add(address, write(draft, {"eks-nodes/main.tf": MODULE}), "v1")
    loaded = load(tmp_path / "repo", files)
    assert (labels_of(loaded), loaded.skipped) == ({"lane": "web"}, [])
    lines = [
        place(loaded.documents[0].ref.child("values", *path))[:2] for path in (("labels", "lane"), ("scaling_config",))
    ]
    assert lines == [("nodes/terragrunt.hcl", 2), ("nodes/terragrunt.hcl", 1)]


def test_roots_are_units_and_modules_with_their_variable_files(tmp_path):
    apps = {"apps/main.tf": 'variable "a" {}\nresource "helm_release" "a" {}', "apps/env/prod.tfvars": "a = 1"}
    write(tmp_path, {**layout(unit()), **apps, "dns/main.tf": 'resource "aws_route53_zone" "a" {}'})
    assert [root[:3] for root in find_roots(Workspace(tmp_path, tmp_path), code_files(tmp_path))] == [
        (tmp_path / "apps", [tmp_path / "apps/env/prod.tfvars"], False),
        (tmp_path / "live/prod/nodes", [], True),
    ]


def test_generated_code_is_listed(tmp_path):
    generate = f'generate "more" {{\ncontents = <<T\n{group()}\nT\n}}'
    skipped = load(tmp_path, layout(unit(generate))).skipped
    assert [(each.file, each.hides_nodes) for each in skipped] == [("live/prod/nodes", True)]


def test_a_module_that_is_not_downloaded_is_listed_unless_its_name_rules_it_out(tmp_path):
    source = 'terraform {{ source = "git::https://git.example.test/modules.git//{}?ref=v1" }}'
    files = {f"{name}/terragrunt.hcl": source.format(name) for name in ("shop", "vpc")}
    assert [(each.file, each.hides_nodes) for each in load(tmp_path, files).skipped] == [("shop/terragrunt.hcl", False)]


@pytest.mark.parametrize(
    "block",
    [
        'terraform {\nextra_arguments "a" {\narguments = ["-var", "labels={}"]\n}\n}',
        'terraform {\nextra_arguments "a" {\nenv_vars = { TF_VAR_labels = "{}" }\n}\n}',
        'generate "a" {\npath = "a.auto.tfvars"\ncontents = "labels = {}"\n}',
    ],
)
def test_variables_that_are_passed_another_way_are_unknown(tmp_path, block):
    (document,) = load(tmp_path, {"main.tf": MODULE, "terragrunt.hcl": block}).documents
    assert isinstance(document.data["values"]["labels"], Unknown)


@pytest.mark.parametrize(("action", "pools"), [("all", 0), ("destroy", 1)])
def test_a_unit_that_is_excluded_from_apply_has_no_pool(tmp_path, action, pools):
    block = f'exclude {{\nif = true\nactions = ["{action}"]\n}}'
    assert len(load(tmp_path, {"main.tf": MODULE, "terragrunt.hcl": block}).documents) == pools
