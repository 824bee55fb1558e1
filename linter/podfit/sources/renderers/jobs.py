"""The things that can be asked to deploy, and the form in which each is carried out."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from podfit.model.coverage import Skipped
from podfit.model.findings import Finding
from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.sources import sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.process import Command
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at
from podfit.sources.renderers.tree import BuildError, RenderError
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.splitting import split

IN_CLUSTER = "in-cluster"

_ABOUT_POOLS = re.compile(r"node-?(?:pool|group|class)|machine-?(?:set|pool|deployment)|karpenter-(?!crd)", re.I)
_ONLY_CRDS = re.compile(r"/crds?(?:/| in )|-crds?$")
_CLUSTER_SCOPED = frozenset(
    """Namespace Node PriorityClass RuntimeClass StorageClass PersistentVolume NodePool Provisioner NodeClass
    EC2NodeClass AKSNodeClass AWSNodeTemplate ComputeClass ClusterConfig ClusterRole ClusterRoleBinding""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Folder:
    """An overlay, or a folder of plain files."""

    path: str
    files: tuple[str, ...] | None = None
    """For plain files, which. None is an overlay."""
    additions: tuple[Layer, ...] = ()
    """Kustomization fields that the deployer adds."""
    namespace: str | None = None
    """For objects that state none."""
    forces_namespace: bool = False
    variables: Mapping[str, str] | None = None
    """None where nothing is substituted."""
    variables_from: tuple[str, ...] = ()
    """Names of ConfigMaps. An empty one stands for a source that cannot be known."""
    deployer: Document | None = None


@dataclass(frozen=True)
class Release:
    name: str
    ref: Ref
    kind: str = "HelmRelease"
    namespace: str | None = None
    chart: str | None = None
    """The folder of a local chart."""
    chart_name: str = ""
    download: tuple[str, ...] = ()
    """Helm's arguments for a remote chart, ending with the chart itself."""
    values: tuple[Layer, ...] = ()
    post_renderers: tuple[Layer, ...] = ()
    """The fields of each kustomization that is applied to what helm writes."""
    provisional: str = ""
    uses: tuple[str, ...] = ()
    """The values files."""
    deployer: Document | None = None

    @staticmethod
    def address(repository: str, chart: str, version: str) -> tuple[str, ...]:
        """The value for `download`."""
        pinned = (f"--version={version}",) if version else ()
        if repository.startswith(("http://", "https://")):
            return (*pinned, f"--repo={repository}", chart)
        registry = repository.removeprefix("oci://")
        return (*pinned, f"oci://{registry}/{chart}".rstrip("/")) if registry and "://" not in registry else ()


@dataclass
class Plan:
    """One job, ready to run."""

    name: str
    file: str
    """What coverage lists if it fails."""
    claims: set[str] = field(default_factory=set)
    """Files that are not to be read on their own as well."""
    command: Command | None = None
    second_try: Callable[[], Command] | None = None
    """A slower command, without podfit's shortcuts, which has the last word if the first is refused."""
    afterwards: Callable[[str], Command] | None = None
    """A second command, made from the first one's output. Its own output takes that one's place."""
    finish: Callable[[str, Unit, Callable[[str], str]], Loaded] = lambda output, unit, substitute: Loaded()
    """Takes the command's output, and a function that fills in variables."""
    problem: RenderError | None = None
    blame: Callable[[BuildError], Finding | None] = lambda error: None
    """The finding for a renderer's refusal, if the repository is at fault."""
    fallback: Callable[[], Loaded] = Loaded
    """What can still be said if it fails."""
    provisional: str = ""
    hides_pools: bool = False
    skipped: list[Skipped] = field(default_factory=list)
    releases: list[Release] = field(default_factory=list)


def out_of_sight(ref: Ref, what: str, reason: str, namespace: str | None, *, pools: bool = False) -> Skipped:
    if _ONLY_CRDS.search(what):
        return Skipped(ref.origin.file, f"{what} {reason}")
    hides_pools = pools or _ABOUT_POOLS.search(what) is not None
    return Skipped(ref.origin.file, f"{what} {reason}", hides_pools, hides_workloads=True, namespace=namespace)


def destination_of(deployer: Document | None) -> str:
    """The cluster that it deploys to; empty for the one that it is in."""
    spec = mapping_at(deployer and deployer.data, "spec")
    named = text_at(spec, "destination", "name") or text_at(spec, "destination", "server")
    if named == IN_CLUSTER or "//kubernetes.default" in named:
        return ""
    return named or text_at(spec, "kubeConfig", "secretRef", "name")


def in_namespace(document: Document, namespace: str | None, *, force: bool = False) -> Document:
    stated = at(document.data, "metadata", "namespace")
    metadata = mapping_at(document.data, "metadata")
    if not namespace or not metadata or document.kind in _CLUSTER_SCOPED or (stated and not force):
        return document
    return replace(document, data={**document.data, "metadata": {**metadata, "namespace": namespace}})


def parse_output(output: str, substitute: Callable[[str], str]) -> Iterator[tuple[dict[Any, Any], str]]:
    """Each object that a renderer wrote, with its text. Raises `RenderError`."""
    for part, _ in split(output):
        if sniffing.is_bulk(part):
            continue
        try:
            data = compose(substitute(part))
        except ParseError as error:
            if sniffing.is_inert(part):
                continue
            raise RenderError(f"what it renders to cannot be read: {error.problem}") from None
        for item in list_at(data, "items") if at(data, "kind") == "List" else [data]:
            if isinstance(item, dict) and item.get("kind") and item.get("apiVersion"):
                yield item, part
