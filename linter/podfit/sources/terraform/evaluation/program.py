"""One expression, and all that it depends on, as a Terraform file that stands alone.

tfparse is never given the repository's own files. It would read any path, take modules from a shared cache, invent
ids, let `try` swallow a variable that has no value, and report what is unknown as null. The file written here has only
locals, typed variables and pure functions.
"""

import re
from dataclasses import dataclass

from podfit.model.verdict import Unknown
from podfit.sources.terraform.evaluation.references import References
from podfit.sources.terraform.evaluation.scopes import Scope, Term, Typed
from podfit.sources.terraform.evaluation.stand_ins import unmarked
from podfit.sources.terraform.hcl.syntax import (
    Call,
    Conditional,
    For,
    Get,
    Literal,
    Name,
    Node,
    Object,
    Operation,
    Splat,
    Template,
    Tuple,
    string_of,
)

MAX_PROGRAM_CHARACTERS = 16 * 2**20
MAX_CHAIN = 56
"""tfparse settles one link of a chain of references in a pass, and makes 64 passes. Unnamed links add a few more."""
MAX_VALUE_DEPTH = 24

_PURE_FUNCTIONS = frozenset(
    """abs alltrue anytrue base64decode base64encode basename can ceil chomp chunklist cidrhost cidrnetmask cidrsubnet
    cidrsubnets coalesce coalescelist compact concat contains csvdecode dirname distinct element endswith flatten floor
    format formatlist indent index join jsondecode jsonencode keys length log lookup lower matchkeys max md5 merge min
    one parseint pow range regex regexall replace reverse setintersection setproduct setsubtract setunion sha1 sha256
    sha512 signum slice sort split startswith strcontains strrev substr sum title tobool tolist tomap tonumber toset
    tostring transpose trim trimprefix trimspace trimsuffix try upper urlencode values yamldecode yamlencode
    zipmap""".split()  # noqa: SIM905
)
_UNKNOWN = "local.unknown[0]"
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f"\\$%\x7f]')
_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPE_KEY = re.compile(r"[^\W\d][\w-]*")


class TooLargeError(Exception):
    pass


@dataclass(eq=False)
class _LoopVariable(Node):
    name: str
    program: "Program"


