"""Terraform's file functions. tfparse would read any path, so podfit answers them from the repository itself."""

import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

from podfit.sources.files import disk
from podfit.sources.files.workspace import UnreadableError
from podfit.sources.terraform.evaluation.copies import Evaluate
from podfit.sources.terraform.evaluation.scopes import Scope, Term
from podfit.sources.terraform.hcl.parser import parse_template
from podfit.sources.terraform.hcl.syntax import Call, Entry, HclError, Literal, Node, Opaque, Place, Tuple
from podfit.sources.terraform.modules import Module

FILE_FUNCTIONS = {"file": 1, "filebase64": 1, "fileexists": 1, "templatefile": 2, "fileset": 2}
"""With the number of arguments of each."""
_MOST_LISTED = 10_000


def call_file_function(call: Call, scope: Scope, root: Module, evaluate: Evaluate) -> Node:
    """Unknown for a file that is missing or lies outside the repository: it may be there when Terraform runs."""
    unknown = Opaque(f"{call.name}(...)")
    name = evaluate(Term(call.arguments[0], scope)) if len(call.arguments) == FILE_FUNCTIONS[call.name] else None
    if not isinstance(name, str) or name.startswith("~") or not root.repository.allows(path := root.folder / name):
        return unknown
    if call.name == "fileexists":
        return Literal(disk.isfile(path))
    if call.name == "fileset":
        pattern = evaluate(Term(call.arguments[1], scope))
        return (_file_set(root, path, pattern) if isinstance(pattern, str) else None) or unknown
    try:
        source = root.repository.read(path)
        whole = Place(source, 0, len(source.text))
        if call.name == "templatefile":
            inner = Scope(scope.instance, {}, Term(call.arguments[1], scope), scope.in_loop)
            return Term(parse_template(source), inner, whole)
    except (UnreadableError, HclError):
        return unknown
    if call.name == "filebase64":
        return Literal(b64encode(source.text.encode()).decode())
    return Term(Literal(source.text), Scope(scope.instance), whole)


def _file_set(root: Module, folder: Path, pattern: str) -> Node | None:
    """None for a pattern that needs more than `*`, `**`, `?` and `{a,b}` to match."""
    from pathspec import PathSpec

    pattern = pattern.removeprefix("./")
    choice = re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", pattern)
    patterns = [choice[1] + option + choice[3] for option in choice[2].split(",")] if choice else [pattern]
    if any(re.search(r"[][{}\\]|\.\.", each) or each.count("*") > 6 for each in patterns):
        return None
    spec = PathSpec.from_lines("gitignore", [f"/{each}" for each in patterns])
    depths = None if "**" in pattern else {each.count("/") for each in patterns}
    names = []
    for count, name in enumerate(_files_under(root, folder, "", max(depths) if depths else 16)):
        if count > _MOST_LISTED:
            return None
        if (depths is None or name.count("/") in depths) and spec.match_file(name):
            names.append(name)
    place = Place(root.sources[0], 0, 0)
    return Call("toset", [Tuple([Entry(Literal(name), place) for name in names])])


def _files_under(root: Module, folder: Path, prefix: str, depth: int) -> Iterator[str]:
    for name in root.repository.names_in(folder):
        if not disk.isdir(folder / name):
            yield prefix + name
        elif depth and not disk.islink(folder / name):
            yield from _files_under(root, folder / name, f"{prefix}{name}/", depth - 1)
