from dataclasses import replace

import jsonschema
import pytest

from podfit.model.kinds import KINDS
from podfit.model.meta import Unit
from podfit.model.quantity import parse_quantity
from podfit.model.settings import ClusterSettings
from podfit.model.verdict import Unknown
from podfit.model.workloads import Workload
from podfit.readers.cluster import read_cluster
from podfit.readers.operators import table
from podfit.sources.documents import Loaded
from podfit.sources.schemas import load_schema
from podfit.sources.yaml.manifests import parse_manifests
from tests.rules.support import COMPLETE, TAINTED, found, manifest, nodes, one, says
from tests.support.analysis import graph_of

OPERATORS = sorted({kind.operator for _, _, kind in KINDS if kind.operator})
NOWHERE = "nodeSelector: {disk: tape}"
POD = f"{{spec: {{{NOWHERE}, containers: [{{name: main, image: main}}]}}}}"
AFFINITY = (
    "{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
    "{nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [tape]}]}]}}}}"
)
RAY = f"{{headGroupSpec: {{template: {POD}}}}}"
STEPS = f"{{{NOWHERE}, tolerations: [{{operator: Exists}}], templates: [{{name: a, container: {{image: a}}}}]}}"
SAMPLES = {
    "monitoring.coreos.com/v1": dict.fromkeys(
        ("Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"), NOWHERE
    ),
    "postgresql.cnpg.io/v1": {"Cluster": f"instances: 2, affinity: {{{NOWHERE}}}", "Pooler": f"template: {POD}"},
    "any.k8s.elastic.co/v1": {
        "Elasticsearch": f"nodeSets: [{{name: data, count: 1, podTemplate: {POD}}}]",
        **dict.fromkeys(
            ("Kibana", "ApmServer", "EnterpriseSearch", "ElasticMapsServer", "Logstash"),
            f"count: 1, podTemplate: {POD}",
        ),
        **dict.fromkeys(("Agent", "Beat"), f"type: filebeat, deployment: {{podTemplate: {POD}}}"),
    },
    "kafka.strimzi.io/v1beta2": {
        "Kafka": f"kafka: {{replicas: 1, template: {{pod: {AFFINITY}}}}}",
        **dict.fromkeys(
            ("KafkaNodePool", "KafkaConnect", "KafkaMirrorMaker2", "KafkaBridge"), f"template: {{pod: {AFFINITY}}}"
        ),
    },
    "apps.foundationdb.org/v1beta2": {"FoundationDBCluster": f"processes: {{log: {{podTemplate: {POD}}}}}"},
    "keda.sh/v1alpha1": {"ScaledJob": f"jobTargetRef: {{template: {POD}}}"},
    "serving.knative.dev/v1": dict.fromkeys(("Service", "Configuration"), f"template: {POD}"),
    "apps.kruise.io/v1alpha1": {
        **dict.fromkeys(("CloneSet", "StatefulSet", "BroadcastJob"), f"template: {POD}"),
        "AdvancedCronJob": f"template: {{jobTemplate: {{spec: {{template: {POD}}}}}}}",
    },
    "ray.io/v1": {
        "RayCluster": f"enableInTreeAutoscaling: true, workerGroupSpecs: [{{groupName: gpu, template: {POD}}}]",
        "RayService": f"rayClusterConfig: {RAY}",
        "RayJob": f"rayClusterSpec: {RAY}",
    },
    "sparkoperator.k8s.io/v1beta2": {
        "SparkApplication": f"{NOWHERE}, executor: {{instances: 2}}",
        "ScheduledSparkApplication": f"template: {{driver: {{{NOWHERE}}}}}",
    },
    "argoproj.io/v1alpha1": {
        **dict.fromkeys(("Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate"), STEPS[1:-1]),
        "CronWorkflow": f"workflowSpec: {STEPS}",
    },
    "actions.github.com/v1alpha1": {"AutoscalingRunnerSet": f"minRunners: 0, template: {POD}"},
    "actions.summerwind.dev/v1alpha1": {"RunnerDeployment": f"template: {POD}", "RunnerSet": f"template: {POD}"},
    "prow.k8s.io/v1": {"ProwJob": f"pod_spec: {POD[7:-1]}"},
}


def resource(api_version, kind, spec, name="db"):
    return manifest(api_version, kind, name, f"spec: {{{spec}}}")


