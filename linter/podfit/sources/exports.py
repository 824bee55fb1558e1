"""Recognises what podfit itself wrote: exports, which it reads, and reports, which it cannot."""

import json
import re

from podfit.model.doubts import Remedy, unread_input
from podfit.model.export import EXPORT
from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.model.settings import UsageError
from podfit.sources.documents import Document, Loaded
from podfit.sources.yaml.positions import YamlOrigin

_EXPORT = re.compile(rf"""^[^#\n]*?\bapiVersion["']?\s*:\s*["']?{EXPORT}\b""", re.MULTILINE)
_POOLS_REPORT = re.compile(r'\s*\{\s*"version":\s*\d+,\s*"clusters":.{0,2000}"severalClusters"', re.DOTALL)
_NOT_AN_EXPORT = Remedy(
    "pools-report",
    "the output of `podfit pools` is a report, and cannot be read back",
    "Write the file with `podfit export --pools` instead.",
)


def is_export(text: str) -> bool:
    return EXPORT in text and _EXPORT.search(text) is not None


def load_own_output(name: str, text: str) -> Loaded | None:
    """None for any other text. Raises `UsageError`: without half of its cluster, a check must not pass."""
    if _POOLS_REPORT.match(text):
        return Loaded(skipped=[unread_input(name, _NOT_AN_EXPORT.problem, pools=True, remedy=_NOT_AN_EXPORT)])
    if not is_export(text):
        return None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f"{name}:{getattr(error, 'lineno', 1)}:{getattr(error, 'colno', 1)}"
        problem = getattr(error, "msg", "it nests too deeply")
        raise UsageError(f"{place}: this export is damaged: {problem}; write it again with `podfit export`") from None
    if not isinstance(data, dict) or data.get("apiVersion") != EXPORT:
        return None
    return Loaded([Document(data, Ref(YamlOrigin(name, text, editable=False)), Unit(name))])
