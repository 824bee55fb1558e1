"""Decides what to queue: first what entry points lead to, then the overlays, charts and files that are left."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from podfit.model.doubts import other_values, unread_input
from podfit.model.reporting.wording import listed
from podfit.sources.documents import Document, Loaded
from podfit.sources.plain_files import PlainFiles
from podfit.sources.renderers.commands import RenderCommand
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.gitops.deployers import steps_of
from podfit.sources.renderers.helm.charts import claims_of
from podfit.sources.renderers.helm.local import guessed_releases, release_of
from podfit.sources.renderers.helm.uninstalled import are_values, read_uninstalled
from podfit.sources.renderers.helmfile.state import Helmfile
from podfit.sources.renderers.jobs import Directory, Overlay, Release
from podfit.sources.renderers.jsonnet.programs import Jsonnet, entry_files
from podfit.sources.renderers.kustomize.closures import closure_of
from podfit.sources.renderers.layout import Layout, folders_above
from podfit.sources.renderers.queue import RenderQueue
from podfit.sources.renderers.tree import Tree
from podfit.sources.renderers.unused import UnusedFiles, undeployed
from podfit.sources.survey import Survey, has_helmfile_name, is_deployer
from podfit.sources.unrendered import UNINSTALLED

_ENTRY_POINT = re.compile(r"^apiVersion: *(?:argoproj\.io|kustomize\.toolkit\.fluxcd\.io)/", re.MULTILINE)
_INCLUDES = re.compile(r"^(?:helmfiles|bases):", re.MULTILINE)
_GUESSED = "`podfit init` guessed these values files. If they are right, remove `guessed: true` from .podfit.yaml."


def render(plain: PlainFiles, paths: Sequence[Path], found: Survey, terraform: Loaded) -> Loaded:
    """The result lacks what `terraform` holds, but has what that leads to."""
    return _Planner(Layout(Tree(plain, paths), paths, found), found).run(terraform)


class _Planner:
    def __init__(self, layout: Layout, found: Survey) -> None:
        self.layout, self.found, self.tree, self.plain = layout, found, layout.tree, layout.tree.plain
        self.queue = RenderQueue(Context(self.tree, layout.is_fragment))
        self.unused = UnusedFiles(layout, self.queue)
        self.claimed, self.loaded = self.queue.claimed, self.queue.loaded

    def run(self, terraform: Loaded) -> Loaded:
        layout, queue = self.layout, self.queue
        whole = [file for file in layout.files if not layout.is_fragment(file)]
        queue.context.remember([*self._documents(whole), *terraform.documents])
        queue.run([*terraform.jobs, *self._render_command()], terraform.documents)
        self._run_helmfiles()
        self._run_entry_points()
        self._run_configured_charts()
        for chart in sorted(layout.charts, key=lambda chart: chart.count(os.sep)):
            templates = self.tree.files_under(os.path.join(chart, "templates"))
            if any(_ENTRY_POINT.search(self.plain.read(file).text) for file in templates):
                self._run_charts([chart])
        self._run_jsonnet()
        self._run_overlays(layout.overlays)
        self._run_overlays(layout.buildable)
        left = (file for file in layout.loose if file not in self.claimed and not self.unused.set_aside(file))
        queue.run(documents=self._documents(left))
        self._run_charts(layout.charts)
        self._account_for_files(terraform.reached)
        self.loaded.reached.update(map(self.tree.name, self.claimed))
        self.loaded.jobs.clear()
        self.found.links += queue.links
        if len(destinations := sorted(queue.destinations)) > 1 and not self.tree.cluster.paths:
            self.loaded.several_clusters.append(f"the entry points deploy to {listed(destinations, 3)}")
        return self.loaded

    def _account_for_files(self, read_by_terraform: set[str]) -> None:
        values = []
        for file in self.layout.files:
            name, left = self.tree.name(file), self.unused.account_for(file)
            if (
                any(e.reason == UNINSTALLED for e in left.skipped)
                and are_values(name)
                and name not in read_by_terraform
            ):
                values.append(file)
            else:
                self.loaded.add(left)
        self.loaded.add(read_uninstalled(self.tree, values))

    def _documents(self, files: Iterable[str]) -> list[Document]:
        return [document for file in files for document in self.plain.load(file).documents]

    def _render_command(self) -> list[RenderCommand]:
        if (stated := self.tree.cluster.render) is None:
            return []
        data: Any = stated.data
        path, sources = str(data["folder"]), tuple(self.layout.files)
        return [RenderCommand(path=path, arguments=tuple(data["command"]), ref=stated.ref, sources=sources)]

    def _run_helmfiles(self) -> None:
        """Those that may include others go first, and what they include is not run on its own."""

        def rank(file: str) -> tuple[bool, int, bool]:
            return not has_helmfile_name(file), file.count(os.sep), not _INCLUDES.search(self.plain.read(file).text)

        files = [file for file in self.found.helmfiles if not self.layout.is_fragment(file)]
        folders = {os.path.dirname(file) for file in files if has_helmfile_name(file)}
        for _, same in groupby(sorted(files, key=rank), rank):
            jobs = []
            for file in (file for file in same if file not in self.claimed):
                is_spare = not has_helmfile_name(file) and not folders.isdisjoint(folders_above(file))
                doubt = f"The helmfile beside {self.tree.name(file)} does not include it." if is_spare else ""
                jobs.append(Helmfile(path=file, doubt=other_values(doubt)))
            self.queue.run(jobs)
        self._set_aside_charts(folders - {self.tree.root})
        roots = [job for job in self.queue.jobs.values() if isinstance(job, Helmfile) and not job.is_nested]
        spare = {job.path for job in roots if not job.environment and job.doubt}
        self.found.helmfiles = {
            file: [job.environment for job in roots if job.path == file and job.environment]
            for file in {job.path: None for job in roots if job.path not in spare}
        }

    def _set_aside_charts(self, helmfile_folders: set[str]) -> None:
        """Of the charts that a helmfile keeps side by side, those that it does not install."""
        installed = {os.path.dirname(job.path) for job in self.queue.jobs.values() if isinstance(job, Release)}
        for chart in self.layout.charts:
            file = os.path.join(chart, "Chart.yaml")
            is_kept = os.path.dirname(chart) in installed and not helmfile_folders.isdisjoint(folders_above(chart))
            if is_kept and file not in self.claimed and chart not in self.layout.asked:
                self.claimed.add(file)
                self.loaded.skipped.append(
                    unread_input(self.tree.name(file), "the helmfile above it does not install it")
                )

    def _run_jsonnet(self) -> None:
        entries = [file for file in entry_files(self.tree, self.found.jsonnet) if file not in self.claimed]
        self.queue.run(Jsonnet(path=file) for file in entries)
        self.found.jsonnet = entries

    def _entry_points(self, file: str) -> list[Document]:
        return [each for each in self.plain.load(file).documents if is_deployer(each) and each.kind != "HelmRelease"]

    def _reach(self, documents: Iterable[Document]) -> set[str]:
        """The files that entry points lead to directly, going by how they are written."""
        reached: set[str] = set()
        for step in steps_of(self.queue.context, documents):
            if isinstance(step, Overlay):
                reached |= closure_of(self.tree, step).files
            elif isinstance(step, Directory):
                reached.update(step.files)
        return reached

    def _run_entry_points(self) -> None:
        """From the outside in, so that each is followed as the one above it leaves it."""
        layout, queue = self.layout, self.queue
        written = {f: found for f in layout.files if not layout.is_fragment(f) and (found := self._entry_points(f))}
        # A first look at all of them settles which repository is this one.
        self._reach(document for documents in written.values() for document in documents)
        reach = {file: self._reach(documents) for file, documents in written.items()}
        covered = {file for files in reach.values() for file in files}
        # A bootstrap deploys its own folder, and may patch the other entry points there.
        queue.run(documents=[each for file in written if file in reach[file] for each in written[file]])
        holders = [file for file in layout.loose if file in written and not layout.is_unused_patch(file)]
        holders += [file for file in layout.overlays if not written.keys().isdisjoint(layout.closure(file).files)]
        outermost = [f for f in holders if f not in covered and layout.kustomization_above(f) not in covered]
        self._run_holders(outermost)
        for file in holders:
            is_left_out = layout.kustomization_above(file) in queue.deployed
            if file not in outermost and not is_left_out and not (file in covered and queue.has_flux):
                self._run_holders([file])

    def _run_holders(self, files: Sequence[str]) -> None:
        """Kustomizations and plain files that hold entry points."""
        left = [file for file in files if file not in self.claimed and file not in self.queue.context.left_out]
        jobs = [Overlay(path=os.path.dirname(file)) for file in left if file in self.layout.inputs]
        self.queue.run(jobs, [each for f in left if f not in self.layout.inputs for each in self._entry_points(f)])

    def _run_overlays(self, kustomizations: Sequence[str]) -> None:
        jobs = []
        for file in [file for file in kustomizations if file not in self.claimed]:
            if self._is_undeployed(file):
                files = self.layout.closure(file).files
                texts = (self.plain.read(each).text for each in files - self.queue.deployed)
                self.loaded.skipped.append(undeployed(self.tree.name(file), texts))
                self.claimed |= files
            else:
                jobs.append(Overlay(path=os.path.dirname(file)))
        self.queue.run(jobs)

    def _is_undeployed(self, kustomization: str) -> bool:
        """Flux keeps its entry points in the repository. Argo CD's may be elsewhere, so only a base counts there."""
        if not self.layout.asked.isdisjoint((kustomization, os.path.dirname(kustomization))):
            return False
        return self.queue.has_flux or (bool(self.queue.deployed) and self.layout.is_in_base(kustomization))

    def _run_configured_charts(self) -> None:
        cluster = self.tree.cluster
        releases = []
        for chart, files in cluster.helm_values.items():
            is_whole = bool(cluster.paths) and all(map(self.layout.is_asked, cluster.paths))
            if is_whole or str(chart) in self.layout.charts or any(map(self.layout.is_asked, (chart, *files))):
                releases.append(release_of(self.tree, str(chart), [str(file) for file in files]))
        self.queue.run(replace(each, doubt=other_values(_GUESSED * cluster.guessed)) for each in releases if each)

    def _run_charts(self, charts: Sequence[str]) -> None:
        left = [chart for chart in charts if os.path.join(chart, "Chart.yaml") not in self.claimed]
        dependencies = {each for chart in left if len(left) > 1 for each in claims_of(self.tree, chart) - {chart}}
        self.queue.run(
            each for chart in left if chart not in dependencies for each in guessed_releases(self.tree, chart)
        )
