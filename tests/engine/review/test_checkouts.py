"""Git says which files belong to the repository."""

import json
import shutil

import pytest

from podfit.model.settings import UsageError
from tests.engine.review.history import CHECKOUT, POOLS, TAINT, History
from tests.support.repository import podfit
from tests.support.tools import require

GENERAL = POOLS.partition("  - name: payments")[0]
PAYMENTS = POOLS.partition("  - name: general")[0] + "  - name: payments" + POOLS.partition("  - name: payments")[2]
NODE = "apiVersion: v1\nkind: Node\nmetadata: {name: n, labels: {tier: payments}}\nstatus: {capacity: {pods: 110}}\n"
GROUP = """resource "aws_eks_node_group" "payments" {
  node_group_name = "payments"
  labels = { tier = "payments" }
}
"""
STRANDED = [("unsatisfiable-affinity", "checkout")]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PODFIT_CACHE_DIR", str(tmp_path / "cache"))


def checked(repo, *options):
    done = podfit(repo.root, "check", "--format", "json", *options)
    return done.returncode, json.loads(done.stdout)["coverage"]


def errors(repo, **options):
    results = repo.review(**options).results
    return [(each.rule, each.object.name) for each in results if str(each.severity) == "error"]


def with_submodule(repo, files):
    """The submodule `platform` has `files`, and the repository has the pool `general` and checkout."""
    origin = History(repo.root.parent / "origin").start({"pools.yaml": None, "checkout.yaml": None, **files})
    repo.start({"pools.yaml": GENERAL})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin.root, "platform")
    repo.commit()
    repo.git("tag", "-f", "base")
    return History(repo.root / "platform")


def test_a_tracked_file_is_read_on_both_sides_whatever_pattern_it_matches(repo):
    repo.start({"pools.yaml": GENERAL, ".gitignore": "build/\n", "build/pools.yaml": PAYMENTS, "build/b.yaml": NODE})
    assert checked(repo)[0] == 1
    repo.git("add", "-f", "build/pools.yaml")
    code, coverage = checked(repo)
    assert (code, coverage["pools"]) == (0, 2)
    repo.commit()
    repo.write({"build/pools.yaml": PAYMENTS + TAINT})
    assert errors(repo, ref="HEAD") == [("missing-toleration", "checkout")]


def test_an_untracked_pool_is_named_and_an_excluded_one_is_not_read(repo):
    repo.start().write({"pools.yaml": GENERAL, "copy.yaml": POOLS})
    code, coverage = checked(repo)
    assert code == 0 and "Pools come from copy.yaml, which Git does not track" in coverage["hints"][0]
    repo.write({".git/info/exclude": "copy.yaml\n"})
    assert (checked(repo)[0], errors(repo)) == (1, STRANDED)
    repo.git("add", "-f", "copy.yaml")
    code, coverage = checked(repo)
    assert (code, coverage["hints"]) == (0, [])


@pytest.mark.parametrize(
    ("program", "file", "files"),
    [
        ("git", "more/payments.yaml", {"more/payments.yaml": PAYMENTS}),
        ("git", "infra/pool.tf", {"infra/pool.tf": GROUP, "infra/main.tf": 'provider "aws" {}\n'}),
        ("kustomize", "k/node.yaml", {"k/node.yaml": NODE, "k/kustomization.yaml": "resources: [node.yaml]\n"}),
        (
            "helm",
            "c/templates/node.yaml",
            {"c/templates/node.yaml": NODE, "c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n"},
        ),
    ],
)
@pytest.mark.parametrize("excluded", ["", "pool.tf\npayments.yaml\n/c/templates/node.yaml\n"])
def test_a_hook_sees_no_file_that_the_commit_lacks(repo, program, file, files, excluded):
    require(program)
    repo.start({"pools.yaml": GENERAL, **files})
    assert checked(repo, "--tracked-only", "--base", "HEAD")[0] == 0
    repo.git("rm", "-q", "--cached", file)
    repo.write({".git/info/exclude": excluded})
    code, coverage = checked(repo)
    assert code == 1 or file in " ".join(coverage["hints"])
    code, coverage = checked(repo, "--tracked-only", "--base", "HEAD")
    assert (code, coverage["pools"]) == (1, 1)


