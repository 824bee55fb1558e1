"""Each changed line that bears on scheduling is judged, or named."""

import pytest

from podfit_rules.helpers.examples import LIMITS, workload
from tests.engine.review.history import PINNED, POOLS

QUEUE = f"apiVersion: example.com/v1\nkind: Queue\nmetadata: {{name: a}}\nspec:\n  image: a:1\n  {PINNED}\n"
PULUMI = """\
import * as eks from "@pulumi/eks";
new eks.NodeGroup("edge", {
  maxSize: 4,
  labels: { tier: "edge" },
});
"""
EDGE = workload("cache", "nodeSelector: {tier: edge}", LIMITS)


def found(repo, rule):
    return [each for each in repo.review().results if each.rule == rule]


def unchecked(repo):
    results = found(repo, "unchecked-change")
    return [(each.place.span.file, each.place.span.line, each.finding.key.split()[0]) for each in results]


def test_a_judged_line_is_not_named(repo):
    repo.start().edit("checkout.yaml", PINNED, "nodeSelector: {team: money}")
    repo.edit("pools.yaml", "maxSize: 6", "maxSize: 9")
    assert repo.blamed() == []


def test_a_line_that_an_error_is_about_is_not_named_again(repo):
    repo.start().edit("checkout.yaml", "tier: payments", "tier: paymnets")
    assert [each[0] for each in repo.blamed()] == ["unsatisfiable-affinity"]


def test_an_unknown_kind(repo):
    repo.start({"queue.yaml": QUEUE}).edit("queue.yaml", "tier: payments", "team: money")
    assert unchecked(repo) == [("queue.yaml", 6, "unknown-kind")]


@pytest.mark.parametrize(("old", "new"), [("a:1", "a:2"), ("{tier: payments}", '\n    tier: "payments" # why')])
def test_an_image_or_a_new_layout_is_no_such_line(repo, old, new):
    repo.start({"queue.yaml": QUEUE}).edit("queue.yaml", old, new)
    assert repo.blamed() == []


@pytest.mark.parametrize("name", ["README.md", "tests/queue.sh", "excluded/queue.sh"])
def test_prose_fixtures_and_excluded_files_deploy_nothing(repo, name):
    repo.start({".podfit.yaml": "exclude: [excluded]"}).write({name: "kubectl taint nodes a b=c:NoSchedule"})
    assert repo.blamed() == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_program_that_nothing_reads(repo, is_committed):
    repo.start({"infra/index.ts": PULUMI}).edit("infra/index.ts", "maxSize: 4", "maxSize: 1")
    if is_committed:
        repo.commit()
    assert unchecked(repo) == [("infra/index.ts", 3, "unread")]


def test_a_program_that_is_only_moved(repo):
    repo.start({"infra/index.ts": PULUMI}).move("infra/index.ts", "cloud/index.ts")
    assert repo.blamed() == []


def test_a_deleted_program_that_made_nodes(repo):
    repo.start({"infra/index.ts": PULUMI})
    (repo.root / "infra/index.ts").unlink()
    assert unchecked(repo) == [("infra/index.ts", 1, "unread")]


def test_no_pool_to_compare_with_is_never_already_known(repo):
    repo.start({"pools.yaml": None, "checkout.yaml": workload("checkout", PINNED)})
    repo.edit("checkout.yaml", PINNED, f"{PINNED}\n      tolerations: [{{key: a}}]")
    assert unchecked(repo) == [("checkout.yaml", 10, "no-pools")]


def test_another_warning_at_the_line_does_not_vouch_for_it(repo):
    repo.start({"pools.yaml": None, "checkout.yaml": workload("checkout")})
    repo.write({"checkout.yaml": workload("checkout", PINNED)})
    assert unchecked(repo) == [("checkout.yaml", 9, "no-pools")]


@pytest.mark.parametrize(("memory", "count"), [("1Gi", 0), ("9Gi", 1)])
def test_only_a_request_that_grows_counts(repo, memory, count):
    repo.start({"run.sh": "helm install a --set resources.requests.memory=4Gi"}).edit("run.sh", "4Gi", memory)
    assert len(unchecked(repo)) == count


def test_a_removed_toleration_counts_unless_its_workload_goes_too(repo):
    tolerant = QUEUE + "  tolerations: [{key: a}]\n"
    repo.start({"queue.yaml": tolerant, "other.yaml": f"{tolerant}---\n{workload('b')}"})
    repo.write({"queue.yaml": QUEUE, "other.yaml": workload("b")})
    assert unchecked(repo) == [("queue.yaml", 6, "unknown-kind")]


def test_a_slip_in_a_machine_type_names_the_nearest(repo):
    repo.start().edit("pools.yaml", "m6i.xlarge", "m6i.xlareg")
    (result,) = found(repo, "unchecked-change")
    assert result.finding.message.endswith("the machine type m6i.xlareg; did you mean m6i.xlarge?")


def test_one_finding_to_a_file_and_cause_and_another_for_the_next_edit(repo):
    repo.start({"infra/index.ts": PULUMI}).edit("infra/index.ts", "maxSize: 4", "maxSize: 1,\n  minSize: 1")
    (first,) = found(repo, "unchecked-change")
    repo.edit("infra/index.ts", "maxSize: 1", "maxSize: 2")
    (second,) = found(repo, "unchecked-change")
    assert first.fingerprint != second.fingerprint


def test_the_last_definition_of_a_selected_label_goes(repo):
    repo.start({"infra/index.ts": PULUMI, "cache.yaml": EDGE}).edit("infra/index.ts", 'tier: "edge"', 'tier: "rim"')
    (result,) = found(repo, "unmatched-label")
    assert [(each.span.file, each.span.line) for each in (result.place, *result.related)] == [
        ("infra/index.ts", 4),
        ("cache.yaml", 9),
    ]


