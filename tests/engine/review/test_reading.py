"""What a reviewer is shown."""

import json

import pytest

from podfit.report import render
from podfit_rules.helpers.examples import LIMITS, annotated, budget, workload
from tests.engine.review.history import CHECKOUT, PAYMENTS, PINNED, POOLS, TAINT
from tests.sources.renderers.support import TEMPLATE
from tests.support.repository import podfit

OTHER_TEAM = "  - name: aaa\n    labels: {tier: payments}\n    taints: [{key: theirs, effect: NoSchedule}]\n"


def test_a_taint_that_strands_many_is_told_once_with_the_remedy_for_their_pool(repo):
    pools = POOLS.replace(PAYMENTS, OTHER_TEAM + PAYMENTS)
    repo.start({"pools.yaml": pools, **{f"w{n}.yaml": workload(f"service-{n}", PINNED, LIMITS) for n in range(15)}})
    repo.write({"pools.yaml": pools + TAINT})
    report = repo.review()
    text = render(report, "text")
    assert "The new taint dedicated=payments:NoSchedule on pool payments strands 16 workloads" in text
    assert len(text.splitlines()) <= 30 and max(map(len, text.splitlines())) <= 120
    assert "key: dedicated" in text and "theirs" not in text
    results = json.loads(render(report, "sarif"))["runs"][0]["results"]
    assert [each["level"] for each in results].count("error") == render(report, "github").count("::error") == 1
    assert json.loads(render(report, "json"))["summary"]["errors"] == 16


def test_a_harmless_change_prints_two_lines_whatever_else_is_skipped(repo):
    repo.start({"gen.yaml.j2": workload("{{ name }}")}).edit("checkout.yaml", "checkout:1", "checkout:2")
    report = repo.review()
    assert report.coverage.skipped and len(render(report, "text").splitlines()) == 2


def test_a_pool_that_halves_is_shown_with_the_room_left(repo):
    repo.start().edit("pools.yaml", "m6i.xlarge", "m6i.large")
    (pool,) = json.loads(render(repo.review(), "json"))["pools"]
    machines, room = pool["changes"]
    assert (machines["before"], machines["after"]) == ("m6i.xlarge", "m6i.large")
    assert room["after"].startswith("6220m cpu") and pool["replacement"].startswith("EKS replaces its nodes")
    assert "| payments | machines | m6i.xlarge | m6i.large |" in render(repo.review(), "markdown")


OFF = "rules: {missing-toleration: 'off', weakened-gate: 'off'}"
WAIVES = "ignore: [{rule: missing-toleration, reason: soon}, {rule: weakened-gate, reason: hush}]"


@pytest.mark.parametrize(
    ("files", "means"),
    [
        ({".podfit.yaml": OFF}, "the level off"),
        ({".podfit.yaml": WAIVES}, "a waiver"),
        ({".podfit.yaml": "exclude: [checkout.yaml]"}, "an exclusion"),
        ({".podfit.yaml": "clusters: {default: {paths: [pools.yaml]}}"}, "a dropped path"),
        ({"checkout.yaml": annotated(CHECKOUT, "podfit/ignore: 'missing-toleration: soon'")}, "a waiver"),
    ],
)
def test_a_change_that_hides_its_own_finding_says_so(repo, files, means):
    repo.start({".podfit.yaml": "clusters: {default: {paths: [pools.yaml, checkout.yaml]}}"} if "path" in means else {})
    repo.write(files)
    assert "weakened-gate" not in [each.rule for each in repo.review().results]
    repo.write({"pools.yaml": POOLS + TAINT})
    (said,) = (each.finding.message for each in repo.review().results if each.rule == "weakened-gate")
    assert f"an error of missing-toleration, and hides it with {means}" in said


def test_a_rewritten_baseline_is_told_and_holds_no_notes(repo):
    repo.start().write({"pools.yaml": POOLS + TAINT})
    podfit(repo.root, "check", "--base=base", "--write-baseline=b.json")
    assert [each["rule"] for each in json.loads((repo.root / "b.json").read_text())["findings"]] == [
        "missing-toleration"
    ]
    checked = podfit(repo.root, "check", "--base=base", "--baseline=b.json")
    assert checked.returncode == 0 and "hides it with a baseline entry" in checked.stdout


def release(version):
    return (
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  chart:\n    spec:\n"
        f"      chart: web\n      version: {version}\n  values: {{nodeSelector: {{tier: payments}}}}\n"
    )


def pulled(version, more):
    template = TEMPLATE.replace("      priorityClassName: high\n", more).replace(".Values.replicaCount", "1")
    described = f"{{apiVersion: v2, name: web, version: {version}}}"
    return {f"pulled/web-{version}/Chart.yaml": described, f"pulled/web-{version}/templates/web.yaml": template}


@pytest.mark.usefixtures("renderers")
def test_advice_is_in_the_charts_keys_and_a_new_version_is_blamed(repo):
    config = "chartFolders: [pulled]\nexclude: [pulled]"
    reads = "      # {{ .Values.decoyTolerations }}\n"
    reads += "      tolerations: {{ toJson (.Values.pods | default dict).tolerations }}\n"
    charts = pulled("1.0.0", "      tolerations: [{key: dedicated, operator: Exists}]\n") | pulled("2.0.0", reads)
    charts["pulled/web-2.0.0/values.yaml"] = "pods: {tolerations: []}"
    repo.start({".podfit.yaml": config, "pools.yaml": POOLS + TAINT, "checkout.yaml": release("1.0.0"), **charts})
    repo.write({"checkout.yaml": release("2.0.0")})
    assert repo.blamed() == [("missing-toleration", "web", "checkout.yaml", "version: 2.0.0")]
    (finding,) = (each.finding for each in repo.review().results if each.rule == "missing-toleration")
    assert "in the release's values:\npods:\n  tolerations:" in finding.advice


@pytest.mark.parametrize(("least", "blamed"), [(3, ["node-never-drains"]), (2, [])])
def test_a_change_that_replaces_nodes_answers_for_an_old_budget(repo, least, blamed):
    repo.start({"budget.yaml": budget("checkout", f"minAvailable: {least}")})
    repo.edit("pools.yaml", "m6i.xlarge", "m7i.xlarge")
    assert [each.rule for each in repo.review().results if str(each.severity) == "error"] == blamed
