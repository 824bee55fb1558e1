"""Rules on labels, taints and other pods."""

import pytest

from podfit_rules.helpers.examples import apart, capacity_type, node, node_pool, workload
from tests.rules.support import (
    COMPLETE,
    MOUNTS,
    PARTIAL,
    RECREATE,
    TAINTED,
    ZONE,
    claim,
    daemon,
    evidence,
    found,
    manifest,
    nodes,
    one,
    pools,
    preferred,
    related,
    requests,
    required,
    says,
    spread,
    term,
)
from tests.support.analysis import pointed_at


class TestUnsatisfiableAffinity:
    RULE = "unsatisfiable-affinity"

    @pytest.mark.parametrize(
        ("pod", "at", "words"),
        [
            ("nodeSelector: {tier: paymnts}", "paymnts", "did you mean tier=payments?"),
            ("nodeSelector: {tier: Payments}", "Payments", "did you mean tier=payments?"),
            ("nodeSelector: {teir: payments}", "teir", "did you mean tier=payments?"),
            (required(term("teir", "In", "payments")), "key: teir", "did you mean tier=payments?"),
            (required(term("tier", "NotIn", "payments")), "NotIn", "which no pool meets"),
            (required(term("tier", "DoesNotExist")), "DoesNotExist", "which no pool meets"),
            (required(term("disk", "Exists")), "disk", "disk Exists"),
            (required(term("cores", "Gt", '"8"')), "cores", "cores Gt [8]"),
            ("nodeName: node-9", "node-9", "bound to the node node-9"),
        ],
    )
    def test_no_pool_matches(self, pod, at, words):
        says(one(self.RULE, node("node-1", 'tier: payments, cores: "4"'), workload("web", pod)), "error", at, words)

    def test_a_typo_in_an_expression_points_at_the_value(self):
        result = one(
            self.RULE, node("node-1", "size: small"), workload("web", required(term("size", "In", "huge, smal")))
        )
        assert pointed_at(result.place) == "smal"
        assert (related(result), evidence(result)) == (["size: small"], "known values of size: small")
        assert result.finding.fix.safe

    def test_it_blames_only_the_clauses_that_clash(self):
        pod = "nodeSelector: {os: linux, tier: web, disk: ssd}"
        machines = node("a", "os: linux, tier: web, disk: hdd"), node("b", "os: linux, tier: db, disk: ssd")
        result = says(
            one(self.RULE, *machines, workload("web", pod)), "error", "tier", "tier=web and disk=ssd", "at once"
        )
        assert "os=linux" not in result.finding.message
        assert evidence(result) == "tier=web holds only on a\ndisk=ssd holds only on b"

    def test_a_contradiction_needs_no_pools(self):
        pod = "nodeSelector: {tier: web}\n" + required(term("tier", "NotIn", "web"))
        says(one(self.RULE, workload("web", pod)), "error", "NotIn", "no node can have at once")

    @pytest.mark.parametrize(
        ("selector", "meant"),
        [
            ("eks.amazonaws.com/capacityType: SPOT", "karpenter.sh/capacity-type=spot"),
            ("eks.amazonaws.com/nodegroup: general", "karpenter.sh/nodepool=general"),
        ],
    )
    @pytest.mark.parametrize(("inventory", "severity"), [(COMPLETE, "error"), ("", "warning")])
    def test_labels_of_another_provisioner(self, selector, meant, inventory, severity):
        pool = node_pool("general", requirements=capacity_type("spot"))
        result = one(self.RULE, pool, workload("web", f"nodeSelector: {{{selector}}}"), config=inventory)
        says(result, severity, selector, f"did you mean {meant}?")

    def test_the_letter_case_of_another_provisioner(self):
        pool = node_pool("general", requirements=capacity_type("spot"))
        result = one(self.RULE, pool, workload("web", "nodeSelector: {karpenter.sh/capacity-type: SPOT}"))
        says(result, "error", "SPOT", "did you mean karpenter.sh/capacity-type=spot?")

    def test_a_typo_is_found_among_many_pools(self):
        config = pools(*(f"name: p{number}, labels: {{team: team-{number}x}}" for number in range(100)))
        result = one(self.RULE, workload("web", "nodeSelector: {team: taem-57x}"), config=config)
        says(result, "error", "taem", "did you mean team=team-57x?")

    def test_a_daemonset_is_a_note(self):
        agent = daemon("agent", "nodeSelector: {kubernetes.io/os: windows}")
        says(one(self.RULE, node("node-1", "kubernetes.io/os: linux"), agent), "note", "windows")

    @pytest.mark.parametrize(
        "pod", ["nodeSelector: {tier: '${TIER}'}", required(term("tier", "In", "x"), term("tier", "Exists"))]
    )
    def test_what_may_match_passes(self, pod):
        assert not found(self.RULE, node("node-1", "tier: web"), workload("web", pod))


