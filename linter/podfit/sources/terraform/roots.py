"""Finds the root modules among Terraform files, and loads them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from podfit.model.coverage import Skipped
from podfit.model.settings import ClusterSettings
from podfit.sources.documents import Loaded
from podfit.sources.files.workspace import UnreadableError, Workspace
from podfit.sources.terraform import catalog
from podfit.sources.terraform.collector import collect, not_evaluated
from podfit.sources.terraform.evaluation.evaluator import Evaluator
from podfit.sources.terraform.evaluation.variables import optional_files
from podfit.sources.terraform.hcl.syntax import Block
from podfit.sources.terraform.modules import CODE_SUFFIXES, Module, Repository, source_of


def load_terraform(workspace: Workspace, files: Sequence[Path], cluster: ClusterSettings) -> Loaded:
    """`files` are absolute. Each stands for its whole folder, as Terraform reads it."""
    repository = _repository(workspace, files)
    loaded = Loaded(skipped=list(_terragrunt(repository, files)))
    roots = _roots(repository, files)
    with closing(Evaluator(workspace)) as evaluator:
        for root in roots:
            if not any(module.matters for module in root.family):
                continue
            if not _is_library(root):
                loaded.add(collect(root, evaluator, cluster))
            elif _defines_pools(root) or root.mentions(catalog.OBJECT_WORDS):
                loaded.skipped.append(not_evaluated(root, "a Terraform module that no root module here calls"))
    for module in dict.fromkeys(module for root in roots for module in root.family):
        loaded.add(module.problems)
    loaded.reached |= repository.reached
    loaded.skipped = list(dict.fromkeys(loaded.skipped))
    return loaded


def terraform_roots(workspace: Workspace, files: Sequence[Path]) -> dict[Path, list[Path]]:
    """The root modules that define clusters or pools, each with the variable files that it may be applied with."""
    roots = _roots(_repository(workspace, files), files)
    return {root.folder: optional_files(root) for root in roots if _defines_pools(root) and not _is_library(root)}


def _repository(workspace: Workspace, files: Sequence[Path]) -> Repository:
    """Files named from outside the repository bring their own folders within reach."""
    outside = {path.parent for path in files if not path.is_relative_to(workspace.root)}
    return Repository(workspace, tuple(outside))


def _roots(repository: Repository, files: Sequence[Path]) -> list[Module]:
    folders = sorted({path.parent for path in files if path.name.endswith(CODE_SUFFIXES)})
    modules = list(dict.fromkeys(map(repository.module, folders)))
    # Modules that call each other in a ring would leave no root, and nothing said about them.
    called = {callee for module in modules for callee in module.family if module not in callee.family}
    return [module for module in modules if module not in called]


def _is_library(module: Module) -> bool:
    """Made to be called, so that its defaults say little about any cluster."""
    parts = Path(os.path.relpath(module.folder, module.repository.workspace.root)).parts
    if not any(part.lower().endswith("modules") for part in parts[-3:-1]):
        return False
    settings = module.blocks.get(("terraform",))
    has_state = settings is not None and not {"backend", "cloud"}.isdisjoint(settings.body.named)
    has_values = any(".tfvars" in name for name in module.repository.names_in(module.folder))
    return not (has_state or has_values or module.of_type("provider", 1))


def _defines_pools(root: Module) -> bool:
    suspects = (module for module in root.family if module.mentions(catalog.POOL_WORDS))
    return any(_is_pool_block(module, block) for module in suspects for block in module.blocks.values())


def _is_pool_block(module: Module, block: Block) -> bool:
    if not block.labels:
        return False
    name, source, arguments = block.labels[0], source_of(block), set(block.body.named)
    if block.type == "resource":
        return (name in catalog.RESOURCES and name != "aws_launch_template") or catalog.is_other_pool(name)
    if block.type != "module" or module.callee(block):
        return False
    return bool(catalog.module_kind(source, arguments)) or catalog.may_define_pools(source, name, arguments)


def _terragrunt(repository: Repository, files: Sequence[Path]) -> Iterator[Skipped]:
    for path in files:
        if path.name == "terragrunt.hcl":
            name = repository.workspace.name(path)
            try:
                text = repository.read(path).text
            except UnreadableError as error:
                text = error.text
            if catalog.POOL_WORDS.search(text) or catalog.may_define_pools("", path.parent.name, set()):
                yield Skipped(name, "Terragrunt is not evaluated; check its plan instead", hides_pools=True)
