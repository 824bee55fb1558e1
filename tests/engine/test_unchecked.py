"""What goes unchecked is a finding, and `--strict` fails on a missing renderer."""

import json
import subprocess

import pytest

from podfit_rules.helpers.examples import LIMITS, node, workload
from tests.sources.renderers.support import deployment
from tests.support.analysis import outcomes_of, project_of, results_of
from tests.support.repository import podfit, write

WEB, NODE = workload("web", "nodeSelector: {tier: edge}", LIMITS), node("a", "tier: edge")
BOTH = {"apps/web.yaml": WEB, "pools/a.yaml": NODE}


def unchecked(files):
    return [result.finding.message for result in results_of(files, "unchecked-input")]


def test_each_missing_side_is_said_once():
    assert unchecked(BOTH) == []
    assert unchecked({"a.yaml": WEB, "b.yaml": workload("api")}) == [
        "No node pool was found, so the placement of 2 workloads was not checked"
    ]
    assert unchecked({"a.yaml": NODE}) == ["No workload was found, so nothing was checked against 1 node pool"]


def test_a_team_can_fail_on_it():
    files = {"a.yaml": WEB, ".podfit.yaml": "rules: {unchecked-input: error}"}
    assert [level for level, *_ in outcomes_of(files, "unchecked-input")] == ["error"]


@pytest.mark.parametrize(
    ("setting", "written", "problem"),
    [
        ("paths: [apps, pools, pols]", "pols", "does not exist; did you mean pools?"),
        ("paths: [apps, pools, old/*.yaml]", "old/*.yaml", "matches nothing"),
        ("paths: [apps, pools], varFiles: [x.tfvars]", "x.tfvars", "does not exist"),
    ],
)
def test_a_listed_path_that_has_gone_is_a_finding_at_its_line(setting, written, problem):
    files = {**BOTH, ".podfit.yaml": f"clusters:\n  prod: {{{setting}}}\n"}
    assert unchecked(files) == [f"Not checked: the listed path {written} {problem}"]
    assert outcomes_of(files, "unchecked-input") == [("warning", None, written)]


def test_a_cluster_whose_paths_have_all_gone_does_not_take_in_the_others():
    files = {**BOTH, ".podfit.yaml": "clusters: {old: {paths: [attic]}, prod: {paths: [apps, pools]}}"}
    assert [len(graph.workloads) for graph in project_of(files).graphs] == [0, 1]


def test_a_glob_takes_in_files_that_are_added_later():
    files = {**BOTH, "apps/new.yaml": workload("new"), ".podfit.yaml": "clusters: {a: {paths: [apps/*.yaml, p*]}}"}
    (graph,) = project_of(files).graphs
    assert (len(graph.workloads), len(graph.pools)) == (2, 1)


def test_files_in_no_cluster_are_one_finding(tmp_path):
    files = {**BOTH, "x/a.yaml": WEB, "x/b.yaml": WEB, ".podfit.yaml": "clusters: {prod: {paths: [apps, pools]}}"}
    (finding,) = json.loads(podfit(write(tmp_path, files), "check", "--format=json").stdout)["findings"]
    assert (finding["rule"], finding["evidence"]) == ("unchecked-input", ["2 files: x/a.yaml and x/b.yaml"])


@pytest.mark.parametrize(("top", "arguments", "pools"), [(".", (), 1), ("apps", (), 0), ("apps", (".", "../pools"), 1)])
def test_a_listed_path_is_read_in_the_repository_and_reported_outside_it(tmp_path, top, arguments, pools):
    write(tmp_path, {**BOTH, "apps/.podfit.yaml": "clusters: {prod: {paths: [., ../pools]}}"})
    subprocess.run(["git", "init", "-q", tmp_path / top], check=True)
    report = json.loads(podfit(tmp_path / "apps", "check", "--format=json", *arguments).stdout)
    assert report["coverage"]["pools"] == pools
    assert any("../pools is outside the repository" in each["message"] for each in report["findings"]) == (not pools)


@pytest.mark.parametrize(
    ("arguments", "config", "code"), [((), "", 0), (("--strict",), "", 2), ((), "strict: true", 2)]
)
def test_strict_fails_on_a_missing_renderer(tmp_path, monkeypatch, arguments, config, code):
    write(tmp_path, {**BOTH, "apps/kustomization.yaml": "resources: [web.yaml]", ".podfit.yaml": config})
    monkeypatch.setenv("PATH", "")
    done = podfit(tmp_path, "check", "--no-cache", *arguments)
    assert done.returncode == code, done.stderr
    assert "warning[unchecked-input]" in done.stdout and ("kustomize" in done.stderr) == bool(code)


def test_the_baseline_key_applies_and_an_undecided_policy_does_not_hide_its_violation(tmp_path):
    config = "baseline: known.json\npolicies: [{id: pair, for: workload, require: workload.replicas > 1}]"
    write(tmp_path, {".podfit.yaml": config, "a.yaml": NODE, "web.yaml": workload("web", spec="replicas: ${N}")})
    assert podfit(tmp_path, "check", "--write-baseline", "known.json").returncode == 0
    assert podfit(tmp_path, "check", "--fail-on=warning").returncode == 0
    write(tmp_path, {"web.yaml": workload("web", spec="replicas: 1")})
    assert "[pair]: Deployment shop/web is against policy" in podfit(tmp_path, "check").stdout


APPLICATION = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  source: {repoURL: "https://git.example.invalid/a.git", targetRevision: "%s", path: chart, helm: {releaseName: a}}
"""
RELEASE = """\
variable "pinned" {}
resource "helm_release" "agent" {
  name       = "agent"
  repository = "https://charts.example.invalid"
  chart      = "agent"
  version    = %s
}
"""


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"app.yaml": APPLICATION % "v1"}, 2),
        ({"app.yaml": APPLICATION % "{{ .head_sha }}"}, 0),
        ({"main.tf": RELEASE % '"< 2.0.0"'}, 2),
        ({"main.tf": RELEASE % "var.pinned"}, 0),
        ({"o/kustomization.yaml": "resources: ['https://git.example.invalid/a.git//b?ref=${TAG}']"}, 0),
    ],
)
def test_strict_fails_only_on_what_a_download_can_supply(tmp_path, renderers, files, status):
    done = podfit(write(tmp_path, BOTH | files), "check", "--strict")
    assert (done.returncode, "no file settles" in done.stdout) == (status, not status)


@pytest.mark.parametrize(
    ("line", "is_broken"),
    [
        ("      EXTRA_FIELDS", False),
        ("      __EXTRA__", False),
        ("      tolerations:\n        TOLERATION_LINES", False),
        ("      extra fields", True),
        ("      EXTRA_FIELDS\n     a: b: c", True),
    ],
)
def test_a_line_with_only_a_placeholder_makes_a_template(tmp_path, line, is_broken):
    done = podfit(write(tmp_path, BOTH | {"apps/api.yaml": deployment("api") + line + "\n"}), "check")
    assert (done.returncode, "unreadable-file" in done.stdout) == (is_broken, is_broken)


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": RELEASE % '"1.0.0"' + 'resource "kubernetes_namespace" "a" {\n  metadata {\n name = "a"\n }\n}\n'},
        {
            "main.tf": 'resource "kubectl_manifest" "a" {\n yaml_body = file("a.yaml")\n}\n',
            "a.yaml": APPLICATION % "v1",
        },
    ],
)
def test_what_is_skipped_stays_listed_though_its_file_gives_an_object(tmp_path, files):
    done = podfit(write(tmp_path, BOTH | files), "check", "--strict")
    assert (done.returncode, "not downloaded" in done.stderr) == (2, True)
