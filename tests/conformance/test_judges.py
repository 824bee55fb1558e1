"""The judge is shown right answers and wrong ones, for made-up recordings."""

import pytest

from tests.conformance.answers import Answers, Claim
from tests.conformance.cases import Case
from tests.conformance.generators import case_of, generate
from tests.conformance.generators.build import HOST, REQUIRED, app, budget, node, pod_spec, pod_term, workload
from tests.conformance.judges import Judge
from tests.conformance.judges.outcomes import Outcome
from tests.conformance.judges.totals import Totals

WEB, DB, JOB = "Deployment/shop/web", "Deployment/shop/db", "Job/shop/web"
BUDGET, NODE = "PodDisruptionBudget/shop/web", "Node/default/node-0"
NODES = [node(0, cpu="2"), node(1, cpu="2")]
BOTH = ["node-0", "node-1"]
GUARD = budget("web", "shop", app("web"), maxUnavailable=1)
SPREAD = {"topologySpreadConstraints": [pod_term("web", HOST, maxSkew=1, whenUnsatisfiable="DoNotSchedule")]}
NO_ROOM, TAINTED, UNLABELLED = "2 Insufficient cpu", "2 had untolerated taint", "2 didn't match node affinity/selector"


def deployment(name, replicas=2, **pod):
    return workload("Deployment", name, "shop", pod_spec(**pod), replicas)


def recorded(objects, **seen):
    steps = [{"do": name, "workload": DB} for name in seen]
    return Case([*NODES, *objects], steps, id="made-up-0-0", seen=list(seen.values()))


def fate(running=2, wanted=2, why=NO_ROOM, **more):
    return {"wanted": wanted, "running": (BOTH * 2)[:running], "why": why, **more}


def fates(web, db=None):
    return {"fates": {WEB: web} | ({DB: db} if db else {})}


def judged(case, claims=(), **web):
    """A claim is "severity rule", on the web workload unless a subject follows."""
    made = [Claim(rule, severity, subject) for severity, rule, subject, *_ in (f"{c} {WEB}".split() for c in claims)]
    return Judge(case)(Answers(tuple(made), {WEB: web}))


def outcomes(case, claims, **web):
    """Of the findings and the failures."""
    return " ".join(j.outcome.name for j in judged(case, claims, **web) if j.question not in ("verdict", "count"))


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
    case = recorded([deployment("web")], probe={"lands_on": {WEB: ["node-0"]}})
    pools = {name: {"verdict": verdict} for name, verdict in zip(BOTH, said, strict=False)}
    assert [each.outcome.name for each in judged(case, pools=pools)] == expected


@pytest.mark.parametrize(
    ("why", "tolerating", "claims", "expected"),
    [
        (TAINTED, "2 only a probe", ["error missing-toleration"], "CONFIRMED"),
        (TAINTED, "2 only a probe", ["error unsatisfiable-affinity"], "MISSED FALSE_ERROR"),
        (TAINTED, UNLABELLED, ["error unsatisfiable-affinity"], "CONFIRMED"),
        (TAINTED, UNLABELLED, ["error missing-toleration"], "MISSED FALSE_ERROR"),
        (NO_ROOM, NO_ROOM, ["warning requests-exceed-allocatable"], "UNDERSTATED BORNE_OUT"),
        (NO_ROOM, NO_ROOM, [f"error requests-exceed-allocatable {DB}"], "MISSED FALSE_ERROR"),
    ],
)
def test_first_pods(why, tolerating, claims, expected):
    probe = {"lands_on": {WEB: []}, "why": {WEB: why}, "why_tolerating": {WEB: tolerating}}
    assert outcomes(recorded([deployment("web")], probe=probe), claims) == expected


@pytest.mark.parametrize(
    ("pod", "least", "most", "expected"),
    [
        ({}, 2, 2, "AGREED"),
        (SPREAD, 1, 3, "IN_RANGE"),
        (SPREAD, 0, 3, "DIFFERS"),
        ({}, 1, 3, "DIFFERS"),
        *(({}, least, most, "DIFFERS") for least, most in ((3, 3), (1, 1), (None, 2))),
    ],
)
def test_counts(pod, least, most, expected):
    case = recorded([deployment("web", 3, **pod)], deploy=fates(fate(2, 3)))
    assert judged(case, placedAtLeast=least, placed=most)[0].outcome.name == expected


