"""Rules on updates, budgets and drains."""

import pytest

from podfit_rules.helpers.examples import apart, budget, node, node_pool, workload
from tests.rules.support import (
    PARTIAL,
    RECREATE,
    autoscaler,
    bare_pod,
    daemon,
    evidence,
    found,
    job,
    manifest,
    nodes,
    one,
    pools,
    related,
    requests,
    says,
)
from tests.support.analysis import pointed_at


def web(replicas, pod="", spec=""):
    return workload("web", pod, spec=f"replicas: {replicas}\n{spec}")


class TestRolloutDeadlock:
    RULE = "rollout-deadlock"

    @pytest.mark.parametrize(("other", "level"), [("web-green", "warning"), ("api-green", "error")])
    def test_a_twin_at_rest_may_take_each_update(self, other, level):
        pair = workload("web-blue", apart("web-blue")), workload(other, spec="replicas: 0")
        assert str(one(self.RULE, node("a"), *pair).severity) == level

    @pytest.mark.parametrize(
        ("replicas", "update", "stuck"),
        [
            (3, "", True),
            (4, "", False),
            (4, "maxUnavailable: 0", True),
            (4, "maxUnavailable: 24%", True),
            (3, "maxUnavailable: 1", False),
            (3, "maxUnavailable: 10%, maxSurge: 0", False),
        ],
    )
    def test_rounding(self, replicas, update, stuck):
        strategy = f"strategy: {{rollingUpdate: {{{update}}}}}" * bool(update)
        results = found(self.RULE, *nodes(replicas), web(replicas, apart("web"), strategy))
        assert len(results) == stuck
        for result in results:
            says(result, "error", update or "replicas", "cannot start", "anti-affinity")
            assert "comes to 0" in evidence(result)

    def test_room(self):
        says(
            one(self.RULE, node("a"), workload("web", "", requests('cpu: "3"'))),
            "error",
            "web",
            "no room for a new one",
        )

    def test_what_gets_through_or_is_another_rules(self):
        assert not found(self.RULE, *nodes(3), web(2, apart("web")))
        assert not found(self.RULE, *nodes(2), web(3, apart("web")))
        assert not found(self.RULE, *nodes(2), web(2, apart("web"), RECREATE))
        assert not found(self.RULE, *nodes(2), web(2, apart("web")).replace("Deployment", "StatefulSet"))
        assert not found(
            self.RULE, *nodes(2), web(2, apart("web").replace("{topo", "{matchLabelKeys: [pod-template-hash], topo"))
        )

    def test_one_more_pool_would_do(self):
        says(one(self.RULE, *nodes(2), web(2, apart("web")), config=PARTIAL), "warning", "replicas")

    @pytest.mark.parametrize(
        ("container", "words"),
        [
            ("ports: [{containerPort: 80, hostPort: 80}]", "host port 80/TCP"),
            (requests('cpu: "3"'), "cannot hold a new pod"),
        ],
    )
    def test_a_surging_daemonset(self, container, words):
        surging = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"
        says(one(self.RULE, node("a"), daemon("agent", "", container, surging)), "error", "maxSurge", words)
        assert not found(self.RULE, node("a"), daemon("agent", "", container))


