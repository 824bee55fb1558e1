"""What a release's values show when its chart was not found."""

import json
from random import Random
from textwrap import dedent, indent

import pytest

from tests.support.analysis import graph_of, outcomes_of, results_of

POOLS = """
inventory: complete
pools:
  - {name: general, labels: {pool: general}, min: 2, max: 2, allocatable: {cpu: 4, memory: 16Gi}}
  - {name: large, labels: {pool: large}, taints: ["large:NoSchedule"], max: 2, allocatable: {cpu: 8, memory: 64Gi}}
"""
GENERAL = "nodeSelector: {pool: general}\n"
HOSTS = "topologyKey: kubernetes.io/hostname"


def release(values, chart="ledger", more=""):
    text = f"""\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: shop, namespace: apps}}
spec:
  chart: {{spec: {{chart: {chart}, sourceRef: {{kind: HelmRepository, name: charts}}}}}}
  values:
{indent(dedent(values).strip(), "    ")}
{more}"""
    return {".podfit.yaml": POOLS, "release.yaml": text}


def warnings(files):
    found = [each for each in results_of(files) if each.object and each.severity.name != "NOTE"]
    assert all(each.severity.name == "WARNING" for each in found)
    return [(each.rule, each.object.name, each.place.span.text.strip()) for each in found]


def apart(labels):
    term = f"{{{HOSTS}, labelSelector: {{matchLabels: {labels}}}}}"
    return f"affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}\n"


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (GENERAL + "resources:\n  requests:\n    memory: 20Gi", "shop"),
        ("global:\n  " + GENERAL + "workers:\n- resources:\n    requests:\n      memory: 20Gi", "shop.workers.0"),
        (
            f"main:\n  pod:\n    {GENERAL}  containers:\n    app:\n      resources:\n        requests:\n"
            "          memory: 20Gi",
            "shop.main.pod",
        ),
    ],
)
def test_requests_are_held_against_the_pool_that_the_pod_selects(values, name):
    assert warnings(release(values)) == [("requests-exceed-allocatable", name, "memory: 20Gi")]


@pytest.mark.parametrize(
    "values",
    [
        "resources: {requests: {memory: 20Gi}}",
        GENERAL + "enabled: false\nresources: {requests: {memory: 20Gi}}",
        GENERAL + "claim: {resources: {requests: {storage: 900Gi}}}",
        "defaultPodOptions: {tolerations: [{key: large, operator: Exists}]}\nmain: {nodeSelector: {pool: large}}",
        GENERAL + "replicas: 3\npodAntiAffinityPreset: soft",
        GENERAL + "replicas: 3\n" + apart("{app: database}"),
        "replicas: 2\npdb: {create: false, minAvailable: 2}",
        "replicas: 2\npdb: {minAvailable: 2, maxUnavailable: 1}",
        "replicas: 2\npdb: {minAvailable: 2}\nautoscaling: {enabled: true, minReplicas: 3, maxReplicas: 4}",
        "pdb: {minAvailable: 1}",
        "replicas: 2\npdb: {maxUnavailable: 0}",
        "replicas: 2\npdb: {minAvailable: 2}\nautoscaling: {hpa: {enabled: true, minReplicas: 2, maxReplicas: 2}}",
        "persistence: {enabled: true}\nreplicas: 1",
    ],
)
def test_what_the_values_do_not_prove_is_not_reported(values):
    assert warnings(release(values)) == []


@pytest.mark.parametrize("cause", ["podAntiAffinityPreset: hard", "hostNetwork: true", apart("{app: shop-ledger}")])
@pytest.mark.parametrize(
    "count", ["replicaCount: 3", 'replicas: "3"', "autoscaling: {enabled: true, minReplicas: 3, maxReplicas: 5}"]
)
def test_more_replicas_than_nodes(count, cause):
    ((_, name, line),) = warnings(release(f"{GENERAL}{count}\n{cause}"))
    assert (name, line) == ("shop", count)


@pytest.mark.parametrize(
    "values",
    [
        "replicaCount: 2\npodDisruptionBudget:\n  enabled: true\n  minAvailable: 2",
        'count: 1\npdb:\n  create: true\n  minAvailable: "1"',
        "pdb:\n  minAvailable: 100%",
    ],
)
def test_a_budget_in_the_values(values):
    assert warnings(release(values)) == [("pdb-blocks-drain", "shop", values.split("\n")[-1].strip())]


@pytest.mark.parametrize(
    ("values", "labels", "blocks"),
    [
        ("replicas: 1", "app.kubernetes.io/name: ledger", True),
        ("replicas: 1\npodLabels: {team: a}", "team: a", True),
        ("server: {replicas: 1}", "app.kubernetes.io/component: server", True),
        ("server: {replicas: 1}", "app.kubernetes.io/name: ledger", False),
        ("replicas: 1", "app.kubernetes.io/name: other", False),
        (GENERAL, "app.kubernetes.io/name: ledger", False),
    ],
)
def test_a_plain_budget_is_matched_by_helms_labels(values, labels, blocks):
    budget = f"""---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{name: guard, namespace: apps}}
spec: {{minAvailable: 1, selector: {{matchLabels: {{app.kubernetes.io/instance: shop, {labels}}}}}}}
"""
    assert len(outcomes_of(release(values, more=budget), "pdb-blocks-drain")) == blocks


