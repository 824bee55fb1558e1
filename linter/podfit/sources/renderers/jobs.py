"""What can be queued for rendering, and what a renderer gives back."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.model.kinds import kind_of
from podfit.model.location import NOWHERE, Ref
from podfit.model.meta import Unit
from podfit.sources import sniffing
from podfit.sources.documents import Document, Job, Loaded
from podfit.sources.remote.addresses import Address
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.manifests import documents_in
from podfit.sources.yaml.splitting import split, split_joined

IN_CLUSTER = "in-cluster"

_BUILD_FAILED = Remedy(
    "build-failed",
    "a build failed",
    "Supply what it lacks before podfit runs, or add its folder to `exclude` in .podfit.yaml if nothing deploys it.",
)
_ABOUT_POOLS = re.compile(r"node-?(?:pool|group|class)|machine-?(?:set|pool|deployment)|karpenter-(?!crd)", re.I)
_ONLY_CRDS = re.compile(r"/crds?(?:/| in )|-crds?$")


class PostBuild(NamedTuple):
    """The variables of a Flux Kustomization."""

    variables: Mapping[str, str]
    is_complete: bool
    """No Secret, and no ConfigMap that podfit cannot see, may add to them."""


@dataclass(frozen=True, kw_only=True)
class Overlay(Job):
    """A folder that kustomize builds."""

    additions: tuple[Layer, ...] = ()
    """Kustomization fields that the deployer adds."""
    post_build: PostBuild | None = None


@dataclass(frozen=True, kw_only=True)
class Directory(Job):
    """A folder whose files are applied as they are."""

    files: tuple[str, ...]
    forces_namespace: bool = False
    post_build: PostBuild | None = None


@dataclass(frozen=True, kw_only=True)
class Release(Job):
    """A Helm release. `path` is the folder or archive of a local chart."""

    name: str
    ref: Ref = field(compare=False)
    kind: str = field(default="HelmRelease", compare=False)
    """What findings call it while only its values are known."""
    installed_as: str = ""
    """The name that helm is given, where it is not `name`."""
    chart_name: str = ""
    chart_version: str = ""
    """As it is written, also where `source` is not known."""
    source: Address | None = None
    """Where a chart that is not in the repository can be downloaded."""
    values: tuple[Layer, ...] = ()
    values_files: tuple[str, ...] = ()
    """Those inside a remote or packed chart, as the deployer names them. They come before `values`."""
    ignores_missing_values_files: bool = False
    replaces_defaults: bool = False
    """The chart's own values.yaml is not used, as with Flux's `valuesFiles`."""
    post_renderers: tuple[Layer, ...] = ()
    """The fields of each kustomization that is applied to what helm writes."""
    patches_hooks: bool = True
    no_hooks: bool = False
    runs_tests: bool = False
    skips_schema: bool = False
    has_all_values: bool = False
    """Its `doubt` is only about what becomes of helm's output, or for which cluster gets it."""
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()
    uses: tuple[str, ...] = field(default=(), compare=False)
    """The absolute paths of the values files."""

    def unit_name(self, name_of: Callable[[str], str]) -> str:
        return name_of(self.path) if self.path else f"{self.ref.origin.file} ({self.name})"


@dataclass
class Rendered(Loaded):
    claims: set[str] = field(default_factory=set)
    """Absolute paths of the files that it used, which are not to be read on their own as well."""
    unbuilt: list[Document] = field(default_factory=list)
    """The objects of a failed build, as written. They are not judged, but what they deploy is."""
    given: Mapping[str, bytes] = field(default_factory=dict)
    """What its program is given beside the job and `claims`."""
    destinations: set[str] = field(default_factory=set)
    """The clusters that its files say they are for."""

    def fail(self, file: str, error: RenderError, *, pools: bool = False, namespace: str | None = None) -> None:
        remedy = error.remedy or (None if error.finding else _BUILD_FAILED)
        self.skipped.append(unread_input(file, str(error), pools, True, namespace, remedy))
        self.unreadable += [error.finding] if error.finding else []


def unseen_source(ref: Ref, what: str, reason: str, namespace: str | None, *, pools: bool = False) -> Doubt:
    if _ONLY_CRDS.search(what):
        return unread_input(ref.origin.file, f"{what} {reason}", ref=ref)
    pools = pools or _ABOUT_POOLS.search(what) is not None
    return unread_input(ref.origin.file, f"{what} {reason}", pools, objects=True, namespace=namespace, ref=ref)


def destination_of(deployer: Document | None) -> str:
    """The cluster that it deploys to; empty for the one that it is in."""
    spec = mapping_at(deployer and deployer.data, "spec")
    named = text_at(spec, "destination", "name") or text_at(spec, "destination", "server")
    if named == IN_CLUSTER or "//kubernetes.default" in named:
        return ""
    config = mapping_at(spec, "kubeConfig")
    return named or text_at(config, "secretRef", "name") or text_at(config, "configMapRef", "name")


def in_namespace(document: Document, namespace: str | None, *, force: bool = False) -> Document:
    stated = at(document.data, "metadata", "namespace")
    metadata = mapping_at(document.data, "metadata")
    is_namespaced = kind_of(document.api_version, document.kind).namespaced
    if not namespace or not metadata or not is_namespaced or (stated and not force):
        return document
    return replace(document, data={**document.data, "metadata": {**metadata, "namespace": namespace}})


def parse_output(tree: Tree, output: str, substitute: Callable[[str], str]) -> Iterator[tuple[dict[Any, Any], str]]:
    """Each object that a renderer wrote, with its text. Clusters share the data. Raises `RenderError`."""
    for part, _ in (each for document in split(output) for each in split_joined(*document)):
        if sniffing.is_bulk(part):
            continue
        try:
            text = substitute(part)
            data = tree.workspace.memo.once(("object", text), partial(compose, text))
        except ParseError as error:
            if sniffing.is_inert(part):
                continue
            raise RenderError(f"what it renders to cannot be read: {error.problem}") from None
        for loaded in (documents_in(item, NOWHERE, Unit("")) for item in list_at(data) or [data]):
            if loaded.skipped:
                raise RenderError(f"what it renders to cannot be read: {loaded.skipped[0].reason}")
            yield from ((document.data, part) for document in loaded.documents)
