"""A check against an export says what a check against its source does."""

import json
import random
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from podfit.engine.check import check
from podfit.engine.export.sides import pools_side, workloads_side
from podfit.model.settings import UsageError
from podfit.model.workloads import Workload
from podfit.readers.exports.writing import export_text
from podfit.sources.schemas import load_schema
from podfit_rules import RULES
from podfit_rules.helpers.examples import LIMITS, capacity_type, documents, node, node_pool, workload
from tests.engine.test_baseline_writing import UNFETCHED
from tests.support.analysis import example_files, graph_of, project_of, results_of
from tests.support.repository import ROOT, podfit, write

ABOUT_FILES = {"invalid-object", "unreadable-file", "unchecked-input", "unused-ignore", "drill-failed"}
TEXTS = [rule.text for rule in RULES if rule.text.bad and rule.id not in ABOUT_FILES]
VALIDATOR = Draft202012Validator(load_schema("export"))


def both_sides(files):
    cluster = graph_of(files).cluster
    sides = {"pools.json": (pools_side, cluster.inventory.pools), "apps.json": (workloads_side, cluster.all(Workload))}
    return {name: export_text(side(cluster)) for name, (side, content) in sides.items() if content}


def findings(files):
    results = (each for each in check(project_of(files)).results if each.rule not in ABOUT_FILES)
    return sorted(
        (each.rule, each.severity, str(each.object), each.place.span.file, each.place.span.line)
        for each in results
        if each.object and each.object.namespace
    )


def verdicts(files):
    graph = graph_of(files)
    return {
        (item.meta.id, pool.name): (graph.verdict(item, pool), graph.count(item) and graph.count(item).placed)
        for item in graph.workloads
        for pool in graph.pools
    }


# An export holds what is declared, and not the state of a live pod.
@pytest.mark.parametrize("text", [each for each in TEXTS if each.id != "pending-pod"], ids=lambda text: text.id)
def test_each_rules_example_gives_the_same_findings_at_the_same_lines(text):
    files = example_files(text.bad)
    exports = both_sides(files)
    for export in exports.values():
        VALIDATOR.validate(json.loads(export))
    assert findings(exports) == findings(files)


def random_cluster(chance):
    def pick(*options):
        return chance.choice(options)

    arch = "{key: kubernetes.io/arch, operator: In, values: [%s]}"
    pools = [
        node_pool(
            f"pool-{number}",
            pick("", "taints: [{key: team, value: a, effect: NoSchedule}]"),
            pick("", "limits: {cpu: 8}"),
            pick("", capacity_type("spot"), arch % "arm64", "{key: tier, operator: In, values: [a, b]}"),
        )
        for number in range(2)
    ]
    size = pick("m5.large", "c6g.2xlarge", "g5.xlarge", "x99.huge")
    group = f"{{name: fixed, instanceType: {size}, maxSize: {pick(1, 3)}, labels: {{tier: {pick('a', '${T}')}}}}}"
    pools.append(f"apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {{name: c}}\nnodeGroups: [{group}]\n")
    pools.append(workload("agent", container=LIMITS, kind="DaemonSet"))
    selectors = ("tier: a", "tier: c", "kubernetes.io/arch: arm64", "karpenter.k8s.aws/instance-family: m6i", "")
    apps = [
        workload(
            f"app-{number}",
            f"nodeSelector: {{{pick(*selectors)}}}\n" + pick("", "tolerations: [{key: team, operator: Exists}]"),
            f"resources: {{limits: {{{pick('cpu: 1', 'memory: 7Gi', 'cpu: 12', 'nvidia.com/gpu: 1')}}}}}",
            f"replicas: {pick(1, 4, 30)}",
        )
        for number in range(12)
    ]
    return {"pools.yaml": documents(*pools)}, {"apps.yaml": documents(*apps)}


@pytest.mark.parametrize("seed", range(6))
def test_verdicts_and_counts_equal_those_against_the_source(seed):
    platform, apps = random_cluster(random.Random(seed))
    expected, pools = verdicts(platform | apps), both_sides(platform)["pools.json"]
    assert len(set(expected.values())) > 2 and len(pools) < 100_000
    assert verdicts({"pools.json": pools, **apps}) == expected
    assert verdicts({**platform, "apps.json": both_sides(apps)["apps.json"]}) == expected


def test_no_free_text_is_exported():
    container = "env: [{name: A, value: hunter2}]\nargs: [--token=hunter2]\ncommand: [sleep hunter2] # hunter2"
    text = workload("web", "nodeSelector: {tier: a} # hunter2", container, kind="DaemonSet")
    text = text.replace("web:1", "hunter2.example/web:hunter2").replace("{labels", "{annotations: {a: hunter2}, labels")
    storage = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: s}\nparameters: {key: hunter2}"
    exports = both_sides(documents(text.replace("shop}", "shop, annotations: {b: hunter2}}"), storage, node("a")))
    assert [("hunter2" in each, '"tier"' in each) for each in exports.values()] == [(False, True)] * 2


