import json
import os
import random
import subprocess

import pytest

from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.readers.pools import read_inventory
from podfit.sources import limits, processes
from podfit.sources.terraform import catalog, roots
from podfit.sources.terraform.collector import collect
from podfit.sources.terraform.evaluation.evaluator import Evaluator
from podfit.sources.terraform.hcl.parser import parse_file
from podfit.sources.terraform.hcl.syntax import HclError, Source
from podfit.sources.terraform.plan import load_plan
from tests.sources.terraform.support import evaluate, group, load
from tests.sources.terraform.test_evaluation import EXPRESSIONS, POOL_MODULE
from tests.sources.terraform.test_plan import resource, show
from tests.sources.terraform.test_pools import EKS_MODULE
from tests.support.repository import write


def test_nothing_outside_the_repository_is_read(tmp_path):
    write(tmp_path, {"secret": "s3cret", "outside/main.tf": group(name="outside"), "repo/.git/config": "s3cret"})
    repository = tmp_path / "repo"
    (repository / "link").symlink_to(tmp_path / "secret")
    (repository / "linked.tf").symlink_to(tmp_path / "outside/main.tf")
    os.mkfifo(repository / "pipe")
    expressions = [
        *(f'file("{path}")' for path in ("../secret", tmp_path / "secret", "link", ".git/config", "pipe", "\\u0000")),
        *('templatefile("../secret", {})', 'templatefile("t", {})', 'filebase64("link")', 'filemd5("../secret")'),
        *('fileexists("../secret")', 'fileset("..", "*")', 'fileset(".", "../*")', "var.typed.a", "module.m.x"),
    ]
    code = """
    module "m" { source = "../outside" }
    variable "typed" {
      type    = object({ a = optional(string, file("../secret")) })
      default = {}
    }
    """
    values = evaluate(repository, expressions, code, {"t": '${file("../secret")}'})
    assert [value for value in values if not isinstance(value, Unknown)] == []
    assert len(load(repository, {}).documents) == 1


def test_tfparse_is_given_no_module_and_no_file_function(tmp_path, monkeypatch):
    programs, run = [], Evaluator.run
    monkeypatch.setattr(Evaluator, "run", lambda self, text, **how: programs.append(text) or run(self, text, **how))
    tricky = '"\\"}\\nmodule \\"m\\" {}\\n$${file(\\"x\\")}"'
    code = 'module "m" { source = "./absent" }\n'
    assert evaluate(tmp_path, [tricky, "module.m.x"], code)[0] == '"}\nmodule "m" {}\n${file("x")}'
    blocks = [block for program in programs for block in parse_file(Source("", program))[1]]
    assert {block.type for block in blocks} == {"locals", "terraform"}


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ('labels = { a = "b }', 7, "this string is not closed"),
        ("labels = [1 2]", 7, "this is not valid HCL"),
        ("labels = <<T", 7, "this is not complete, or not closed"),
        ("taint {", 1, "this is not complete, or not closed"),
        ("<<<<<<< HEAD", 7, "this is not valid HCL"),
        ("labels = " + "[" * 10_000 + "]" * 10_000, 1, "it is nested too deeply"),
    ],
    ids=range(6),
)
def test_a_pool_file_that_does_not_parse_is_reported_and_the_rest_is_read(tmp_path, text, line, problem):
    loaded = load(tmp_path, {"bad.tf": group(text, "bad"), "good.tf": group()})
    (finding,) = loaded.unreadable
    assert (finding.message, finding.at.span().line) == (f"bad.tf cannot be read: {problem}", line)
    assert (len(loaded.documents), loaded.skipped[0].hides_nodes) == (1, True)


@pytest.mark.parametrize(
    "more",
    [
        'policy = "{\\"Resource\\": \\"arn:kube\\"}"',
        'resource "helm_release" "karpenter" {}',
        'module "a" {\nsource = "terraform-aws-modules/eks/aws//modules/karpenter"\n}',
    ],
)
def test_a_file_that_does_not_parse_and_declares_no_pool_is_only_listed(tmp_path, more):
    loaded = load(tmp_path, {"old.tf": f'x {{\n"name" = "a"\n}}\n{more}', "good.tf": group()})
    assert ([each.file for each in loaded.skipped], loaded.unreadable) == (["old.tf"], [])


def test_files_as_people_save_them(tmp_path):
    text = "\ufeff" + group("labels = { a = <<-T\n  é\n  T\n}").replace("\n", "\r\n")
    assert load(tmp_path, {"main.tf": text.encode()}).documents[0].data["values"]["labels"] == {"a": "é\n"}


def test_a_runaway_root_is_stopped_and_the_next_is_still_read(tmp_path, monkeypatch):
    def collect_in_time(root, *rest):
        monkeypatch.setattr(limits, "RENDER_SECONDS", {"a": 1, "b": 60}[root.name])
        return collect(root, *rest)

    monkeypatch.setattr(roots, "collect", collect_in_time)
    endless = "[for a in range(999) : [for b in range(999) : [for c in range(999) : 1 if c < 0] if b < 999]]"
    files = {"a/main.tf": group(f"labels = {endless}"), "b/main.tf": group(name="b")}
    loaded = load(tmp_path, files)
    assert [(each.file, each.hides_nodes) for each in loaded.skipped] == [("a", True)]
    assert "it takes more than" in loaded.skipped[0].reason
    assert [document.unit.name for document in loaded.documents] == ["b"]


