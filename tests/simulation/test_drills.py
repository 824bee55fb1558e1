"""Drills in `check`, and the spillover example."""

import pytest

from podfit_rules.helpers.examples import budget, documents, node
from tests.simulation.support import ZONE, app, run, simulate, simulate_in
from tests.support.analysis import outcomes_of, pointed_at, results_of
from tests.support.repository import ROOT, podfit

RULE = "drill-failed"
NODES = node("one", f"{ZONE}: z1", cpu="2"), node("two", f"{ZONE}: z2", cpu="2")
SPILLOVER = ROOT / "examples/spillover"


def drilled(drill, *objects):
    return documents(*NODES, *objects, config=f"drills:\n  - {{name: outage, {drill}}}")


def test_it_holds_and_then_stops_holding():
    drill = "events: {loseZone: z1}, survive: web"
    assert run(drilled(drill, app("web", 2)), "check").code == 0
    assert simulate(drilled(drill, app("web", 2)), "--drill", "outage").code == 0
    assert outcomes_of(drilled(drill, app("web", 3)), RULE) == [("error", "web", "survive: web")]
    assert run(drilled(drill, app("web", 3)), "check").code == 1
    assert simulate(drilled(drill, app("web", 3)), "--drill", "outage").code == 1


@pytest.mark.parametrize(
    "events",
    ["drainNode: one", "losePool: [one]", "taint: 'one=k:NoExecute'", "scale: {web: 5}"],
)
def test_without_survive_it_covers_everyone(events):
    assert outcomes_of(drilled(f"events: {{{events}}}", app("web", 3)), RULE) == [("error", "web", "name: outage")]


def test_only_the_chosen_must_survive():
    lone = app("lone", pod=f"nodeSelector: {{{ZONE}: z1}}")
    assert outcomes_of(drilled("events: {loseZone: z1}, survive: [web]", app("web"), lone), RULE) == []


def test_a_stalled_drain_names_its_budget():
    (result,) = results_of(drilled("events: {drainNode: one}", app("web", 2), budget("web", "minAvailable: 2")), RULE)
    assert "the drain of one stalls" in result.finding.message
    assert "minAvailable" in result.related[0].span.text


@pytest.mark.parametrize(("severity", "levels"), [("warning", ["warning"]), ("'off'", [])])
def test_severity(severity, levels):
    text = drilled(f"events: {{loseZone: z1}}, severity: {severity}", app("web", 3))
    assert [level for level, _, _ in outcomes_of(text, RULE)] == levels


@pytest.mark.parametrize(
    ("drill", "at", "message"),
    [
        ("events: {loseZone: z11}", "z11", "did you mean z1?"),
        ("events: {losePool: [one, twoo]}", "twoo", "did you mean two?"),
        ("events: {taint: one}", "one", "is not POOL=key=value:Effect"),
        ("events: {scale: {wbe: 7}}", "7", "there is no workload wbe"),
        ("events: {peak: true}, survive: [shop/wep]", "shop/wep", "did you mean shop/web?"),
        ("events: {peak: true}, avoid: spott", "spott", "did you mean spot?"),
        ("events: {loseZone: []}", "events", "it has no event"),
    ],
)
def test_a_mistake_fails_at_its_line(drill, at, message):
    text = drilled(drill, app("web"))
    (result,) = results_of(text, RULE)
    assert (str(result.severity), result.place.span.file, result.place.span.line) == ("error", ".podfit.yaml", 2)
    assert at in pointed_at(result.place)
    assert message in result.finding.message
    alone = simulate(text, "--drill", "outage")
    assert (alone.code, ".podfit.yaml:2:" in alone.err) == (2, True)