@pytest.mark.parametrize(
    ("pod", "running", "placed", "claims", "expected"),
    [
        ({}, 2, 2, [], ""),
        (SPREAD, 2, 2, ["warning replicas-exceed-capacity"], "NOT_BORNE_OUT"),
        ({}, 2, 2, ["warning replicas-exceed-capacity"], "FALSE_WARNING"),
        ({}, 2, 1, ["error replicas-exceed-capacity"], "FALSE_ERROR"),
        ({}, 1, 1, ["error replicas-exceed-capacity"], "CONFIRMED"),
        (SPREAD, 1, 2, ["warning replicas-exceed-capacity"], "BORNE_OUT"),
        (SPREAD, 1, 1, ["warning replicas-exceed-capacity"], "UNDERSTATED BORNE_OUT"),
        ({}, 1, 2, ["note replicas-exceed-capacity", "warning dead-preference"], "MISSED ADVICE"),
        ({}, 1, 1, ["error requests-exceed-allocatable"], "MISSED FALSE_ERROR"),
        ({}, 2, 2, ["error invalid-object", "error rollout-deadlock"], "FALSE_ERROR FALSE_ERROR"),
    ],
)
def test_deployments(pod, running, placed, claims, expected):
    case = recorded([deployment("web", **pod)], deploy=fates(fate(running)))
    assert outcomes(case, claims, placed=placed) == expected


@pytest.mark.parametrize(
    ("web", "db", "severity", "expected"),
    [
        ("1500m", "1500m", "note", "MISSED"),  # 4.5 cores of 4
        ("1500m", "1500m", "warning", "UNDERSTATED BORNE_OUT"),
        ("1500m", "1500m", "error", "CONFIRMED"),
        ("1200m", "1200m", "note", "MISSED"),  # 3.6 cores, but one pod to a node
        ("1200m", "1200m", "warning", "BORNE_OUT"),
        ("1", "2", "note", "UNREPORTED"),  # both of web's could have shared a node
        ("1", "2", "error", "FALSE_ERROR"),
    ],
)
def test_crowding_is_held_against_every_packing(web, db, severity, expected):
    case = recorded([deployment("web", cpu=web), deployment("db", 1, cpu=db)], deploy=fates(fate(), fate(0, 1)))
    assert outcomes(case, [f"{severity} pool-oversubscribed {NODE}"]) == expected


@pytest.mark.parametrize(
    ("shunned", "severity", "expected"),
    [
        (["db", "web"], "note", "MISSED"),
        (["db", "web"], "error", "CONFIRMED"),
        (["db"], "note", "UNREPORTED"),  # both could have shared a node
        (["db"], "warning", "BORNE_OUT"),
        (["db"], "error", "FALSE_ERROR"),
    ],
)
def test_affinity_is_held_against_every_order(shunned, severity, expected):
    apart = {"podAntiAffinity": {REQUIRED: [pod_term(name, HOST) for name in shunned]}}
    deploy = fates(fate(), fate(0, 1, "2 didn't satisfy existing pods anti-affinity rules"))
    case = recorded([deployment("web", affinity=apart), deployment("db", 1)], deploy=deploy)
    assert outcomes(case, [f"{severity} unsatisfiable-pod-affinity {DB}"]) == expected


@pytest.mark.parametrize(
    ("guards", "ceiling", "claims", "expected"),
    [
        ([GUARD], 4, [], "MISSED"),
        ([GUARD], 4, ["warning preemption-risk"], "BORNE_OUT"),
        ([], 4, [], "UNREPORTED"),
        ([], 5, [], "MISSED UNREPORTED"),
        ([], 5, [f"warning replicas-exceed-capacity {DB}"], "UNREPORTED BORNE_OUT"),
    ],
)
def test_growth(guards, ceiling, claims, expected):
    objects = [deployment("web", cpu="1"), deployment("db", 1, cpu="1"), *guards]
    case = recorded(objects, deploy=fates(fate(), fate(1, 1)), scale=fates(fate(0, preempted=2), fate(4, ceiling)))
    assert outcomes(case, claims) == expected


@pytest.mark.parametrize(
    ("after", "claims", "expected"),
    [
        ({}, [], ""),
        ({}, ["error rollout-deadlock"], "FALSE_ERROR"),
        ({}, ["error admission-rejects-pod"], "FALSE_ERROR"),
        ({"outdated": 2}, [], "MISSED"),
        ({"outdated": 2}, ["error rollout-deadlock"], "CONFIRMED"),
        ({"outdated": 1}, ["warning rollout-deadlock"], "BORNE_OUT"),
        ({"running": 1}, [], "MISSED"),
        ({"outdated": 2, "refused": "exceeded quota"}, ["warning admission-rejects-pod"], "UNDERSTATED BORNE_OUT"),
    ],
)
def test_rollouts(after, claims, expected):
    case = recorded([deployment("web", **SPREAD)], deploy=fates(fate()), roll={"together": {WEB: fate(**after)}})
    assert outcomes(case, claims) == expected


