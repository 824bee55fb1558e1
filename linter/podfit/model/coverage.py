"""What could not be read, and what that keeps podfit from claiming."""

from dataclasses import dataclass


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
