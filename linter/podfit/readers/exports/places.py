"""Where each exported field is written in its own repository. The text of the line is left behind."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from podfit.model.labels.selectors import Requirement
from podfit.model.labels.taints import Toleration
from podfit.model.location import NOWHERE, KeyPath, Origin, Ref, Span
from podfit.model.meta import Meta
from podfit.model.pods import Container, Pod, PodTerm, Spread
from podfit.model.reporting.findings import Finding
from podfit.model.workloads import RollingUpdate

_PLACE = re.compile(r"(?:(.*):)?(\d+):(\d+)", re.DOTALL)
# The fields below a `Ref` that findings point at. Any other is shown at the nearest field above it.
_OF_OBJECTS = """metadata/name metadata/namespace spec/minAvailable spec/maxUnavailable spec/selector spec/strategy
spec/hard spec/weight spec/storageClassName spec/accessModes value globalDefault volumeBindingMode"""
_OF_PODS = "nodeSelector affinity tolerations priorityClassName runtimeClassName serviceAccountName hostNetwork"


class ExportedOrigin(Origin):
    def __init__(self, file: str, lines: Mapping[str, str], *, of_platform: bool) -> None:
        """Raises `ValueError`."""
        self.file, self.of_platform = file, of_platform
        self._spans = {path_of(pointer): _span(file, place) for pointer, place in lines.items()}

    def locate(self, path: KeyPath) -> Span:
        above = (path[:length] for length in range(len(path), -1, -1))
        return next((self._spans[each] for each in above if each in self._spans), Span(self.file))


def is_platforms_own(finding: Finding) -> bool:
    """Whether all of it lies in an export of pools, so that nobody in this repository caused it or can mend it."""
    refs = (finding.at, *(each.ref for each in finding.related), *([finding.subject.ref] if finding.subject else ()))
    origins = {ref.origin for ref in refs} - {NOWHERE.origin}
    return bool(origins) and all(isinstance(each, ExportedOrigin) and each.of_platform for each in origins)


class Places:
    """Collects the lines of one object, by the document that they are in."""

    def __init__(self) -> None:
        self._lines: dict[Origin, dict[str, str]] = {}

    def add(self, ref: Ref) -> str:
        """Returns the ref as it is written: the number of its document, and a JSON pointer."""
        span = ref.span()
        file = "" if span.file == ref.origin.file else f"{span.file}:"
        self._lines.setdefault(ref.origin, {})[_pointer(ref.path)] = f"{file}{span.line}:{span.column}"
        return f"{list(self._lines).index(ref.origin)}#{_pointer(ref.path)}"

    def add_fields_of(self, record: object) -> None:
        for ref in _fields_pointed_at(record):
            if ref.origin is not NOWHERE.origin and ref.span() != ref.parent.span():
                self.add(ref)

    def written(self) -> list[dict[str, Any]]:
        return [{"file": origin.file, "lines": dict(sorted(lines.items()))} for origin, lines in self._lines.items()]


def _fields_pointed_at(record: object) -> Iterator[Ref]:
    match record:
        case Meta(ref=ref):
            yield from (ref.child(*path.split("/")) for path in _OF_OBJECTS.split())
            yield from (ref.child("metadata", "annotations", str(key)) for key in record.annotations)
        case Pod(ref=ref):
            yield from map(ref.child, _OF_PODS.split())
            yield from (ref.parent.child("metadata", "annotations", str(key)) for key in record.annotations)
            yield ref.parent.child("metadata", "labels")
        case Container(ref=ref):
            yield record.resources_ref
            yield from (ref.child("resources", "requests", name) for name in record.requests)
            yield from (ref.child("resources", "limits", name) for name in record.limits)
        case Requirement():
            yield from map(record.value_ref, range(len(record.values)))
        case Toleration(ref=ref) | Spread(ref=ref) | PodTerm(ref=ref):
            yield from map(ref.child, ("key", "value", "effect", "topologyKey"))
        case RollingUpdate(ref=ref):
            yield from map(ref.child, ("maxSurge", "maxUnavailable"))


def _pointer(path: KeyPath) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)


def path_of(pointer: str) -> KeyPath:
    keys = (key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])
    return tuple(int(key) if key.isdecimal() else key for key in keys)


def _span(file: str, place: str) -> Span:
    match = _PLACE.fullmatch(place)
    if match is None:
        raise ValueError(f"{place} is no line and column")
    return Span(match[1] or file, int(match[2]), int(match[3]), int(match[3]))
