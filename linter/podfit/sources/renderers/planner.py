"""Decides what deploys: first what the entry points lead to, then the overlays, charts and files that are left."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from podfit.model.coverage import Skipped
from podfit.model.location import Ref
from podfit.model.settings import UsageError
from podfit.model.wording import listed
from podfit.sources import sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.files.plain import PlainFiles
from podfit.sources.files.walk import is_within
from podfit.sources.files.workspace import STDIN
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.gitops.deployers import jobs_of
from podfit.sources.renderers.helm.charts import is_part_of
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.helm_plans import chart_claims
from podfit.sources.renderers.jobs import Directory, Overlay, Release
from podfit.sources.renderers.kustomize import overlays
from podfit.sources.renderers.queue import RenderQueue
from podfit.sources.renderers.shapes import at, text_at
from podfit.sources.renderers.tree import Tree
from podfit.sources.survey import Survey, is_deployer, is_kustomization
from podfit.sources.unrendered import is_partial
from podfit.sources.yaml.positions import YamlOrigin

_UNDEPLOYED = "no Flux or Argo CD entry point deploys it"
_CLUSTER_WIDE = re.compile(r"^kind: *(?:PriorityClass|RuntimeClass)\b", re.MULTILINE)
_ENTRY_POINT = re.compile(r"^apiVersion: *(?:argoproj\.io|kustomize\.toolkit\.fluxcd\.io)/", re.MULTILINE)


def render(plain: PlainFiles, paths: Sequence[Path], found: Survey, terraform: Loaded) -> Loaded:
    """The result lacks what `terraform` holds, but has what that leads to."""
    return _Planner(plain, paths, found).run(terraform)


def _above(file: str) -> Iterable[str]:
    while (folder := os.path.dirname(file)) != file:
        yield (file := folder)


class _Planner:
    def __init__(self, plain: PlainFiles, paths: Sequence[Path], found: Survey) -> None:
        self.plain, self.found, self.tree = plain, found, Tree(plain, paths)
        self.asked = {os.path.normpath(path) for path in paths} | {STDIN}
        self.queue = RenderQueue(Context(self.tree, self._is_fragment))
        self.claimed, self.loaded = self.queue.claimed, self.queue.loaded

        around = [file for file in found.above if is_kustomization(plain, file)]
        parts = [overlays.read(self.tree, file) for file in found.kustomizations]
        self.kustomized = {os.path.dirname(file): file for file in found.kustomizations + around}
        self.patches = {
            patch: file
            for file in around + found.kustomizations
            for patch in overlays.read(self.tree, file).patch_files
        }
        self.inputs = {file for part in parts for file in (part.file, *part.inputs, *part.resources)}
        used = {folder for part in parts for folder in part.bases + part.components}
        self.buildable = [part.file for part in parts if not part.is_component]
        self.roots = [file for file in self.buildable if os.path.dirname(file) not in used]
        self.chart_folders = {
            *found.charts,
            *(os.path.dirname(file) for file in found.above if file.endswith("Chart.yaml")),
        }
        self.charts = sorted({chart for file in found.files if (chart := self._chart_of(file))})
        self.loose = [file for file in found.files if file not in self.inputs and not self._is_fragment(file)]

    def run(self, terraform: Loaded) -> Loaded:
        self.queue.context.remember(self._documents(file for file in self.found.files if not self._is_fragment(file)))
        self.queue.context.remember(terraform.documents)
        self.queue.run(terraform.jobs, terraform.documents)
        self._deploy_entry_points()
        self._deploy_configured_charts()
        for chart in sorted(self.charts, key=lambda chart: chart.count(os.sep)):
            templates = self.tree.files_under(os.path.join(chart, "templates"))
            if any(_ENTRY_POINT.search(self.plain.read(file).text) for file in templates):
                self._deploy_charts([chart])
        self._deploy_overlays(self.roots)
        self._deploy_overlays(self.buildable)
        self.queue.run(
            documents=self._documents(
                file for file in self.loose if not self._set_aside(file) and file not in self.claimed
            )
        )
        self._deploy_charts(self.charts)
        for file in self.found.files:
            self._account_for(file)
        self.loaded.reached.update(map(self.tree.name, self.claimed))
        self.loaded.jobs.clear()
        self.found.links += self.queue.links
        if len(destinations := sorted(self.queue.destinations)) > 1 and not self.tree.cluster.paths:
            self.loaded.several_clusters.append(f"the entry points deploy to {listed(destinations, 3)}")
        return self.loaded

    @property
    def _has_flux(self) -> bool:
        return any(job.deployer and job.deployer.kind == "Kustomization" for job in self.queue.jobs.values())

    @cached_property
    def _released(self) -> set[str]:
        """The charts that are rendered with more than their defaults."""
        return {job.path for job in self.queue.jobs.values() if isinstance(job, Release) and (job.deployer or job.uses)}

    def _documents(self, files: Iterable[str]) -> list[Document]:
        return [document for file in files for document in self.plain.load(file).documents]

    def _chart_of(self, file: str) -> str | None:
        charts = (folder for folder in _above(file) if folder in self.chart_folders and is_part_of(file, folder))
        return next(charts, None) if self.chart_folders else None

    def _is_fragment(self, file: str) -> bool:
        return file in self.patches or self._chart_of(file) is not None

    def _kustomization_above(self, file: str) -> str | None:
        return next((self.kustomized[each] for each in _above(file) if self.kustomized.get(each, file) != file), None)

    def _reach(self, documents: Iterable[Document]) -> set[str]:
        """The files that deployers lead to directly, going by how they are written."""
        reached: set[str] = set()
        for job in jobs_of(self.queue.context, documents):
            if isinstance(job, Overlay):
                reached |= overlays.closure_of(self.tree, job).files
            elif isinstance(job, Directory):
                reached.update(job.files)
        return reached

    def _entry_points(self, file: str) -> list[Document]:
        return [each for each in self.plain.load(file).documents if is_deployer(each) and each.kind != "HelmRelease"]

    def _deploy_entry_points(self) -> None:
        written = {
            file: found
            for file in self.found.files
            if not self._is_fragment(file) and (found := self._entry_points(file))
        }
        # A first look at all of them settles which repository is this one.
        self._reach(document for documents in written.values() for document in documents)
        reach = {file: self._reach(documents) for file, documents in written.items()}
        covered = {file for files in reach.values() for file in files}
        # A bootstrap deploys its own folder, and may patch the other entry points there.
        self.queue.run(documents=[each for file in written if file in reach[file] for each in written[file]])
        holders = [file for file in self.loose if file in written and not self._is_unused_patch(file)]
        holders += [file for file in self.roots if not written.keys().isdisjoint(self._closure(file))]
        outermost = [file for file in holders if file not in covered and self._kustomization_above(file) not in covered]
        self._deploy_holders(outermost)
        for file in holders:
            is_left_out = self._kustomization_above(file) in self.queue.deployed
            if file not in outermost and not is_left_out and not (file in covered and self._has_flux):
                self._deploy_holders([file])

    def _deploy_holders(self, files: Sequence[str]) -> None:
        unclaimed = [file for file in files if file not in self.claimed]
        jobs = [Overlay(path=os.path.dirname(file)) for file in unclaimed if file in self.inputs]
        self.queue.run(
            jobs, [each for file in unclaimed if file not in self.inputs for each in self._entry_points(file)]
        )

    def _closure(self, kustomization: str) -> set[str]:
        return overlays.closure_of(self.tree, Overlay(path=os.path.dirname(kustomization))).files

    def _deploy_overlays(self, kustomizations: Sequence[str]) -> None:
        jobs = []
        for file in [file for file in kustomizations if file not in self.claimed]:
            if self._is_undeployed(file):
                files = self._closure(file)
                self._skip_undeployed(file, files - self.queue.deployed)
                self.claimed |= files
            else:
                jobs.append(Overlay(path=os.path.dirname(file)))
        self.queue.run(jobs)

    def _is_undeployed(self, kustomization: str) -> bool:
        """Flux keeps its entry points in the repository. Argo CD's may be elsewhere, so only a base counts there."""
        if kustomization in self.asked or os.path.dirname(kustomization) in self.asked:
            return False
        return self._has_flux or (bool(self.queue.deployed) and self._is_in_base(kustomization))

    def _is_in_base(self, file: str) -> bool:
        return not {"base", "bases"}.isdisjoint(os.path.relpath(file, self.tree.root).split(os.sep))

    def _skip_undeployed(self, file: str, files: Iterable[str]) -> None:
        """Pools and classes are often applied by hand, so they may exist all the same."""
        texts = [self.plain.read(each).text for each in files]
        pools, classes = any(map(sniffing.mentions_pools, texts)), any(map(_CLUSTER_WIDE.search, texts))
        self.loaded.skipped.append(Skipped(self.tree.name(file), _UNDEPLOYED, pools, classes))

    def _release(self, chart: str, files: Sequence[str] = ()) -> Release | None:
        described = values_file(self.tree, os.path.join(chart, "Chart.yaml"))
        if at(described and described.data, "type") == "library":
            return None
        layers = [values_file(self.tree, file) for file in files]
        if None in layers:
            raise UsageError(f"{self.tree.name(files[layers.index(None)])} cannot be read as values for a chart")
        name = self.tree.name(chart)
        return Release(
            name=text_at(described and described.data, "name") or os.path.basename(chart),
            ref=described.ref if described else Ref(YamlOrigin(f"{name}/Chart.yaml", "")),
            path=chart,
            values=tuple(filter(None, layers)),
            provisional=""
            if files
            else f"{name} was rendered with its defaults; name its values files in .podfit.yaml.",
            uses=tuple(files),
        )

    def _deploy_configured_charts(self) -> None:
        cluster = self.tree.cluster
        releases = []
        for chart, files in cluster.helm_values.items():
            is_whole = bool(cluster.paths) and all(map(self._is_asked, cluster.paths))
            if is_whole or str(chart) in self.charts or any(map(self._is_asked, (chart, *files))):
                releases.append(self._release(str(chart), [str(file) for file in files]))
        self.queue.run(filter(None, releases))

    def _is_asked(self, path: Path) -> bool:
        return any(is_within(str(path), asked) for asked in self.asked)

    def _deploy_charts(self, charts: Sequence[str]) -> None:
        left = (self._release(chart) for chart in charts if os.path.join(chart, "Chart.yaml") not in self.claimed)
        releases = list(filter(None, left))
        inner = {
            os.path.dirname(file)
            for release in (releases if len(releases) > 1 else ())
            for file in chart_claims(self.tree, release)
            if file.endswith("Chart.yaml") and os.path.dirname(file) != release.path
        }
        self.queue.run(release for release in releases if release.path not in inner)

    @cached_property
    def _all_patches(self) -> set[str]:
        """Of the whole repository, for a run that covers only part of it."""
        files = () if self.tree.root in self.asked else self.tree.files_under(self.tree.root)
        return {
            each
            for file in files
            if is_kustomization(self.plain, file)
            for each in overlays.read(self.tree, file).patch_files
        }

    def _is_unused_patch(self, file: str) -> bool:
        documents = self.plain.load(file).documents
        if file == STDIN or not any(map(is_partial, documents)):
            return False
        is_called_one = "patch" in re.split(r"es\b|[^a-z]", os.sep.join(file.lower().split(os.sep)[-2:]))
        has_directive = any("$patch" in document.data for document in documents)
        if is_called_one or has_directive or self._kustomization_above(file):
            return True
        return is_within(file, self.tree.root) and file in self._all_patches

    def _set_aside(self, file: str) -> Skipped | None:
        """Why a file that nothing uses is not to be judged as it stands."""
        name, documents = self.tree.name(file), self.plain.load(file).documents
        if self._is_unused_patch(file):
            return Skipped(name, "not a whole object, so taken for a Kustomize patch")
        is_left_out = self._kustomization_above(file) in self.queue.deployed
        is_left_out = is_left_out or (self._has_flux and self._is_in_base(file))
        if not documents or not is_left_out or file in self.asked:
            return None
        # Node lists and the files of eksctl and its like are never applied, so no kustomization lists them.
        text = self.plain.read(file).text
        if sniffing.mentions_pools(text) and not any(each.group.startswith("karpenter") for each in documents):
            return None
        return Skipped(name, _UNDEPLOYED, sniffing.mentions_pools(text), bool(_CLUSTER_WIDE.search(text)))

    def _account_for(self, file: str) -> None:
        name = self.tree.name(file)
        if self._chart_of(file):
            return
        if file in self.claimed or file in self.inputs:
            self.loaded.unreadable += self.plain.load(file).unreadable
            self.loaded.skipped += self.plain.load(file).skipped if self.plain.load(file).unreadable else ()
            if file not in self.claimed and self.kustomized.get(os.path.dirname(file)) == file:
                self.loaded.skipped.append(Skipped(name, "a Kustomize component that no overlay here uses"))
        elif file in self.patches:
            folder = self.tree.name(os.path.dirname(self.patches[file]))
            self.loaded.skipped.append(Skipped(name, f"a Kustomize patch; check its overlay, {folder}"))
        elif skipped := self._set_aside(file):
            self.loaded.skipped += [] if sniffing.is_inert(self.plain.read(file).text) else [skipped]
        elif not self._is_spare_values(file):
            self.loaded.add(self.plain.load(file))

    def _is_spare_values(self, file: str) -> bool:
        """Beside a chart that this cluster renders with other values, so meant for another cluster."""
        loaded = self.plain.load(file)
        return not (loaded.documents or loaded.unreadable or self._released.isdisjoint(_above(file)))
