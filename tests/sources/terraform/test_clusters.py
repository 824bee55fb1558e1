"""Root modules that create several clusters, and when tfparse runs."""

import pytest

from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.readers.pools import read_inventory
from podfit.sources.terraform.evaluation.evaluator import Evaluator
from tests.sources.terraform.support import evaluate, group, load

RESOURCES = "".join(
    f'resource "aws_eks_cluster" "{name}" {{\n  name = "shop-{name}"\n}}\n'
    + group(f"cluster_name = aws_eks_cluster.{name}.{attribute}", f"{name}-pool")
    for name, attribute in (("blue", "name"), ("green", "id"))
)
MODULES = "".join(
    f'module "{name}" {{\n  source = "terraform-aws-modules/eks/aws"\n  name = "shop-{name}"\n}}\n'
    + group(f"cluster_name = module.{name}.cluster_name", f"{name}-pool")
    for name in ("blue", "green")
)


def configured(folder, code, name, **settings):
    return read_inventory(load(folder, code), ClusterSettings(name, (folder,), **settings))[0]


@pytest.mark.parametrize("code", [RESOURCES, MODULES], ids=["resources", "modules"])
@pytest.mark.parametrize(("name", "pool"), [("shop-blue", "blue-pool"), ("green", "green-pool")])
def test_a_configured_cluster_takes_the_pools_of_the_one_that_it_is_named_after(tmp_path, code, name, pool):
    found = configured(tmp_path, code, name)
    assert ([each.name for each in found.pools], found.several_clusters) == ([pool], ())


def test_under_another_name_they_are_known_to_be_mixed(tmp_path):
    (sign,) = configured(tmp_path, RESOURCES, "prod").several_clusters
    assert "call this cluster shop-blue or shop-green" in sign
    assert configured(tmp_path, RESOURCES, "prod", inventory="complete").several_clusters == ()


def test_a_default_that_is_to_be_filled_in_is_unknown(tmp_path):
    code = 'variable "a" {\n  default = "<your project>"\n}\nvariable "b" {\n  default = "x<y>"\n}\n'
    first, second = evaluate(tmp_path, ["var.a", "var.b"], code)
    assert (isinstance(first, Unknown), second) == (True, "x<y>")


def test_tfparse_runs_again_only_when_an_input_of_a_pool_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    starts, start = [], Evaluator._start
    monkeypatch.setattr(Evaluator, "_start", lambda self: starts.append(self) or start(self))
    code = 'variable "a" {}\nmodule "m" {\n  source = "./m"\n}\n'
    files = {"terraform.tfvars": 'a = "1"', "b.txt": "1", "m/main.tf": 'output "c" {\n  value = "1"\n}\n'}

    def run(changes):
        files.update(changes)
        expression = '"${var.a}${file("b.txt")}${module.m.c}"'
        return *evaluate(tmp_path / "repo", [expression], code, files, use_cache=True), len(starts)

    assert run({}) == run({}) == run({"dns.tf": 'resource "aws_route53_zone" "a" {}'}) == ("111", 1)
    assert run({"terraform.tfvars": 'a = "2"'}) == ("211", 2)
    assert run({"b.txt": "2"}) == ("221", 3)
    assert run({"m/main.tf": files["m/main.tf"].replace("1", "2")}) == ("222", 4)
