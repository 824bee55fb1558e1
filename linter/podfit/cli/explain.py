"""`podfit explain`."""

import click

from podfit.cli.options import emit, inputs
from podfit.engine.lookup import find_pools, find_workloads
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.report.explain import as_json, explain_pool, explain_workload


@click.command("explain")
@click.argument("name")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text", show_default=True)
@inputs
def command(request: Request, name: str, format_name: str) -> None:
    """Show where one workload can land and why, or who can land on one pool.

    NAME is `name`, `namespace/name`, `kind/namespace/name`, any part of those, a pod's name, or `pool/NAME`.
    """
    graphs = open_project(request).graphs
    several = len(graphs) > 1
    pools = find_pools(graphs, name.removeprefix("pool/")) if name.startswith("pool/") else []
    workloads = [] if pools else find_workloads(graphs, name)
    if format_name == "json":
        emit(as_json(workloads, pools))
        return
    parts = [explain_pool(*each, several) for each in pools] + [explain_workload(*each, several) for each in workloads]
    emit("\n".join(parts))
