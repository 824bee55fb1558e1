"""The rows that describe simple pool formats: podfit's own, and those under `poolKinds:`."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, cast

from podfit.sources.yaml.composer import compose

PoolKind = Mapping[str, Any]
"""As `poolKind` in schemas/config.json describes it."""
MODULE = "module"
"""The `kind` of a module call that a row describes."""


@cache
def built_in_pool_kinds() -> list[PoolKind]:
    text = Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")
    return cast("list[PoolKind]", compose(text, stand_ins=False))


def for_terraform(rows: Iterable[PoolKind], kind: str, source: str = "") -> list[PoolKind]:
    """For a type of resource, or for a call of the module at `source`, at any version."""
    if kind == MODULE:
        return [row for row in rows if MODULE in row and fnmatchcase(source.partition("?")[0], row[MODULE])]
    return [row for row in rows if row.get("resource") == kind]
