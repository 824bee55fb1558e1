"""Finds the root modules and Terragrunt units among Terraform files, and loads them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from podfit.model.doubts import Doubt
from podfit.model.settings import ClusterSettings
from podfit.sources.documents import Loaded
from podfit.sources.files.workspace import Workspace
from podfit.sources.inputs import with_inputs, with_named_files
from podfit.sources.terraform import catalog
from podfit.sources.terraform.collector import collect, collect_call, not_evaluated
from podfit.sources.terraform.evaluation.evaluator import EvaluationError, Evaluator
from podfit.sources.terraform.evaluation.terragrunt import UNIT_FILE
from podfit.sources.terraform.evaluation.variables import Variables, optional_files, root_variables, unit_variables
from podfit.sources.terraform.hcl.syntax import Block, Object
from podfit.sources.terraform.modules import CODE_SUFFIXES, Module, Repository, source_of
from podfit.sources.terraform.providers import provider_texts
from podfit.sources.terraform.units import TerragruntUnit, read_unit

_WORKSPACE_TEST = re.compile(r'terraform\.workspace *[!=]= *"([\w-]+)"|"([\w-]+)" *[!=]= *terraform\.workspace')
_BY_WORKSPACE = re.compile(r"local\.(\w+)(?:\[|, *)terraform\.workspace")
_BACKEND = re.compile(r'\bbackend +"\w+" *\{[^}]*')
_RESOURCE_OR_CALL = re.compile(r'^\s*(?:resource|module) +"', re.MULTILINE)


class Root(NamedTuple):
    """A root module or a Terragrunt unit that bears on placement."""

    folder: Path
    var_files: list[Path]
    """Those that it may be applied with, and that Terraform does not load by itself. A unit has none."""
    defines_pools: bool
    """Or a cluster. Otherwise it only deploys to one."""
    workspaces: tuple[str, ...] = ()
    """Those that its code names."""
    state: frozenset[str] = frozenset()
    """The texts in its backend's settings."""
    provider_text: str = ""
    """Its Kubernetes providers, with the data sources and locals that they use."""


def load_terraform(workspace: Workspace, files: Sequence[Path], cluster: ClusterSettings) -> Loaded:
    """`files` are absolute. Each stands for its whole folder, as Terraform reads it."""
    repository, loaded = _repository(workspace, files, cluster), Loaded()
    with closing(Evaluator(workspace)) as evaluator:
        units = _units(repository, files, evaluator, loaded)
        roots = _roots(repository, files, units)
        for root in filter(_matters, roots):
            if not _is_library(root):
                variables = root_variables(root, cluster.var_files)
                loaded.add(_with_inputs(collect(root, root.name, variables, evaluator), [root], variables))
            elif _defines_pools(root) or root.mentions(catalog.OBJECT_WORDS):
                loaded.skipped.append(not_evaluated(root, "a Terraform module that no root module here calls"))
        loaded.skipped += _unread_terragrunt(repository, files, units)
        for unit in (unit for unit in units if not unit.is_skipped):
            if unit.module is None:
                loaded.add(_with_inputs(collect_call(unit, evaluator), [unit.file, *unit.included]))
            elif _matters(unit.module):
                variables = unit_variables(unit.module, unit, cluster.var_files)
                collected = collect(unit.module, unit.file.name, variables, evaluator)
                loaded.add(_with_inputs(collected, [unit.module, unit.file, *unit.included], variables))
    used = [*roots, *(each for unit in units for each in (unit.module, unit.file, *unit.included) if each)]
    for module in dict.fromkeys(module for root in used for module in root.family):
        loaded.add(module.problems)
    loaded.reached |= repository.reached
    loaded.skipped = list(dict.fromkeys(loaded.skipped))
    return loaded


def _with_inputs(loaded: Loaded, modules: Sequence[Module], variables: Variables | None = None) -> Loaded:
    workspace = modules[0].repository.workspace

    def inputs() -> tuple[set[str], object]:
        names = (source.file for module in modules for each in module.family for source in each.sources)
        files = with_named_files(workspace, (os.path.normpath(workspace.cwd / name) for name in names))
        return files, {name: entry.place.text for name, entry in (variables or Variables()).values.items()}

    loaded.skipped = with_inputs(workspace, loaded.skipped, inputs)
    return loaded


def find_roots(workspace: Workspace, files: Sequence[Path]) -> list[Root]:
    repository = _repository(workspace, files)
    with closing(Evaluator(workspace)) as evaluator:
        units = _units(repository, files, evaluator, Loaded())
    modules = [root for root in _roots(repository, files, units) if _matters(root) and not _is_library(root)]
    found = [_described(root) for root in modules if _deploys(root)]
    for unit in (unit for unit in units if not unit.is_skipped):
        if unit.module and _deploys(unit.module):
            found.append(Root(unit.file.folder, [], _defines_pools(unit.module)))
        elif not unit.module and _call_defines_pools(unit.source, unit.file.folder.name, set(unit.inputs)):
            found.append(Root(unit.file.folder, [], True))
    return sorted(found)


