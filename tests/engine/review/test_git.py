"""Reading another revision."""

import pytest

from podfit.model.settings import UsageError
from podfit_rules.helpers.examples import LIMITS, workload
from tests.engine.review.history import CHECKOUT, POOLS, TAINT, History
from tests.support.repository import podfit
from tests.support.tools import require

STRANDED = {"pools.yaml": POOLS + TAINT}


def cloned(repo, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), "../clone")
    return History(repo.root.parent / "clone")


def test_nothing_is_touched_and_nothing_is_run(repo):
    repo.start({".gitattributes": "*.yaml filter=mark diff=mark\n"}).write(STRANDED)
    marker = repo.root / "ran"
    for setting in ("filter.mark.clean", "filter.mark.smudge", "diff.mark.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", setting, f"touch {marker}; cat")
    for hook in ("post-checkout", "post-index-change"):
        repo.write({f".git/hooks/{hook}": f"#!/bin/sh\ntouch {marker}\n"})
        (repo.root / ".git/hooks" / hook).chmod(0o755)

    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in repo.root.rglob("*")}

    before = state()
    assert len(repo.blamed()) == 1
    assert state() == before


def test_export_attributes_hide_nothing(repo):
    repo.start({**STRANDED, ".gitattributes": "pools.yaml export-ignore\ncheckout.yaml export-subst\n"})
    assert repo.blamed() == []


def test_links_lead_into_the_base(repo):
    repo.write({"data/pools.txt": POOLS, "data/checkout.txt": CHECKOUT})
    (repo.root / "pools.yaml").symlink_to(repo.root / "data/pools.txt")
    (repo.root / "checkout.yaml").symlink_to("data/checkout.txt")
    repo.start({"pools.yaml": None, "checkout.yaml": None}).write({"data/pools.txt": POOLS + TAINT})
    assert [entry[:3] for entry in repo.blamed()] == [("missing-toleration", "checkout", "pools.yaml")]


def test_a_submodule_is_read_at_the_commit_that_the_base_pins(repo):
    infra = History(repo.root / "infra").start({"checkout.yaml": None})
    repo.start({"pools.yaml": None})
    infra.commit(STRANDED)
    assert [entry[:3] for entry in repo.blamed()] == [("missing-toleration", "checkout", "infra/pools.yaml")]
    repo.commit()
    assert repo.blamed(ref="HEAD") == []
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},infra")
    repo.git("commit", "-qm", "pin")
    with pytest.raises(UsageError, match="git -C infra fetch origin 1111"):
        repo.review(ref="HEAD")


def test_an_ignored_subchart_is_on_both_sides(repo):
    require("helm")
    chart = "apiVersion: v2\nname: {}\nversion: 1.0.0\n"
    files = {
        "shop/Chart.yaml": chart.format("shop") + "dependencies: [{name: sub, version: 1.0.0}]\n",
        "shop/charts/sub/Chart.yaml": chart.format("sub"),
        "shop/templates/app.yaml": CHECKOUT,
    }
    repo.start({**STRANDED, **files, "checkout.yaml": None, ".gitignore": "charts/\n"})
    report = repo.review()
    assert (report.results, report.coverage.workloads) == ((), 1)


def test_a_sparse_checkout_deletes_nothing(repo):
    repo.start({"other/node.yaml": POOLS.replace("payments\n    i", "spare\n    i"), "pools.yaml": POOLS + TAINT})
    repo.git("sparse-checkout", "set", "nothing")
    assert repo.blamed() == []


def test_a_linked_work_tree(repo):
    repo.start().git("worktree", "add", "-q", "../linked")
    linked = History(repo.root.parent / "linked")
    linked.write(STRANDED)
    assert len(linked.blamed()) == 1


@pytest.mark.parametrize(
    ("ref", "advice"),
    [
        ("origin/next", "git fetch origin next:refs/remotes/origin/next"),
        ("topic", "did you mean origin/topic"),
        ("HEAD~9", "no revision HEAD~9"),
        ("--all", "no revision --all"),
        ("", "--base is empty"),
    ],
)
def test_an_unknown_ref(repo, ref, advice):
    repo.start().git("branch", "topic")
    with pytest.raises(UsageError, match=advice):
        cloned(repo).review(ref=ref)


