"""Plain YAML scalars, resolved as Kubernetes resolves them (sigs.k8s.io/yaml, which is YAML 1.1 as Go reads it)."""

import math
import re

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {"": None, "~": None}
for _words, _meaning in (
    ("y yes on true", True),
    ("n no off false", False),
    ("null", None),
    (".inf +.inf", math.inf),
    ("-.inf", -math.inf),
):
    _WORDS |= {spelling: _meaning for word in _words.split() for spelling in (word, word.title(), word.upper())}
_WORDS |= dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan)

_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,32}|0[bB][01]{1,64}|0[oO][0-7]{1,32}|[1-9][0-9]{0,19})")
_OCTAL = re.compile(r"[-+]?0[0-7]{0,32}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_WHOLE_NUMBERS = range(-(2**63), 2**64)
_LARGEST_WHOLE_FLOAT = 1e21


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    digits = re.sub(r"(?<=[0-9])_(?=[0-9])", "", text) if text[0] == "." else text.replace("_", "")
    if _OCTAL.fullmatch(digits) and (whole := int(digits, 8)) in _WHOLE_NUMBERS:
        return whole
    if _INTEGER.fullmatch(digits) and (whole := int(digits, 0)) in _WHOLE_NUMBERS:
        return whole
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # On the way to JSON, 1.0 becomes 1.
        return int(number) if number.is_integer() and abs(number) < _LARGEST_WHOLE_FLOAT else number
    return text


def key_text(key: Scalar) -> str:
    """Keys are resolved and then turned back into strings, so `on` becomes `true`."""
    if isinstance(key, bool):
        return "true" if key else "false"
    return "null" if key is None else str(key)
