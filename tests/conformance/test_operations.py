from tests.conformance.control_plane import PROGRAMS
from tests.conformance.observers.cluster import running_cluster
from tests.conformance.operations import compare_pending, compare_upgrade
from tests.support.tools import require


def test_a_seeded_run_agrees():
    require(*PROGRAMS)
    with running_cluster() as cluster:
        causes = [pair for number in range(5) for pair in compare_pending(cluster, f"pending-1-{number}")]
        verdicts = [pair for number in range(5) for pair in compare_upgrade(cluster, f"upgrade-1-{number}")]
    assert causes and [pair for pair in causes + verdicts if pair[0] != pair[1]] == []
    assert {theirs for theirs, _ in verdicts} == {True, False}
