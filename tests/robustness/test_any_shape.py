"""A wrong shape anywhere gives a finding, never a traceback."""

import json
import subprocess
import sys

from tests.robustness.capped import WALL_SECONDS, cap
from tests.support.repository import ROOT

CASES = 250


def test_damaged_repositories_reach_every_report():
    command = [sys.executable, "-m", "tests.robustness.mutation", "0", str(CASES)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, preexec_fn=cap, timeout=WALL_SECONDS)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout)["reached"] > 0.8 * CASES
