"""Words, advice and a mend for each way that a value can break a schema."""

import json
import re

from podfit.model.labels.taints import EFFECTS
from podfit.model.location import Ref, dotted
from podfit.model.quantity import parse_quantity
from podfit.model.reporting.wording import listed
from podfit.readers.validation.faults import Fault, Mend
from podfit.readers.validation.formats import FORMATS, SUGGESTIONS
from podfit.readers.validation.structure import KEY_FAULTS, type_names
from podfit.readers.validation.vocabulary import guess, homes
from podfit.sources.yaml.positions import YamlOrigin
from podfit.sources.yaml.scalars import key_text, resolve

_WANTED = {
    "object": "a mapping",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}
_LONGEST_SHOWN = 70
_INT32 = 2**31 - 1


def explain(fault: Fault, at: Ref, reference: str) -> Fault:
    """`reference` is the definition that the whole document was checked against."""
    schema, value = fault.schema, fault.value
    match fault.keyword:
        case "type":
            return _wrong_type(fault, at)
        case "enum":
            choices = [choice for choice in schema["enum"] if choice]
            worded = Fault(fault.path, f"is {shown(value)}, but must be {listed(choices, 9, 'or')}")
            return _suggesting(worded, value, choices)
        case "format":
            return _wrong_format(fault)
        case "propertyNames":
            key, name = str(fault.path[-1]), schema["propertyNames"]["format"]
            worded = Fault(fault.path, f"has a key that {FORMATS[name](key)}", "Rename the key, or remove it.")
            return _suggesting(worded, key, [word for word in SUGGESTIONS.get(name, ()) if word not in value], True)
        case "minimum" | "maximum":
            least, most = schema["minimum"], schema["maximum"]
            bounds = f"at least {least}" if value < least and most >= _INT32 else f"from {least} to {most}"
            return Fault(fault.path, f"is {value}, but must be {bounds}", f"Use a number that is {bounds}.")
        case "minItems":
            return Fault(fault.path, "must not be empty", "Add an entry, or remove the field that holds it.")
        case "maxItems":
            most = schema["maxItems"]
            return Fault(fault.path, f"has {len(value)} entries, and the limit is {most}", "Remove some.")
        case "required":
            choices = schema["properties"][fault.path[-1]].get("enum")
            advice = f"Add {fault.path[-1]}: {listed(choices, 9, 'or')}." if choices else f"Add {fault.path[-1]}."
            return Fault(fault.path, "is missing", advice)
    return _stray_key(fault, reference) if fault.keyword in KEY_FAULTS else fault


def shown(value: object) -> str:
    text = value if isinstance(value, str) else str(value)
    text = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
    return json.dumps(text, ensure_ascii=False) if isinstance(value, str) else text


def _suggesting(fault: Fault, word: str, choices: list[str], is_key: bool = False) -> Fault:
    found = guess(word, choices)
    if found is None:
        return fault._replace(advice=fault.advice or f"Use {listed(choices, 9, 'or')}.")
    return fault._replace(advice=f"Write {found[0]}.", mend=Mend("rename" if is_key else "set", *found))


def _wrong_type(fault: Fault, at: Ref) -> Fault:
    value, names = fault.value, type_names(fault.schema)
    wanted = "a quantity" if "number" in names else listed((_WANTED[name] for name in names), joiner="or")
    if isinstance(value, dict | list):
        problem = f"is {'a mapping' if isinstance(value, dict) else 'a list'}, but must be {wanted}"
        return Fault(fault.path, problem, _shape_advice(fault, names))
    if isinstance(value, str):
        problem = f"is the string {shown(value)}, but must be {wanted}"
        if "integer" in names and re.fullmatch(r"-?(0|[1-9][0-9]{0,9})", value):
            return Fault(fault.path, problem, "Remove the quotes.", Mend("set", int(value)))
        if "boolean" in names and value.lower() in ("true", "false"):
            return Fault(fault.path, problem, "Remove the quotes.", Mend("set", value.lower() == "true"))
        return Fault(fault.path, problem, _shape_advice(fault, names))
    written = _as_written(at, value)
    text = written or key_text(value)
    problem = f"is the {'boolean' if isinstance(value, bool) else 'number'} {text}, but must be {wanted}"
    if names != ["string"] or "enum" in fault.schema:
        return Fault(fault.path, problem, _shape_advice(fault, names))
    return Fault(fault.path, problem, f'Quote it: "{text}".', Mend("set", written) if written else None)


