"""The paths with which a row of the operator table, or of `kinds:`, names a field."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNSTATED, Field

_STEP = re.compile(r'\["([^"]+)"\]|([^.\[]+)')
_CONSTANT = re.compile(r'[0-9]{1,9}|true|false|"[^"\\]*"')
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_ANY = "*"


@dataclass(frozen=True)
class Place:
    """Paths start `here`, or with `$` at the object's `root`, or with `$parent` at the object that it belongs to."""

    here: Field
    root: Field
    parent: Field
    caller: Field = UNSTATED
    """What `$caller` stands for: the part of the object that runs this one."""

    def find(self, path: object) -> Field:
        """`a.b | c | 1` is the first of these that is set. If none is, it is where the first would be."""
        first = None
        for choice in map(str.strip, str(path).split("|")):
            if _CONSTANT.fullmatch(choice):
                return Field(json.loads(choice), *(self.here if first is None else first).ref)
            field = next(self.matches(choice), self.here[_ANY])
            if field.value not in (None, "", [], {}):
                return field
            first = field if first is None else first
        return self.here if first is None else first

    def each(self, path: str) -> Iterator["Place"]:
        """The mappings at a path, in which `*` stands for every item of a list or value of a mapping."""
        return (replace(self, here=field) for field in self.matches(path) if type(field.value) is dict)

    def fill(self, text: str) -> Text:
        """Replaces each `{path}` with its value."""
        values = {path: self.find(path).text() for path in _PLACEHOLDER.findall(text)}
        filled = _PLACEHOLDER.sub(lambda match: str(values[match[1]]), text)
        return filled if all(isinstance(value, str) for value in values.values()) else Unknown(filled)

    def meets(self, conditions: Mapping[str, Mapping[str, object]]) -> bool:
        """Whether every field under `when` has its value, and none under `unless`. `*` is any value."""

        def results(key: str) -> Iterator[bool]:
            for path, wanted in conditions.get(key, {}).items():
                field = self.find(path)
                yield bool(field) if wanted == _ANY else field.value == wanted

        return all(results("when")) and not any(results("unless"))

    def matches(self, path: str) -> Iterator[Field]:
        fields = [self.here]
        for quoted, step in _STEP.findall(path):
            if step in ("$", "$parent", "$caller"):
                fields = [self.root if step == "$" else self.parent if step == "$parent" else self.caller]
            elif step == "$key":
                fields = [Field(field.path[-1], *field.ref) for field in fields if field.path]
            elif step == _ANY:
                fields = [member for field in fields for member in _members(field)]
            else:
                fields = [field[quoted or step] for field in fields]
        return iter(fields)


def _members(field: Field) -> list[Field]:
    return [value for _, value in field.items()] if type(field.value) is dict else list(field)
