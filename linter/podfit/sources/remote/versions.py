"""Versions, and ranges as Helm, Flux and Argo CD read them. They share one library, whose rules are not npm's."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from semantic_version import Version

_EXACT = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]+)?")
_RANGE = re.compile(r"[\^~<>=!*|, ]|\.[xX]\b")
_NUMBERS = r"v?((?:[0-9]+|[xX*])(?:\.(?:[0-9]+|[xX*])){0,2})(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?"
_VERSION = re.compile(_NUMBERS)
_COMPARISON = re.compile(rf"[\s,]*(!=|[<>]=|=[<>]|~>|[=<>~^]|)\s*{_NUMBERS}(?![^\s,])")
_FROM_TO = re.compile(r"([^\s,|]+)\s+-\s+([^\s,|]+)")
_SPELLINGS = {"=": "", "=>": ">=", "=<": "<=", "~>": "~"}


class _Bound(NamedTuple):
    version: Version
    """With zeros for the numbers that it leaves open."""
    given: int
    """How many of the three numbers it gives."""

    def compare(self, other: Version, depth: int) -> int:
        ours, theirs = ((each.major, each.minor, each.patch)[:depth] for each in (self.version, other))
        return (theirs > ours) - (theirs < ours)

    @property
    def is_partial(self) -> bool:
        return self.given in (1, 2)


def _tilde(bound: _Bound, version: Version) -> bool:
    is_any = not bound.is_partial and bound.version.truncate() == Version("0.0.0")
    return version >= bound.version and (is_any or bound.compare(version, min(bound.given, 2)) == 0)


def _caret(bound: _Bound, version: Version) -> bool:
    depth = 1 if bound.version.major or bound.given == 1 else 2 if bound.version.minor or bound.given == 2 else 3
    return version >= bound.version and bound.compare(version, depth) == 0


_OPERATORS: dict[str, Callable[[_Bound, Version], bool]] = {
    "": lambda bound, it: it == bound.version if bound.given == 3 else _tilde(bound, it),
    "!=": lambda bound, it: bound.compare(it, bound.given) != 0 if bound.is_partial else it != bound.version,
    ">": lambda bound, it: bound.compare(it, bound.given) > 0 if bound.is_partial else it > bound.version,
    "<=": lambda bound, it: it <= bound.version if bound.given == 3 else bound.compare(it, bound.given or 2) <= 0,
    "<": lambda bound, it: it < bound.version,
    ">=": lambda bound, it: it >= bound.version,
    "~": _tilde,
    "^": _caret,
}


def is_exact(version: str) -> bool:
    return _EXACT.fullmatch(version) is not None


def is_pinned_revision(revision: str) -> bool:
    """A commit, or a tag that ends in a version."""
    return is_exact(re.sub(r"^.*?(?=v?[0-9]+\.)", "", revision)) or re.fullmatch("[0-9a-f]{7,64}", revision) is not None


def is_range(version: str) -> bool:
    return _RANGE.search(version) is not None


def newest(offered: Iterable[str], wanted: str, pattern: str = "") -> str | None:
    """The one that is spelt as `wanted`, or else the newest in that range. An empty range is any release."""
    try:
        offered = [each for each in offered if re.search(pattern, each)]
        if wanted and wanted in offered:
            return wanted
        alternatives = [_comparisons(each) for each in _FROM_TO.sub(r">=\1 <=\2", wanted or "*").split("||")]
    except (ValueError, re.error):
        return None
    parsed = [(version, each) for each in offered if (version := _parsed(each))]
    matching = [entry for entry in parsed if any(_meets(entry[0], each) for each in alternatives)]
    return max(matching)[1] if matching else None


def _meets(version: Version, comparisons: list[tuple[str, _Bound]]) -> bool:
    """Only an alternative that names a pre-release takes any."""
    if version.prerelease and not any(bound.version.prerelease for _, bound in comparisons):
        return False
    return all(_OPERATORS[operator](bound, version) for operator, bound in comparisons)


def _comparisons(text: str) -> list[tuple[str, _Bound]]:
    if _COMPARISON.sub("", text).strip() or not text.strip():
        raise ValueError(text)
    return [(_SPELLINGS.get(operator, operator), _bound(*rest)) for operator, *rest in _COMPARISON.findall(text)]


def _bound(numbers: str, prerelease: str) -> _Bound:
    given = [str(int(each)) for each in re.findall(r"[0-9]+", re.split(r"[xX*]", numbers)[0])]
    return _Bound(Version(".".join([*given, "0", "0", "0"][:3]) + prerelease), len(given))


def _parsed(text: str) -> Version | None:
    match = _VERSION.fullmatch(text)
    try:
        return _bound(match[1], match[2] or "").version if match and not re.search("[xX*]", match[1]) else None
    except ValueError:
        return None
