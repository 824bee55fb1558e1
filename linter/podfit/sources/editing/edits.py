"""Applies edits to a YAML or JSON file, leaving every other byte as it was."""

import codecs
import re
from collections.abc import Mapping, Sequence
from typing import Any

from podfit.model.location import KeyPath, dotted
from podfit.model.reporting.findings import Edit
from podfit.sources import placeholders
from podfit.sources.editing.splices import Splice, Splicer
from podfit.sources.editing.style import Style, is_collection
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.events import is_json
from podfit.sources.yaml.positions import YamlOrigin

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")

_Lines = list[tuple[str, str]]
"""Each line's text and its ending."""


class NotEditableError(Exception):
    """The message says why, as a clause."""


def apply_edits(content: bytes, edits: Sequence[Edit]) -> bytes:
    """Each edit's origin is a `YamlOrigin` in `content`. The edits of one document apply in order."""
    mark = next(mark for mark in _MARKS if content.startswith(mark))
    try:
        lines: _Lines = _LINE.findall(content[len(mark) :].decode(_MARKS[mark]))
    except UnicodeDecodeError:
        raise NotEditableError("the file is not UTF-8 or UTF-16") from None
    documents: dict[tuple[int, int], tuple[YamlOrigin, list[Edit]]] = {}
    for edit in edits:
        origin = edit.ref.origin
        if not isinstance(origin, YamlOrigin) or not origin.editable:
            raise NotEditableError("the field is not written in a plain file")
        documents.setdefault((origin.first_line, origin.indent), (origin, []))[1].append(edit)
    # From the last document up, so that the lines of the others stay where they are.
    for place in sorted(documents, reverse=True):
        _edit_document(lines, *documents[place])
    return mark + "".join(text + ending for text, ending in lines).encode(_MARKS[mark])


def _edit_document(lines: _Lines, origin: YamlOrigin, edits: list[Edit]) -> None:
    text = origin.text
    if not _holds(lines, origin, text):
        raise NotEditableError("the file does not hold the text that was checked")
    data, was_json = _data(text), is_json(text)
    for edit in edits:
        expected = _edited(data, edit.ref.path, edit)
        steps = YamlOrigin(origin.file, text).walk(edit.ref.path)
        if any(node.shared or (key and key.shared) for key, node in steps):
            raise NotEditableError(f"{dotted(edit.ref.path)} is shared through an anchor, an alias or a merge")
        style = Style.of(steps[0][1], is_json=was_json or origin.file.endswith(".json"))
        own_lines: _Lines = _LINE.findall(text)
        for splice in reversed(Splicer(text, steps, style).splices(edit)):
            _splice(own_lines, splice, 0, 0)
            _splice(lines, splice, origin.first_line - 1, origin.indent)
        text = "".join(line + ending for line, ending in own_lines)
        data = _data(text)
        if not (_same(data, expected) and _holds(lines, origin, text)) or (was_json and not is_json(text)):
            raise NotEditableError(f"{dotted(edit.ref.path)} is written in a way that cannot be edited safely")


def _holds(lines: _Lines, origin: YamlOrigin, text: str) -> bool:
    wanted = text.removesuffix("\n").split("\n")
    found = [line for line, _ in lines[origin.first_line - 1 : origin.first_line - 1 + len(wanted)]]
    return [line[origin.indent :] for line in found] == wanted and not any(s[: origin.indent].strip() for s in found)


def _splice(lines: _Lines, splice: Splice, top: int, indent: int) -> None:
    first, last = top + splice.start.line, top + splice.end.line
    newline = lines[first][1] or (lines[first - 1][1] if first else "\n")
    text = splice.text.replace("\n", "\n" + " " * indent)
    text = lines[first][0][: indent + splice.start.column] + text + lines[last][0][indent + splice.end.column :]
    *complete, rest = text.split("\n")
    lines[first : last + 1] = [*((line, newline) for line in complete), (rest, lines[last][1])]


def _data(text: str) -> Any:
    try:
        return compose(text, stand_ins=False)
    except ParseError as error:
        raise NotEditableError(f"the edited text would not parse: {error.problem}") from None


def _edited(data: Any, path: KeyPath, edit: Edit) -> Any:
    """A copy of `data` as the edit should leave it."""
    name = dotted(edit.ref.path)
    if not path:
        if edit.action == "set" and _holds_variable(data):
            raise NotEditableError(f"{name} holds a variable")
        if edit.action == "set":
            return edit.value
        if edit.action == "append" and (data is None or isinstance(data, list)):
            return [*(data or ()), edit.value]
    elif isinstance(data, list):
        if isinstance(path[0], int) and 0 <= path[0] < len(data):
            return [_edited(item, path[1:], edit) if index == path[0] else item for index, item in enumerate(data)]
    elif (data is None or isinstance(data, dict)) and isinstance(path[0], str):
        data = data or {}
        if edit.action != "rename" or len(path) > 1:
            return {**data, path[0]: _edited(data.get(path[0]), path[1:], edit)}
        if path[0] in data and edit.value not in data and not _holds_variable(path[0]):
            return {edit.value if key == path[0] else key: item for key, item in data.items()}
    raise NotEditableError(f"{name} is not what the edit expects")


def _holds_variable(value: Any) -> bool:
    if is_collection(value):
        return any(map(_holds_variable, value.items() if isinstance(value, Mapping) else value))
    return isinstance(value, str) and not isinstance(placeholders.mark(value), str)


def _same(left: Any, right: Any) -> bool:
    """Unlike `==`, tells `true` from 1 and takes `.nan` for itself."""
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return left.keys() == right.keys() and all(_same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(_same, left, right))
    return left is right or (isinstance(left, bool) == isinstance(right, bool) and bool(left == right))
