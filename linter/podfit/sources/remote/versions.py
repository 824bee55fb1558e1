"""Chart versions and the ranges that Helm, Flux and Argo CD accept for them."""

import re
from collections.abc import Iterable

from semantic_version import NpmSpec, Version

_EXACT = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]+)?")
_RANGE = re.compile(r"[\^~<>=!*|, ]|\.[xX]\b")
_PARTIAL = re.compile(r"v?[0-9]+(?:\.[0-9]+)?")
_EXCLUDED = re.compile(r"!=\s*v?([^\s,|]+)")


def is_exact(version: str) -> bool:
    return _EXACT.fullmatch(version) is not None


def is_range(version: str) -> bool:
    return _RANGE.search(version) is not None


def newest(offered: Iterable[str], wanted: str) -> str | None:
    """The one that is spelt as `wanted`, or else the newest in that range. An empty range is any release."""
    offered = list(offered)
    if wanted and wanted in offered:
        return wanted
    if wanted and not (is_exact(wanted) or is_range(wanted) or _PARTIAL.fullmatch(wanted)):
        return None
    if is_exact(wanted):
        return next((each for each in offered if _parsed(each) == _parsed(wanted) is not None), None)
    # Helm's ranges are npm's, but also allow commas, `!=`, `~>`, a leading v and a space after an operator.
    excluded = _EXCLUDED.findall(wanted)
    text = _EXCLUDED.sub(">=0.0.0", wanted).replace(",", " ").replace("~>", "~")
    text = " ".join(re.sub(r"(?<=[\^~<>=])\s+|(?<![\w.+-])v(?=[0-9])", "", text).split())
    try:
        accepted = NpmSpec(text or "*")
    except ValueError:
        return None
    # Unlike npm, Helm lets a range that names any pre-release take every pre-release.
    takes_all = re.search(r"[0-9x*]-\w", text) is not None
    matching = [
        (version, each)
        for each in offered
        if (version := _parsed(each)) and str(version) not in excluded
        if accepted.match(version) or (takes_all and accepted.match(version.truncate()))
    ]
    return max(matching)[1] if matching else None


def _parsed(text: str) -> Version | None:
    try:
        return Version.coerce(text.removeprefix("v")) if is_exact(text) or _PARTIAL.fullmatch(text) else None
    except ValueError:
        return None
