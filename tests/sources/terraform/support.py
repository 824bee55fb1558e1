"""Loads small Terraform repositories."""

from podfit.model.settings import ClusterSettings
from podfit.readers.pools import read_inventory
from podfit.sources.files.walk import TERRAFORM
from podfit.sources.files.workspace import Workspace
from podfit.sources.terraform.roots import load_terraform
from tests.support.analysis import results_of
from tests.support.repository import write


def code_files(folder):
    return sorted(path for path in folder.rglob("*") if path.name.endswith(TERRAFORM))


def load(folder, files, *, only="", use_cache=False, workspace=None, **settings):
    write(folder, {"main.tf": files} if isinstance(files, str) else files)
    workspace = workspace or Workspace(folder, folder, use_cache=use_cache)
    return load_terraform(workspace, code_files(folder / only), ClusterSettings(**settings))


def inventory(folder, files, **options):
    return read_inventory(load(folder, files, **options), ClusterSettings())[0]


def pools(folder, files, **options):
    return by_name(inventory(folder, files, **options))


def by_name(found):
    return {pool.name: pool for pool in found.pools}


EKS_CLUSTER = 'resource "aws_eks_cluster" "shop" { name = "shop" }\n'


def group(body="", name="a"):
    """An EKS node group with all that it needs."""
    return f"""
resource "aws_eks_node_group" "{name}" {{
  node_group_name = "{name}"
  scaling_config {{
    min_size     = 1
    max_size     = 2
  }}
  {body}
}}
"""


def evaluate(folder, expressions, code="", files=None, **options):
    """The value of each expression, by way of a node group's labels."""
    labels = "".join(f"k{index} = {expression}\n" for index, expression in enumerate(expressions))
    loaded = load(folder, {"main.tf": code + group(f"labels = {{\n{labels}}}"), **(files or {})}, **options)
    (document,) = (each for each in loaded.documents if each.data["metadata"]["name"] == "aws_eks_node_group.a")
    return [document.data["values"]["labels"][f"k{index}"] for index in range(len(expressions))]


def place(ref):
    span = ref.span()
    return span.file, span.line, span.text.strip()


CLUSTER = group('instance_types = ["m5.large"]\nlabels = { lane = "web" }') + 'resource "aws_eks_cluster" "this" {}\n'


def findings(files, rule):
    """Each as its level, its file and its line."""
    return [
        (str(each.severity), each.place.span.file, each.place.span.text.strip()) for each in results_of(files, rule)
    ]
