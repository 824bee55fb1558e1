"""`podfit check`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import click

from podfit.cli import FINDINGS
from podfit.cli.options import FILE, colour_option, emit, inputs, output_option
from podfit.engine.request import Request
from podfit.engine.reuse.results import KeptResults, is_repeatable
from podfit.model.reporting.wording import listed
from podfit.model.settings import UsageError
from podfit.report import FORMATS, use_colour
from podfit.sources.files import disk


class Options(NamedTuple):
    format_name: str
    output: Path | None
    reports: list[tuple[str, Path]]
    fail_on: str
    strict: bool
    notes: bool
    colour: str
    base: str | None
    baseline: Path | None
    new_baseline: Path | None
    fix: bool
    unsafe_fixes: bool
    diff: bool
    tracked_only: bool


class Answer(NamedTuple):
    reports: list[str]
    """The text for each of the options' `reports`."""
    output: str
    unchecked: str
    """Why too much went unchecked for an answer, if it did."""
    fails: bool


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
@click.option("--tracked-only", is_flag=True, help="Leave out the files that are not added to Git, as a commit does.")
@inputs
def command(request: Request, **given: Any) -> None:
    """Run the rules on files and folders (default: the current folder; - is standard input).

    Exits 0 if nothing is at or above --fail-on, 1 if something is, and 2 if podfit could not run.
    """
    options = Options(**given)
    if (options.diff or options.unsafe_fixes) and not options.fix:
        raise click.UsageError("--diff and --unsafe-fixes go with --fix")
    if options.output is None and use_colour(options.colour, sys.stdout):
        options = options._replace(colour="always")
    with ExitStack() as stack:
        if options.tracked_only:
            from podfit.engine.tracked_only import hiding_uncommitted

            stack.enter_context(hiding_uncommitted(request))
        answer = _kept_or_fresh(request, options)
    for (_, file), text in zip(options.reports, answer.reports, strict=True):
        emit(text, file)
    emit(answer.output, options.output)
    if answer.unchecked:
        raise UsageError(answer.unchecked)
    if answer.fails:
        click.get_current_context().exit(FINDINGS)


def _kept_or_fresh(request: Request, options: Options) -> Answer:
    """A kept answer spares even the imports, which take longer than it does to see that nothing has changed."""
    only_reads = not options.fix and options.new_baseline is None
    kept = KeptResults(request) if request.use_cache and only_reads and is_repeatable(request) else None
    if kept and (found := _kept_review(request, options, kept) if options.base else _kept_check(options, kept)):
        return found
    from podfit.cli.checking import answer

    if kept is None or options.base is not None:
        return answer(request, options, kept)
    with disk.recording() as reads:
        fresh = answer(request, options)
    kept.put(repr(options), fresh, reads)
    return fresh


def _kept_check(options: Options, kept: KeptResults) -> Answer | None:
    entry = kept.get(repr(options))
    return Answer(*entry[0]) if entry else None


def _kept_review(request: Request, options: Options, kept: KeptResults) -> Answer | None:
    from podfit.engine.reuse.idle_edits import idle_edits

    edits = idle_edits(request, str(options.base))
    if edits is None or (entry := kept.get(repr(options), edits.images)) is None:
        return None
    (answers, rendered), reads = entry
    if not edits.leave_alone(reads, rendered):
        return None
    if edits.images:
        kept.put(repr(options), *entry)
    return Answer(*answers[bool(edits.images)])
