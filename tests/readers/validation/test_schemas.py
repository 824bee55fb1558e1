"""The compiled schemas mean what jsonschema takes them to mean."""

import pytest
from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry, Resource

from podfit.readers.validation.formats import FORMATS
from podfit.readers.validation.structure import KEY_FAULTS, checker
from podfit.sources.schemas import load_schema
from tests.readers.validation.mutations import mutants, places

FILES = {"NodePool": "karpenter", "ClusterConfig": "eksctl"}
NAMES = ("kubernetes", *FILES.values())
COMPILED = {
    *("$ref", "description", "type", "enum", "format", "minimum", "maximum", "items", "minItems", "maxItems"),
    *("properties", "patternProperties", "additionalProperties", "propertyNames", "required"),
    *("x-rule", "x-other-fields"),
}


def keywords(schema):
    yield from schema
    inner = [schema.get(name) for name in ("items", "additionalProperties", "propertyNames")]
    for part in (*inner, *schema.get("properties", {}).values(), *schema.get("patternProperties", {}).values()):
        yield from keywords(part) if part else ()


@pytest.mark.parametrize("name", NAMES)
def test_a_schema_is_valid_and_uses_only_what_is_compiled(name):
    Draft202012Validator.check_schema(load_schema(name))
    assert {word for schema in load_schema(name)["$defs"].values() for word in keywords(schema)} <= COMPILED


def test_closures_and_jsonschema_find_the_same_faults():
    registry = Registry().with_resources((f"{name}.json", Resource.from_contents(load_schema(name))) for name in NAMES)
    formats = FormatChecker(())
    for name, wrong in FORMATS.items():
        types = (str, int, float) if name.endswith("quantity") else (str,)
        formats.checks(name)(lambda value, wrong=wrong, types=types: type(value) not in types or not wrong(value))
    faulty = 0
    for item, changes in mutants(2, 500):
        for path, parent in reversed(list(places(item))):
            if parent[path[-1]] is None:
                del parent[path[-1]]  # Null is absent to Kubernetes, and a value to JSON Schema.
        reference = f"{FILES.get(item['kind'], 'kubernetes')}.json#/$defs/{item['kind']}"
        validator = Draft202012Validator({"$ref": reference}, registry=registry, format_checker=formats)
        faults = checker(reference)(item)
        # Above a stray key, nothing is said to be missing.
        hushed = {fault.path[:n] for fault in faults if fault.keyword in KEY_FAULTS for n in range(len(fault.path))}
        errors = ((tuple(error.absolute_path), error.validator) for error in validator.iter_errors(item))
        theirs = {path for path, keyword in errors if keyword != "required" or path not in hushed}
        ours = {
            fault.path[:-1] if fault.keyword in ("required", "additionalProperties", "propertyNames") else fault.path
            for fault in faults
            if fault.keyword in Draft202012Validator.VALIDATORS
        }
        assert ours == theirs, changes
        faulty += bool(ours)
    assert faulty > 100
