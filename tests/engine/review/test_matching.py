"""What is new, what is worse, and which configuration judges each side."""

import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from podfit_rules.helpers.examples import LIMITS, apart, node, workload
from tests.engine.review.history import CHECKOUT, PINNED, POOLS, TAINT
from tests.rules.support import job
from tests.support.repository import podfit
from tests.support.tools import require

BROKEN = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: broken\n"
CROWDED = workload("checkout", f"{PINNED}\n{apart('checkout')}", LIMITS, "replicas: 6\nstrategy: {type: Recreate}")
STRANDED = {"pools.yaml": POOLS + TAINT}
POLICY = "policies:\n  - id: few\n    for: workload\n    require: workload.replicas < 3\n"


def test_renamed_and_reformatted_files_bring_nothing(repo):
    repo.start({**STRANDED, "a.yaml": BROKEN, "b.yaml": BROKEN.replace("broken", "other")})
    known = repo.review().known
    repo.move("a.yaml", "z/z.yaml")
    repo.move("pools.yaml", "infra/pools.yml")
    (repo.root / "checkout.yaml").unlink()
    repo.write({"apps/shop.json": json.dumps(YAML(typ="safe").load(CHECKOUT), indent=4)})
    report = repo.review()
    assert (report.results, report.changes, report.known) == ((), (), known)
    assert known >= 3


def test_mending_one_file_does_not_excuse_breaking_another(repo):
    repo.start({"a.yaml": BROKEN, "b.yaml": workload("b")}).write({"a.yaml": workload("a"), "b.yaml": BROKEN})
    assert [(rule, file) for rule, _, file, _ in repo.blamed()] == [("unreadable-file", "b.yaml")]


def test_mending_one_overlay_does_not_excuse_breaking_another(repo):
    require("kustomize")
    wrong = CHECKOUT.replace("tier: payments", "tier: edge")
    overlays = {f"{name}/kustomization.yaml": "resources: [app.yaml]\n" for name in "ab"}
    repo.start({**overlays, "checkout.yaml": None, "a/app.yaml": wrong, "b/app.yaml": CHECKOUT})
    repo.write({"a/app.yaml": CHECKOUT, "b/app.yaml": wrong})
    assert repo.blamed() == [("unsatisfiable-affinity", "checkout", "b/app.yaml", "nodeSelector: {tier: edge}")]


def test_an_invalid_field_that_moves_down_its_list(repo):
    repo.start({"a.yaml": workload("a", "tolerations:\n  - {key: x, effect: Nope}")})
    repo.edit("a.yaml", "        - {key: x", "        - {key: fine}\n        - {key: x")
    assert [each[0] for each in repo.blamed()] == ["unchecked-change"]


@pytest.mark.parametrize(
    ("file", "old", "new", "worse"),
    [
        ("pools.yaml", "maxSize: 4", "maxSize: 3", True),
        ("pools.yaml", "maxSize: 4", "maxSize: 5", False),
        ("checkout.yaml", "replicas: 6", "replicas: 7", True),
        ("checkout.yaml", "replicas: 6", "replicas: 5", False),
    ],
)
def test_a_shortage_counts_only_if_it_grows(repo, file, old, new, worse):
    repo.start({"checkout.yaml": CROWDED}).edit(file, old, new)
    assert repo.blamed() == [("replicas-exceed-capacity", "checkout", file, new)] * worse


def test_a_warning_that_becomes_an_error(repo):
    repo.start({"checkout.yaml": workload("checkout", PINNED, "resources: {limits: {cpu: 1, memory: 15.5Gi}}")})
    repo.edit("checkout.yaml", "15.5Gi", "64Gi")
    [result] = repo.review().results
    assert (str(result.severity), result.blamed) == ("error", True)


def test_the_base_is_the_merge_base(repo):
    repo.start(STRANDED).git("checkout", "-qb", "topic")
    repo.git("checkout", "-q", "main")
    repo.commit({"pools.yaml": POOLS})
    repo.git("checkout", "-q", "topic")
    assert repo.blamed(ref="main") == []


def test_a_configured_pool_is_judged_as_it_was(repo):
    config = "pools:\n  - name: edge\n    labels: {tier: payments}\n"
    repo.start({"pools.yaml": None, ".podfit.yaml": config})
    repo.write({".podfit.yaml": f"{config}    taints: [a=b:NoSchedule]\n"})
    assert repo.blamed() == [("missing-toleration", "checkout", ".podfit.yaml", "taints: [a=b:NoSchedule]")]


