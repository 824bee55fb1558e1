"""The built-in rule pack. Each rule is a module in a topic's folder, with a `RULE`."""

from importlib import import_module
from pathlib import Path

from podfit.api import Rule

RULES: tuple[Rule, ...] = tuple(
    import_module(f"{__name__}.{path.parent.name}.{path.stem}").RULE
    for path in sorted(Path(__file__).parent.glob("*/[a-z]*.py"))
    if path.parent.name != "helpers"
)
