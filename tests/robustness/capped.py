"""The real command under caps on memory and processor time, so that a runaway fails its test and nothing else."""

import json
import resource
import subprocess
import sys

from podfit_rules.helpers.examples import LIMITS, documents, node, workload
from tests.support.repository import write

MEMORY_BYTES = 2 * 10**9
PROCESSOR_SECONDS = 60
WALL_SECONDS = 300
FAULTY = documents(node("one", "tier: web"), workload("web", "nodeSelector: {tier: wbe}", LIMITS))
"""One error, which must still be found whatever lies beside it."""


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))


def start(folder, *arguments, before="", **options):
    """`before` is Python to run first."""
    command = [sys.executable, "-c", f"{before}\nfrom podfit.__main__ import main\nmain()", *arguments]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, text=True, preexec_fn=cap, **streams | options)


def finish(process):
    try:
        output, errors = process.communicate(timeout=WALL_SECONDS)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def run(folder, *arguments, **options):
    return finish(start(folder, *arguments, **options))


def repository(folder, files=None):
    encoded = {name: text.encode() if isinstance(text, str) else text for name, text in (files or {}).items()}
    return write(folder, {".git/HEAD": "", "web.yaml": FAULTY, **encoded})


def checked(folder, **options):
    """What could not be read and what was skipped, each by file, from a run that has still found the fault."""
    result = run(folder, "check", "--format", "json", **options)
    assert (result.returncode, result.stderr) in ((0, ""), (1, ""))
    report = json.loads(result.stdout)
    assert ("web.yaml", "unsatisfiable-affinity") in {(each["file"], each["rule"]) for each in report["findings"]}
    unreadable = {each["file"]: each["message"] for each in report["findings"] if each["rule"] == "unreadable-file"}
    return unreadable, {each["file"]: each["reason"] for each in report["coverage"]["skipped"]}
