"""`simulate` against a real control plane, on fixed nodes: who runs, who is Pending and who is preempted."""

from tests.conformance.control_plane import PROGRAMS
from tests.conformance.observers.cluster import running_cluster
from tests.simulation.comparison import case_ids, compare
from tests.simulation.fixed_nodes import DECIDED
from tests.support.tools import require


def test_a_seeded_run_agrees():
    require(*PROGRAMS)
    with running_cluster() as cluster:
        comparisons = [compare(cluster, case) for case in case_ids(1, 15, DECIDED)]
    assert [str(item) for item in comparisons if not item.agrees] == []
    running, pending, preempted, _ = zip(*(row for item in comparisons for row in item.simulated.values()), strict=True)
    assert any(running)
    assert any(pending)
    assert any(preempted)
