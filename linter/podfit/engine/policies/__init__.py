"""The team's own rules, in CEL. Importing this loads the CEL library."""

from collections.abc import Container
from functools import partial

from podfit.api.rule import Rule
from podfit.engine.policies.judging import judge
from podfit.engine.policies.policy import read_policies
from podfit.model.settings import Settings


def policy_rules(settings: Settings, taken: Container[str]) -> dict[str, Rule]:
    """`taken` holds the installed rules' ids. Raises one `UsageError` that lists every mistake."""
    return {policy.id: Rule(policy.text, partial(judge, policy)) for policy in read_policies(settings, taken)}
