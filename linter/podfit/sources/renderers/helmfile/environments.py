"""Renders a helmfile in the cluster's environment, or in each of them."""

from collections.abc import Iterator
from dataclasses import replace

from podfit.model.doubts import Remedy, other_values
from podfit.model.meta import Unit
from podfit.model.reporting.wording import listed
from podfit.sources.cluster_folders import canonical
from podfit.sources.files import disk
from podfit.sources.renderers.helmfile import releases
from podfit.sources.renderers.helmfile.state import DEFAULT, Helmfile, State, is_lenient_handler
from podfit.sources.renderers.jobs import Rendered, unseen_source
from podfit.sources.renderers.layers import entries
from podfit.sources.renderers.shapes import at, list_at, written_at
from podfit.sources.renderers.tree import RenderError, Tree

_ADVICE = "Name this cluster's under helmfileEnvironment in .podfit.yaml."


def render(tree: Tree, job: Helmfile, unit: Unit) -> Rendered:
    rendered = Rendered()
    state = State(tree, job, rendered)
    try:
        state.load()
        if not job.environment:
            return _choose_environments(state)
    except RenderError as error:
        # What was skipped on the way may be the cause.
        rendered.fail(tree.name(job.path), error)
        return rendered
    # helmfile passes over a nested file that lacks the environment, unless it has none and is given values.
    is_known = job.environment in (DEFAULT, *state.environments) or (job.overrides and not state.environments)
    if is_known or not job.is_nested:
        rendered.jobs += (*_nested(state), *releases.jobs(state))
    return rendered


def _choose_environments(state: State) -> Rendered:
    cluster, name = state.tree.cluster, state.tree.name(state.job.path)
    names = [each for each in state.environments if _is_usable(state, each)] or list(state.environments) or [DEFAULT]
    if cluster.helmfile_environment and any(each != DEFAULT for each in state.environments):
        names = [cluster.helmfile_environment]
        if names[0] not in (DEFAULT, *state.environments):
            problem = f"{name} has no environment {names[0]}, only {listed(state.environments, 10)}"
            raise RenderError(problem, remedy=Remedy(f"helmfile-environment {name}", problem, _ADVICE))
    elif cluster.helmfile_environment and state.environments:
        names = [DEFAULT]
    elif cluster.paths:
        names = [each for each in names if canonical(each) == canonical(cluster.name)] or names
    rendered, job = Rendered(claims={state.job.path}), state.job
    if len(names) > 1 and cluster.paths:
        job = replace(job, doubt=other_values(f"{name} has the environments {listed(names, 5)}. {_ADVICE}"))
    elif len(names) > 1:
        rendered.several_clusters.append(f"{name} has the environments {listed(names, 3)}")
    rendered.jobs += (replace(job, environment=each, variant=each if len(names) > 1 else "") for each in names)
    return rendered


def _is_usable(state: State, name: str) -> bool:
    """Its values files exist. A `default` without any is there only to be refused."""
    stated = state.environments[name]
    values = [entry.data for each in stated for entry in entries(each, "values")]
    is_lenient = any(is_lenient_handler(at(each.data, "missingFileHandler")) for each in stated)
    files = [each for each in values if isinstance(each, str) and "://" not in each]
    return bool(values or name != DEFAULT) and (is_lenient or not files or any(map(state.files, files)))


def _nested(state: State) -> Iterator[Helmfile]:
    for entry in state.listed("helmfiles"):
        pattern = written_at(entry.data) or written_at(entry.data, "path")
        paths = [
            file
            for path in state.files(pattern)
            for file in (state.tree.matching(path, "*.y*ml*") if disk.isdir(path) else [path])
        ]
        if not paths:
            state.rendered.skipped.append(unseen_source(entry.ref, f"helmfile {pattern}", "is remote or missing", None))
        job = replace(
            state.job,
            is_nested=True,
            overrides=tuple(state.state_values(entries(entry, "values"))),
            selectors=tuple(map(str, list_at(entry.data, "selectors"))) or state.job.selectors,
            repositories=state.repositories,
        )
        yield from (replace(job, path=path) for path in paths)
