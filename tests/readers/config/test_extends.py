import pytest

from podfit_rules.helpers.examples import annotated, workload
from tests.sources.remote.server import serving
from tests.support.repository import podfit, write

COMPANY = "policies: [{id: two, for: workload, require: workload.replicas > 1, enforced: %s}]\n"
OWN = "policies: [{id: two, for: workload, require: 'true'}]"
WAIVED = annotated(workload("web"), "podfit/ignore: 'two: later'")


@pytest.mark.parametrize(
    ("own", "web", "open_status", "enforced_status"),
    [
        ("", workload("web"), 1, 1),
        (OWN, workload("web"), 0, 2),
        ("rules: {two: warning}", workload("web"), 0, 2),
        ("ignore: [{rule: two, reason: later}]", workload("web"), 0, 2),
        ("", WAIVED, 0, 1),
    ],
)
def test_the_own_file_wins_unless_the_policy_is_enforced(tmp_path, own, web, open_status, enforced_status):
    write(tmp_path, {".podfit.yaml": f"extends: [c.yaml]\n{own}", "web.yaml": web})
    for enforced, status in (("false", open_status), ("true", enforced_status)):
        assert podfit(write(tmp_path, {"c.yaml": COMPANY % enforced}), "check").returncode == status


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("gone.yaml", "does not exist"),
        ("runs.yaml", "unknown key render"),
        ("https://example.invalid/a/b//c.yaml?ref=main", "a commit or a version's tag"),
    ],
)
def test_a_file_that_is_missing_unpinned_or_runs_something_is_refused(tmp_path, entry, said):
    write(tmp_path, {".podfit.yaml": f"extends: ['{entry}']", "runs.yaml": "render: make", "web.yaml": workload("web")})
    done = podfit(tmp_path, "check")
    assert done.returncode == 2 and said in done.stderr


def test_a_file_in_git_is_no_pass_until_it_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_STORE_DIR", str(tmp_path / "store"))
    (tmp_path / "served").mkdir()
    with serving(tmp_path / "served") as server:
        url = server.commit("company", {"c.yaml": COMPANY % "true"}, "v1.0.0")
        files = {".podfit.yaml": f"extends: ['{url}//c.yaml?ref=v1.0.0']", "web.yaml": workload("web")}
        folder = write(tmp_path / "repository", files)
        assert [podfit(folder, each).returncode for each in ("check", "fetch")] == [2, 0]
    assert "error[two]" in podfit(folder, "check").stdout
