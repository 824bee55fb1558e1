"""The `podfit` command. Each subcommand is a module here, loaded when it is asked for."""

import gc
from importlib import import_module
from typing import Any

import click

from podfit import __version__
from podfit.cli.process import exit_on_signals, guarded_streams

COMMANDS = ("check", "explain", "export", "fetch", "graph", "init", "pools", "rules", "simulate", "test")
FINDINGS, COULD_NOT_RUN = 1, 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"podfit.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        """Whatever goes wrong must not look like a pass (0) or like findings (1)."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            from podfit.cli.failures import explain_failure

            click.echo(explain_failure(error), err=True)
            ctx.exit(COULD_NOT_RUN)


@click.group("podfit", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="podfit %(version)s")
def group() -> None:
    """Check Kubernetes workloads against node pools, from the files in a repository."""


def main() -> None:
    # A run builds one large structure that lives to the end: collecting cycles on the way only costs time.
    gc.disable()
    with guarded_streams(COULD_NOT_RUN):
        exit_on_signals()
        try:
            group(prog_name="podfit")
        finally:
            gc.freeze()
