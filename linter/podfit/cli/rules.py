"""`podfit rules`."""

from pathlib import Path

import click

from podfit.cli.options import FILE, emit
from podfit.engine.check import rules_for
from podfit.model.reporting.wording import did_you_mean
from podfit.model.settings import UsageError
from podfit.readers.config import read_settings
from podfit.report import rules as pages


@click.command("rules")
@click.argument("rule_id", metavar="[ID]", required=False)
@click.option("--format", "format_name", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
@click.option("--config", type=FILE, help="The configuration, for its policies. Default: the nearest .podfit.yaml.")
def command(rule_id: str | None, format_name: str, config: Path | None) -> None:
    """List the rules, or explain one."""
    rules = {name: rule.text for name, rule in rules_for(read_settings(Path.cwd(), config)).items()}
    if rule_id is not None and rule_id not in rules:
        raise UsageError(f"there is no rule {rule_id}{did_you_mean(rule_id, rules)}")
    if format_name == "markdown":
        emit(pages.reference(list(rules.values())) if rule_id is None else pages.section(rules[rule_id]))
    else:
        emit(pages.table(list(rules.values())) if rule_id is None else pages.explanation(rules[rule_id]))
