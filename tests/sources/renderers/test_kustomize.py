import shutil
import subprocess

import pytest

from podfit.model.meta import Unit
from podfit.sources import limits
from podfit.sources.yaml.composer import compose
from podfit.sources.yaml.dumps import SMALLEST_DUMP
from podfit.sources.yaml.splitting import split
from tests.sources.renderers.support import (
    NODE_POOL,
    POD,
    chart,
    deployment,
    loaded,
    names,
    of_kind,
    patch,
    place,
    pod,
    reasons,
)
from tests.support.repository import write
from tests.support.tools import require

pytestmark = pytest.mark.usefixtures("renderers")

BASE = {
    "base/kustomization.yaml": "resources: [web.yaml]",
    "base/web.yaml": deployment(pod="nodeSelector:\n  disk: ssd\ntolerations:\n  - {key: a, operator: Exists}"),
}
PROD = {
    **BASE,
    "prod/kustomization.yaml": "resources: [../base]\npatches:\n  - path: pool.yaml\n",
    "prod/pool.yaml": patch(),
}


def literal(document, *path):
    ref = document.ref.origin.literal(path)
    return ref and (ref.origin.file, ref.path)


def test_overlays_are_built_apart_and_their_base_is_not(tmp_path):
    result = loaded(tmp_path, {**PROD, "dev/kustomization.yaml": "resources: [../base]"})
    assert {each.unit: pod(each)["nodeSelector"] for each in result.documents} == {
        Unit("dev", rendered=True): {"disk": "ssd"},
        Unit("prod", rendered=True): {"disk": "ssd", "pool": "gpu"},
    }
    assert result.skipped == []
    assert result.documents[0].data["metadata"] == {"name": "web"}


def test_a_field_is_located_where_it_was_set_without_the_files(tmp_path):
    (document,) = loaded(tmp_path / "repo", PROD).documents
    shutil.rmtree(tmp_path / "repo")
    assert place(document, *POD, "nodeSelector", "pool") == "prod/pool.yaml:9"
    assert place(document, *POD, "nodeSelector") == "prod/pool.yaml:8"
    assert place(document, *POD, "nodeSelector", "disk") == "base/web.yaml:16"
    assert place(document, *POD, "affinity") == "base/web.yaml:11"
    assert place(document, "metadata", "name") == "base/web.yaml:4"
    assert literal(document, *POD, "nodeSelector", "pool") == ("prod/pool.yaml", (*POD, "nodeSelector", "pool"))
    assert literal(document, *POD, "tolerations") == ("base/web.yaml", (*POD, "tolerations"))
    assert literal(document, *POD, "affinity") == ("prod/pool.yaml", (*POD, "affinity"))
    assert literal(document, *POD, "containers", 0, "resources") == (
        "base/web.yaml",
        (*POD, "containers", 0, "resources"),
    )
    assert literal(document, *POD, "nodeSelector") is None


def test_inline_and_json_patches_components_and_counts_are_located(tmp_path):
    files = {
        **BASE,
        "spot/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]",
        "spot/p.yaml": patch(pool="spot"),
        "prod/kustomization.yaml": """
            resources: [../base]
            components: [../spot]
            namePrefix: prod-
            replicas:
              - name: web
                count: 5
            patches:
              - target: {kind: Deployment}
                patch: |-
                  - op: add
                    path: /spec/template/spec/tolerations/-
                    value:
                      key: spot
                      operator: Exists
              - patch: |-
                  apiVersion: apps/v1
                  kind: Deployment
                  metadata: {name: web}
                  spec:
                    template:
                      spec:
                        containers:
                          - name: sidecar
                            image: envoy
            """,
    }
    (document,) = loaded(tmp_path, files).documents
    containers = [each["name"] for each in pod(document)["containers"]]
    assert place(document, "spec", "replicas") == "prod/kustomization.yaml:6"
    assert place(document, *POD, "nodeSelector", "pool") == "spot/p.yaml:9"
    assert place(document, *POD, "tolerations", 0, "key") == "base/web.yaml:18"
    assert place(document, *POD, "containers", containers.index("sidecar"), "image") == "prod/kustomization.yaml:24"
    assert place(document, *POD, "containers", containers.index("main"), "image") == "base/web.yaml:14"
    span = document.ref.child(*POD, "tolerations", 1, "key").span()
    assert (span.line, span.column, span.text) == (13, 11, "          key: spot")
    assert literal(document, *POD, "tolerations", 1, "key") is None
    assert literal(document, *POD, "tolerations") is None


