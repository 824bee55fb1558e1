"""A fix is safe only where the line is certainly broken."""

import pytest

from podfit.engine.check import check
from podfit_rules.helpers.examples import LIMITS, documents, priority_class, workload
from tests.engine.review.history import POOLS, TAINT
from tests.engine.test_baseline_writing import UNFETCHED
from tests.support.analysis import project_of
from tests.support.repository import podfit, write

WEB = workload("web", "", LIMITS)
SLIP = workload("web", "nodeSelector: {tier: paymnets}", LIMITS)
PREFERENCE = """\
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, preference: {matchExpressions: [{key: tier, operator: In, values: [paymnets]}]}}"""
TOLERATION = "tolerations: [{key: dedicated, value: paymnets, effect: NoSchedule}]"


def safety(text, inventory="complete", pools=POOLS):
    files = {"pools.yaml": pools, "app.yaml": text, ".podfit.yaml": f"inventory: {inventory}"}
    return [each.finding.fix.safe for each in check(project_of(files)).results if each.finding.fix]


@pytest.mark.parametrize(
    "text",
    [
        UNFETCHED.replace("{tier: payments}", "{enabled: false}"),
        UNFETCHED.replace("tier: payments", "tier: paymnets"),
        WEB.replace("apps/v1", "app/v1"),
        WEB.replace("apps/v1", "apps/v2"),
        WEB.replace("Deployment", "Deploymnet"),
        "apiVersion: example.com/v1\nkinds: Deployment\nmetadata: {name: a}\nspec: {nodeSelector: {}}",
        workload("web", "", "resources: {requests: {memory: 256m}}"),
        documents(priority_class("critical", 10), workload("web", "priorityClassName: critcal", LIMITS)),
    ],
    ids=["switch", "values", "group", "version", "kind", "another tool's", "accepted", "class"],
)
def test_what_may_be_right_needs_judgement(text):
    assert safety(text) == [False]


@pytest.mark.parametrize("text", [WEB.replace("apps/v1", "v1"), WEB.replace("kind:", "Kind:")])
def test_a_slip_among_known_types_is_safe(text):
    assert safety(text) == [True]


@pytest.mark.parametrize(
    ("text", "pools"),
    [
        (SLIP, POOLS),
        (workload("web", PREFERENCE, LIMITS), POOLS),
        (workload("web", TOLERATION, LIMITS).replace("Deployment", "DaemonSet"), POOLS + TAINT),
    ],
    ids=["selector", "preference", "toleration"],
)
def test_a_near_miss_is_safe_only_if_all_pools_are_known(text, pools):
    assert (safety(text, "complete", pools), safety(text, "partial", pools)) == ([True], [False])


@pytest.mark.parametrize("inventory", ["complete", "partial"])
@pytest.mark.parametrize("part", [[], ["--cluster", "east"], ["east", "apps"]])
def test_a_line_that_another_cluster_needs_stays(tmp_path, part, inventory):
    config = f"clusters: {{east: {{paths: [east, apps]}}, west: {{paths: [west, apps], inventory: {inventory}}}}}"
    files = {"east/pools.yaml": POOLS, "west/pools.yaml": POOLS.replace("tier: payments", "tier: paymnets")}
    write(tmp_path, {".podfit.yaml": config, "apps/web.yaml": SLIP, **files})
    done = podfit(tmp_path, "check", "--fix", *part)
    assert "Not fixed: apps/web.yaml" in done.stderr and "paymnets" in (tmp_path / "apps/web.yaml").read_text()


@pytest.mark.parametrize(
    ("api_version", "kind", "is_slip"),
    [
        ("cluster.k8s.io/v1alpha1", "MachineSet", False),
        ("ecs.services.k8s.aws/v1alpha1", "Cluster", False),
        ("ecs.aws.upbound.io/v1beta1", "Cluster", False),
        ("eks.aws.m.crossplane.io/v1", "Cluster", False),
        ("kafka.strimzi.io/v1beta2", "KafkaMirrorMaker", False),
        ("clustre.x-k8s.io/v1beta1", "MachineSet", True),
        ("scheduling.k8.io/v1", "PriorityClass", True),
    ],
)
def test_a_real_group_or_kind_is_no_slip(api_version, kind, is_slip):
    text = f"apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\nspec: {{}}"
    results = check(project_of({"a.yaml": text, "web.yaml": WEB})).results
    assert any(each.rule == "invalid-object" for each in results) == is_slip
