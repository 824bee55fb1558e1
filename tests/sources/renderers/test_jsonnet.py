import json

import pytest

from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.sources import limits
from tests.sources.renderers.support import POD, chart, loaded, names, of_kind, place, pod, reasons
from tests.sources.renderers.test_argo import application
from tests.support.repository import write

LIBRARY = """\
function(name, pool) {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: name },
  spec: { template: { spec: {
    nodeSelector: { pool: pool },
    priorityClassName: 'high',
  } } },
}
"""


def program(body, folder="."):
    return {"lib/app.libsonnet": LIBRARY, f"{folder}/main.jsonnet": f"local app = import 'app.libsonnet';\n{body}\n"}


def test_objects_are_found_at_any_depth_and_traced_to_their_lines(tmp_path):
    body = "{\n  a: [app('web', 'general')],\n  b: { list: import 'part.jsonnet' },\n"
    body += "  c: std.manifestYamlDoc(app('text', 'x')),\n}"
    part = "{ kind: 'List', apiVersion: 'v1', items: [\n  (import 'app.libsonnet')('db', 'gpu'),\n] }"
    result = loaded(tmp_path, {**program(body), "part.jsonnet": part, "dashboard.jsonnet": "{ panels: error 'no' }"})
    assert (names(result), result.skipped) == (["db", "text", "web"], [])
    web, db, _ = of_kind(result)
    assert place(web, *POD, "nodeSelector", "pool") == "main.jsonnet:3"
    assert place(db, *POD, "nodeSelector", "pool") == "part.jsonnet:2"
    assert place(db, *POD, "priorityClassName") == "lib/app.libsonnet:7"


def test_a_variable_without_a_value_is_unknown(tmp_path):
    files = program("function(name) app(name, std.extVar('POOL'))")
    (web,) = loaded(tmp_path, files, cluster=ClusterSettings(variables={"name": "web"})).documents
    assert (pod(web)["nodeSelector"], "POOL" in web.unit.doubt.reason) == ({"pool": Unknown("$(POOL)")}, True)
    (web,) = loaded(tmp_path, files, cluster=ClusterSettings(variables={"name": "web", "POOL": "gpu"})).documents
    assert (pod(web)["nodeSelector"], web.unit.doubt) == ({"pool": "gpu"}, None)


def test_tanka_environments(tmp_path, renderers):
    def spec(server):
        stated = {"namespace": "shop", "apiServer": server}
        return json.dumps({"apiVersion": "tanka.dev/v1alpha1", "kind": "Environment", "spec": stated})

    helm = (
        "std.native('helmTemplate')('site', '../../charts/web', {calledFrom: std.thisFile, values: {replicaCount: 7}})"
    )
    files = {
        **chart(),
        **program("app('web', (import 'tk').env.spec.apiServer)", "environments/east"),
        **program(helm, "environments/west"),
        "jsonnetfile.json": "{}",
        "environments/east/spec.json": spec("east"),
        "environments/west/spec.json": spec("west"),
    }
    web, site = of_kind(result := loaded(tmp_path, files))
    assert (web.data["metadata"], pod(web)["nodeSelector"]) == ({"name": "web", "namespace": "shop"}, {"pool": "east"})
    assert (site.data["spec"]["replicas"], bool(site.unit.doubt)) == (7, True)
    assert result.several_clusters == ["the entry points deploy to east and west"]


def test_an_eksctl_file_defines_a_cluster(tmp_path):
    text = "{ apiVersion: 'eksctl.io/v1alpha5', kind: 'ClusterConfig', nodeGroups: [{ name: n } for n in ['a', 'b']] }"
    (config,) = loaded(tmp_path, {"eksctl/east.jsonnet": text}).documents
    assert (len(config.data["nodeGroups"]), config.unit.rendered) == (2, False)


def test_argo_cd_gives_its_arguments_and_libraries(tmp_path):
    options = {"libs": ["shared"], "extVars": [{"name": "pool", "value": "gpu"}]}
    options["tlas"] = [{"name": "n", "value": "1 + 1", "code": True}]
    files = {
        "shared/app.libsonnet": LIBRARY,
        "apps/web.jsonnet": "function(n) (import 'app.libsonnet')('web' + n, std.extVar('pool'))",
        "app.yaml": [application(path="apps", directory={"jsonnet": options})],
    }
    (web,) = of_kind(loaded(tmp_path, files))
    assert (web.data["metadata"], web.unit.doubt) == ({"name": "web2", "namespace": "shop"}, None)


@pytest.mark.parametrize("reference", ["../outside.txt", "ABSOLUTE", "link.txt", ".git/config"])
def test_imports_stay_in_the_repository(tmp_path, reference):
    (tmp_path / "outside.txt").write_text("leaked")
    write(root := tmp_path / "repository", {".git/config": "leaked"})
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    path = reference.replace("ABSOLUTE", str(tmp_path / "outside.txt"))
    result = loaded(root, program(f"app('web', importstr '{path}')"))
    assert (result.documents, "not in the repository" in reasons(result)["main.jsonnet"]) == ([], True)


def test_bad_input_is_reported_with_its_line(tmp_path, monkeypatch):
    (finding,) = loaded(tmp_path, program("[\n  app('a', 'b') app,\n]")).unreadable
    assert (finding.at.span().file, finding.at.span().line) == ("main.jsonnet", 3)
    assert "no pool (main.jsonnet:2)" in reasons(loaded(tmp_path, program("app('a', error 'no pool')")))["main.jsonnet"]
    monkeypatch.setattr(limits, "RENDER_SECONDS", 0.3)
    endless = program("local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); app('a', f(60))")
    assert "did not finish" in reasons(loaded(tmp_path, endless))["main.jsonnet"]
