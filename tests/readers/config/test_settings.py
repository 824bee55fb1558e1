import re
from datetime import date
from pathlib import Path

import pytest

from podfit.model.reporting.findings import Severity
from podfit.model.settings import ClusterSettings
from podfit.readers.config import read_settings
from tests.support.repository import ROOT, write


def read(folder, text, files=None):
    write(folder, {".git/HEAD": "", ".podfit.yaml": text, **(files or {})})
    return read_settings(folder, None)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "version: 1\n---\n", "ignore:\nrules:\nclusters:\n"])
def test_an_empty_configuration_is_the_default(tmp_path, text):
    settings = read(tmp_path, text)
    assert (settings.file, settings.clusters, settings.waivers) == (".podfit.yaml", (ClusterSettings(),), ())


@pytest.mark.parametrize(
    ("cwd", "paths", "file"),
    [
        (".", [], ".podfit.yaml"),
        ("apps", [], "../.podfit.yaml"),
        (".", ["apps"], ".podfit.yaml"),
        (".", ["examples/x/broken"], "examples/x/.podfit.yaml"),
        (".", ["-", "examples/x/broken/a.yaml"], "examples/x/.podfit.yaml"),
        (".", ["apps", "examples/x"], ".podfit.yaml"),
        (".", ["no/such/folder"], ".podfit.yaml"),
        ("short", [], ".podfit.yml"),
        ("nested/deep", [], None),
    ],
)
def test_the_nearest_configuration_in_the_repository_is_found(tmp_path, cwd, paths, file):
    names = ".podfit.yaml apps/a examples/x/.podfit.yaml examples/x/broken/a.yaml short/.podfit.yml"
    write(tmp_path, dict.fromkeys([*names.split(), ".git/HEAD", "nested/.git", "nested/deep/a"], ""))
    settings = read_settings(tmp_path / cwd, None, [Path(path) for path in paths])
    assert settings.file == file
    assert settings.root == ((tmp_path / cwd / file).resolve().parent if file else tmp_path / "nested")


def test_paths_start_at_the_file_that_was_asked_for(tmp_path):
    write(tmp_path, {".podfit.yaml": "nonsense", "ci/other.yaml": "clusters: {a: {paths: [../apps]}}", "apps/a": ""})
    settings = read_settings(tmp_path, Path("ci/other.yaml"))
    assert (settings.root, settings.clusters[0].paths) == (tmp_path / "ci", (tmp_path / "apps",))


def test_levels_and_waivers(tmp_path):
    settings = read(
        tmp_path,
        """
        rules: {a: off, b: "off", c: warning}
        ignore:
          - {rule: d, object: Deployment/db/*, cluster: default, file: legacy/**, reason: soon, until: 2030-01-31}
        """,
    )
    assert settings.levels == {"a": Severity.OFF, "b": Severity.OFF, "c": Severity.WARNING}
    (waiver,) = settings.waivers
    assert (waiver.object, waiver.cluster, waiver.file) == ("Deployment/db/*", "default", "legacy/**")
    assert (waiver.rule, waiver.reason, waiver.until) == ("d", "soon", date(2030, 1, 31))
    places = [(rule, ref.span().line, ref.span().column) for rule, ref in settings.rule_refs]
    assert places == [("a", 1, 9), ("b", 1, 17), ("c", 1, 27), ("d", 3, 6)]


def test_variables_keep_their_written_text(tmp_path):
    settings = read(
        tmp_path, "variables: {V: 1.20, ID: 012345, FLAG: yes, N: 3, E: '', OTHER: '${V}', H: &h 0x1F, I: *h}"
    )
    expected = {"V": "1.20", "ID": "012345", "FLAG": "yes", "N": "3", "E": "", "OTHER": "${V}"}
    assert settings.clusters[0].variables == expected | {"H": "0x1F", "I": "0x1F"}


