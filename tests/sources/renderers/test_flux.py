import pytest

from podfit.model.verdict import Unknown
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

pytestmark = pytest.mark.usefixtures("renderers")


def entry(path, spec="", name="apps", source="flux-system"):
    """`spec` starts on line 7."""
    return f"""\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  path: {path}
  sourceRef: {{kind: GitRepository, name: {source}}}
""" + "".join(f"  {line}\n" for line in spec.splitlines())


def release(chart_spec, spec=""):
    """`spec` starts on line 7."""
    return f"""\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: shop, namespace: store}}
spec:
  chart:
    spec: {chart_spec}
""" + "".join(f"  {line}\n" for line in spec.splitlines())


LOCAL = "{chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system}}"
REMOTE = "{chart: redis, sourceRef: {kind: HelmRepository, name: far}}"
VARIABLES = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: vars}\ndata: {POOL: %s, DISK: hdd}\n"
SELECTOR = "nodeSelector:\n  pool: ${POOL}\n  disk: ${DISK}\n  tier: ${TIER:=web}"
FROM_MAP = "postBuild:\n  substitute: {DISK: ssd}\n  substituteFrom: [{kind: ConfigMap, name: vars}]"


@pytest.mark.parametrize("listed", [{}, {"apps/kustomization.yaml": "resources: [web.yaml]"}])
def test_variables_and_the_target_namespace_are_applied(tmp_path, listed):
    files = {
        "cluster/apps.yaml": entry("./apps", f"targetNamespace: shop\n{FROM_MAP}"),
        "cluster/vars.yaml": VARIABLES % "gpu",
        "apps/web.yaml": deployment(pod=SELECTOR),
    }
    (document,) = of_kind(loaded(tmp_path, files | listed))
    assert pod(document)["nodeSelector"] == {"pool": "gpu", "disk": "ssd", "tier": "web"}
    assert (document.data["metadata"]["namespace"], document.unit.name) == ("shop", "apps")
    assert place(document, *POD, "nodeSelector", "pool") == "apps/web.yaml:16"
    assert document.ref.origin.literal((*POD, "nodeSelector", "pool")) is None


def test_a_default_does_not_stand_when_a_source_of_variables_is_out_of_sight(tmp_path):
    files = {"cluster/apps.yaml": entry("./apps", FROM_MAP), "apps/web.yaml": deployment(pod=SELECTOR)}
    (document,) = of_kind(loaded(tmp_path, files))
    assert pod(document)["nodeSelector"] == {"pool": Unknown("${POOL}"), "disk": "ssd", "tier": Unknown("${TIER:=web}")}


def test_each_cluster_gets_its_own_variables(tmp_path):
    files = {"apps/web.yaml": deployment(pod=SELECTOR)}
    for name in ("east", "west"):
        files |= {
            f"clusters/{name}/apps.yaml": entry("./apps", FROM_MAP),
            f"clusters/{name}/vars.yaml": VARIABLES % name,
        }
    result = loaded(tmp_path, files)
    assert [pod(each)["nodeSelector"]["pool"] for each in of_kind(result)] == ["east", "west"]
    assert len({each.unit for each in of_kind(result)}) == 2
    assert result.several_clusters == ["clusters/east and clusters/west look like separate clusters"]


def test_patches_and_components_apply_to_a_folder_without_a_kustomization(tmp_path):
    spec = "components: [../spot]\npatches:\n  - target: {name: api}\n    patch: |\n"
    spec += "      - op: replace\n        path: /spec/replicas\n        value: 7"
    files = {
        "cluster/apps.yaml": entry("./apps", spec),
        "apps/web.yaml": deployment(),
        "apps/api/kustomization.yaml": "resources: [api.yaml]",
        "apps/api/api.yaml": deployment("api"),
        "apps/api/off.yaml": deployment("off-duty"),
        "spot/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]",
        "spot/p.yaml": patch(),
    }
    result = loaded(tmp_path, files)
    api, web = of_kind(result)
    assert (api.data["spec"]["replicas"], place(api, "spec", "replicas")) == (7, "cluster/apps.yaml:13")
    assert place(web, *POD, "nodeSelector", "pool") == "spot/p.yaml:9"
    assert list(reasons(result)) == ["apps/api/off.yaml"]


