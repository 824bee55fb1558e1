"""Runs the rules on a project."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import TypeVar

from podfit.api.rule import Review, Rule
from podfit.engine.coverage import coverage_of
from podfit.engine.grading import Grader
from podfit.engine.packs import installed_rules
from podfit.engine.project import Project
from podfit.engine.waivers import Waivers
from podfit.model.findings import Finding, Severity
from podfit.model.results import Report, Result, Undecided
from podfit.model.settings import Settings, UsageError
from podfit.model.wording import did_you_mean
from podfit.readers.exports.places import is_platforms_own

A = TypeVar("A")
T = TypeVar("T")


class RuleError(Exception):
    """A rule crashed. The run must not pass without it."""


def rules_for(settings: Settings) -> dict[str, Rule]:
    """The installed rules, and those that the configuration defines."""
    rules = dict(installed_rules())
    if settings.policies:
        from podfit.engine.policies import policy_rules

        rules |= policy_rules(settings, rules)
    mistakes = []
    for rule_id, ref in settings.rule_refs:
        if rule_id not in rules:
            span = ref.span()
            mistakes.append(
                f"{span.file}:{span.line}:{span.column}: there is no rule {rule_id}{did_you_mean(rule_id, rules)}"
            )
    if mistakes:
        raise UsageError("\n".join(mistakes))
    return rules


def check(project: Project, rules: Mapping[str, Rule] | None = None) -> Report:
    rules = rules_for(project.settings) if rules is None else rules
    today = date.today()
    grader, waivers = Grader(project.settings.levels), Waivers(project, today)
    running = {rule_id: rule for rule_id, rule in rules.items() if grader.is_on(rule.text)}
    results: list[Result] = []
    undecided: list[Undecided] = []
    waived = 0

    def record(rule: Rule, cluster: str, finding: Finding) -> None:
        nonlocal waived
        if finding.subject and is_platforms_own(finding):
            finding = replace(finding, level=Severity.NOTE)
        if waivers.covers(rule.id, cluster, finding):
            waived += 1
        elif result := grader.grade(rule.text, cluster, finding):
            results.append(result)

    for graph in project.graphs:
        for rule in running.values():
            for item in _contained(rule, rule.check, graph) if rule.check else ():
                if isinstance(item, Undecided):
                    undecided.append(item)
                else:
                    record(rule, graph.name, item)
    coverage = coverage_of(project, undecided)
    for rule in running.values():
        if rule.review:
            review = Review(
                project.graphs, tuple(results), tuple(waivers.uses(rules, running)), today, coverage.skipped
            )
            for cluster, finding in _contained(rule, rule.review, review):
                record(rule, cluster, finding)
    workspace = project.workspace
    prefix = workspace.cwd.relative_to(workspace.root).as_posix()
    return Report(
        in_order(map(grader.with_cause, results)),
        coverage,
        {rule_id: rule.text for rule_id, rule in rules.items()},
        waived,
        path_prefix="" if prefix == "." else prefix,
    )


def in_order(results: Iterable[Result]) -> tuple[Result, ...]:
    return tuple(sorted(results, key=lambda item: (item.place.span, item.rule, item.cluster, item.finding.message)))


def _contained(rule: Rule, run: Callable[[A], Iterable[T]], argument: A) -> list[T]:
    try:
        return list(run(argument))
    except UsageError:
        raise
    except Exception as error:
        raise RuleError(f"the rule {rule.id} failed: {error!r}") from error
