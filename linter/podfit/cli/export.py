"""`podfit export`."""

from pathlib import Path

import click

from podfit.cli.options import emit, inputs, output_option
from podfit.engine.export.sides import pools_side, workloads_side
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.reporting.wording import counted, listed
from podfit.model.settings import UsageError
from podfit.readers.exports.writing import export_text


@click.command("export")
@click.option("--pools", is_flag=True, help="The platform's side: pools, DaemonSets, classes and namespaces.")
@click.option("--workloads", is_flag=True, help="The applications' side, with scheduling fields only.")
@output_option
@inputs
def command(request: Request, pools: bool, workloads: bool, output: Path | None) -> None:
    """Write one side of a cluster as a file that `podfit check` reads in another repository."""
    if pools == workloads:
        raise click.UsageError("choose one of --pools and --workloads")
    graphs = open_project(request).graphs
    if len(graphs) > 1:
        names = listed((graph.name for graph in graphs), 20, "or")
        raise UsageError(f"an export holds one cluster; choose it with --cluster: {names}")
    cluster = graphs[0].cluster
    emit(export_text(pools_side(cluster) if pools else workloads_side(cluster)), output)
    if skipped := {each.file for each in cluster.skipped}:
        click.echo(f"podfit: {counted(len(skipped), 'file')} went unchecked; `podfit check` lists them.", err=True)
