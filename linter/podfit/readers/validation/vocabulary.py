"""Which scheduling fields there are and where each belongs, for telling what a stray key or word was meant to be."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from unicodedata import normalize

from podfit.model.reporting.wording import near_misses, one_edit_apart
from podfit.readers.validation.faults import Schema
from podfit.sources.schemas import load_schema

_UNRELATED = frozenset(("securityContext", "volumes", "livenessProbe", "readinessProbe", "startupProbe", "status"))
"""Named in the schemas only for what may stand inside them."""
_EVERYDAY_NAMES = _UNRELATED | {
    *("annotations", "apiVersion", "claims", "default", "description", "group", "handler", "key", "kind", "max"),
    *("metadata", "min", "name", "os", "ports", "protocol", "restartPolicy", "spec", "suspend", "type", "value"),
}
"""Names that, out of place, are no sign of a scheduling field."""
_SLIP = 0.8


def resolve(schema: Schema, file: str) -> tuple[Schema, str]:
    """Follows `$ref`. Gives the definition and the file that it is in."""
    while "$ref" in schema:
        other_file, _, pointer = schema["$ref"].partition("#/$defs/")
        file = other_file or file
        schema = load_schema(file.removesuffix(".json"))["$defs"][pointer]
    return schema, file


def _paths(schema: Schema, file: str, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    schema, file = resolve(schema, file)
    if "items" in schema:
        yield from _paths(schema["items"], file, (*path[:-1], "".join(path[-1:]) + "[]"))
    for name, field in schema.get("properties", {}).items():
        yield (*path, name)
        yield from _paths(field, file, (*path, name))


@cache
def homes(reference: str, name: str) -> list[tuple[str, ...]]:
    """The mappings, in a definition, that have a field of this name. A list is written `containers[]`."""
    return [path[:-1] for path in _paths({"$ref": reference}, "") if path[-1] == name]


@cache
def _scheduling_fields(file: str) -> frozenset[str]:
    definitions = load_schema(file.removesuffix(".json"))["$defs"].values()
    return frozenset(path[-1] for schema in definitions for path in _paths(schema, file)) - _EVERYDAY_NAMES


def is_slip(key: str, fields: tuple[str, ...], other_fields: tuple[str, ...], file: str) -> bool:
    """Whether a key that a mapping does not have is a misplaced scheduling field, or a misspelt one."""
    known = _scheduling_fields(file)
    if key in known:
        return True
    if not fields:
        return False
    guesses = near_misses(key, (*fields, *other_fields), _SLIP)
    if guesses:
        return all(guess in fields and guess not in _UNRELATED | {"annotations"} for guess in guesses)
    return any(is_typo(key, name) for name in known if len(name) > len("selector"))


def guess(word: str, candidates: Iterable[str]) -> tuple[str, bool] | None:
    """The candidate that was probably meant, and whether it plainly was."""
    candidates = [candidate for candidate in candidates if candidate]
    plain = [candidate for candidate in candidates if is_typo(word, candidate)]
    if len(plain) == 1:
        return plain[0], True
    # `NotExists` looks most like `Exists`, which means the opposite.
    alike = [candidate for candidate in candidates if "not" in candidate.lower() or "not" not in word.lower()]
    return next(((candidate, False) for candidate in near_misses(word, alike)), None)


def is_typo(word: str, meant: str) -> bool:
    """They differ only in case, width and punctuation or, unless they are short, by one slip of the finger as well."""
    short, long = sorted((re.sub(r"[-_ ]", "", normalize("NFKC", text)).lower() for text in (word, meant)), key=len)
    return short == long or (len(long) >= len("Equal") and one_edit_apart(short, long))
