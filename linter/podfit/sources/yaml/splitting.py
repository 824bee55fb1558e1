"""A file's text to the texts of its documents."""

import re
from collections.abc import Iterator
from itertools import islice

from podfit.sources import sniffing
from podfit.sources.limits import MAX_DOCUMENTS

_SEPARATOR = re.compile(r"---(?<![^\n]---)[ \t]*(?:#.*)?(?:\n|\Z)")
_BLANK = re.compile(r"(?:\s++|#.*+)*+")
_DUMP = ("apiVersion: v1\nitems:\n", '\nkind: List\nmetadata:\n  resourceVersion: ""\n')
_LARGE_DUMP = 2**18
_ITEM_HEAD = "apiVersion: v1\nkind: List\nitems:\n"


def split(text: str) -> Iterator[tuple[str, int]]:
    """Each document's text, with the number of its first line, as kubectl splits them."""
    start, line = 0, 1
    for separator in _SEPARATOR.finditer(text):
        yield text[start : separator.start()], line
        line += text.count("\n", start, separator.end())
        start = separator.end()
    yield text[start:], line


def holds_only_bulk(text: str) -> bool:
    if len(text) <= sniffing.SHORTEST_BULK:
        return False
    parts = (part for part, _ in split(text))
    is_dull = all(sniffing.is_bulk(part) or _BLANK.fullmatch(part) for part in islice(parts, MAX_DOCUMENTS))
    return is_dull and next(parts, None) is None


def is_large_dump(text: str) -> bool:
    """It is just what `kubectl get -o yaml` writes, so no item refers to another."""
    return (
        len(text) > _LARGE_DUMP and text.startswith(f"{_DUMP[0]}- ") and text.endswith(_DUMP[1]) and "\n---" not in text
    )


def split_dump(text: str) -> Iterator[tuple[str, int]]:
    """Each item as a List of its own, on its own lines, so that a finding needs the positions of one item only."""
    line = 1 + _DUMP[0].count("\n") - _ITEM_HEAD.count("\n")
    for item in text[len(_DUMP[0]) + 2 : -len(_DUMP[1])].split("\n- "):
        yield f"{_ITEM_HEAD}- {item}\n", line
        line += item.count("\n") + 1
