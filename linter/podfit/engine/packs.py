"""Finds the installed rule packs."""

from functools import cache
from importlib.metadata import entry_points

from podfit.api.rule import Rule
from podfit.model.settings import UsageError

ENTRY_POINT_GROUP = "podfit.rules"


@cache
def installed_rules() -> dict[str, Rule]:
    """By id, in order. A pack that does not load stops the run, since its rules would otherwise seem to pass."""
    rules: dict[str, Rule] = {}
    for pack in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.value):
        try:
            offered = list(pack.load())
        except Exception as error:
            raise UsageError(f"the rule pack {pack.value} does not load: {error!r}") from error
        for rule in offered:
            if not isinstance(rule, Rule):
                raise UsageError(f"the rule pack {pack.value} lists {rule!r}, which is no podfit.api.Rule")
            if rules.setdefault(rule.id, rule) is not rule:
                raise UsageError(f"the rule pack {pack.value} defines {rule.id}, which another pack has")
    if not rules:
        raise UsageError("no rules are installed; install podfit with pip, which registers its own")
    return dict(sorted(rules.items()))
