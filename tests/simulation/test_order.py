"""Who goes first, who gives way, and which pool grows."""

import pytest

from podfit_rules.helpers.examples import budget, capacity_type, documents, node, node_pool
from tests.simulation.support import app, autoscaler, placeholder, pool, pools, prefers, ranked, simulate

ON_DEMAND = capacity_type("on-demand")


class TestPreemption:
    def test_priority_decides_who_is_pending(self):
        result = simulate(documents(node("a", cpu="2"), ranked("low", 1, 2), ranked("top", 9)))
        assert (result.counts("top"), result.counts("low")) == ((1, 0, 0), (1, 1, 0))

    def test_the_lowest_priority_goes(self):
        text = documents(node("a", cpu="3"), ranked("low", 1), ranked("mid", 5), ranked("top", 9))
        result = simulate(text, "--scale", "top=2")
        assert (result.code, result.counts("low"), result.counts("mid")) == (1, (0, 1, 1), (1, 0, 0))
        assert result["low"]["preemptedBy"][0]["name"] == "top"
        assert result["top"]["landings"][0]["how"] == "preemption"

    def test_of_several_nodes_the_one_with_fewest_victims(self):
        def on(host):
            return f"priorityClassName: low\nnodeSelector: {{kubernetes.io/hostname: {host}}}"

        small, large = app("small", 2, "1", on("a")), app("large", 1, "2", on("b"))
        text = documents(
            node("a", cpu="2"), node("b", cpu="2"), small, large, ranked("low", 1, 0), ranked("top", 9, 0, "2")
        )
        result = simulate(text, "--scale", "top=1")
        assert (result["small"]["preempted"], result["large"]["preempted"]) == (0, 1)

    @pytest.mark.parametrize(
        ("top", "why"),
        [
            (ranked("top", 9, 0, polite=True), "preemptionPolicy is Never"),
            (ranked("top", 1, 0), "no pod there is below"),
        ],
    )
    def test_nothing_is_preempted(self, top, why):
        result = simulate(documents(node("a", cpu="1"), ranked("low", 1), top), "--scale", "top=1")
        assert (result.counts("top"), result.counts("low")) == ((0, 1, 0), (1, 0, 0))
        assert why in result.why("top")

    @pytest.mark.parametrize(("replicas", "victims"), [(1, (0, 1)), (2, (1, 1))])
    def test_a_budget_is_broken_only_as_a_last_resort(self, replicas, victims):
        workloads = ranked("low", 1), ranked("mid", 5, polite=True), ranked("top", 9, 0)
        text = documents(node("a", cpu="2"), *workloads, budget("low", "minAvailable: 1"))
        result = simulate(text, "--scale", f"top={replicas}")
        assert (result["low"]["preempted"], result["mid"]["preempted"]) == victims

    def test_it_comes_before_a_new_node(self):
        text = documents(ranked("low", 1), ranked("top", 9), config=pools(pool("main")))
        result = simulate(text, "--scale", "top=2")
        assert (result.code, result["top"]["atOnce"], result["low"]["waiting"]) == (0, 1, 1)


class TestPlaceholders:
    def test_one_large_placeholder_absorbs_several_replicas(self):
        text = documents(app("web"), autoscaler("web", 1, 9), placeholder(1, "3"), config=pools(pool("main", cpu=4)))
        assert simulate(text)["web"]["headroom"] == 3
        result = simulate(text, "--scale", "web=5")
        assert (result.cluster["absorbed"], result["web"]["atOnce"], result["web"]["waiting"]) == (3, 3, 1)

    def test_a_pending_placeholder_fails_nothing(self):
        result = simulate(documents(node("a", cpu="2"), app("web"), placeholder(1)), "--scale", "web=2")
        assert (result.code, result.counts("spare")) == (0, (0, 1, 1))

    def test_the_autoscaler_adds_no_node_below_its_cutoff(self):
        result = simulate(documents(placeholder(1, priority=-11), config=pools(pool("main"))))
        assert "below its cutoff of -10" in result.why("spare")


class TestPools:
    def test_a_preferred_node_fills_first(self):
        web = app("web", 3, pod=prefers("tier", "fast"))
        result = simulate(documents(node("a"), node("b", "tier: fast", cpu="2"), web))
        shares = [(item["pool"], item["pods"], item["firstChoice"]) for item in result["web"]["after"]]
        assert shares == [("b", 2, True), ("a", 1, False)]

    def test_a_group_stops_at_its_maximum(self):
        result = simulate(documents(app("web", 7), config=pools(pool("main"))))
        assert "no new node in main: it is at its maximum of 3 nodes" in result.why("web")

    @pytest.mark.parametrize(("weights", "first", "then"), [((9, 1), "one", "two"), ((1, 9), "two", "one")])
    def test_karpenter_goes_by_weight_up_to_its_limits(self, weights, first, then):
        both = (
            node_pool(name, spec=f'weight: {weight}\nlimits: {{cpu: "4"}}', requirements=ON_DEMAND)
            for name, weight in zip(("one", "two"), weights, strict=True)
        )
        result = simulate(documents(*both, app("web", 0)), "--scale", "web=4")
        assert result.where("web") == {first: 3, then: 1}
        assert [item["pool"] for item in result["web"]["spillOrder"]] == [first, then]

    def test_karpenter_puts_a_preference_before_weight(self):
        heavy, light = node_pool("heavy", spec="weight: 9"), node_pool("light", spec="weight: 1")
        web = app("web", pod=prefers("karpenter.sh/nodepool", "light"))
        assert simulate(documents(heavy, light, web)).where("web") == {"light": 1}

    def test_karpenter_buys_spot_before_on_demand(self):
        text = documents(node_pool("main", requirements=capacity_type("on-demand, spot")), app("web", 0))
        (landing,) = simulate(text, "--scale", "web=1")["web"]["landings"]
        assert (landing["capacityType"], landing["ontoSpot"], landing["firstChoice"]) == ("spot", True, True)

    def test_without_an_expander_the_least_is_wasted(self):
        text = documents(app("web", 2), config=pools(pool("large", cpu=16), pool("small")))
        assert simulate(text).where("web") == {"small": 2}

    def test_the_priority_expander(self):
        expander = (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster-autoscaler-priority-expander}\n"
            "data:\n  priorities: |\n    10: ['.*']\n    50: ['.*large.*']\n"
        )
        result = simulate(documents(expander, app("web", 9), config=pools(pool("large", most=1, cpu=8), pool("small"))))
        assert result.where("web") == {"large": 8, "small": 1}
        assert [item["why"] for item in result["web"]["spillOrder"]] == ["expander priority 50", "expander priority 10"]

    @pytest.mark.parametrize(
        ("events", "machine"),
        [((), ("n2-standard-8", "spot")), (("--stockout", "spot"), ("e2-standard-4", "on-demand"))],
    )
    def test_a_compute_class_takes_its_priorities_in_turn(self, events, machine):
        cheap = (
            "apiVersion: cloud.google.com/v1\nkind: ComputeClass\nmetadata: {name: cheap}\nspec:\n"
            "  nodePoolAutoCreation: {enabled: true}\n  whenUnsatisfiable: DoNotScaleUp\n"
            "  priorities: [{machineType: n2-standard-8, spot: true}, {machineType: e2-standard-4}]\n"
        )
        web = app("web", pod="nodeSelector: {cloud.google.com/compute-class: cheap}")
        nodes = simulate(documents(cheap, web), *events).pool("cheap")["nodes"]
        assert [(item["machineType"], item["capacityType"]) for item in nodes if item["pods"]] == [machine]