def test_a_patch_for_another_object_is_not_blamed(tmp_path):
    files = {
        "kustomization.yaml": "resources: [both.yaml]\npatchesStrategicMerge: [p.yaml]\nnameSuffix: -x",
        "both.yaml": deployment("api", "nodeSelector: {pool: gpu}") + "---\n" + deployment("api-2"),
        "p.yaml": patch("api-2"),
    }
    places = [place(each, *POD, "nodeSelector", "pool") for each in loaded(tmp_path, files).documents]
    assert sorted(places) == ["both.yaml:15", "p.yaml:9"]


def test_a_label_that_base_and_patch_both_state_is_not_edited(tmp_path):
    (document,) = loaded(tmp_path, {**PROD, "base/web.yaml": deployment(pod="nodeSelector: {pool: a}")}).documents
    assert place(document, *POD, "nodeSelector", "pool") == "prod/pool.yaml:9"
    assert literal(document, *POD, "nodeSelector", "pool") is None


@pytest.mark.parametrize("text", [patch(), deployment()])
def test_a_patch_given_alone_is_not_judged(tmp_path, text):
    result = loaded(tmp_path, {**PROD, "prod/pool.yaml": text}, "prod/pool.yaml")
    assert (result.documents, reasons(result)) == ([], {"prod/pool.yaml": "a Kustomize patch; check its overlay, prod"})


def test_a_patch_kept_away_from_its_overlay_is_not_judged(tmp_path):
    files = {
        **BASE,
        "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: ../x/a.yaml}]",
        "x/a.yaml": patch(),
    }
    assert names(loaded(tmp_path, files, "x")) == []


def test_beside_an_overlay_an_unused_patch_is_listed_and_a_whole_object_judged(tmp_path):
    result = loaded(tmp_path, {**BASE, "base/old.yaml": patch("old"), "base/extra.yaml": deployment("extra")})
    assert (names(result), list(reasons(result))) == (["extra", "web"], ["base/old.yaml"])


def test_an_unused_component_is_listed(tmp_path):
    files = {"c/kustomization.yaml": "kind: Component\nresources: [web.yaml]", "c/web.yaml": deployment()}
    result = loaded(tmp_path, files)
    assert (result.documents, list(reasons(result))) == ([], ["c/kustomization.yaml"])


