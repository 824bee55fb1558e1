"""Each judge is shown right answers and wrong ones, for made-up recordings."""

import pytest

from tests.conformance.answers import Answers, Claim
from tests.conformance.cases import Case
from tests.conformance.generators import case_of, generate
from tests.conformance.generators.build import HOST, REQUIRED, app, budget, manifest, node, pod_spec, pod_term, workload
from tests.conformance.judges import judge
from tests.conformance.judges.outcomes import Outcome
from tests.conformance.judges.totals import Totals

WEB, DB, BUDGET = "Deployment/shop/web", "Deployment/shop/db", "PodDisruptionBudget/shop/web"
NODES = [node(0, cpu="2"), node(1, cpu="2")]
BOTH = ["node-0", "node-1"]
GUARD = budget("web", "shop", app("web"), maxUnavailable=1)


def deployment(name, replicas=2, **pod):
    return workload("Deployment", name, "shop", pod_spec(**pod), replicas)


def recorded(family, objects, **seen):
    steps = [{"do": name, "workload": DB if name == "scale" else WEB} for name in seen]
    return Case([*NODES, *objects], steps, id=f"{family}-0-0", seen=list(seen.values()))


def fates(running=2, wanted=2, db=None, **more):
    web = {"wanted": wanted, "running": (BOTH * 2)[:running], **more}
    return {"fates": {WEB: web} | ({DB: {"wanted": db[1], "running": (BOTH * 2)[: db[0]]}} if db else {})}


def outcomes(case, question, *claims, **web):
    """A claim is "severity rule", on the web workload unless a subject follows."""
    made = tuple(
        Claim(rule, severity, subject) for severity, rule, subject, *_ in (f"{c} {WEB}".split() for c in claims)
    )
    return [item.outcome.name for item in judge(case, Answers(made, {WEB: web})) if item.question == question]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["yes", "no"], ["AGREED", "AGREED"]),
        (["no", "yes"], ["DIFFERS", "DIFFERS"]),
        (["unknown", "unknown"], ["DIFFERS", "DIFFERS"]),
        (["yes"], ["AGREED", "DIFFERS"]),
    ],
)
def test_verdicts(said, expected):
    case = recorded("eligibility", [deployment("web")], probe={"lands_on": {WEB: ["node-0"]}})
    pools = {name: {"verdict": verdict} for name, verdict in zip(BOTH, said, strict=False)}
    assert outcomes(case, "verdict", pools=pools) == expected


@pytest.mark.parametrize(
    ("lands_on", "claims", "expected"),
    [
        ([], ["error missing-toleration"], "AGREED"),
        (None, ["error admission-rejects-pod"], "AGREED"),
        ([], ["warning missing-toleration"], "MISSED"),
        ([], [f"error missing-toleration {DB}"], "MISSED"),
        (BOTH, ["error unsatisfiable-affinity"], "FALSE_ERROR"),
    ],
)
def test_first_pods(lands_on, claims, expected):
    case = recorded("eligibility", [deployment("web")], probe={"lands_on": {WEB: lands_on}})
    assert outcomes(case, "first pod", *claims) == [expected]


@pytest.mark.parametrize(
    ("least", "most", "expected"),
    [(2, 2, "AGREED"), (1, 3, "IN_RANGE"), (3, 3, "DIFFERS"), (1, 1, "DIFFERS"), (None, 2, "DIFFERS")],
)
def test_counts(least, most, expected):
    case = recorded("replicas", [deployment("web", 3)], deploy=fates(2, 3))
    assert outcomes(case, "count", placedAtLeast=least, placed=most) == [expected]