def workloads(*objects):
    return {each.meta.name: each for each in graph_of("---\n".join(objects)).workloads}


def asks(workload, name="memory"):
    return workload.pod.requests.get(name)


@pytest.mark.parametrize("operator", OPERATORS)
def test_the_configuration_can_say_all_that_the_table_does(operator):
    jsonschema.validate({"kinds": table(operator)}, load_schema("config"))
    described = {
        kind for row in table(operator) for kind in ([row["kind"]] if type(row["kind"]) is str else row["kind"])
    }
    assert described == {name for _, name, kind in KINDS if kind.operator == operator}


@pytest.mark.parametrize(("api_version", "kind"), [(group, kind) for group in SAMPLES for kind in SAMPLES[group]])
def test_an_impossible_selector_is_an_error_at_its_line(api_version, kind):
    custom = resource(api_version, kind, SAMPLES[api_version][kind])
    says(one("unsatisfiable-affinity", custom, *nodes(2, "disk: ssd"), config=COMPLETE), "error", "tape", kind)


def test_a_fix_edits_the_field_that_the_operator_reads():
    database = resource("postgresql.cnpg.io/v1", "Cluster", "instances: 2, affinity: {nodeSelector: {disk: ssd}}")
    result = one("missing-toleration", database, *nodes(2, "disk: ssd", TAINTED), config=COMPLETE)
    (edit,) = result.finding.fix.edits
    assert edit.ref.origin.literal(edit.ref.path).path == ("spec", "affinity", "tolerations")


@pytest.mark.parametrize(
    ("affinity", "errors"),
    [
        ("podAntiAffinityType: required", 1),
        ("podAntiAffinityType: preferred", 0),
        ("podAntiAffinityType: required, enablePodAntiAffinity: false", 0),
    ],
)
def test_cloudnative_pg_keeps_instances_apart_only_when_required(affinity, errors):
    database = resource("postgresql.cnpg.io/v1", "Cluster", f"instances: 3, affinity: {{{affinity}}}")
    assert len(found("replicas-exceed-capacity", database, *nodes(2), config=COMPLETE)) == errors


def test_elasticsearch_takes_its_default_only_with_no_resources_at_all():
    limited = "podTemplate: {spec: {containers: [{name: elasticsearch, resources: {limits: {memory: 1Gi}}}]}}"
    sets = f"nodeSets: [{{name: a, count: 3}}, {{name: b, count: 1, {limited}}}]"
    read = workloads(resource("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", sets))
    assert {name: (each.replicas, asks(each)) for name, each in read.items()} == {
        "db-es-a": (3, parse_quantity("2Gi")),
        "db-es-b": (1, parse_quantity("1Gi")),
    }


def test_a_kafka_node_pool_inherits_from_its_kafka_and_is_undecided_without_it():
    pool = resource("kafka.strimzi.io/v1", "KafkaNodePool", "replicas: 3", "brokers")
    pool = pool.replace("shop}", "shop, labels: {strimzi.io/cluster: db}}")
    shared = "resources: {requests: {memory: 3Gi}}, template: {pod: {tolerations: [{key: kafka, operator: Exists}]}}"
    (brokers,) = workloads(pool, resource("kafka.strimzi.io/v1", "Kafka", f"kafka: {{{shared}}}")).values()
    assert (brokers.replicas, asks(brokers), brokers.pod.tolerations[0].key) == (3, parse_quantity("3Gi"), "kafka")
    assert not found("missing-toleration", pool, *nodes(3, spec=TAINTED), config=COMPLETE)