def test_a_volume_that_attaches_once_needs_the_old_pod_to_stop_first():
    values = "grafana:\n  persistence:\n    enabled: true\n"
    assert warnings(release(values)) == [("volume-conflict", "shop.grafana", "persistence:")]
    assert warnings(release(values + "  deploymentStrategy: {type: Recreate}")) == []


def test_a_well_known_daemon_set_takes_room_on_every_node():
    values = f"prometheus-node-exporter: {{resources: {{requests: {{memory: 2Gi}}}}}}\n{GENERAL}"
    assert warnings(release(values + "resources: {requests: {memory: 13Gi}}")) == []
    assert len(warnings(release(values + "resources: {requests: {memory: 15Gi}}"))) == 1


def test_a_missing_toleration_says_that_the_chart_may_have_one():
    (result,) = results_of(release("nodeSelector: {pool: large}"), "missing-toleration")
    assert "default toleration" in result.finding.doubts[0].reason


def test_a_post_renderer_voids_the_values_that_it_patches():
    patch = "  postRenderers: [{kustomize: {patches: [{patch: '[{op: remove, path: /spec/replicas}]'}]}}]"
    assert warnings(release("replicas: 1\npdb: {minAvailable: 1}", more=patch)) == []


RUNNER = '''
runners:
  config: |
    [[runners]]
      pre_build_script = """
      echo "$HOME"
      """
      [runners.kubernetes]
        namespace = "jobs"
        memory_request = "32Gi"
        [runners.kubernetes.node_tolerations]
          "large" = "NoSchedule"
        [runners.kubernetes.affinity.node_affinity.required_during_scheduling_ignored_during_execution]
          [[runners.kubernetes.affinity.node_affinity.required_during_scheduling_ignored_during_execution.node_selector_terms]]
            [[runners.kubernetes.affinity.node_affinity.required_during_scheduling_ignored_during_execution.node_selector_terms.match_expressions]]
              key = "pool"
              operator = "In"
              values = ["large"]
'''


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ('"32Gi"', '"90Gi"', "requests-exceed-allocatable", 'memory_request = "90Gi"'),
        (
            '"32Gi"',
            "\n        ".join(
                ('"90Gi"', "{{- if .X }}", "image = {{ .Y | quote }}", "{{- end }}", 'a = "{{ f "b" }}"')
            ),
            "requests-exceed-allocatable",
            'memory_request = "90Gi"',
        ),
        ('["large"]', '["larg"]', "unsatisfiable-affinity", 'values = ["larg"]'),
        ('"large" =', '"large=yes" =', "missing-toleration", None),
    ],
)
def test_a_gitlab_runners_job_pods(old, new, rule, line):
    assert warnings(release(RUNNER)) == []
    (found,) = warnings(release(RUNNER.replace(old, new)))
    assert found == (rule, "shop.runners.jobs", line or found[2])


def test_a_runner_whose_toml_is_broken_is_listed():
    skipped = graph_of(release(RUNNER.replace('"jobs"', "jobs"))).cluster.skipped
    assert any("its TOML cannot be read" in each.reason for each in skipped)


HUB = """
singleuser:
  nodeSelector: {pool: general}
  memory: {guarantee: 2G}
  profileList:
    - display_name: Small
    - display_name: Large memory
      kubespawner_override:
        node_selector: {pool: large}
        tolerations: [{key: large, operator: Exists}]
      profile_options:
        size:
          choices:
            half: {kubespawner_override: {mem_guarantee: 32G}}
            whole: {kubespawner_override: {mem_guarantee: 65G}}
"""


def test_jupyterhubs_profiles_and_their_choices():
    names = [each.meta.name.removeprefix("shop.singleuser.") for each in graph_of(release(HUB)).workloads]
    assert sorted(names) == ["large-memory", "large-memory.size.whole", "small"]
    # 65G would fit in 64Gi, but JupyterHub's G is Kubernetes' Gi.
    ((rule, _, line),) = warnings(release(HUB))
    assert (rule, line) == ("requests-exceed-allocatable", "whole: {kubespawner_override: {mem_guarantee: 65G}}")


def test_jupyterhubs_users_tolerate_their_own_taint():
    files = release("singleuser: {nodeSelector: {pool: large}}")
    assert [each[0] for each in warnings(files)] == ["missing-toleration"]
    assert warnings(files | {".podfit.yaml": POOLS.replace("large:No", "hub.jupyter.org/dedicated=user:No")}) == []


def test_values_of_any_shape_are_read_without_a_crash():
    keys = """nodeSelector affinity tolerations topologySpreadConstraints podAntiAffinityPreset nodeAffinityPreset
        type key values hostNetwork resources requests memory replicas count autoscaling hpa enabled
        minReplicas maxReplicas pdb
        minAvailable persistence accessModes strategy kind podLabels global pod containers singleuser profileList
        kubespawner_override profile_options choices node_selector extraTolerations grafana runners config"""
    scalars = [None, True, 0, 3, -1, 1.5, "", "hard", "2Gi", "50%", "Deployment", "${X}", "[runners.kubernetes]"]
    random = Random(0)

    def anything(depth):
        if not depth or random.random() < 0.2:
            return random.choice(scalars)
        if random.random() < 0.2:
            return [anything(depth - 1) for _ in range(2)]
        return {key: anything(depth - 1) for key in random.sample(keys.split(), 6)}

    files = release("\n".join(f"part{index}: {json.dumps(anything(3))}" for index in range(60)))
    assert len(graph_of(files).workloads) > 25
    assert all(each.severity.name != "ERROR" for each in results_of(files))