def test_a_cluster_is_merged_over_the_defaults(tmp_path):
    text = """
        platform: eks
        inventory: complete
        admission: {PodNodeSelector: true}
        variables: {A: top, B: top}
        pools: [{name: edge, max: 1}, {name: core}]
        varFiles: [all.tfvars]
        helmValues: {chart: [all.yaml]}
        taintPurposes: {gpu: costly}
        webhooks: [{name: mesh}]
        clusters:
          prod:
            paths: [prod]
            platform: gke
            admission: {PodNodeSelector: false}
            variables: {B: own}
            pools: [{name: edge, max: 9}]
            varFiles: [prod/a.tfvars]
            helmValues: {chart/: [prod/a.yaml]}
            webhooks: [{name: spot}]
          no: {paths: [all.yaml]}
        """
    files = dict.fromkeys(("all.tfvars", "all.yaml", "chart/Chart.yaml", "prod/a.tfvars", "prod/a.yaml"), "")
    prod, norway = read(tmp_path, text, files).clusters
    assert (prod.name, prod.paths, prod.platform, prod.inventory) == ("prod", (tmp_path / "prod",), "gke", "complete")
    assert (prod.admission, prod.variables) == ({"PodNodeSelector": False}, {"A": "top", "B": "own"})
    assert [pool.data for pool in prod.pools] == [{"name": "edge", "max": 9}, {"name": "core"}]
    assert prod.pools[0].ref.span().line == 16
    assert prod.var_files == (tmp_path / "all.tfvars", tmp_path / "prod/a.tfvars")
    assert prod.helm_values == {tmp_path / "chart": (tmp_path / "prod/a.yaml",)}
    assert ([hook.name for hook in prod.webhooks], prod.taint_purposes) == (["mesh", "spot"], {"gpu": "costly"})
    assert (norway.name, norway.platform, norway.pools[0].data["max"]) == ("no", "eks", 1)


def test_webhooks_drills_and_kinds(tmp_path):
    settings = read(
        tmp_path,
        """
        webhooks:
          - name: mesh
            namespaces: [shop]
            namespaceSelector: {matchLabels: {mesh: "on"}}
            selector: {matchExpressions: [{key: app, operator: Exists}]}
            tolerations: [{key: spot, operator: Exists}]
            nodeSelector: {tier: edge}
            sidecarRequests: {cpu: 0.1, memory: 1Ki}
        drills: [{name: zone, events: {loseZone: a, scale: {api: 3}, peak: true}, survive: api, severity: off}]
        kinds: [{kind: App, group: example.com, template: spec.template, replicas: spec.size}, {kind: B, template: pod}]
        """,
    )
    (hook,), (drill,) = settings.clusters[0].webhooks, settings.clusters[0].drills
    parts = (hook.namespace_selector, hook.selector, *hook.tolerations, *hook.node_selector)
    assert list(map(str, parts)) == ["mesh=on", "app Exists", "spot", "tier=edge"]
    assert (hook.namespaces, hook.sidecar_requests) == (("shop",), {"cpu": 100, "memory": 1_024_000})
    events = {"loseZone": ["a"], "scale": {"api": 3}, "peak": True}
    assert drill.data == {"name": "zone", "events": events, "survive": ["api"], "severity": "off"}
    assert settings.kinds == (
        {"kind": "App", "group": "example.com", "template": "spec.template", "replicas": "spec.size"},
        {"kind": "B", "template": "pod"},
    )


def test_policies_come_from_the_configuration_and_then_from_files(tmp_path):
    policy = "policies:\n  - {id: %s, for: pool, require: 'true'}\n"
    files = {"p/z.yaml": policy % "z", "p/deep/b.yaml": policy % "b"}
    settings = read(tmp_path, policy % "own" + "policyFiles: [p/**/*.yaml, p/z.yaml]", files)
    places = [(each.data["id"], each.ref.span().file, each.ref.span().line) for each in settings.policies]
    assert places == [("own", ".podfit.yaml", 2), ("b", "p/deep/b.yaml", 2), ("z", "p/z.yaml", 2)]


def test_the_manual_shows_valid_configurations(tmp_path):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)
    named = "clusters/prod/a clusters/staging/a infra/prod.tfvars charts/shop/values-prod.yaml"
    files = {**dict.fromkeys(named.split(), ""), "policies/a.yaml": "policies: []"}
    assert len(examples) > 5
    for example in examples:
        assert read(tmp_path, example, files).file == ".podfit.yaml"
