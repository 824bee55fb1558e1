"""What a rule is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from textwrap import dedent

from podfit.api.diff import Diff
from podfit.model.doubts import Doubt
from podfit.model.meta import Meta
from podfit.model.reporting.coverage import ClusterSummary
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.results import About, Result, RuleText, Undecided
from podfit.model.settings import Waiver
from podfit.placement.change import Change
from podfit.placement.graph import Graph


@dataclass(frozen=True)
class WaiverUse:
    waiver: Waiver
    cluster: str
    used: bool
    checkable: bool
    """False if what it is for may be outside this run's paths, or unread."""
    known_rule: bool
    subject: Meta | None = None
    """The object whose annotation it is."""
    meant_rule: str | None = None
    """The nearest id, where the rule is not known."""


@dataclass(frozen=True)
class Review:
    """What a rule about the other rules' findings sees."""

    graphs: Sequence[Graph]
    results: Sequence[Result]
    waivers: Sequence[WaiverUse]
    today: date
    skipped: Sequence[Doubt] = ()
    """Of every cluster, and the files that belong to none."""
    clusters: Sequence[ClusterSummary] = ()


Check = Callable[[Graph], Iterable[Finding | Undecided]]
Reviewer = Callable[[Review], Iterable[tuple[str, Finding]]]


@dataclass(frozen=True)
class Rule:
    text: RuleText
    check: Check | None = None
    """Runs once for each cluster."""
    review: Reviewer | None = None
    """Runs once, after every `check`. Each finding comes with its cluster's name."""
    compare: Callable[[Change], Iterable[Finding]] | None = None
    """Under `--base`, runs once for each cluster, for harm that takes both revisions to see."""
    account: Callable[[Diff], Iterable[tuple[str, Finding]]] | None = None
    """Under `--base`, runs once, on the changed lines. What it finds is never already known."""
    reword: Callable[[Change, Finding], Finding] | None = None
    """Under `--base`, may say more of each of its new findings."""
    fold: Callable[[Sequence[Result]], tuple[Finding, Sequence[Result]] | None] | None = None
    """Given its results in one cluster, may put one finding in place of several. It is the last step before output."""

    @property
    def id(self) -> str:
        return self.text.id


def describe(
    rule_id: str,
    level: Severity,
    summary: str,
    explanation: str,
    bad: str = "",
    mend: tuple[str, str] | None = None,
    *,
    repetitive: bool = False,
    about: About = "placement",
) -> RuleText:
    """`mend` is the text in `bad` to replace, and its replacement: together they make the good example."""
    example = dedent(bad).lstrip("\n")
    good = example.replace(*mend) if mend else ""
    return RuleText(rule_id, level, summary, dedent(explanation).strip(), example, good, repetitive, about)
