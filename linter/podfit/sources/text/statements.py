"""Each value in a file, with its path and what it has to do with scheduling."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from podfit.model.location import Span
from podfit.sources.text.outline import Entry, Value, outline
from podfit.sources.text.spellings import Aspect, spelling_in, words_of

_PROGRAM = re.compile(r"\.(?:py|go|[cm]?[jt]sx?|java|kt|scala|rb|rs|cs|php|groovy)$")
_QUOTES_ITS_TEXT = re.compile(r"\.(?:bicep|bicepparam|jsonnet|libsonnet|cue|k|pkl|dhall|nix)$")
_TERRAFORM = re.compile(r"\.(?:tf|tofu|tfvars|hcl)$")
_DESCRIBES_INFRASTRUCTURE = re.compile(r"pulumi|cdk8s|cdktf|aws.cdk|awscdk", re.IGNORECASE)
_COMPUTED = re.compile(r"[$*<]|\{[{%]|%\{")
_MOST_ALIASES = 200
_REFERENCE = re.compile(r"(?:var|local|each|module|data|count)\.")


@dataclass(frozen=True, eq=False)
class Statement:
    file: str
    path: str
    """In the words that the table of spellings has, with the value last."""
    value: Value
    is_literal: bool
    entries: tuple[Entry, ...]
    """From the document down to what holds the value."""
    keys: tuple[str, ...]
    """As they are written, without headings. The `value` of a named parameter goes by that name."""
    aspect: Aspect | None
    setting: Entry
    """The whole selector, list of tolerations or the like that it is part of."""
    kind: tuple[str, str]
    """The `apiVersion` and `kind` of the object that it is in, or empty."""

    @property
    def line(self) -> int:
        return self.value.line

    @property
    def is_preference(self) -> bool:
        return "preferred" in self.path

    def span(self, lines: Sequence[str]) -> Span:
        """`lines` are those of its file."""
        text = lines[self.line - 1]
        start = max(text.rfind(self.value.text), 0)
        return Span(self.file, self.line, start + 1, start + 1 + len(self.value.text), text)


def statements_in(name: str, lines: Sequence[str]) -> list[Statement]:
    reader = _Reader(name, lines)
    return [each for document in outline(lines) for each in reader.read((document,), (), (), ("", ""))]


class _Reader:
    def __init__(self, name: str, lines: Sequence[str]) -> None:
        self._name, self._file = name, words_of(name)
        self._anchors: dict[str, Entry] = {}
        self._aliases_left = _MOST_ALIASES
        # In an application or an operator, `pod.NodeSelector = wanted` sets nothing by itself.
        self._is_application = bool(_PROGRAM.search(name)) and not any(map(_DESCRIBES_INFRASTRUCTURE.search, lines))

    def read(
        self, entries: tuple[Entry, ...], steps: tuple[str, ...], keys: tuple[str, ...], kind: tuple[str, str]
    ) -> Iterator[Statement]:
        """`steps` has the words of each of `entries` but the last."""
        entry, key = entries[-1], _key_of(entries[-1])
        step, keys = f"/{words_of(key)}" * bool(key), (*keys, key) if key and not entry.is_heading else keys
        if entry.children and entry.child("apiversion") and entry.text("kind"):
            kind = entry.text("apiversion"), entry.text("kind")
            step += f"/{words_of(kind[1])}"
        steps = (*steps, step)
        for value in entry.values:
            is_literal = self._is_literal(value)
            path = f"{''.join(steps)}={words_of(value.text)}"
            # A template's line says what it fills in: `{{ toYaml .Values.tolerations }}`.
            told = f"{path}/" if value.text.startswith("{{") else path
            found = spelling_in(told, self._file) if is_literal or not self._is_application else None
            setting = entries[_step_at(steps, found.start)] if found else entry
            aspect = found.aspect if found else None
            yield Statement(self._name, path, value, is_literal, entries, keys, aspect, setting, kind)
            if (
                aspect
                and value.text[:1] == "*"
                and value.text[1:] in self._anchors
                and self._aliases_left
                and len(entries) < 50
            ):
                self._aliases_left -= 1
                yield from self.read((*entries, replace(self._anchors[value.text[1:]], key="")), steps, keys, kind)
        for child in entry.children if key != "openAPIV3Schema" else ():
            yield from self.read((*entries, child), steps, keys, kind)
        if entry.anchor and entry.key:
            self._anchors[entry.anchor] = entry

    def _is_literal(self, value: Value) -> bool:
        if _COMPUTED.search(value.text):
            return False
        if value.is_quoted or value.text[:1].isdigit():
            return True
        # Terraform holds YAML too, in which a word needs no quotes.
        is_reference = _TERRAFORM.search(self._name) and _REFERENCE.match(value.text)
        return not (is_reference or _PROGRAM.search(self._name) or _QUOTES_ITS_TEXT.search(self._name))


def _key_of(entry: Entry) -> str:
    """A parameter of Helm's, a variable and a JSON patch say beside their `value` what it is for."""
    if entry.key == "<<":
        return ""
    return (entry.parent and entry.key.lower() == "value" and entry.parent.text("name", "path")) or entry.key


def _step_at(steps: Sequence[str], offset: int) -> int:
    for index, step in enumerate(steps):
        if (offset := offset - len(step)) < 0:
            return index
    return len(steps) - 1
