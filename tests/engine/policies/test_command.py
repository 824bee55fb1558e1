"""`podfit test`, and the examples that ship."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from podfit.cli import group
from podfit_rules.helpers.examples import documents, node, workload
from tests.support.repository import ROOT, podfit, write

ONE, TWO = (workload("web", spec=f"replicas: {count}") for count in (1, 2))


def run(*arguments):
    result = CliRunner().invoke(group, list(map(str, arguments)))
    return result.exit_code, result.output


def run_examples(folder, examples, require="workload.replicas > 1"):
    policies = [{"id": "two", "for": "workload", "require": require, "examples": examples}]
    write(folder, {".podfit.yaml": json.dumps({"policies": policies}, indent=2)})
    return run("test", folder)


def test_examples_that_hold(tmp_path):
    assert run_examples(tmp_path, {"pass": [TWO], "fail": [ONE]}) == (
        0,
        "ok       two: 2 examples\n\n2 examples, 0 failed\n",
    )


def test_a_policy_without_examples_is_listed(tmp_path):
    code, output = run_examples(tmp_path, {})
    assert (code, output.splitlines()[0]) == (0, "untested two: no examples")


@pytest.mark.parametrize(
    ("examples", "problem"),
    [
        ({"pass": [ONE]}, "this should pass, but the policy refuses Deployment shop/web"),
        ({"fail": [TWO]}, "this should fail, but the policy lets it pass"),
        ({"pass": [TWO.replace("s: 2", "s: ${N}")]}, "undecided"),
        ({"fail": [TWO.replace("s: 2", "s: ${N}")]}, "undecided"),
        ({"pass": [node("a")]}, "it holds no workload"),
        ({"pass": [TWO + "  broken: [\n"]}, "it cannot be read"),
        ({"pass": [f"{TWO}# file: ../a.yaml\n"]}, "is not a path inside the example"),
    ],
)
def test_examples_that_do_not(tmp_path, examples, problem):
    code, output = run_examples(tmp_path, examples)
    assert code == 1 and problem in output and ".podfit.yaml:9:11: " in output


def test_it_cannot_run(tmp_path):
    assert run("test", tmp_path)[0] == 2
    assert run_examples(tmp_path, {"pass": [TWO]}, "workload.replica > 1")[0] == 2


def test_the_shipped_policies(tmp_path):
    folder = shutil.copytree(ROOT / "examples/policies", tmp_path / "policies")
    code, output = run("test", folder)
    assert code == 0 and "untested" not in output
    assert run("check", "--fail-on", "warning", folder)[0] == 0
    ledger = folder / "cluster/ledger.yaml"
    ledger.write_text(ledger.read_text().replace("nodeSelector", "# nodeSelector"))
    code, output = run("check", folder)
    assert code == 1 and "error[spot-is-opt-in]" in output and "owner: platform-team" in output


def test_the_example_pack_once_installed(tmp_path, monkeypatch):
    source, target = shutil.copytree(ROOT / "examples/rule-pack", tmp_path / "source"), tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--retries=1", "--target", target, source]
    installed = subprocess.run(pip, capture_output=True, text=True)
    if "No matching distribution found for setuptools" in installed.stderr and not os.environ.get("CI"):
        pytest.skip("pip cannot get setuptools, which builds the pack")
    assert installed.returncode == 0, installed.stderr
    monkeypatch.setenv("PYTHONPATH", str(target), prepend=os.pathsep)

    def critical(name, pod):
        return workload(name, pod).replace("shop}", "shop, labels: {tier: critical}}", 1)

    objects = (node("a", "disk: ssd"), node("b"), critical("one", "nodeSelector: {disk: ssd}"), critical("two", ""))
    checked = podfit(write(tmp_path / "repo", {"all.yaml": documents(*objects)}), "check", "--format", "json")
    found = [each for each in json.loads(checked.stdout)["findings"] if each["rule"] == "critical-needs-two-pools"]
    assert [(each["object"]["name"], each["severity"]) for each in found] == [("one", "warning")]
