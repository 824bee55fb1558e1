"""A file's text to the texts of its documents."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise

from podfit.sources import sniffing
from podfit.sources.limits import MAX_DOCUMENTS

_SEPARATOR = re.compile(r"---(?<![^\n]---)[ \t]*(?:#.*)?(?:\n|\Z)")
_BLANK = re.compile(r"(?:\s++|#.*+)*+")
_ITEMS = re.compile(r"^items:", re.MULTILINE)
_OBJECT_START = re.compile(r"^apiVersion:", re.MULTILINE)
_JSON_START = re.compile(r"\s*\{")
_JSON_JOINT = re.compile(r"\}\s*\{")


def split(text: str) -> Iterator[tuple[str, int]]:
    """Each document's text, with the number of its first line, as kubectl splits them."""
    start, line = 0, 1
    for separator in _SEPARATOR.finditer(text):
        yield text[start : separator.start()], line
        line += text.count("\n", start, separator.end())
        start = separator.end()
    yield text[start:], line


def is_blank(text: str) -> bool:
    """It holds only comments and separators."""
    return all(_BLANK.fullmatch(part) for part, _ in split(text))


def holds_only_bulk(text: str) -> bool:
    if len(text) <= sniffing.SHORTEST_BULK:
        return False
    parts = (part for part, _ in split(text))
    is_dull = all(sniffing.is_bulk(part) or _BLANK.fullmatch(part) for part in islice(parts, MAX_DOCUMENTS))
    return is_dull and next(parts, None) is None


def split_joined(document: str, first_line: int) -> list[tuple[str, int]]:
    """The outputs of several commands, put one after another with no `---`: JSON values, or Lists in YAML."""
    starts = []
    if _JSON_START.match(document):
        starts = _json_ends(document)[:-1] if _JSON_JOINT.search(document) else []
    elif "\nitems:" in document and len(_ITEMS.findall(document)) + document.count("\nspec:") > 1:
        starts = [match.start() for match in _OBJECT_START.finditer(document)][1:]
    parts = []
    for start, end in pairwise((0, *starts, len(document))):
        parts.append((document[start:end], first_line))
        first_line += document.count("\n", start, end)
    return parts


def _json_ends(text: str) -> list[int]:
    """Where each JSON value ends. What follows the last whole one counts as one more."""
    ends, decoder = [0], json.JSONDecoder()
    with suppress(ValueError, RecursionError):
        while start := _JSON_START.match(text, ends[-1]):
            ends.append(decoder.raw_decode(text, start.end() - 1)[1])
    return ends[1:] if _BLANK.fullmatch(text, ends[-1]) else [*ends[1:], len(text)]