class TestMissingToleration:
    RULE = "missing-toleration"
    PINNED = "nodeSelector: {tier: batch}\n"

    @pytest.mark.parametrize(
        ("toleration", "at", "miss", "safe"),
        [
            ("key: dedicatd, value: batch", "key: dedicatd", "has the key dedicatd", True),
            ("key: dedicated, value: bacth", "value: bacth", "has the value bacth", True),
            ("key: dedicated, value: web", "value: web", "has the value web", False),
            ("key: dedicated", "key: dedicated", "has no value", False),
            ("key: dedicated, value: batch, effect: NoExecute", "effect: NoExecute", "has the effect NoExecute", False),
        ],
    )
    def test_a_near_miss(self, toleration, at, miss, safe):
        result = one(self.RULE, node("node-1", "", TAINTED), workload("web", f"tolerations: [{{{toleration}}}]"))
        says(result, "error", at, "dedicated=batch:NoSchedule")
        assert miss in evidence(result)
        assert result.finding.fix.safe is safe

    def test_it_gives_every_toleration_as_yaml_that_keeps_its_strings(self):
        taints = 'taints: [{key: "yes", value: "true", effect: NoSchedule}, {key: b, effect: NoExecute}]'
        advice = one(self.RULE, node("node-1", "", taints), workload("web")).finding.advice
        assert not found(self.RULE, node("node-1", "", taints), workload("web", advice.partition("\n")[2]))
        assert not found("invalid-object", workload("web", advice.partition("\n")[2]))

    def test_identical_nodes_are_shown_once(self):
        result = one(self.RULE, *nodes(3, spec=TAINTED), workload("web"))
        assert [place.message for place in result.related] == [
            "node node-1 has the taint dedicated=batch:NoSchedule, like 2 other nodes"
        ]

    @pytest.mark.parametrize(("pod", "severity"), [(PINNED, "error"), ("", "warning")])
    def test_a_partial_inventory_spares_only_a_workload_that_names_no_pool(self, pod, severity):
        result = one(self.RULE, node("node-1", "tier: batch", TAINTED), workload("web", pod), config=PARTIAL)
        assert str(result.severity) == severity

    def test_some_of_the_selected_pools_are_shut(self):
        machines = node("open", "tier: batch"), node("shut", "tier: batch", TAINTED)
        says(
            one(self.RULE, *machines, workload("web", self.PINNED)), "warning", "tier: batch", "node shut", "only some"
        )
        assert not found(self.RULE, *machines, workload("web"))

    @pytest.mark.parametrize(
        ("effect", "fires"), [("NoSchedule", False), ("PreferNoSchedule", False), ("NoExecute", True)]
    )
    def test_node_name_minds_only_no_execute(self, effect, fires):
        machine = node("node-1", "", f"taints: [{{key: a, effect: {effect}}}]")
        assert bool(found(self.RULE, machine, workload("web", "nodeName: node-1"))) is fires

    @pytest.mark.parametrize(("platform", "severities"), [("eks", []), ("generic", ["error"]), ("", ["warning"])])
    def test_a_platform_may_add_a_devices_toleration(self, platform, severities):
        config = pools('name: gpu, taints: ["nvidia.com/gpu=true:NoSchedule"], allocatable: {nvidia.com/gpu: 1}')
        config += f"platform: {platform}" * bool(platform)
        results = found(
            self.RULE, workload("train", container="resources: {limits: {nvidia.com/gpu: 1}}"), config=config
        )
        assert [str(result.severity) for result in results] == severities

    def test_a_boot_time_taint_is_to_be_moved_not_tolerated(self):
        pool = node_pool("general", "taints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]")
        result = one(self.RULE, pool, workload("web"))
        assert (result.finding.fix, bool(result.caused_by)) == (None, True)
        assert "startupTaints" in result.finding.advice


