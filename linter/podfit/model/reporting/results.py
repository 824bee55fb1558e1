"""The outcome of a check, with every place resolved: all that a report needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from podfit.model.doubts import Doubt
from podfit.model.location import Span
from podfit.model.meta import ObjectId
from podfit.model.pools import Pool
from podfit.model.quantity import Resources
from podfit.model.reporting.findings import Finding, Severity

About = Literal["placement", "form", "files", "coverage", "waivers", "gate"]
"""What a rule judges: where pods land, how an object is written, whether a file reads, what was checked, waivers, or
a change to the gate itself."""


@dataclass(frozen=True)
class RuleText:
    """A rule's prose, written once for the terminal, SARIF and the reference page."""

    id: str
    level: Severity
    summary: str
    """One sentence."""
    explanation: str
    """Markdown: when it fires, why that hurts, and the remedy."""
    bad: str = ""
    """A whole repository that it reports, as YAML. A line `# file: NAME` starts another file."""
    good: str = ""
    """The same, mended."""
    repetitive: bool = False
    """Its warnings are many and alike, so reports for people sum them up in a few lines."""
    about: About = "placement"


@dataclass(frozen=True)
class Place:
    span: Span
    message: str = ""


@dataclass(frozen=True)
class Result:
    rule: str
    severity: Severity
    cluster: str
    place: Place
    related: tuple[Place, ...]
    fingerprint: str
    finding: Finding
    """For its message, evidence, advice, doubts, fix and owner."""
    lowered: bool = False
    """It would be an error but for the finding's doubts."""
    caused_by: str | None = None
    """The fingerprint of the result that it follows from."""
    blamed: bool = False
    """`place` is a changed line that caused it. Results that share such a place share one cause."""
    deleted_file: str = ""
    """The file whose deletion caused it. Results that share one share one cause."""
    worsened: bool = False
    """The base has it at the same level, and the change makes it worse."""
    edit: str = ""
    """What the change does at `place` or to `deleted_file`, as the subject of a sentence."""
    strands: bool = False
    """Under `--base`, its subject can land nowhere."""

    @property
    def object(self) -> ObjectId | None:
        return self.finding.subject.id if self.finding.subject else None


@dataclass(frozen=True)
class Undecided:
    cluster: str
    object: ObjectId | None
    reason: str


@dataclass(frozen=True)
class Coverage:
    clusters: int = 0
    pools: int = 0
    workloads: int = 0
    skipped: tuple[Doubt, ...] = ()
    undecided: tuple[Undecided, ...] = ()
    partial: tuple[str, ...] = ()
    """The clusters whose inventory is partial."""
    hints: tuple[str, ...] = ()
    """Whole sentences on how to let podfit see more."""
    untouched: frozenset[Doubt | Undecided | str] = frozenset()
    """Under `--base`, those of the above that the change has nothing to do with."""


@dataclass(frozen=True)
class ReachChange:
    """Something that a change does to a workload without breaking it."""

    cluster: str
    object: ObjectId
    kind: str
    """`lost-pool`, `gained-pool`, `gained-spot`, `gained-zone` or `evicted`."""
    message: str


@dataclass(frozen=True)
class PoolChange:
    cluster: str
    then: Pool | None
    now: Pool | None
    room_then: Resources
    room_now: Resources
    """At its largest, less what the workloads that have no other pool request. Empty if unknown or unbounded."""
    replacement: str = ""
    """Who replaces its nodes, and why."""


@dataclass(frozen=True)
class Report:
    results: tuple[Result, ...] = ()
    """Sorted by place."""
    coverage: Coverage = Coverage()
    rules: Mapping[str, RuleText] = field(default_factory=dict)
    waived: int = 0
    known: int = 0
    """Findings left out because the baseline or the base revision has them."""
    changes: tuple[ReachChange, ...] = ()
    pool_changes: tuple[PoolChange, ...] = ()
    unanswered: tuple[Doubt, ...] = ()
    """What the change under review touches, and a program failed to render."""
    path_prefix: str = ""
    """From the repository's root to the working directory, for formats whose paths start at the root."""
    without_base: tuple[Result, ...] = ()
    """Under `--base`, the results of a check without it."""
