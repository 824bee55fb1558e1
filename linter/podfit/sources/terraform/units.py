"""A Terragrunt unit: the module that it applies, and the inputs and variable files that it gives it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from podfit.model.verdict import Unknown
from podfit.sources.files import disk
from podfit.sources.remote.addresses import GitAddress, repository_address
from podfit.sources.terraform import catalog
from podfit.sources.terraform.evaluation.evaluator import Evaluator
from podfit.sources.terraform.evaluation.root_module import Evaluation
from podfit.sources.terraform.evaluation.scopes import Instance, Scope, Term, TerragruntContext
from podfit.sources.terraform.evaluation.terragrunt import configuration, includes
from podfit.sources.terraform.hcl.syntax import (
    Call,
    Entry,
    Get,
    Literal,
    Node,
    Object,
    Opaque,
    Place,
    attribute,
    string_of,
)
from podfit.sources.terraform.modules import Module, Repository

_REGISTRY = re.compile(
    r"tfr://(?:registry\.(?:terraform\.io|opentofu\.org))?/([\w-]+)/([\w-]+)/(\w+)(?://([^?]*))?\?version=(.+)"
)
_PASSES_VARIABLES = re.compile(r"'--?var|TF_VAR_")
_GIT = re.compile(r"git::|git@|github\.com/|bitbucket\.org/|[^?]*\.git(?://|\?|$)")


@dataclass
class TerragruntUnit:
    file: Module
    """Its terragrunt.hcl."""
    place: Place
    """Its `source`, or else the top of the file."""
    source: str = ""
    """Empty if the module is the unit's own folder."""
    is_overridden: bool = False
    """It passes variables in a way that outranks `inputs`, and that is not read."""
    module: Module | None = None
    """None if it was not found."""
    address: GitAddress | None = None
    """Where `podfit fetch` gets the module."""
    inputs: dict[str, Entry] = field(default_factory=dict)
    var_files: list[Path] = field(default_factory=list)
    included: list[Module] = field(default_factory=list)
    is_complete: bool = True
    """False if an include, the inputs as a whole or a variable file does not resolve: then any variable may be set."""
    is_skipped: bool = False


def read_unit(repository: Repository, path: Path, evaluator: Evaluator) -> TerragruntUnit | None:
    """None if the file cannot be read. Raises `EvaluationError`."""
    file = repository.terragrunt_file(path)
    if not file.sources:
        return None
    evaluation = Evaluation(file, evaluator)
    own = configuration(file, TerragruntContext(file.folder, file.folder))
    unit = TerragruntUnit(file, Place(file.sources[0], 0, 1))
    layers, is_deep = [], False
    for block, included in includes(own, evaluation.value):
        strategy = string_of(block.body.named["merge_strategy"].value) if "merge_strategy" in block.body.named else ""
        unit.included += [included.module] if included else []
        unit.is_complete &= included is not None
        layers += [included] if included and strategy != "no_merge" else []
        is_deep |= strategy == "deep"
    for layer in (*layers, own):
        _apply(unit, layer, evaluation, is_deep)
    unit.is_complete &= not any(each.problems.skipped for each in (file, *unit.included))
    unit.module = _module_of(unit)
    return unit


