import pytest

from tests.sources.renderers.support import POD, chart, deployment, loaded, names, of_kind, place, pod, reasons

pytestmark = pytest.mark.usefixtures("renderers")

HERE = "https://example.com/team/deploy.git"


def application(name="shop", server="https://kubernetes.default.svc", **source):
    sources = source.pop("sources", None)
    spec = {"sources": sources} if sources else {"source": {"repoURL": HERE, **source}}
    spec["destination"] = {"namespace": name, "server": server}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name}, "spec": spec}


def application_set(generator, name, **source):
    template = application(name, **source)
    spec = {"generators": [generator], "template": {"metadata": template["metadata"], "spec": template["spec"]}}
    return {**template, "kind": "ApplicationSet", "metadata": {"name": "set"}, "spec": spec}


def namespaces(result):
    return {each.data["metadata"]["name"]: each.data["metadata"].get("namespace") for each in of_kind(result)}


@pytest.mark.parametrize(
    ("options", "deployed"),
    [
        ({}, {"a", "b"}),
        ({"recurse": True}, {"a", "b", "deep/c"}),
        ({"recurse": True, "exclude": "{a.yaml,deep/*}"}, {"b"}),
        ({"recurse": True, "include": "*c.yaml"}, {"deep/c"}),
    ],
)
def test_a_directory_is_read_once_into_its_destination(tmp_path, options, deployed):
    files = {f"apps/{name}.yaml": deployment(name) for name in ("a", "b", "deep/c")}
    result = loaded(tmp_path, {**files, "app.yaml": [application(path="apps", directory=options)]})
    assert names(result) == (["b"] if "exclude" in options else ["a", "b", "deep/c"])
    assert {name for name, namespace in namespaces(result).items() if namespace == "shop"} == deployed


def test_an_app_of_apps_may_deploy_its_own_folder(tmp_path):
    files = {
        "argo/root.yaml": [application("root", path="argo")],
        "argo/shop.yaml": [application(path="prod", kustomize={"replicas": [{"name": "web", "count": 4}]})],
        "base/kustomization.yaml": "resources: [web.yaml]",
        "base/web.yaml": deployment(),
        "prod/kustomization.yaml": "resources: [../base]",
        "dev/kustomization.yaml": "resources: [../base]",
    }
    result = loaded(tmp_path, files)
    assert [(each.unit.name, each.data["spec"]["replicas"]) for each in of_kind(result)] == [("prod", 4), ("dev", 1)]
    assert len(of_kind(result, "Application")) == 2


def test_a_local_chart_gets_its_files_inline_values_and_parameters(tmp_path):
    app = f"""
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {{name: shop}}
        spec:
          destination: {{namespace: store}}
          source:
            repoURL: {HERE}
            path: charts/web
            helm:
              valueFiles: [prod.yaml]
              values: |
                nodeSelector:
                  disk: ssd
              parameters:
                - name: replicaCount
                  value: "6"
        """
    result = loaded(tmp_path, {**chart(), "charts/web/prod.yaml": "nodeSelector:\n  pool: gpu\n", "app.yaml": app})
    (document,) = of_kind(result)
    assert (namespaces(result), document.unit.doubt, result.skipped) == ({"shop": "store"}, None, [])
    assert (document.data["spec"]["replicas"], place(document, "spec", "replicas")) == (6, "app.yaml:16")
    assert place(document, *POD, "nodeSelector", "pool") == "charts/web/prod.yaml:2"
    assert place(document, *POD, "nodeSelector", "disk") == "app.yaml:13"


def test_a_remote_chart_takes_its_values_from_a_second_source(tmp_path):
    remote = {"repoURL": "https://example.com/charts", "chart": "redis", "helm": {"valueFiles": ["$own/redis.yaml"]}}
    files = {
        "app.yaml": [application(sources=[remote, {"repoURL": HERE, "ref": "own"}])],
        "redis.yaml": "global:\n  tolerations: [{key: a}]\nmaster:\n  nodeSelector:\n    pool: cache\n",
    }
    result = loaded(tmp_path, files)
    master = result.documents[1]
    assert master.data["spec"] == {"nodeSelector": {"pool": "cache"}, "tolerations": [{"key": "a"}]}
    assert (master.kind, place(master, "spec", "nodeSelector", "pool")) == ("Application", "redis.yaml:5")
    assert list(reasons(result)) == ["app.yaml"]


def test_another_repository_with_one_path_in_common_is_not_taken_for_this_one(tmp_path):
    others = [application(name, repoURL="git@example.com:team/secrets.git", path=name) for name in ("apps", "b", "c")]
    result = loaded(tmp_path, {"argo.yaml": others, "apps/web.yaml": deployment()})
    assert (namespaces(result), len(result.skipped)) == ({"web": None}, 3)


