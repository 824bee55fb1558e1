import json
import subprocess

import pytest

from tests.support.repository import ROOT, podfit
from tests.support.tools import require


@pytest.mark.parametrize(
    ("variant", "file"),
    [
        ("yaml", "pools/cluster.yaml"),
        ("terraform", "infra/pools.tf"),
        ("kustomize", "overlays/prod/kustomization.yaml"),
    ],
)
def test_the_taint_fails_and_the_toleration_passes(repo, variant, file):
    require(*["kustomize"] * (variant == "kustomize"))
    repo.root.rmdir()
    subprocess.run([ROOT / "examples/incident/replay.sh", variant, repo.root], check=True)
    assert repo.blamed(ref="healthy") == repo.blamed(ref="tainted") == []

    repo.git("checkout", "-q", "tainted")
    assert repo.git("diff", "--name-only", "healthy").split() == [file]
    run = podfit(repo.root, "check", "--base", "healthy", "--format", "json", "--no-cache")
    [finding] = [each for each in json.loads(run.stdout)["findings"] if each["severity"] == "error"]
    assert (run.returncode, finding["object"]["name"], finding["file"]) == (1, "checkout-api", file)
    assert "dedicated" in (repo.root / file).read_text().splitlines()[finding["line"] - 1]
    assert finding["related"][0]["file"] == "apps/checkout.yaml"

    repo.git("checkout", "-q", "tolerated")
    assert podfit(repo.root, "check", "--base", "tainted", "--fail-on", "warning").returncode == 0
