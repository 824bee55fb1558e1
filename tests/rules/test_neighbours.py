"""What workloads that share nodes do to each other, and to a drain."""

import pytest

from podfit_rules.helpers.examples import (
    annotated,
    apart,
    budget,
    documents,
    node,
    node_pool,
    priority_class,
    workload,
)
from tests.rules.support import (
    COMPLETE,
    PARTIAL,
    RECREATE,
    ZONE,
    autoscaler,
    daemon,
    eksctl,
    evidence,
    found,
    job,
    nodes,
    one,
    pools,
    requests,
    says,
)
from tests.support.analysis import results_of

FULL, FROZEN, AFFINITY = "pool-oversubscribed", "rollout-deadlock", "unsatisfiable-pod-affinity"
PORT = "ports: [{containerPort: 80, hostPort: 80}]"
GPU = "resources: {limits: {nvidia.com/gpu: 1}}"


def app(name, cpu, replicas=1, pod="", spec=RECREATE):
    return workload(name, pod, requests(f"cpu: {cpu}"), f"replicas: {replicas}\n{spec}")


class TestWholePods:
    def test_three_pods_of_one_cpu_do_not_fit_two_nodes_of_1630m(self):
        result = says(one(FULL, *nodes(2, cpu="1630m"), app("a", 1, 2), app("b", 1)), "error", "cpu", "2 of the 3 pods")
        assert "cpu 1630m free" in evidence(result)
        assert not found(FULL, *nodes(2, cpu="2"), app("a", 1, 2), app("b", 1))

    def test_room_that_no_pod_can_use_does_not_count(self):
        result = one(FULL, *nodes(2, cpu="3500m"), app("a", 2, 2), app("b", 1, 3))
        says(result, "error", "cpu", "need 7 cpu", "only 6")

    def test_anti_affinity_forces_a_pod_onto_the_small_node(self):
        pinned = app("b", 1, pod="nodeSelector: {kubernetes.io/hostname: small}")
        result = one(FULL, node("big"), node("small", cpu="1500m"), app("a", 1, 2, apart("a")), pinned)
        says(result, "error", "cpu", "on node small")

    def test_a_failed_search_is_only_a_warning(self):
        sizes = ("cpu: 7, memory: 1Gi", "cpu: 4, memory: 4Gi", "cpu: 4, memory: 7Gi", "cpu: 1, memory: 4Gi")
        apps = (workload(f"app-{n}", "", requests(size), RECREATE) for n, size in enumerate(sizes))
        says(one(FULL, *nodes(2, cpu="10", memory="10Gi"), *apps), "warning", "cpu", "may not fit")

    def test_an_estimate_that_decides_makes_it_a_warning(self):
        group = eksctl("name: g, instanceType: m5.large, minSize: 2, maxSize: 2")
        assert str(one(FULL, group, app("a", "990m", 2), app("b", "980m"), config=COMPLETE).severity) == "warning"
        assert str(one(FULL, group, app("a", "1100m", 2), app("b", "1200m"), config=COMPLETE).severity) == "error"

    def test_a_workload_in_doubt_does_not_lower_what_the_others_prove(self):
        config = pools("name: g, labels: {tier: a}, max: 2, allocatable: {cpu: 1630m}") + PARTIAL
        pinned = [app(name, 1, pod="nodeSelector: {tier: a}") for name in "abc"]
        assert str(one(FULL, *pinned, app("free", "1", 1), config=config).severity) == "error"
        assert str(one(FULL, *pinned[:2], app("free", "1", 1), config=config).severity) == "warning"

    def test_two_workloads_need_one_host_port(self):
        apps = [workload(name, "", PORT, RECREATE) for name in "ab"]
        says(one(FULL, node("n1"), *apps), "error", "80", "host port 80/TCP")
        assert not found(FULL, *nodes(2), *apps)

    @pytest.mark.parametrize(("other", "findings"), [("0.0.0.0", 1), ("10.0.0.1", 1), ("10.0.0.2", 0)])
    def test_a_host_port_on_one_address(self, other, findings):
        ports = {name: PORT.replace("}", f", hostIP: {ip}}}") for name, ip in (("a", "10.0.0.1"), ("b", other))}
        assert len(found(FULL, node("n1"), *(workload(name, "", ports[name], RECREATE) for name in ports))) == findings

    def test_the_largest_pods_are_packed_among_many_small_ones(self):
        small = [app(f"small-{n}", f"{n + 1}m") for n in range(70)]
        says(one(FULL, *nodes(2, cpu="19"), *small, app("a", 10, 2), app("b", 11)), "error", "cpu", "2 of the 3")


