"""`podfit pools`."""

from pathlib import Path

import click

from podfit.cli.options import emit, inputs
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.report.pools import FORMATS, render


@click.command("pools")
@inputs
@click.option("--format", "format_", type=click.Choice(FORMATS), default="text", show_default=True)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
def command(request: Request, format_: str, output: Path | None) -> None:
    """List the node pools: labels, taints and their purpose, sizes, and capacity down to allocatable."""
    emit(render([graph.cluster for graph in open_project(request).graphs], format_), output)
