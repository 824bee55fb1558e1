"""Reach that changes without breaking."""

import pytest

from podfit_rules.helpers.examples import workload
from tests.engine.review.history import POOLS, TAINT

FREE = {"checkout.yaml": workload("web")}


def changes(repo):
    return [(change.kind, change.message.removeprefix("Deployment shop/web ")) for change in repo.review().changes]


def test_a_lost_pool(repo):
    repo.start(FREE).write({"pools.yaml": POOLS + TAINT})
    assert changes(repo) == [("lost-pool", "can no longer land on pool payments; it keeps pool general")]
    assert repo.blamed() == []


def test_a_stranded_workload_is_a_finding_and_no_change_of_reach(repo):
    repo.start().write({"pools.yaml": POOLS + TAINT})
    assert changes(repo) == []


def test_spot_and_another_zone(repo):
    extra = "  - {name: cheap, instanceType: m6i.large, spot: true, availabilityZones: [eu-west-1c]}\n"
    repo.start(FREE).write({"pools.yaml": POOLS + extra})
    assert changes(repo) == [
        ("gained-pool", "can now land on pool cheap"),
        ("gained-spot", "can now land on spot capacity, on pool cheap"),
        ("gained-zone", "can now land in zone eu-west-1c"),
    ]


def test_zones_that_were_unknown_are_no_gain(repo):
    repo.start({**FREE, "pools.yaml": POOLS.replace("    availabilityZones: [eu-west-1a]\n", "")})
    repo.write({"pools.yaml": POOLS})
    assert changes(repo) == []


@pytest.mark.parametrize(
    ("toleration", "when"),
    [
        ("{key: other, operator: Exists}", "at once"),
        ("{key: dedicated, operator: Exists, effect: NoExecute, tolerationSeconds: 60}", "after 60 s"),
        ("{key: dedicated, operator: Exists}", None),
    ],
)
def test_evictions(repo, toleration, when):
    repo.start({"checkout.yaml": workload("web", f"tolerations: [{toleration}]")})
    repo.write({"pools.yaml": POOLS + TAINT.replace("NoSchedule", "NoExecute")})
    expected = f"is evicted from pool payments {when}, by the new taint dedicated=payments:NoExecute"
    assert [message for kind, message in changes(repo) if kind == "evicted"] == [expected] * bool(when)
