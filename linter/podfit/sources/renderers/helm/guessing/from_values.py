"""The workloads that a release's values show by themselves: in place of its chart's output, or beside it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from podfit.model.doubts import Doubt, other_values
from podfit.model.kinds import Role
from podfit.model.location import KeyPath
from podfit.model.meta import Unit
from podfit.sources.documents import Document, Loaded
from podfit.sources.renderers.helm.blocks import is_switched_off, leaves
from podfit.sources.renderers.helm.guessing import gitlab_runner, jupyterhub
from podfit.sources.renderers.helm.guessing.components import PLACEMENT, Component, components_in
from podfit.sources.renderers.helm.guessing.drafts import Drafter
from podfit.sources.renderers.helm.guessing.guesses import Guess
from podfit.sources.renderers.helm.values import below, merged, merged_data
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import as_yaml, at, descendants

# What a post-renderer may say, and the fields of the values that then no longer hold.
_PATCHED = {
    "replicas|Autoscaler": ("replicas", "count", "autoscaling"),
    "resources": ("resources",),
    "minAvailable|maxUnavailable": ("budget",),
    "strategy": ("strategy", "persistence"),
    "hostNetwork": ("hostNetwork",),
    "topologySpread": ("topologySpreadConstraints",),
}
_PATCHED_PLACEMENT = re.compile(r"nodeSelector|nodeName|[aA]ffinity|tolerations|runtimeClassName|\$patch")


def is_placed_by_patches(release: Release) -> bool:
    """Its values alone would then give false alarms."""
    return _PATCHED_PLACEMENT.search(_patches(release)) is not None


def _patches(release: Release) -> str:
    return as_yaml([each.data for each in release.post_renderers])


class FromValues:
    def __init__(self, release: Release, unit: Unit, layers: Sequence[Layer]) -> None:
        self._release, self._unit = release, unit
        self._values = merged(layers or [Layer({}, release.ref)])

    def guessed(self, chart: str, scope: KeyPath = ()) -> list[Document]:
        """For a chart that cannot be rendered, whose values start at `scope`."""
        return [each for component in self._components(scope) for each in self._guess(component, chart, scope)]

    def lost(
        self, chart: str, scope: KeyPath, output: Iterable[Document], defaults: Callable[[], Sequence[Layer]]
    ) -> list[Document]:
        """The pods whose values reach no workload in the output. An operator may make them, from any other kind."""
        workloads = (each for each in output if each.role is Role.WORKLOAD)
        shown = {leaf for each in workloads for leaf in leaves(each.data)}
        hidden = [each for each in self._components(scope) if not _own_leaves(each) <= shown]
        values = merged_data([*defaults(), self._values]) if hidden else {}
        running = (each for each in hidden if not is_switched_off(values, each.path))
        return [document for each in running for document in self._guess(each, chart, scope)[:1]]

    def spawned(self, switched_off: Sequence[KeyPath] = ()) -> Loaded:
        """The pods that the release's own program makes later, which no chart renders."""
        reason = f"{self._release.name} makes these pods while it runs, and may set more than its values show."
        drafter, loaded = Drafter(self._release, self._unit._replace(doubt=other_values(reason))), Loaded()
        for path, value in descendants(self._values.data):
            found: Iterable[Document | Doubt] = ()
            if gitlab_runner.is_config(path, value):
                found = gitlab_runner.job_pods(drafter, path, below(self._values, *path))
            elif jupyterhub.is_singleuser(path, value):
                found = jupyterhub.user_pods(drafter, path, below(self._values, *path[:-1]))
            is_off = any(path[: len(scope)] == scope for scope in switched_off)
            for each in found if found and not (is_off or is_switched_off(self._values.data, path)) else ():
                loaded.skipped.append(each) if isinstance(each, Doubt) else loaded.documents.append(each)
        return loaded

    def _components(self, scope: KeyPath) -> Iterator[Component]:
        if is_placed_by_patches(self._release):
            return
        patches = _patches(self._release)
        patched = {name for pattern, names in _PATCHED.items() if re.search(pattern, patches) for name in names}
        for component in components_in(self._values):
            if component.path[: len(scope)] == scope and not self._is_spawned(component.path):
                fields = {name: value for name, value in component.fields.items() if name not in patched}
                containers = [] if "resources" in patched else component.containers
                if fields or containers:
                    yield replace(component, fields=fields, containers=containers)

    def _is_spawned(self, path: KeyPath) -> bool:
        starts = (path[:depth] for depth in range(1, len(path) + 1))
        return any(jupyterhub.is_singleuser(start, at(self._values.data, *start)) for start in starts)

    def _guess(self, component: Component, chart: str, scope: KeyPath) -> list[Document]:
        name = self._release.name
        reason = f"Only the values of {name} show this. Its chart may add to them, as with a default toleration."
        drafter = Drafter(self._release, self._unit._replace(doubt=other_values(reason)))
        return list(Guess(drafter, component, chart, scope, at(self._values.data, *scope)).documents())


def _own_leaves(component: Component) -> set[tuple[str, str]]:
    stated = [component.fields[name] for name in (*PLACEMENT, "resources") if name in component.fields]
    return {leaf for each in stated for leaf in leaves(each.data)}
