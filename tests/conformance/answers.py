"""Asks podfit about a case, through its command line."""

import contextlib
import json
import tempfile
from dataclasses import dataclass

from click.testing import CliRunner


@dataclass(frozen=True)
class Claim:
    """A finding."""

    rule: str
    severity: str
    subject: str  # Kind/namespace/name
    message: str = ""


@dataclass(frozen=True)
class Answers:
    claims: tuple
    workloads: dict  # entries of `graph --format json`, by Kind/namespace/name


class NoAnswerError(Exception):
    pass


def ask_podfit(case):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(case.write_folder(folder)):
        findings, (cluster,) = _run("check")["findings"], _run("graph")["clusters"]
    claims = tuple(Claim(f["rule"], f["severity"], _name(f["object"]), f["message"]) for f in findings)
    return Answers(claims, {_name(workload): workload for workload in cluster["workloads"]})


def _run(command):
    from podfit.cli import group  # not needed to record

    result = CliRunner().invoke(group, [command, ".", "--format", "json", "--no-cache"])
    if result.exit_code not in (0, 1) or not isinstance(result.exception, SystemExit | None):
        raise NoAnswerError(f"{command} exits {result.exit_code}: {result.stderr.strip()[-300:] or result.exception!r}")
    return json.loads(result.stdout)


def _name(item):
    return f"{item['kind']}/{item['namespace'] or 'default'}/{item['name']}" if item else ""
