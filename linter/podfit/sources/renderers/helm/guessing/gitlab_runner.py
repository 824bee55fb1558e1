"""The job pods of a GitLab Runner, from the TOML in its chart's values."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from podfit.model.doubts import Doubt, unread_input
from podfit.model.location import KeyPath, Origin, Ref, Span
from podfit.sources import placeholders
from podfit.sources.documents import Document
from podfit.sources.renderers.helm.guessing.drafts import Drafter, put
from podfit.sources.renderers.helm.values import below, derived
from podfit.sources.renderers.layers import Layer, inside
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at
from podfit.sources.yaml.positions import YamlOrigin

_CONTAINERS = {"build": "", "helper": "helper_"}
_RESOURCES = {"cpu": "cpu", "memory": "memory", "ephemeral-storage": "ephemeral_storage"}
_COPIED = {"nodeSelector": "node_selector", "runtimeClassName": "runtime_class_name"}


def is_config(path: KeyPath, value: object) -> bool:
    return path[-2:] == ("runners", "config") and "runners.kubernetes" in str(value)


def job_pods(drafter: Drafter, path: KeyPath, config: Layer) -> Iterator[Document | Doubt]:
    text, release = _without_actions(str(config.data)), drafter.release
    try:
        stated = Layer(_marked(tomllib.loads(text)), Ref(_TomlOrigin(text, config.ref)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        reason = f"release {release.name}: the runner's job pods are unchecked, since its TOML cannot be read: {error}"
        yield unread_input(release.ref.origin.file, reason, False, True, release.namespace, ref=config.ref)
        return
    for index in range(len(list_at(stated.data, "runners"))):
        runner = below(stated, "runners", index, "kubernetes")
        if spec := list(_pod_spec(runner)):
            namespace = text_at(runner.data, "namespace") or release.namespace
            name = (*path[:-1], "jobs", *([index] if index else ()))
            yield drafter.pods(name, spec[0].ref, spec, namespace=namespace)


def _without_actions(text: str) -> str:
    """The chart runs the text through `tpl`. What an action prints is unknown, and lines stay where they are."""
    text = re.sub(r"(?m)^[ \t]*(?:\{\{[^\n]*?\}\}[ \t]*)+$", "", text)
    text = re.sub(r"(?m)(?<== )\{\{[^\n]*\}\}[ \t]*$", '"{{}}"', text)
    return re.sub(r"\{\{[^\n]*?\}\}", "{{ template }}", text)


def _pod_spec(runner: Layer) -> Iterator[Layer]:
    for field, key in _COPIED.items():
        if at(runner.data, key):
            yield put(below(runner, key), field)
    if affinity := mapping_at(runner.data, "affinity", "node_affinity"):
        where = runner.ref.child("affinity", "node_affinity")
        yield Layer(_in_camel_case(affinity), where, ("affinity", "nodeAffinity"))
    for index, (taint, effect) in enumerate(mapping_at(runner.data, "node_tolerations").items()):
        key, equals, value = taint.partition("=")
        toleration = {"key": key, "effect": effect, **({"value": value} if equals else {"operator": "Exists"})}
        yield put(derived(toleration, runner.ref.child("node_tolerations", taint)), "tolerations", index)
    yield from _containers(runner)
    if any("tolerations" in str(patch) or at(patch, "patch_path") for patch in list_at(runner.data, "pod_spec")):
        yield Layer(True, runner.ref.child("pod_spec"), ("hasOtherTolerations",))


def _containers(runner: Layer) -> Iterator[Layer]:
    stated = {name: amounts for name, prefix in _CONTAINERS.items() if (amounts := _amounts(runner, prefix))}
    for index, (name, amounts) in enumerate(stated.items()):
        yield put(derived({"name": name}, amounts[0].ref), "containers", index)
        yield from (put(amount, "containers", index, "resources", *amount.prefix) for amount in amounts)


def _amounts(runner: Layer, prefix: str) -> list[Layer]:
    return [
        put(amount, f"{section}s", resource)
        for resource, key in _RESOURCES.items()
        for section in ("request", "limit")
        if (amount := below(runner, f"{prefix}{key}_{section}")).data
    ]


def _marked(data: Any) -> Any:
    """A job's variables are filled into many of the values."""
    if isinstance(data, dict):
        return {key: _marked(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(_marked, data))
    return placeholders.mark(data) if isinstance(data, str) else data if isinstance(data, int) else str(data)


def _in_camel_case(data: Any) -> Any:
    if isinstance(data, dict):
        return {re.sub(r"_(.)", lambda m: m[1].upper(), key): _in_camel_case(value) for key, value in data.items()}
    return list(map(_in_camel_case, data)) if isinstance(data, list) else data


class _TomlOrigin(Origin):
    """TOML that is held as a string at `ref`. A key is on the first line by which the text has defined it."""

    def __init__(self, text: str, ref: Ref) -> None:
        self.file, self._lines, self._ref = ref.origin.file, text.split("\n"), ref

    def locate(self, path: KeyPath) -> Span:
        block = inside(self._ref, "\n".join(self._lines)).origin
        if not isinstance(block, YamlOrigin):
            return self._ref.span()
        rows = range(len(self._lines))
        depth = self._depth(rows[-1], path)
        row = bisect_left(rows, True, key=lambda row: self._depth(row, path) == depth)
        line = " " * block.indent + self._lines[row].rstrip()
        return Span(block.file, block.first_line + row, len(line) - len(line.lstrip()) + 1, len(line) + 1, line)

    def _depth(self, row: int, path: KeyPath) -> int:
        """How much of `path` the text has, up to the end of the entry that is on this row."""
        data: Any = None
        for end in range(row + 1, len(self._lines) + 1):
            with suppress(tomllib.TOMLDecodeError):
                data = tomllib.loads("\n".join(self._lines[:end]))
                break
        for depth, step in enumerate(path):
            in_snake_case = re.sub(r"[A-Z]", lambda m: f"_{m[0].lower()}", step) if isinstance(step, str) else step
            data = at(data, step) if at(data, step) is not None else at(data, in_snake_case)
            if data is None:
                return depth
        return len(path)
