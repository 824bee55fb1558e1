"""What Terraform adds to HCL (variables, locals, modules, resources, files), each rewritten as an expression."""

import os
import re
from collections.abc import Callable

from podfit.model.verdict import Unknown
from podfit.sources.terraform import catalog
from podfit.sources.terraform.evaluation.copies import Copies, Copy, Evaluate
from podfit.sources.terraform.evaluation.files import FILE_FUNCTIONS, call_file_function, kubectl_documents
from podfit.sources.terraform.evaluation.scopes import Instance, Scope, Term, Typed
from podfit.sources.terraform.evaluation.stand_ins import UNKNOWN_MARK, encode_partly_known
from podfit.sources.terraform.evaluation.terragrunt import call_terragrunt_function, exposed_includes
from podfit.sources.terraform.hcl.syntax import (
    Block,
    Call,
    Conditional,
    Entry,
    Get,
    Literal,
    Name,
    Node,
    Object,
    Opaque,
    Operation,
    Tuple,
    attribute,
    string_of,
)
from podfit.sources.terraform.modules import Module

_LINKED_TYPES = {target for target, _ in catalog.LINKS.values()}
_AS_CONFIGURED = ("name", "location", "node_locations", "node_group_name", "namespace", "metadata", "spec")
"""Attributes that read back as they were set. A provider may fill in or change any other."""
_ID_IS_NAME = re.compile(r"kubernetes_(?:namespace|priority_class|storage_class|runtime_class)")


