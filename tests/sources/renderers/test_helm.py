import json

import pytest

from podfit.model.settings import ClusterSettings
from tests.sources.renderers.support import POD, chart, deployment, loaded, names, place, reasons
from tests.support.repository import write

pytestmark = pytest.mark.usefixtures("renderers")

REMOTE = "dependencies: [{name: redis, version: 1.0.0, repository: '%s', condition: redis.enabled}]"


def test_a_chart_with_only_its_defaults_has_a_doubt(tmp_path):
    result = loaded(tmp_path, chart())
    (document,) = result.documents
    assert (document.unit.name, document.unit.rendered, result.skipped) == ("charts/web", True, [])
    assert "defaults" in document.unit.doubt.reason


def test_a_field_is_located_in_the_values_that_set_it_or_else_the_template(tmp_path):
    files = {**chart(), "prod.yaml": "resources:\n  requests:\n    memory: 1Gi\nnodeSelector:\n  pool: gpu\n"}
    cluster = ClusterSettings(helm_values={tmp_path / "charts/web": (tmp_path / "prod.yaml",)})
    result = loaded(tmp_path, files, cluster=cluster)
    (document,) = result.documents
    requests = (*POD, "containers", 0, "resources", "requests")
    assert (document.unit.doubt, result.skipped) == (None, [])
    assert place(document, *POD, "nodeSelector", "pool") == "prod.yaml:5"
    assert place(document, *requests, "memory") == "prod.yaml:3"
    assert place(document, *requests, "cpu") == "charts/web/values.yaml:4"
    assert place(document, "spec", "replicas") == "charts/web/values.yaml:1"
    assert place(document, *POD, "priorityClassName") == "charts/web/templates/deployment.yaml:12"
    assert place(document, *POD, "tolerations") == "charts/web/templates/deployment.yaml:11"
    assert document.ref.origin.literal((*POD, "priorityClassName")) is None


def test_values_that_a_helper_copies_are_found(tmp_path):
    files = {
        **chart(),
        "charts/web/values.yaml": "worker:\n  nodeSelector:\n    pool: gpu\n",
        "charts/web/templates/_pod.tpl": '{{- define "pod" }}nodeSelector: {{ toJson .nodeSelector }}{{ end }}',
        "charts/web/templates/deployment.yaml": deployment(pod='{{ include "pod" .Values.worker }}'),
    }
    (document,) = loaded(tmp_path, files).documents
    assert place(document, *POD, "nodeSelector", "pool") == "charts/web/values.yaml:3"


def test_a_local_dependency_is_rendered_with_its_parent_and_not_alone(tmp_path):
    files = {
        **chart(),
        "charts/all/Chart.yaml": "apiVersion: v2\nname: all\nversion: 1.0.0\ndependencies:\n"
        "  - {name: web, alias: front, version: 1.0.0, repository: 'file://../web'}",
        "charts/all/values.yaml": "front:\n  nodeSelector:\n    pool: edge\n",
        "charts/lib/Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library",
    }
    result = loaded(tmp_path, files)
    (document,) = result.documents
    assert (document.unit.name, result.skipped) == ("charts/all", [])
    assert place(document, *POD, "nodeSelector", "pool") == "charts/all/values.yaml:3"
    assert place(document, "spec", "replicas") == "charts/web/values.yaml:1"
    assert place(document, *POD, "priorityClassName") == "charts/web/templates/deployment.yaml:12"


def test_of_a_remote_dependency_the_values_are_read(tmp_path):
    files = chart(extra=REMOTE % "https://example.com/charts")
    files["charts/web/values.yaml"] += "redis:\n  nodeSelector: {pool: cache}\n"
    files["charts/web/templates/deployment.yaml"] = deployment("own")
    result = loaded(tmp_path, files)
    assert [each.data["metadata"]["name"] for each in result.documents] == ["own", "web.redis"]
    assert "dependency https://example.com/charts/redis" in reasons(result)["charts/web/Chart.yaml"]


def test_a_dependency_that_is_off_hides_nothing(tmp_path):
    files = chart(extra=REMOTE % "oci://example.com/charts")
    files["charts/web/values.yaml"] += "redis: {enabled: false}"
    assert loaded(tmp_path, files).skipped == []


def test_a_template_that_lacks_a_value_is_listed_with_helms_message_and_the_rest_is_rendered(tmp_path):
    result = loaded(tmp_path, {**chart(), "charts/web/templates/x.yaml": '{{ required "give a host" .Values.host }}'})
    assert (names(result), result.unreadable) == (["web"], [])
    assert "give a host" in reasons(result)["charts/web/templates/x.yaml"]


def test_a_chart_cannot_read_through_a_link(tmp_path):
    write(tmp_path, {"secret": "leaked", **chart("repo/web")})
    (tmp_path / "repo/web/data").symlink_to("../../secret")
    assert "leaves the repository" in reasons(loaded(tmp_path / "repo", {}))["web/Chart.yaml"]


def test_a_template_given_alone_stands_for_its_chart(tmp_path):
    assert names(loaded(tmp_path, chart(), "charts/web/templates/deployment.yaml")) == ["web"]


def test_without_helm_a_chart_is_unchecked(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = loaded(tmp_path, chart())
    assert [each.api_version for each in result.documents] == ["podfit/values"]
    assert "helm is not on PATH" in reasons(result)["charts/web/Chart.yaml"]


def test_values_that_fill_helms_read_buffer_exactly_are_not_lost(tmp_path):
    values = {"replicaCount": 7, "padding": ""}
    values["padding"] = "x" * (4096 - len(json.dumps(values)))
    cluster = ClusterSettings(helm_values={tmp_path / "charts/web": (tmp_path / "prod.yaml",)})
    (document,) = loaded(tmp_path, {**chart(), "prod.yaml": json.dumps(values)}, cluster=cluster).documents
    assert document.data["spec"]["replicas"] == 7
