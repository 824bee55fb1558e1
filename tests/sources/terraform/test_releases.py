"""`helm_release`."""

import pytest

from podfit.model.verdict import Unknown
from podfit.sources.renderers.helm.values import merged
from tests.sources.terraform.support import CLUSTER, findings, load, place
from tests.sources.terraform.test_plan import resource, show
from tests.support.analysis import graph_of


def release(body, chart='repository = "https://charts.example.test"\nchart = "shop"\nversion = "1.2.3"'):
    return f'resource "helm_release" "shop" {{\nname = "shop"\n{chart}\n{body}\n}}\n'


def only_job(folder, files):
    (job,) = load(folder, files).jobs
    return job


def values_of(job):
    return merged(job.values).data


def test_values_merge_in_order_and_each_field_points_at_its_own_line(tmp_path):
    body = """
    values = concat([file("base.yaml"), templatefile("${path.module}/more.yaml", { lane = "web", spot = true })], [
      yamlencode({
        replicas = 3
        serviceAccount = { roleArn = aws_iam_role.shop.arn }
      }),
      false ? "never: 1" : "",
    ])
    set {
      name  = "nodeSelector.example\\\\.test/tier"
      value = 2
      type  = "string"
    }
    dynamic "set" {
      for_each = { "pdb.enabled" = "true" }
      content {
        name  = set.key
        value = set.value
      }
    }
    """
    more = "nodeSelector:\n  lane: ${lane}\n%{ if spot ~}\n  capacity: spot\n%{ endif ~}\n"
    job = only_job(tmp_path, {"main.tf": release(body), "base.yaml": "replicas: 1\nimage: a\n", "more.yaml": more})
    values, root = values_of(job), merged(job.values).ref
    assert isinstance(values.pop("serviceAccount")["roleArn"], Unknown)
    selector = {"lane": "web", "capacity": "spot", "example.test/tier": "2"}
    assert values == {"replicas": 3, "image": "a", "nodeSelector": selector, "pdb": {"enabled": True}}
    assert place(root.child("image")) == ("base.yaml", 2, "image: a")
    assert place(root.child("nodeSelector", "capacity")) == ("more.yaml", 4, "capacity: spot")
    assert place(root.child("replicas"))[2] == "replicas = 3"
    assert place(root.child("nodeSelector", "example.test/tier"))[2] == "value = 2"
    assert (str(job.source), job.namespace, job.doubt) == (
        "https://charts.example.test/shop 1.2.3",
        "default",
        None,
    )
    assert job.uses == (str(tmp_path / "base.yaml"), str(tmp_path / "more.yaml"))


def test_settings_as_lists(tmp_path):
    body = """
    set           = [{ name = "tolerations[0].key", value = "gpu" }, { name = "replicas", value = "2" }]
    set_list      = [{ name = "zones", value = ["a", "b"] }]
    set_sensitive = [{ name = "password", value = "s3cret" }]
    """
    values = values_of(only_job(tmp_path, release(body)))
    assert "s3cret" not in repr(values.pop("password"))
    assert values == {"tolerations": [{"key": "gpu"}], "replicas": 2, "zones": ["a", "b"]}


@pytest.mark.parametrize(
    "body",
    [
        "values = [data.local_file.more.content]",
        'values = [file("absent.yaml")]',
        "values = [yamlencode({ autoscaling = { enabled = var.unset } })]",
        "values = [<<-T\n  a: 1\n  %{ if var.unset }\n  b: 2\n  %{ endif }\nT\n]",
        "set = var.unset",
        "count = var.unset",
        'postrender { binary_path = "x" }',
    ],
)
def test_a_release_that_may_differ_has_a_doubt(tmp_path, body):
    assert "helm_release.shop" in only_job(tmp_path, release(body)).doubt.reason


@pytest.mark.parametrize(
    ("chart", "address"),
    [
        ('repository = "oci://registry.test/charts"\nchart = "shop"', "oci://registry.test/charts/shop"),
        ('chart = "oci://registry.test/charts/shop"', "oci://registry.test/charts/shop"),
        ('chart = "alias/shop"', "None"),
        ('chart = "../outside"', "None"),
    ],
)
def test_where_the_chart_comes_from(tmp_path, chart, address):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/Chart.yaml").touch()
    job = only_job(tmp_path / "repo", release("", chart))
    assert (str(job.source), job.path) == (address, "")


def test_a_release_is_judged_by_its_values_while_its_chart_is_not_at_hand():
    files = {"main.tf": CLUSTER + release('values = [yamlencode({\nnodeSelector = { lane = "wbe" }\n})]')}
    assert findings(files, "unsatisfiable-affinity") == [("warning", "main.tf", 'nodeSelector = { lane = "wbe" }')]


@pytest.mark.usefixtures("renderers")
def test_a_local_chart_is_rendered_with_the_values_that_a_module_passes_on():
    deployment = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: shop}
    spec:
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          nodeSelector: {{ toJson .Values.nodeSelector }}
          containers: [{name: shop, image: shop}]
    """
    files = {
        "main.tf": CLUSTER + 'module "shop" {\nsource = "./shop"\nlane = "wbe"\n}',
        "shop/main.tf": 'variable "lane" {}\n'
        + release("values = [yamlencode({ nodeSelector = { lane = var.lane } })]", 'chart = "${path.module}/chart"'),
        "shop/chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
        "shop/chart/values.yaml": "nodeSelector: {}",
        "shop/chart/templates/deployment.yaml": deployment,
    }
    assert findings(files, "unsatisfiable-affinity") == [("error", "main.tf", 'lane = "wbe"')]
    assert len(graph_of(files).workloads) == 1


def test_a_release_in_a_plan_is_judged():
    values = {"name": "shop", "chart": "shop", "values": ["nodeSelector: {lane: wbe}"], "set": []}
    files = {"main.tf": CLUSTER, "plan.json": show([resource("helm_release", "shop", values)])}
    assert [each[:2] for each in findings(files, "unsatisfiable-affinity")] == [("warning", "plan.json")]


def test_encoded_values_keep_what_is_known_beside_what_is_not(tmp_path):
    values = 'yamlencode({\nrole = aws_iam_role.shop.arn\nnodeSelector = { lane = "web" }\n})'
    job = only_job(tmp_path, release(f"for_each = {{ a = {{ values = [{values}] }} }}\nvalues = each.value.values"))
    assert (values_of(job)["nodeSelector"], type(values_of(job)["role"])) == ({"lane": "web"}, Unknown)
    assert place(merged(job.values).ref.child("nodeSelector"))[2] == 'nodeSelector = { lane = "web" }'
