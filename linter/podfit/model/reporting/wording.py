"""Small helpers for messages."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5, joiner: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)


def near_misses(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> list[str]:
    """The candidates that `word` may be a slip for: the best, and any that tie with it."""
    matcher = SequenceMatcher(b=_folded(word), autojunk=False)
    best: list[str] = []
    for candidate in sorted(set(candidates) - {word}):
        matcher.set_seq1(_folded(candidate))
        if matcher.real_quick_ratio() >= cutoff and matcher.quick_ratio() >= cutoff:
            ratio = matcher.ratio()
            if ratio > cutoff:
                best, cutoff = [candidate], ratio
            elif ratio == cutoff:
                best.append(candidate)
    return best


def nearest(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> str | None:
    return next(iter(near_misses(word, candidates, cutoff)), None)


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """`; did you mean x?`, or nothing."""
    guess = nearest(word, candidates, 0.6)
    return f"; did you mean {guess}?" if guess is not None else ""


def is_slip(written: str, meant: str) -> bool:
    """Whether only letter case, or one letter of a word, is off. `pool-a` is no slip for `pool-b`."""
    ours, theirs = (re.split(r"([^a-z]+)", _folded(text)) for text in (written, meant))
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(differing) > 1:
        return False
    return all(
        one.isalpha() and other.isalpha() and max(len(one), len(other)) >= 4 and one_edit_apart(one, other)
        for one, other in differing
    ) and not any(_are_siblings(*pair) for pair in differing)


def _are_siblings(one: str, other: str) -> bool:
    """Names in one series, such as `large` and `xlarge`, or `poola` and `poolb`."""
    lettered = one[:-1] == other[:-1] and {one[-1], other[-1]} <= set("abcd")
    return lettered or one.lstrip("x") == other.lstrip("x")


def one_edit_apart(one: str, other: str) -> bool:
    at = next((index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return abs(len(one) - len(other)) == 1
    one, other = one[at:], other[at:]
    return other in (one[1:], one[1::-1] + one[2:]) or other[1:] in (one, one[1:])


def _folded(word: str) -> str:
    return word[:200].casefold().replace("_", "-")