class TestSurge:
    def test_a_neighbour_takes_the_room(self):
        result = one(FROZEN, node("n1", cpu="2500m"), app("a", 1, spec=""), app("b", 1))
        says(result, "error", "replicas", "Deployment shop/a", "beside Deployment shop/b")
        assert result.finding.fix

    @pytest.mark.parametrize(
        "others",
        [
            [app("b", "400m")],
            [job("b", "", requests("cpu: 1"))],
            [priority_class("low", -1), app("b", 1, pod="priorityClassName: low")],
            [app("b", 1, pod="priorityClassName: made-elsewhere")],
            [app("b", 1), autoscaler("b", 0, 3)],
            [
                app("b", 1, pod="tolerations: [{operator: Exists}]"),
                node("m", "", "taints: [{key: a, effect: NoSchedule}]"),
            ],
        ],
        ids=["small", "a job", "preempted", "unknown priority", "scales to zero", "has another node"],
    )
    def test_a_neighbour_that_leaves_room(self, others):
        assert not found(FROZEN, node("n1", cpu="2500m"), app("a", 1, spec=""), *others)

    def test_an_old_pod_that_may_stop_first_frees_its_room(self):
        rolling = "strategy: {rollingUpdate: {maxUnavailable: 1}}"
        assert not found(FROZEN, node("n1", cpu="2500m"), app("a", 1, spec=rolling), app("b", 1))

    def test_floors_that_do_not_fit_are_one_finding(self):
        rules = {result.rule for result in found(None, node("n1", cpu="2500m"), *(app(n, 1, spec="") for n in "abc"))}
        assert FULL in rules
        assert FROZEN not in rules

    @pytest.mark.parametrize(("limit", "frozen"), [(2, 2), (3, 0)])
    def test_every_gpu_within_karpenters_limit_is_taken(self, limit, frozen):
        family = "{key: node.kubernetes.io/instance-type, operator: In, values: [g5.xlarge]}"
        pool = node_pool("gpu", "", f"limits: {{nvidia.com/gpu: {limit}}}", family)
        results = found(FROZEN, pool, workload("a", "", GPU), workload("b", "", GPU), config=COMPLETE)
        assert [str(result.severity) for result in results] == ["error"] * frozen

    @pytest.mark.parametrize(("size", "frozen"), [(2, 2), (3, 0)])
    def test_every_gpu_of_a_node_group_is_taken(self, size, frozen):
        groups = eksctl(
            f"name: gpu, instanceType: g5.xlarge, maxSize: {size}}}\n  - {{name: web, instanceType: m5.large"
        )
        results = found(
            FROZEN, groups, workload("a", "", GPU), workload("b", "", GPU), workload("web"), config=COMPLETE
        )
        assert [str(result.severity) for result in results] == ["error"] * frozen

    def test_a_neighbour_that_repels_it_takes_the_last_node(self):
        web, guard = app("web", "1m", 2, apart("web"), ""), app("guard", "1m", 1, apart("web"))
        config = pools("name: g, max: 3, allocatable: {cpu: 4}") + COMPLETE
        says(one(FROZEN, web, guard, config=config), "error", "replicas", "anti-affinity with Deployment shop/guard")
        assert not found(FROZEN, web, guard, config=config.replace("3", "4"))

    def test_it_must_run_beside_a_pod_whose_node_its_old_pod_holds(self):
        both = apart("web") + apart("db", "podAffinity").removeprefix("affinity:\n")
        says(one(FROZEN, *nodes(3), app("db", "1m"), app("web", "1m", 1, both, "")), "warning", "replicas", "affinity")

    def test_no_update_is_judged_of_pods_that_never_start(self):
        both = apart("db") + apart("db", "podAffinity").removeprefix("affinity:\n")
        objects = *nodes(1), app("db", "1m"), workload("web", both, PORT)
        assert found(AFFINITY, *objects)
        assert not found(FROZEN, *objects)


class TestJobs:
    QUORUM = app("db", "1m", 3, apart("db"))

    @pytest.mark.parametrize("migrate", [job("migrate", apart("db")), job("migrate", app="db")], ids=["its", "their"])
    def test_a_term_on_either_side_shuts_it_out(self, migrate):
        result = says(one(AFFINITY, *nodes(3), self.QUORUM, migrate), "error", "topologyKey", "cannot start")
        assert result.object.name == "migrate"
        assert not found(AFFINITY, *nodes(4), self.QUORUM, migrate)

    def test_zones_of_a_pool(self):
        group = eksctl("name: g, instanceType: m5.large, maxSize: 50, availabilityZones: [eu-west-1a, eu-west-1b]")
        objects = group, app("db", "1m", 2, apart("db", key=ZONE)), job("migrate", app="db")
        says(one(AFFINITY, *objects, config=COMPLETE), "error", "topologyKey", ZONE)

    @pytest.mark.parametrize(("hook", "stuck"), [("pre-install", 0), ("'pre-install, pre-upgrade'", 1), ("test", 1)])
    def test_a_hook_that_runs_before_the_install_meets_no_pod(self, hook, stuck):
        migrate = annotated(job("migrate", apart("db")), f"helm.sh/hook: {hook}")
        assert len(found(AFFINITY, *nodes(3), self.QUORUM, migrate)) == stuck

    def test_jobs_wait_for_each_other(self):
        jobs = job("a", apart("db"), spec="parallelism: 3", app="db"), job("b", app="db")
        assert not found(AFFINITY, *nodes(4), self.QUORUM, *jobs)

    def test_it_may_preempt_its_way_in(self):
        urgent = job("migrate", "priorityClassName: high\n" + apart("db"))
        assert not found(AFFINITY, *nodes(3), priority_class("high", 9), self.QUORUM, urgent)

    def test_pods_that_may_spread_over_every_node(self):
        says(one(AFFINITY, *nodes(2), app("db", "1m", 2), job("migrate", apart("db"))), "warning", "topologyKey", "may")


