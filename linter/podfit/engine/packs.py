"""Finds the installed rule packs."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from podfit.model.settings import UsageError

if TYPE_CHECKING:
    from podfit.api.rule import Rule

ENTRY_POINT_GROUP = "podfit.rules"
OWN_PACK = "podfit_rules"


def installed_packs() -> list[EntryPoint]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.value)


@cache
def installed_rules() -> "dict[str, Rule]":
    """By id, in order. A pack that does not load stops the run, since its rules would otherwise seem to pass."""
    from podfit.api.rule import Rule  # slow to load, and a run that is answered from the cache needs no rule

    rules: dict[str, Rule] = {}
    for pack in installed_packs():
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
