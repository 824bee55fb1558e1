"""What the readers of the configuration's sections share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from podfit.model.quantity import parse_quantity
from podfit.model.settings import Stated
from podfit.readers.config.mistakes import Mistakes
from podfit.readers.fields import Field
from podfit.sources.yaml.positions import YamlOrigin


@dataclass(frozen=True)
class Reading:
    root: Path
    mistakes: Mistakes

    def check_quantities(self, resources: Field) -> None:
        for _, amount in resources.items():
            parsed = parse_quantity(amount.value)
            if amount and (parsed is None or parsed < 0):
                self.mistakes.add(amount.ref, f"expected a quantity such as 500m, 2 or 4Gi, found {amount.value}")

    def check_unique(self, names: Iterable[Field]) -> None:
        first: dict[str, Field] = {}
        for name in names:
            if name and first.setdefault(name.value, name) is not name:
                span = first[name.value].ref.span()
                self.mistakes.add(name.ref, f"{name.value} is already defined at {span.file}:{span.line}")


def entries(mapping: Field) -> Iterator[tuple[str, Field]]:
    """A mapping's entries, by their keys as written: `N` and `010` stay what they are."""
    assert isinstance(mapping.origin, YamlOrigin)
    for key, value in mapping.items():
        key_node = mapping.origin.walk(value.path)[-1][0]
        if value:
            yield (key_node and key_node.scalar) or str(key), value


def as_written(field: Field) -> str:
    """A scalar's text, so that `1.20` is not `1.2`."""
    assert isinstance(field.origin, YamlOrigin)
    return field.value if isinstance(field.value, str) else field.origin.walk(field.path)[-1][1].scalar or ""


def stated(field: Field, **replaced: object) -> Stated:
    data = {**field.value, **replaced}
    if data.get("severity") is False:
        data["severity"] = "off"
    return Stated(data, field.ref)