@pytest.mark.parametrize(
    ("db", "tried", "severity", "expected"),
    [
        ("1500m", True, "note", "MISSED"),
        ("1500m", True, "error", "CONFIRMED"),
        ("1500m", False, "error", "PROVED"),
        ("1", True, "note", "UNREPORTED"),
        ("1", True, "error", "FALSE_ERROR"),
        ("1", False, "error", "FALSE_ERROR"),
    ],
)
def test_a_surge_pod_is_held_against_every_packing(db, tried, severity, expected):
    roll = {"together": {WEB: fate(outdated=2)} if tried else {}}
    objects = [deployment("web", cpu="1"), deployment("db", 1, cpu=db)]
    case = recorded(objects, deploy=fates(fate(), fate(1, 1)), roll=roll)
    assert outcomes(case, [f"{severity} rollout-deadlock"]) == expected


@pytest.mark.parametrize(
    ("answer", "claims", "expected"),
    [
        ("allowed", [], ""),
        ("allowed", [f"error pdb-blocks-drain {BUDGET}"], "FALSE_ERROR"),
        ("refused", [f"error pdb-blocks-drain {BUDGET}"], "CONFIRMED"),
        ("refused", [f"warning pdb-blocks-drain {BUDGET}"], "UNDERSTATED BORNE_OUT"),
        ("refused", [f"error pdb-selects-unscalable {BUDGET}"], "MISSED FALSE_ERROR"),
        ("refused", [f"error pdb-blocks-drain {DB}"], "MISSED FALSE_ERROR"),
        ("overlap", [f"error pdb-blocks-drain {BUDGET}"], "MISSED FALSE_ERROR"),
        ("overlap", [f"error pdb-overlap {BUDGET}"], "CONFIRMED"),
    ],
)
def test_evictions(answer, claims, expected):
    case = recorded([deployment("web"), GUARD], deploy=fates(fate()), evict={"evictions": {WEB: answer}})
    assert outcomes(case, claims) == expected


@pytest.mark.parametrize(("severity", "expected"), [("note", "MISSED"), ("warning", "BORNE_OUT")])
def test_a_budget_over_a_job_alone_needs_only_a_warning(severity, expected):
    objects = [workload("Job", "web", "shop", pod_spec(), 2), GUARD]
    case = recorded(objects, deploy={"fates": {JOB: fate()}}, evict={"evictions": {JOB: "refused"}})
    assert outcomes(case, [f"{severity} pdb-blocks-drain {BUDGET}"]) == expected


@pytest.mark.parametrize(
    ("left", "afterwards", "severity", "expected"),
    [
        ([], "allowed", "note", ""),
        ([], "allowed", "warning", "NOT_BORNE_OUT"),
        ([], "refused", "note", "MISSED"),
        ([WEB], "allowed", "note", "MISSED"),
        ([WEB], "refused", "warning", "BORNE_OUT"),
    ],
)
def test_drains(left, afterwards, severity, expected):
    drain = {"node": "node-0", "left": left, "evictions": {WEB: afterwards}}
    evict = {"evictions": {WEB: "allowed"}}
    case = recorded([deployment("web"), GUARD], deploy=fates(fate()), evict=evict, drain=drain)
    assert outcomes(case, [f"{severity} drain-has-no-room {BUDGET}"]) == expected


def test_totals_keep_the_outcomes_apart():
    case = recorded([deployment("web", **SPREAD)], probe={"lands_on": {WEB: BOTH}}, deploy=fates(fate()))
    said = {"placed": 2, "placedAtLeast": 1, "pools": {"node-0": {"verdict": "yes"}}}
    totals = Totals()
    totals.add(case, judged(case, ["error replicas-exceed-capacity"], **said))
    assert [totals.count(outcome) for outcome in (Outcome.AGREED, Outcome.IN_RANGE, Outcome.DIFFERS)] == [1, 1, 1]
    assert "2 pod-and-node verdicts and 1 scenarios" in totals.text()
    assert totals.text().endswith("2 disagreements, of which 1 false errors")


def test_a_case_depends_on_its_id_alone():
    cases = generate(3, 40)
    assert cases == [case_of(case.id) for case in cases]
    assert cases[0].objects != generate(4, 1)[0].objects
