"""Makes documents out of pieces of a release's values, each traced to its line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from podfit.model.kinds import CHART_VALUES
from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Unit
from podfit.sources.documents import Document
from podfit.sources.renderers.helm.values import merged_data
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer, LayeredOrigin

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


@dataclass(frozen=True)
class Drafter:
    release: Release
    unit: Unit

    def name(self, path: KeyPath) -> str:
        return ".".join(map(str, (self.release.name, *path)))

    def pods(self, path: KeyPath, anchor: Ref, spec: Sequence[Layer], **metadata: Any) -> Document:
        """Its `spec` is that of a pod, with the keys that readers/workloads/chart_values.py adds."""
        return self.document(CHART_VALUES, self.release.kind, path, anchor, spec, **metadata)

    def document(
        self, api_version: str, kind: str, path: KeyPath, anchor: Ref, spec: Sequence[Layer], **metadata: Any
    ) -> Document:
        """The prefixes in `spec` start below that key. `anchor` stands for whatever they do not set."""
        layers = [each._replace(prefix=("spec", *each.prefix)) for each in spec]
        metadata = {"name": self.name(path), "namespace": self.release.namespace, **metadata}
        data = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {}, **merged_data(layers)}
        return Document(data, Ref(LayeredOrigin(data, [Layer(None, anchor), *layers])), self.unit)


def put(value: Layer, *prefix: str | int) -> Layer:
    """The same value, to land at `prefix`."""
    return value._replace(prefix=prefix)
