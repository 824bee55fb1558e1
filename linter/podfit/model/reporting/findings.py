"""What readers and rules find. The engine gives each a rule, a level and a place."""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Literal, NamedTuple

from podfit.model.doubts import Doubt, Kind
from podfit.model.location import Ref
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.reporting.bare_urls import with_bare_urls


class Severity(IntEnum):
    OFF = 0
    NOTE = 1
    WARNING = 2
    ERROR = 3

    def __str__(self) -> str:
        return self.name.lower()


class Related(NamedTuple):
    """The other side of a finding."""

    ref: Ref
    message: str


@dataclass(frozen=True)
class Edit:
    """`set` gives the field a value, making any parents; `rename` changes its key; `append` adds to its list."""

    action: Literal["set", "rename", "append"]
    ref: Ref
    value: object


@dataclass(frozen=True)
class Fix:
    description: str
    edits: tuple[Edit, ...]
    safe: bool = False
    """Plainly right, so `--fix` applies it. The others need `--unsafe-fixes`."""

    @property
    def is_on_offer(self) -> bool:
        """False where no plain file holds the field, so that `--fix` would only decline."""
        return all(edit.ref.origin.literal(edit.ref.path) for edit in self.edits)


@dataclass(frozen=True)
class Finding:
    message: str
    """One sentence that stands alone and names the object."""
    at: Ref
    """The field to edit."""
    subject: Meta | None = None
    label: str = ""
    """A few words to print under `at`."""
    related: tuple[Related, ...] = ()
    evidence: tuple[str, ...] = ()
    """The sums and the blockers, a line each."""
    advice: str = ""
    """How to mend it. Lines after the first are YAML to paste."""
    fix: Fix | None = None
    doubts: tuple[Doubt, ...] = ()
    level: Severity | None = None
    """For a milder or graver case than the rule's default."""
    key: str = ""
    """Tells apart several findings of one rule on one object: a container, a pool, a field. Never a line."""
    cause: tuple[str, Meta] | None = None
    """The rule and subject of the finding that this one follows from."""
    owner: str = ""
    """Who to ask about a policy."""
    harms: tuple[Meta, ...] = ()
    """The workloads that it hurts, where they are neither its subject nor the pods that a budget selects."""
    level_if_unset: Severity | None = None
    """Its level, unless the configuration gives the rule one."""
    level_if_caused: Severity | None = None
    """Its level under `--base`, where the change brings it about. Its subject, if any, must be in the base too."""
    lost_pool: Pool | None = None
    """Under `--base`, the pool of the base whose removal is the cause."""
    explains: Kind | None = None
    """It only says why doubts of this kind lowered other findings, so it is shown with those or not at all."""

    def __post_init__(self) -> None:
        """Any of its texts may quote a URL from the files."""
        bare = partial(with_bare_urls, keep_links=True)
        for name in ("message", "label", "advice"):
            object.__setattr__(self, name, bare(getattr(self, name)))
        object.__setattr__(self, "evidence", tuple(map(bare, self.evidence)))
        if (related := tuple(Related(ref, bare(text)) for ref, text in self.related)) != self.related:
            object.__setattr__(self, "related", related)
