"""What was read and what could not be, and what that keeps podfit from claiming."""

from dataclasses import dataclass, field

from podfit.model.location import NOWHERE, Ref, Span, ref_at
from podfit.model.reporting.bare_urls import with_bare_urls


@dataclass(frozen=True)
class Remedy:
    """Why input went unchecked, where the user can mend it. Files with the same `key` share one finding."""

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
class Skipped:
    file: str
    reason: str
    hides_pools: bool = False
    """It may define pools, which makes the inventory partial."""
    hides_workloads: bool = False
    """It may define workloads or other objects, which withholds claims that something is absent."""
    namespace: str | None = None
    """Where what it hides would go, if that is known."""
    remedy: Remedy | None = None
    ref: Ref = field(default=NOWHERE, compare=False, repr=False)
    """The line that names what was skipped, if there is one."""
    unit: str = ""
    """For a release whose chart is not rendered, the name of its `Unit`."""
    inputs: str = ""
    """Where a program failed, a digest of all that it would have read."""

    def __post_init__(self) -> None:
        """A reason quotes the files and the renderers, and goes to every report, export and cache."""
        object.__setattr__(self, "reason", with_bare_urls(self.reason))

    @property
    def at(self) -> Ref:
        return ref_at(Span(self.file)) if self.ref is NOWHERE else self.ref


@dataclass(frozen=True)
class ClusterSummary:
    """What was read for one cluster."""

    name: str
    pools: int
    workloads: int
    first_pool: Ref | None
    first_workload: Ref | None
    skipped: tuple[Skipped, ...]
    gaps: tuple[str, ...]
    """Why there may be more pools."""
    reached: frozenset[str]
    """The files that its entry points led to."""
    hints: tuple[str, ...]
    in_part: bool
    """The run reads only some of the paths that are configured for it."""
    is_empty: bool
