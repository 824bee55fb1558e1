"""`--tracked-only`: a check of the files that a commit would hold."""

from contextlib import AbstractContextManager

from podfit.engine.request import Request
from podfit.readers.config import read_settings
from podfit.sources.files import disk
from podfit.sources.files.membership import uncommitted


def hiding_uncommitted(request: Request) -> AbstractContextManager[None]:
    """An ignored file that the configuration lists, such as a dump of the nodes, is meant to be read."""
    named = (*request.paths, *filter(None, [request.config]))
    with disk.hiding(uncommitted(request.memo, request.cwd, named)):
        clusters = read_settings(request.cwd, request.config, request.paths).clusters
    listed = [path for cluster in clusters for path in cluster.paths]
    return disk.hiding(uncommitted(request.memo, request.cwd, named, listed))