class References:
    """For one root module."""

    def __init__(self, root: Module, evaluate: Evaluate) -> None:
        self.root, self.evaluate = root, evaluate
        self.copies = Copies(evaluate)
        self._known: dict[tuple[object, ...], Node] = {}

    def expand(self, node: Node, scope: Scope) -> Node | None:
        """What a reference or a call of a file function stands for; None for any other node."""
        if isinstance(node, Call) and node.name in FILE_FUNCTIONS:
            start = scope.instance.module if scope.instance.terragrunt else self.root
            return self._once((node, scope), lambda: call_file_function(node, scope, start, self.evaluate))
        if isinstance(node, Call) and scope.instance.terragrunt:
            result = self._once((node, scope), lambda: call_terragrunt_function(node, scope, self.evaluate))
            return None if result is node else result
        keys: list[Node] = []
        target = node
        while isinstance(target, Get):
            keys.append(target.key)
            target = target.target
        keys.reverse()
        if not isinstance(target, Name):
            return None
        head, instance = target.name, scope.instance
        if head in scope.names:
            return None if keys else scope.names[head]
        if scope.template_variables:
            return None if keys else Get(scope.template_variables, Literal(head))
        if head == "include" and instance.terragrunt:
            return None if keys else self._once((instance, head), lambda: exposed_includes(instance, self.evaluate))
        name = string_of(keys[0]) if keys else None
        if name is not None and head in ("var", "local", "path"):
            return None if keys[1:] else self._once((instance, head, name), lambda: self._named(head, name, instance))
        if (head, name) == ("terraform", "workspace") and self.root.repository.cluster.workspace:
            return Literal(self.root.repository.cluster.workspace)
        if (head, name) == ("data", "kubectl_path_documents") and (found := self._documents(keys[1:], instance)):
            return None if keys[3:] else found
        block = instance.module.blocks.get((head, name or "") if head == "module" else ("resource", head, name or ""))
        unknown = Opaque(".".join((head, *filter(None, map(string_of, keys)))))
        if block is None or (head == "module" and instance.module.callee(block) is None):
            return unknown
        return self._member(block, keys[1:], instance, unknown)

    def key(self, entry: Entry, scope: Scope) -> Node | None:
        """HCL makes a whole object unknown if one of its keys is. A stand-in for that key keeps the other entries."""
        if entry.key is None or isinstance(entry.key, Literal) or scope.in_loop:
            return entry.key
        key, written = entry.key, entry.place.text.partition("=")[0].strip()

        def resolved() -> Node:
            return Literal(UNKNOWN_MARK + written) if isinstance(self.evaluate(Term(key, scope)), Unknown) else key

        return self._once((key, scope, "key"), resolved)

    def encoded(self, call: Call, scope: Scope) -> Node:
        """`yamlencode` and `jsonencode` give nothing if any part of their argument is unknown. This keeps the rest."""

        def resolved() -> Node:
            text = encode_partly_known(self.evaluate(Term(call.arguments[0], scope)))
            return call if text is None else Literal(text)

        return call if scope.in_loop or len(call.arguments) != 1 else self._once((call, scope, "encoded"), resolved)

    def _documents(self, keys: list[Node], instance: Instance) -> Node | None:
        """`manifests` has the same documents as a map, whose keys here are only their positions."""
        label, name = (*map(string_of, keys), None, None)[:2]
        block = instance.module.blocks.get(("data", "kubectl_path_documents", label or ""))
        if block is None or name not in ("documents", "manifests") or {"count", "for_each"} & block.body.named.keys():
            return None
        scope = Scope(instance)
        found = self._once((instance, block.body), lambda: kubectl_documents(block, scope, self.root, self.evaluate))
        if name == "manifests" and isinstance(found, Tuple):
            return Object([each._replace(key=Literal(str(index))) for index, each in enumerate(found.entries)])
        return found

    def _once(self, key: tuple[object, ...], make: Callable[[], Node]) -> Node:
        if key not in self._known:
            self._known[key] = Opaque("a value that depends on itself")
            self._known[key] = make()
        return self._known[key]

    def _named(self, head: str, name: str, instance: Instance) -> Node:
        module, top = instance.module, Scope(instance)
        if head == "path":
            relative = os.path.relpath(module.folder, self.root.folder) if name == "module" else "."
            return Literal(self.root.folder.as_posix() if name == "cwd" else relative.replace(os.sep, "/"))
        if head == "local":
            return top.term(module.locals[name]) if name in module.locals else Opaque(f"local.{name}")
        block = module.blocks.get(("variable", name))
        if block is None or _is(block, "sensitive", True):
            return Opaque(f"var.{name}")
        stated = block.body.named
        default = top.term(stated["default"]) if "default" in stated else None
        value = instance.inputs.get(name) or default
        if value is None:
            return Opaque(f"var.{name}")
        if default and value is not default and _is(block, "nullable", False):
            # Indexing, unlike a conditional, does not ask that the two have one type.
            choice = Conditional(Operation([value, "==", Literal(None)]), Literal(1), Literal(0))
            value = Term(Get(Tuple([Entry(value, block.place), Entry(default, block.place)]), choice), top)
        return Term(Typed(value, stated["type"].value), top) if "type" in stated else value

    def _member(self, block: Block, keys: list[Node], instance: Instance, unknown: Opaque) -> Node | None:
        """Only the attribute that is asked for is built, so that the others are not evaluated."""
        depth = 2 if "count" in block.body.named or "for_each" in block.body.named else 1
        if len(keys) > depth:
            return None
        name = string_of(keys[-1]) if len(keys) == depth else None
        if block.type == "resource" and name not in ("id", *_AS_CONFIGURED):
            return unknown
        node = self._once((instance, block.body, name), lambda: self._instances(block, instance, name, unknown))
        for key in keys:
            node = Get(node, key)
        return node

    def _instances(self, block: Block, instance: Instance, name: str | None, unknown: Opaque) -> Node:
        copies = self.copies.of(block, instance)
        if any(copy.doubt for copy in copies):
            return unknown
        entries = [
            Entry(self._attributes(block, copy, name, unknown), block.place, Literal(copy.key)) for copy in copies
        ]
        if "count" in block.body.named:
            return Term(Tuple(entries), Scope(instance))
        if "for_each" in block.body.named:
            return Term(Object(entries), Scope(instance))
        return entries[0].value if entries else Literal(None)

    def _attributes(self, block: Block, copy: Copy, name: str | None, unknown: Opaque) -> Node:
        if block.type == "resource":
            value: Node = unknown
            if name in block.body.named:
                value = copy.scope.term(block.body.named[name])
            elif block.labels[0] in _LINKED_TYPES and name in ("id", "name"):
                value = Literal(UNKNOWN_MARK + copy.address)
            elif name == "id" and _ID_IS_NAME.match(block.labels[0]) and "metadata" in block.body.named:
                value = Get(Get(copy.scope.term(block.body.named["metadata"]), Literal(0)), Literal("name"))
            return Object([attribute(name or "", value, block.place)])
        callee = self.copies.called(block, copy)
        if callee is None:
            return unknown
        outputs = [
            attribute(output.labels[0], Scope(callee).term(output.body.named["value"]), output.place)
            for output in callee.module.of_type("output", 1)
            if name in (None, output.labels[0]) and "value" in output.body.named
        ]
        return unknown if callee.module.problems.skipped and not (name and outputs) else Object(outputs)


def _is(block: Block, name: str, value: bool) -> bool:
    entry = block.body.named.get(name)
    return entry is not None and isinstance(entry.value, Literal) and entry.value.value is value
