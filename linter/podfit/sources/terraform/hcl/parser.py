"""HCL's native syntax, as tree-sitter parses it, to podfit's tree. The `parse_` functions raise `HclError`."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import tree_sitter_hcl
from tree_sitter import Language, Parser, Query, QueryCursor
from tree_sitter import Node as Syntax

from podfit.sources.limits import MAX_DEPTH
from podfit.sources.terraform.hcl import templates
from podfit.sources.terraform.hcl.syntax import (
    Block,
    Call,
    Conditional,
    Entry,
    For,
    Get,
    HclError,
    Literal,
    Name,
    Node,
    Object,
    Opaque,
    Operation,
    Place,
    Source,
    Splat,
    Tuple,
    attribute,
    body_of,
)

T = TypeVar("T")

_HCL = Language(tree_sitter_hcl.language())
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_NAME_BEFORE_COMPUTED_KEY = re.compile(r"(?<!<)( [a-z_][\w-]*)\n(?=[ \t]*\([^()\n]*\)[ \t]*=[^=>])")
_WHOLE_WITH_EXPONENT = re.compile(r"(?<![\w.\\])[0-9]+[eE][+-]?[0-9]+(?![\w.])")
_OPEN_STRING = re.compile(r'"(?:[^"\\\n{]|\\.)*+\n')
_WORD = re.compile(r"[^\W\d][\w-]*")
_KEYWORDS = {"true": True, "false": False, "null": None}
_LONGEST_NUMBER = 100
_TEMPLATE_END = "PODFIT_TEMPLATE_END"


def parse_file(source: Source) -> tuple[list[Entry], list[Block]]:
    """The attributes and the blocks at the top level."""
    reader = _Reader(source)
    return reader.run(reader.members)


def parse_template(source: Source) -> Node:
    """The grammar knows a template only as a heredoc."""
    reader = _Reader(source, f"a = <<{_TEMPLATE_END}\n", f"\n{_TEMPLATE_END}\n")
    whole = Place(source, 0, len(source.text))
    return reader.run(lambda root: templates.assemble(whole, list(reader.tags(root))))


def parse_expression(source: Source) -> Node:
    reader = _Reader(source, "a = (", "\n)")
    return reader.run(reader.members)[0][0].value


def _parts(syntax: Syntax, *kinds: str) -> list[Syntax]:
    return [child for child in syntax.named_children if child.type in kinds]


def _has(syntax: Syntax, kind: str) -> bool:
    return bool(_parts(syntax, kind))


class _Reader:
    def __init__(self, source: Source, before: str = "", after: str = "") -> None:
        self.source, self._offset = source, len(before)
        # One byte to a character, so that tree-sitter's offsets fit the text. Values are read from the text itself.
        text = _NOT_ASCII.sub("x", before + source.text + after)
        # The grammar knows an exponent only after a decimal point.
        text = _WHOLE_WITH_EXPONENT.sub(lambda number: "1" * len(number[0]), text)
        # The grammar ignores line ends, and would take `a = b` and `(key) = c` on the next line for a call of `b`.
        self._root = Parser(_HCL).parse(_NAME_BEFORE_COMPUTED_KEY.sub(r"\1,", text).encode()).root_node

    def run(self, read: Callable[[Syntax], T]) -> T:
        try:
            if self._root.has_error:
                raise self._first_fault()
            return read(self._root)
        except RecursionError:
            raise HclError("it is nested too deeply", Place(self.source, 0, 1)) from None

    def place(self, first: Syntax, last: Syntax | None = None) -> Place:
        start, end = first.start_byte - self._offset, (last or first).end_byte - self._offset
        return Place(self.source, min(max(start, 0), len(self.source.text.rstrip())), end)

    def _first_fault(self) -> HclError:
        # The grammar lets a string run over lines, and so notices a lost quote only much later.
        quotes = QueryCursor(Query(_HCL, "(quoted_template_start) @quote")).captures(self._root).get("quote", [])
        for quote in sorted(map(self.place, quotes), key=lambda place: place.start):
            if _OPEN_STRING.match(self.source.text, quote.start):
                return HclError("this string is not closed", quote)
        syntax = self._root
        while inner := next((child for child in syntax.children if child.has_error), None):
            syntax = inner
        if syntax.is_missing and syntax.parent:
            # The parser supplied the end of something, so the line to mend is where that starts.
            unclosed = syntax.parent.parent if syntax.type == "}" else syntax.parent
            return HclError("this is not complete, or not closed", self.place(unclosed or syntax))
        # What it could not use ends at the fault, or goes on from there as stray words.
        last = next((each for each in syntax.children if each.type == "heredoc_identifier"), None)
        return HclError("this is not valid HCL", self.place(last or (syntax.children or [syntax])[-1]))

    def members(self, parent: Syntax) -> tuple[list[Entry], list[Block]]:
        if _has(parent, "object"):
            raise HclError("this is not valid HCL", self.place(parent))
        attributes, blocks = [], []
        for body in _parts(parent, "body"):
            for member in _parts(body, "attribute", "block"):
                name, *rest = _parts(member, "identifier", "string_lit", "expression")
                word = self.place(name).text
                if member.type == "attribute":
                    attributes.append(attribute(word, self.value(rest[0]), self.place(member)))
                else:
                    labels = tuple(self.place(label).text.strip('"') for label in rest)
                    blocks.append(Block(word, labels, body_of(*self.members(member)), self.place(name, *rest[-1:])))
        return attributes, blocks

    def value(self, syntax: Syntax) -> Node:
        """An expression or an operation: terms with the steps into each, and the operators between them."""
        parts: list[Node | str] = []
        for index, child in enumerate(syntax.children):
            if child.type in ("get_attr", "index", "splat") and isinstance(parts[-1], Node):
                if index > MAX_DEPTH:
                    raise HclError("it is nested too deeply", self.place(child))
                parts[-1] = self._step_into(parts[-1], child)
            elif child.type in ("operation", "binary_operation", "unary_operation"):
                inner = self.value(child)
                parts += inner.parts if isinstance(inner, Operation) else [inner]
            elif child.is_named and child.type != "comment":
                parts.append(self._term(child))
            elif child.type not in ("(", ")", "comment"):
                parts.append(child.type)
        return parts[0] if len(parts) == 1 and isinstance(parts[0], Node) else Operation(parts)

    def _values(self, parent: Syntax) -> list[Node]:
        return [self.value(each) for each in _parts(parent, "expression")]

    def _step_into(self, target: Node, step: Syntax) -> Node:
        if step.type != "splat":
            return Get(target, self._key(step))
        (splat,) = _parts(step, "attr_splat", "full_splat")
        steps = _parts(splat, "get_attr", "index")
        # After `.*`, the first `[index]` picks from the list of results. After `[*]` it picks from each.
        brackets = (at for at, each in enumerate(steps) if splat.type == "attr_splat" and _has(each, "new_index"))
        inside = next(brackets, len(steps))
        target = Splat(target, [self._key(each) for each in steps[:inside]])
        for each in steps[inside:]:
            target = Get(target, self._key(each))
        return target

    def _key(self, step: Syntax) -> Node:
        for index in _parts(step, "new_index"):
            return self._values(index)[0]
        name = self.place(step).text.rpartition(".")[2].strip()
        return _number(name) if step.type == "index" else Literal(name)

    def _term(self, syntax: Syntax) -> Node:
        place = self.place(syntax)
        match syntax.type:
            case "expression":
                return self.value(syntax)
            case "variable_expr":
                return Name(place.text)
            case "bool_lit" | "null_lit":
                return Literal(_KEYWORDS[place.text])
            case "numeric_lit":
                return _number(place.text)
            case "string_lit" | "quoted_template":
                text = Place(self.source, place.start + 1, place.end - 1)
                return templates.assemble(text, list(self.tags(syntax)), quoted=True)
            case "heredoc_template":
                text = Place(
                    self.source, place.start + place.text.find("\n") + 1, place.start + place.text.rfind("\n") + 1
                )
                return templates.assemble(text, list(self.tags(syntax)), flush=place.text.startswith("<<-"))
            case "conditional":
                return self._conditional(syntax)
            case "function_call":
                lists = _parts(syntax, "function_arguments")
                arguments = [argument for each in lists for argument in self._values(each)]
                name = self.place(syntax.children[0]).text
                return Call(name, arguments, any(_has(each, "ellipsis") for each in lists))
            case "tuple":
                return Tuple([Entry(self.value(each), self.place(each)) for each in _parts(syntax, "expression")])
            case "object":
                return Object([self._element(each) for each in _parts(syntax, "object_elem")])
            case "for_tuple_expr" | "for_object_expr":
                return self._loop(syntax)
        return self._term(next(child for child in syntax.named_children if child.type != "comment"))

    def _conditional(self, syntax: Syntax) -> Node:
        """The grammar groups `a ? b : c ? d : e` to the left, and HCL to the right."""

        def operands(conditional: Syntax) -> Iterator[Node]:
            for each in _parts(conditional, "expression"):
                if each.start_byte == conditional.start_byte and each.children[0].type == "conditional":
                    yield from operands(each.children[0])
                else:
                    yield self.value(each)

        *choices, result = operands(syntax)
        for condition, then in list(pairwise(choices))[::-2]:
            result = Conditional(condition, then, result)
        return result

    def _element(self, syntax: Syntax) -> Entry:
        key, value = _parts(syntax, "expression")
        word = self.place(key).text
        return Entry(self.value(value), self.place(syntax), Literal(word) if _WORD.fullmatch(word) else self.value(key))

    def _loop(self, syntax: Syntax) -> Node:
        (intro,), results = _parts(syntax, "for_intro"), _parts(syntax, "expression")
        *key, value = map(self.value, results)
        result = Entry(value, self.place(results[0], results[-1]), *key)
        condition = next((self._values(each)[0] for each in _parts(syntax, "for_cond")), None)
        return For(*self._loop_names(intro), self._values(intro)[0], result, condition, _has(syntax, "ellipsis"))

    def _loop_names(self, intro: Syntax) -> tuple[str | None, str]:
        names = [self.place(each).text for each in _parts(intro, "identifier")]
        return names[0] if names[1:] else None, names[-1] if names else ""

    def tags(self, syntax: Syntax) -> Iterator[templates.Piece]:
        """A template's `${...}` and `%{...}`, in order."""
        for child in syntax.named_children:
            if kind := templates.TAGS.get(child.type):
                node = next(iter(self._values(child)), Literal(""))
                yield templates.Piece(kind, self.place(child), node=node, names=self._loop_names(child))
            else:
                yield from self.tags(child)


def _number(text: str) -> Node:
    if len(text) > _LONGEST_NUMBER or "x" in text or not math.isfinite(float(text)):
        return Opaque(text[:_LONGEST_NUMBER])
    is_whole = "e" in text.lower() and float(text).is_integer()
    return Literal(int(text) if text.isdigit() else int(float(text)) if is_whole else float(text))