def _apply(unit: TerragruntUnit, layer: Instance, evaluation: Evaluation, is_deep: bool) -> None:
    """Lays one file's settings over those of the files before it."""
    scope, attributes = Scope(layer), layer.module.attributes
    settings = block.body.named if (block := layer.module.blocks.get(("terraform",))) else {}
    if "source" in settings:
        unit.source, unit.place = str(evaluation.value(scope.term(settings["source"]))), settings["source"].place
    if "skip" in attributes:
        unit.is_skipped = evaluation.value(scope.term(attributes["skip"])) is True
    if (exclude := layer.module.blocks.get(("exclude",))) and {"if", "actions"} <= exclude.body.named.keys():
        is_on, actions = (evaluation.value(scope.term(exclude.body.named[name])) for name in ("if", "actions"))
        unit.is_skipped = (
            is_on is True and isinstance(actions, list) and not {"all", "apply"}.isdisjoint(map(str, actions))
        )
    generated = (each.body.named.get("path") for each in layer.module.of_type("generate", 1))
    unit.is_overridden |= any(".tfvars" in entry.place.text for entry in generated if entry)
    if "extra_arguments" in settings:
        extra = evaluation.value(scope.term(settings["extra_arguments"]))
        unit.is_overridden |= _PASSES_VARIABLES.search(str(extra)) is not None
        paths = list(_var_files(extra))
        unit.is_complete &= all(isinstance(path, str) for path in paths)
        named = (Path(os.path.normpath(unit.file.folder / path)) for path in paths if isinstance(path, str))
        unit.var_files += filter(disk.isfile, named)
    if entry := attributes.get("inputs"):
        inputs: dict[str, Entry] = {}
        for part in _merged_parts(entry.value):
            members = _members(Term(part, scope, entry.place), entry.place, evaluation)
            if members is None:
                # It may replace any input before it.
                unit.is_complete, unit.inputs, inputs = False, {}, {}
            inputs |= members or {}
        for name, stated in inputs.items():
            earlier = unit.inputs.get(name)
            unit.inputs[name] = _deep_merge(earlier, stated, scope, evaluation) if is_deep and earlier else stated


def _merged_parts(node: Node) -> list[Node]:
    return node.arguments if isinstance(node, Call) and node.name == "merge" and not node.expands else [node]


def _var_files(blocks: object) -> Iterator[object]:
    for block in blocks if isinstance(blocks, list) else ():
        for name in ("required_var_files", "optional_var_files"):
            paths = block.get(name) if isinstance(block, dict) else None
            yield from paths if isinstance(paths, list) else [paths] * isinstance(paths, Unknown)


def _members(term: Term, place: Place, evaluation: Evaluation) -> dict[str, Entry] | None:
    """Each entry of a map, yet to be evaluated. None if it is no map, or its keys do not resolve."""
    if isinstance(term.node, Object) and len(term.node.named) == len(term.node.entries):
        return {name: entry._replace(value=term.scope.term(entry)) for name, entry in term.node.named.items()}
    keys = evaluation.value(Term(Call("keys", [term]), term.scope))
    if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
        return None
    return {key: attribute(key, Get(term, Literal(key)), place) for key in keys}


def _deep_merge(lower: Entry, upper: Entry, scope: Scope, evaluation: Evaluation) -> Entry:
    """Maps are merged key by key, and lists are joined."""
    terms = [Term(each.value, scope) for each in (lower, upper)]
    shapes = [type(evaluation.value(term)) for term in terms]
    merged: Node = upper.value
    if shapes == [list, list]:
        merged = Call("concat", [*terms])
    elif shapes == [dict, dict]:
        below, above = (_members(term, upper.place, evaluation) or {} for term in terms)
        both = {key: _deep_merge(below[key], above[key], scope, evaluation) for key in below if key in above}
        merged = Object([*(below | above | both).values()])
    elif shapes[0] is Unknown and shapes[1] in (list, dict):
        merged = Opaque("an included input")
    return upper._replace(value=merged)


def _module_of(unit: TerragruntUnit) -> Module | None:
    repository, folder = unit.file.repository, unit.file.folder
    if not unit.source or unit.source.startswith((".", "/")):
        module = repository.module(folder / unit.source.replace("//", "/"))
    else:
        unit.address = _address(unit.source)
        checkout = unit.address and repository.fetched(unit.address, unit.place)
        if not (unit.address and checkout):
            return None
        module = checkout.module(checkout.top / unit.address.path)
    return module if module.sources else None


def _address(source: str) -> GitAddress | None:
    """None for the modules that podfit reads from their arguments, and for sources that are not Git."""
    if catalog.is_official(source) and catalog.module_kind(source, set()):
        return None
    if listed := _REGISTRY.fullmatch(source):
        # The public registry serves each module from a GitHub repository of this name. A range finds `v1.2.3` too.
        owner, name, provider, path, version = listed.groups("")
        return GitAddress(f"https://github.com/{owner}/terraform-{provider}-{name}", f"={version}", path)
    address = repository_address(source) if _GIT.match(source) else None
    return address if isinstance(address, GitAddress) else None