def _shape_advice(fault: Fault, names: list[str]) -> str:
    if "enum" in fault.schema:
        return f"Use {listed(filter(None, fault.schema['enum']), 9, 'or')}."
    if names == ["array"]:
        return "Make it a list: start each entry with '- '."
    if names == ["object"]:
        fields = listed(fault.schema.get("properties", ()), 6, "or")
        return f"Make it a mapping with {fields}." if fields else "Write each entry as 'key: value', with no '- '."
    return f"Write {listed((_WANTED[name] for name in names), joiner='or')}."


def _as_written(at: Ref, value: object) -> str | None:
    """YAML reads `1.20` as 1.2 and `yes` as true, so only the file knows which string was meant."""
    origin, path = at.origin.literal(at.path) or at
    if not isinstance(origin, YamlOrigin) or not origin.has(path):
        return None
    text = origin.walk(path)[-1][1].scalar
    return text if text and repr(resolve(text)) == repr(value) else None


def _wrong_format(fault: Fault) -> Fault:
    name, value = fault.schema["format"], fault.value
    worded = Fault(fault.path, f"is {shown(value)}, which {FORMATS[name](value)}", "Correct the value.")
    if name.endswith("quantity") and parse_quantity(value) is None:
        return _suggesting_quantity(worded, str(value))
    if name == "value-and-effect":
        head, colon, effect = value.rpartition(":")
        if effect not in EFFECTS and (found := guess(effect, EFFECTS)):
            meant = head + colon + found[0]
            return worded._replace(advice=f"Write {meant}.", mend=Mend("set", meant, found[1]))
    return _suggesting(worded, value, list(SUGGESTIONS[name])) if name in SUGGESTIONS else worded


def _suggesting_quantity(fault: Fault, text: str) -> Fault:
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([KMGTPE])(i?)B?", text, re.IGNORECASE | re.ASCII)
    if match is None:
        return fault._replace(advice="Write a number with an optional suffix, such as 250m, 2, 512Mi or 1G.")
    binary = f"{match[1]}{match[2].upper()}i"
    if match[3]:
        return fault._replace(advice=f"Write {binary}.", mend=Mend("set", binary, safe=fault.path[-1] != "cpu"))
    if fault.path[-1] == "cpu":
        return fault._replace(advice=f"Write {match[1]}m for thousandths of a core.")
    decimal = match[1] + match[2].upper().replace("K", "k")
    advice = f"Write {binary} (powers of 1024) or {decimal} (powers of 1000)."
    return fault._replace(advice=advice, mend=Mend("set", binary, safe=False))


def _stray_key(fault: Fault, reference: str) -> Fault:
    *parent, key = fault.path
    key, fields = str(key), list(fault.schema["properties"])
    free = [name for name in fields if name not in fault.value]
    if key.endswith("RequiredDuringExecution") and (meant := key.replace("Required", "Ignored")) in fields:
        advice = f"Write {meant}. To evict running pods, use a NoExecute taint."
        mend = Mend("rename", meant, safe=False) if meant in free else None
        return Fault(fault.path, "was planned but never added to Kubernetes", advice, mend)
    found = guess(key, fields)
    places = homes(reference, key)
    if found and (found[1] or not places):
        mend = Mend("rename", *found) if found[0] in free else None
        advice = f"Write {found[0]}." if mend else f"Merge it into {found[0]}."
        return Fault(fault.path, f"is not a field; did you mean {found[0]}?", advice, mend)
    if places:
        here = re.sub(r"\[\d+\]", "[]", dotted(tuple(parent))).split(".")
        home = ".".join(max(places, key=lambda place: (sum(map(str.__eq__, here, place)), -len(place))))
        where = f"under {home}" if home else "at the top level"
        return Fault(
            fault.path, f"is in the wrong place: it belongs {where}", f"Move it {where}; check the indentation."
        )
    if "matchLabels" in fields and not isinstance(fault.value[key], dict | list):
        return Fault(fault.path, "is not a field: labels belong under matchLabels", "Move it under matchLabels.")
    if "requests" in fields and parse_quantity(fault.value[key]) is not None:
        return Fault(fault.path, "is not a field: amounts belong under requests or limits", "Move it under either.")
    if fault.keyword == "x-other-fields":
        advice = "Check its spelling and indentation, unless your Kubernetes is newer than podfit."
        return Fault(fault.path, "is not a field here", advice, warning="may be rejected by the API server")
    if reference.startswith("kubernetes.json") and re.fullmatch(r"[a-z]+(?:[A-Z][a-z]*)+", key):
        advice = f"Remove it, unless your Kubernetes is newer than podfit. The fields here are {listed(fields, 9)}."
        return Fault(
            fault.path, "is not a field that podfit knows", advice, warning="may be rejected by the API server"
        )
    return Fault(fault.path, "is not a field", f"Remove it. The fields here are {listed(fields, 9)}.")
