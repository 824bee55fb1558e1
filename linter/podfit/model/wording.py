"""Small helpers for messages."""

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


def _folded(word: str) -> str:
    return word[:200].casefold().replace("_", "-")
