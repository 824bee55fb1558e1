"""Says in plain words how a file departs from its schema."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator

from podfit.model.location import Ref
from podfit.model.reporting.wording import did_you_mean, listed, nearest
from podfit.readers.config.mistakes import Mistakes
from podfit.sources.yaml.positions import YamlOrigin

_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "boolean": "a boolean",
    "integer": "a whole number",
    "number": "a number",
    "null": "nothing",
}
_MOST_LISTED = 25
_MOST_SOUGHT = 1000


def report_violations(data: Any, schema: Any, origin: YamlOrigin, mistakes: Mistakes) -> Any:
    """Returns `data` without the values at fault, so that what is left can still be checked."""
    faulty = set()
    for count, error in enumerate(Draft202012Validator(schema).iter_errors(data)):
        if count == _MOST_SOUGHT:
            mistakes.raise_any()
        ref = Ref(origin, tuple(error.absolute_path))
        if error.validator == "additionalProperties":
            for key, problem in _unknown_keys(error):
                mistakes.add_at(ref.child(key).span(), problem)
                faulty.add((*ref.path, key))
        elif error.validator == "required":
            for key in _missing_keys(error):
                mistakes.add(ref, f"the key {key} is missing")
        else:
            mistakes.add(ref, _wrong_value(error, origin.walk(ref.path)[-1][1].scalar))
            faulty.add(ref.path)
    return _without(data, (), faulty)


def _without(value: Any, path: tuple[Any, ...], faulty: set[tuple[Any, ...]]) -> Any:
    if path in faulty:
        return None
    if isinstance(value, dict):
        return {key: _without(item, (*path, key), faulty) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(item, (*path, index), faulty) for index, item in enumerate(value)]
    return value


def _unknown_keys(error: Any) -> Iterator[tuple[str, str]]:
    known = error.schema["properties"]
    for key in error.instance.keys() - known.keys():
        hint = did_you_mean(key, known) or f"; the keys here are {listed(known, _MOST_LISTED)}"
        yield key, f"unknown key {key}{hint}"


def _missing_keys(error: Any) -> list[str]:
    """Leaves out a key that is there but misspelt, since that is one mistake."""
    known = error.schema["properties"]
    meant = {nearest(key, known, 0.6) for key in error.instance if key not in known}
    return [key for key in error.validator_value if key not in error.instance and key not in meant]


def _noun_for(value: object) -> str:
    return next(noun for name, noun in _NOUNS.items() if Draft202012Validator.TYPE_CHECKER.is_type(value, name))


def _wrong_value(error: Any, written: str | None) -> str:
    wanted, found = error.validator_value, _noun_for(error.instance)
    match error.validator:
        case "enum":
            options = [str(option) for option in wanted if option is not False]
            hint = did_you_mean(written or "", options)
            return f"expected {listed(options, _MOST_LISTED, 'or')}, found {written or found}{hint}"
        case "type":
            types = [wanted] if isinstance(wanted, str) else wanted
            expected = listed((_NOUNS[name] for name in types if name != "null"), joiner="or")
            return f"expected {expected}, found {found}{_retyped(types, written)}"
        case "pattern":
            return f'expected {error.schema["title"]}, found "{written}"'
        case "minimum":
            return f"expected at least {wanted}, found {written}"
        case "minLength" | "minItems" | "minProperties":
            return "it must not be empty"
    return str(error.message)


def _retyped(types: list[str], written: str | None) -> str:
    if written and "string" in types:
        return f'; write "{written}" in quotes'
    return f"; write [{written}]" if written and "array" in types else ""