class TestUnsatisfiablePodAffinity:
    RULE = "unsatisfiable-pod-affinity"
    BESIDE_CACHE = apart("cache", "podAffinity")

    def test_no_node_holds_both(self):
        three = requests('cpu: "3"')
        result = one(self.RULE, *nodes(2), workload("cache", "", three), workload("web", self.BESIDE_CACHE, three))
        says(result, "error", "topologyKey", "no node can take both")

    @pytest.mark.parametrize(("zone", "count"), [("a", 0), ("b", 1)])
    def test_pools_that_differ_may_share_a_zone(self, zone, count):
        machines = node("a", f"tier: web, {ZONE}: a"), node("b", f"tier: data, {ZONE}: {zone}")
        web = workload("web", "nodeSelector: {tier: web}\n" + apart("cache", "podAffinity", ZONE))
        assert len(found(self.RULE, *machines, workload("cache", "nodeSelector: {tier: data}"), web)) == count

    def test_each_waits_for_the_other(self):
        results = found(
            self.RULE, node("a"), workload("cache", apart("web", "podAffinity")), workload("web", self.BESIDE_CACHE)
        )
        assert len(results) == 2
        says(results[0], "error", "topologyKey", "none can be first")

    def test_one_pod_must_meet_every_term(self):
        both = self.BESIDE_CACHE + apart("db", "podAffinity").splitlines()[-1]
        result = one(self.RULE, node("a"), workload("cache"), workload("db"), workload("web", both))
        says(result, "error", "app: db", "both of two affinity terms")

    def test_a_chain_that_ends_passes(self):
        chain = workload("db"), workload("cache", apart("db", "podAffinity")), workload("web", self.BESIDE_CACHE)
        assert not found(self.RULE, node("a"), *chain, workload("own", apart("own", "podAffinity")))

    def test_the_host_is_in_another_namespace(self):
        result = one(self.RULE, node("a"), workload("cache", namespace="data"), workload("web", self.BESIDE_CACHE))
        says(result, "error", "topologyKey", "does not look in the namespace")
        assert result.finding.advice.endswith("namespaces: [data]")

    def test_a_host_that_no_file_defines(self):
        web = workload("web", self.BESIDE_CACHE)
        says(one(self.RULE, node("a"), web), "warning", "topologyKey", "no workload has them")
        assert not found(self.RULE, node("a"), web, manifest("example.com/v1", "Redis", "cache", "spec: {}"))

    @pytest.mark.parametrize(("count", "findings"), [(2, 1), (3, 0)])
    def test_anti_affinity_needs_a_node_for_each(self, count, findings):
        trio = [workload(name, apart("x"), spec=RECREATE).replace(f"{{app: {name}}}", "{app: x}") for name in "abc"]
        results = found(self.RULE, *trio, config=pools(f"name: general, max: {count}"))
        assert len(results) == findings
        for result in results:
            says(result, "error", "topologyKey", "needs 3 nodes, and they reach 2")

    def test_anti_affinity_to_a_daemonset(self):
        says(
            one(self.RULE, node("a"), daemon("agent"), workload("web", apart("agent"))),
            "error",
            "podAntiAffinity",
            "agent",
        )

    def test_a_spread_over_a_key_that_no_node_has(self):
        web = workload("web", spread("web", "topology.kubernetes.io/zones"))
        says(one(self.RULE, node("a", f"{ZONE}: a"), web), "error", "topologyKey", f"did you mean {ZONE}?")
        assert not found(self.RULE, node("a"), web.replace("DoNotSchedule", "ScheduleAnyway"))


