"""A change costs what it touches, and its answer is the same as if all had been read again."""

import os
import shutil

import pytest
from click.testing import CliRunner

from podfit.cli import checking
from podfit.cli.check import command
from podfit.engine import run
from podfit.engine.project import find_project
from podfit.engine.request import Request
from podfit.engine.reuse.idle_edits import idle_edits
from podfit.engine.review.base import checked_out
from podfit.sources.files import disk
from podfit_rules.helpers.examples import LIMITS, workload
from tests.engine.review.history import CHECKOUT, PAYMENTS, POOLS, TAINT
from tests.support.repository import podfit

FILES = {
    "README.md": "Shop\n",
    "lost.yaml": workload("lost", "nodeSelector: {tier: edge}", LIMITS),
    "gen.yaml.j2": workload("{{ name }}"),
}
POLICY = """
policies:
  - {id: old, for: workload, message: Too new., require: "workload.containers.all(c, c.image != 'checkout:2')"}
"""


@pytest.fixture
def hook(repo, tmp_path, monkeypatch):
    """Runs it with the cache, and says whether anything was read. The output must be that of a full comparison."""
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(repo.start(FILES).root)

    def printed(*flags):
        done = CliRunner().invoke(command, ["--tracked-only", "--base=HEAD", "--format=json", *flags])
        return done.exit_code, done.output

    def is_judged():
        runs = []
        with monkeypatch.context() as patch:
            patch.setattr(checking, "run_check", lambda *given, **more: runs.append(1) or run.run_check(*given, **more))
            cached = printed()
        assert cached == printed("--no-cache")
        with monkeypatch.context() as patch:
            patch.setattr(run, "idle_edits", lambda *_: None)
            assert cached == printed("--no-cache")
        repo.commit()
        return bool(runs)

    assert is_judged()
    return is_judged


def test_prose_and_image_versions_are_not_judged_again(repo, hook):
    for file, old, new, is_judged in [
        ("README.md", "Shop", "The shop", False),
        ("checkout.yaml", "checkout:1", "checkout:2", False),
        ("lost.yaml", "lost:1", "lost:0a1b2c3d", False),
        ("checkout.yaml", "replicas: 3", "replicas: 4", True),
        ("checkout.yaml", "checkout:2", "checkout:31", False),
        ("checkout.yaml", "checkout:31", "checkout:31-arm64", True),
        ("checkout.yaml", "checkout:31", "pause:31", True),
        ("pools.yaml", POOLS, POOLS + TAINT, True),
        ("README.md", "The", "A", False),
    ]:
        repo.edit(file, old, new)
        assert hook() == is_judged, (file, new)


def test_a_commit_that_skipped_the_hook_is_noticed(repo, hook):
    repo.commit({"pools.yaml": POOLS + TAINT})
    repo.edit("README.md", "Shop", "The shop")
    assert hook()


@pytest.mark.usefixtures("renderers")
@pytest.mark.parametrize("files", [{".podfit.yaml": POLICY}, {"kustomization.yaml": "resources: [checkout.yaml]"}])
def test_a_policy_or_a_renderer_may_read_a_tag(repo, hook, files):
    repo.commit(files)
    hook()
    repo.edit("checkout.yaml", "checkout:1", "checkout:2")
    assert hook()


@pytest.mark.parametrize("name", ["new.yaml", "deploy.sh", "README.md"])
def test_a_new_file_or_a_deleted_one_is_no_idle_edit(repo, name):
    repo.start(FILES)
    path = repo.root / name
    path.unlink() if path.exists() else path.write_text("")
    assert idle_edits(Request(cwd=repo.root), "base") is None


def test_an_edit_that_puts_the_time_back_is_seen(repo):
    file = repo.start().root / "checkout.yaml"
    then = file.stat()
    repo.edit("checkout.yaml", "tier: payments", "tier: paymints")
    os.utime(file, ns=(then.st_atime_ns, then.st_mtime_ns))
    assert "unsatisfiable-affinity" in [each.rule for each in repo.review().results]


def test_only_what_differs_is_written_and_the_copy_reads_as_a_whole(repo):
    (repo.root / "linked").symlink_to("apps")
    repo.start({"apps/web.yaml": CHECKOUT, "apps/gone.yaml": "old", "old/a": ""})
    shutil.rmtree(repo.root / "old")
    os.utime(repo.root / ".git/index", (2**31, 2**31))  # else a file of the same tick may have been edited
    (repo.root / "apps/gone.yaml").unlink()
    repo.write({"apps/new.yaml": ""})
    with checked_out("base", find_project(Request(cwd=repo.root))) as checkout:
        copy = checkout.changes.at_base(repo.root)
        assert os.listdir(copy / "apps") == ["gone.yaml"]
        assert disk.listdir(copy / "linked") == ["gone.yaml", "web.yaml"]
        assert disk.glob(copy, "a*/*.yaml") == ["apps/gone.yaml", "apps/web.yaml"]
        assert disk.glob(copy / "old", "../apps/w*") == ["../apps/web.yaml"]
        assert disk.content(copy / "linked/../apps/web.yaml", 2**20) == (CHECKOUT.encode(), "")


def test_a_file_that_leaves_the_index_is_a_change(repo):
    repo.start({"pools.yaml": POOLS.replace(PAYMENTS, ""), "local/pools.yaml": POOLS.replace("general", "more")})
    repo.commit({".gitignore": "local/"})
    repo.git("rm", "--cached", "local/pools.yaml")
    assert podfit(repo.root, "check", "--tracked-only", "--base=HEAD").returncode == 1


def test_a_fix_does_not_edit_the_base(repo):
    changed = POOLS.replace("tier: payments", "tier: payment").replace("m6i.xlarge", "m7g.xlarge")
    repo.start().write({"pools.yaml": changed})
    assert "architecture-changed" in podfit(repo.root, "check", "--base=HEAD", "--fix", "--unsafe-fixes").stdout


def test_a_renderer_may_read_a_tag_through_a_link(repo):
    (repo.root / "linked.yaml").symlink_to("checkout.yaml")
    repo.start().edit("checkout.yaml", "checkout:1", "checkout:2")
    edits = idle_edits(Request(cwd=repo.root), "base")
    assert edits.leave_alone({}, []) and not edits.leave_alone({}, [str(repo.root / "linked.yaml")])


def test_a_new_repository_in_an_ignored_folder_is_noticed(repo, hook):
    repo.commit({".gitignore": "tmp/", "tmp/a": ""})
    hook()
    repo.git("init", "-q", "tmp")
    assert hook()