def test_modules_that_call_each_other_end(tmp_path):
    files = {name + "/main.tf": group() + f'module "m" {{ source = "../{other}" }}' for name, other in ("ab", "ba")}
    assert all("calls itself" in each.reason for each in load(tmp_path, files).skipped)
    assert len(load(tmp_path, files).skipped) == 2


def test_the_cache_spares_tfparse_until_an_input_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    started, start = [], subprocess.Popen
    monkeypatch.setattr(processes, "Popen", lambda *given, **named: started.append(1) or start(*given, **named))
    results = []
    for content in ("a", "a", "b"):
        results += evaluate(tmp_path / "repo", ['file("tier")'], files={"tier": content}, use_cache=True)
        results.append(len(started))
    assert results == ["a", 1, "a", 1, "b", 2]


KEYS = """name cluster_name cluster location version labels taint taints scaling_config instance_types instance_type
    capacity_type ami_type launch_template compute_config user_data block_device_mappings node_config node_pool
    node_locations node_count autoscaling default_node_pool network_profile node_labels node_taints zones min_size
    max_size eks_managed_node_groups self_managed_node_groups eks_managed_node_group_defaults fargate_profiles selectors
    node_groups worker_groups worker_groups_launch_template mixed_instances_policy bootstrap_extra_args node_pools
    node_pools_labels node_pools_taints key effect enabled type count id machine_type guest_accelerator max_node_count
    ebs device_name all content override spot vm_size accelerator_count tags addons configuration_values addon_name
    metadata spec template container toleration tolerations node resources strategy values set value chart""".split()  # noqa: SIM905
KINDS = (*catalog.RESOURCES, catalog.RELEASE, catalog.ADDON, "kubernetes_deployment", "kubernetes_cron_job_v1")
SOURCES = {
    "eks": "terraform-aws-modules/eks/aws",
    "eks-managed-node-group": "x//modules/eks-managed-node-group",
    "self-managed-node-group": "x//modules/self-managed-node-group",
    "autopilot": "terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-public-cluster",
    "fargate-profile": "x//modules/fargate-profile",
    "kubernetes-engine": "terraform-google-modules/kubernetes-engine/google",
}


def any_shape(chance, depth=0):
    kind = chance.randrange(3 if depth < 3 else 1)
    if kind == 1:
        return [any_shape(chance, depth + 1) for _ in range(chance.randrange(3))]
    if kind == 2:
        return {key: any_shape(chance, depth + 1) for key in chance.sample(KEYS, chance.randrange(9))}
    return chance.choice([None, True, False, 0, -1, 3, 1.5, 10**30, "", "a", "true", "a-b-c", "a=[", "${var.x}", "٣"])


def any_arguments(chance, names):
    return {name: any_shape(chance) for name in names if chance.random() < max(0.2, 1 / len(names))}


def assert_readable(loaded):
    found, findings = read_inventory(loaded, ClusterSettings())
    assert found.pools
    for ref in (*(pool.ref for pool in found.pools), *(finding.at for finding in findings)):
        assert ref.span().line >= 1


def test_no_shape_of_argument_raises(tmp_path):
    chance = random.Random(3)
    wanted = {**dict.fromkeys(KINDS, KEYS), **{kind: (argument,) for kind, argument in catalog.MANIFESTS.items()}}
    code = {
        "resource": {
            kind: {f"r{index}": any_arguments(chance, names) for index in range(5)} for kind, names in wanted.items()
        },
        "module": {
            f"{kind}{index}": {**any_arguments(chance, KEYS), "source": SOURCES[kind]}
            for kind in SOURCES
            for index in range(10)
        },
    }
    loaded = load(tmp_path, {"main.tf.json": json.dumps(code, indent=1)})
    assert not any("cannot be evaluated" in each.reason for each in loaded.skipped)
    assert_readable(loaded)


def test_no_shape_of_plan_raises():
    chance = random.Random(4)
    resources = [resource(kind, str(index), any_arguments(chance, KEYS)) for kind in KINDS for index in range(30)]
    masks = {each["address"]: any_shape(chance) for each in resources}
    assert_readable(load_plan("plan.json", show(resources + [any_shape(chance) for _ in range(50)], unknown=masks)))


def damaged(chance, text):
    for _ in range(chance.randrange(1, 4)):
        at, source = chance.randrange(len(text)), chance.randrange(len(text))
        text = text[:at] + text[source : source + chance.randrange(6)] + text[at + chance.randrange(4) :]
    return text


def test_no_damage_to_the_text_raises(tmp_path):
    chance = random.Random(5)
    texts = [EKS_MODULE, POOL_MODULE, *(group(f"labels = {text}") for text in EXPRESSIONS)]
    files = {}
    for index in range(1500):
        text = damaged(chance, chance.choice(texts))
        try:
            parse_file(Source("main.tf", text))
        except HclError as error:
            assert 1 <= error.place.span().line <= text.count("\n") + 1
        else:
            files[f"{index % 100}/main.tf"] = text
    loaded = load(tmp_path, files)
    assert not any("cannot be evaluated" in each.reason for each in loaded.skipped)
    assert_readable(loaded)
