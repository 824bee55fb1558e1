"""A folder whose files are applied as they are."""

from dataclasses import replace

from podfit.model.meta import Unit
from podfit.sources.renderers.jobs import Directory, Rendered, in_namespace
from podfit.sources.renderers.tree import Tree
from podfit.sources.renderers.variables import after_post_build


def render(tree: Tree, job: Directory, unit: Unit) -> Rendered:
    rendered = Rendered(claims=set(job.files))
    for file in job.files:
        # The configured variables are among those of `post_build`, where the Kustomization's own outrank them.
        is_raw = job.post_build is not None and bool(tree.cluster.variables)
        rendered.add(tree.plain.load_with(file, str) if is_raw else tree.plain.load(file))
    filled = (after_post_build(replace(each, unit=unit), job.post_build) for each in rendered.documents)
    rendered.documents = [in_namespace(each, job.namespace, force=job.forces_namespace) for each in filled]
    return rendered