def test_without_kustomize_its_input_is_unchecked(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = loaded(tmp_path, {**PROD, "base/web.yaml": deployment() + "---\n" + NODE_POOL})
    (skipped,) = result.skipped
    assert (result.documents, skipped.hides_nodes, skipped.hides_objects) == ([], True, True)
    assert "kustomize is not on PATH" in skipped.reason and "install" in skipped.reason


def test_kubectl_stands_in_for_kustomize(tmp_path, monkeypatch):
    require("kubectl")
    (tmp_path / "kubectl").symlink_to(shutil.which("kubectl"))
    monkeypatch.setenv("PATH", str(tmp_path))
    (document,) = loaded(tmp_path / "repo", PROD).documents
    assert place(document, *POD, "nodeSelector", "pool") == "prod/pool.yaml:9"


def test_a_failed_build_is_listed_with_its_message(tmp_path):
    reason = reasons(loaded(tmp_path, {**PROD, "prod/pool.yaml": patch("other")}))["prod/kustomization.yaml"]
    assert reason.startswith("kustomize failed: ") and "other" in reason and "podfit-" not in reason


def test_a_broken_resource_is_a_located_finding(tmp_path):
    result = loaded(tmp_path, {**PROD, "base/web.yaml": deployment(pod="a: b: c")})
    assert [(each.at.span().file, each.at.span().line) for each in result.unreadable] == [("base/web.yaml", 15)]
    assert "prod/kustomization.yaml" in reasons(result)


def test_overlays_in_a_cycle_are_listed(tmp_path):
    files = {
        "a/kustomization.yaml": "resources: [../b, w.yaml]",
        "b/kustomization.yaml": "resources: [../a]",
        "a/w.yaml": deployment(),
    }
    assert "cycle" in reasons(loaded(tmp_path, files))["a/kustomization.yaml"]


@pytest.mark.parametrize(
    "field",
    [
        "Bases: [{}]",
        "patches: [{{PATH: {}}}]",
        "patchesStrategicMerge: [{}]",
        "openapi: {{path: {}}}",
        "configurations: [{}]",
        "replacements: [{{path: {}}}]",
        "configMapGenerator: [{{name: a, files: [{}]}}]",
        'transformers: ["apiVersion: builtin\\nkind: PatchTransformer\\nmetadata: {{name: a}}\\npath: {}"]',
        'transformers: ["apiVersion: builtin\\nkind: List\\nitems:\\n- apiVersion: builtin\\n  kind: PatchTransformer'
        '\\n  metadata: {{name: a}}\\n  path: {}"]',
    ],
)
def test_no_field_reaches_the_network_or_leaves_the_repository(tmp_path, server, field):
    for folder in (tmp_path, server.folder):
        write(folder, {"far.yaml": deployment(pod="hostname: leaked")})
    for target in (f"{server.url}/far.yaml", "../../far.yaml", str(tmp_path / "far.yaml")):
        text = "resources: [../base]\n" + field.format(target if "transformers" in field else repr(target))
        result = loaded(tmp_path / "repo", {**BASE, "prod/kustomization.yaml": text})
        assert "leaked" not in repr([each.data for each in result.documents]) + repr(result.skipped)
        assert result.skipped or "Generator" in field
    assert server.requests == []


def test_a_plugin_is_not_run_and_a_built_in_one_is(tmp_path):
    files = {
        **PROD,
        "prod/kustomization.yaml": "resources: [../base]\ntransformers: [plugin.yaml, own.yaml]",
        "prod/own.yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npath: pool.yaml",
        "prod/plugin.yaml": "apiVersion: example.com/v1\nkind: Rewriter\nmetadata: {name: a}",
    }
    result = loaded(tmp_path, files)
    (document,) = result.documents
    assert place(document, *POD, "nodeSelector", "pool") == "prod/pool.yaml:9"
    assert "Rewriter is a plugin" in document.unit.doubt.reason


def test_a_local_chart_under_helm_charts_is_rendered(tmp_path):
    listed = "helmCharts:\n  - name: web\n    releaseName: shop\n    valuesInline:\n      replicaCount: 4\n"
    (document,) = of_kind(loaded(tmp_path, {**chart(), "kustomization.yaml": listed}))
    assert (document.data["spec"]["replicas"], place(document, "spec", "replicas")) == (4, "kustomization.yaml:5")


@pytest.mark.parametrize(
    ("entry", "outer", "beside", "in_doubt"),
    [
        ("", "", "", False),
        ("", "namespace: shop", "", False),
        ("", "", "namePrefix: a-", False),
        ("", "replicas: [{name: web, count: 3}]", "", True),
        ("", "patches: [{path: pool.yaml}]", "", True),
        ("namespace: other", "namespace: shop", "", True),
        ("valuesFile: absent.yaml", "", "", True),
    ],
)
def test_a_listed_chart_is_in_doubt_only_if_the_build_may_change_it(tmp_path, entry, outer, beside, in_doubt):
    files = chart("app/charts/web") | {
        "app/kustomization.yaml": f"helmCharts: [{{name: web, {entry}}}]",
        "other/kustomization.yaml": f"resources: [api.yaml]\n{beside}",
        "other/api.yaml": deployment("api"),
        "prod/kustomization.yaml": f"resources: [../app, ../other]\n{outer}",
        "prod/pool.yaml": patch(),
    }
    (document,) = (each for each in of_kind(loaded(tmp_path, files)) if each.from_chart)
    assert bool(document.unit.doubt) is in_doubt


@pytest.mark.parametrize(("script", "reason"), [("sleep 30", "did not finish in"), ("exec yes", "wrote more than")])
def test_a_renderer_is_stopped_at_its_limits(tmp_path, stand_in, monkeypatch, script, reason):
    monkeypatch.setattr(limits, "RENDER_SECONDS", 0.2 if "sleep" in script else 30)
    monkeypatch.setattr(limits, "RENDER_OUTPUT_BYTES", 2**20)
    stand_in("kustomize", script)
    assert reason in reasons(loaded(tmp_path, PROD))["prod/kustomization.yaml"]


def test_renderers_run_only_for_inputs_that_changed_and_matter(tmp_path, stand_in, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    log = tmp_path / "runs"
    for name in ("kustomize", "helm"):
        stand_in(name, f"echo {name} >> '{log}'; exec REAL \"$@\"")
    files = {
        **PROD,
        **chart(),
        "base/kustomization.yaml": "resources: [web.yaml]\nsecretGenerator: [{name: s, literals: [a=hunter2]}]",
        "roles/kustomization.yaml": "resources: [a.yaml]",
        "roles/a.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}",
    }

    def run(changes):
        result = loaded(tmp_path / "repo", files | changes, use_cache=True)
        return [(each.data, each.unit, place(each, *POD, "nodeSelector")) for each in result.documents]

    assert run({}) == run({})
    assert log.read_text().split() == ["kustomize", "helm"]
    assert run({"prod/pool.yaml": patch(pool="new")})[0][0]["spec"]["template"]["spec"]["nodeSelector"]["pool"] == "new"
    assert log.read_text().split() == ["kustomize", "helm", "kustomize"]
    assert not any(b"aHVudGVyMg" in entry.read_bytes() for entry in (tmp_path / "cache").iterdir())


def dense(kind, version, path, mark):
    """An object in which every list has one item, which differs by `mark`."""
    number = ord(mark)
    container = {
        "name": "main",
        "env": [{"name": mark}],
        "envFrom": [{"prefix": mark}],
        "ports": [{"containerPort": number}, {"containerPort": 53, "protocol": "UDP" if mark == "a" else "TCP"}],
        "volumeMounts": [{"mountPath": mark}],
        "volumeDevices": [{"devicePath": mark}],
        "resources": {"claims": [{"name": mark}]},
    }
    data = {key: [{"name": mark}] for key in ("volumes", "imagePullSecrets", "schedulingGates", "resourceClaims")}
    data |= {key: [container, {"name": mark}] for key in ("containers", "initContainers")}
    data |= {"tolerations": [{"key": mark}], "hostAliases": [{"ip": mark}]}
    data["topologySpreadConstraints"] = [{"topologyKey": key, "whenUnsatisfiable": mark} for key in (mark, "zone")]
    for key in reversed(path):
        data = {key: data}
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, **data}


def test_patches_merge_as_they_do_with_the_schema_that_kustomize_carries(tmp_path):
    kinds = [(kind, "apps/v1", POD) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")]
    kinds += [("Pod", "v1", POD[:1]), ("ReplicationController", "v1", POD), ("Job", "batch/v1", POD)]
    kinds += [("CronJob", "batch/v1", ("spec", "jobTemplate", *POD)), ("Rollout", "argoproj.io/v1alpha1", POD)]
    files = {
        "kustomization.yaml": "resources: [a.yaml]\nnamespace: shop\npatchesStrategicMerge: [b.yaml]",
        **{f"{mark}.yaml": [dense(*each, mark) for each in kinds] for mark in "ab"},
    }
    ours = {each.kind: each.data for each in loaded(tmp_path, files).documents}
    built = subprocess.run(["kustomize", "build", tmp_path], capture_output=True, text=True, check=True).stdout
    assert ours == {each["kind"]: each for each in (compose(part) for part, _ in split(built))}
    assert len(ours["Pod"]["spec"]["containers"]) == 3


def test_a_binary_file_for_a_generator_does_not_stop_the_build(tmp_path):
    listed = "resources: [web.yaml]\nconfigMapGenerator: [{name: trust, files: [store.jks]}]"
    files = {**BASE, "base/kustomization.yaml": listed, "base/store.jks": bytes(range(256))}
    assert names(loaded(tmp_path, files)) == ["web"]


def test_a_list_as_large_as_a_dump_reaches_kustomize_whole(tmp_path):
    item = "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: a%d}\n  data: {a: " + "x" * 30_000 + "}\n"
    listed = "apiVersion: v1\nitems:\n" + "".join(item % n for n in range(SMALLEST_DUMP // 29_000)) + "kind: List\n"
    result = loaded(
        tmp_path, {"kustomization.yaml": "resources: [a.yaml, b.yaml]", "a.yaml": listed, "b.yaml": deployment()}
    )
    assert result.skipped == [] and "Deployment" in [each.kind for each in result.documents]
