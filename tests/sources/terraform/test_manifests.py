import pytest

from podfit.model.verdict import Unknown
from tests.sources.terraform.support import load, place
from tests.support.analysis import results_of


def test_a_heredoc_keeps_its_lines_and_all_that_resolves(tmp_path):
    code = """
    locals { zones = yamlencode(["a", "b"]) }
    resource "kubectl_manifest" "pool" {
      yaml_body = <<-YAML
        apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata:
          name: ${lower("WEB")}
        spec:
          zones:
            ${indent(4, local.zones)}
          role: ${module.eks.role}
          weight: 5
      YAML
    }
    """
    (document,) = load(tmp_path, code).documents
    assert document.data["metadata"] == {"name": "web"}
    assert document.data["spec"] == {"zones": ["a", "b"], "role": Unknown("${module.eks.role}"), "weight": 5}
    span = document.ref.child("spec", "weight").span()
    assert (span.line, span.column, span.end_column, span.text) == (12, 7, 16, "      weight: 5")


def test_objects_templates_and_files(tmp_path):
    code = """
    resource "kubernetes_manifest" "a" {
      manifest = {
        apiVersion = "v1"
        kind       = "Namespace"
        metadata   = { name = "a", uid = data.x.y.z }
      }
    }
    resource "kubectl_manifest" "b" {
      yaml_body = yamlencode({ apiVersion = "v1", kind = "Namespace", metadata = { name = "b", uid = var.x } })
    }
    resource "kubectl_manifest" "c" {
      yaml_body = templatefile("c.tftpl", { name = "c", uid = var.x })
    }
    resource "kubernetes_manifest" "d" {
      for_each = fileset(path.module, "*.yaml")
      manifest = yamldecode(file(each.value))
    }
    """
    head = "apiVersion: v1\nkind: Namespace\nmetadata:\n"
    files = {"main.tf": code, "c.tftpl": head + "  name: ${name}\n  uid: ${uid}\n", "d.yaml": head + "  name: d\n"}
    loaded = load(tmp_path, files)
    assert {
        each.data["metadata"]["name"]: place(each.ref.child("metadata", "name"))[:2] for each in loaded.documents
    } == {
        "a": ("main.tf", 5),
        "b": ("main.tf", 9),
        "c": ("c.tftpl", 4),
        "d": ("d.yaml", 4),
    }
    assert loaded.skipped == []


def test_a_manifest_that_does_not_resolve_is_listed_with_what_it_may_hide(tmp_path):
    code = """
    resource "kubectl_manifest" "pool" {
      yaml_body = <<-YAML
        apiVersion: karpenter.sh/v1
        kind: NodePool
        ${var.rest}
        spec: {}
      YAML
    }
    resource "kubectl_manifest" "gateway_crds" {
      count     = 2
      yaml_body = data.http.crds[count.index].body
    }
    """
    loaded = load(tmp_path, code)
    assert (loaded.documents, loaded.unreadable) == ([], [])
    assert [(each.hides_nodes, each.hides_objects) for each in loaded.skipped] == [(True, True), (False, True)]


def test_broken_yaml_is_reported_at_its_line(tmp_path):
    code = 'resource "kubectl_manifest" "a" {\nyaml_body = <<Y\napiVersion: v1\nkind: Pod\na: b: c\nY\n}\n'
    (finding,) = load(tmp_path, code).unreadable
    assert place(finding.at) == ("main.tf", 5, "a: b: c")


def test_a_server_side_patch_is_not_a_workload(tmp_path):
    code = """
    resource "kubectl_manifest" "switch_off" {
      server_side_apply = true
      yaml_body = yamlencode({
        apiVersion = "apps/v1"
        kind       = "DaemonSet"
        metadata   = { name = "proxy" }
        spec       = { template = { spec = { nodeSelector = { nowhere = "true" } } } }
      })
    }
    """
    assert load(tmp_path, code).documents == []
    assert len(load(tmp_path, code.replace("server_side_apply = true", "")).documents) == 1


@pytest.mark.parametrize(("resource", "level"), [("kubectl_manifest", "warning"), ("kubernetes_manifest", "error")])
def test_a_stray_field_is_an_error_only_where_the_provider_is_strict(resource, level):
    pod = (
        '{ apiVersion = "v1", kind = "Pod", metadata = { name = "a" }, spec = { containers = [], nodeSelectors = {} } }'
    )
    body = f"yaml_body = yamlencode({pod})" if resource == "kubectl_manifest" else f"manifest = {pod}"
    (result,) = results_of({"main.tf": f'resource "{resource}" "a" {{\n{body}\n}}'}, "invalid-object")
    assert str(result.severity) == level
