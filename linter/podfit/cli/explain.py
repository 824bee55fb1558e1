"""`podfit explain`."""

import click

from podfit.cli.options import emit, inputs
from podfit.engine.lookup import find_pools, find_workloads
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.report.explain import explain_pool, explain_workload


@click.command("explain")
@click.argument("name")
@inputs
def command(request: Request, name: str) -> None:
    """Show where one workload can land and why, or who can land on one pool.

    NAME is `name`, `namespace/name`, `kind/namespace/name`, any part of those, or `pool/NAME`.
    """
    graphs = open_project(request).graphs
    several = len(graphs) > 1
    if name.startswith("pool/"):
        parts = [explain_pool(graph, pool, several) for graph, pool in find_pools(graphs, name.removeprefix("pool/"))]
    else:
        parts = [explain_workload(graph, workload, several) for graph, workload in find_workloads(graphs, name)]
    emit("\n".join(parts))
