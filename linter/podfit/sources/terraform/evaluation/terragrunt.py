"""What Terragrunt adds to HCL: `include` and its own functions. Those that need the machine or a cloud are unknown."""

import os
from collections.abc import Iterator
from pathlib import Path

from podfit.sources.files import disk
from podfit.sources.terraform.evaluation.copies import Evaluate
from podfit.sources.terraform.evaluation.scopes import Instance, Scope, Term, TerragruntContext
from podfit.sources.terraform.hcl.syntax import Block, Call, Literal, Node, Object, Opaque, Place, attribute
from podfit.sources.terraform.modules import Module

UNIT_FILE = "terragrunt.hcl"


def configuration(module: Module, context: TerragruntContext, caller: Instance | None = None) -> Instance:
    return Instance(module, {}, callers=(*caller.callers, caller.module) if caller else (), terragrunt=context)


def includes(instance: Instance, evaluate: Evaluate) -> Iterator[tuple[Block, Instance | None]]:
    """Each `include` block with its file, or None if that was not found. An included file cannot include another."""
    context = instance.terragrunt
    for block in instance.module.blocks.values() if context and not context.is_included else ():
        if block.type == "include" and context:
            entry = block.body.named.get("path")
            module = _file(evaluate(Scope(instance).term(entry)) if entry else None, instance)
            yield block, configuration(module, context._replace(is_included=True), instance) if module else None


def exposed_includes(instance: Instance, evaluate: Evaluate) -> Node:
    """The value of `include`: by label, or the one that has none."""
    entries = []
    for block, included in includes(instance, evaluate):
        value = _exposed(included, block.place) if included else Opaque("include")
        if not block.labels:
            return value
        entries.append(attribute(block.labels[0], value, block.place))
    return Object(entries)


def call_terragrunt_function(call: Call, scope: Scope, evaluate: Evaluate) -> Node:
    instance = scope.instance
    assert instance.terragrunt
    unit, original, _ = instance.terragrunt
    root = instance.module.repository.workspace.root
    match call.name:
        case "find_in_parent_folders":
            return _find_in_parents(call, scope, unit, evaluate)
        case "read_terragrunt_config" if call.arguments:
            return _read_configuration(call, scope, original, evaluate)
        case "get_parent_terragrunt_dir" | "path_relative_to_include" | "path_relative_from_include":
            parent = _parent_folder(call, scope, evaluate)
            if parent is None:
                return Opaque(f"{call.name}()")
            relative = (unit, parent) if call.name == "path_relative_to_include" else (parent, unit)
            path = parent if call.name == "get_parent_terragrunt_dir" else Path(os.path.relpath(*relative))
            return Literal(path.as_posix())
    paths = {
        "get_terragrunt_dir": unit,
        "get_original_terragrunt_dir": original,
        "get_repo_root": root,
        "get_path_from_repo_root": Path(os.path.relpath(unit, root)),
        "get_path_to_repo_root": Path(os.path.relpath(root, unit)),
    }
    return Literal(paths[call.name].as_posix()) if call.name in paths else call


def _file(path: object, instance: Instance) -> Module | None:
    """None also for a file that would read itself."""
    if not isinstance(path, str):
        return None
    module = instance.module.repository.terragrunt_file(instance.module.folder / path)
    return module if module.sources and module not in (instance.module, *instance.callers) else None


def _exposed(instance: Instance, place: Place) -> Node:
    module, scope = instance.module, Scope(instance)
    locals_ = Object([entry._replace(value=scope.term(entry)) for entry in module.locals.values()])
    inputs = scope.term(module.attributes["inputs"]) if "inputs" in module.attributes else Object([])
    if module.problems.skipped:
        return Opaque(module.sources[0].file)
    return Term(Object([attribute("locals", locals_, place), attribute("inputs", inputs, place)]), scope)


def _find_in_parents(call: Call, scope: Scope, unit: Path, evaluate: Evaluate) -> Node:
    name = evaluate(Term(call.arguments[0], scope)) if call.arguments else UNIT_FILE
    if not isinstance(name, str):
        return Opaque(f"{call.name}(...)")
    allows = scope.instance.module.repository.allows
    paths = (folder / name for folder in unit.parents if allows(folder / name) and disk.exists(folder / name))
    if found := next(paths, None):
        return Literal(found.as_posix())
    return Term(call.arguments[1], scope) if call.arguments[1:] else Opaque(f"{call.name}({name})")


def _read_configuration(call: Call, scope: Scope, original: Path, evaluate: Evaluate) -> Node:
    path = evaluate(Term(call.arguments[0], scope))
    if module := _file(path, scope.instance):
        instance = configuration(module, TerragruntContext(module.folder, original), scope.instance)
        return _exposed(instance, Place(module.sources[0], 0, 0))
    has_default = isinstance(path, str) and call.arguments[1:]
    return Term(call.arguments[1], scope) if has_default else Opaque(f"{call.name}(...)")


def _parent_folder(call: Call, scope: Scope, evaluate: Evaluate) -> Path | None:
    """That of the included file. In a unit with several, the argument names one."""
    instance = scope.instance
    name = evaluate(Term(call.arguments[0], scope)) if call.arguments else None
    for block, included in includes(instance, evaluate):
        if name is None or name in block.labels:
            return included.module.folder if included else None
    return instance.module.folder
