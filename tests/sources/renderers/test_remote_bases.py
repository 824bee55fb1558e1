import pytest

from podfit.sources.remote.addresses import base_addresses
from podfit.sources.remote.store import Store
from tests.sources.renderers.support import POD, deployment, loaded, names, of_kind, patch, place, pod, reasons
from tests.support.repository import write

pytestmark = pytest.mark.usefixtures("renderers")

BASE = "https://example.test/team/proxy//deploy?ref=v1"


def overlay(fields):
    return {"kustomization.yaml": f"resources:\n  - own.yaml\n  - {BASE}\n{fields}", "own.yaml": deployment("own")}


@pytest.fixture
def fetched(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PODFIT_STORE_DIR", str(tmp_path_factory.mktemp("store")))

    def add(files):
        store = Store()
        with store.draft() as draft:
            write(draft, files)
            store.add(base_addresses(BASE)[0], draft, "v1")

    return add


@pytest.mark.parametrize(
    "fields",
    [
        "replicas: [{name: far, count: 2}]",
        "replacements: [{source: {kind: Deployment, name: far}, targets: [{select: {name: own}}]}]",
    ],
)
def test_a_change_to_a_base_that_is_not_downloaded_costs_nothing_else(tmp_path, fetched, fields):
    result = loaded(tmp_path, overlay(fields))
    assert names(result) == ["own"]
    assert [(each.at.span().line, each.remedy.key) for each in result.skipped] == [(3, "not-fetched")]


def test_what_a_patch_says_of_such_a_base_is_read(tmp_path, fetched):
    operations = "- {op: add, path: /spec/template/spec/tolerations/-, value: {key: gpu}}"
    fields = f"patches: [{{path: p.yaml}}, {{target: {{kind: Deployment, name: far}}, patch: '{operations}'}}]"
    result = loaded(tmp_path, {**overlay(fields), "p.yaml": patch("far") + "---\n" + patch("own", "general")})
    own, far = result.documents
    assert (pod(own)["nodeSelector"], own.unit.doubt) == ({"pool": "general"}, None)
    assert far.data["spec"] == {
        "nodeSelector": {"pool": "gpu"},
        "tolerations": [{"key": "gpu"}],
        "runsAs": "Deployment",
    }
    assert (place(far, "spec", "nodeSelector", "pool"), bool(far.unit.doubt)) == ("p.yaml:9", True)


def test_a_downloaded_base_is_built_and_findings_stay_in_the_repository(tmp_path, fetched):
    fetched(
        {
            "deploy/kustomization.yaml": "resources: [../base]\npatches: [{path: p.yaml}]",
            "deploy/p.yaml": deployment("far", "priorityClassName: high"),
            "base/kustomization.yaml": "resources: [far.yaml]",
            "base/far.yaml": deployment("far"),
        }
    )
    result = loaded(tmp_path, {**overlay("patches: [{path: p.yaml}]"), "p.yaml": patch("far")})
    _, far = sorted(of_kind(result), key=lambda each: "nodeSelector" in pod(each))
    assert (result.skipped, far.unit.doubt, pod(far)["priorityClassName"]) == ([], None, "high")
    assert place(far, *POD, "nodeSelector", "pool") == "p.yaml:9"
    assert {place(far, *POD, key) for key in ("priorityClassName", "containers")} == {"kustomization.yaml:3"}


def test_a_downloaded_base_reads_nothing_outside_itself(tmp_path, fetched):
    fetched({"deploy/kustomization.yaml": f"resources: [{tmp_path}/own.yaml]"})
    result = loaded(tmp_path, overlay(""))
    assert (result.unreadable, "outside" in reasons(result)["kustomization.yaml"]) == ([], True)
