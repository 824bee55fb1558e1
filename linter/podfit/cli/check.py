"""`podfit check`."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from podfit.cli import FINDINGS
from podfit.cli.options import FILE, colour_option, emit, inputs, output_option
from podfit.engine.check import check
from podfit.engine.mismatches import with_mismatches_folded
from podfit.engine.project import Project, Request, open_project, read_project
from podfit.model.findings import Severity
from podfit.model.results import Report
from podfit.model.settings import UsageError
from podfit.model.wording import counted, listed
from podfit.report import FORMATS, render, use_colour
from podfit.report.escaping import diff_for_terminal, for_terminal


def _reports(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, Path]]:
    pairs = [item.partition("=") for item in given]
    for name, _equals, file in pairs:
        if name not in FORMATS or not file:
            raise click.BadParameter(f"expected FORMAT=FILE, with one of {listed(FORMATS, len(FORMATS), 'or')}")
    return [(name, Path(file)) for name, _equals, file in pairs]


@click.command("check")
@click.option("--format", "format_name", type=click.Choice(FORMATS), default="text", show_default=True)
@output_option
@click.option(
    "--report", "reports", metavar="FORMAT=FILE", multiple=True, callback=_reports, help="Also write this. Repeatable."
)
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note"]),
    default="error",
    show_default=True,
    help="Exit 1 at this level or above.",
)
@click.option("--strict", is_flag=True, help="Exit 2 if a renderer is missing, or a chart or base is not downloaded.")
@click.option("--notes", is_flag=True, help="Show notes, and fold or cut nothing.")
@colour_option
@click.option("--base", metavar="REF", help="Report only what is new or worse since the merge base with REF.")
@click.option("--baseline", type=FILE, help="Leave out the findings that this file lists.")
@click.option("--write-baseline", "new_baseline", type=FILE, help="List today's findings in this file, and exit 0.")
@click.option("--fix", is_flag=True, help="Make the edits that are plainly right.")
@click.option("--unsafe-fixes", is_flag=True, help="With --fix, also those that need judgement.")
@click.option("--diff", is_flag=True, help="With --fix, show the edits and write nothing.")
@inputs
def command(
    request: Request,
    format_name: str,
    output: Path | None,
    reports: list[tuple[str, Path]],
    fail_on: str,
    strict: bool,
    notes: bool,
    colour: str,
    base: str | None,
    baseline: Path | None,
    new_baseline: Path | None,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
) -> None:
    """Run the rules on files and folders (default: the current folder; - is standard input).

    Exits 0 if nothing is at or above --fail-on, 1 if something is, and 2 if podfit could not run.
    """
    if (diff or unsafe_fixes) and not fix:
        raise click.UsageError("--diff and --unsafe-fixes go with --fix")
    project = open_project(request)
    report = check(project)
    if fix:
        report = _fixed(project, report, output, unsafe=unsafe_fixes, preview=diff)
    if baseline := new_baseline or baseline or project.settings.baseline:
        report = _without_baseline(report, baseline, write=new_baseline is not None)
    if base is not None:
        from podfit.engine.review import since

        report = since(base, project, report)
    report = with_mismatches_folded(report)
    notes = notes or fail_on == "note"
    for name, file in reports:
        emit(render(report, name, notes=notes), file)
    coloured = colour == "always" or (output is None and use_colour(colour, sys.stdout))
    emit(render(report, format_name, colour=coloured, notes=notes), output)
    if strict or project.settings.strict:
        _refuse_unchecked(report)
    if any(result.severity >= Severity[fail_on.upper()] for result in report.results):
        click.get_current_context().exit(FINDINGS)


def _refuse_unchecked(report: Report) -> None:
    """No waiver or baseline excuses these: they are faults of the machine that runs the check."""
    remedies = {each.remedy.key: each.remedy for each in report.coverage.skipped if each.remedy}
    if problems := [f"\n  {each.problem}. {each.advice}" for each in remedies.values() if each.fails_strict]:
        raise UsageError(f"the check is strict, and some input went unchecked:{''.join(problems)}")


def _fixed(project: Project, report: Report, output: Path | None, *, unsafe: bool, preview: bool) -> Report:
    from podfit.engine.fixes.fixing import fix

    def check_with(overrides: Mapping[str, bytes]) -> Report:
        return check(read_project(replace(project.request, overrides=overrides), project.settings))

    fixed = fix(check_with, report, project.workspace.cwd, unsafe=unsafe)
    if not preview:
        fixed.write()
    for heading, lines in (("Would fix" if preview else "Fixed", fixed.applied), ("Not fixed", fixed.declined)):
        for line in lines:
            click.echo(for_terminal(f"{heading}: {line}"), err=True)
    if preview:
        emit(diff_for_terminal(fixed.diff()) if output is None or str(output) == "-" else fixed.diff(), output)
        failing = fixed.changes or any(result.severity is Severity.ERROR for result in report.results)
        click.get_current_context().exit(FINDINGS if failing else 0)
    return fixed.report


def _without_baseline(report: Report, file: Path, *, write: bool) -> Report:
    from podfit.engine.baseline import apply_baseline, write_baseline

    if write:
        write_baseline(file, report)
        click.echo(for_terminal(f"Wrote {counted(len(report.results), 'finding')} to {file}."), err=True)
    return apply_baseline(file, report)