class TestBlocksDrain:
    RULE = "pdb-blocks-drain"

    @pytest.mark.parametrize(
        ("replicas", "amount", "sums", "advice"),
        [
            (2, "minAvailable: 2", "minAvailable is 2, of 2 pods", "Run 3 replicas"),
            (2, "minAvailable: 5", "2 healthy, of which 5 must stay", "Run 6 replicas"),
            (3, "minAvailable: 80%", "80% of 3 pods rounds up to 3", "Run 5 replicas"),
            (3, "minAvailable: 100%", "100% of 3 pods is 3", "Allow one eviction, with this in place of minAvailable"),
            (9, "maxUnavailable: 0", "maxUnavailable is 0", "Allow one eviction:"),
            (9, "maxUnavailable: 0%", "0% of 9 pods is 0", "Allow one eviction:"),
        ],
    )
    def test_at_the_floor(self, replicas, amount, sums, advice):
        result = says(one(self.RULE, web(replicas), budget("web", amount)), "error", amount, "allows no eviction")
        assert sums in evidence(result)
        assert result.finding.advice.startswith(advice)
        assert related(result) == [f"replicas: {replicas}"]

    @pytest.mark.parametrize(
        ("replicas", "amount"),
        [(3, "minAvailable: 66%"), (1, "maxUnavailable: 1%"), (0, "minAvailable: 1"), ("'${N}'", "minAvailable: 1")],
    )
    def test_what_passes(self, replicas, amount):
        assert not found(self.RULE, web(replicas), budget("web", amount))

    def test_an_autoscalers_minimum_is_the_floor(self):
        assert related(one(self.RULE, web(5), autoscaler("web", 2, 9), budget("web", "minAvailable: 2"))) == [
            "minReplicas: 2"
        ]
        assert not found(self.RULE, web(1), autoscaler("web", 3, 9), budget("web", "minAvailable: 2"))

    def test_it_sums_over_workloads(self):
        canary = workload("canary").replace("{app: canary}", "{app: web}")
        assert not found(self.RULE, web(2), canary, budget("web", "minAvailable: 2"))
        says(one(self.RULE, web(2), canary, budget("web", "minAvailable: 3")), "error", "3", "shop/canary run 3")

    @pytest.mark.parametrize(
        ("stay", "config", "severity"), [(3, "", "error"), (3, PARTIAL, "warning"), (2, "", "warning")]
    )
    def test_a_daemonset_adds_at_most_one_pod_to_a_node(self, stay, config, severity):
        objects = (*nodes(2), web(1), daemon("web"), budget("web", f"minAvailable: {stay}"))
        result = says(one(self.RULE, *objects, config=config), severity, "minAvailable")
        assert "maxUnavailable" not in result.finding.advice, "it cannot count a DaemonSet's pods"

    def test_a_job_makes_up_the_number_only_while_it_runs(self):
        result = says(
            one(self.RULE, web(2), job("migrate", app="web"), budget("web", "minAvailable: 2")), "warning", "2"
        )
        assert "only while the pods of Job shop/migrate run" in result.finding.doubts[0].reason

    @pytest.mark.parametrize(("config", "severity"), [("", "error"), (PARTIAL, "warning")])
    def test_at_the_number_that_lands(self, config, severity):
        result = one(self.RULE, *nodes(2), web(3, apart("web")), budget("web", "maxUnavailable: 1"), config=config)
        assert says(result, severity, "maxUnavailable", "only 2 of 3 can land").caused_by

    def test_with_no_pod_landing_only_the_floor_counts(self):
        lost = web(2, "nodeSelector: {tier: none}")
        assert not found(self.RULE, node("a"), lost, budget("web", "maxUnavailable: 1"))
        assert one(self.RULE, node("a"), lost, budget("web", "minAvailable: 2"))

    def test_a_bare_pod_is_not_told_to_use_max_unavailable(self):
        assert one(self.RULE, bare_pod("web"), budget("web", "minAvailable: 1")).finding.advice.endswith(
            "minAvailable: 0"
        )


class TestOverlap:
    RULE = "pdb-overlap"

    def test_an_empty_selector_takes_every_pod(self):
        everything = budget("zone", "maxUnavailable: 1").replace("{matchLabels: {app: zone}}", "{}")
        says(
            one(self.RULE, web(3), budget("web", "maxUnavailable: 1"), everything),
            "error",
            "selector",
            "shop/zone",
            "shop/web",
        )
        assert not found(self.RULE, web(3), budget("web", "maxUnavailable: 1"), everything.replace("shop", "other"))

    def test_pods_that_no_drain_evicts(self):
        budgets = budget("a", "minAvailable: 1", "web"), budget("b", "minAvailable: 1", "web")
        assert not found(self.RULE, web(0), *budgets)
        assert not found(self.RULE, daemon("web"), *budgets)


class TestSelectsNothing:
    RULE = "pdb-selects-nothing"

    def test_a_value_is_off(self):
        others = [workload(f"app-{number}") for number in range(80)]
        result = one(self.RULE, *others, workload("checkout"), budget("guard", "maxUnavailable: 1", "chekout"))
        assert not says(result, "warning", "chekout", "have app=checkout").finding.fix.safe

    def test_a_key_is_off(self):
        guard = budget("guard", "maxUnavailable: 1", "web").replace("{app: web}", "{name: web}")
        says(one(self.RULE, web(2), guard), "warning", "name: web", "have no label name")

    def test_the_label_is_on_the_workload_not_its_pods(self):
        labelled = web(2).replace("shop}", "shop, labels: {team: front}}")
        guard = budget("guard", "maxUnavailable: 1").replace("app: guard", "team: front")
        assert "looks at the pod template" in evidence(one(self.RULE, labelled, guard))

    def test_the_namespace_is_off(self):
        result = one(self.RULE, workload("web", namespace="other"), budget("web", "maxUnavailable: 1"))
        says(result, "warning", "namespace: shop", "another namespace")

    def test_nothing_comes_near(self):
        says(one(self.RULE, web(2), budget("queue", "maxUnavailable: 1")), "warning", "selector", "none has app=queue")

    @pytest.mark.parametrize(("where", "count"), [("shop", 0), ("other", 1)])
    def test_an_operator_in_its_namespace_may_supply_the_pods(self, where, count):
        operator = manifest("example.com/v1", "Queue", "queue", "spec: {}", where)
        assert len(found(self.RULE, operator, budget("queue", "maxUnavailable: 1"))) == count

    def test_a_workload_scaled_to_zero_is_selected(self):
        assert not found(self.RULE, web(0), budget("web", "maxUnavailable: 1"))


