"""What may be shown of a source line. A line can hold a whole file, with its secrets."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from podfit.model.credentials import HIDDEN, credentials_in, names_credential
from podfit.model.location import Excerpt, Span
from podfit.model.reporting.bare_urls import url_secrets_in

_LONGEST_FIELD = 120
_REACH = 250
"""More than any report shows on either side of a place."""
_TOKEN = re.compile(
    r"""(?P<prose>(?<!\S)(?:\#|//).*|\{\{[^{}]*+\}\}|[!<>=]=)|(?P<open>[{\[])|(?P<close>[}\]])|,
    |(?P<word>"(?:\\.|[^"\\])*+"?|'[^']*+'?|(?:\$\{[^{}]*+\}|[^\s,:={}\[\]"']|[:=](?![\s"'{\[]|$))++)
     (?P<key>:|(?<=")[ \t]+:|[ \t]*(?<![!<>=])=(?!=))?""",
    re.VERBOSE,
)
_FREE_TEXT = re.compile(
    r"data|stringData|binaryData|env|args|command|literals|\w*headers|set_sensitive|user_?data", re.I
)
_ABOUT_PLACEMENT = re.compile(
    r"(?:names?|namespace|kind|apiVersion|version|image|chart|keys?|operator|effect|purpose|types?|zones?|regions?"
    r"|group|policy|modes?|protocol|size|storage|cpu|memory|gpu|min|max|minAvailable|maxUnavailable|maxSurge"
    r"|whenUnsatisfiable|machine|pods|nodes|replicas|locations?|driver|object|paths?|rule|reason|until|family|scopes?|class"
    r"|os|arch|alias|provisioner|(?:io|sh|com|podfit)/.*)$",
    re.IGNORECASE,
)
_HOLDS_PLACEMENT = re.compile(
    r"labels|selector|affinity|tolerations|taints|requirements|expressions|resources|requests|limits|pools|spread"
    r"|capacity|allocatable|rules|taintPurposes",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(r"-?|true|false|null|\{\{[^{}\"]*\}\}|\$\{\w+\}")
_NUMBER_OR_CODE = re.compile(r"""["']?\d{1,5}%?["']?|[^"']*[()?].*|(?:var|local|each|module|data)\..*""")


class _Value(NamedTuple):
    start: int
    end: int
    is_secret: bool
    """Otherwise it is hidden only for being beside the point."""


def excerpt(span: Span) -> Excerpt:
    """Credentials are hidden anywhere. So is any value that is not about placement, except in the place itself."""
    if span.excerpt:
        return span.excerpt
    text, values = span.text, _values(span.text)
    start = min(span.column - 1, len(text))
    end = max(span.end_column - 1, start)

    is_whole_object = end - start > _LONGEST_FIELD

    def shown(first: int, last: int) -> str:
        parts: list[str] = []
        at = first
        for value in values[max(bisect_left(values, (first,)) - 1, 0) : bisect_left(values, (last,))]:
            if value.end > at and (value.is_secret or is_whole_object or value.end <= start or value.start >= end):
                parts += text[at : value.start], HIDDEN
                at = value.end
        return "".join(parts) + text[at:last]

    marked = shown(start, min(end, start + _REACH))
    return Excerpt(shown(max(start - _REACH, 0), start), marked, shown(end, end + _REACH))


@lru_cache(maxsize=64)
def _values(line: str) -> list[_Value]:
    """In order, and none overlaps another."""
    merged: list[_Value] = []
    for value in sorted(
        [*_by_key(line), *(_Value(*each, True) for each in (*credentials_in(line), *url_secrets_in(line)))]
    ):
        if merged and value.start < merged[-1].end:
            last = merged.pop()
            value = _Value(last.start, max(last.end, value.end), last.is_secret or value.is_secret)
        merged.append(value)
    return merged


def _by_key(line: str) -> Iterator[_Value]:
    """Reads YAML, JSON, Jsonnet and HCL alike, as keys, values and brackets."""
    has_several_keys = len(list(islice((each for each in _TOKEN.finditer(line) if each["key"]), 2))) > 1
    above = [(False, not has_several_keys)]  # For each open bracket, whether it holds free text, and whether placement.
    key = name = last_word = ""
    for token in _TOKEN.finditer(line):
        (is_free, is_placement), word = above[-1], (token["word"] or "").strip("\"'")
        subject = name if key in ("value", "values") and name else key
        if token["open"]:
            owner = subject or last_word
            is_free = is_free or bool(_FREE_TEXT.fullmatch(owner)) or names_credential(owner)
            is_listed = token[0] == "[" and _ABOUT_PLACEMENT.search(key)
            above.append((is_free, is_placement or bool(is_listed or _HOLDS_PLACEMENT.search(owner))))
            key = name = last_word = ""
        elif token["key"]:
            key = word
            if key in ("key", "operator", "effect") and len(above) > 1:
                above[-1] = is_free, True
        elif token["word"]:
            last_word, name = word, word if key == "name" else name
            is_secret = is_free or names_credential(subject)
            is_shown = is_placement or _ABOUT_PLACEMENT.search(subject) or _HOLDS_PLACEMENT.search(subject)
            is_other = not (is_shown or _NUMBER_OR_CODE.fullmatch(token["word"]))
            if (is_secret or is_other) and key != "name" and not _NO_VALUE.fullmatch(word):
                quoted = word != token["word"]
                yield _Value(token.start() + quoted, token.end() - quoted, is_secret)
        elif not token["prose"]:
            del above[max(len(above) - bool(token["close"]), 1) :]
            key = last_word = ""
