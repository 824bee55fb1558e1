"""The one record of something unknown. It is made where it is met; grading, coverage and `--strict` only read it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import Literal

from podfit.model.labels.selectors import Labels
from podfit.model.location import NOWHERE, Ref, Span, ref_at
from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.model.reporting.wording import listed
from podfit.model.verdict import Text

Kind = Literal[
    "unread", "inventory", "values", "clusters", "guess", "mismatch", "pods", "estimate", "order", "unresolved"
]
Cause = Literal[
    "anything",
    "auto-mode",
    "auto-provisioning",
    "autopilot",
    "fargate",
    "hybrid-nodes",
    "joined-cluster",
    "karpenter-hosts",
    "karpenter-pools",
    "known-pool",
    "no-pools",
    "node-group",
    "other-values",
    "test-cluster",
    "unread-file",
    "unread-format",
    "unresolved-pools",
]
"""Why there may be more nodes. `placement/explain/unseen_nodes.py` says which pods such nodes could take."""


class Hidden(Flag):
    """What a doubt could hide. An estimate or the scheduler's choice hides nothing."""

    NOTHING = 0
    NODES = auto()
    OBJECTS = auto()
    FIELDS = auto()
    PAIRING = auto()
    """Which files belong to one cluster."""


_HIDDEN_BY_KIND: dict[Kind, Hidden] = {
    "inventory": Hidden.NODES,
    "mismatch": Hidden.NODES | Hidden.PAIRING,
    "values": Hidden.FIELDS,
    "clusters": Hidden.PAIRING,
    "guess": Hidden.PAIRING,
    "pods": Hidden.OBJECTS,
}


@dataclass(frozen=True)
class Remedy:
    """What the user can do about unread input. Files with the same `key` share one finding."""

    key: str
    """A name for the cause that stays the same from run to run, such as `helm-missing`. Baselines rest on it."""
    problem: str
    """A clause: "helm is not installed"."""
    advice: str
    """Whole sentences."""
    fails_strict: bool = False
    """The fault is in the machine or its downloads, not in the repository, so `--strict` exits 2."""
    program_failed: bool = False
    """A program is missing, or did not run to its end, so a change to its input has no answer."""


@dataclass(frozen=True)
class FargateSelector:
    """One selector of a Fargate profile. The namespace, keys and values may hold the wildcards `*` and `?`."""

    namespace: Text
    labels: Labels = field(default_factory=dict, hash=False)
    ref: Ref = field(default=NOWHERE, compare=False)


@dataclass(frozen=True)
class Doubt:
    kind: Kind
    reason: str
    """For people: what is unknown, and what would settle it. Two revisions are never compared by it."""
    cause: Cause = "anything"
    hides: Hidden = Hidden.NOTHING
    """Most kinds imply it."""
    likely: bool = False
    """It will most likely go the finding's way, so the finding is only a note."""
    subject: str = ""
    """The pool, node group or unit that it is about."""
    selectors: tuple[FargateSelector, ...] | None = None
    """For Fargate: a pod must match one of these. None if they are not known."""
    namespace: str | None = None
    """Where the objects that it hides would go, if that is known."""
    file: str = ""
    """What was not read."""
    ref: Ref = field(default=NOWHERE, compare=False, repr=False)
    remedy: Remedy | None = None
    inputs: str = ""
    """Where a program failed, a digest of all that it would have read."""

    def __post_init__(self) -> None:
        # A reason quotes the files and the renderers, and goes to every report, export and cache.
        object.__setattr__(self, "reason", with_bare_urls(self.reason))
        object.__setattr__(self, "hides", _HIDDEN_BY_KIND.get(self.kind, self.hides))

    @property
    def identity(self) -> Hashable:
        """What stays the same when files, Terraform blocks or messages are renamed."""
        return self.kind, self.cause, self.selectors

    @property
    def hides_nodes(self) -> bool:
        return Hidden.NODES in self.hides

    @property
    def hides_objects(self) -> bool:
        return Hidden.OBJECTS in self.hides

    @property
    def at(self) -> Ref:
        return ref_at(Span(self.file)) if self.ref is NOWHERE else self.ref


def unread_input(
    file: str,
    reason: str,
    pools: bool = False,
    objects: bool = False,
    namespace: str | None = None,
    remedy: Remedy | None = None,
    ref: Ref = NOWHERE,
) -> Doubt:
    """Input that was skipped. It may define `pools`, or other `objects`."""
    hides = (Hidden.NODES if pools else Hidden.NOTHING) | (Hidden.OBJECTS if objects else Hidden.NOTHING)
    return Doubt("unread", reason, "unread-file", hides, namespace=namespace, file=file, ref=ref, remedy=remedy)


def more_nodes(reason: str, cause: Cause = "anything", subject: str = "", ref: Ref = NOWHERE) -> Doubt:
    """`reason` is a clause that names what to add."""
    return Doubt("inventory", reason, cause, subject=subject, ref=ref)


def other_values(reason: str) -> Doubt | None:
    """For a unit that may deploy other objects than podfit saw. None without a reason."""
    return Doubt("values", reason) if reason else None


def likely(doubts: Iterable[Doubt]) -> tuple[Doubt, ...]:
    return tuple(replace(doubt, likely=True) for doubt in doubts)


def clauses(doubts: Iterable[Doubt]) -> dict[Doubt, str]:
    """Why each doubt may mean more nodes. The unread files share one clause."""
    found = list(doubts)
    files = listed(sorted({doubt.file for doubt in found if doubt.file}), 3)
    about_files = f"{files} may define pools but could not be read in full (see coverage)"
    return {doubt: about_files if doubt.file else doubt.reason for doubt in found}


GUESSED = Doubt(
    "guess",
    "`podfit init` guessed that these files are one cluster's. If they are, remove `guessed: true` from .podfit.yaml.",
)
