"""What policies range over, and what they report."""

import subprocess
import sys

import jsonschema
import pytest

from podfit.engine.policies import inputs, policy
from podfit.engine.policies.values import Table
from podfit.sources.schemas import load_schema
from podfit_rules.helpers.examples import LIMITS, documents, node, workload
from tests.engine.policies.support import POOLS, WEB, report_of, verdict_of
from tests.support.analysis import graph_of, pointed_at
from tests.support.repository import ROOT, write

NO_SPOT = "!('spot' in placement.capacityTypes)"
ON_DEMAND = {
    "for": "placement",
    "when": "workload.namespace == 'payments'",
    "require": NO_SPOT,
    "owner": "payments-team",
}
PAYMENTS = workload("pay", "nodeSelector: {kubernetes.io/os: linux}", LIMITS, namespace="payments")
KARPENTER = """\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: mixed}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.large, g5.xlarge]}
"""


def own(report):
    return [result for result in report.results if result.rule == "p"]


def test_a_placement_finding_shows_the_workload_the_pool_and_the_policy():
    [result] = own(report_of({**ON_DEMAND, "message": "no spot"}, documents(WEB, PAYMENTS)))
    assert (str(result.severity), result.object.name, result.finding.owner) == ("error", "pay", "payments-team")
    assert result.finding.message == "Deployment payments/pay can land on pool cheap, against policy: no spot"
    assert pointed_at(result.place) == "kubernetes.io/os: linux"
    assert pointed_at(result.related[0]) == "spot: true"
    assert NO_SPOT in pointed_at(result.related[1])


def test_workload_and_pool_findings_point_at_the_field_that_is_read():
    [result] = own(report_of({"for": "workload", "require": "workload.replicas > 2"}))
    assert pointed_at(result.place) == "replicas: 2"
    [result] = own(report_of({"for": "pool", "when": "pool.name == 'steady'", "require": "pool.size.max < 3"}))
    assert pointed_at(result.place) == "maxSize: 4"


@pytest.mark.parametrize(
    ("selector", "require"),
    [
        ("karpenter.sh/capacity-type: on-demand", NO_SPOT),
        ("node.kubernetes.io/instance-type: m6i.large", "placement.gpus.max == 0 && pool.gpus.max == 1"),
        ("node.kubernetes.io/instance-type: m6i.large", "placement.machineTypes == ['m6i.large']"),
        ("topology.kubernetes.io/zone: eu-west-1a", "placement.zones == ['eu-west-1a']"),
    ],
)
def test_the_pods_own_constraints_narrow_a_placement(selector, require):
    pools = KARPENTER + "        - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}\n"
    assert verdict_of(require, "placement", pools=pools) == "fail"
    assert (
        verdict_of(require, "placement", pools=pools, manifests=workload("web", f"nodeSelector: {{{selector}}}"))
        == "pass"
    )


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"pools": node("a")}, "placement.capacityTypes is unknown"),
        ({"pools": ""}, "no node pool was found"),
        ({"manifests": workload("web", "schedulerName: volcano")}, "volcano"),
        ({"manifests": workload("web", "nodeSelector: {tier: '${TIER}'}")}, "whether it can land there is unknown"),
        ({"manifests": workload("web", "nodeSelector: {tier: edge}"), "inventory": "partial"}, "podfit cannot see"),
    ],
)
def test_undecided_placements(changed, reason):
    assert reason in verdict_of(NO_SPOT, "placement", **changed)
    assert verdict_of(NO_SPOT, "placement", when="workload.name == 'other' && pool.name != ''", **changed) == "pass"


def test_an_unstated_namespace_is_unknown():
    unplaced = WEB.replace(", namespace: shop", "")
    assert "workload.namespace is unknown" in verdict_of(NO_SPOT, "placement", ON_DEMAND["when"], manifests=unplaced)