@pytest.mark.parametrize(
    ("application", "executor", "memory"),
    [
        ("type: Scala", "memory: 10g", "11264Mi"),
        ("type: Python", "memory: 10g", "14336Mi"),
        ("type: Scala", "memory: 512m", "896Mi"),
        ("type: Python", "memory: 2g, memoryOverhead: 1g", "3Gi"),
        ("type: Python, memoryOverheadFactor: '0.5'", "memory: 2048", "3Gi"),
    ],
)
def test_spark_adds_its_overhead_to_the_heap(application, executor, memory):
    spec = f"{application}, executor: {{cores: 2, {executor}}}"
    (read,) = workloads(resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", spec)).values()
    assert (asks(read), asks(read, "cpu")) == (parse_quantity(memory), 2000)


@pytest.mark.parametrize(
    ("api_version", "kind", "spec", "replicas"),
    [
        ("monitoring.coreos.com/v1", "Prometheus", "replicas: 2, shards: 3", [6]),
        ("monitoring.coreos.com/v1", "PrometheusAgent", "mode: DaemonSet", [None]),
        ("ray.io/v1", "RayCluster", "workerGroupSpecs: [{groupName: a, minReplicas: 2, numOfHosts: 4}]", [8]),
        ("ray.io/v1", "RayCluster", "workerGroupSpecs: [{groupName: a}, {groupName: b, suspend: true}]", [0]),
        ("ray.io/v1", "RayCluster", "workerGroupSpecs: [{groupName: a, replicas: 9, maxReplicas: 2}]", [2]),
        ("ray.io/v1", "RayCluster", "workerGroupSpecs: [{groupName: a, replicas: 1, minReplicas: 5}]", [5]),
        ("apps.foundationdb.org/v1beta2", "FoundationDBCluster", "processCounts: {storage: 5, stateless: -1}", [1, 5]),
        (
            "serving.knative.dev/v1",
            "Service",
            "template: {metadata: {annotations: {autoscaling.knative.dev/min-scale: '4'}}}",
            [4],
        ),
    ],
)
def test_replicas(api_version, kind, spec, replicas):
    read = workloads(resource(api_version, kind, spec))
    assert [read[name].replicas for name in sorted(read)] == replicas


def test_a_slip_in_a_scheduling_field_is_invalid():
    slip = resource("monitoring.coreos.com/v1", "Prometheus", "tolerations: [{key: a, operator: exists}]")
    says(one("invalid-object", slip), "error", "exists", "Prometheus shop/db")


def test_a_job_in_prows_configuration_is_a_warning():
    job = f"{{name: unit, {POD[1:-1]}}}"
    for jobs in (f"presubmits: {{org/repo: [{job}]}}\n", f"presubmits: [{job}]\n", f"periodics: [{job}]\n"):
        says(one("unsatisfiable-affinity", jobs, *nodes(1, "disk: ssd"), config=COMPLETE), "warning", "tape", "unit")


def test_a_dump_counts_an_operators_pods_once():
    owned = "apiVersion: v1\nkind: Pod\nmetadata: {name: p, namespace: shop, ownerReferences: [{kind: %s, name: %s}]}\n"
    kafka = resource("kafka.strimzi.io/v1beta2", "Kafka", "kafka: {replicas: 1}")
    assert list(workloads(kafka, owned % ("StrimziPodSet", "db-kafka"))) == ["db-kafka"]
    assert sorted(workloads(kafka, owned % ("ReplicaSet", "db-ui-5d8"))) == ["db-kafka", "p"]


def with_each_value_replaced(data, odd):
    members = data.items() if type(data) is dict else enumerate(data) if type(data) is list else ()
    for key, member in members:
        for changed in (odd, *with_each_value_replaced(member, odd)):
            yield {**data, key: changed} if type(data) is dict else [*data[:key], changed, *data[key + 1 :]]


@pytest.mark.parametrize("odd", [None, Unknown("${X}"), "text", -1, [None], [[]], {Unknown(): 1}])
def test_no_shape_of_resource_raises(odd):
    texts = [resource(group, kind, spec) for group in SAMPLES for kind, spec in SAMPLES[group].items()]
    texts.append(resource("example.com/v1", "App", f"replicas: 2, template: {POD}"))
    originals = parse_manifests("a.yaml", "---\n".join(texts), Unit("."), {}).documents
    changed = [replace(each, data=data) for each in originals for data in with_each_value_replaced(each.data, odd)]
    assert len(read_cluster(Loaded(changed), ClusterSettings()).all(Workload)) > len(originals)


@pytest.mark.parametrize(
    "data",
    [
        "workflowDefaults: 'spec: {tolerations: [{key: a}]}'",
        "config: 'workflowDefaults: {spec: {tolerations: [{key: a}]}}'",
    ],
)
def test_a_workflow_takes_the_controllers_defaults(data):
    (step,) = graph_of(
        f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\ndata:\n  {data}\n---\n"
        "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\nmetadata: {name: w}\n"
        "spec: {templates: [{name: a, container: {image: a}}]}\n"
    ).workloads
    assert (step.pod.tolerations[0].key, step.meta.unit.doubt) == ("a", None)
