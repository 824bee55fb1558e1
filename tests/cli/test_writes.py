"""No link in a repository leads a write out of it."""

import os

import pytest

from podfit.sources.files.writing import write_file
from podfit_rules.helpers.examples import node, workload
from tests.support.repository import podfit, write

FLAGS = ["--output={}", "--report=json={}", "--write-baseline={}"]


@pytest.fixture
def repository(tmp_path):
    write(tmp_path, {"home/keep": "mine", "repo/.git/keep": "mine", "repo/a.yaml": node("a"), "repo/sub/keep": "old"})
    return tmp_path / "repo"


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize(
    ("target", "named", "problem"),
    [("../home/keep", "out", "out of the"), ("../home", "out/keep", "out of the"), (".git", "out/keep", "into .git")],
)
def test_a_link_out_or_into_git_is_refused(repository, flag, target, named, problem):
    (repository / "out").symlink_to(target)
    done = podfit(repository, "check", "a.yaml", flag.format(named))
    assert done.returncode == 2 and f"the link out leads {problem}" in done.stderr
    assert (repository / named).read_text() == "mine"


def test_a_link_within_the_repository_and_a_named_place_outside_it_are_written(repository):
    (repository / "out").symlink_to("sub")
    assert podfit(repository, "check", "--output=out/keep", "--report=text=../home/keep").returncode == 0
    assert (repository / "sub/keep").read_text() == (repository / "../home/keep").read_text() != "mine"


def test_a_replaced_file_keeps_its_owner_and_mode(repository):
    file = repository / "a.yaml"
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    os.chown(file, *owner)
    file.chmod(0o640)
    write_file(file, b"new")
    status = file.stat()
    assert (file.read_text(), status.st_uid, status.st_gid, status.st_mode & 0o777) == ("new", *owner, 0o640)


def test_a_diff_gives_a_runner_no_command(tmp_path):
    pod = "nodeSelector: {tier: edgee} # ##[error]x"
    write(tmp_path, {"a.yaml": node("a", "tier: edge"), "web.yaml": workload("web", pod)})
    shown = podfit(tmp_path, "check", "--fix", "--unsafe-fixes", "--diff").stdout
    assert "+      nodeSelector: {tier: edge}" in shown and "##[" not in shown
    podfit(tmp_path, "check", "--fix", "--unsafe-fixes", "--diff", "--output=fix.patch")
    assert "##[error]x" in (tmp_path / "fix.patch").read_text()