def test_a_pod_that_does_not_resolve_has_no_known_fields():
    hidden = WEB.partition("    spec:\n")[0] + "    spec: ${POD}\n"
    assert "is unknown" in verdict_of("workload.gpus == 0", manifests=hidden)


def test_a_label_that_differs_between_nodes_is_unknown():
    key = "karpenter.sh/capacity-type"
    assert verdict_of(f"'{key}' in pool.labels && !('team' in pool.labels)", "pool", pools=KARPENTER) == "pass"
    assert "is unknown" in verdict_of(f"pool.labels['{key}'] != 'spot'", "pool", pools=KARPENTER)


@pytest.mark.parametrize(("severity", "level"), [("error", "error"), ("warning", "error"), ("note", "error")])
def test_undecided_is_never_above_a_warning(severity, level):
    report = report_of({"for": "workload", "require": "1 / 0 == 0", "severity": severity}, rules={"p": level})
    assert [str(result.severity) for result in own(report)] == ["warning"]


def test_levels_and_waivers_apply():
    assert [str(each.severity) for each in own(report_of(ON_DEMAND, PAYMENTS, rules={"p": "note"}))] == ["note"]
    assert own(report_of({**ON_DEMAND, "severity": "off"}, PAYMENTS)) == []
    annotated = PAYMENTS.replace("payments}", "payments, annotations: {podfit/ignore: 'p: agreed'}}", 1)
    for report in (
        report_of(ON_DEMAND, PAYMENTS, ignore=[{"rule": "p", "reason": "x"}]),
        report_of(ON_DEMAND, annotated),
    ):
        assert (own(report), report.waived) == ([], 1)


def test_equal_inputs_are_evaluated_once_and_others_are_not_confused(monkeypatch):
    evaluate, calls = policy.evaluate, []
    monkeypatch.setattr(policy, "evaluate", lambda *arguments: calls.append(1) or evaluate(*arguments))
    many = documents(*(workload(f"w{number}", spec=f"replicas: {number % 2 + 1}") for number in range(30)))
    rule = {
        "for": "placement",
        "when": "!('x' in workload.podLabels)",
        "require": f"workload.replicas == 1 || {NO_SPOT}",
    }
    assert {result.object.name for result in own(report_of(rule, many))} == {f"w{number}" for number in range(1, 30, 2)}
    assert len(calls) == 5


def test_the_schema_and_the_page_describe_the_real_inputs():
    def plain(value):
        if type(value).__name__ == "Unknown":
            return None
        if isinstance(value, Table):
            return {key: plain(item) for key, item in value.entries if type(item).__name__ != "Unknown"}
        return list(map(plain, value)) if isinstance(value, tuple) else value

    pools = POOLS + "    taints: [{key: spot, effect: NoSchedule}]\n"
    tolerant = workload("web", "tolerations: [{key: spot, operator: Exists}]", LIMITS)
    graph = graph_of(documents(pools, tolerant, workload("agent", kind="DaemonSet")))
    schema, page = load_schema("policy-input"), (ROOT / "docs/policies.md").read_text()
    pairs = [(item, placement) for item in graph.workloads for placement in graph.placements(item)]
    assert len(pairs) == 3
    for item, placement in pairs:
        variables = {
            "workload": inputs.workload_variable(graph, item),
            "pool": inputs.pool_variable(graph, placement.pool),
            "placement": inputs.placement_variable(placement),
        }
        fields = inputs.FIELDS
        jsonschema.validate(
            {name: {key: plain(it.field(key)) for key in fields[name]} for name, it in variables.items()}, schema
        )
    for name, fields in inputs.FIELDS.items():
        section = page.partition(f"### `{name}`")[2].partition("\n#")[0]
        assert [field for field in fields if f"`{field}`" not in section] == []


def test_cel_is_not_loaded_without_policies(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "podfit", "check"]
    imports = subprocess.run(command, cwd=write(tmp_path, {"a.yaml": WEB}), capture_output=True, text=True).stderr
    assert "podfit.engine.check" in imports and "celpy" not in imports
