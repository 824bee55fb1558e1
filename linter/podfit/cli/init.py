"""`podfit init`."""

import os
from pathlib import Path

import click

from podfit.model.reporting.wording import counted
from podfit.model.settings import UsageError
from podfit.report.escaping import lines_for_terminal
from podfit.sources.files import disk
from podfit.sources.files.locations import repository_root
from podfit.sources.files.workspace import Workspace


@click.command("init")
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--stdout", "only_show", is_flag=True, help="Show the proposal, and write nothing.")
@click.option("--force", is_flag=True, help="Replace an existing configuration.")
def command(folder: Path | None, only_show: bool, force: bool) -> None:
    """Propose a .podfit.yaml from the repository's layout.

    It is written to FOLDER, or to the top of the repository, unless there is one already.
    """
    from podfit.engine.discovery.proposal import propose
    from podfit.engine.discovery.proposal_text import config_text, summary_lines
    from podfit.readers.config import FILE_NAMES
    from podfit.sources.files.writing import write_file

    cwd = Path.cwd()
    root = Path(os.path.abspath(folder)) if folder else repository_root(cwd) or cwd
    workspace = Workspace(cwd, root, use_cache=True)
    proposal = propose(workspace)
    text = config_text(proposal)
    click.echo(text, nl=False)
    if only_show:
        return
    existing = next((root / name for name in FILE_NAMES if disk.lexists(root / name)), None)
    target = existing or root / FILE_NAMES[0]
    if existing and not force:
        click.echo(f"{workspace.name(target)} exists, and is unchanged; --force replaces it.", err=True)
        return
    if target.is_symlink():
        raise UsageError(f"{workspace.name(target)} is a link; remove it, or use --stdout")
    write_file(target, text.encode())
    heading = f"\nWrote {workspace.name(target)}, with {counted(len(proposal.clusters), 'cluster')}:"
    click.echo(lines_for_terminal("\n".join((heading, *summary_lines(proposal)))), err=True)
