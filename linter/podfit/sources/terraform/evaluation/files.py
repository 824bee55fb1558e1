"""Terraform's file functions. tfparse would read any path, so podfit answers them from the repository itself."""

import fnmatch
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

from podfit.sources.files import disk
from podfit.sources.files.workspace import UnreadableError
from podfit.sources.terraform.evaluation.copies import Evaluate
from podfit.sources.terraform.evaluation.scopes import Scope, Term
from podfit.sources.terraform.hcl.parser import parse_template
from podfit.sources.terraform.hcl.syntax import (
    Block,
    Call,
    Entry,
    HclError,
    Literal,
    Node,
    Object,
    Opaque,
    Place,
    Template,
    Tuple,
)
from podfit.sources.terraform.modules import Module
from podfit.sources.yaml.splitting import is_blank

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


def kubectl_documents(block: Block, scope: Scope, root: Module, evaluate: Evaluate) -> Node:
    """Of a `kubectl_path_documents`. Each stays a template, so an unknown variable makes only its field unknown."""
    stated, unknown = block.body.named, Opaque(f"data.{'.'.join(block.labels)}")
    pattern = evaluate(scope.term(stated["pattern"])) if "pattern" in stated else None
    if not isinstance(pattern, str) or not root.repository.allows(folder := root.folder / os.path.dirname(pattern)):
        return unknown
    given = [stated[name].value for name in ("vars", "sensitive_vars") if name in stated]
    is_plain = "disable_template" in stated and evaluate(scope.term(stated["disable_template"])) is True
    documents: list[Entry] = []
    for name in fnmatch.filter(root.repository.names_in(folder), os.path.basename(pattern)):
        path = Literal(str(folder / name))
        call = Call("file", [path]) if is_plain else Call("templatefile", [path, Call("merge", [Object([]), *given])])
        if not isinstance(whole := call_file_function(call, scope, root, evaluate), Term) or whole.place is None:
            return unknown
        documents += (
            Entry(Term(Template(each), whole.scope), each[0].place) for each in _split(whole.node, whole.place)
        )
    return Tuple(documents) if documents else unknown


def _split(node: Node, whole: Place) -> Iterator[list[Entry]]:
    """At each `---` that no directive holds."""
    lines = (Place(whole.source, *each) for each in pairwise(whole.source.line_starts))
    parts = node.parts if isinstance(node, Template) else [Entry(Literal(line.text), line) for line in lines]
    for is_mark, run in groupby(parts, lambda part: part.place.text.rstrip() == "---"):
        document = list(run)
        if not (is_mark or is_blank("".join(part.place.text for part in document))):
            yield document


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
