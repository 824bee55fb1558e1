import os
import shutil

import pytest

from tests.integrations.steps import commit, git
from tests.support.repository import ROOT, write
from tests.support.tools import require

PACKAGED = ("linter", "rules", "schemas", "pyproject.toml", "README.md", "LICENSE")
POOL = """
    apiVersion: eksctl.io/v1alpha5
    kind: ClusterConfig
    metadata: {name: shop, region: eu-west-1}
    managedNodeGroups:
      - name: %s
        instanceType: m5.large
        maxSize: 3
        labels: {team: %s}
    """
WORKLOAD = """
    apiVersion: v1
    kind: Pod
    metadata: {name: checkout, namespace: shop}
    spec:
      nodeSelector: {team: payments}
      containers: [{name: app, image: app, resources: {limits: {cpu: 100m, memory: 64Mi}}}]
    """


@pytest.fixture(autouse=True)
def own_git(monkeypatch):
    """The developer's git settings, and those of a hook that runs these tests, stay out."""
    require("git")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def podfit_copy(tmp_path):
    """What a user's tool would clone, as it stands in the work tree."""
    copy = tmp_path / "podfit"
    copy.mkdir()
    for name in (*PACKAGED, ".pre-commit-hooks.yaml"):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy / name)
    return copy


@pytest.fixture
def shop(tmp_path):
    """A healthy repository with one commit."""
    files = {f"pools/{name}.yaml": POOL % (name, name) for name in ("general", "payments")}
    folder = write(tmp_path / "shop", {**files, "my apps/checkout.yaml": WORKLOAD})
    git(folder, "init", "--initial-branch=main")
    commit(folder)
    return folder
