"""Parses an expression, checks its names against the schema, and works out which inputs it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from celpy.celparser import CELParseError, CELParser
from celpy.evaluation import base_functions, celstr

from podfit.engine.policies.values import Path
from podfit.model.reporting.wording import did_you_mean, listed
from podfit.sources.schemas import load_schema

Tree = Any
Schema = Mapping[str, Any]

MACROS = {"all": (2,), "exists": (2,), "exists_one": (2,), "filter": (2,), "map": (2, 3)}
"""With how many arguments each takes."""
_FUNCTIONS = (*(name for name in base_functions if name[0].isalpha()), "has", "dyn", "quantity")
_TYPE_NAMES = ("bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint")
_WRAPPERS = frozenset(
    ("expr", "conditionalor", "conditionaland", "relation", "addition", "multiplication", "unary", "member")
)
_LONGEST = 10_000
_parser = cache(CELParser)


class Problem(NamedTuple):
    offset: int
    message: str


@dataclass
class Parsed:
    tree: Tree = None
    reads: list[Path] = field(default_factory=list)
    """In the order written. The result depends on nothing else."""
    problems: list[Problem] = field(default_factory=list)


def parse(text: str, variables: Sequence[str]) -> Parsed:
    if len(text) > _LONGEST:
        return Parsed(problems=[Problem(0, f"it is longer than {_LONGEST} characters")])
    try:
        parsed = Parsed(_parser().parse(text))
        _Checker(parsed, variables).check(parsed.tree, {})
    except CELParseError as error:
        return Parsed(problems=[_syntax_problem(text, error)])
    except RecursionError:
        return Parsed(problems=[Problem(0, "it is nested too deeply")])
    return parsed


def _syntax_problem(text: str, error: CELParseError) -> Problem:
    token = getattr(error.__context__, "token", None)
    if token is not None and token.type == "$END":
        return Problem(max(len(text.rstrip()) - 1, 0), "this is not CEL: it ends too soon")
    offset = sum(map(len, text.splitlines(keepends=True)[: (error.line or 1) - 1])) + (error.column or 1) - 1
    found = str(token) if token is not None else text[offset : offset + 1]
    meant = {"=": "==", "and": "&&", "or": "||", "&": "&&", "|": "||"}.get(found)
    return Problem(offset, f"this is not CEL: unexpected {found}" + (f"; did you mean {meant}?" if meant else ""))


def bare(tree: Tree) -> Tree:
    """Without the levels of the grammar that hold just one thing."""
    while len(tree.children) == 1 and tree.data in _WRAPPERS:
        tree = tree.children[0]
    return tree


def _inner(tree: Tree) -> Tree:
    tree = bare(tree)
    while tree.data in ("primary", "paren_expr"):
        tree = bare(tree.children[0])
    return tree


def name_of(tree: Tree) -> str | None:
    tree = _inner(tree)
    return str(tree.children[0]) if tree.data == "ident" else None


def selection_of(tree: Tree) -> tuple[Tree, str] | None:
    """For `a.b`, both parts."""
    tree = _inner(tree)
    return (tree.children[0], str(tree.children[1])) if tree.data == "member_dot" else None


def _string(tree: Tree) -> str | None:
    tree = _inner(tree)
    is_string = tree.data == "literal" and tree.children[0].type in ("STRING_LIT", "MLSTRING_LIT")
    return str(celstr(tree.children[0])) if is_string else None


class _Value(NamedTuple):
    schema: Schema | None = None
    path: Path | None = None
    """Set while it is an input, or a part of one that is picked by a fixed name."""
    title: str = ""


class _Checker:
    def __init__(self, parsed: Parsed, variables: Sequence[str]) -> None:
        self._parsed, self._variables = parsed, variables
        self._schema = load_schema("policy-input")

    def check(self, tree: Tree, scope: Mapping[str, _Value]) -> _Value:
        """For a value that is used as a whole."""
        return self._used(self._value(tree, scope))

    def _used(self, value: _Value) -> _Value:
        if value.path and value.path not in self._parsed.reads:
            self._parsed.reads.append(value.path)
        return value._replace(path=None)

    def _value(self, tree: Tree, scope: Mapping[str, _Value]) -> _Value:
        tree = _inner(tree)
        children = tree.children
        if tree.data == "ident":
            return self._variable(children[0], scope)
        if tree.data == "member_dot":
            return self._member(self._value(children[0], scope), str(children[1]), children[1].start_pos)
        if tree.data == "member_index":
            holder, key = self._value(children[0], scope), _string(children[1])
            if key is not None:
                return self._member(holder, key, children[1].meta.start_pos)
            self.check(children[1], scope)
            return self._element(self._used(holder), "additionalProperties")
        if tree.data == "relation" and children[0].data == "relation_in":
            key = _string(children[0].children[0])
            self.check(children[0].children[0], scope)
            holder = self._value(children[1], scope)
            is_map = key is not None and holder.schema is not None and "additionalProperties" in holder.schema
            self._used(self._member(holder, str(key), children[0].meta.start_pos) if is_map else holder)
        elif tree.data in ("ident_arg", "member_dot_arg"):
            return self._call(tree, scope)
        elif tree.data in ("dot_ident", "dot_ident_arg", "member_object"):
            self._problem(tree.meta.start_pos, "policies have no messages or qualified names")
        else:
            for child in children:
                if not isinstance(child, str):
                    self.check(child, scope)
        return _Value()

    def _variable(self, token: Any, scope: Mapping[str, _Value]) -> _Value:
        name = str(token)
        if name in scope:
            return scope[name]
        if name in self._variables:
            return _Value(self._resolve(self._schema["properties"][name]), (name,), name)
        if name not in _TYPE_NAMES:
            elsewhere = name in self._schema["properties"]
            guess = "" if elsewhere else did_you_mean(name, (*self._variables, *scope))
            hint = guess or f"; this policy sees {listed(self._variables)}"
            self._problem(token.start_pos, f"there is no variable {name}{hint}")
        return _Value()

    def _member(self, holder: _Value, name: str, offset: int) -> _Value:
        schema, title = holder.schema, f"{holder.title}.{name}"
        if schema is None:
            return self._used(holder)
        if isinstance(inner := schema.get("properties", {}).get(name, schema.get("additionalProperties")), dict):
            return _Value(self._resolve(inner), holder.path and (*holder.path, name), title)
        fields = list(schema.get("properties", ()))
        hint = did_you_mean(name, fields) or (f"; it has {listed(fields, len(fields))}" if fields else "")
        self._problem(offset, f"{holder.title} has no field {name}{hint}")
        return _Value()

    def _element(self, holder: _Value, of_map: str = "") -> _Value:
        inner = (holder.schema or {}).get("items") or (holder.schema or {}).get(of_map)
        return _Value(self._resolve(inner), None, f"an item of {holder.title}") if inner else _Value()

    def _call(self, tree: Tree, scope: Mapping[str, _Value]) -> _Value:
        is_method = tree.data == "member_dot_arg"
        token, *rest = tree.children[is_method:]
        name, arguments = str(token), rest[0].children if rest else []
        receiver = self.check(tree.children[0], scope) if is_method else _Value()
        if is_method and name in MACROS:
            if len(arguments) not in MACROS[name] or (variable := name_of(arguments[0])) is None:
                self._problem(token.start_pos, f"{name} takes a variable and an expression, as in {name}(x, x != '')")
                return _Value()
            for argument in arguments[1:]:
                self.check(argument, {**scope, variable: self._element(receiver)})
            return receiver if name == "filter" and "items" in (receiver.schema or ()) else _Value()
        if name not in _FUNCTIONS:
            self._problem(token.start_pos, f"there is no function {name}{did_you_mean(name, (*_FUNCTIONS, *MACROS))}")
        elif name == "has" and (is_method or len(arguments) != 1 or selection_of(arguments[0]) is None):
            self._problem(token.start_pos, "has takes a field, as in has(a.b); for a key, write 'key' in map")
        for argument in arguments:
            self.check(argument, scope)
        return _Value()

    def _resolve(self, schema: Schema) -> Schema:
        resolved: Schema = self._schema["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        return resolved

    def _problem(self, offset: int, message: str) -> None:
        self._parsed.problems.append(Problem(offset, message))