class TestDaemonSetMissesPool:
    RULE = "daemonset-misses-pool"

    @pytest.mark.parametrize(
        ("toleration", "severity", "at"),
        [
            ("key: dedicatd, value: batch", "warning", "dedicatd"),
            ("key: dedicated, value: 'true'", "warning", "value"),
            ("key: dedicated, operator: Exists, effect: NoExecute", "warning", "effect"),
            ("key: other, operator: Exists", "note", "logs"),
        ],
    )
    def test_how_near_the_toleration_is(self, toleration, severity, at):
        result = one(self.RULE, node("a"), node("b", "", TAINTED), daemon("logs", f"tolerations: [{{{toleration}}}]"))
        says(result, severity, at, "node b")

    def test_a_toleration_for_another_pool_is_no_slip(self):
        machines = node("a", "", TAINTED.replace("batch", "match")), node("b", "", TAINTED)
        result = one(self.RULE, *machines, daemon("logs", "tolerations: [{key: dedicated, value: match}]"))
        assert (str(result.severity), result.finding.fix) == ("note", None)

    def test_only_one_of_two_effects_is_tolerated(self):
        both = "taints: [{key: db, effect: NoSchedule}, {key: db, effect: NoExecute}]"
        logs = daemon("logs", "tolerations: [{key: db, operator: Exists, effect: NoSchedule}]")
        result = says(one(self.RULE, node("a"), node("b", "", both), logs), "warning", "effect", "NoExecute")
        assert [edit.action for edit in result.finding.fix.edits] == ["append"]

    @pytest.mark.parametrize("pod", ["", "nodeSelector: {tier: web}\ntolerations: [{operator: Exists}]"])
    def test_a_device_plugin_cannot_reach_the_devices(self, pod):
        config = pools(
            "name: web, labels: {tier: web}, allocatable: {cpu: 4}",
            'name: gpu, taints: ["gpu=true:NoSchedule"], allocatable: {cpu: 4, nvidia.com/gpu: 1}',
        )
        train = workload("train", "tolerations: [{operator: Exists}]", "resources: {limits: {nvidia.com/gpu: 1}}")
        result = one(self.RULE, daemon("nvidia-device-plugin", pod), train, config=config)
        says(result, "warning", "", "device plugin", "pool gpu", "shop/train")


class TestDeadPreference:
    RULE = "dead-preference"

    @pytest.mark.parametrize(
        ("pod", "at", "words"),
        [
            (preferred(term("tier", "In", "bacth")), "bacth", "did you mean tier=batch?"),
            (preferred(term("disk", "Exists")), "disk", "which no pool meets"),
            (required(term("tier", "In", "batch"), term("disk", "In", "ssd")), "disk", "has a branch for disk=ssd"),
            (
                "nodeSelector: {tier: batch}\n" + required(term("tier", "Exists"), term("tier", "In", "web")),
                "values: [web]",
                "tier=web and tier=batch",
            ),
        ],
    )
    def test_it_matches_no_pool(self, pod, at, words):
        says(
            one(self.RULE, node("a", "tier: batch"), node("b", "tier: web"), workload("web", pod)), "warning", at, words
        )

    @pytest.mark.parametrize(
        ("wanted", "severity"), [(term("tier", "In", "bacth"), "warning"), (term("disk", "Exists"), "note")]
    )
    def test_under_a_partial_inventory(self, wanted, severity):
        result = one(self.RULE, node("a", "tier: batch"), workload("web", preferred(wanted)), config=PARTIAL)
        assert str(result.severity) == severity

    def test_a_taint_keeps_it_from_what_it_prefers(self):
        web = workload("web", preferred(term("tier", "In", "batch")))
        says(one(self.RULE, node("a"), node("b", "tier: batch", TAINTED), web), "note", "tier", "can land on no pool")
        assert not found(self.RULE, node("a"), node("b", "tier: batch"), web)

    def test_with_every_branch_dead_the_other_rule_speaks(self):
        assert not found(self.RULE, node("a"), workload("web", required(term("x", "Exists"), term("y1", "Exists"))))


