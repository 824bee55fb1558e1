"""The command line's contract: exit codes, streams, and the names that users type."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from podfit import __version__
from podfit.cli import group
from podfit.engine import check as engine
from podfit_rules.helpers.examples import LIMITS, budget, documents, node, workload
from tests.support.repository import podfit, write

NODE = node("node-1", "tier: web")
CLEAN = documents(NODE, workload("web", container=LIMITS))
WARNED = documents(NODE, workload("web", "nodeSelector: {tier: web}"))
BROKEN = documents(NODE, workload("web", "nodeSelector: {tier: wbe}", LIMITS))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(files, *arguments, stdin=None):
        write(tmp_path, files)
        return CliRunner().invoke(group, arguments, input=stdin)

    return invoke


@pytest.mark.parametrize("format_name", ["text", "json", "sarif", "github", "gitlab", "junit", "markdown"])
@pytest.mark.parametrize(
    ("text", "fail_on", "code"),
    [(CLEAN, "note", 0), (WARNED, "error", 0), (WARNED, "warning", 1), (BROKEN, "error", 1)],
)
def test_the_exit_code_does_not_depend_on_the_format(run, format_name, text, fail_on, code):
    assert run({"a.yaml": text}, "check", "--format", format_name, "--fail-on", fail_on).exit_code == code


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"notes.txt": "hello"}, ["check"], "nothing to check"),
        ({"a.yaml": CLEAN}, ["check", "b.yaml"], "b.yaml: no such file"),
        ({"a.yaml": CLEAN}, ["check", "--cluster", "defualt"], "did you mean default?"),
        ({"a.yaml": CLEAN}, ["check", "--report", "xml=out"], "FORMAT=FILE"),
        ({"a.yaml": CLEAN}, ["check", "--diff"], "go with --fix"),
        ({"a.yaml": CLEAN}, ["check", "-", "."], "standard input is empty"),
        ({"a.yaml": CLEAN}, ["explain", "wbe"], "did you mean web?"),
        ({"a.yaml": CLEAN}, ["explain", "pool/node-2"], "did you mean node-1?"),
        ({}, ["rules", "pdb-block-drain"], "did you mean pdb-blocks-drain?"),
        ({"a.yaml": CLEAN, ".podfit.yaml": "rules:\n  pdb-overlaps: note\n"}, ["check"], ".podfit.yaml:2:3"),
    ],
)
def test_what_cannot_run_exits_2_and_says_why_on_standard_error(run, files, arguments, message):
    result = run(files, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_rule_that_crashes_is_named_and_nothing_passes(run, monkeypatch):
    rules = dict(engine.installed_rules())
    rules["pdb-overlap"] = replace(rules["pdb-overlap"], check=lambda graph: [1 / 0])
    monkeypatch.setattr(engine, "installed_rules", lambda: rules)
    result = run({"a.yaml": CLEAN}, "check")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "the rule pdb-overlap failed" in result.stderr


def test_standard_input_mixes_with_paths(run):
    stdin = workload("web", "nodeSelector: {tier: wbe}", LIMITS)
    result = run({"pools/a.yaml": NODE}, "check", "-", "pools", "--format", "json", stdin=stdin)
    (finding,) = json.loads(result.stdout)["findings"]
    assert (finding["file"], finding["related"][0]["file"]) == ("<stdin>", "pools/a.yaml")


def test_one_run_writes_several_reports(run, tmp_path):
    result = run(
        {"a.yaml": BROKEN}, "check", "--output", "out/a.txt", "--report", "json=out/a.json", "--report", "junit=a.xml"
    )
    assert (result.exit_code, result.stdout) == (1, "")
    for name in ("out/a.txt", "out/a.json", "a.xml"):
        assert "unsatisfiable-affinity" in (tmp_path / name).read_text()


def test_clusters_are_judged_apart(run):
    files = {
        ".podfit.yaml": "clusters: {prod: {paths: [prod, apps]}, test: {paths: [test, apps]}}",
        "prod/nodes.yaml": NODE,
        "test/nodes.yaml": node("node-1", "tier: test"),
        "apps/web.yaml": workload("web", "nodeSelector: {tier: web}", LIMITS),
    }
    findings = json.loads(run(files, "check", "--format", "json").stdout)["findings"]
    assert [(item["cluster"], item["rule"]) for item in findings] == [("test", "unsatisfiable-affinity")]
    assert run(files, "check", "--cluster", "prod").exit_code == 0


@pytest.mark.parametrize("name", ["web", "shop/web", "Deployment/shop/web", "deployment/shop/web"])
def test_explain_takes_each_spelling_of_a_name(run, name):
    result = run({"a.yaml": BROKEN}, "explain", name)
    assert result.exit_code == 0
    assert "tier=wbe" in result.stdout


def test_rules_lists_and_explains(run):
    assert "pdb-blocks-drain" in run({}, "rules").stdout
    assert "+  maxUnavailable: 1" in run({}, "rules", "pdb-blocks-drain").stdout


def test_version(run):
    assert run({}, "--version").stdout == f"podfit {__version__}\n"


def test_output_does_not_depend_on_hash_order(tmp_path, monkeypatch):
    texts = [node(f"node-{index}", f"tier: t{index}", cpu="1") for index in range(4)]
    for index in range(6):
        resources = "resources: {requests: {cpu: 800m}}"
        texts += [workload(f"app-{index}", container=resources), budget(f"app-{index}", "minAvailable: 1")]
    write(tmp_path, {"a.yaml": documents(*texts)})
    outputs = set()
    for seed in "123":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        outputs.add(podfit(tmp_path, "check", "--format", "json").stdout)
    assert len(outputs) == 1
    assert "pool-oversubscribed" in outputs.pop()
