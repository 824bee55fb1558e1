"""Runs the rules on a project."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TypeVar

from podfit.api.rule import Review, Rule
from podfit.engine.coverage import coverage_of, undecided_in
from podfit.engine.grading import Grader
from podfit.engine.outcomes import Outcome, summary_of
from podfit.engine.packs import installed_rules
from podfit.engine.project import Project
from podfit.engine.waivers import Waivers
from podfit.model.reporting.findings import Finding
from podfit.model.reporting.results import Coverage, Report, Result, Undecided
from podfit.model.reporting.wording import did_you_mean
from podfit.model.settings import Settings, UsageError
from podfit.placement.graph import Graph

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
            mistakes.append(f"{span.position}: there is no rule {rule_id}{did_you_mean(rule_id, rules)}")
    if mistakes:
        raise UsageError("\n".join(mistakes))
    return rules


def check(project: Project, rules: Mapping[str, Rule] | None = None) -> Report:
    rules = rules_for(project.settings) if rules is None else rules
    judge = Judge(project, rules)
    known = {graph.name: judge.cluster(graph) for graph in project.graphs if graph.name not in project.outcomes}
    outcomes = [known.get(each.name) or project.outcomes[each.name] for each in project.summaries]
    coverage = coverage_of(project, (item for outcome in outcomes for item in outcome.undecided))
    results, waived = judge.review(outcomes, coverage)
    workspace = project.workspace
    prefix = workspace.cwd.relative_to(workspace.root).as_posix()
    return Report(
        in_order(results),
        coverage,
        {rule_id: rule.text for rule_id, rule in rules.items()},
        waived,
        path_prefix="" if prefix == "." else prefix,
    )


class Judge:
    def __init__(self, project: Project, rules: Mapping[str, Rule]) -> None:
        self._project, self._rules, self._today = project, rules, date.today()
        self._grader = Grader(project.settings.levels)
        self._running = {rule_id: rule for rule_id, rule in rules.items() if self._grader.is_on(rule.text)}

    def cluster(self, graph: Graph) -> Outcome:
        waivers = Waivers(self._project, self._today, [graph])
        results: list[Result] = []
        undecided = []
        for rule in self._running.values():
            for item in contained(rule, rule.check, graph) if rule.check else ():
                if isinstance(item, Undecided):
                    undecided.append(item)
                else:
                    results += self._graded(rule, graph.name, item, waivers)
            for finding in _in_every_cluster(rule, graph):
                results += self._graded(rule, graph.name, finding, waivers)
        return Outcome(
            summary_of(graph),
            tuple(map(self._grader.with_cause, results)),
            (*undecided, *undecided_in(graph)),
            waivers.count,
            waivers.record(graph),
        )

    def review(self, outcomes: Sequence[Outcome], coverage: Coverage) -> tuple[list[Result], int]:
        """All results, with those of the rules that look at the whole run, and how many findings were waived."""
        project = self._project
        waivers = Waivers(project, self._today, project.graphs, outcomes)
        results = [result for outcome in outcomes for result in outcome.results]
        # Whether a waiver of unused waivers is used is known only after this.
        settled = {rule.id for rule in self._running.values() if rule.text.about != "waivers"}
        for rule in self._running.values():
            if rule.review:
                uses = tuple(waivers.uses(self._rules, settled))
                review = Review(project.graphs, tuple(results), uses, self._today, coverage.skipped, project.summaries)
                for cluster, finding in contained(rule, rule.review, review):
                    results += map(self._grader.with_cause, self._graded(rule, cluster, finding, waivers))
        return results, waivers.count + sum(outcome.waived for outcome in outcomes)

    def _graded(self, rule: Rule, cluster: str, finding: Finding, waivers: Waivers) -> list[Result]:
        """Nothing for a finding that is waived or repeated."""
        result = None if waivers.covers(rule.id, cluster, finding) else self._grader.result(rule.text, cluster, finding)
        return [result] if result else []


def _in_every_cluster(rule: Rule, graph: Graph) -> list[Finding]:
    """About the unassigned workloads that no cluster has a pool for."""
    every = graph.borrowed
    if not (every and every.stranded_metas and rule.check):
        return []
    found = (each for each in contained(rule, rule.check, every) if isinstance(each, Finding))
    own = {(each.subject, each.key) for each in contained(rule, rule.check, graph) if isinstance(each, Finding)}
    return [each for each in found if each.subject in every.stranded_metas and (each.subject, each.key) not in own]


def in_order(results: Iterable[Result]) -> tuple[Result, ...]:
    return tuple(sorted(results, key=lambda item: (item.place.span, item.rule, item.cluster, item.finding.message)))


def contained(rule: Rule, run: Callable[[A], Iterable[T]], argument: A) -> list[T]:
    try:
        return list(run(argument))
    except UsageError:
        raise
    except Exception as error:
        raise RuleError(f"the rule {rule.id} failed: {error!r}") from error
