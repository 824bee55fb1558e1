"""`podfit simulate`."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from podfit.cli import FINDINGS
from podfit.cli.options import colour_option, emit, inputs, output_option
from podfit.engine.drills import Each, rehearse_drill, rehearse_events
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.labels.values import as_integer
from podfit.model.settings import UsageError
from podfit.model.verdict import NO, YES
from podfit.report import use_colour
from podfit.report.simulation import json, text
from podfit.simulation.events import Name, Script, parse_taint

PATIENCE_SECONDS = 1.0


class _Bar(ExitStack):
    """A progress bar that appears only on a terminal, and only once the run has taken a while."""

    def __init__(self) -> None:
        super().__init__()
        self._due = time.monotonic() + PATIENCE_SECONDS if sys.stderr.isatty() else float("inf")
        self._task = ""
        self._bar: Any = None

    def show(self, task: str, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        if task != self._task:
            self.close()
            self._task = task
            self._bar = self.enter_context(click.progressbar(length=100, label=task, file=sys.stderr, show_eta=False))
            self.callback(self._bar.update, 100)
        if (step := 100 * done // max(total, 1) - self._bar.pos) > 0:
            self._bar.update(step)


@click.command("simulate")
@click.option("--drain-node", metavar="NAME", multiple=True, help="Cordon a node and evict its pods, within budgets.")
@click.option(
    "--upgrade-pool", metavar="NAME|all", multiple=True, help="Replace a pool's nodes in turn, as its owner would."
)
@click.option("--lose-pool", metavar="NAME", multiple=True, help="A pool's nodes are gone, and it makes no more.")
@click.option("--lose-zone", metavar="ZONE", multiple=True, help="A zone's nodes are gone, and none is made there.")
@click.option("--stockout", metavar="TYPE|spot", multiple=True, help="None can be bought; spot ones are taken back.")
@click.option("--taint", metavar="POOL=key=value:Effect", multiple=True, help="Taint a pool's nodes, old and new.")
@click.option("--scale", metavar="WORKLOAD=N", multiple=True, help="Set a workload's replicas.")
@click.option("--peak", is_flag=True, help="Every autoscaler is at its ceiling.")
@click.option("--each-zone", is_flag=True, help="A survival table: lose each zone in turn.")
@click.option("--each-pool", is_flag=True, help="A survival table: lose each pool in turn.")
@click.option("--drill", metavar="NAME", help="Run one of the configuration's drills. Exits 0 only if it holds.")
@click.option("--all", "whole", is_flag=True, help="Fold nothing: show every workload and every node.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text", show_default=True)
@output_option
@colour_option
@inputs
def command(
    request: Request,
    each_zone: bool,
    each_pool: bool,
    drill: str | None,
    whole: bool,
    format_name: str,
    output: Path | None,
    colour: str,
    **events: Any,
) -> None:
    """Pack the workloads onto nodes, and show what failures or more load would do.

    Events can be repeated and combined. Exits 1 if they leave a workload under its floor or stall a drain.
    """
    script = _script(**events)
    tables: dict[Each, bool] = {"zone": each_zone, "pool": each_pool}
    each = [kind for kind, asked in tables.items() if asked]
    if drill is not None and (each or script != Script()):
        raise UsageError("--drill brings its own events, and takes no others")
    with _Bar() as bar:
        graphs = open_project(request).graphs
        result = (
            rehearse_events(graphs, script, each, bar.show)
            if drill is None
            else rehearse_drill(graphs, drill, bar.show)
        )
    coloured = colour == "always" or (output is None and use_colour(colour, sys.stdout))
    emit(json.render(result) if format_name == "json" else text.render(result, whole=whole, colour=coloured), output)
    if result.hold is NO or (drill is not None and result.hold is not YES):
        raise click.exceptions.Exit(FINDINGS)


def _script(peak: bool, scale: tuple[str, ...], **named: tuple[str, ...]) -> Script:
    names = {event: tuple(map(Name, given)) for event, given in named.items()}
    for taint in names["taint"]:
        parse_taint(taint)
    return Script(
        names["drain_node"],
        names["lose_pool"],
        names["lose_zone"],
        names["stockout"],
        names["taint"],
        tuple(map(_scaling, scale)),
        peak,
        names["upgrade_pool"],
    )


def _scaling(given: str) -> tuple[Name, int]:
    name, _, count = given.rpartition("=")
    replicas = as_integer(count)
    if not name or replicas is None or replicas < 0:
        raise UsageError(f"--scale takes WORKLOAD=N, where N is a number of replicas, not {given}")
    return Name(name), replicas