class Program:
    def __init__(self, references: References) -> None:
        self._references = references
        self._lines = ["locals { unknown = [nothing] }"]
        self._hoisted: dict[Term, tuple[str, int]] = {}
        self._chain = self._loops = self._size = 0

    def text(self, term: Term) -> str:
        """The `terraform` block is evaluated once, after the locals have settled."""
        value = self._write(term.node, term.scope)
        return "\n".join((*self._lines, f"terraform {{ result = [for x in [{value}] : {_DESCRIPTION}] }}\n"))

    def _write(self, node: Node, scope: Scope) -> str:
        text = self._write_any(self._references.expand(node, scope) or node, scope)
        self._size += 1 + len(text) // 16
        if len(text) > MAX_PROGRAM_CHARACTERS or self._size > MAX_PROGRAM_CHARACTERS // 4:
            raise TooLargeError
        return text

    def _write_any(self, node: Node, scope: Scope) -> str:
        def write(inner: Node) -> str:
            return self._write(inner, scope)

        match node:
            case Literal(value):
                return _literal(value)
            case Term():
                return self._write(node.node, node.scope) if node.scope.in_loop else self._hoist(node)
            case _LoopVariable(name, program) if program is self:
                return name
            case Get(target, key):
                return f"({write(target)})[{write(key)}]"
            case Splat(target, keys):
                return f"(({write(target)})[*]{''.join(f'[{write(key)}]' for key in keys)})"
            case Operation(parts):
                return f"({' '.join(part if isinstance(part, str) else write(part) for part in parts)})"
            case Conditional(condition, then, otherwise):
                return f"({write(condition)} ? {write(then)} : {write(otherwise)})"
            case Template(parts):
                return '"${""}' + "".join(f"${{{write(part.value)}}}" for part in parts) + '"'
            case Tuple(entries):
                return f"[{', '.join(write(entry.value) for entry in entries)}]"
            case Object(entries):
                pairs = ((self._references.key(entry, scope), entry.value) for entry in entries)
                return f"{{{', '.join(f'({write(key)}) = {write(value)}' for key, value in pairs if key)}}}"
            case For():
                return self._loop(node, scope)
            case Call():
                return self._call(node, scope)
        return _UNKNOWN

    def _hoist(self, term: Term) -> str:
        """Each value sits in a tuple, as tfparse would merge an object with what an earlier pass made of it."""
        if term not in self._hoisted:
            self._hoisted[term] = _UNKNOWN, 0
            name, outer, self._chain = f"podfit{len(self._hoisted)}", self._chain, 0
            if isinstance(term.node, Typed) and _is_constant(term.node.type, in_type=True):
                kind, value = self._type(term.node.type, term.scope), self._write(term.node.value, term.scope)
                self._lines.append(f'variable "{name}" {{\ntype = tuple([{kind}])\ndefault = [{value}]\n}}')
                value = f"var.{name}[0]"
            else:
                value = self._write(term.node, term.scope)
            self._lines.append(f"locals {{ {name} = [{value}] }}")
            if self._chain < MAX_CHAIN or term.place is None:
                self._hoisted[term] = f"local.{name}[0]", self._chain + 1
            self._chain = outer
        reference, chain = self._hoisted[term]
        self._chain = max(self._chain, chain)
        return reference

    def _loop(self, loop: For, scope: Scope) -> str:
        self._loops += 1
        key, value = _LoopVariable(f"k{self._loops}", self), _LoopVariable(f"v{self._loops}", self)
        head = f"for {key.name}, {value.name} in {self._write(loop.collection, scope)} :"
        inner = scope.binding({loop.key_name or "": key, loop.value_name: value}, loop=True)
        result = self._write(loop.result.value, inner)
        condition = f" if {self._write(loop.condition, inner)}" if loop.condition else ""
        if loop.result.key is None:
            return f"[{head} {result}{condition}]"
        return f"{{{head} {self._write(loop.result.key, inner)} => ({result}){'...' * loop.groups}{condition}}}"

    def _call(self, call: Call, scope: Scope) -> str:
        name = call.name.removeprefix("core::")
        if name in ("sensitive", "nonsensitive") and call.arguments:
            return self._write(call.arguments[0], scope) if name == "nonsensitive" else _UNKNOWN
        if name not in _PURE_FUNCTIONS:
            return _UNKNOWN
        if name in ("yamlencode", "jsonencode") and (text := self._references.encoded(call, scope)) is not call:
            return self._write(text, scope)
        arguments = [self._write(argument, scope) for argument in call.arguments]
        if call.expands:
            return f"{name}({', '.join(arguments[:-1])}{', ' * bool(arguments[1:])}({arguments[-1]})...)"
        if name != "try" or not arguments[1:] or not isinstance(call.arguments[0], Get):
            return f"{name}({', '.join(arguments)})"
        # `try` is unknown if any part of its result is. A path that leads somewhere cannot come to fail, so keep it.
        first, rest = arguments[0], ", ".join(arguments[1:])
        choice = f"concat([for _ in [0] : {first} if found], [for _ in [0] : try({rest}) if !found])[0]"
        return f"[for found in [can({first} == null)] : {choice}][0]"

    def _type(self, node: Node, scope: Scope) -> str:
        match node:
            case Name("string" | "number" | "bool" as name):
                return name
            case Call("list" | "set" | "map" | "object" | "tuple" | "optional" as name, [inner]):
                return f"{name}({self._type(inner, scope)})"
            case Call("optional", [inner, default]):
                return f"optional({self._type(inner, scope)}, {self._write(default, scope)})"
            case Tuple(entries):
                return f"[{', '.join(self._type(entry.value, scope) for entry in entries)}]"
            case Object(entries):
                named = ((string_of(entry.key) or "", entry.value) for entry in entries)
                members = (f"{key} = {self._type(kind, scope)}" for key, kind in named if _TYPE_KEY.fullmatch(key))
                # A first key called `for` would start a loop.
                return f"{{{', '.join(sorted(members, key=lambda member: member.startswith('for ')))}}}"
        return "any"


def _is_constant(node: Node, *, in_type: bool = False) -> bool:
    """Terraform allows no reference or function in an optional attribute's default, and tfparse panics on one."""
    match node:
        case Call("optional", [inner, default]) if in_type:
            return _is_constant(inner, in_type=True) and _is_constant(default)
        case Call(_, arguments) if in_type:
            return all(_is_constant(argument, in_type=True) for argument in arguments)
        case Tuple(entries) | Object(entries) | Template(entries):
            parts = (part for entry in entries for part in (entry.key, entry.value) if part)
            return all(_is_constant(part, in_type=in_type) for part in parts)
        case Operation(parts_and_signs):
            return all(isinstance(part, str) or _is_constant(part) for part in parts_and_signs)
    return in_type or isinstance(node, Literal)


def _literal(value: object) -> str:
    if isinstance(value, str):
        plain = _SURROGATE.sub("\ufffd", value)
        return '"' + _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", plain) + '"'
    return "null" if value is None else f"({str(value).lower()})"


def _describe(depth: int) -> str:
    """An expression that tells what `x` is. Whatever is unknown or fails in it comes back as null."""
    members = f"[for k, x in x : [k, {_describe(depth - 1)}]]" if depth else "null"
    return f"[x == null, can(keys(x)), [x, null][can([for y in x : 0]) ? 1 : 0], {members}]"


_DESCRIPTION = _describe(MAX_VALUE_DEPTH)


def read_description(description: object) -> object:
    """What tfparse made of a program's result, as plain data with `Unknown` in it."""
    match description:
        case [True, *_]:
            return None
        case [False, True, _, list(members)]:
            return {unmarked(key): read_description(member) for key, member in members}
        case [False, False, _, list(members)]:
            return [read_description(member) for _, member in members]
        case [False, _, str(text), _]:
            return unmarked(text)
        case [False, _, int() | float() as scalar, _]:
            return scalar
    return Unknown()
