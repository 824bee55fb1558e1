"""`interface.txt` lists the flags, rule ids and fields that programs rely on. Lines are never changed or removed."""

from pathlib import Path

import click

from podfit.cli import COMMANDS, group
from podfit.sources.schemas import load_schema
from podfit_rules import RULES

PROMISED = Path(__file__).with_name("interface.txt")
SCHEMAS = ("baseline", "check-output", "config", "graph-output", "policy-input", "pools-output", "simulate-output")


def fields(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        yield from fields(list(schema.values()))
    elif isinstance(schema, list):
        for inner in schema:
            yield from fields(inner)


def interface():
    for command in COMMANDS:
        for option in group.get_command(click.Context(group), command).params:
            flags = option.opts if isinstance(option, click.Option) else [""]
            for choice in getattr(option.type, "choices", [""]):
                yield from (f"podfit {command} {flag} {choice}".rstrip() for flag in flags)
    yield from (f"rule {rule.id}" for rule in RULES)
    yield from (f"{name}.json {field}" for name in SCHEMAS for field in fields(load_schema(name)))


def test_the_interface_only_grows():
    promised, present = set(PROMISED.read_text().splitlines()), set(interface())
    assert sorted(promised - present) == [], "these were released, and must keep working"
    assert sorted(present - promised) == [], "add these to interface.txt: python -m tests.compatibility.test_interface"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted({*PROMISED.read_text().splitlines(), *interface()})))
