"""Each event, alone and with others."""

import pytest

from podfit_rules.helpers.examples import apart, budget, capacity_type, documents, node, node_pool, workload
from tests.rules.support import bare_pod
from tests.simulation.support import ZONE, app, autoscaler, pool, pools, simulate
from tests.support.analysis import results_of

A, B = node("a", f"{ZONE}: z1", cpu="2"), node("b", f"{ZONE}: z2", cpu="2")
SPREAD = (
    f"topologySpreadConstraints: [{{topologyKey: {ZONE}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "
    "labelSelector: {matchLabels: {app: web}}}]"
)


def machines(*names):
    return f"{{key: node.kubernetes.io/instance-type, operator: In, values: [{', '.join(names)}]}}"


def test_room_is_summed_node_by_node():
    result = simulate(documents(A, B, app("web", 3, "1200m")))
    assert (result.code, result.counts("web")) == (1, (2, 1, 0))
    assert "too little cpu: 1200m requested, at most 800m free" in result.why("web")
    assert result.pool("a")["fragmented"]["cpu"] == result.pool("a")["free"]["cpu"] == "800m"


def test_room_that_holds_a_pod_is_not_fragmented():
    room = simulate(documents(A, app("web"))).pool("a")
    assert (room["free"]["cpu"], room["fragmented"]["cpu"]) == ("1", "0")


def test_daemon_sets_take_their_share_of_new_nodes():
    agent = workload("agent", container='resources: {requests: {cpu: "1"}}', kind="DaemonSet")
    result = simulate(documents(agent, app("web"), config=pools(pool("main"))), "--scale", "web=3")
    assert (result.pool("main")["nodesBefore"], result.pool("main")["nodesAfter"]) == (1, 3)
    assert result["agent"]["running"] == 3


class TestDrain:
    def test_pods_move_and_daemons_stay(self):
        result = simulate(documents(A, B, workload("agent", kind="DaemonSet"), app("web", 2)), "--drain-node", "a")
        assert (result.code, result.where("web"), result["agent"]["running"]) == (0, {"b": 2}, 2)
        assert result.pool("a")["nodes"][0]["state"] == "drained"

    def test_a_budget_lets_pods_go_one_by_one(self):
        big = node("b", cpu="4")
        result = simulate(documents(A, big, app("web", 4), budget("web", "maxUnavailable: 1")), "--drain-node", "a")
        assert (result.code, result.where("web"), result["web"]["displaced"]) == (0, {"b": 4}, 2)

    def test_a_budget_stalls_it_when_the_first_pod_finds_no_room(self):
        result = simulate(documents(A, B, app("web", 4), budget("web", "maxUnavailable: 1")), "--drain-node", "a")
        (stall,) = result.cluster["stalls"]
        assert (stall["node"], stall["pods"], stall["budgets"][0]["name"]) == ("a", 1, "web")
        assert "it needs 3 pods, and 3 of 4 run" in stall["reason"]
        assert "node a: cordoned" in result.why("web")

    @pytest.mark.parametrize(
        "budgets",
        [[budget("web", "minAvailable: 2")], [budget(name, "maxUnavailable: 1", "web") for name in ("one", "two")]],
    )
    def test_a_stall_alone_exits_1(self, budgets):
        result = simulate(documents(A, B, app("web", 2), *budgets), "--drain-node", "a")
        assert (result.code, result["web"]["status"], len(result.cluster["stalls"])) == (1, "survives", 1)

    def test_a_bare_pod_is_gone(self):
        bare = "apiVersion: v1\nkind: Pod\nmetadata: {name: once}\nspec: {containers: [{name: c, image: c}]}\n"
        result = simulate(documents(A, B, bare), "--drain-node", "a")
        assert (result.code, result.counts("once")) == (1, (0, 0, 0))


