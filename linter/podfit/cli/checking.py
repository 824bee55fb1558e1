"""The work behind `podfit check`, where the cache has no answer."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from podfit.cli import FINDINGS
from podfit.cli.check import Answer, Options
from podfit.cli.options import emit
from podfit.engine.check import check
from podfit.engine.mismatches import with_mismatches_folded
from podfit.engine.project import Project, read_project
from podfit.engine.request import Request
from podfit.engine.run import run_check
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report
from podfit.model.reporting.wording import counted
from podfit.report import render
from podfit.report.escaping import diff_for_terminal, for_terminal


def answer(request: Request, options: Options) -> Answer:
    def revise(project: Project, report: Report) -> Report:
        if options.fix:
            report = _fixed(project, report, options.output, unsafe=options.unsafe_fixes, preview=options.diff)
        baseline = options.new_baseline or options.baseline or project.settings.baseline
        return _without_baseline(report, baseline, write=options.new_baseline is not None) if baseline else report

    project, report = run_check(request, options.base, revise, needs_graphs=options.fix)
    report = with_mismatches_folded(report)
    notes = options.notes or options.fail_on == "note"
    return Answer(
        [render(report, name, notes=notes) for name, _ in options.reports],
        render(report, options.format_name, colour=options.colour == "always", notes=notes),
        _unchecked(report) if options.strict or project.settings.strict else "",
        any(result.severity >= Severity[options.fail_on.upper()] for result in report.results),
    )


def _unchecked(report: Report) -> str:
    """No waiver or baseline excuses these: they are faults of the machine that runs the check."""
    remedies = {each.remedy.key: each.remedy for each in report.coverage.skipped if each.remedy}
    return "".join(f"\n  {each.problem}. {each.advice}" for each in remedies.values() if each.fails_strict)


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
