"""Files as they are written, each read and parsed once."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from podfit.model.doubts import Remedy, unread_input
from podfit.model.location import Span
from podfit.model.meta import Unit
from podfit.model.settings import ClusterSettings, UsageError
from podfit.sources import sniffing
from podfit.sources.documents import Loaded
from podfit.sources.exports import load_own_output
from podfit.sources.files import borrowed, disk
from podfit.sources.files.workspace import (
    STDIN,
    TOO_LARGE,
    UnreadableError,
    Workspace,
    decode_within_limit,
)
from podfit.sources.unrendered import NOT_YAML, hidden_in
from podfit.sources.yaml.dumps import HEAD_BYTES, SMALLEST_DUMP, head_of, is_dump, read_dump, spooled
from podfit.sources.yaml.manifests import parse_manifests, unreadable
from podfit.sources.yaml.splitting import holds_only_bulk, is_blank

_LARGE_JSON = 2**16
_JSON_OBJECT = re.compile(r"\s*\{")
_JSON_LIST = re.compile(r"\s*\[")
_EMPTY = Remedy("empty-file", "a JSON file is empty", "Run the command that writes it again.", fails_strict=True)


class Read(NamedTuple):
    text: str
    problem: str = ""
    line: int = 1
    dump: bytes | Path | None = None
    """Where a large dump is. `text` is then only its start."""


class PlainFiles:
    def __init__(
        self,
        workspace: Workspace,
        cluster: ClusterSettings,
        named: Collection[str] = (),
        load_plan: Callable[[str, str], Loaded | None] = lambda name, text: None,
    ) -> None:
        self.workspace, self.cluster, self.named, self._load_plan = workspace, cluster, named, load_plan
        self._texts: dict[str, Read] = {}
        self._loaded: dict[str, Loaded] = {}

    def read(self, path: str, *, keep: bool = False) -> Read:
        if path not in self._texts and path in self.named and disk.kind(path) == "pipe":
            self._add_pipe(path)
        read = self._texts.get(path)
        if read is None:
            read = _attempt(lambda: self.workspace.text(path))
            if (read.problem == TOO_LARGE or len(read.text) > SMALLEST_DUMP) and is_dump(read.text[:HEAD_BYTES]):
                read = Read(read.text[:HEAD_BYTES], dump=Path(borrowed.source_of(path)))
                disk.checksum(disk.realpath(path))  # it is streamed later, unrecorded
            if keep:
                self._texts[path] = read
        return read

    def load(self, path: str) -> Loaded:
        """Shared between callers: do not change it."""
        if path not in self._loaded:
            read = self.read(path)
            if path not in self._loaded:
                self._loaded[path] = self.parse(path, read, editable=True)
        return self._loaded[path]

    def load_with(self, path: str, substitute: Callable[[str], str]) -> Loaded:
        name, read = self.workspace.name(path), self.read(path)
        if "$" not in read.text or read.problem or read.dump:
            return self.load(path)
        return parse_manifests(name, read.text, _unit(name), self.cluster.variables, substitute=substitute)

    def add_stdin(self, content: bytes | Path) -> None:
        self._add_stream(STDIN, content)

    def _add_stream(self, path: str, content: bytes | Path) -> None:
        """Raises `UsageError` for what is no manifest, so that it cannot pass for a clean one."""
        disk.mark_unrepeatable()
        if isinstance(content, Path) or (len(content) > SMALLEST_DUMP and is_dump(head_of(content))):
            read = Read(head_of(content), dump=content)
        else:
            read = _attempt(lambda: decode_within_limit(content))
        loaded = self.parse(path, read, editable=False)
        self._texts[path], self._loaded[path] = read, loaded
        is_understood = loaded.documents or loaded.skipped or sniffing.is_manifest(read.text)
        if not (is_understood or is_blank(read.text) or '"format_version"' in read.text):
            name = "standard input" if path == STDIN else self.workspace.name(path)
            raise UsageError(f"{name} holds no Kubernetes objects; if it comes from kubectl, add -o yaml")

    def _add_pipe(self, path: str) -> None:
        """Such as `<(kubectl get nodes -o yaml)`, which can be read only once."""
        try:
            with open(path, "rb") as pipe, spooled(pipe) as content:
                self._add_stream(path, content)
        except OSError as error:
            disk.mark_unrepeatable()
            self._texts[path] = Read("", (error.strerror or str(error)).lower())

    def parse(self, path: str, read: Read, *, editable: bool) -> Loaded:
        name, text = self.workspace.name(path), read.text
        if read.dump:
            return read_dump(name, read.dump, _unit(name), self.cluster.variables)
        if read.problem:
            # With no text to go by, it could be anything.
            if sniffing.is_manifest(text) or sniffing.mentions_pools(text) or path in self.named or path == STDIN:
                return unreadable(Span(name, read.line), read.problem, text)
            if text:
                return Loaded(skipped=[unread_input(name, TOO_LARGE)] if read.problem == TOO_LARGE else [])
            return Loaded(skipped=[unread_input(name, read.problem, pools=True, objects=True)])
        if path in self.named and path.endswith(".json") and not text.strip():
            return Loaded(skipped=[unread_input(name, "it is empty", pools=True, objects=True, remedy=_EMPTY)])
        if _JSON_OBJECT.match(text) and (own := load_own_output(name, text)) is not None:
            return own
        if is_of_no_interest(path, text):
            return Loaded()
        if _JSON_OBJECT.match(text) and '"format_version"' in text and (plan := self._load_plan(name, text)):
            return plan
        if path.endswith(NOT_YAML):
            return Loaded(skipped=hidden_in(name, text))
        variables = self.cluster.variables
        key = ("manifests", name, text, editable, *(variables.items() if "$" in text else ()))
        return self.workspace.memo.once(key, lambda: self._parse_manifests(name, text, editable))

    def _parse_manifests(self, name: str, text: str, editable: bool) -> Loaded:
        loaded = parse_manifests(name, text, _unit(name), self.cluster.variables, editable=editable)
        if not (loaded.documents or loaded.skipped):
            loaded.skipped += hidden_in(name, text)
        return loaded


def is_of_no_interest(path: str, text: str) -> bool:
    """A quick look, for large files: JSON data, or nothing but CRDs and their like."""
    if path.endswith(".json") and len(text) > _LARGE_JSON:
        is_object = _JSON_OBJECT.match(text)
        has_cue = is_object and (sniffing.states_version(text) or '"format_version"' in text or "AWS::" in text)
        if _JSON_LIST.match(text) or (is_object and not has_cue):
            return True
    return holds_only_bulk(text)


def _unit(name: str) -> Unit:
    return Unit(name if name == STDIN else name.rpartition("/")[0] or ".")


def _attempt(read: Callable[[], str]) -> Read:
    try:
        return Read(read())
    except UnreadableError as error:
        return Read(error.text, str(error), error.line)
