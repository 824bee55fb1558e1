"""The blocks of a release's values that its chart never uses. Each suspect is proven by a trial render."""

import base64
import binascii
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from podfit.model.kinds import Role
from podfit.model.labels.keys import is_generic
from podfit.model.location import KeyPath, dotted
from podfit.model.reporting.findings import Finding, Related
from podfit.model.reporting.wording import listed
from podfit.sources.documents import Document
from podfit.sources.renderers import process
from podfit.sources.renderers.helm.assembly import Chart
from podfit.sources.renderers.helm.blocks import blocks_in, is_switched_off, leaves, plain_key
from podfit.sources.renderers.helm.values import below, merged_data
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, descendants, mapping_at, text_at
from podfit.sources.renderers.tree import BuildError, Tree

_MOST_TRIALS = 16
_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_ENCODED = re.compile(r"(?<![\w./-])[A-Za-z0-9+/]{12,}={0,2}(?![\w./-])")
_MARK = "79193"
_KINDS = {"nodeselector": "nodeselector", "toleration": "tolerations", "pdb": "poddisruptionbudget"}


@dataclass(frozen=True)
class ValuesAudit:
    tree: Tree
    release: Release
    chart: Chart
    values: Layer
    """The release's own, over the defaults that are in the repository."""
    documents: Sequence[Document]
    command: Callable[[Release], process.Command]

    @cached_property
    def ignored(self) -> list[KeyPath]:
        """Without the blocks of a part that is switched off, and of a dependency that is not downloaded."""
        blocks = blocks_in(self.values.data) if self.chart.templates else ()
        suspects = list(filter(self._is_suspect, blocks))[:_MOST_TRIALS]
        return [path for path in suspects if not self._matters(path)]

    def findings(self) -> Iterator[Finding]:
        for path in self.ignored:
            meant = self._meant(path)
            yield Finding(
                f"{dotted(path)} in the values of {self.release.name} reaches no pod: its chart never reads it",
                self.values.ref.child(*path),
                label="this has no effect",
                advice=f"The chart reads {listed(meant, 3)}." if meant else "Remove it, or mend the chart.",
                key=f"{self.release.name} {dotted(path)}",
            )
        yield from self._jobs_left_out()

    @cached_property
    def _with_defaults(self) -> dict[Any, Any]:
        return merged_data([*self.chart.all_defaults, self.values])

    @cached_property
    def _defaults(self) -> dict[Any, Any]:
        return merged_data(self.chart.all_defaults)

    @cached_property
    def _references(self) -> set[KeyPath]:
        """The values that a template names in full. A subchart sees `global` too."""
        found: set[KeyPath] = set()
        for name in self.chart.templates:
            scope = tuple(re.findall(r"charts/([^/]+)/", name.partition("templates/")[0]))
            paths = [tuple(each.split(".")[1:]) for each in _REFERENCE.findall(self.chart.template_text(name))]
            found.update((*scope, *path) for path in paths)
            found.update(path for path in paths if path[0] == "global")
        return {path[:depth] for path in found for depth in range(1, len(path) + 1)}

    @cached_property
    def _shown(self) -> set[tuple[str, str]]:
        return {leaf for each in self.documents for leaf in leaves(each.data)}

    def _is_suspect(self, path: KeyPath) -> bool:
        if path in self._references or any(path[: len(each.scope)] == each.scope for each in self.chart.missing):
            return False
        values = self._with_defaults
        if is_switched_off(values, path) or any(
            path[: len(each.scope)] == each.scope and not each.is_on(values) for each in self.chart.foreign
        ):
            return False
        if path[-1] in mapping_at(self._defaults, *path[:-1]):
            # A helper may read it from its part's values, while something else keeps that part off.
            return not re.search(rf"\b{re.escape(str(path[-1]))}\b", _REFERENCE.sub("", self._expressions))
        # Under a key of the user's own, it may be there only for its YAML anchor.
        chart_keys = {plain_key(key) for key in (*self._defaults, *(each[0] for each in self._references))}
        is_own_key = plain_key(path[0]) not in chart_keys
        return not (is_own_key and set(leaves(at(values, *path))) <= self._shown)

    @cached_property
    def _expressions(self) -> str:
        return "\n".join(re.findall(r"\{\{.*?\}\}", self.chart.text, re.DOTALL))

    def _matters(self, path: KeyPath) -> bool:
        """The block's values are marked, not removed, since a default that is the same could take their place."""
        marked = Layer(_marked(at(self.values.data, *path)), self.release.ref, path)
        # A list is replaced whole, so one from the defaults has to be given again.
        lists = [
            below(self.values, *path[:end])._replace(prefix=path[:end])
            for end, step in enumerate(path)
            if isinstance(step, int)
        ]
        trial = replace(self.release, values=(*self.release.values, *lists[:1], marked))
        commands = [self.command(each) for each in (self.release, trial)]

        def differs() -> bool:
            try:
                before, after = (process.run(self.tree, each) for each in commands)
            except BuildError:
                return True
            # A chart may make random secrets, and may hand values to its program in one.
            return _MARK in _with_secrets_decoded(after) or _ENCODED.sub("", before) != _ENCODED.sub("", after)

        key = b"".join(process.key_of(self.tree, each) for each in commands)
        return self.tree.workspace.cache.once("trial", key, differs)

    @cached_property
    def _own_data(self) -> dict[Any, Any]:
        return merged_data(self.release.values)

    def _meant(self, path: KeyPath) -> list[str]:
        """The keys of the same kind at another depth, or in another order, the likeliest first."""

        def kind(key: object) -> str:
            name = plain_key(key)
            return "affinity" if name.endswith("affinity") else _KINDS.get(name.removesuffix("s"), name)

        stated = (each for each, _ in descendants(self._defaults))
        fitting = [each for each in {*self._references, *stated} - {path} if kind(each[-1]) == kind(path[-1])]
        read = [each for each in fitting if each in self._references] or [e for e in fitting if not self._is_suspect(e)]
        own = set(map(plain_key, path[:-1]))
        near = [dotted(each) for each in read if own <= (steps := set(map(plain_key, each[:-1]))) or steps <= own]
        return sorted(near, key=lambda each: (-SequenceMatcher(a=each, b=dotted(path)).ratio(), each))

    def _jobs_left_out(self) -> Iterator[Finding]:
        """A selector that all the release's long-running pods get is meant for its Jobs too."""
        stated = mapping_at(self._own_data, "nodeSelector")
        pins = {key for key, value in stated.items() if value is not None and not is_generic(str(key))}
        pods = [(each, _pod_spec(each)) for each in self.documents if pins and each.role is Role.WORKLOAD]
        lasting = [spec for each, spec in pods if each.kind in ("Deployment", "StatefulSet")]
        if not lasting or not all(pins <= mapping_at(spec, "nodeSelector").keys() for spec in lasting):
            return
        for job, spec in pods:
            is_placed = at(spec, "affinity", "nodeAffinity") or not all(
                map(is_generic, mapping_at(spec, "nodeSelector"))
            )
            if job.kind in ("Job", "CronJob") and not is_placed:
                name = f"{job.kind} {text_at(job.data, 'metadata', 'name')}"
                others = sorted(dotted(each) for each in self._references if each[1:] and each[-1] == "nodeSelector")
                yield Finding(
                    f"The nodeSelector in the values of {self.release.name} does not reach its {name}",
                    job.ref.child("kind"),
                    label="it can land on any node",
                    related=(Related(self.values.ref.child("nodeSelector"), "the other pods get this"),),
                    advice=f"Give the Job one too. The chart also reads {listed(others, 4, 'or')}."
                    if others
                    else "Add it to the Job's template, or with a post-renderer.",
                    key=f"{self.release.name} {job.kind}",
                )