def test_what_nothing_deploys_is_listed_and_not_judged(tmp_path):
    files = {
        "clusters/prod/flux-system/sync.yaml": entry("./clusters/prod", name="flux-system"),
        "clusters/prod/flux-system/kustomization.yaml": "resources: [sync.yaml, flux.yaml]",
        "clusters/prod/flux-system/flux.yaml": deployment("flux"),
        "clusters/prod/apps.yaml": entry("./apps/prod"),
        "apps/prod/kustomization.yaml": "resources:\n  - ../base/web\n  # - ../base/old\n  # - ks.yaml\n  - more.yaml",
        "apps/prod/ks.yaml": entry("./apps/base/pools", name="pools"),
        "apps/prod/more.yaml": entry("./clusters/prod-extras", name="more"),
        "clusters/prod-extras/extra.yaml": deployment("extra"),
    }
    for name, text in (("web", deployment()), ("old", deployment("old")), ("pools", NODE_POOL)):
        files |= {f"apps/base/{name}/kustomization.yaml": "resources: [a.yaml]", f"apps/base/{name}/a.yaml": text}
    result = loaded(tmp_path, files)
    assert (names(result), of_kind(result, "NodePool"), result.several_clusters) == (["extra", "flux", "web"], [], [])
    assert [(each.file, each.hides_nodes) for each in result.skipped] == [
        ("apps/base/old/kustomization.yaml", False),
        ("apps/base/pools/kustomization.yaml", True),
        ("apps/prod/ks.yaml", False),
    ]
    assert names(loaded(tmp_path, files, "apps/base/old")) == ["old"]


def test_an_entry_point_may_be_saved_as_kustomization_yaml(tmp_path):
    result = loaded(tmp_path, {"flux/kustomization.yaml": entry("./apps"), "apps/web.yaml": deployment()})
    assert ([each.unit.rendered for each in of_kind(result)], result.skipped) == ([True], [])


def test_another_repository_is_out_of_sight(tmp_path):
    files = {
        "a.yaml": entry("./", "targetNamespace: far", source="far"),
        "b.yaml": entry("./config/crd/bases", source="other"),
        "web.yaml": deployment(),
    }
    result = loaded(tmp_path, files)
    assert [(each.hides_objects, each.namespace) for each in result.skipped] == [(True, "far"), (False, None)]
    assert [each.unit.rendered for each in of_kind(result)] == [False]


def test_an_excluded_folder_is_not_followed(tmp_path):
    assert names(loaded(tmp_path, {"a.yaml": entry("./old"), "old/web.yaml": deployment()}, exclude=["old/"])) == []


def test_a_release_of_a_local_chart_is_rendered_with_its_values(tmp_path):
    files = {
        **chart(),
        "cluster/apps.yaml": entry("./apps"),
        "apps/kustomization.yaml": "resources: [shop.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\n"
        "configMapGenerator: [{name: extra, files: [values.yaml=prod.yaml]}]",
        "apps/prod.yaml": "replicaCount: 9\nnodeSelector:\n  pool: gpu\n",
        "apps/shop.yaml": release(LOCAL, "values:\n  replicaCount: 3\nvaluesFrom: [{kind: ConfigMap, name: extra}]"),
    }
    result = loaded(tmp_path, files)
    (document,) = of_kind(result)
    assert document.data["metadata"] == {"name": "shop", "namespace": "store"}
    assert (document.data["spec"]["replicas"], document.unit.doubt, result.skipped) == (3, None, [])
    assert place(document, "spec", "replicas") == "apps/shop.yaml:8"
    assert place(document, *POD, "nodeSelector", "pool") == "apps/prod.yaml:3"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("valuesFrom: [{kind: Secret, name: extra}]", "Secret"), ("values:\n  spot: ${SPOT}", "${SPOT}")],
)
def test_values_that_are_not_known_make_a_release_provisional(tmp_path, spec, cause):
    (document,) = of_kind(loaded(tmp_path, {**chart(), "shop.yaml": release(LOCAL, spec)}))
    assert cause in document.unit.doubt.reason


def test_a_release_on_standard_input_is_followed(tmp_path):
    result = loaded(tmp_path, {}, stdin=release(REMOTE, "values: {nodeSelector: {pool: a}}").encode())
    assert (place(result.documents[0], "spec", "nodeSelector"), list(reasons(result))) == ("<stdin>:7", ["<stdin>"])


