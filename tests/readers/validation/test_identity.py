from dataclasses import replace

import pytest

from podfit.model.meta import Unit
from podfit.model.reporting.findings import Severity
from podfit.readers.validation import validate
from podfit.sources.yaml.manifests import parse_manifests
from podfit_rules.helpers.examples import documents, node, workload
from tests.rules.support import COMPLETE, eksctl, found, manifest, one, requests, says
from tests.support.analysis import graph_of, results_of

WEB = workload("web")
BUDGET = manifest("policy/v1beta1", "PodDisruptionBudget", "web", "spec: {maxUnavailable: 1, selector: {}}")
POOL = manifest("karpenter.sh/v1", "NodePool", "p", "spec: {template: {}}", "")


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (WEB, "Deployment", "deployment"),
        (WEB, "Deployment", "Deploymnet"),
        (WEB, "Deployment", "Deployments"),
        (WEB, "Deployment", "\uff24eployment"),
        (WEB, "apps/v1", "v1"),
        (WEB, "apps/v1", "app/v1"),
        (WEB, "apps/v1", "apps/V1"),
        (WEB, "apps/v1", "apps"),
        (WEB, "apiVersion", "apiversion"),
        (WEB, "apiVersion", "apiVerison"),
        (WEB, "kind", "Kind"),
        (WEB, "kind", "knid"),
        (WEB, "spec", "Spec"),
        (WEB, "spec", "spce"),
        (POOL, "NodePool", "Nodepool"),
        (POOL, "karpenter.sh/v1", "karpeter.sh/v1"),
    ],
)
def test_a_slip_in_what_an_object_is_has_a_fix(text, right, wrong):
    files = {"a.yaml": text.replace(right, wrong, 1), "node.yaml": node("a")}
    (result,) = results_of(files, "invalid-object")
    says(result, "error", wrong)
    assert [edit.value for edit in result.finding.fix.edits] == [right]


@pytest.mark.parametrize(
    "other",
    [
        manifest("example.com/v1", "Deployment", "a", "spec: {selector: {}, template: {}}"),
        manifest("batch.volcano.sh/v1alpha1", "Job", "a", "spec: {template: {}}"),
        manifest("unused", "Deployment", "a", "spec: {replicas: 2}"),
        manifest("karpenter.sh/v1", "NodeClaim", "a", "spec: {}"),
    ],
)
def test_another_kind_or_a_patch_is_no_slip(other):
    assert not found("invalid-object", other, node("a"))


def test_a_kind_that_its_built_in_group_lacks_is_invalid():
    says(one("invalid-object", WEB.replace("Deployment", "Deploy"), node("a")), "error", "Deploy", "does not have")


@pytest.mark.parametrize("line", ["apiVersion: ${API}\n", ""])
def test_an_object_with_no_known_version_is_listed(line):
    files = {"a.yaml": WEB.replace("apiVersion: apps/v1\n", line), "node.yaml": node("a")}
    assert [each.file for each in graph_of(files).cluster.skipped] == ["a.yaml"]


@pytest.mark.parametrize(("version", "levels"), [("1.25", ["error"]), ("1.24", []), (None, ["note"])])
def test_a_removed_version_is_judged_by_the_clusters(version, levels):
    cluster = eksctl("name: a").replace("region", f"version: '{version}', region" if version else "region")
    assert [str(each.severity) for each in found("invalid-object", BUDGET, WEB, cluster)] == levels


def test_a_missing_separator_is_an_error():
    says(one("unreadable-file", WEB + workload("api"), node("a")), "error", "apiVersion", "no ---")


def test_a_variable_with_escaped_quotes_leaves_a_file_readable():
    web = workload("web", container='env: [{name: A, value: "${A:-\\"fast\\"}"}]\nargs: [${B}]')
    assert len(graph_of(documents(web, node("a"))).workloads) == 1


@pytest.mark.parametrize(("operator", "value", "errors"), [("Gt", "900", 0), ("Gt", "950", 1), ("Lt", "1000", 0)])
def test_a_toleration_may_compare_numbers(operator, value, errors):
    web = workload("web", f"tolerations: [{{key: sla, operator: {operator}, value: '{value}'}}]")
    tainted = node("a", spec="taints: [{key: sla, value: '950', effect: NoSchedule}]")
    rules = [each.rule for each in found(None, web, tainted, config=COMPLETE) if str(each.severity) == "error"]
    assert rules == ["missing-toleration"] * errors


def test_a_field_that_may_be_newer_than_podfit_is_a_warning_and_the_pod_is_still_judged():
    web = workload("web", "nodeSelector: {disk: tape}\ntolerations: [{operator: Exists, matchExpression: x}]")
    levels = {each.rule: str(each.severity) for each in found(None, web, node("a", "disk: ssd"), config=COMPLETE)}
    assert (levels["invalid-object"], levels["unsatisfiable-affinity"]) == ("warning", "error")


def test_memory_in_millibytes():
    result = says(one("invalid-object", workload("web", container=requests("memory: 256m"))), "warning", "256m")
    assert [edit.value for edit in result.finding.fix.edits] == ["256Mi"]
    assert not found("invalid-object", workload("web", container=requests("memory: 1288490188800m")))


def test_a_stray_key_is_a_warning_where_it_may_only_be_dropped():
    def levels(text, **how):
        (document,) = parse_manifests("a.yaml", text, Unit("."), {}).documents
        return [each.level for each in validate(replace(document, **how))]

    misplaced = workload("web", spec="priorityClassName: high")
    assert levels(misplaced) == [None]
    assert levels(misplaced, from_chart=True) == [Severity.WARNING]
    assert levels(workload("web", "priorityClassName: high", spec="priorityClassName: high")) == [Severity.WARNING]


@pytest.mark.parametrize(("keys", "findings"), [("ab", 2), ("abcde", 1)])
def test_a_block_in_the_wrong_place_is_one_finding(keys, findings):
    block = ", ".join(f"{key * 9}: 1" for key in keys)
    assert len(found("invalid-object", workload("web", f"affinity: {{{block}}}"))) == findings
