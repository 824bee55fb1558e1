"""Scheduling fields that stand beside those that an operator reads, where it never looks."""

from collections.abc import Iterator
from itertools import islice

from podfit.model.location import KeyPath, dotted
from podfit.model.meta import Meta
from podfit.model.reporting.findings import Finding, Severity
from podfit.readers.fields import UNSTATED, Field
from podfit.readers.operators.paths import Place
from podfit.readers.operators.template import Row, fields_of
from podfit.readers.validation.vocabulary import is_typo

_AFFINITIES = ("nodeAffinity", "podAffinity", "podAntiAffinity")
_PLACEMENT = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", *_AFFINITIES)


def stray_fields(meta: Meta, row: Row, place: Place) -> Iterator[Finding]:
    read = list(_read_paths(row, place))
    on_the_way = {path[:depth] for path in read for depth in range(len(path) + 1)}
    top = len(place.root.path)
    for holder in sorted({path[:depth] for path in read for depth in range(top, len(path))}, key=str):
        mapping = _at(place.root, holder[top:])
        for key, value in mapping.items() if type(mapping.value) is dict else ():
            meant = next((name for name in _PLACEMENT if key == name or is_typo(str(key), name)), None)
            if meant and value.value and value.path not in on_the_way:
                home = _home(meant, read, holder)
                yield Finding(
                    f"{meta} has a field that its operator never reads: {_short(value.path[top:])}",
                    value.ref,
                    meta,
                    advice=f"Write it as {_short(home[top:])}." if home else "Remove it.",
                    level=Severity.WARNING,
                    key=dotted(value.path[top:]),
                )


def _read_paths(row: Row, place: Place) -> Iterator[KeyPath]:
    def own(paths: str) -> Iterator[Field]:
        choices = (each.strip() for each in paths.split("|"))
        return (
            field
            for each in choices
            if "$parent" not in each and "$caller" not in each
            for field in place.matches(each)
        )

    specs = [each["spec"] for each in own(row["template"])] if "template" in row else []
    specs += own(row["podSpec"]) if "podSpec" in row else ()
    yield from ((*spec.path, name) for spec in specs for name in fields_of(row))
    yield from (field.path for paths in row.get("fields", {}).values() for field in own(paths))


def _at(root: Field, path: KeyPath) -> Field:
    for step in path:
        root = root[step] if isinstance(step, str) else next(islice(root, step, None), UNSTATED)
    return root


def _home(name: str, read: list[KeyPath], holder: KeyPath) -> KeyPath | None:
    homes = [
        path
        for path in read
        if str(path[-1]).lower().endswith(name.lower()) and (name != "affinity" or path[-1] == name)
    ]
    homes = homes or [(*path, name) for path in read if path[-1] == "affinity" and name in _AFFINITIES]
    return max(homes, key=lambda path: path[: len(holder)] == holder, default=None)


def _short(path: KeyPath) -> str:
    """From the last list's item, which is the job or the step that the finding is about."""
    return dotted(path[max((at + 1 for at, step in enumerate(path) if isinstance(step, int)), default=0) :])
