"""Times what is saved between runs: on 50 generated clusters, and on any repository that has been set up.

python -m bench.clusters [REPOSITORY]
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.repositories import REPLICAS, commit, editor, write_repository
from bench.timing import Job, Timing, show, time_in_turns, time_once

CLUSTERS, FILES = 50, 200
RENDERERS = ("kustomize", "helm")
# Stands in for a renderer, to keep a copy of what it is given.
RECORDER = """#!/bin/sh
copy=$(mktemp -d {folder}/run-XXXXXXXX) && cp -r input "$copy" && printf '%s\\0' {program} "$@" > "$copy/command"
exec {program} "$@"
"""


def many_clusters(folder: Path) -> None:
    for number in range(CLUSTERS):
        write_repository(folder / f"cluster-{number}", FILES)
        (folder / f"cluster-{number}/.podfit.yaml").unlink()
    entries = "".join(f"  cluster-{number}: {{paths: [cluster-{number}]}}\n" for number in range(CLUSTERS))
    (folder / ".podfit.yaml").write_text(f"inventory: complete\nclusters:\n{entries}")
    commit(folder)
    cold = Job(("podfit", "check", "--no-cache"), folder, 1)
    review = Job(("podfit", "check", "--base", "HEAD"), folder, 0, editor(folder / "cluster-7", *REPLICAS, folder))
    times = time_in_turns({"cold": cold, "review": review}, 3)
    ratio = times["review"].seconds / times["cold"].seconds
    show(f"{CLUSTERS} clusters, --no-cache", times["cold"])
    show("one changed, with --base", times["review"], f"{ratio:.2f} of cold")


def renderers_alone(repository: Path, scratch: Path) -> Timing:
    """The builds that a cold check runs, on as many cores, with nothing else."""
    scratch.mkdir()
    for name in RENDERERS:
        script = RECORDER.format(folder=shlex.quote(str(scratch)), program=shlex.quote(str(shutil.which(name))))
        (scratch / name).write_text(script)
        (scratch / name).chmod(0o755)
    recording = {"PATH": f"{scratch}{os.pathsep}{os.environ['PATH']}", "PODFIT_CACHE_DIR": str(scratch / "cache")}
    subprocess.run(["podfit", "check"], cwd=repository, env=os.environ | recording, capture_output=True)

    def build(copy: Path) -> None:
        command = (copy / "command").read_text().split("\0")[:-1]
        subprocess.run(command, cwd=copy, env=os.environ | {"GOGC": "400"}, capture_output=True)

    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(build, scratch.glob("run-*")))
    return Timing(time.perf_counter() - start, 0)


def real_repository(repository: Path, scratch: Path) -> None:
    """It must pass the check."""
    alone = renderers_alone(repository, scratch)
    job = Job(("podfit", "check"), repository, 0)
    cold, unchanged = time_once(job), time_in_turns({"": job}, 3)[""]
    ratios = cold.seconds / alone.seconds, unchanged.seconds / cold.seconds
    show("its renderers alone", alone)
    show("cold", cold, f"{ratios[0]:.2f} of the renderers")
    show("unchanged", unchanged, f"{ratios[1]:.3f} of cold")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["PODFIT_CACHE_DIR"] = f"{name}/cache"
        if sys.argv[1:]:
            real_repository(Path(sys.argv[1]), Path(name, "renderers"))
        else:
            many_clusters(Path(name, "clusters"))
