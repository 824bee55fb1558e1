import subprocess
import sys

from tests.integrations.steps import commit, git, taint_the_pool
from tests.support.repository import ROOT


def commit_with_a_note(shop):
    (shop / "NOTES").write_text("note")
    return commit(shop, check=False)


def test_the_hooks_guard_real_commits(podfit_copy, shop, tmp_path, monkeypatch):
    """One test, since pre-commit's install of podfit and its dependencies is the slow part."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("VIRTUALENV_NO_PERIODIC_UPDATE", "1")
    monkeypatch.setenv("PIP_COMPILE", "0")
    git(podfit_copy, "init")
    commit(podfit_copy)
    revision = git(podfit_copy, "rev-parse", "HEAD").stdout.strip()
    recipe = (ROOT / "docs/ci.md").read_text().partition("## pre-commit\n\n```yaml\n")[2].partition("```")[0]
    recipe = recipe.replace("https://github.com/OWNER/podfit", str(podfit_copy)).replace("REVISION", f"'{revision}'")
    (shop / ".pre-commit-config.yaml").write_text(recipe)
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=shop, check=True, capture_output=True)

    healthy = commit(shop, check=False)
    assert healthy.returncode == 0 and "Passed" in healthy.stderr, healthy.stderr
    assert "Coverage: 1 cluster, 2 pools" in healthy.stderr

    taint_the_pool(shop)
    tainted = commit(shop, check=False)
    assert tainted.returncode == 1 and "error[missing-toleration]" in tainted.stderr, tainted.stderr

    git(shop, "reset", "--hard")
    git(shop, "rm", "pools/payments.yaml")
    deleted = commit(shop, check=False)
    assert deleted.returncode == 1 and "error[unsatisfiable-affinity]" in deleted.stderr, deleted.stderr

    # An untracked copy stands in for nothing, nor does a staged one that this commit leaves out.
    (shop / "copy.yaml").write_text(git(shop, "show", "HEAD:pools/payments.yaml").stdout)
    assert "error[unsatisfiable-affinity]" in git(shop, "commit", "-m", "Change", check=False).stderr
    git(shop, "add", "copy.yaml")
    assert "error[unsatisfiable-affinity]" in git(shop, "commit", "-m", "Change", "pools", check=False).stderr
    git(shop, "rm", "--force", "copy.yaml")

    # Once the fault is on the branch, only the hook that reads all of it objects.
    git(shop, "commit", "--no-verify", "--message", "Change")
    assert commit_with_a_note(shop).returncode == 0
    (shop / ".pre-commit-config.yaml").write_text(recipe.replace("id: podfit-changes", "id: podfit"))
    assert "error[unsatisfiable-affinity]" in commit_with_a_note(shop).stderr
