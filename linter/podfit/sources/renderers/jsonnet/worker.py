"""Evaluates the request in the file that is its argument. It runs as a process of its own, and reads no other file."""

import json
import os
import re
import sys
from typing import Any

import _gojsonnet

_MISSING = "it is not in the repository"
_UNBOUND = re.compile(r"Undefined external variable: (\S+)|Missing argument: (\w+)\s+Top-level function")
_MOST_VARIABLES = 100

# Tanka's native functions. A chart is left for the render queue.
_NATIVE = """function(name) {
  parseJson(json): std.parseJson(json),
  parseYaml(yaml): local parsed = std.parseYaml(yaml); if std.isArray(parsed) then parsed else [parsed],
  manifestJsonFromJson(json, indent): json,
  manifestYamlFromJson(json): json,
  sha256(text): std.sha256(text),
  escapeStringRegex: std.native('escape'),
  regexMatch: std.native('match'),
  regexSubst: std.native('replace'),
  helmTemplate(name, chart, options): {
    ['release_' + name]: {apiVersion: 'podfit/tanka', kind: 'Chart', metadata: {name: name}, chart: chart} + options,
  },
}[name]"""
_CALLBACKS = {
    "escape": (("text",), re.escape),
    "match": (("pattern", "text"), lambda pattern, text: bool(re.search(pattern, text))),
    "replace": (
        ("pattern", "text", "new"),
        lambda old, text, new: re.sub(old, re.sub(r"\$\{?(\d)\}?", r"\\\1", new), text),
    ),
}


def evaluate(request: dict[str, Any]) -> dict[str, Any]:
    def source(name: str) -> str:
        return str(request["files"][name]).replace("std.native(", "(import 'podfit-native')(")

    def imported(folder: str, reference: str) -> tuple[str, bytes]:
        if reference == "podfit-native":
            return reference, _NATIVE.encode()
        name = request["imports"].get(f"{os.path.normpath(folder)}\n{reference}")
        if name is None:
            raise RuntimeError(_MISSING)
        return name, source(name).encode()

    options = request["options"]
    unknown: list[str] = []
    for _ in range(_MOST_VARIABLES):
        try:
            entry = request["entry"]
            output = _gojsonnet.evaluate_snippet(
                entry, source(entry), import_callback=imported, native_callbacks=_CALLBACKS, **options
            )
            return {"output": json.loads(output), "unknown": unknown}
        except RuntimeError as error:
            if not (unbound := _UNBOUND.search(str(error))):
                # The library reads on past the end of a callback's message, into other memory.
                return {"error": re.sub(f"{_MISSING}.*", _MISSING, str(error)), "unknown": unknown}
            name = unbound[1] or unbound[2]
            unknown += [] if name in request["variables"] else [name]
            options["ext_vars" if unbound[1] else "tla_vars"][name] = request["variables"].get(name, f"$({name})")
    return {"error": f"it has more than {_MOST_VARIABLES} variables", "unknown": unknown}


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as file:
        json.dump(evaluate(json.load(file)), sys.stdout)