class TestCordon:
    RULE = "node-never-drains"

    @pytest.mark.parametrize(
        "toleration",
        ["operator: Exists", "operator: Exists, effect: NoSchedule", "key: node.kubernetes.io/unschedulable"],
    )
    def test_a_deployment_tolerates_it(self, toleration):
        web = workload("web", f"tolerations: [{{{toleration}}}]")
        says(one(self.RULE, *nodes(2), web), "warning", toleration, "cordon")

    @pytest.mark.parametrize(
        "item",
        [
            workload("web", "tolerations: [{operator: Exists, effect: NoExecute}]"),
            workload("web", "tolerations: [{operator: Exists}]\nnodeSelector: {kubernetes.io/hostname: node-1}"),
            daemon("logs", "tolerations: [{operator: Exists}]"),
            job("once", "tolerations: [{operator: Exists}]"),
        ],
    )
    def test_what_is_exempt(self, item):
        assert not found(self.RULE, *nodes(2), item)

    def test_its_pod_is_not_left_without_a_place(self):
        web = app("web", "1m", 2, apart("web") + "tolerations: [{operator: Exists}]")
        assert not found("drain-has-no-room", *nodes(2), web, budget("web", "maxUnavailable: 1"))


def test_daemonsets_on_one_host_port_are_one_finding():
    result = one("replicas-exceed-capacity", *nodes(2), *(daemon(name, "", PORT) for name in "abc"))
    says(result, "error", "80", "DaemonSet shop/a, DaemonSet shop/b and DaemonSet shop/c")


def overlays(folder, **variants):
    files = {f"{folder}/{name}/kustomization.yaml": "resources: [all.yaml]\n" for name in variants}
    return files | {f"{folder}/{name}/all.yaml": text for name, text in variants.items()}


def errors(files):
    return [result.rule for result in results_of(files) if str(result.severity) == "error"]


CLUSTER = {"web.yaml": documents(node("n1", memory="8Gi"), workload("web", "", requests("memory: 3Gi"), RECREATE))}


class TestAlternativeOverlays:
    LARGE = daemon("agent", "", requests("cpu: 100m, memory: 6Gi"))

    @pytest.mark.parametrize(
        "other",
        [
            daemon("agent", "", requests("cpu: 200m, memory: 1Gi")),
            LARGE.replace("      containers", "      nodeSelector: {a: b}\n      containers"),
        ],
        ids=["smaller", "elsewhere"],
    )
    def test_the_pod_fits_beside_one_version_of_a_daemonset(self, other):
        assert "requests-exceed-allocatable" not in errors(CLUSTER | overlays("agent", one=self.LARGE, two=other))

    def test_only_one_overlay_has_the_daemonset(self):
        shared = workload("ui", spec=RECREATE)
        assert errors(CLUSTER | overlays("agent", one=documents(shared, self.LARGE), two=shared)) == []

    def test_it_fits_beside_neither(self):
        files = CLUSTER | overlays("agent", one=self.LARGE, two=self.LARGE.replace("6Gi", "7Gi"))
        assert "requests-exceed-allocatable" in errors(files)

    def test_the_workloads_of_one_overlay_are_too_large_by_themselves(self):
        large = documents(*(workload(name, "", requests("memory: 5Gi"), RECREATE) for name in ("db", "cache")))
        assert errors({"node.yaml": node("n1", memory="8Gi")} | overlays("db", small=workload("db"), large=large)) == [
            FULL
        ]

    def test_one_overlay_of_a_neighbour_is_too_large(self):
        sized = {size: workload("db", "", requests(f"memory: {size}Gi"), RECREATE) for size in (1, 6)}
        (result,) = results_of(CLUSTER | overlays("db", small=sized[1], large=sized[6]), FULL)
        assert str(result.severity) == "warning"
        assert "db/large is deployed, not db/small" in result.finding.doubts[0].reason
