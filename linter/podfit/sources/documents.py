"""What every source gives: documents for the readers, and jobs for the render queue."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from podfit.model.doubts import Doubt
from podfit.model.kinds import Role, kind_of
from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.model.reporting.findings import Finding

RENDER_COMMAND = "render command"
"""The name of the unit that a cluster's own command prints."""


@dataclass(frozen=True, eq=False)
class Document:
    """One object as plain data. Any value or key in it may be `Unknown`. Aliases share subtrees: never mutate it.

    What is no Kubernetes object (a Terraform resource, a chart's values) gets an `apiVersion` under `podfit/`.
    """

    data: dict[Any, Any]
    ref: Ref
    unit: Unit
    from_chart: bool = False
    """Helm renders and installs it."""
    from_kubectl_provider: bool = False
    """Terraform's `kubectl_manifest` applies it."""

    @property
    def kind(self) -> str:
        kind = self.data.get("kind")
        return kind if isinstance(kind, str) else ""

    @property
    def api_version(self) -> str:
        version = self.data.get("apiVersion")
        return version if isinstance(version, str) else ""

    @property
    def group(self) -> str:
        """Empty for the core group."""
        return self.api_version.rpartition("/")[0]

    @property
    def role(self) -> Role:
        return kind_of(self.api_version, self.kind).role


@dataclass(frozen=True, kw_only=True)
class Job:
    """Something to render. Each subclass has a row in `renderers.queue.RENDERERS`."""

    path: str = ""
    """The absolute path of the folder or file. Empty for what is not in the repository."""
    namespace: str | None = None
    """For objects that state none."""
    doubt: Doubt | None = field(default=None, compare=False)
    """Why the result may differ from what really deploys. It becomes the unit's."""
    deployer: Document | None = field(default=None, compare=False)
    """The Flux or Argo CD object that asks for it."""
    variant: str = field(default="", compare=False)
    """The environment that it is for, where the run covers several. It is added to the unit's name."""
    installed_by: str = field(default="", compare=False)
    """The unit that installs it, in the cluster of that unit's own objects."""

    def unit_name(self, name_of: Callable[[str], str]) -> str:
        return name_of(self.path)

    @property
    def key(self) -> str:
        """The same for jobs that give the same objects, wherever they are written down."""
        return repr([type(self), *(_without_refs(getattr(self, each.name)) for each in fields(self) if each.compare)])


def _without_refs(value: object) -> object:
    if not isinstance(value, tuple):
        return value
    return [_without_refs(each) for each in value if not isinstance(each, Ref)]


@dataclass
class Loaded:
    documents: list[Document] = field(default_factory=list)
    skipped: list[Doubt] = field(default_factory=list)
    unreadable: list[Finding] = field(default_factory=list)
    """Each also has an entry in `skipped`."""
    several_clusters: list[str] = field(default_factory=list)
    """Signs, in the layout or the entry points, that this is more than one cluster."""
    reached: set[str] = field(default_factory=set)
    """Names of the files that overlays, charts, entry points and Terraform roots led to."""
    jobs: list[Job] = field(default_factory=list)
    """What it leads to, for the render queue."""
    ignored: list[Finding] = field(default_factory=list)
    """Blocks of Helm values that reach no pod."""
    used_blocks: list[Ref] = field(default_factory=list)
    """The places of those that some release does use, or may."""

    def add(self, other: "Loaded") -> None:
        self.documents += other.documents
        self.skipped += other.skipped
        self.unreadable += other.unreadable
        self.several_clusters += other.several_clusters
        self.reached |= other.reached
        self.jobs += other.jobs
        self.ignored += other.ignored
        self.used_blocks += other.used_blocks
