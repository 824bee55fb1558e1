"""The work behind `podfit check`, where the cache has no answer."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from podfit.cli import FINDINGS
from podfit.cli.check import Answer, Options
from podfit.cli.options import emit
from podfit.engine.check import check
from podfit.engine.folding import folded
from podfit.engine.project import Project, read_project
from podfit.engine.request import Request
from podfit.engine.reuse.results import KeptResults
from podfit.engine.run import Idle, run_check
from podfit.model.reporting.findings import Severity
from podfit.model.reporting.results import Report
from podfit.model.reporting.wording import counted, listed
from podfit.report import render
from podfit.report.escaping import diff_for_terminal, for_terminal
from podfit.sources.files import disk


def answer(request: Request, options: Options, kept: KeptResults | None = None) -> Answer:
    """Under `--base`, `kept` gets the answers for a next change that alters nothing that podfit models."""

    def keep(project: Project, idle: Idle) -> None:
        with disk.recording() as reads:
            answers = [_answer(project, report, options) for report in idle.reports]
        if kept:
            kept.put(repr(options), (answers, idle.rendered), idle.reads | reads)

    def revise(project: Project, report: Report) -> Report:
        return _fixed(project, report, options.output, unsafe=options.unsafe_fixes, preview=options.diff)

    writes = options.fix or options.new_baseline is not None
    # A baseline's entries go by the cluster's name, which must not change with the layout.
    may_pair = not (options.baseline or options.new_baseline)
    project, report = run_check(
        request,
        options.base,
        revise if options.fix else None,
        needs_graphs=writes,
        baseline=options.baseline,
        may_pair=may_pair,
        on_idle=keep if kept else None,
    )
    return _answer(project, report, options)


def _answer(project: Project, report: Report, options: Options) -> Answer:
    # Only now has each finding the level that `--base` gives it.
    if baseline := options.new_baseline or options.baseline or project.settings.baseline:
        report = _without_baseline(project, report, baseline, write=options.new_baseline is not None)
    report = folded(report)
    notes = options.notes or options.fail_on == "note"
    return Answer(
        [render(report, name, notes=notes) for name, _ in options.reports],
        render(report, options.format_name, colour=options.colour == "always", notes=notes),
        _unchecked(report, strict=options.strict or project.settings.strict),
        any(result.severity >= Severity[options.fail_on.upper()] for result in report.results),
    )


def _unchecked(report: Report, *, strict: bool) -> str:
    """No waiver or baseline excuses these: they are faults of the machine that runs the check."""
    refused = (*report.unanswered, *(report.coverage.skipped if strict else ()))
    remedies = {each.remedy.key: each.remedy for each in refused if each.remedy}
    lines = "".join(f"\n  {each.problem}. {each.advice}" for each in remedies.values() if each.fails_strict)
    if files := sorted({each.file for each in report.unanswered}):
        return f"the change touches what could not be rendered ({listed(files, 3)}), so there is no answer:{lines}"
    return lines and f"the check is strict, and some input went unchecked:{lines}"


def _fixed(project: Project, report: Report, output: Path | None, *, unsafe: bool, preview: bool) -> Report:
    from podfit.engine.fixes.fixing import fix

    def check_with(overrides: Mapping[str, bytes]) -> Report:
        return check(read_project(replace(project.request, overrides=overrides), project.settings))

    def check_every_cluster(overrides: Mapping[str, bytes]) -> Report:
        paths = (project.settings.root, *project.paths)
        request = replace(project.request, paths=paths, cluster=None, stdin=None, overrides=overrides)
        return check(read_project(request, project.settings))

    leaves_some_out = not project.is_whole and any(cluster.paths for cluster in project.settings.clusters)
    wider = check_every_cluster if leaves_some_out else None
    fixed = fix(check_with, report, project.workspace.cwd, unsafe=unsafe, wider=wider)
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


def _without_baseline(project: Project, report: Report, file: Path, *, write: bool) -> Report:
    from podfit.engine.baseline import apply_baseline, uncovered_entries, write_baseline
    from podfit.engine.baseline_scope import Scope

    if write:
        total, kept = write_baseline(file, report, uncovered_entries(file, Scope(project, report)))
        said = f"Wrote {counted(total - kept, 'finding')} to {file}."
        if kept:
            entries = counted(kept, "entry", "entries")
            said += f" Kept {entries} that this run did not cover; remove the file first to start afresh."
        click.echo(for_terminal(said), err=True)
    return apply_baseline(file, report)
