"""Keeps text from the repository text, wherever it is shown."""

import json
import re
from collections.abc import Iterable

# CI runners obey `##[x]`, `##vso[x]` and `##teamcity[x]` anywhere in a line, and `::x::` at its start.
_LOG_COMMAND = re.compile(r"(##[A-Za-z]*)\[")
_LEADING_COLONS = re.compile(r"^(\s*)::")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\r(?!\n)")
_MARKUP = re.compile(r"[\\`*_\[\]|~$#{}]|:(?=//)|(?<=www)\.|^[-+=/:]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# Forges find mentions, references and emoji after Markdown is parsed, so a backslash does not stop them.
_FORGE_SIGIL = re.compile(r"@(?=\w)|[#!](?=\d)|:(?=[\w+-]{1,40}:)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def printable(text: str) -> str:
    """Spells out line breaks, control and direction characters, and the bytes of a name that is not UTF-8."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def for_terminal(text: str) -> str:
    """One line that neither a terminal nor a CI runner acts on."""
    return _without_log_commands(printable(text))


def _without_log_commands(line: str) -> str:
    if "##" in line:
        line = _LOG_COMMAND.sub(r"\1\\[", line)
    return _LEADING_COLONS.sub(r"\1\\::", line) if "::" in line else line


def diff_for_terminal(diff: str) -> str:
    """Tabs, byte-order marks and line endings stay, so that an ordinary diff still applies."""
    safe = _CONTROLS.sub(lambda match: printable(match[0]), diff)
    return "\n".join(map(_without_log_commands, safe.split("\n")))


def lines_for_terminal(text: str) -> str:
    """`for_terminal`, but line feeds stay."""
    return "\n".join(map(for_terminal, text.split("\n")))


def terminal_text(lines: Iterable[str]) -> str:
    return "".join(f"{for_terminal(line)}\n" for line in lines)


def for_markdown(text: str) -> str:
    """One line of Markdown that renders as `text`, in a table cell too."""
    # A NUL marks where a zero-width space goes; `printable` has left no other.
    text = _FORGE_SIGIL.sub("\\g<0>\0", printable(text).strip())
    text = _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))
    return text.translate(_ENTITIES).replace("\0", "&#8203;")


def fenced(lines: Iterable[str], language: str) -> list[str]:
    """A Markdown code block that none of its lines can close."""
    body = [for_terminal(line) for line in lines]
    fence = "`" * max([3, *(len(run) + 1 for line in body for run in re.findall("`+", line))])
    return [fence + language, *body, fence]


def to_json(data: object) -> str:
    """ASCII only, and safe to print in a CI log."""
    return _LOG_COMMAND.sub(r"\1\\u005b", json.dumps(data, indent=2)) + "\n"
