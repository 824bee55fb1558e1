"""`graph --format html`: one file that loads nothing, and runs no script or style but its own."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from podfit.engine.check import check
from podfit.engine.project import Project
from podfit.report.escaping import printable
from podfit.report.graph.html.data import Page

_STYLES = ("page.css", "matrix.css", "details.css")
_SCRIPTS = ("dom.js", "model.js", "bars.js", "findings.js", "details.js", "matrix.js", "page.js")
"""They share one scope, in this order."""


def render(project: Project) -> str:
    style = "".join(map(_asset, _STYLES))
    script = "".join(map(_asset, _SCRIPTS))
    data = json.dumps(_printable(Page(check(project)).data(project.graphs)), separators=(",", ":"))
    # `<` could end the element that holds the data, and `##[` is a command to a CI runner.
    data = data.replace("<", "\\u003c").replace("#", "\\u0023")
    page = Template(_asset("page.html"))
    return page.substitute(style=style, script=script, data=data, style_hash=_hash(style), script_hash=_hash(script))


def _asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"


def _printable(value: object) -> object:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    return [_printable(item) for item in value] if isinstance(value, list | tuple) else value
