"""Writes a check's outcome. Each format is a module with a `render` function, loaded when it is asked for."""

import os
from importlib import import_module
from typing import IO

from podfit.model.reporting.results import Report

FORMATS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")


def render(report: Report, format: str, *, colour: bool = False, notes: bool = False) -> str:
    """The whole output, with its last line feed. Only text and Markdown leave anything out, and not with `notes`."""
    if format not in FORMATS:
        raise ValueError(f"unknown format: {format}")
    options = {"text": {"colour": colour, "notes": notes}, "markdown": {"notes": notes}}.get(format, {})
    output: str = import_module(f"podfit.report.check.{format}").render(report, **options)
    return output


def use_colour(flag: str | None, stream: IO[str]) -> bool:
    """`flag` is `always`, `never`, or `auto` to leave it to the environment and the stream."""
    if flag in ("always", "never"):
        return flag == "always"
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return os.environ.get("TERM") != "dumb" and stream.isatty()