@pytest.mark.parametrize("ref", ["origin/topic", "HEAD~1"])
def test_a_shallow_clone(repo, ref):
    repo.start().git("branch", "topic")
    repo.commit(STRANDED)
    clone = cloned(repo, "--depth=1", "--no-single-branch")
    with pytest.raises(UsageError, match="git fetch --unshallow"):
        clone.review(ref=ref)
    clone.git("fetch", "-q", "--unshallow")
    assert len(clone.blamed(ref=ref)) == 1


def test_a_partial_clone_fetches_only_when_allowed(repo):
    repo.start().commit(STRANDED)
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = cloned(repo, "--filter=blob:none")
    with pytest.raises(UsageError, match="--allow-remote"):
        clone.review()
    assert len(clone.blamed(allow_remote=True)) == 1


def test_paths_that_are_all_in_another_repository_do_not_pass(repo):
    History(repo.root.parent / "other").start().write(STRANDED)
    with pytest.raises(UsageError, match="no path is in it"):
        repo.start().review("../other")


def test_no_repository_no_commit_no_history_no_git(repo, monkeypatch):
    repo.write(STRANDED)
    with pytest.raises(UsageError, match="needs a git repository"):
        repo.review()
    repo.git("init", "-q")
    with pytest.raises(UsageError, match="none yet"):
        repo.review()
    repo.start().git("checkout", "-q", "--orphan", "apart")
    repo.commit({"other.txt": ""})
    with pytest.raises(UsageError, match="share no history"):
        repo.review()
    monkeypatch.setenv("PATH", str(repo.root))
    with pytest.raises(UsageError, match="needs git"):
        repo.review()


def test_a_cache_inside_the_repository_is_not_used_for_the_base(repo, monkeypatch):
    require("kustomize")
    repo.start({"kustomization.yaml": "resources: [checkout.yaml]\n"})
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(repo.root / "cache"))
    repo.review(use_cache=True)
    assert not (repo.root / "cache").exists()


def test_an_unchanged_overlay_is_rendered_once(repo, monkeypatch, tmp_path):
    require("kustomize")
    repo.start({"kustomization.yaml": "resources: [checkout.yaml]\n"}).write(STRANDED)
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))
    repo.review(use_cache=True)
    assert sum(b'"apiVersion":"apps/v1"' in entry.read_bytes() for entry in (tmp_path / "cache").iterdir()) == 1


@pytest.mark.parametrize(("folder", "ignored"), [("platform", ""), ("platform", "platform"), ("deps/platform", "deps")])
def test_a_second_repository_in_the_workspace_is_the_same_on_both_sides(repo, folder, ignored):
    repo.start({"pools.yaml": None, ".gitignore": ignored, ".podfit.yaml": "inventory: partial"})
    History(repo.root / folder).start({"checkout.yaml": None})
    assert repo.blamed(".", folder) == []
    repo.edit("checkout.yaml", "tier: payments", "tier: edge")
    report = repo.review(".", folder)
    assert [str(each.severity) for each in report.results if each.rule == "unsatisfiable-affinity"] == ["error"]
    assert any(f"{folder} has no history here" in hint for hint in report.coverage.hints)


def test_a_repository_under_a_linked_folder(repo):
    repo.start({".podfit.yaml": "pools: [{name: edge, labels: {tier: edge}}]"})
    repo.commit({"far.yaml": workload("far", "nodeSelector: {tier: edge}", LIMITS)})
    link = repo.root.parent / "link"
    link.symlink_to(repo.root.parent)
    repo.write({".podfit.yaml": "{}"})
    named = link / repo.root.name
    for options in ({}, {"cwd": named}, {"config": named / ".podfit.yaml"}):
        assert [each[:2] for each in repo.blamed(named, ref="HEAD", **options)] == [("unsatisfiable-affinity", "far")]


def test_an_ignored_export_that_is_named_is_the_same_on_both_sides(repo):
    exported = podfit(repo.start(STRANDED | {".gitignore": "*.json"}).root, "export", "--pools").stdout
    repo.commit({"pools.yaml": ""})
    repo.write({"pools.json": exported})
    report = repo.review(".", "pools.json", ref="HEAD")
    assert (report.results, report.coverage.pools) == ((), 2) and report.known