def test_an_unknown_event_is_a_mistake_in_the_configuration():
    result = run(drilled("events: {looseZone: z1}", app("web")), "check")
    assert (result.code, ".podfit.yaml:2:" in result.err) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        drilled("events: {loseZone: z1}, survive: web", app("web", "${COUNT}")),
        drilled("events: {loseZone: z1}, survive: web", app("web", pod="schedulerName: volcano")),
        drilled("events: {loseZone: z1}, avoid: spot", app("web")),
        drilled("events: {loseZone: z1}", app("web")) + "# file: more.yaml\napiVersion: apps/v1\nkind: Deployment\n[",
    ],
)
def test_an_undecided_drill_does_not_pass(text):
    (result,) = results_of(text, RULE)
    assert (str(result.severity), result.finding.message) == ("warning", "The drill outage is undecided")
    alone = simulate(text, "--drill", "outage")
    assert (alone.code, alone.cluster["holds"]) == (1, "unknown")
    assert list(result.finding.evidence) == alone.cluster["drill"]["undecided"] != []


def test_a_drill_without_pools_fails():
    text = documents(app("web"), config="drills: [{name: outage, events: {peak: true}}]")
    assert outcomes_of(text, RULE) == [("error", None, "name: outage")]


def test_many_failures_are_folded():
    apps = (app(f"web-{number}", cpu="1m") for number in range(30))
    results = results_of(drilled("events: {losePool: [one, two]}", *apps), RULE)
    assert len(results) == 10
    assert any("21 more ways" in result.finding.message for result in results)


class TestSpillover:
    @staticmethod
    def drills(old="", new=""):
        files = {path.name: path.read_text() for path in SPILLOVER.glob("*.yaml")}
        assert any(old in text for text in files.values())
        results = results_of({name: text.replace(old, new) for name, text in files.items()}, RULE)
        assert all(str(result.severity) == "error" for result in results)
        return "\n".join(line for result in results for line in (result.finding.message, *result.finding.evidence))

    def test_its_drills_hold(self):
        assert self.drills() == ""

    def test_batch_work_moves_to_spot(self):
        result = simulate_in(SPILLOVER, "--drill", "batch-spills-to-spot")
        assert (result.code, result.where("reports")) == (0, {"primary": 3, "overflow": 9})
        assert all(item["ontoSpot"] and not item["firstChoice"] for item in result["reports"]["landings"])

    def test_placeholders_give_way_first(self):
        result = simulate_in(SPILLOVER, "--drill", "placeholders-give-way-first")
        assert (result.code, result.cluster["absorbed"], result["checkout"]["waiting"]) == (0, 3, 0)
        assert (result["placeholder"]["preempted"], result["reports"]["preempted"]) == (3, 0)

    def test_the_critical_service_outlives_its_pool(self):
        result = simulate_in(SPILLOVER, "--drill", "checkout-outlives-its-pool")
        assert (result.code, result.where("checkout")) == (0, {"reserve": 3})

    @pytest.mark.parametrize(
        ("old", "new", "drill", "reason"),
        [
            ("weight: 50", "weight: 5", "batch-spills-to-spot", "reserve (on-demand) by weight 10 and overflow"),
            (
                "key: interruptible, operator",
                "key: spot, operator",
                "batch-spills-to-spot",
                "pool overflow: the pod does not tolerate its taint interruptible=true:NoSchedule",
            ),
            (
                "priorityClassName: critical\n",
                "priorityClassName: critical\n      tolerations: [{operator: Exists}]\n",
                "checkout-outlives-its-pool",
                "has 3 pods on spot capacity, in overflow",
            ),
            ("value: -1", "value: 500", "placeholders-give-way-first", "is not below it, at priority 500"),
            ("value: 1000", "value: -5", "placeholders-give-way-first", "no pod there is below its priority of -5"),
        ],
    )
    def test_breaking_it_fails_a_drill_with_the_reason(self, old, new, drill, reason):
        said = self.drills(old, new)
        assert f"The drill {drill} fails" in said
        assert reason in said


def test_part_of_a_cluster_leaves_its_drills_undecided():
    part = podfit(SPILLOVER, "check", "workloads.yaml", "pools.yaml", "priorities.yaml")
    assert part.returncode == 0 and "needs the whole cluster" in part.stdout
    assert "needs the whole cluster" not in podfit(SPILLOVER, "check", "--notes").stdout