@pytest.mark.parametrize(
    ("pod", "fires"),
    [
        ("", True),
        (preferred(term(ZONE, "In", "a")), True),
        ("nodeSelector: {env: prod}", True),
        (preferred(term("tier", "In", "batch")), False),
        ("nodeSelector: {tier: batch}", False),
    ],
)
def test_toleration_without_affinity(pod, fires):
    machines = node("a", f"env: prod, {ZONE}: a"), node("b", "env: prod, tier: batch", TAINTED)
    results = found(
        "toleration-without-affinity",
        *machines,
        workload("web", f"tolerations: [{{key: dedicated, value: batch}}]\n{pod}"),
    )
    assert len(results) == fires
    for result in results:
        says(result, "note", "dedicated", "node b", "can also land on node a")


class TestVolumeConflict:
    RULE = "volume-conflict"
    ZONES = (node("a", f"{ZONE}: a"), node("b", f"{ZONE}: b"))
    IN_A = MOUNTS + f"nodeSelector: {{{ZONE}: a}}"

    @staticmethod
    def storage(mode, zones="", provisioner="ebs.csi.aws.com"):
        allowed = f"allowedTopologies: [{{matchLabelExpressions: [{{key: {ZONE}, values: [{zones}]}}]}}]" * bool(zones)
        body = f"provisioner: {provisioner}\nvolumeBindingMode: {mode}\n{allowed}"
        return manifest("storage.k8s.io/v1", "StorageClass", "fast", body, ""), claim(more="storageClassName: fast")

    @pytest.mark.parametrize("unstated", [False, True])
    def test_a_volume_that_is_reserved_for_the_claim(self, unstated):
        body = (
            "spec:\n  claimRef: {namespace: shop, name: data}\n  accessModes: [ReadWriteOnce]\n"
            f"  nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{term(ZONE, 'In', 'b')}]}}]}}}}"
        )
        own = [
            text.replace(", namespace: shop", "" if unstated else ", namespace: shop")
            for text in (claim(), workload("db", self.IN_A))
        ]
        result = one(self.RULE, *self.ZONES, manifest("v1", "PersistentVolume", "disk", body, ""), *own)
        says(result, "error", "claimName", "claim data can attach")

    @pytest.mark.parametrize(
        ("mode", "zones", "severities"),
        [
            ("WaitForFirstConsumer", "b", ["error"]),
            ("WaitForFirstConsumer", "", []),
            ("Immediate", "", ["warning"]),
            ("Immediate", "a, b", ["warning"]),
            ("Immediate", "a", []),
        ],
    )
    def test_a_storage_class(self, mode, zones, severities):
        results = found(self.RULE, *self.ZONES, *self.storage(mode, zones), workload("db", self.IN_A, spec=RECREATE))
        assert [str(result.severity) for result in results] == severities

    @pytest.mark.parametrize(
        ("mode", "spec", "severity", "words"),
        [
            ("ReadWriteOnce", "", "warning", "can hang"),
            ("ReadWriteOnce", "replicas: 4", "warning", "only one node can attach"),
            ("ReadWriteOncePod", "", "error", "hangs"),
            ("ReadWriteOncePod", f"replicas: 2\n{RECREATE}", "error", "Only 1 of 2"),
        ],
    )
    def test_pods_contend_for_a_claim(self, mode, spec, severity, words):
        says(one(self.RULE, *self.ZONES, claim(mode), workload("db", MOUNTS, spec=spec)), severity, "", words)

    def test_nothing_contends(self):
        db = workload("db", MOUNTS)
        assert not found(self.RULE, *self.ZONES, claim("ReadWriteMany"), db)
        assert not found(self.RULE, *self.ZONES, claim(), workload("db", MOUNTS, spec=RECREATE))
        assert not found(self.RULE, node("a"), claim(), db)
        assert not found(self.RULE, *self.ZONES, *self.storage("WaitForFirstConsumer", "", "rancher.io/local-path"), db)
