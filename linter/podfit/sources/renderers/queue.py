"""Runs jobs, and the jobs that their results lead to, until none is left."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from podfit.model.doubts import Doubt, unread_input
from podfit.model.meta import Unit
from podfit.sources.documents import Document, Job, Loaded
from podfit.sources.files.ignores import exclusions, is_ignored
from podfit.sources.inputs import with_inputs, with_named_files
from podfit.sources.limits import MAX_DEPLOYMENTS
from podfit.sources.renderers import commands, directories
from podfit.sources.renderers.commands import RenderCommand
from podfit.sources.renderers.gitops import flux
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.gitops.deployers import keep_applied, steps_of, turn_of
from podfit.sources.renderers.helm import charts
from podfit.sources.renderers.helmfile import environments
from podfit.sources.renderers.helmfile.state import Helmfile
from podfit.sources.renderers.jobs import IN_CLUSTER, Directory, Overlay, Release, Rendered, destination_of
from podfit.sources.renderers.jsonnet import programs
from podfit.sources.renderers.jsonnet.programs import Jsonnet
from podfit.sources.renderers.kustomize import overlays
from podfit.sources.renderers.process import results_of
from podfit.sources.renderers.shapes import written_at
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.survey import Link, is_deployer

Renderer = Callable[[Tree, Any, Unit], Rendered]
"""Takes a job, and the unit for its documents. It runs in a thread of its own, and may raise `RenderError`."""

RENDERERS: Mapping[type[Job], Renderer] = {
    Directory: directories.render,
    Helmfile: environments.render,
    Jsonnet: programs.render,
    RenderCommand: commands.render,
    Overlay: overlays.render,
    Release: charts.render,
}

_MOST_WAVES = 50
_MOST_THREADS = 8


class RenderQueue:
    def __init__(self, context: Context) -> None:
        self.context, self.tree = context, context.tree
        self.loaded = Loaded()
        self.jobs = self.tree.jobs
        """All that have run, by key."""
        self.claimed: set[str] = set()
        self.deployed: set[str] = set()
        """The claimed files that a Flux Kustomization or an Application leads to."""
        self.links: list[Link] = []
        self.destinations: set[str] = set()
        self.has_flux = False
        """A Flux Kustomization has led into the repository."""
        self._unit_names: Counter[str] = Counter()

    def run(self, jobs: Iterable[Job] = (), documents: Iterable[Document] = ()) -> None:
        """Runs `jobs`, those of the Flux and Argo CD objects in `documents`, and all that they lead to."""
        wave, waiting = list(jobs), list(filter(is_deployer, documents))
        for _ in range(_MOST_WAVES):
            if not (wave or waiting):
                return
            turns = {deployer: turn_of(self.context, deployer) for deployer in waiting}
            turn = 0 if wave else min(turns.values())
            waiting = [deployer for deployer in turns if turns[deployer] != turn]
            for step in steps_of(self.context, (deployer for deployer in turns if turns[deployer] == turn)):
                if isinstance(step, Job):
                    wave.append(step)
                elif isinstance(step, Doubt):
                    self.loaded.skipped.append(step)
                else:
                    self.loaded.unreadable.append(step)
            results = self._run_wave(list(filter(self._admit, wave)))
            wave = [job for rendered in results for job in rendered.jobs]
            waiting += (each for result in results for each in result.documents + result.unbuilt if is_deployer(each))
        reason = "entry points lead to other entry points without end"
        files = [*(deployer.ref.origin.file for deployer in waiting), *map(self._file_of, wave)]
        self.loaded.skipped += (unread_input(file, reason, True, True) for file in files)

    def _file_of(self, job: Job) -> str:
        """The file that asks for it."""
        if job.deployer:
            return job.deployer.ref.origin.file
        return job.ref.origin.file if isinstance(job, Release) else self.tree.name(job.path)

    def _admit(self, job: Job) -> bool:
        if job.deployer:
            if job.path and is_ignored(job.path + os.sep, exclusions(self.tree.workspace)):
                return False
            destination = destination_of(job.deployer)
            self.destinations.add(destination or IN_CLUSTER)
            self.links += [Link(self._file_of(job), self.tree.name(job.path), destination)] if job.path else []
        if len(self.jobs) >= MAX_DEPLOYMENTS:
            reason = f"the entry points lead to more than {MAX_DEPLOYMENTS:,} overlays and releases"
            self.loaded.skipped.append(unread_input(self._file_of(job), reason, True, True))
            return False
        return self.jobs.setdefault(job.key, job) is job

    def _run_wave(self, jobs: Sequence[Job]) -> list[Rendered]:
        units = [self._unit(job) for job in jobs]
        # Even one goes to a thread: in this one, a signal between starting a program and watching it would orphan it.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            try:
                results = results_of([pool.submit(self._render, *each) for each in zip(jobs, units, strict=True)])
            except BaseException:
                self.tree.stop.set()
                pool.shutdown(cancel_futures=True)
                raise
        keep_applied(list(zip(jobs, results, strict=True)))
        for job, unit, rendered in zip(jobs, units, results, strict=True):
            self._take(job, unit, rendered)
        return results

    def _render(self, job: Job, unit: Unit) -> Rendered:
        try:
            return RENDERERS[type(job)](self.tree, job, unit)
        except RenderError as error:
            rendered = Rendered(claims={job.path})
            rendered.fail(self.tree.name(job.path) if job.path else self._file_of(job), error)
            return rendered

    def _take(self, job: Job, unit: Unit, rendered: Rendered) -> None:
        rendered.skipped = with_inputs(self.tree.workspace, rendered.skipped, lambda: self._inputs(job, rendered))
        self.context.remember(rendered.documents)
        self.claimed |= rendered.claims
        self.destinations |= rendered.destinations
        if job.deployer and not isinstance(job, Release):
            self.deployed |= rendered.claims
            self.has_flux |= job.deployer.kind == "Kustomization"
        if isinstance(job, Overlay) and not job.deployer:
            # Flux will build this overlay again and fill in its variables. Only that build counts.
            own = [each for each in rendered.documents if flux.deploys_with_variables(self.context, each, job.path)]
            if own:
                rendered.documents, rendered.unbuilt = [], own
                self._unit_names[unit.name] -= 1
        self.loaded.add(rendered)

    def _inputs(self, job: Job, rendered: Rendered) -> tuple[set[str], object]:
        files = {*rendered.claims, *(job.sources if isinstance(job, RenderCommand) else ())}
        if isinstance(job, Helmfile):
            files = with_named_files(self.tree.workspace, files)
        return files, (job.key, rendered.given, dict(self.tree.cluster.variables))

    def _unit(self, job: Job) -> Unit:
        """Named by its path, and where that is deployed in several ways, also by what deploys it."""
        name = job.unit_name(self.tree.name) + (f" ({job.variant})" if job.variant else "")
        if self._unit_names[name]:
            deployer = written_at(job.deployer and job.deployer.data, "metadata", "name")
            name += f" ({job.name if isinstance(job, Release) else deployer})"
        self._unit_names[name] += 1
        name += f" #{self._unit_names[name]}" if self._unit_names[name] > 1 else ""
        doubt = job.doubt or (job.deployer.unit.doubt if job.deployer else None)
        return Unit(name, True, doubt, _installer_of(job))


def _installer_of(job: Job) -> str:
    """Argo CD's Applications have none: one overlay often holds those of several clusters."""
    deployer = job.deployer
    if deployer and deployer.kind == "HelmRelease" and deployer.unit.rendered and not destination_of(deployer):
        return deployer.unit.name
    return job.installed_by
