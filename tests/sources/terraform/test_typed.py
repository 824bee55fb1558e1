"""The Kubernetes provider's typed resources."""

import pytest

from podfit.model.verdict import Unknown
from podfit.sources.terraform.plan import load_plan
from tests.sources.terraform.support import CLUSTER, findings, load
from tests.sources.terraform.test_plan import resource, show
from tests.support.analysis import results_of

POD = """
toleration {
  key                = "gpu"
  value              = true
  effect             = "NoExecute"
  toleration_seconds = "30"
}
affinity {
  node_affinity {
    required_during_scheduling_ignored_during_execution {
      node_selector_term {
        match_expressions {
          key      = "lane"
          operator = "In"
          values   = ["web", 1]
        }
      }
    }
  }
  pod_anti_affinity {
    required_during_scheduling_ignored_during_execution {
      topology_key = "kubernetes.io/hostname"
      label_selector { match_labels = { app_name = "shop" } }
    }
  }
}
topology_spread_constraint { topology_key = "kubernetes.io/hostname" }
"""


def deployment(pod="", spec="", head=""):
    return f"""
resource "kubernetes_namespace_v1" "shop" {{
  metadata {{ name = "shop" }}
}}
resource "kubernetes_deployment_v1" "shop" {{
  {head}
  wait_for_rollout = false
  metadata {{
    name      = "shop"
    namespace = kubernetes_namespace_v1.shop.metadata[0].name
  }}
  spec {{
    {spec}
    selector {{ match_labels = {{ app_name = "shop" }} }}
    template {{
      metadata {{ labels = {{ app_name = "shop" }} }}
      spec {{
        {pod}
        container {{
          name  = "shop"
          image = aws_ecr_repository.shop.repository_url
          resources {{ limits = {{ cpu = 0.5, memory = "1Gi" }} }}
          port {{ container_port = "80" }}
          readiness_probe {{
            http_get {{ port = 80 }}
          }}
        }}
      }}
    }}
  }}
}}
"""


def test_a_deployment_becomes_its_manifest(tmp_path):
    namespace, document = load(tmp_path, deployment(POD, 'replicas = "2"')).documents
    assert namespace.data == {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    assert (document.data["metadata"], document.data["spec"]["replicas"]) == ({"name": "shop", "namespace": "shop"}, 2)
    term = {"matchExpressions": [{"key": "lane", "operator": "In", "values": ["web", "1"]}]}
    apart = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app_name": "shop"}}}
    assert document.data["spec"]["template"]["spec"] == {
        "tolerations": [{"key": "gpu", "value": "true", "effect": "NoExecute", "tolerationSeconds": 30}],
        "affinity": {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}},
            "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]},
        },
        "topologySpreadConstraints": [
            {"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        ],
        "containers": [
            {
                "name": "shop",
                "image": Unknown("aws_ecr_repository.shop.repository_url"),
                "resources": {"limits": {"cpu": "0.5", "memory": "1Gi"}},
                "ports": [{"containerPort": 80}],
                "readinessProbe": {"httpGet": {"port": 80}},
            }
        ],
    }


def test_the_other_kinds_are_valid_and_work_together():
    code = """
    resource "kubernetes_pod_disruption_budget_v1" "shop" {
      metadata {
        name      = "shop"
        namespace = kubernetes_namespace_v1.shop.id
      }
      spec {
        min_available = "1"
        selector { match_labels = kubernetes_deployment_v1.shop.spec[0].selector[0].match_labels }
      }
    }
    resource "kubernetes_priority_class" "high" {
      metadata { name = "high" }
      value = "1000"
    }
    resource "kubernetes_cron_job_v1" "report" {
      metadata { name = "report" }
      spec {
        schedule = "0 1 * * *"
        job_template {
          metadata {}
          spec {
            backoff_limit = 2
            template {
              metadata {}
              spec {
                priority_class_name = kubernetes_priority_class.high.metadata.0.name
                container {
                  name = "report"
                  resources { requests = { memory = "1Gi" } }
                }
              }
            }
          }
        }
      }
    }
    """
    results = results_of({"main.tf": CLUSTER + deployment() + code})
    assert [(each.rule, str(each.severity)) for each in results if str(each.severity) != "note"] == [
        ("pdb-blocks-drain", "error")
    ]


@pytest.mark.parametrize(
    ("head", "more", "level"),
    [
        ("", "", "error"),
        ("count = var.unset", "", "warning"),
        ("provider = kubernetes.other", 'provider "kubernetes" { alias = "other" }\n', "error"),
        (
            "provider = kubernetes.other",
            'provider "kubernetes" { alias = "other" }\nprovider "kubernetes" {}',
            "warning",
        ),
    ],
)
def test_only_what_surely_deploys_to_this_cluster_is_an_error(head, more, level):
    files = {"main.tf": CLUSTER + deployment('node_selector = { lane = "wbe" }', head=head) + more}
    assert findings(files, "unsatisfiable-affinity") == [(level, "main.tf", 'node_selector = { lane = "wbe" }')]


def test_a_plan_has_empty_values_for_what_is_not_set():
    container = {"name": "a", "port": [{"container_port": 80, "host_port": 0}], "args": []}
    pod = {"container": [container], "affinity": [], "priority_class_name": "", "active_deadline_seconds": 0}
    entry = resource("kubernetes_pod_v1", "a", {"metadata": [{"name": "a"}], "spec": [pod]})
    loaded = load_plan("plan.json", show([entry], unknown={entry["address"]: {"spec": [{"node_name": True}]}}))
    assert loaded.documents[0].data["spec"] == {"containers": [{"name": "a", "ports": [{"containerPort": 80}]}]}
