"""`podfit graph`."""

from importlib import import_module
from pathlib import Path

import click

from podfit.cli.options import emit, inputs, output_option
from podfit.engine.project import open_project
from podfit.engine.request import Request

FORMATS = ("text", "json", "dot", "mermaid", "html")


@click.command("graph")
@click.option("--format", "format_name", type=click.Choice(FORMATS), default="text", show_default=True)
@output_option
@inputs
def command(request: Request, format_name: str, output: Path | None) -> None:
    """Show who can land where."""
    emit(import_module(f"podfit.report.graph.{format_name}").render(open_project(request)), output)
