"""Variables and other stand-ins that something fills in before a file is applied."""

import re
from collections.abc import Mapping

from podfit.model.verdict import Text, Unknown

# Where a text does not parse, private-use characters hide its variables' punctuation and keep every column in place.
_PUNCTUATION = "{}:#,[]\"' %@"
_MASKS = "".join(chr(0xE000 + index) for index in range(len(_PUNCTUATION)))
_MASK, _UNMASK = str.maketrans(_PUNCTUATION, _MASKS), str.maketrans(_MASKS, _PUNCTUATION)

_BRACED = re.compile(r"\$\{[^{}\\\n]{1,200}\}")
# YAML reserves these two signs at the start of a plain scalar.
_FENCED = re.compile(r"(?:(?<=[:,-] )|(?<=[\[{])|(?<=  ))([%@])(?=[A-Z][A-Z0-9_]{2,100}\1)")
_VARIABLE = re.compile(r"\$(?:\$(?=\{)|\{([A-Za-z_]\w*)(?:(:?[-=])([^{}\n]*))?\}|([A-Za-z_]\w*))")
_STAND_IN = re.compile(
    r"\$[{(A-Za-z_]|\{\{|<<?[A-Za-z][\w .:/#-]{0,100}>|%\{|__[A-Z][A-Z0-9_]{0,100}__"
    r"|@[A-Z][A-Z0-9_]{0,100}@|%[A-Z][A-Z0-9_]{2,100}%"
)
_BARE_LINE = re.compile(
    r"^[ \t]*(?:__|<<?|@@|%%|\[\[)?[A-Z][A-Z0-9_-]{2,100}(?:>>?|@@|%%|\]\])?[ \t\r]*$", re.MULTILINE
)
_BARE_BLOCK = re.compile(r"(:[ \t\r]*\n[ \t]*)([A-Z][A-Z0-9]*+_[A-Z0-9_]+)(?=[ \t\r]*$)", re.MULTILINE)
_HINT = re.compile(r"[$<]|\{\{|%\{|__[A-Z]|[@%][A-Z]")


def substitute(text: str, variables: Mapping[str, str], *, use_defaults: bool = False) -> str:
    """Fills in `${NAME}` and `$NAME`. `${NAME:=x}` takes its default only if `variables` is known to be all."""

    def value(match: re.Match[str]) -> str:
        braced, operator, default, bare = match.groups()
        found = variables.get(braced or bare or "")
        if operator and ((found is None and use_defaults) or (found == "" and operator.startswith(":"))):
            return default
        return match[0] if found is None else found

    return _VARIABLE.sub(value, text) if "$" in text and (variables or use_defaults) else text


def without_bare_lines(text: str) -> str:
    """Blanks each line that holds only a word in capitals, which a script would replace."""
    return _BARE_LINE.sub("", text)


def with_bare_blocks_marked(text: str) -> str:
    """Such a line that is all there is under a key parses as a string, though it stands for a block."""
    return _BARE_BLOCK.sub(r"\1${\2}", text) if "_" in text else text


def mask(text: str) -> str:
    if "%" in text or "@" in text:
        text = _FENCED.sub(_masked, text)
    return _BRACED.sub(_masked, text) if "${" in text else text


def _masked(match: re.Match[str]) -> str:
    return match[0].translate(_MASK)


def is_masked(text: str) -> bool:
    """Whether it may get masked, so that its scalars must go through `mark` to read as they are written."""
    return "${" in text or (("%" in text or "@" in text) and _FENCED.search(text) is not None)


def may_have_stand_ins(text: str) -> bool:
    return _HINT.search(text) is not None


def mark(scalar: str) -> Text:
    """Unknown if the scalar holds `${VAR}`, `$VAR`, `$(VAR)`, `{{ x }}`, `<name>`, `__NAME__`, `%NAME%` or the like."""
    plain = scalar if scalar.isascii() else scalar.translate(_UNMASK)
    return Unknown(plain) if _STAND_IN.search(plain) else plain
