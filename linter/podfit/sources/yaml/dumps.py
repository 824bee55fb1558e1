"""Large dumps of a live cluster, read item by item so that memory holds only what placement needs."""

import io
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from podfit.model.location import KeyPath, Origin, Ref, Span
from podfit.model.meta import Unit
from podfit.sources import placeholders
from podfit.sources.documents import Loaded
from podfit.sources.files.workspace import encoding_of
from podfit.sources.limits import MAX_DEPTH, MAX_DUMP_ITEMS, MAX_FILE_BYTES
from podfit.sources.yaml.composer import ParseError
from podfit.sources.yaml.list_items import Item, json_items, yaml_items
from podfit.sources.yaml.manifests import documents_in, unreadable_rest
from podfit.sources.yaml.positions import YamlOrigin

SMALLEST_DUMP = 2**18
"""A shorter one is read like any other file."""
HEAD_BYTES = 2**16

_YAML_DUMP = re.compile(r"(?:(?:---|#.*)?\n)*+apiVersion: v1\n(?:kind: \w*List\n)?items:\n- ")
_JSON_DUMP = re.compile(r'\s*\{\s*(?:"kind"\s*:\s*"\w+"\s*,\s*)?"apiVersion"\s*:\s*"(?!podfit)')
_NUMEROUS = ("Pod", "ReplicaSet", "Job", "Node")
_UNREAD_PARTS = frozenset(
    ("env", "envFrom", "volumeMounts", "sources", "images", "conditions", "containerStatuses", "initContainerStatuses")
)
"""The lists that make up most of those kinds in a live cluster, and that placement does not need."""
_RECORDS = ("managedFields", "kubectl.kubernetes.io/last-applied-configuration")


def is_dump(head: str) -> bool:
    """It starts as the output of `kubectl get`, as YAML or JSON."""
    if _JSON_DUMP.match(head):
        return ('"items"' in head or '"resourceVersion"' in head) and "\n---" not in head
    return _YAML_DUMP.match(head) is not None


@contextmanager
def spooled(pipe: IO[bytes]) -> Iterator[bytes | Path]:
    """What a pipe holds: in memory or, if it is larger than a file may be, in a temporary file."""
    content = pipe.read(MAX_FILE_BYTES + 1)
    if len(content) <= MAX_FILE_BYTES or not is_dump(head_of(content)):
        yield content
        return
    with tempfile.NamedTemporaryFile(prefix="podfit-") as file:
        file.write(content)
        del content
        shutil.copyfileobj(pipe, file)
        file.flush()
        yield Path(file.name)


def head_of(source: bytes | Path) -> str:
    with _open(source, errors="replace") as stream:
        return stream.read(HEAD_BYTES)


def _open(source: bytes | Path, errors: str = "strict") -> IO[str]:
    binary = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    encoding = encoding_of(binary.read(2))
    binary.seek(0)
    return io.TextIOWrapper(binary, encoding, errors)


def read_dump(file: str, source: bytes | Path, unit: Unit, variables: Mapping[str, str]) -> Loaded:
    """What comes before a fault is kept."""
    loaded, trimmer, line = Loaded(), _Trimmer(variables), 1
    try:
        with _open(source) as stream:
            items = json_items(stream) if _JSON_DUMP.match(head_of(source)) else yaml_items(stream)
            for count, item in enumerate(items):
                line = item.line
                if count >= MAX_DUMP_ITEMS:
                    raise ParseError(f"it holds more than {MAX_DUMP_ITEMS:,} objects", line - 1)
                data = trimmer.trim(item)
                loaded.add(documents_in(data, Ref(_ItemOrigin(file, item), item.path), unit, item.list_type))
    except ParseError as error:
        problem, line = error.problem, error.line + 1
    except UnicodeError:
        problem = "what follows is not UTF-8, or UTF-16 with a byte-order mark"
    except OSError as error:
        problem = str(error.strerror or error).lower()
    else:
        return loaded
    loaded.add(unreadable_rest(Span(file, line), problem))
    return loaded


class _Trimmer:
    """Copies items without their bulk, and with one copy of each string."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._text = lru_cache(2**16)(lambda text: placeholders.mark(placeholders.substitute(text, variables)))

    def trim(self, item: Item) -> Any:
        kind = item.data.get("kind", item.list_type.get("kind")) if type(item.data) is dict else None
        return self._copy(item.data, _UNREAD_PARTS if kind in _NUMEROUS else frozenset(), item.line, 1)

    def _copy(self, value: Any, unread: frozenset[str], line: int, depth: int) -> Any:
        if type(value) is str:
            return self._text(value)
        if depth > MAX_DEPTH:
            raise ParseError(f"it is nested more than {MAX_DEPTH} levels deep", line - 1)
        if type(value) is list:
            return [self._copy(member, unread, line, depth + 1) for member in value]
        if type(value) is not dict:
            return value
        return {
            self._text(key): self._copy(member, unread, line, depth + 1)
            for key, member in value.items()
            if key not in _RECORDS and not (type(member) is list and key in unread)
        }


class _ItemOrigin(Origin):
    """Keeps an item's text compressed, since few of them are ever shown."""

    def __init__(self, file: str, item: Item) -> None:
        self.file, self._line = file, item.line
        self._packed = zlib.compress(item.text.encode(), 1)

    def locate(self, path: KeyPath) -> Span:
        origin = YamlOrigin(self.file, zlib.decompress(self._packed).decode(), self._line)
        return origin.locate_by_indent(path) if "\n" in origin.text.rstrip() else origin.locate(path)