class TestSelectsUnscalable:
    RULE = "pdb-selects-unscalable"
    OWNED = bare_pod("web").replace(
        "labels:", "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: u}], labels:"
    )

    @pytest.mark.parametrize("amount", ["maxUnavailable: 1", "minAvailable: 50%"])
    @pytest.mark.parametrize(
        "other", [job("migrate", app="web"), daemon("web"), OWNED], ids=["Job", "DaemonSet", "a Job's pod"]
    )
    def test_beside_a_deployment(self, amount, other):
        says(one(self.RULE, web(4), other, budget("web", amount)), "error", amount, "while they exist")
        assert not found(self.RULE, web(4), other, budget("web", "minAvailable: 1"))

    def test_bare_pods_count_only_alone(self):
        says(
            one(self.RULE, bare_pod("web"), budget("web", "maxUnavailable: 1")),
            "error",
            "maxUnavailable",
            "only bare pods",
        )
        assert not found(self.RULE, web(2), bare_pod("web"), budget("web", "maxUnavailable: 1"))


class TestDrainHasNoRoom:
    RULE = "drain-has-no-room"
    GUARD = budget("web", "maxUnavailable: 1")

    @pytest.mark.parametrize(("most", "count"), [(3, 1), (4, 0)])
    def test_a_cordoned_node_counts_toward_the_maximum(self, most, count):
        results = found(self.RULE, web(3, apart("web")), self.GUARD, config=pools(f"name: general, max: {most}"))
        assert len(results) == count
        for result in results:
            assert related(says(result, "warning", "maxUnavailable", "the next drain"))[0] == "max: 3"

    def test_several_pods_stall_this_drain(self):
        result = one(self.RULE, *nodes(2), workload("web", "", requests('cpu: "2"'), "replicas: 4"), self.GUARD)
        says(result, "warning", "maxUnavailable", "2 pods", "that drain")

    @pytest.mark.parametrize(("racks", "count"), [("ab", 1), ("aab", 1), ("aa", 0), ("aabb", 0)])
    def test_an_evicted_pod_must_join_the_others(self, racks, count):
        hosts = [node(f"n{number}", f"rack: {rack}") for number, rack in enumerate(racks)]
        results = found(self.RULE, *hosts, web(2, apart("web", "podAffinity", "rack")), self.GUARD)
        assert ["that drain" in result.finding.message for result in results] == [True] * count

    def test_pods_that_must_share_a_node_cannot_leave_it_one_by_one(self):
        together = web(2, apart("web", "podAffinity"))
        says(one(self.RULE, node_pool("general"), together, self.GUARD), "warning", "maxUnavailable", "that drain")
        assert not found(self.RULE, node_pool("general"), together, budget("web", "maxUnavailable: 2"))

    def test_a_pod_that_never_lands_uses_up_part_of_the_allowance(self):
        result = one(self.RULE, *nodes(2), web(3, apart("web")), budget("web", "maxUnavailable: 2"))
        assert says(result, "warning", "maxUnavailable", "1 pod", "the next drain").caused_by
        assert not found(self.RULE, *nodes(3), web(4, apart("web")), budget("web", "maxUnavailable: 3"))
        assert not found(self.RULE, *nodes(2), web(3, apart("web")), self.GUARD), "pdb-blocks-drain says it"

    def test_what_passes(self):
        assert not found(self.RULE, *nodes(3), web(3, apart("web")), budget("web", "maxUnavailable: 2"))
        assert not found(self.RULE, *nodes(3), web(3, apart("web")), budget("web", "maxUnavailable: 0"))
        assert not found(self.RULE, *nodes(3), web(3, apart("web")))


class TestNodeNeverDrains:
    RULE = "node-never-drains"

    @pytest.mark.parametrize(
        ("spec", "count"), [("instances: 1", 1), ("instances: 2", 0), ("instances: 1, enablePDB: false", 0)]
    )
    def test_postgres(self, spec, count):
        results = found(self.RULE, node("a"), manifest("postgresql.cnpg.io/v1", "Cluster", "db", f"spec: {{{spec}}}"))
        assert [pointed_at(result.place) for result in results] == ["instances: 1"] * count

    @pytest.mark.parametrize(
        ("budgets", "severities"),
        [
            ('{nodes: 10%}, {nodes: "0%"}', ["warning"]),
            ('{nodes: "0", reasons: [Drifted, Underutilized]}', ["warning"]),
            ('{nodes: "0", reasons: [Drifted]}', ["note"]),
            ('{nodes: "0", reasons: [Empty, Underutilized]}', []),
            ('{nodes: "1"}', []),
        ],
    )
    def test_karpenters_budgets(self, budgets, severities):
        results = found(
            self.RULE, node_pool("general", spec=f"disruption: {{consolidateAfter: 1m, budgets: [{budgets}]}}")
        )
        assert [str(result.severity) for result in results] == severities

    @pytest.mark.parametrize(
        ("make", "grace", "count"),
        [(workload, "", 1), (daemon, "", 1), (job, "", 0), (workload, "terminationGracePeriod: 1h", 0)],
    )
    def test_do_not_disrupt(self, make, grace, count):
        held = make("web").replace("{labels:", '{annotations: {karpenter.sh/do-not-disrupt: "true"}, labels:')
        results = found(self.RULE, node_pool("general", grace), held)
        assert len(results) == count
        for result in results:
            says(result, "warning", "do-not-disrupt", "pool general")
