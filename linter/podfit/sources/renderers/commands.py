"""A cluster's own `render` command."""

from collections.abc import Callable
from dataclasses import dataclass, field

from podfit.model.doubts import Remedy, unread_input
from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.sources.documents import RENDER_COMMAND, Document, Job
from podfit.sources.renderers import process
from podfit.sources.renderers.jobs import Rendered, parse_output
from podfit.sources.renderers.source_search import SearchOrigin
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.renderers.variables import substitution

_NOT_ALLOWED = Remedy(
    "allow-exec", "the render command was not run", "Pass --allow-exec, if you trust these files.", fails_strict=True
)
_FAILED = Remedy(
    "render-failed", "the render command failed", "Run it by hand to see why.", fails_strict=True, program_failed=True
)


@dataclass(frozen=True, kw_only=True)
class RenderCommand(Job):
    """`path` is where it runs."""

    arguments: tuple[str, ...]
    ref: Ref = field(compare=False)
    sources: tuple[str, ...] = ()
    """The files that its output may come from."""

    def unit_name(self, name_of: Callable[[str], str]) -> str:
        return RENDER_COMMAND


def render(tree: Tree, job: RenderCommand, unit: Unit) -> Rendered:
    rendered, line = Rendered(), job.ref.span()
    sources = {tree.name(file): tree.plain.read(file).text for file in job.sources if tree.name(file) != line.file}
    try:
        if not tree.workspace.allow_exec:
            raise RenderError("its render command runs only with --allow-exec", remedy=_NOT_ALLOWED)
        output = process.run_users_command(tree, job.arguments, job.path)
        for data, _ in parse_output(tree, output, substitution(tree)):
            rendered.documents.append(Document(data, Ref(SearchOrigin(line, sources, data)), unit))
        if not rendered.documents:
            raise RenderError("its render command printed no Kubernetes object")
    except RenderError as error:
        rendered = Rendered(
            skipped=[unread_input(line.file, str(error), True, True, None, error.remedy or _FAILED, job.ref)]
        )
    return rendered
