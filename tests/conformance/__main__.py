"""python -m tests.conformance: generates cases, asks Kubernetes and podfit, and compares."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import click

from tests.conformance.cases import open_recording, read_recording
from tests.conformance.control_plane import PROGRAMS
from tests.conformance.generators import FAMILIES, case_of, generate
from tests.conformance.judges import ask_and_judge
from tests.conformance.judges.totals import Totals
from tests.conformance.observers.runner import observe_all


@click.command()
@click.option("--seed", default=1, type=click.IntRange(0), show_default=True)
@click.option("--size", default=200, type=click.IntRange(1), show_default=True, help="How many cases to generate.")
@click.option("--family", "families", multiple=True, type=click.Choice(list(FAMILIES)), help="Only this family.")
@click.option("--case", "case_id", metavar="ID", help="Only this case, such as drains-1-7.")
@click.option("--record", type=click.Path(dir_okay=False), help="Keep what Kubernetes did (.jsonl or .jsonl.gz).")
@click.option("--replay", type=click.Path(exists=True, dir_okay=False), help="Judge a recording; needs no servers.")
@click.option("--write", "folder", type=click.Path(file_okay=False), help="Write --case to this folder, and stop.")
@click.option("--planes", default=2, type=click.IntRange(1), show_default=True, help="Control planes to run at once.")
def main(seed, size, families, case_id, record, replay, folder, planes):
    """Compares podfit with a real control plane. Exits 1 on any disagreement."""
    if folder and not case_id:
        raise click.UsageError("--write needs --case")
    if record and (replay or folder):
        raise click.UsageError("--record goes with neither --replay nor --write")
    if replay:
        cases = [c for c in read_recording(replay) if c.family in (families or FAMILIES) and case_id in (None, c.id)]
    elif case_id:
        cases = [case_of(case_id)] if case_id.rsplit("-", 2)[0] in FAMILIES else []
    else:
        cases = generate(seed, size, families or FAMILIES)
    if not cases:
        raise click.UsageError("no such case")
    if folder:
        cases[0].write_folder(folder)
        Path(folder, "steps.txt").write_text(json.dumps({"steps": cases[0].steps, "seen": cases[0].seen}, indent=2))
        return
    totals = Totals()
    for case in cases if replay else _observe(cases, planes, record):
        totals.add(case, ask_and_judge(case))
    click.echo("\n".join([*totals.disagreements, totals.text()]))
    sys.exit(1 if totals.disagreements else 0)


def _observe(cases, planes, record):
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        raise click.UsageError(f"not installed: {', '.join(missing)}")
    observed = []
    with open_recording(record or os.devnull, "w") as recording:
        for case in observe_all(cases, planes):
            recording.write(case.line())
            observed.append(case)
            if len(observed) % 100 == 0:
                click.echo(f"observed {len(observed)} of {len(cases)}", err=True)
    return observed


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    main(prog_name="python -m tests.conformance")
