"""What the rules say of workloads that share nodes, on the real control plane."""

import pytest

from podfit_rules.helpers.examples import apart, documents, node, priority_class, workload
from tests.conformance.control_plane import PROGRAMS
from tests.conformance.observers.cluster import running_cluster
from tests.conformance.test_rule_examples import objects_of, trouble
from tests.rules.support import daemon, job, nodes
from tests.rules.test_neighbours import PORT, app
from tests.support.analysis import results_of
from tests.support.tools import require

WEB = "Deployment/shop/web"


@pytest.fixture(scope="module")
def cluster():
    require(*PROGRAMS)
    with running_cluster() as running:
        yield running


def deploy(cluster, rule, *objects):
    """The rule's levels, and what became of the workloads, each created once the one before has come to rest."""
    text = documents(*objects)
    return [str(result.severity) for result in results_of(text, rule)], cluster.apply(objects_of(text), in_turn=True)


@pytest.mark.parametrize(("cpu", "levels"), [("1630m", ["error"]), ("2", [])])
def test_whole_pods_must_pack(cluster, cpu, levels):
    said, fates = deploy(cluster, "pool-oversubscribed", *nodes(2, cpu=cpu), app("web", 1, 2), app("api", 1))
    assert (said, "Insufficient cpu" in trouble(fates)) == (levels, bool(levels))


@pytest.mark.parametrize(
    ("others", "levels"),
    [
        ([app("api", 1)], ["error"]),
        ([app("api", "400m")], []),
        ([priority_class("low", -1), app("api", 1, pod="priorityClassName: low")], []),
    ],
    ids=["full", "room", "preempts"],
)
def test_a_surge_pod_needs_room_beside_its_neighbour(cluster, others, levels):
    said, fates = deploy(cluster, "rollout-deadlock", node("node-1", cpu="2500m"), app("web", 1, spec=""), *others)
    assert trouble(fates) == ""
    assert (said, cluster.roll(WEB)[WEB].outdated) == (levels, len(levels))


def test_a_surge_pod_needs_a_node_that_no_neighbour_repels_it_from(cluster):
    objects = *nodes(3), app("web", "1m", 2, apart("web"), ""), app("guard", "1m", 1, apart("web"))
    said, fates = deploy(cluster, "rollout-deadlock", *objects)
    assert trouble(fates) == ""
    assert (said, cluster.roll(WEB)[WEB].outdated) == (["error"], 2)


@pytest.mark.parametrize(
    ("migrate", "size", "levels"),
    [(job("migrate", apart("web")), 3, []), (job("migrate", app="web"), 2, ["error"])],
    ids=["a free node", "shares their labels"],
)
def test_anti_affinity_shuts_out_a_job(cluster, migrate, size, levels):
    objects = *nodes(size), app("web", "1m", 2, apart("web")), migrate
    said, fates = deploy(cluster, "unsatisfiable-pod-affinity", *objects)
    assert (said, "anti-affinity" in fates["Job/shop/migrate"].why) == (levels, bool(levels))


@pytest.mark.parametrize(("toleration", "levels"), [("operator: Exists", ["warning"]), ("key: other", [])])
def test_a_pod_that_tolerates_the_cordon_can_land_on_the_cordoned_node(cluster, toleration, levels):
    web = workload("web", f"tolerations: [{{{toleration}}}]")
    said, _ = deploy(cluster, "node-never-drains", *nodes(2), web)
    cluster.cordon("node-1")
    reached = cluster.probe(objects_of(web))[WEB]
    assert (said, "node-1" in reached) == (levels, bool(levels))


def test_of_two_daemonsets_on_one_host_port_one_runs(cluster):
    said, fates = deploy(cluster, "replicas-exceed-capacity", node("node-1"), *(daemon(n, "", PORT) for n in "ab"))
    assert said == ["error"]
    assert sorted(len(fate.running) for fate in fates.values()) == [0, 1]
