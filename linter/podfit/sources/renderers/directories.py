"""A folder whose files are applied as they are."""

from dataclasses import replace

from podfit.model.meta import Unit
from podfit.sources.renderers.jobs import Directory, Rendered, in_namespace
from podfit.sources.renderers.tree import Tree
from podfit.sources.renderers.variables import substitution


def render(tree: Tree, job: Directory, unit: Unit) -> Rendered:
    rendered = Rendered(claims=set(job.files))
    substitute = substitution(tree, job.post_build)
    for file in job.files:
        rendered.add(tree.plain.load_with(file, substitute) if job.post_build else tree.plain.load(file))
    rendered.documents = [
        in_namespace(replace(each, unit=unit), job.namespace, force=job.forces_namespace) for each in rendered.documents
    ]
    return rendered
