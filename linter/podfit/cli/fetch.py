"""`podfit fetch`."""

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from podfit.cli import COULD_NOT_RUN
from podfit.cli.options import inputs
from podfit.engine.fetch import fetch
from podfit.engine.request import Request
from podfit.report.escaping import printable


@click.command("fetch")
@click.option("--base", metavar="REF", help="Also fetch what the merge base with REF needs.")
@click.option("--only", metavar="PREFIX", multiple=True, help="Download only from addresses that start so. Repeatable.")
@inputs
def command(request: Request, base: str | None, only: tuple[str, ...]) -> None:
    """Download the charts and remote Kustomize bases that the files name, so that later checks need no network.

    Exits 2 if a download fails.
    """
    console = Console(stderr=True)
    columns = ("Downloading", BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=None)
        outcome = fetch(request, base, only, lambda done, total: progress.update(task, completed=done, total=total))
    for heading, addresses in (("Downloaded", outcome.downloaded), ("Left out by --only:", outcome.left_out)):
        for address in addresses:
            click.echo(printable(f"{heading} {address}"))
    for address, failure in outcome.failed.items():
        click.echo(printable(f"Could not download {address}: {failure}"), err=True)
    click.echo(
        f"{len(outcome.downloaded)} downloaded, {len(outcome.present)} already there, {len(outcome.failed)} failed."
    )
    if outcome.failed:
        click.get_current_context().exit(COULD_NOT_RUN)
