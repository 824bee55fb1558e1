"""Finds near misses among many words without comparing each."""

from collections.abc import Iterable
from functools import cached_property

from podfit.api import near_misses

_MOST_COMPARED = 64
_LONGEST_WORD = 100


class Speller:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(words)
        self._answers: dict[tuple[str, float], list[str]] = {}

    def near(self, word: str, cutoff: float) -> list[str]:
        """The best, and any that tie with it. Among many words, only those that are one edit away count."""
        if (word, cutoff) not in self._answers:
            candidates = self._words
            if len(candidates) > _MOST_COMPARED:
                candidates = {found for stub in _stubs(word) for found in self._by_stub.get(stub, ())}
            self._answers[word, cutoff] = near_misses(word, candidates, cutoff)
        return self._answers[word, cutoff]

    @cached_property
    def _by_stub(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for word in self._words:
            for stub in _stubs(word):
                index.setdefault(stub, []).append(word)
        return index


def _stubs(word: str) -> set[str]:
    """Two words that are one edit apart have one of these in common."""
    folded = word[-_LONGEST_WORD:].casefold().replace("_", "-")
    return {folded[:index] + folded[index + 1 :] for index in range(len(folded) + 1)}