class TestLoss:
    def test_no_budget_is_asked(self):
        result = simulate(documents(A, B, app("web", 2), budget("web", "minAvailable: 2")), "--lose-pool", "a")
        assert (result.code, result.where("web")) == (0, {"b": 2})

    def test_a_lost_pool_does_not_grow_back(self):
        result = simulate(documents(app("web"), config=pools(pool("main"))), "--lose-pool", "main")
        assert (result.code, result.pool("main")["nodesAfter"]) == (1, 0)
        assert "no new node in main: it is lost" in result.why("web")

    def test_a_pool_grows_in_its_other_zones(self):
        text = documents(app("web", 4), config=pools(pool("main", 2, zones=["z1", "z2"])))
        result = simulate(text, "--lose-zone", "z1")
        (landing,) = result["web"]["landings"]
        assert (landing["zone"], landing["pods"], landing["how"], landing["otherZone"]) == ("z2", 2, "new-node", True)
        assert (result.code, result["web"]["atOnce"], result["web"]["waiting"]) == (0, 0, 2)

    def test_crossing_a_region(self):
        nodes = (node(name, f"topology.kubernetes.io/region: {name}") for name in ("east", "west"))
        (landing,) = simulate(documents(*nodes, app("web")), "--lose-pool", "east")["web"]["landings"]
        assert (landing["otherRegion"], landing["otherZone"], landing["how"]) == (True, False, "free-room")

    def test_anti_affinity_keeps_a_pod_pending(self):
        result = simulate(documents(A, B, app("web", 2, pod=apart("web"))), "--lose-zone", "z1")
        assert (result.code, result.counts("web")) == (1, (1, 1, 0))
        assert "its anti-affinity" in result.why("web")

    def test_a_spread_waits_until_the_lost_nodes_are_deleted(self):
        result = simulate(documents(A, B, app("web", 2, pod=SPREAD)), "--lose-zone", "z1")
        assert "keeps 1 pod Pending until the lost Nodes are deleted" in result["web"]["notes"][0]

    def test_what_was_short_before_is_not_blamed_on_the_events(self):
        result = simulate(documents(A, B, app("web"), app("giant", cpu="9")), "--lose-pool", "a")
        assert (result.code, result["giant"]["status"]) == (0, "already-short")


class TestVolumes:
    @staticmethod
    def database(replicas, storage_class):
        claim = f"{{metadata: {{name: data}}, spec: {{storageClassName: {storage_class}}}}}"
        return workload("db", spec=f"replicas: {replicas}\nvolumeClaimTemplates: [{claim}]", kind="StatefulSet")

    @staticmethod
    def local(ordinal, host):
        term = f"{{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{host}]}}]}}"
        return documents(
            f"apiVersion: v1\nkind: PersistentVolume\nmetadata: {{name: disk-{ordinal}}}\n"
            f"spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}}}",
            f"apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: data-db-{ordinal}, namespace: shop}}\n"
            f"spec: {{volumeName: disk-{ordinal}}}",
        )

    def test_a_zonal_disk_holds_its_pod_and_the_replicas_after_it(self):
        ebs = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: ebs}\nprovisioner: ebs.csi.aws.com\n"
        result = simulate(documents(A, B, ebs, self.database(2, "ebs")), "--lose-zone", "z1", "--scale", "db=3")
        assert (result.code, result["db"]["running"]) == (1, 1)
        assert "its volume is in zone z1" in result.why("db")
        assert "starts them in order" in result.why("db")

    def test_each_replica_stays_with_its_own_volume(self):
        text = documents(A, B, self.database(2, "local"), self.local(0, "b"), self.local(1, "b"))
        assert simulate(text).where("db") == {"b": 2}
        result = simulate(text, "--drain-node", "b")
        assert (result.code, result["db"]["running"]) == (1, 0)
        assert "its volume is on node b" in result.why("db")

    def test_a_replica_whose_node_is_missing_stays_pending(self):
        text = documents(A, B, self.database(2, "local"), self.local(0, "b"), self.local(1, "gone"))
        assert simulate(text, "--lose-pool", "a").counts("db") == (1, 1, 0)

    def test_a_disk_of_an_unknown_class_may_not_follow(self):
        result = simulate(documents(A, B, self.database(2, "elsewhere")), "--lose-zone", "z1")
        assert (result.code, result["db"]["status"], result.cluster["holds"]) == (0, "unknown", "unknown")


class TestStockout:
    def test_spot_is_taken_back_and_on_demand_bought(self):
        text = documents(node_pool("main", requirements=capacity_type("spot, on-demand")), app("web", 2))
        web = simulate(text, "--stockout", "spot")["web"]
        assert [{item["capacityType"] for item in web[key]} for key in ("before", "after")] == [{"spot"}, {"on-demand"}]

    def test_with_only_spot_nothing_is_left(self):
        result = simulate(
            documents(node_pool("main", requirements=capacity_type("spot")), app("web")), "--stockout", "spot"
        )
        assert (result.code, result.why("web")) == (1, "no new node in main: spot is out of stock")

    def test_on_demand_nodes_stay_and_new_ones_are_of_another_type(self):
        main = node_pool("main", requirements=f"{capacity_type('on-demand')}, {machines('m6i.large', 'm7i.large')}")
        result = simulate(documents(main, app("web")), "--stockout", "m6i.large", "--scale", "web=2")
        nodes = [(item["machineType"], item["state"]) for item in result.pool("main")["nodes"]]
        assert nodes == [("m6i.large", "running"), ("m7i.large", "added")]