def _described(root: Module) -> Root:
    text = "\n".join(source.text for source in root.sources)
    compared = [one or other for one, other in _WORKSPACE_TEST.findall(text)]
    tables = (root.locals[name].value for name in _BY_WORKSPACE.findall(text) if name in root.locals)
    workspaces = sorted({*compared, *(key for table in tables if isinstance(table, Object) for key in table.named)})
    state = frozenset(each for block in _BACKEND.findall(text) for each in re.findall(r'= *"([^"]+)"', block))
    providers = "\n".join(provider_texts(root).values())
    return Root(root.folder, optional_files(root), _defines_pools(root), tuple(workspaces), state, providers)


def _repository(workspace: Workspace, files: Sequence[Path], cluster: ClusterSettings | None = None) -> Repository:
    """Files named from outside the repository bring their own folders within reach."""
    outside = {path.parent for path in files if not path.is_relative_to(workspace.root)}
    return Repository(workspace, tuple(outside), cluster)


def _units(repository: Repository, files: Sequence[Path], evaluator: Evaluator, loaded: Loaded) -> list[TerragruntUnit]:
    """Without the files that only serve to be included. One that cannot be evaluated is noted in `loaded`."""
    units: list[TerragruntUnit] = []
    for path in (path for path in files if path.name == UNIT_FILE):
        try:
            units += filter(None, [read_unit(repository, path, evaluator)])
        except (EvaluationError, RecursionError) as error:
            file = repository.terragrunt_file(path)
            # Which files it includes is not known either.
            folders = (folder for folder in path.parents if folder.is_relative_to(repository.top))
            above = (each / name for each in folders for name in repository.names_in(each) if name.endswith(".hcl"))
            modules = [file, repository.module(path.parent), *map(repository.terragrunt_file, above)]
            loaded.add(_with_inputs(Loaded(skipped=[not_evaluated(file, error)]), modules))
        loaded.add(repository.terragrunt_file(path).problems)
    included = {file for unit in units for file in unit.included}
    return [unit for unit in units if unit.file not in included and (unit.source or unit.module)]


def _unread_terragrunt(
    repository: Repository, files: Sequence[Path], units: Sequence[TerragruntUnit]
) -> Iterator[Doubt]:
    """The two ways in which Terragrunt writes code of its own."""
    for stack in (repository.terragrunt_file(path) for path in files if path.name == "terragrunt.stack.hcl"):
        if stack.matters:
            yield not_evaluated(stack, "a Terragrunt stack; check the units that `terragrunt stack generate` writes")
    for file in dict.fromkeys(each for unit in units for each in (unit.file, *unit.included)):
        if file.matters and any(_holds_code(block) for block in file.of_type("generate", 1)):
            yield not_evaluated(file, "podfit does not read the code in a `generate` block; check the plan")


def _holds_code(generate: Block) -> bool:
    return any(_RESOURCE_OR_CALL.search(entry.place.text) for entry in generate.body.entries)


def _roots(repository: Repository, files: Sequence[Path], units: Sequence[TerragruntUnit]) -> list[Module]:
    folders = sorted({path.parent for path in files if path.name.endswith(CODE_SUFFIXES)})
    modules = list(dict.fromkeys(map(repository.module, folders)))
    # Modules that call each other in a ring would leave no root, and nothing said about them.
    called = {callee for module in modules for callee in module.family if module not in callee.family}
    called.update(module for unit in units if unit.module for module in unit.module.family)
    return [module for module in modules if module not in called]


def _matters(root: Module) -> bool:
    return any(module.matters for module in root.family)


def _is_library(module: Module) -> bool:
    """Made to be called, so that its defaults say little about any cluster."""
    parts = Path(os.path.relpath(module.folder, module.repository.workspace.root)).parts
    if not any(part.lower().endswith("modules") for part in parts[-3:-1]):
        return False
    settings = module.blocks.get(("terraform",))
    has_state = settings is not None and not {"backend", "cloud"}.isdisjoint(settings.body.named)
    has_values = any(".tfvars" in name for name in module.repository.names_in(module.folder))
    return not (has_state or has_values or module.of_type("provider", 1))


def _deploys(root: Module) -> bool:
    return _defines_pools(root) or any(module.mentions(catalog.OBJECT_WORDS) for module in root.family)


def _defines_pools(root: Module) -> bool:
    return any(_is_pool_block(module, block) for module, block in _suspect_blocks(root))


def _suspect_blocks(root: Module) -> Iterator[tuple[Module, Block]]:
    for module in root.family:
        if module.mentions(catalog.POOL_WORDS):
            yield from ((module, block) for block in module.blocks.values() if block.labels)


def _is_pool_block(module: Module, block: Block) -> bool:
    name = block.labels[0]
    if block.type == "resource":
        return name in catalog.POOL_RESOURCES or catalog.is_other_pool(name)
    is_remote_call = block.type == "module" and not module.callee(block)
    return is_remote_call and _call_defines_pools(source_of(block), name, set(block.body.named))


def _call_defines_pools(source: str, name: str, arguments: set[str]) -> bool:
    return bool(catalog.module_kind(source, arguments)) or catalog.may_define_pools(source, name, arguments)