def test_a_plugin_is_not_run(tmp_path):
    result = loaded(tmp_path, {"app.yaml": [application(path="apps", plugin={})], "apps/web.yaml": deployment()})
    assert "plugin" in reasons(result)["app.yaml"]


@pytest.mark.parametrize(
    ("generator", "name", "path"),
    [
        ({"list": {"elements": [{"app": "a"}, {"app": "b"}]}}, "{{app}}", "apps/{{ .app }}"),
        (
            {"git": {"repoURL": HERE, "directories": [{"path": "apps/*"}, {"path": "apps/c", "exclude": True}]}},
            "{{path.basename}}",
            "{{.path.path}}",
        ),
        ({"git": {"repoURL": HERE, "files": [{"path": "apps/**/app.json"}]}}, "{{ team.name }}", "{{path}}"),
        (
            {"matrix": {"generators": [{"list": {"elements": [{"x": "a"}, {"x": "b"}]}}, {"clusters": {}}]}},
            "{{x}}",
            "apps/{{x}}",
        ),
    ],
)
def test_an_application_set_is_expanded(tmp_path, generator, name, path):
    files = {f"apps/{each}/web.yaml": deployment(each) for each in "abc"}
    files |= {f"apps/{each}/app.json": f'{{"team": {{"name": "{each}"}}}}' for each in "ab"}
    result = loaded(tmp_path, {**files, "set.yaml": [application_set(generator, name, path=path)]})
    assert (namespaces(result), result.skipped) == ({"a": "a", "b": "b", "c": None}, [])


def test_a_path_that_only_a_live_system_knows_is_listed(tmp_path):
    files = {"set.yaml": [application_set({"clusters": {}}, "x", path="apps/{{name}}")], "apps/a/w.yaml": deployment()}
    result = loaded(tmp_path, files)
    assert "is not known" in reasons(result)["set.yaml"]
    assert pod(of_kind(result)[0])["containers"]


def test_several_destinations_are_a_sign_of_several_clusters(tmp_path):
    files = {"argo.yaml": [application("a", path="a"), application("b", "edge", path="a")], "a/w.yaml": deployment()}
    assert loaded(tmp_path, files).several_clusters == ["the entry points deploy to edge and in-cluster"]


def parameters(**stated):
    return [{"name": name, "value": value} for name, value in stated.items()]


def test_parameters_with_indexes_build_a_list_for_a_chart_that_is_not_at_hand(tmp_path):
    stated = {"db.nodeSelector.pool": "db", "db.tolerations[0].key": "db", "db.tolerations[1].operator": "Exists"}
    helm = {"values": "db: {tolerations: [{effect: NoSchedule}]}", "parameters": parameters(**stated)}
    result = loaded(tmp_path, {"app.yaml": [application(chart="redis", helm=helm)]})
    (document,) = (each for each in result.documents if each.api_version == "podfit/values")
    assert document.data["spec"]["tolerations"] == [{"effect": "NoSchedule", "key": "db"}, {"operator": "Exists"}]
    assert document.ref.child("spec", "tolerations", 1, "operator").span().text.strip() == '"value": "Exists"'


def test_a_parameter_with_an_index_replaces_the_charts_default_list_as_helm_does(tmp_path):
    files = {
        **chart(),
        "charts/web/values.yaml": "tolerations: [{key: a, value: b}, {key: c}]\nargs: [x]",
        "charts/web/templates/deployment.yaml": deployment(
            pod="tolerations: {{ toJson .Values.tolerations }}\nargs: {{ toJson .Values.args }}"
        ),
    }
    stated = {"tolerations[0].key": "own", "args": "{1,b}"}
    files["app.yaml"] = [application(path="charts/web", helm={"parameters": parameters(**stated)})]
    (document,) = of_kind(loaded(tmp_path, files))
    assert (pod(document)["tolerations"], pod(document)["args"]) == ([{"key": "own"}], [1, "b"])
    assert place(document, *POD, "tolerations", 0, "key").startswith("app.yaml:")


GPU = "nodeSelector: {pool: gpu}"


def pools(result):
    return {each.data["metadata"]["name"]: pod(each).get("nodeSelector", {}).get("pool") for each in of_kind(result)}


def with_set(tmp_path, generator, files=(), **spec):
    helm = {"valuesObject": {"nodeSelector": {"pool": "{{ .pool }}"}}}
    stated = application_set(generator, "{{ .name }}", path="charts/web", helm=helm)
    stated["spec"] |= {"goTemplate": True, **spec}
    return loaded(tmp_path, {**chart(), "set.yaml": [stated], **dict(files)})


def elements(*names, **fields):
    return {"list": {"elements": [{"name": name, "pool": "general", **fields} for name in names]}}