class TestTaint:
    @pytest.mark.parametrize(("effect", "where"), [("NoSchedule", {"a": 1, "b": 1}), ("NoExecute", {"b": 2})])
    def test_only_no_execute_evicts(self, effect, where):
        assert simulate(documents(A, B, app("web", 2)), "--taint", f"a=k=v:{effect}").where("web") == where

    @pytest.mark.parametrize(("more", "displaced"), [("", 0), (", effect: NoExecute, tolerationSeconds: 9", 1)])
    def test_a_toleration_with_seconds_only_delays(self, more, displaced):
        web = app("web", pod=f"tolerations: [{{key: k, operator: Exists{more}}}]")
        assert simulate(documents(A, B, web), "--taint", "a=k:NoExecute")["web"]["displaced"] == displaced

    def test_new_nodes_have_it_too(self):
        text = documents(app("web"), config=pools(pool("main")))
        result = simulate(text, "--taint", "main=k=v:NoSchedule", "--scale", "web=2")
        assert (result.code, result.counts("web")) == (1, (1, 1, 0))
        assert "does not tolerate its new taint k=v:NoSchedule" in result.why("web")


class TestLoad:
    def test_scaling_down_makes_room(self):
        result = simulate(documents(A, app("web"), app("api")), "--scale", "web=0", "--scale", "shop/api=2")
        assert (result.code, result["web"]["running"], result["api"]["atOnce"]) == (0, 0, 1)

    def test_short_of_the_peak_is_not_under_the_floor(self):
        result = simulate(documents(A, app("web"), autoscaler("web", 1, 5)), "--peak")
        assert (result.code, result["web"]["status"], result.counts("web")) == (0, "degraded", (2, 3, 0))

    def test_a_thousand_million_replicas_stop_at_the_pools_bound(self):
        result = simulate(documents(app("web"), config=pools(pool("main"))), "--scale", f"web={10**9}")
        assert result.counts("web") == (6, 10**9 - 6, 0)

    def test_a_huge_maximum_costs_nothing(self):
        assert simulate(documents(app("web"), config=pools(pool("main", most=10**9)))).pool("main")["nodesAfter"] == 1

    @pytest.mark.parametrize(("replicas", "least"), [(10**9, 0), (1, 10**9)])
    def test_more_than_kubernetes_supports_is_refused(self, replicas, least):
        result = simulate(documents(app("web", replicas, "2"), config=pools(pool("main", least, 10**9))))
        assert result.code == 2
        assert "past 5,000 nodes" in result.err


def test_all_events_at_once():
    entries = (
        pool("old", 1, 1, zones=["z1"], capacityType="on-demand"),
        pool("cheap", 1, 9, zones=["z1"], capacityType="spot"),
        pool("marked", 1, 9, zones=["z1"], capacityType="on-demand"),
        pool("main", 2, 4, zones=["z1", "z2"], capacityType="on-demand"),
    )
    text = documents(app("web"), autoscaler("web", 4, 5), app("api", 4), config=pools(*entries))
    events = "--lose-pool old --stockout spot --taint marked=k:NoExecute --lose-zone z2 --drain-node main-1 --peak"
    result = simulate(text, *events.split(), "--scale", "api=1")
    assert (result.code, len(result.cluster["events"])) == (0, 7)
    assert (result.where("web"), result.where("api")) == ({"main": 5}, {"main": 1})
    assert {item["zone"] for item in result.pool("main")["nodes"] if item["pods"]} == {"z1"}


def test_the_pod_of_a_job_under_a_budget_stalls_a_drain_as_check_says():
    owner = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: migrate, uid: '1', controller: true}]"
    migrate = bare_pod("migrate").replace("labels: {app: migrate}", f"labels: {{app: web}}, {owner}")
    text = documents(A, B, app("web", 3), migrate, budget("web", "maxUnavailable: 1"))
    assert results_of(text, "pdb-selects-unscalable")
    stalls = simulate(text, "--drain-node", "a").cluster["stalls"]
    assert "cannot tell how many pods Pod shop/migrate wants" in stalls[0]["reason"]
