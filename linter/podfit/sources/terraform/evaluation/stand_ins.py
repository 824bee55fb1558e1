"""Text that takes the place of what does not resolve, so that the known parts around it are not lost."""

import json
import re
from collections.abc import Callable
from typing import Any

from podfit.model.verdict import Text, Unknown
from podfit.sources.renderers.shapes import with_leaves

UNKNOWN_MARK = "\ue0ff"
"""Text that holds it comes back from evaluation as `Unknown`."""


def unmarked(text: str) -> Text:
    return Unknown(text.replace(UNKNOWN_MARK, "")) if UNKNOWN_MARK in text else text


def stand_in(unknown: object) -> str:
    """Text that the YAML reader takes for an unknown value."""
    name = re.sub(r"[^\w.,()\[\] -]", "", str(unknown) if isinstance(unknown, Unknown) else "")
    return f"${{{name[:150] or 'unknown'}}}"


def with_unknowns_replaced(data: Any, replace: Callable[[Unknown], object]) -> Any:
    return with_leaves(data, lambda leaf: replace(leaf) if isinstance(leaf, Unknown) else leaf)


def encode_partly_known(data: object) -> str | None:
    """JSON, which is also YAML, with a stand-in for each unknown part. None if all of it is known, or none is."""

    def marked(unknown: Unknown) -> str:
        return UNKNOWN_MARK + (encoded_text(unknown) or stand_in(unknown))

    text = json.dumps(with_unknowns_replaced(data, marked), ensure_ascii=False)
    return text if UNKNOWN_MARK in text and not isinstance(data, Unknown) else None


def encoded_text(value: object) -> str | None:
    """A string as it is, or what `encode_partly_known` made."""
    if isinstance(value, Unknown):
        return value.text if value.text.startswith(('{"', "[")) and "${" in value.text else None
    return value if isinstance(value, str) else None
