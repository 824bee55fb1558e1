"""Paths to the documents that deploy."""

from collections.abc import Sequence
from pathlib import Path

from podfit.model.location import Span
from podfit.model.meta import Unit
from podfit.model.settings import ClusterSettings
from podfit.sources import sniffing
from podfit.sources.documents import Loaded
from podfit.sources.manifests import parse_manifests, unread, unreadable
from podfit.sources.walk import PROGRAMS, TEMPLATES, TERRAFORM, walk
from podfit.sources.workspace import STDIN, UnreadableError, Workspace, decode, read_text


def load(workspace: Workspace, paths: Sequence[Path], cluster: ClusterSettings, stdin: bytes | None = None) -> Loaded:
    """`paths` are absolute files or folders."""
    listing = walk(workspace, paths)
    loaded = Loaded(skipped=listing.skipped)
    for path in listing.files:
        name = workspace.name(path)
        if path.endswith(TERRAFORM):
            continue
        try:
            text = read_text(path)
        except UnreadableError as error:
            if sniffing.is_manifest(error.text):
                loaded.add(unreadable(Span(name, error.line), str(error), error.text))
            continue
        if not path.endswith(TEMPLATES + PROGRAMS):
            loaded.add(parse_manifests(name, text, Unit(name.rpartition("/")[0] or "."), cluster.variables))
        elif sniffing.is_manifest(text):
            loaded.skipped.append(unread(name, "a template that podfit cannot render", text))
    if stdin is not None:
        loaded.add(parse_manifests(STDIN, decode(stdin), Unit(STDIN), cluster.variables, editable=False))
    if terraform := [Path(path) for path in listing.files if path.endswith(TERRAFORM)]:
        from podfit.sources.terraform import load_terraform

        loaded.add(load_terraform(workspace, terraform, cluster))
    return loaded