def test_a_hook_reads_what_it_is_told_to_and_the_index_that_git_gives_it(repo, monkeypatch):
    repo.start({"pools.yaml": GENERAL}).write({"new/payments.yaml": PAYMENTS})
    assert checked(repo, "--tracked-only", ".", "new/payments.yaml")[0] == 0
    shutil.copy(repo.root / ".git/index", repo.root / ".git/partial")
    repo.git("add", "new")
    assert checked(repo, "--tracked-only")[0] == 0
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/partial")
    monkeypatch.chdir(repo.root)
    assert checked(repo, "--tracked-only")[0] == 1


@pytest.mark.parametrize("config", ["{}", "clusters: {a: {paths: [pools.yaml, checkout.yaml, apps/shop]}}"])
def test_what_a_sparse_checkout_leaves_out_is_unchecked(repo, config):
    repo.start({".podfit.yaml": config, "apps/shop/web.yaml": CHECKOUT.replace("checkout", "web"), "docs/a.md": ""})
    assert checked(repo, "--strict")[0] == 0
    repo.git("sparse-checkout", "set", "nothing")
    code, coverage = checked(repo, "--strict", "--base", "HEAD")
    assert code == 2
    assert {each["file"][:4] for each in coverage["skipped"] if "sparse" in each["reason"]} == {"apps"}


def test_a_base_that_a_sparse_checkout_leaves_out_is_no_broken_build(repo):
    require("kustomize")
    repo.start({"prod/kustomization.yaml": "resources: [../common]\n", "common/kustomization.yaml": "resources: []\n"})
    repo.git("sparse-checkout", "set", "prod")
    assert (checked(repo, "prod", "pools.yaml")[0], checked(repo, "prod", "pools.yaml", "--strict")[0]) == (0, 2)


def test_an_empty_submodule_is_unchecked_unless_it_is_excluded(repo):
    with_submodule(repo, {"pools.yaml": PAYMENTS})
    assert checked(repo, "--strict")[0] == 0
    repo.git("submodule", "deinit", "-f", "platform")
    for paths in ((), ("checkout.yaml", "pools.yaml", "platform")):
        code, coverage = checked(repo, "--strict", *paths)
        assert (code, [each["file"] for each in coverage["skipped"]]) == (2, ["platform"])
    repo.write({".podfit.yaml": "exclude: [platform/]"})
    assert checked(repo, "--strict")[0] == 1


def test_an_empty_submodule_does_not_excuse_a_deleted_pool(repo):
    with_submodule(repo, {"README": ""})
    repo.commit({"pools.yaml": POOLS})
    repo.git("submodule", "deinit", "-f", "platform")
    repo.write({"pools.yaml": GENERAL})
    assert errors(repo, ref="HEAD") == STRANDED


def test_removing_a_submodule_that_held_a_pool(repo):
    with_submodule(repo, {"pools.yaml": PAYMENTS})
    repo.commit({".podfit.yaml": "inventory: partial"})
    repo.git("rm", "-q", "platform")
    assert errors(repo, ref="HEAD") == STRANDED


def test_removing_a_submodule_that_this_clone_never_had(repo):
    with_submodule(repo, {"pools.yaml": PAYMENTS})
    repo.git("rm", "-q", "platform")
    shutil.rmtree(repo.root / ".git/modules")
    assert errors(repo) == STRANDED
    assert any("removes the submodule platform" in hint for hint in repo.review().coverage.hints)


def test_moving_a_submodule_to_a_commit_without_the_pool(repo):
    platform = with_submodule(repo, {"pools.yaml": PAYMENTS})
    platform.git("rm", "-q", "pools.yaml")
    platform.commit()
    repo.commit()
    assert errors(repo) == STRANDED
    platform.git("checkout", "-q", "HEAD~1")
    with pytest.raises(UsageError, match="git submodule update platform"):
        repo.review()