def test_of_a_remote_chart_the_values_that_steer_pods_are_read(tmp_path):
    values = """values:
  nodeSelector: {pool: a}
  tolerations: []
  replica:
    tolerations:
      - {key: b}
  sentinel:
    enabled: false
    nodeSelector: {pool: c}
  preset:
    affinity: {type: hard}"""
    result = loaded(tmp_path, {"shop.yaml": release(REMOTE, values)})
    top, replica = (each for each in result.documents if each.api_version == "podfit/values")
    assert top.data["spec"] == {"nodeSelector": {"pool": "a"}}
    assert replica.kind == "HelmRelease"
    assert replica.data["metadata"].items() >= {"name": "shop.replica", "namespace": "store"}.items()
    assert (place(top, "spec", "nodeSelector", "pool"), place(replica, "spec", "tolerations", 0)) == (
        "shop.yaml:8",
        "shop.yaml:12",
    )
    assert top.ref.origin.literal(("spec", "nodeSelector", "pool")).path == ("spec", "values", "nodeSelector", "pool")
    assert top.unit.doubt
    assert [(each.file, each.hides_objects, each.namespace) for each in result.skipped] == [
        ("shop.yaml", True, "store")
    ]


def test_a_repository_may_be_checked_from_outside_it(tmp_path):
    files = {
        "../other/.git/HEAD": "",
        "../other/cluster/apps.yaml": entry("./apps", "targetNamespace: shop"),
        "../other/apps/kustomization.yaml": "resources: [web.yaml]",
        "../other/apps/web.yaml": deployment(),
    }
    (tmp_path / "here").mkdir()
    (document,) = of_kind(loaded(tmp_path / "here", files, tmp_path / "other/cluster"))
    assert (document.data["metadata"]["namespace"], place(document, "spec")) == ("shop", "../other/apps/web.yaml:5")


POST_RENDERER = """\
postRenderers:
  - kustomize:
      patches:
        - target: {kind: Deployment}
          patch: |
            - op: add
              path: /spec/template/spec/tolerations
              value: [{key: gpu, operator: Exists}]
values:
  nodeSelector: {pool: gpu}
"""


def test_a_post_renderer_is_applied_to_a_local_chart(tmp_path):
    (document,) = of_kind(loaded(tmp_path, {**chart(), "shop.yaml": release(LOCAL, POST_RENDERER)}))
    assert (pod(document)["tolerations"], document.unit.doubt) == ([{"key": "gpu", "operator": "Exists"}], None)
    assert document.data["metadata"]["namespace"] == "store" and not document.data["metadata"].get("annotations")
    assert place(document, *POD, "tolerations", 0, "key") == "shop.yaml:14"
    assert place(document, *POD, "nodeSelector", "pool") == "shop.yaml:16"
    assert place(document, *POD, "priorityClassName") == "charts/web/templates/deployment.yaml:12"


def test_values_are_not_judged_where_a_post_renderer_steers_a_chart_that_is_not_at_hand(tmp_path):
    result = loaded(tmp_path, {"shop.yaml": release(REMOTE, POST_RENDERER)})
    assert [each.api_version for each in result.documents] == ["helm.toolkit.fluxcd.io/v2"]
    assert "a post-renderer changes where its pods go" in reasons(result)["shop.yaml"]
    harmless = POST_RENDERER.replace("spec/tolerations", "spec/volumes")
    assert loaded(tmp_path, {"shop.yaml": release(REMOTE, harmless)}).documents[0].api_version == "podfit/values"


def test_a_generated_artifact_leads_to_the_folder_that_it_copies(tmp_path):
    files = {
        "cluster/apps.yaml": entry("./web", source="parts").replace("GitRepository", "ExternalArtifact"),
        "cluster/artifacts.yaml": """
            apiVersion: source.extensions.fluxcd.io/v1beta1
            kind: ArtifactGenerator
            metadata: {name: split}
            spec:
              sources: [{alias: all, kind: GitRepository, name: flux-system}]
              artifacts: [{name: parts, copy: [{from: "@all/deploy/apps/**", to: "@artifact/"}]}]
            """,
        "deploy/apps/web/web.yaml": deployment(),
    }
    result = loaded(tmp_path, files, "cluster")
    assert (names(result), result.skipped) == (["web"], [])


def test_an_overlay_that_deploys_itself_fills_in_the_paths_of_its_other_entry_points(tmp_path):
    files = {
        "cluster/kustomization.yaml": "resources: [../flux/self.yaml, ../flux/apps.yaml]\npatches: [{path: own.yaml}]",
        "cluster/own.yaml": entry("./cluster", "postBuild: {substitute: {STAGE: prod}}", "self", "config"),
        "flux/self.yaml": entry("./nowhere", name="self", source="config"),
        "flux/apps.yaml": entry("./apps/${STAGE}", source="config"),
        "apps/prod/kustomization.yaml": "resources: [web.yaml]",
        "apps/prod/web.yaml": deployment(),
    }
    result = loaded(tmp_path, files, "cluster")
    assert (names(result), result.skipped) == (["web"], [])


