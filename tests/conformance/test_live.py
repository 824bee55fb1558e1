"""Against real servers: the observer on cases whose outcome is plain, then a seeded run."""

import pytest

from tests.conformance.control_plane import PROGRAMS
from tests.conformance.generators import generate
from tests.conformance.generators.build import HOST, REQUIRED, app, budget, manifest, node, pod_spec, pod_term, workload
from tests.conformance.judges import ask_and_judge
from tests.conformance.judges.totals import Totals
from tests.conformance.manifests import WORKLOAD_KINDS, key, of_kind, pod_like
from tests.conformance.observers.cluster import running_cluster
from tests.conformance.observers.runner import observe_all
from tests.support.tools import require

WEB = "Deployment/default/web"
APART = pod_spec(affinity={"podAntiAffinity": {REQUIRED: [pod_term("web", HOST)]}})


@pytest.fixture(scope="class")
def cluster():
    require(*PROGRAMS)
    with running_cluster() as running:
        yield running


class TestObserver:
    def test_scaling_and_losing_nodes(self, cluster):
        web = cluster.apply([node(0), node(1), workload("Deployment", "web", None, APART, 2)])[WEB]
        assert (web.running, web.is_whole) == (["node-0", "node-1"], True)
        web = cluster.scale(WEB, 3)[WEB]
        assert (web.pending, web.is_whole) == (1, False)
        assert "anti-affinity" in web.why
        web = cluster.delete_nodes("node-0")[WEB]
        assert (web.running, web.pending) == (["node-1"], 2)
        web = cluster.delete_nodes("node-1")[WEB]
        assert (web.running, web.pending) == ([], 3)

    @pytest.mark.parametrize(("nodes", "outdated"), [(2, 2), (3, 0)])
    def test_an_update_needs_a_spare_node(self, cluster, nodes, outdated):
        cluster.apply([*map(node, range(nodes)), workload("Deployment", "web", None, APART, 2)])
        assert cluster.roll(WEB)[WEB].outdated == outdated

    def test_a_budget_stops_the_second_drain(self, cluster):
        guard = budget("web", None, app("web"), maxUnavailable=1)
        cluster.apply([node(0), node(1), workload("Deployment", "web", None, APART, 2), guard])
        assert cluster.evictions() == {WEB: "allowed"}
        assert (cluster.drain("node-0"), cluster.drain("node-1")) == ([], [WEB])
        assert cluster.cordon("node-0", False)[WEB].running == ["node-0", "node-1"]

    def test_preemption(self, cluster):
        high = manifest("scheduling.k8s.io/v1", "PriorityClass", "high", value=10)
        web = workload("Deployment", "web", None, pod_spec("2"), 2)
        urgent = workload("Pod", "urgent", None, pod_spec("2", priorityClassName="high"))
        fates = cluster.apply([high, node(0), web, urgent], in_turn=True)
        assert (fates[WEB].running, fates[WEB].pending, fates[WEB].preempted) == (["node-0"], 1, 1)
        assert fates[key(urgent)].is_whole

    def test_a_quota_refuses_pods_until_it_is_freed(self, cluster):
        quota = manifest("v1", "ResourceQuota", "pods", spec={"hard": {"pods": "2"}})
        web, db = (workload("Deployment", name, None, pod_spec(), 2) for name in ("web", "db"))
        assert "exceeded quota" in cluster.apply([node(0), quota, db, web], in_turn=True)[WEB].refused
        assert cluster.scale(key(db), 0)[WEB].is_whole

    def test_a_probe_tells_where_a_pod_is_really_bound(self, cluster):
        (case,) = generate(1, 1, ["eligibility"])
        apps = [item for item in of_kind(case.objects, *WORKLOAD_KINDS) if item["kind"] != "DaemonSet"][:5]
        cluster.prepare(case.objects)
        probed = cluster.probe(apps)
        bound = {name: [] for name in probed}
        for machine in of_kind(case.objects, "Node"):
            for item in apps:
                pod = pod_like(item)
                pod["metadata"]["name"] = "alone"
                fates = cluster.apply([machine, *of_kind(case.objects, "RuntimeClass", "DaemonSet"), pod])
                bound[key(item)] += fates[key(pod)].running
        assert bound == probed
        assert any(bound.values())


def test_a_seeded_run_agrees():
    require(*PROGRAMS)
    totals = Totals()
    for case in list(observe_all(generate(seed=2, size=100))):
        totals.add(case, ask_and_judge(case))
    assert totals.cases == 100
    assert not totals.disagreements, "\n".join([*totals.disagreements, totals.text()])
