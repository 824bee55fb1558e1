"""Carries out jobs in waves, following the Flux and Argo CD objects that each wave yields."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from threading import Event, Lock

from podfit.model.coverage import Skipped
from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.sources import placeholders
from podfit.sources.documents import Document, Loaded
from podfit.sources.files.ignores import exclusions, is_ignored
from podfit.sources.limits import MAX_DEPLOYMENTS
from podfit.sources.renderers import process
from podfit.sources.renderers.faults import RepositoryError
from podfit.sources.renderers.gitops import appsets, argo, flux
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.helm.charts import plan_release
from podfit.sources.renderers.jobs import IN_CLUSTER, Folder, Plan, Release, destination_of, in_namespace
from podfit.sources.renderers.kustomize.overlays import Overlays, plan_plain
from podfit.sources.renderers.shapes import written_at
from podfit.sources.renderers.tree import BuildError, RenderError
from podfit.sources.survey import Link, is_deployer

Job = Folder | Release

_MOST_WAVES = 20
_MOST_RENDERERS = 8


class RenderQueue:
    def __init__(self, context: Context, overlays: Overlays) -> None:
        self.context, self.tree, self.overlays = context, context.tree, overlays
        self.loaded = Loaded()
        self.claimed: set[str] = set()
        self.deployed: set[str] = set()
        """The claimed files that an entry point leads to."""
        self.released: set[str] = set()
        """The charts that are rendered with more than their defaults."""
        self.links: list[Link] = []
        self.destinations: set[str] = set()
        self.has_flux = False
        self._done: set[str] = set()
        self._outputs: dict[object, str | RenderError] = {}
        self._locks: dict[object, Lock] = {}
        self._names: Counter[str] = Counter()

    def jobs_of(self, documents: Iterable[Document]) -> Iterator[Job | Skipped]:
        deployers: list[Document] = []
        for document in filter(is_deployer, documents):
            is_set = document.kind == "ApplicationSet"
            deployers += appsets.applications(self.context, document) if is_set else [document]
        for document in deployers:
            is_argo = document.kind == "Application"
            for repository, path in argo.paths(document) if is_argo else flux.paths(self.context, document):
                self.context.note_path(repository, path)
        for document in deployers:
            if document.kind == "Application":
                yield from argo.application_jobs(self.context, document)
            elif document.kind == "Kustomization":
                yield from flux.kustomization_jobs(self.context, document)
            else:
                yield flux.release_of(self.context, document)

    def deploy(self, jobs: Iterable[Job] = (), documents: Iterable[Document] = ()) -> None:
        """Runs `jobs`, and those of the deployers in `documents`, and all that they lead to."""
        wave: list[Job | Skipped] = list(jobs)
        found = list(filter(is_deployer, documents))
        releases: list[Document] = []
        for _ in range(_MOST_WAVES):
            # Releases wait, since the ConfigMaps that hold their values can come from any folder.
            releases += (document for document in found if document.kind == "HelmRelease")
            wave += self.jobs_of(document for document in found if document.kind != "HelmRelease")
            if not wave:
                wave, releases = list(self.jobs_of(releases)), []
            if not wave:
                return
            found, wave = self._run_wave(wave), []
        for document in found + releases:
            reason = f"entry points lead to others more than {_MOST_WAVES} levels deep"
            self.loaded.skipped.append(Skipped(document.ref.origin.file, reason, True, True))

    def _run_wave(self, wave: Sequence[Job | Skipped]) -> list[Document]:
        planned: list[tuple[Job, Plan]] = []
        for job in wave:
            if isinstance(job, Skipped):
                self.loaded.skipped.append(job)
            elif self._admit(job):
                planned.append((job, self._plan(job)))
        planned += [(release, self._plan(release)) for _, plan in list(planned) for release in plan.releases]
        outputs = self._render([plan for _, plan in planned])
        results = list(zip(planned, outputs, strict=True))
        # Those that take variables from ConfigMaps come after those that may define them.
        results.sort(key=lambda result: isinstance(result[0][0], Folder) and bool(result[0][0].variables_from))
        return [
            each for (job, plan), output in results for each in self._finish(job, plan, output) if is_deployer(each)
        ]

    def _admit(self, job: Job) -> bool:
        ref: Ref | None
        if isinstance(job, Release):
            ref, key = job.ref, repr((job.name, job.namespace, job.chart, job.chart_name))
            key += repr([(layer.data, layer.prefix) for layer in (*job.values, *job.post_renderers)])
            folder = job.chart
        else:
            ref, folder = job.deployer.ref if job.deployer else None, job.path
            near = os.path.dirname(ref.origin.file) if ref and job.variables_from else ""
            key = repr((job.path, job.files, [layer.data for layer in job.additions], job.namespace))
            key += repr((job.variables, job.variables_from, near))
        if job.deployer:
            if folder and is_ignored(folder + os.sep, exclusions(self.tree.workspace)):
                return False
            file, destination = job.deployer.ref.origin.file, destination_of(job.deployer)
            self.destinations.add(destination or IN_CLUSTER)
            self.links += [Link(file, self.tree.name(folder), destination)] if folder else []
        if key in self._done:
            return False
        self._done.add(key)
        if len(self._done) > MAX_DEPLOYMENTS and ref:
            reason = f"the entry points lead to more than {MAX_DEPLOYMENTS:,} overlays and releases"
            self.loaded.skipped.append(Skipped(ref.origin.file, reason, True, True))
            return False
        return True

    def _plan(self, job: Job) -> Plan:
        if isinstance(job, Release):
            plan = plan_release(self.tree, job)
            self.released.update([job.chart] if job.chart and (job.deployer or job.uses) else ())
        else:
            plan = self.overlays.plan(job) if job.files is None else plan_plain(self.tree, job)
            if job.deployer:
                self.deployed |= plan.claims
                self.has_flux |= job.deployer.kind == "Kustomization"
                plan.provisional = plan.provisional or job.deployer.unit.provisional
        self.claimed |= plan.claims
        return plan

    def _render(self, plans: Sequence[Plan]) -> list[str | RenderError]:
        stop = Event()

        def output(plan: Plan) -> str | RenderError:
            if plan.problem or not plan.command:
                return plan.problem or ""
            text = self._run(plan.command, stop)
            if isinstance(text, BuildError) and plan.second_try:
                text = self._run(plan.second_try(), stop)
            try:
                return self._run(plan.afterwards(text), stop) if plan.afterwards and isinstance(text, str) else text
            except RenderError as error:
                return error

        if not any(plan.command for plan in plans):
            return list(map(output, plans))
        # Even one goes to a thread: in this one, a signal between starting a renderer and watching it would orphan it.
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_RENDERERS)) as pool:
            try:
                return list(pool.map(output, plans))
            finally:
                stop.set()
                pool.shutdown(cancel_futures=True)

    def _run(self, command: process.Command, stop: Event) -> str | RenderError:
        """Once for each command: many clusters deploy one overlay, and differ only in their variables."""
        key = command.renderer, command.arguments, tuple(command.files.items())
        with self._locks.setdefault(key, Lock()):
            if key not in self._outputs:
                try:
                    self._outputs[key] = process.run(self.tree.workspace, command, stop)
                except RenderError as error:
                    self._outputs[key] = error
        return self._outputs[key]

    def _finish(self, job: Job, plan: Plan, output: str | RenderError) -> list[Document]:
        """Returns the documents to follow."""
        self.loaded.skipped += plan.skipped
        try:
            if isinstance(output, RenderError):
                raise output
            unit = Unit(self._unit_name(job, plan), rendered=True, provisional=plan.provisional)
            if isinstance(job, Folder):
                result = plan.finish(output, unit, flux.substitution(self.context, job))
                result.documents = [
                    in_namespace(each, job.namespace, force=job.forces_namespace and job.files is not None)
                    for each in result.documents
                ]
            else:
                result = plan.finish(
                    output, unit, lambda text: placeholders.substitute(text, self.tree.cluster.variables)
                )
        except RenderError as error:
            namespace = job.namespace if isinstance(job, Release) or job.forces_namespace else None
            self.loaded.skipped.append(Skipped(plan.file, str(error), plan.hides_pools, True, namespace))
            if isinstance(error, RepositoryError):
                self.loaded.unreadable.append(error.finding)
            elif isinstance(error, BuildError) and (finding := plan.blame(error)):
                self.loaded.unreadable.append(finding)
            self.loaded.add(plan.fallback())
            return self._written_deployers(job, plan)
        self.context.remember(result.documents)
        if isinstance(job, Folder) and not job.deployer:
            # An overlay that holds its own entry point counts as that deploys it, with its variables filled in.
            own = [each for each in result.documents if flux.deploys_with_variables(self.context, each, job.path)]
            if own:
                self._names[plan.name] -= 1
                return own
        self.loaded.add(result)
        return result.documents

    def _written_deployers(self, job: Job, plan: Plan) -> list[Document]:
        """Of an overlay that was not built, so that what it leads to is not taken for unused."""
        if isinstance(job, Release):
            return []
        files = self.overlays.closure(job).resources if job.files is None else job.files
        documents = (document for file in files for document in self.tree.plain.load(file).documents)
        unit = Unit(plan.name, True, f"{plan.name} was not built, so its patches to this entry point are not applied.")
        return [replace(document, unit=unit) for document in documents if document.kind != "HelmRelease"]

    def _unit_name(self, job: Job, plan: Plan) -> str:
        """The path, and for a folder that is deployed in several ways, who deploys it."""
        name = plan.name
        if self._names[name]:
            deployer = job.deployer.data if isinstance(job, Folder) and job.deployer else None
            name += f" ({job.name if isinstance(job, Release) else written_at(deployer, 'metadata', 'name')})"
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} #{self._names[name]}"
