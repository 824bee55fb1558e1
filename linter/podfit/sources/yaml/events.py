"""The C parser's events, for all that kubectl reads.

The parser refuses some of that. Such parts are hidden from it behind text of the same width, so positions still hold.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from _ruamel_yaml import CParser
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import ScalarEvent
from ruamel.yaml.scanner import ScannerError

from podfit.sources import placeholders

_T = TypeVar("_T")

_JSON_START = re.compile(r"\s*[{\[]")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_ONLY_JSON_ALLOWS = re.compile(r"\\u[dD][89a-fA-F]|[\t\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_COLON_IN_WORD = re.compile(r"""(?<![\s"'\[\]{},]):(?=\S)""")
_ESCAPE = re.compile(r"\\[\\']")
_HIDDEN_COLON, _HIDDEN_BACKSLASH = "\ue0ff", "\ue0fe"


def read_events(text: str, reader: Callable[[Iterator[Any]], _T]) -> _T:
    """What `reader` makes of the events. It may be started more than once. Raises `YAMLError`."""
    try:
        return _read(text, reader)
    except MarkedYAMLError:
        # `[${NAME}]` is no YAML until its variable is filled in. Text that parses as it stands is never masked.
        if (masked := placeholders.mask(text)) == text:
            raise
    return _read(masked, reader)


def _read(text: str, reader: Callable[[Iterator[Any]], _T]) -> _T:
    if _JSON_START.match(text) and _ONLY_JSON_ALLOWS.search(text) and is_json(text):
        return reader(_json_events(text))
    try:
        return reader(_events(text))
    except ScannerError as error:
        if error.problem not in ("found unexpected ':'", "found unknown escape character"):
            raise
    return reader(_lenient_events(text))


def is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=len)
    except (ValueError, RecursionError):
        return False
    return True


def _events(text: str) -> Iterator[Any]:
    return iter(CParser(text).get_event, None)


def _json_events(text: str) -> Iterator[Any]:
    """For JSON that is no YAML 1.1: tabs, surrogate pairs, and raw characters that YAML forbids or breaks lines at."""
    hidden: dict[int, str] = {}

    def hide(string: re.Match[str]) -> str:
        if not _ONLY_JSON_ALLOWS.search(string[0]):
            return string[0]
        hidden[string.start()] = _SURROGATE.sub("\ufffd", json.loads(string[0]))
        return '"' + " " * (len(string[0]) - 2) + '"'

    for event in _events(_JSON_STRING.sub(hide, text).replace("\t", " ")):
        if type(event) is ScalarEvent:
            event.value = hidden.get(event.start_mark.index, event.value)
        yield event


def _lenient_events(text: str) -> Iterator[Any]:
    """For an unquoted colon between brackets, as in `{image: app:1}`, and an apostrophe escaped in double quotes."""
    text = _ESCAPE.sub(lambda escape: escape[0].replace("\\'", f"{_HIDDEN_BACKSLASH}'"), text)
    for event in _events(_COLON_IN_WORD.sub(_HIDDEN_COLON, text)):
        if type(event) is ScalarEvent:
            backslash = "" if event.style == '"' else "\\"
            event.value = event.value.replace(_HIDDEN_COLON, ":").replace(_HIDDEN_BACKSLASH, backslash)
        yield event
