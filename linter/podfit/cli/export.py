"""`podfit export`."""

import os
from dataclasses import replace
from pathlib import Path

import click

from podfit.cli.options import emit, inputs, output_option
from podfit.engine.export.sides import side_of
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.reporting.wording import listed
from podfit.readers.exports.writing import export_text
from podfit.report.escaping import for_terminal


@click.command("export")
@click.option("--pools", is_flag=True, help="The platform's side: pools, DaemonSets, classes and namespaces.")
@click.option("--workloads", is_flag=True, help="The applications' side, with scheduling fields only.")
@output_option
@inputs
def command(request: Request, pools: bool, workloads: bool, output: Path | None) -> None:
    """Write one side of a cluster as a file that `podfit check` reads in another repository."""
    if pools == workloads:
        raise click.UsageError("choose one of --pools and --workloads")
    export = side_of(open_project(_without_old_export(request, output)), pools=pools)
    emit(export_text(export), output)
    if files := dict.fromkeys(each.file for each in export.unchecked):
        said = f"podfit: the export is partial, and says so: {listed(files, 5)} went unchecked."
        click.echo(for_terminal(f"{said} `podfit check` says why."), err=True)


def _without_old_export(request: Request, output: Path | None) -> Request:
    """The file that is replaced would pass on every object that has since been deleted."""
    if output is None or not output.is_file() or output.resolve() in map(Path.resolve, request.paths):
        return request
    return replace(request, overrides={os.path.relpath(output.resolve(), request.cwd): b"{}"})
