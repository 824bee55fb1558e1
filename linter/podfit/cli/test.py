"""`podfit test`."""

from pathlib import Path

import click

from podfit.cli import FINDINGS
from podfit.cli.options import FILE, emit
from podfit.engine.packs import installed_rules
from podfit.model.reporting.wording import counted
from podfit.model.settings import UsageError
from podfit.readers.config import read_settings
from podfit.report.escaping import terminal_text


@click.command("test")
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--config", type=FILE, help="The configuration. Default: the nearest .podfit.yaml.")
def command(folder: Path | None, config: Path | None) -> None:
    """Run the pass and fail examples of the policies that are configured for FOLDER (default: the current one).

    Exits 0 if every example does as it says, 1 if one does not, and 2 if podfit could not run.
    """
    from podfit.engine.policies.examples import run_examples
    from podfit.engine.policies.policy import read_policies

    settings = read_settings(Path.cwd(), config, [folder] if folder else [])
    if not settings.policies:
        raise UsageError(f"nothing to test: {settings.file or '.podfit.yaml'} has no `policies` or `policyFiles`")
    lines, run, wrong, untested = [], 0, 0, 0
    for policy in read_policies(settings, installed_rules()):
        outcomes = list(run_examples(policy, settings))
        failed = [outcome for outcome in outcomes if outcome.problem]
        status = "FAILED" if failed else "ok" if outcomes else "untested"
        lines.append(f"{status:9}{policy.id}: {counted(len(outcomes), 'example') if outcomes else 'no examples'}")
        lines += (f"  {each.span.position}: this should {each.expected}, but {each.problem}" for each in failed)
        run, wrong, untested = run + len(outcomes), wrong + len(failed), untested + (not outcomes)
    without = f", {counted(untested, 'policy', 'policies')} without examples" if untested else ""
    lines += ["", f"{counted(run, 'example')}, {wrong} failed{without}"]
    emit(terminal_text(lines))
    if wrong:
        click.get_current_context().exit(FINDINGS)
