"""What the files leave open is said, and passes for neither a success nor a shortage."""

import pytest

from podfit_rules.helpers.examples import documents, node
from tests.simulation.support import ZONE, app, pool, pools, run, simulate
from tests.support.analysis import results_of


@pytest.mark.parametrize(
    ("web", "main", "events", "doubt"),
    [
        (app("web", "${COUNT}"), pool("main"), (), "replica count does not resolve"),
        (app("web"), {"name": "main", "max": 3}, (), "pool main may not take it"),
        (app("web"), pool("main"), ("--lose-zone", "zone-a"), "no file says which zones pool main is in"),
        (app("web"), pool("main"), ("--stockout", "spot"), "no file says whether pool main is spot"),
    ],
)
def test_an_unknown_is_named(web, main, events, doubt):
    result = simulate(documents(web, config=pools(main)), *events)
    assert (result.code, result.cluster["holds"], result["web"]["status"]) == (0, "unknown", "unknown")
    assert doubt in result["web"]["doubts"][0]


def test_a_pool_with_no_stated_zone_is_where_its_pods_need_it():
    web = app("web", pod=f"nodeSelector: {{{ZONE}: us-east-1b}}")
    result = simulate(documents(web, config=pools(pool("main", 1, 1))))
    assert (result.code, result["web"]["running"], result["web"]["status"]) == (0, 1, "unknown")


def test_another_schedulers_pods_are_left_out():
    text = documents(node("a"), app("web"), app("gang", pod="schedulerName: volcano"))
    cluster = simulate(text).cluster
    assert ([item["name"] for item in cluster["leftOut"]], cluster["holds"]) == (["gang"], "unknown")
    assert "1 left out" in run(text, "simulate").out
    assert "since it is not simulated" in simulate(text, "--scale", "gang=2").err


def test_a_zone_that_no_file_rules_out_is_no_error():
    drills = [{"name": "outage", "events": {"loseZone": "eu-west-1a"}}]
    (result,) = results_of(documents(app("web"), config=pools(pool("main"), drills=drills)), "drill-failed")
    assert str(result.severity) == "warning"
    assert "No file states the zones of pool main" in result.finding.doubts[0].reason


def test_trouble_that_owes_nothing_to_the_events_is_folded():
    text = documents(node("a"), node("b"), app("web", "${COUNT}"), app("giant", cpu="9"))
    for events in (("--drain-node", "b"), ("--each-pool",)):
        out = run(text, "simulate", *events).out
        assert "short with no event too: giant\n  not certain with no event too: web\n" in out