@pytest.mark.parametrize("before", [None, "platform: eks\n", POLICY.replace("< 3", "< 9"), POLICY.replace("< 3", "<")])
def test_a_new_or_tightened_policy_is_blamed_for_what_it_refuses(repo, before):
    repo.start({".podfit.yaml": before}).write({".podfit.yaml": POLICY})
    assert repo.blamed() == [("few", "checkout", ".podfit.yaml", "require: workload.replicas < 3")]


def test_a_pool_that_turns_spot_is_blamed_for_a_policy(repo):
    policy = "policies: [{id: steady, for: placement, require: \"!('spot' in placement.capacityTypes)\"}]\n"
    repo.start({".podfit.yaml": policy}).write({"pools.yaml": POOLS + "    spot: true\n"})
    assert repo.blamed() == [("steady", "checkout", "pools.yaml", "spot: true")]


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        (
            "rules:\n  missing-toleration: warning\n",
            "rules:\n  missing-toleration: error\n",
            "missing-toleration: error",
        ),
        ("platform: eks\nignore:\n  - {rule: missing-toleration, reason: soon}\n", "platform: eks\n", "platform: eks"),
    ],
)
def test_a_raised_level_or_a_dropped_waiver(repo, before, after, line):
    repo.start({**STRANDED, ".podfit.yaml": before}).write({".podfit.yaml": after})
    assert repo.blamed() == [("missing-toleration", "checkout", ".podfit.yaml", line)]


@pytest.mark.parametrize("before", [None, "clusters: {old: {paths: [.]}}\n", "clusters: [\n"])
def test_naming_the_cluster_brings_nothing(repo, before):
    repo.start({**STRANDED, ".podfit.yaml": before}).write({".podfit.yaml": "clusters: {prod: {paths: [.]}}\n"})
    assert repo.blamed() == repo.blamed(cluster="prod") == []


def test_a_configuration_outside_the_repository_judges_both_sides(repo, tmp_path):
    (tmp_path / "podfit.yaml").write_text(POLICY + "clusters: {prod: {paths: [repo]}}\n")
    repo.start().write({"pools.yaml": POOLS + TAINT})
    assert [rule for rule, *_ in repo.blamed(config=Path("../podfit.yaml"))] == ["missing-toleration"]


def test_paths_that_did_not_exist(repo):
    repo.start({"old/all.yaml": POOLS + TAINT + "---\n" + CHECKOUT}).move("old", "new")
    assert repo.blamed("new") == repo.blamed("new/all.yaml") == repo.blamed(cwd="new") == []
    repo.write({"fresh/a.yaml": node("a") + "---\n" + workload("a", "nodeSelector: {x: y1}", LIMITS)})
    assert [entry[:3] for entry in repo.blamed("fresh")] == [("unsatisfiable-affinity", "a", "fresh/a.yaml")]


def test_from_a_folder_below_the_root(repo):
    repo.start({"apps/keep.txt": ""}).write({"pools.yaml": POOLS + TAINT})
    assert [entry[2] for entry in repo.blamed("..", cwd="apps")] == ["../pools.yaml"]


def test_pools_without_workloads_get_a_hint(repo):
    repo.start({"pools.yaml": None, "infra/pools.yaml": POOLS})
    hints = [hint.replace(":", ",").partition(",")[0] for hint in repo.review(cwd="infra").coverage.hints]
    assert hints == ["--base compared only infra", "--base compared nothing", "No workload was found"]
    assert [hint.partition(":")[0] for hint in repo.review().coverage.hints] == ["--base compared nothing"]


def test_standard_input_is_the_same_on_both_sides(repo):
    live = (CHECKOUT + "---\n" + workload("lost", "nodeSelector: {tier: edge}", LIMITS)).encode()
    repo.start({"checkout.yaml": None}).write({"pools.yaml": POOLS + TAINT})
    assert [entry[:3] for entry in repo.blamed(stdin=live)] == [("missing-toleration", "checkout", "pools.yaml")]
    assert "Standard input" in repo.review(stdin=live).coverage.hints[-1]


def test_with_a_baseline_each_known_finding_counts_once(repo):
    repo.start(STRANDED)
    podfit(repo.root, "check", "--write-baseline", "../known.json")
    run = podfit(repo.root, "check", "--baseline", "../known.json", "--base", "base", "--format", "json")
    assert (run.returncode, json.loads(run.stdout)["summary"]["known"]) == (0, repo.review().known)


@pytest.mark.parametrize(("kind", "new"), [("Job", 0), ("Deployment", 1)])
def test_a_job_keeps_its_findings_under_the_name_of_the_next_release(repo, kind, new):
    make = job if kind == "Job" else workload
    repo.start({"migrate.yaml": make("migrate-1", "nodeSelector: {tier: edge}", LIMITS)})
    repo.edit("migrate.yaml", "migrate-1", "migrate-2")
    assert len(repo.blamed()) == new
