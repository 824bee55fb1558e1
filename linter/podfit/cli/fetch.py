"""`podfit fetch`."""

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from podfit.cli import COULD_NOT_RUN
from podfit.cli.options import inputs
from podfit.engine.fetch import fetch
from podfit.engine.request import Request
from podfit.report.escaping import for_terminal


@click.command("fetch")
@click.option("--base", metavar="REF", help="Also fetch what the merge base with REF needs.")
@click.option("--only", metavar="PREFIX", multiple=True, help="Download only from addresses that start so. Repeatable.")
@click.option("--hosts-of", metavar="REF", help="Download only from the hosts that REF uses, and those of --only.")
@inputs
def command(request: Request, base: str | None, only: tuple[str, ...], hosts_of: str | None) -> None:
    """Download the charts and remote Kustomize bases that the files name, so that later checks need no network.

    Exits 2 if a download fails.
    """
    console = Console(stderr=True)
    columns = ("Downloading", BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=None)
        outcome = fetch(
            request, base, only, lambda done, total: progress.update(task, completed=done, total=total), hosts_of
        )
    for heading, addresses in (("Downloaded", outcome.downloaded), ("Left out by --only:", outcome.left_out)):
        for address in addresses:
            click.echo(for_terminal(f"{heading} {address}"))
    if outcome.left_out and hosts_of is not None:
        click.echo(
            for_terminal(f"{hosts_of} uses none of those hosts. Allow one with --only (the action's `fetch-only`).")
        )
    for address, failure in outcome.failed.items():
        click.echo(for_terminal(f"Could not download {address}: {failure}"), err=True)
    click.echo(
        f"{len(outcome.downloaded)} downloaded, {len(outcome.present)} already there, {len(outcome.failed)} failed."
    )
    if outcome.failed:
        click.get_current_context().exit(COULD_NOT_RUN)