@pytest.mark.parametrize(
    ("generator", "expected"),
    [
        ({**elements("a", "b"), "selector": {"matchLabels": {"name": "a"}}}, {"a": "general"}),
        (
            {
                **elements("a", "b"),
                "selector": {"matchExpressions": [{"key": "name", "operator": "NotIn", "values": ["a"]}]},
            },
            {"b": "general"},
        ),
        (
            {"merge": {"mergeKeys": ["name"], "generators": [elements("a", "b"), elements("b", "c", pool="gpu")]}},
            {"a": "general", "b": "gpu"},
        ),
        (
            {"git": {"repoURL": HERE, "files": [{"path": "envs/*.json"}, {"path": "envs/b.json", "exclude": True}]}},
            {"a": "x"},
        ),
        (
            {
                "matrix": {
                    "generators": [
                        {"list": {"elements": [{"all": [{"name": "m", "pool": "p"}]}]}},
                        {"list": {"elementsYaml": "{{ .all | toJson }}"}},
                    ]
                }
            },
            {"m": "p"},
        ),
        (
            {
                "list": {
                    **elements("a")["list"],
                    "template": {"metadata": {"name": "{{ normalize `A_b` }}"}, "spec": {"source": {"path": ""}}},
                }
            },
            {"a-b": "general"},
        ),
    ],
)
def test_generators_as_argo_cd_has_them(tmp_path, generator, expected):
    files = {"envs/a.json": '[{"name": "a", "pool": "x"}]', "envs/b.json": '{"name": "b", "pool": "y"}'}
    assert pools(with_set(tmp_path, generator, files)) == expected


def test_a_template_patch_is_run_or_makes_the_result_provisional(tmp_path):
    text = "{{- if .big }}\nspec: {source: {helm: {valuesObject: {nodeSelector: {pool: gpu}}}}}\n{{- end }}\n"
    both = {"list": {"elements": [{"name": "a", "pool": "x", "big": True}, {"name": "b", "pool": "x"}]}}
    result = with_set(tmp_path, both, templatePatch=text)
    assert (pools(result), {each.unit.doubt for each in of_kind(result)}) == ({"a": "gpu", "b": "x"}, {None})
    live = with_set(tmp_path, {"matrix": {"generators": [elements("a"), {"clusters": {}}]}}, templatePatch=text)
    assert "templatePatch" in of_kind(live)[0].unit.doubt.reason


def test_value_files_are_globbed_and_a_missing_one_is_a_finding(tmp_path):
    files = {**chart(), "charts/web/p/1.yaml": GPU, "charts/web/p/2.yaml": "nodeSelector: {pool: two}"}

    def with_files(*value_files, **source):
        return loaded(
            tmp_path,
            {**files, "app.yaml": [application(path="charts/web", helm={"valueFiles": list(value_files)}, **source)]},
        )

    assert pools(with_files("p/*.yaml")) == {"shop": "two"}
    assert pools(with_files("p/*.yaml", "p/1.yaml")) == {"shop": "gpu"}
    (missing,) = with_files("p/3.yaml").unreadable
    assert (missing.message, missing.doubts) == ("app.yaml needs charts/web/p/3.yaml, which does not exist", ())
    assert with_files("p/3.yaml", targetRevision="v1").unreadable[0].doubts


def test_the_hydrator_and_a_source_override(tmp_path):
    stated = application(path="charts/web")
    stated["spec"]["sourceHydrator"] = {"drySource": stated["spec"].pop("source")}
    override = "helm:\n  parameters:\n    - {name: nodeSelector.pool, value: $ARGOCD_APP_NAME}\n"
    result = loaded(tmp_path, {**chart(), "app.yaml": [stated], "charts/web/.argocd-source-shop.yaml": override})
    assert (pools(result), result.skipped) == ({"shop": "shop"}, [])
    assert place(of_kind(result)[0], *POD, "nodeSelector", "pool") == "charts/web/.argocd-source-shop.yaml:3"


def test_what_argo_cd_renders_but_does_not_apply(tmp_path):
    hooked = deployment("hook").replace("metadata:\n", "metadata:\n  annotations: {argocd.argoproj.io/hook: Skip}\n", 1)
    files = {
        "a/web.yaml": deployment(),
        "a/hook.yaml": hooked,
        "a/skip.yaml": "# +argocd:skip-file-rendering\n" + deployment("skip"),
        "b/kustomization.yaml": "resources: [web.yaml]",
        "b/web.yaml": deployment(pod=GPU),
        "app.yaml": [
            application(
                sources=[
                    {"repoURL": HERE, "path": "a"},
                    {"repoURL": HERE, "path": "b", "directory": {"recurse": False}},
                ]
            )
        ],
    }
    assert pools(loaded(tmp_path, files)) == {"web": "gpu"}
