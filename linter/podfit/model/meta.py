"""What every object has: an identity, a place, and the things it deploys with."""

from dataclasses import dataclass, field
from typing import NamedTuple

from podfit.model.doubts import Doubt
from podfit.model.frozen import FrozenFields
from podfit.model.labels.selectors import Labels
from podfit.model.location import Ref


class ObjectId(NamedTuple):
    kind: str
    namespace: str | None
    name: str

    def __str__(self) -> str:
        return "/".join(part for part in self if part)

    @property
    def sort_key(self) -> tuple[str, str, str]:
        return (self.namespace or "", self.name, self.kind)


class Unit(NamedTuple):
    """What deploys together: a folder of plain files, an overlay or a release."""

    name: str
    rendered: bool = False
    """Rendered units that define the same object are alternatives to each other."""
    doubt: Doubt | None = None
    """Set when other values could change its objects."""
    installed_by: str = ""
    """For a release, the overlay or Terraform root that installs it. They deploy together."""


@dataclass(frozen=True, eq=False)
class Meta(FrozenFields):
    id: ObjectId
    ref: Ref
    """The object's root."""
    unit: Unit
    labels: Labels = field(default_factory=dict)
    annotations: Labels = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.id.name

    @property
    def namespace(self) -> str | None:
        return self.id.namespace

    @property
    def kind(self) -> str:
        return self.id.kind

    @property
    def name_ref(self) -> Ref:
        return self.ref.child("metadata", "name")

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"