def test_a_submodule_in_another_folder_brings_nothing_new(repo):
    with_submodule(repo, {"pools.yaml": PAYMENTS + TAINT})
    repo.git("mv", "platform", "infra")
    assert errors(repo) == []


def test_base_says_when_it_compares_nothing_or_a_part(repo):
    def hints(*paths, **options):
        return " ".join(repo.review(*paths, **options).coverage.hints)

    repo.start({"pools.yaml": None, "infra/pools.yaml": POOLS, ".podfit.yaml": "{}"})
    assert "compared nothing" in hints()
    repo.write({"infra/pools.yaml": POOLS + TAINT})
    assert "compared" not in hints()
    assert "compared only infra," in hints("infra")
    assert "Pass .. as the path" in hints(cwd="infra")


def test_without_git_a_check_says_so_and_a_hook_refuses(repo, monkeypatch):
    repo.start({".gitignore": "old.yaml\n", "old.yaml": NODE})
    monkeypatch.setenv("PATH", str(repo.root))
    code, coverage = checked(repo)
    assert (code, coverage["pools"]) == (0, 2) and "git is not on PATH" in coverage["hints"][0]
    assert podfit(repo.root, "check", "--tracked-only").returncode == 2


def test_all_of_a_first_commit_is_new(repo):
    repo.git("init", "-q")
    repo.write({"pools.yaml": POOLS + TAINT, "checkout.yaml": CHECKOUT})
    assert errors(repo, ref="HEAD") == [("missing-toleration", "checkout")]


def test_an_unchanged_file_behind_a_filter_is_the_same_on_both_sides(repo):
    repo.git("init", "-q")
    repo.git("config", "filter.crypt.clean", "base64")
    repo.start({".gitattributes": "pools.yaml filter=crypt\n", "pools.yaml": POOLS + TAINT})
    assert errors(repo) == []
    repo.write({"pools.yaml": GENERAL})
    assert errors(repo) == STRANDED


def test_a_link_does_not_lead_a_hook_to_an_untracked_file(repo):
    repo.write({"data/pools.txt": PAYMENTS})
    (repo.root / "more.yaml").symlink_to("data/pools.txt")
    repo.start({"pools.yaml": GENERAL}).git("rm", "-q", "--cached", "data/pools.txt")
    assert (checked(repo)[0], checked(repo, "--tracked-only")[0]) == (0, 1)


def test_a_hook_reads_a_listed_file_that_is_ignored_but_not_one_that_is_only_untracked(repo):
    repo.start({"pools.yaml": GENERAL, ".podfit.yaml": "clusters: {a: {paths: [pools.yaml, checkout.yaml, n.yaml]}}"})
    repo.write({"n.yaml": PAYMENTS})
    assert checked(repo, "--tracked-only")[1]["pools"] == 1
    repo.write({".gitignore": "n.yaml"})
    assert checked(repo, "--tracked-only")[1]["pools"] == 2


@pytest.mark.parametrize(
    ("edited", "is_live", "count"),
    [("checkout.yaml", False, 1), ("checkout.yaml", True, 0), ("pools.yaml", False, 0), (".github/ci.yaml", False, 0)],
)
def test_piped_manifests_are_new_if_the_change_may_have_made_them(repo, edited, is_live, count):
    repo.start({".github/ci.yaml": "on: push\n"})
    repo.write({edited: (repo.root / edited).read_text() + "# changed\n"})
    piped = CHECKOUT.replace("tier: payments", "tier: gone")
    if is_live:
        piped = piped.replace("namespace: shop", 'namespace: shop, resourceVersion: "7"')
    results = repo.review("pools.yaml", stdin=piped.encode()).results
    assert [each.rule for each in results if str(each.severity) == "error"] == ["unsatisfiable-affinity"] * count
