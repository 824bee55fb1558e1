"""Times podfit beside conftest and checkov. `bench/run` installs all three."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bench.repositories import REPLICAS, SHAPES, editor, write_repository
from bench.timing import Job, Timing, show, time_in_turns, time_once

HERE = Path(__file__).parent
SMALL, LARGE = 1_000, 10_000
COLD = ("podfit", "check", "--no-cache")
HOOK = ("podfit", "check", "--tracked-only", "--base", "HEAD")
CHECKOV = ("checkov", "--directory", ".", "--framework", "kubernetes", "--skip-download", "--quiet", "--compact")

Maker = Callable[[Path, int], Iterable[Sequence[str]]]


def made(folder: Path, files: int, make: Maker) -> Path:
    """A fast wrong answer is worth nothing, so podfit must first find exactly the planted faults."""
    planted = sorted((rule, name) for rule, name in make(folder, files) if rule != "pinned-without-limits")  # a note
    run = subprocess.run([*COLD, "--format", "json"], cwd=folder, capture_output=True, check=False)
    findings = [each for each in json.loads(run.stdout)["findings"] if each["severity"] != "note"]
    if sorted((each["rule"], (each["object"] or {}).get("name")) for each in findings) != planted:
        sys.exit(f"podfit's errors and warnings in {folder.name} are not the planted faults")
    return folder


def beside_others(folder: Path, policy: Path, runs: int) -> Timing:
    (folder / "README.md").write_text("# Services\n")
    edits = {
        "the hook, after a change of replicas": REPLICAS,
        "the hook, after an image bump": (r"(image: .*\d)", r"\g<1>1"),
        "the hook, after a README edit": ("# ", "# All "),
    }
    jobs = {what: Job(HOOK, folder, 0, editor(folder, *edit)) for what, edit in edits.items()}
    jobs |= {
        "cold": Job(COLD, folder, 1),
        "conftest": Job(("conftest", "test", "--combine", "-p", policy, "."), folder, 1),
    }
    times = time_in_turns(jobs, runs) | time_in_turns({"nothing changed": Job(("podfit", "check"), folder, 1)}, runs)
    for what, timing in times.items():
        show(what, timing, f"{timing.seconds / times['conftest'].seconds:.2f} of conftest")
    if shutil.which("checkov"):
        checkov = time_once(Job(CHECKOV, folder, 1))
        show("checkov", checkov, f"{checkov.seconds / times['cold'].seconds:.0f} times podfit")
    else:
        print("checkov is not on PATH, and was not run")
    return times["cold"]


def growth(scratch: Path, shape: str, make: Maker, runs: int) -> None:
    jobs = {str(files): Job(COLD, made(scratch / f"{shape}-{files}", files, make), 1) for files in (SMALL, LARGE)}
    small, large = time_in_turns(jobs, runs).values()
    ratio = large.seconds / small.seconds
    show(f"{shape}, {SMALL:,} files", small)
    show(f"{shape}, {LARGE:,} files", large, f"{ratio:.1f} times")


def start_up(scratch: Path, runs: int) -> None:
    example = shutil.copytree(HERE.parent / "examples" / "rollout-freeze" / "broken", scratch / "example")
    jobs = {"podfit --version": Job(("podfit", "--version"), scratch, 0), "a small repository": Job(COLD, example, 1)}
    for what, timing in time_in_turns(jobs, runs).items():
        show(what, timing)


def bulk(folder: Path, plain: Timing, runs: int) -> None:
    """100 MB of CRDs and test data, added to the repository that `plain` timed."""
    fields = "".join(
        f"    field{number}:\n      type: string\n      description: some text\n" for number in range(17_000)
    )
    head = (
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a\nspec:\n  schema:\n"
    )
    for number in range(50):
        (folder / f"crd-{number}.yaml").write_text(head + fields)
        (folder / f"data-{number}.json").write_text(json.dumps([{"id": row, "kind": "row"} for row in range(34_000)]))
    timing = time_in_turns({"bulk": Job(COLD, folder, 1)}, runs)["bulk"]
    show("with 100 MB of CRDs and data", timing, f"{timing.seconds - plain.seconds:+.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7, help="for each median; large repositories get a third")
    parser.add_argument("--policy", type=Path, default=HERE / "placement.rego", help="another policy for conftest")
    parser.add_argument("--generator", help="a program that takes DIR FILES and prints its [rule, name] faults as JSON")
    options = parser.parse_args()

    def outside(folder: Path, files: int) -> list[list[str]]:
        return json.loads(subprocess.check_output([options.generator, folder, str(files)]))

    makers: dict[str, Maker] = {"generated": outside}
    if not options.generator:
        makers = {shape: lambda folder, files, shape=shape: write_repository(folder, files, shape) for shape in SHAPES}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"PODFIT_CACHE_DIR": str(scratch / "cache"), "CKV_SKIP_PACKAGE_UPDATE_CHECK": "true"}
        start_up(scratch, options.runs)
        main_repository = made(scratch / "main", SMALL, next(iter(makers.values())))
        bulk(main_repository, beside_others(main_repository, options.policy.resolve(), options.runs), options.runs)
        for shape, make in makers.items():
            growth(scratch, shape, make, max(1, options.runs // 3))


if __name__ == "__main__":
    main()