@pytest.mark.parametrize("kustomization", [{}, {"apps/kustomization.yaml": "resources: [web.yaml]"}])
def test_variables_are_substituted_as_flux_does(tmp_path, kustomization):
    selector = 'nodeSelector: {bare: $POOL, up: "${POOL^^}", nested: "${NONE:=${POOL}}", hidden: "${KEY:=a}"}'
    files = {
        "apps/web.yaml": deployment(pod=selector).replace("replicas: 1", 'replicas: "${COUNT}"'),
        "secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {KEY: hush}",
        "entry.yaml": entry(
            "apps", "postBuild:\n  substitute: {COUNT: '2', POOL: gpu}\n  substituteFrom: [{kind: Secret, name: s}]"
        ),
    }
    (web,) = of_kind(loaded(tmp_path, files | kustomization))
    assert web.data["spec"]["replicas"] == 2
    assert pod(web)["nodeSelector"] == {"bare": "$POOL", "up": "GPU", "nested": "gpu", "hidden": Unknown("${KEY}")}
    assert (place(web, "spec", "replicas"), web.ref.origin.literal(("spec", "replicas"))) == ("apps/web.yaml:6", None)


def test_what_flux_never_applies(tmp_path):
    local = "metadata:\n  annotations: {config.kubernetes.io/local-config: 'true'}\n"
    source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system}\n"
    files = {
        **{f"apps/{name}.yaml": deployment(name) for name in ("web", "old", "examples/a")},
        "apps/local.yaml": deployment("local").replace("metadata:\n", local, 1),
        ".sourceignore": "examples/\n",
        "entry.yaml": entry("apps", "commonMetadata: {labels: {team: a}}") + f"---\n{source}spec: {{ignore: old.yaml}}",
    }
    (web,) = of_kind(result := loaded(tmp_path, files))
    assert web.data["metadata"] == {"name": "web", "labels": {"team": "a"}}
    assert set(reasons(result)) == {"apps/old.yaml", "apps/examples/a.yaml"}


def test_an_artifact_may_be_made_of_a_subfolder(tmp_path):
    files = {"k8s/prod/entry.yaml": entry("apps").replace("Git", "OCI"), "k8s/apps/web.yaml": deployment()}
    assert names(loaded(tmp_path, files, "k8s/prod")) == ["web"]


def test_a_field_that_podfit_does_not_know_makes_the_result_provisional(tmp_path):
    (web,) = of_kind(loaded(tmp_path, {"entry.yaml": entry("apps", "rewrite: all"), "apps/web.yaml": deployment()}))
    assert "rewrite" in web.unit.doubt.reason


@pytest.mark.parametrize("ignored", [True, False])
def test_a_missing_values_file_stops_flux_unless_it_is_ignored(tmp_path, ignored):
    fields = f", valuesFiles: [charts/web/values.yaml, gone.yaml], ignoreMissingValuesFiles: {ignored}}}"
    result = loaded(tmp_path, {**chart(), "shop.yaml": release(LOCAL[:-1] + fields)})
    assert (len(result.unreadable), bool(of_kind(result)[0].unit.doubt)) == (not ignored, not ignored)


def config_map(namespace, text):
    return (
        f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: extra, namespace: {namespace}}}\ndata: {{a: '{text}'}}\n"
    )


@pytest.mark.parametrize(("home", "pool"), [("store", {"pool": "m6i.large"}), ("other", None)])
def test_values_from_come_from_the_releases_namespace_and_leave_its_target_alone(tmp_path, home, pool):
    source = "{kind: ConfigMap, name: extra, valuesKey: a, targetPath: nodeSelector.pool}"
    spec = f"targetNamespace: far\nvaluesFrom: [{source}]"
    files = {**chart(), "shop.yaml": release(LOCAL, spec), "extra.yaml": config_map(home, r"m6i\.large")}
    (document,) = of_kind(loaded(tmp_path, files))
    assert document.data["metadata"] == {"name": "far-shop", "namespace": "far"}
    assert (pod(document).get("nodeSelector"), bool(document.unit.doubt)) == (pool, pool is None)


def test_a_source_is_taken_from_the_namespace_that_is_named(tmp_path):
    head = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts, namespace: %s}\n"
    files = {f"{name}.yaml": head % name + f"spec: {{url: 'https://{name}.invalid'}}" for name in ("store", "far")}
    files["shop.yaml"] = (
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop, namespace: store}\n"
        "spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts, namespace: far}}}}"
    )
    assert "https://far.invalid/web" in reasons(loaded(tmp_path, files))["shop.yaml"]
