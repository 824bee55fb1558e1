"""Waivers, configured levels, and the rules on the run itself."""

from datetime import date, timedelta

import pytest

from podfit_rules.helpers.examples import annotated, budget, documents, node, node_pool, workload
from tests.rules.support import (
    PARTIAL,
    found,
    one,
    requests,
    says,
)
from tests.support.analysis import results_of

RULE = "pdb-blocks-drain"
WEB, GUARD = workload("web", "", requests("memory: 1Gi")), budget("web", "minAvailable: 1")


def rules_of(*objects, config=""):
    return sorted(result.rule for result in found(None, *objects, config=config) if result.rule != "unchecked-input")


def waiver(more):
    return f"ignore: [{{rule: {RULE}, reason: moved by hand, {more}}}]"


@pytest.mark.parametrize(
    "scope", ["", "object: PodDisruptionBudget/shop/web", "object: '*/shop/*'", "file: '*.yaml'", "cluster: default"]
)
def test_a_waiver_covers(scope):
    assert rules_of(WEB, GUARD, config=waiver(scope)) == []


@pytest.mark.parametrize(
    "scope", ["object: PodDisruptionBudget/other/web", "object: Deployment/shop/web", "file: other.yaml"]
)
def test_a_waiver_of_something_else_is_unused(scope):
    assert rules_of(WEB, GUARD, config=waiver(scope)) == [RULE, "unused-ignore"]
    result = says(one("unused-ignore", WEB, GUARD, config=waiver(scope)), "warning", "rule", "matches no finding")
    assert result.place.span.file == ".podfit.yaml"


@pytest.mark.parametrize("name", ["web", "default/web", "'*/web"])
def test_an_object_with_no_namespace(name):
    pattern = f"'PodDisruptionBudget/{name.strip(chr(39))}'"
    assert (
        rules_of(*(text.replace(", namespace: shop", "") for text in (WEB, GUARD)), config=waiver(f"object: {pattern}"))
        == []
    )


def test_a_waiver_holds_through_its_last_day():
    assert rules_of(WEB, GUARD, config=waiver(f"until: {date.today()}")) == []
    expired = waiver(f"until: {date.today() - timedelta(1)}")
    assert rules_of(WEB, GUARD, config=expired) == [RULE, "unused-ignore"]
    says(one("unused-ignore", WEB, GUARD, config=expired), "warning", "", "expired on")


def test_a_waiver_of_a_rule_that_is_off_is_not_unused():
    assert rules_of(WEB, GUARD, config=waiver("") + f"\nrules: {{{RULE}: 'off'}}") == []


@pytest.mark.parametrize(
    ("text", "waives", "complaint"),
    [
        (f"{RULE}: see this: moved by hand", True, None),
        (f"{RULE}: by hand\\n\\npdb-overlap: gone", True, "matches no finding"),
        (RULE, False, "gives no reason"),
        ("pdb-block-drain: by hand", False, f"did you mean {RULE}?"),
    ],
)
def test_the_annotation(text, waives, complaint):
    guard = annotated(GUARD, f'podfit/ignore: "{text}"')
    assert rules_of(WEB, guard) == [RULE] * (not waives) + ["unused-ignore"] * bool(complaint)
    if complaint:
        says(one("unused-ignore", WEB, guard), "warning", "podfit/ignore", complaint)


def test_an_annotation_waives_only_its_own_object_also_from_the_pod_template():
    pinned = [workload(name, "nodeName: a") for name in ("web", "api")]
    pinned[0] = pinned[0].replace("{labels:", "{annotations: {podfit/ignore: 'pinned-without-limits: tiny'}, labels:")
    assert [(result.rule, result.object.name) for result in found(None, node("a"), *pinned)] == [
        ("pinned-without-limits", "api")
    ]


@pytest.mark.parametrize("level", ["note", "warning", "error"])
def test_a_configured_level(level):
    assert str(one(RULE, WEB, GUARD, config=f"rules: {{{RULE}: {level}}}").severity) == level


def test_a_raised_level_leaves_milder_cases_and_doubts_alone():
    rule, only_cpu = "pinned-without-limits", workload("api", "nodeName: a", "resources: {limits: {memory: 1Gi}}")
    results = found(rule, workload("web", "nodeName: a"), only_cpu, config=f"rules: {{{rule}: error}}")
    assert [str(result.severity) for result in results] == ["error", "note"]
    config = f"{PARTIAL}\nrules: {{unsatisfiable-affinity: error}}"
    assert one("unsatisfiable-affinity", node("a"), workload("web", "nodeSelector: {a: b}"), config=config).lowered


def test_a_fingerprint_outlives_a_move():
    moved = results_of({"apps/other.yaml": "# moved\n" + documents(GUARD, WEB)}, RULE)
    assert [result.fingerprint for result in moved] == [one(RULE, WEB, GUARD).fingerprint]


def test_incomplete_inventory_is_noted_once_and_only_if_it_lowered_something():
    lost = [workload(name, "nodeSelector: {tier: edge}") for name in ("web", "api")]
    says(one("incomplete-inventory", node_pool("general"), *lost), "note", "general", "2 errors to warnings")
    assert not found("incomplete-inventory", node_pool("general"), workload("web"))


def test_an_unreadable_file_withholds_only_claims_of_absence():
    files = {
        "good.yaml": documents(node("a"), WEB, GUARD, budget("queue", "maxUnavailable: 1")),
        "bad.yaml": workload("queue") + " x: [\n",
    }
    assert sorted(result.rule for result in results_of(files)) == [RULE, "unreadable-file"]


def test_an_invalid_workload_is_not_judged_as_well():
    web = workload("web", "nodeSelector: {tier: edge}\ntolerations: [{key: a, operator: exists}]")
    assert rules_of(node("a"), web) == ["invalid-object"]