def test_nodes_fold_into_their_group_with_what_they_measure():
    labels = "eks.amazonaws.com/nodegroup: main, node.kubernetes.io/instance-type: %s, topology.kubernetes.io/zone: %s"
    nodes = [node(f"n{zone}", labels % ("m5.large", zone), memory="7001Mi") for zone in "abc"]
    nodes += node("big", labels % ("m5.xlarge", "a")), node("pet")
    main, pet = graph_of({"pools.json": both_sides(documents(*nodes))["pools.json"]}).pools
    assert (main.name, main.size.maximum, main.zones, pet.is_node) == ("main", 4, ("a", "b", "c"), True)
    sizes = [(each.name, each.allocatable["memory"] // 2**20 // 1000, each.measured) for each in main.machines.types]
    assert sizes == [("m5.large", 7001, True), ("m5.xlarge", 16384, True)]


def test_the_platforms_own_faults_are_notes_in_an_applications_repository():
    agent = workload("agent", "nodeSelector: {tier: a}", "resources: {limits: {memory: 99Gi}}", kind="DaemonSet")
    platform = documents(node("a", "tier: a"), agent)
    assert "error" in {str(each.severity) for each in results_of(platform)}
    files = {"pools.json": both_sides(platform)["pools.json"], "web.yaml": workload("web", container=LIMITS)}
    assert {str(each.severity) for each in results_of(files) if each.object.name == "agent"} == {"note"}


def test_an_export_beside_its_own_source_hides_no_change():
    stale = both_sides({"a.yaml": node("a")})["pools.json"]
    tainted = node("a", spec="taints: [{key: pci, effect: NoSchedule}]")
    assert results_of({"a.yaml": tainted, "pools.json": stale, "web.yaml": workload("web")}, "missing-toleration")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"version": 1', '"version": 2', "pools.json:3:2: .* a newer podfit wrote it in version 2"),
        ('"name": "a",', '"name": "a", "colour": 1,', r"pools\[0].colour: there is no such field; a newer podfit"),
        ('"measured": true', '"measured": "yes"', r'pools.json:\d\d:.*types\[0].measured: "yes" does not belong'),
        ('"kind": "Pools"', '"kind": "Poles"', "pools.json:4:2: .*kind"),
        ('"cluster": "default",', "", "the field cluster is missing"),
        ("\n}\n", "", r"pools.json:\d+:\d+: this export is damaged"),
    ],
)
def test_a_damaged_or_newer_export_is_refused_at_its_line(old, new, problem):
    export = both_sides(node("a"))["pools.json"]
    assert old in export
    with pytest.raises(UsageError, match=problem):
        project_of({"pools.json": export.replace(old, new), "web.yaml": workload("web")})


def test_the_commands(tmp_path):
    platform, apps = write(tmp_path / "platform", {"a.yaml": node("a", "tier: edge")}), tmp_path / "apps"
    write(apps, {"web.yaml": workload("web", "nodeSelector: {tier: egde}", LIMITS)})
    assert podfit(platform, "export").returncode == podfit(platform, "export", "--workloads").returncode == 2
    (apps / "pools.json").write_text(podfit(platform, "pools", "--format=json").stdout)
    assert "podfit export --pools" in podfit(apps, "check").stdout
    assert podfit(platform, "export", "--pools", "--output", apps / "pools.json").returncode == 0
    done = podfit(apps, "check")
    assert done.returncode == 1 and "--> a.yaml:5:" in done.stdout


def test_the_schema_is_current():
    written = subprocess.check_output([sys.executable, ROOT / "scripts/export-schema"], text=True)
    assert (ROOT / "schemas/export.json").read_text() == written, "run: scripts/export-schema > schemas/export.json"


@pytest.mark.parametrize("side", ["--pools", "--workloads"])
@pytest.mark.parametrize(
    ("text", "cause"), [(UNFETCHED, "not-fetched"), (workload("mail") + "\n  hunter2: [", "unreadable-file")]
)
def test_what_an_export_lacks_is_unchecked_where_it_is_read(tmp_path, side, text, cause):
    whole = {"a.yaml": node("a", "tier: payments"), "web.yaml": workload("web", container=LIMITS)}
    source, reader = (
        write(tmp_path / "source", whole),
        write(tmp_path / "reader", {"b.yaml": documents(*whole.values())}),
    )
    assert not podfit(source, "export", side, "--output", reader / "side.json").stderr
    assert podfit(reader, "check", "--strict").returncode == 0
    write(source, {"more.yaml": text})
    assert "partial" in podfit(source, "export", side, "--output", reader / "side.json").stderr
    export = (reader / "side.json").read_text()
    VALIDATOR.validate(json.loads(export))
    done = podfit(reader, "check", "--strict")
    assert done.returncode == 2 and f"side.json is partial ({cause})" in done.stderr and "hunter2" not in export
    assert "warning[unchecked-input]" in done.stdout and "more.yaml went unchecked" in done.stdout


def test_an_export_of_some_of_a_clusters_pools_does_not_claim_to_have_all(tmp_path):
    config = "inventory: complete\nclusters: {prod: {paths: [pools]}}"
    write(tmp_path, {".podfit.yaml": config, "pools/a.yaml": node("a"), "pools/b.yaml": node("b", "tier: edge")})
    export = podfit(tmp_path, "export", "--pools", "pools/a.yaml").stdout
    files = {"pools.json": export, "web.yaml": workload("web", "nodeSelector: {tier: edge}", LIMITS)}
    assert [each.lowered for each in results_of(files, "unsatisfiable-affinity")] == [True]


def test_a_deleted_workload_leaves_the_export_that_lies_beside_it(tmp_path):
    write(tmp_path, {"web.yaml": workload("web"), "mail.yaml": workload("mail")})
    podfit(tmp_path, "export", "--workloads", "--output", "out/shop.json")
    (tmp_path / "mail.yaml").unlink()
    podfit(tmp_path, "export", "--workloads", "--output", "out/shop.json")
    objects = json.loads((tmp_path / "out/shop.json").read_text())["objects"]
    assert [each["meta"]["id"]["name"] for each in objects] == ["web"]
