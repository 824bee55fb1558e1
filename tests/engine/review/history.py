"""A real git repository to change, and `--base` on it in this process."""

import os
import subprocess
from pathlib import Path

from podfit.engine.request import Request
from podfit.engine.run import run_check
from podfit_rules.helpers.examples import LIMITS, workload
from tests.support.repository import write

POOLS = """\
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: eu-west-1}
managedNodeGroups:
  - name: general
    instanceType: m6i.large
    availabilityZones: [eu-west-1a]
    minSize: 1
    maxSize: 6
  - name: payments
    instanceType: m6i.xlarge
    availabilityZones: [eu-west-1b]
    minSize: 1
    maxSize: 4
    labels:
      team: money
      tier: payments
"""
PAYMENTS = POOLS[POOLS.index("  - name: payments") :]
TAINT = "    taints:\n      - {key: dedicated, value: payments, effect: NoSchedule}\n"
PINNED = "nodeSelector: {tier: payments}"
CHECKOUT = workload("checkout", PINNED, LIMITS, "replicas: 3")


class History:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)

    def git(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *map(str, arguments)]
        environment["GIT_CONFIG_GLOBAL"] = os.devnull
        return subprocess.run(
            command, cwd=self.root, env=environment, check=True, capture_output=True, text=True
        ).stdout

    def start(self, files=None):
        """One commit, tagged `base`, of the pools, checkout and `files`. None leaves a file out."""
        self.git("init", "-q", "-b", "main")
        files = {"pools.yaml": POOLS, "checkout.yaml": CHECKOUT, **(files or {})}
        self.commit({name: text for name, text in files.items() if text is not None})
        self.git("tag", "base")
        return self

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")

    def write(self, files):
        write(self.root, files)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def review(self, *paths, ref="base", cwd=".", **request):
        return run_check(Request(tuple(map(Path, paths or ["."])), cwd=self.root / cwd, **request), ref)[1]

    def blamed(self, *paths, **options):
        """Each new error and warning, as its rule, its object's name, and the file and text of the changed line."""
        return [
            (
                each.rule,
                each.object and each.object.name,
                each.place.span.file,
                each.blamed and each.place.span.text.strip(),
            )
            for each in self.review(*paths, **options).results
            if str(each.severity) != "note"
        ]
