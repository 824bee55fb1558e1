"""Reads one of podfit's own YAML or JSON files, and holds it to its schema."""

from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from podfit.model.location import Span
from podfit.readers.config.mistakes import Mistakes
from podfit.readers.config.violations import report_violations
from podfit.readers.fields import Field
from podfit.sources.files.workspace import LINK_OUT, UnreadableError, is_link_out, read_text
from podfit.sources.yaml.composer import ParseError, compose, events
from podfit.sources.yaml.positions import Point, YamlOrigin


def read_checked(path: Path, name: str, schema: Any, mistakes: Mistakes) -> Field:
    """The file's root. A value that breaks the schema is added to `mistakes`, and reads as missing."""
    origin = YamlOrigin(name, "")
    try:
        if is_link_out(path.absolute()):
            raise UnreadableError(f"it is {LINK_OUT}")
        origin = YamlOrigin(name, read_text(path))
        data = compose(origin.text, stand_ins=False)
    except UnreadableError as error:
        mistakes.add_at(Span(name, error.line), f"it cannot be read: {error}")
        return Field(None, origin)
    except ParseError as error:
        mistakes.add_at(origin.span(Point(error.line, error.column)), f"it does not parse: {error.problem}")
        return Field(None, origin)
    _report_dropped(origin, mistakes)
    return Field(report_violations(data, schema, origin, mistakes), origin)


def _report_dropped(origin: YamlOrigin, mistakes: Mistakes) -> None:
    """What composing loses without a word: the first of two equal keys, and every document but the first."""
    # For each open collection: the line of each key (None for a list), and its members so far.
    stack: list[tuple[dict[str, int] | None, list[Any]]] = [(None, [])]
    try:
        for event in events(origin.text):
            if isinstance(event, CollectionEndEvent):
                stack.pop()
            if not isinstance(event, NodeEvent):
                continue
            keys, members = stack[-1]
            start = Point(event.start_mark.line, event.start_mark.column)
            if len(stack) == 1 and members and getattr(event, "value", None) != "":
                mistakes.add_at(origin.span(start), "a second document starts here, and only one is read")
                return
            if keys is not None and len(members) % 2 == 0 and isinstance(event, ScalarEvent) and event.value != "<<":
                if event.value in keys:
                    mistakes.add_at(origin.span(start), f"{event.value} is already set on line {keys[event.value]}")
                keys.setdefault(event.value, start.line + 1)
            members.append(event)
            if isinstance(event, CollectionStartEvent):
                stack.append(({} if isinstance(event, MappingStartEvent) else None, []))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        span = origin.span(Point(mark.line, mark.column) if mark else Point(0, 0))
        mistakes.add_at(span, "what follows the first document does not parse")