def test_a_rename_on_both_sides_is_quiet(repo):
    repo.start({"infra/index.ts": PULUMI, "cache.yaml": EDGE}).edit("infra/index.ts", 'tier: "edge"', 'tier: "rim"')
    repo.edit("cache.yaml", "tier: edge", "tier: rim")
    assert found(repo, "unmatched-label") == []


def test_a_label_that_another_file_still_defines_is_quiet(repo):
    repo.start({"infra/index.ts": PULUMI, "cache.yaml": EDGE, "up.sh": "kubectl label node a tier=edge"})
    repo.edit("infra/index.ts", 'tier: "edge"', 'tier: "rim"')
    assert found(repo, "unmatched-label") == []


def test_a_pool_that_is_selected_by_its_name_is_renamed(repo):
    bicep = "agentPoolProfiles: [\n  {\n    name: 'edge'\n  }\n]\n"
    files = {"pools.yaml": None, "aks.bicep": bicep, "checkout.yaml": workload("a", "nodeSelector: {agentpool: edge}")}
    repo.start(files).edit("aks.bicep", "edge", "rim")
    assert ["agentpool=edge" in each.finding.message for each in found(repo, "unmatched-label")] == [True]


def test_a_known_pool_loses_a_label_that_an_unknown_kind_selects(repo):
    repo.start({"queue.yaml": QUEUE, "checkout.yaml": workload("checkout")})
    repo.write({"pools.yaml": POOLS.replace("tier: payments", "tier: money")})
    assert [each.related[0].span.file for each in found(repo, "unmatched-label")] == ["queue.yaml"]


@pytest.mark.parametrize(
    ("selector", "meant"),
    [
        ("tier: middle", "tier=edge"),
        ("kubernetes.io/hostnme: a", "kubernetes.io/hostname"),
        ("kubernetes.io/os: linux", ""),
    ],
)
def test_a_new_selector_that_appears_nowhere_else(repo, selector, meant):
    repo.start({"pools.yaml": None, "infra/index.ts": PULUMI, "checkout.yaml": EDGE})
    repo.edit("checkout.yaml", "tier: edge", selector)
    hints = [each.finding.message.partition("did you mean ")[2] for each in found(repo, "unmatched-label")]
    assert hints == [f"{meant}?"] * bool(meant)


def test_a_near_miss_of_what_the_neighbours_select(repo):
    repo.start({"pools.yaml": None}).write({"new.yaml": workload("new", "nodeSelector: {tier: paymetns}", LIMITS)})
    assert [each.related[0].span.file for each in found(repo, "unmatched-label")] == ["checkout.yaml"]


def test_values_that_nothing_installs_only_warn(repo):
    repo.start({"helm/values.yaml": "nodeSelector: {tier: payments}"}).edit("helm/values.yaml", "payments", "paymnets")
    assert [(each.rule, str(each.severity)) for each in repo.review().results] == [
        ("unsatisfiable-affinity", "warning")
    ]


VALUES = "replicas: 1\nrolloutStrategy: Recreate\nstorage:\n  pvc: {claim: data}\n"


@pytest.mark.parametrize("new", ["", "rolloutStrategy: RollingUpdate\n"])
@pytest.mark.parametrize(
    ("disk", "rule"),
    [
        ("pvc: {claim: data}", "volume-conflict"),
        ("enabled: true", "volume-conflict"),
        ("enabled: false", "unchecked-change"),
        ("pvc: {claim: data, accessMode: ReadWriteMany}", "unchecked-change"),
        ("s3: {bucket: data}", "unchecked-change"),
    ],
)
def test_recreate_is_taken_from_settings_that_have_a_disk(repo, new, disk, rule):
    repo.start({"registry.yaml": VALUES.replace("pvc: {claim: data}", disk)})
    repo.edit("registry.yaml", "rolloutStrategy: Recreate\n", new)
    assert [each[0] for each in repo.blamed()] == [rule]


@pytest.mark.parametrize(("above", "rule"), [("", "ignored-setting"), ("affinity: ", "unchecked-change")])
def test_an_affinity_right_in_the_pod_of_a_template(repo, above, rule):
    pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ name }}\nspec:\n  containers: [{name: a}]\n"
    term = "podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}"
    repo.start({"pod.yaml.j2": pod}).write({"pod.yaml.j2": f"{pod}  {above}{f'{{{term}}}' if above else term}\n"})
    assert [each[0] for each in repo.blamed()] == [rule]


def test_values_that_stop_parsing(repo):
    repo.start({"settings.yaml": "web:\n  tolerations: &all [{key: {{ a }}}]\njobs:\n  tolerations: *all\n"})
    repo.edit("settings.yaml", "*all", "*alll")
    assert [(each.place.span.line, str(each.severity)) for each in found(repo, "unreadable-file")] == [(4, "warning")]


def test_requirements_of_a_provider_whose_machines_are_unknown(repo):
    requirement = "{key: node.kubernetes.io/instance-type, operator: In, values: [S5.LARGE8]}"
    spec = f"{{nodeClassRef: {{group: other.example, kind: Class, name: a}}, requirements: [{requirement}]}}"
    pool = f"apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: a}}\nspec: {{template: {{spec: {spec}}}}}\n"
    repo.start({"more.yaml": pool}).edit("more.yaml", "S5.LARGE8", "S5")
    assert unchecked(repo) == [("more.yaml", 4, "machine-type")]


def test_a_slip_in_the_label_of_a_device(repo):
    repo.start({"queue.yaml": QUEUE}).edit("queue.yaml", "tier: payments", "nvidia.com/gpu.presnt: 'true'")
    assert "did you mean nvidia.com/gpu.present?" in found(repo, "unmatched-label")[0].finding.message