@pytest.mark.parametrize(
    ("running", "placed", "claims", "expected"),
    [
        (2, 2, [], ["AGREED"]),
        (2, 2, ["warning replicas-exceed-capacity"], ["NOT_BORNE_OUT"]),
        (2, 1, ["error replicas-exceed-capacity"], ["FALSE_ERROR"]),
        (1, 1, ["error replicas-exceed-capacity"], ["AGREED"]),
        (1, 2, ["warning replicas-exceed-capacity"], ["BORNE_OUT"]),
        (1, 1, ["warning replicas-exceed-capacity"], ["UNDERSTATED"]),
        (1, 2, ["note replicas-exceed-capacity", "warning dead-preference"], ["MISSED"]),
        (1, 1, ["error requests-exceed-allocatable"], ["FALSE_ERROR", "MISSED"]),
    ],
)
def test_deployments(running, placed, claims, expected):
    case = recorded("replicas", [deployment("web")], deploy=fates(running))
    assert outcomes(case, "deployment", *claims, placed=placed) == expected


@pytest.mark.parametrize(
    ("cpu", "claims", "expected"),
    [
        ("1500m", [], "MISSED"),  # 4.5 cores of 4
        ("1500m", ["warning pool-oversubscribed"], "UNDERSTATED"),
        ("1500m", ["error pool-oversubscribed"], "AGREED"),
        ("1200m", [], "OUTSIDE"),  # 3.6 cores, but one pod to a node
    ],
)
def test_only_bin_packing_excuses_crowding(cpu, claims, expected):
    objects = [deployment("web", cpu=cpu), deployment("db", 1, cpu=cpu)]
    case = recorded("crowding", objects, probe={"lands_on": {WEB: BOTH, DB: BOTH}}, deploy=fates(db=(0, 1)))
    assert outcomes(case, "deployment", *claims) == [expected]


@pytest.mark.parametrize(
    ("shunned", "claims", "expected"),
    [
        (["db", "web"], [], "MISSED"),
        (["db", "web"], ["error unsatisfiable-pod-affinity"], "AGREED"),
        (["db"], [], "OUTSIDE"),  # both could have shared a node
        (["db"], ["warning unsatisfiable-pod-affinity"], "BORNE_OUT"),
        (["db"], ["error unsatisfiable-pod-affinity"], "FALSE_ERROR"),
    ],
)
def test_affinity_is_held_against_every_order(shunned, claims, expected):
    apart = {"podAntiAffinity": {REQUIRED: [pod_term(name, HOST) for name in shunned]}}
    objects = [manifest("v1", "Namespace", "shop"), deployment("web", affinity=apart), deployment("db", 1)]
    assert outcomes(recorded("affinity", objects, deploy=fates(db=(0, 1))), "deployment", *claims) == [expected]


@pytest.mark.parametrize(
    ("guards", "ceiling", "claims", "preemption", "growth"),
    [
        ([GUARD], 4, [], "MISSED", "AGREED"),
        ([GUARD], 4, ["warning preemption-risk"], "BORNE_OUT", "AGREED"),
        ([], 4, [], "OUTSIDE", "AGREED"),
        ([], 5, [], "OUTSIDE", "MISSED"),
        ([], 5, [f"warning replicas-exceed-capacity {DB}"], "OUTSIDE", "BORNE_OUT"),
    ],
)
def test_growth(guards, ceiling, claims, preemption, growth):
    case = recorded(
        "preemption",
        [deployment("web", cpu="1"), deployment("db", 1, cpu="1"), *guards],
        probe={"lands_on": {WEB: BOTH, DB: BOTH}},
        deploy=fates(db=(1, 1)),
        scale=fates(0, preempted=2, db=(4, ceiling)),
    )
    assert (outcomes(case, "preemption", *claims), outcomes(case, "ceiling", *claims)) == ([preemption], [growth])


@pytest.mark.parametrize(
    ("after", "claims", "expected"),
    [
        ({}, [], "AGREED"),
        ({}, ["error rollout-deadlock"], "FALSE_ERROR"),
        ({}, ["error admission-rejects-pod"], "FALSE_ERROR"),
        ({"outdated": 2}, [], "MISSED"),
        ({"outdated": 2}, ["error rollout-deadlock"], "AGREED"),
        ({"outdated": 1}, ["warning rollout-deadlock"], "BORNE_OUT"),
        ({"running": 1}, [], "MISSED"),
        ({"outdated": 2, "refused": "exceeded quota"}, ["warning admission-rejects-pod"], "UNDERSTATED"),
    ],
)
def test_rollouts(after, claims, expected):
    case = recorded("rollouts", [deployment("web")], deploy=fates(), roll=fates(**after))
    assert outcomes(case, "rollout", *claims) == [expected]