def _pod_spec(workload: Document) -> Any:
    spec = at(workload.data, "spec", "jobTemplate", "spec") or at(workload.data, "spec")
    return at(spec, "template", "spec")


def without_blocks(values: Layer, paths: Sequence[KeyPath]) -> Layer:
    for path in paths:
        values = values._replace(data=_without(values.data, path))
    return values


def _without(data: Any, path: KeyPath) -> Any:
    if isinstance(data, list):
        return [_without(item, path[1:]) if index == path[0] else item for index, item in enumerate(data)]
    if not isinstance(data, dict) or path[0] not in data:
        return data
    rest = {key: value for key, value in data.items() if key != path[0]}
    return data | {path[0]: _without(data[path[0]], path[1:])} if path[1:] else rest


def _marked(data: Any) -> Any:
    """A number or a quantity stays one."""
    if isinstance(data, dict):
        return {key: _marked(value) for key, value in data.items()}
    if isinstance(data, list):
        return list(map(_marked, data))
    return _MARK + data if isinstance(data, str) else int(_MARK) if type(data) in (int, float) else data


def _with_secrets_decoded(output: str) -> str:
    """A chart may hand values to its program in a Secret."""

    def decoded(match: re.Match[str]) -> str:
        with suppress(binascii.Error, UnicodeDecodeError):
            return base64.b64decode(match[0]).decode()
        return ""

    return _ENCODED.sub(decoded, output)