@pytest.mark.parametrize(
    ("answer", "claims", "expected"),
    [
        ("allowed", [], "AGREED"),
        ("allowed", [f"error pdb-blocks-drain {BUDGET}"], "FALSE_ERROR"),
        ("refused", [f"error pdb-blocks-drain {BUDGET}"], "AGREED"),
        ("refused", [f"warning pdb-blocks-drain {BUDGET}"], "UNDERSTATED"),
        ("refused", [f"error pdb-blocks-drain {DB}"], "MISSED"),
        ("overlap", [f"error pdb-blocks-drain {BUDGET}"], "MISSED"),
        ("overlap", [f"error pdb-overlap {BUDGET}"], "AGREED"),
    ],
)
def test_evictions(answer, claims, expected):
    case = recorded("budgets", [deployment("web"), GUARD], deploy=fates(), evict={"evictions": {WEB: answer}})
    assert outcomes(case, "eviction", *claims) == [expected]


@pytest.mark.parametrize(
    ("claims", "expected"), [([], "MISSED"), ([f"warning pdb-blocks-drain {BUDGET}"], "BORNE_OUT")]
)
def test_a_budget_over_a_job_alone_needs_only_a_warning(claims, expected):
    objects = [workload("Job", "web", "shop", pod_spec(), 2), GUARD]
    case = recorded("budgets", objects, deploy=fates(), evict={"evictions": {"Job/shop/web": "refused"}})
    assert outcomes(case, "eviction", *claims) == [expected]


@pytest.mark.parametrize(
    ("left", "afterwards", "claims", "expected"),
    [
        ([], "allowed", [], "AGREED"),
        ([], "allowed", ["warning drain-has-no-room"], "NOT_BORNE_OUT"),
        ([], "refused", [], "MISSED"),
        ([WEB], "allowed", [], "MISSED"),
        ([WEB], "refused", ["warning drain-has-no-room"], "BORNE_OUT"),
    ],
)
def test_drains(left, afterwards, claims, expected):
    drain = {"node": "node-0", "left": left, "evictions": {WEB: afterwards}, **fates(1)}
    evict = {"evictions": {WEB: "allowed"}}
    case = recorded("drains", [deployment("web"), GUARD], deploy=fates(), evict=evict, drain=drain)
    assert outcomes(case, "drain", *claims) == [expected]


def test_an_error_that_no_judge_weighs_is_still_counted():
    case = recorded("replicas", [deployment("web")], deploy=fates())
    assert outcomes(case, "other errors", "error invalid-object", "error rollout-deadlock") == [
        "FALSE_ERROR",
        "UNTRIED",
    ]


def test_totals_keep_the_outcomes_apart():
    case = recorded("replicas", [deployment("web")], probe={"lands_on": {WEB: BOTH}}, deploy=fates())
    said = {"placed": 2, "placedAtLeast": 1, "pools": {"node-0": {"verdict": "yes"}}}
    totals = Totals()
    totals.add(case, judge(case, Answers((Claim("replicas-exceed-capacity", "error", WEB),), {WEB: said})))
    assert [totals.count(outcome) for outcome in (Outcome.AGREED, Outcome.IN_RANGE, Outcome.DIFFERS)] == [1, 1, 1]
    assert "2 pod-and-node verdicts and 1 scenarios" in totals.text()
    assert totals.text().endswith("2 disagreements, of which 1 false errors")


def test_a_case_depends_on_its_id_alone():
    cases = generate(3, 40)
    assert cases == [case_of(case.id) for case in cases]
    assert cases[0].objects != generate(4, 1)[0].objects
