"""A kustomization with all the bases and components that it uses."""

import os
from dataclasses import dataclass, field

from podfit.model.location import Ref
from podfit.sources.renderers.faults import missing
from podfit.sources.renderers.jobs import Overlay
from podfit.sources.renderers.kustomize.kustomization import Kustomization, read_kustomization
from podfit.sources.renderers.tree import RenderError, Tree

_MOST_LEVELS = 100


@dataclass
class Closure:
    """A kustomization and all that it uses."""

    parts: list[Kustomization] = field(default_factory=list)
    """Inner ones first, which is the order in which their patches apply."""
    scopes: dict[str, set[str]] = field(default_factory=dict)
    """For each kustomization file, the files whose objects its patches can reach."""
    problems: list[RenderError] = field(default_factory=list)
    fetched: dict[str, Ref] = field(default_factory=dict)
    """The files that come from the store, each with the entry in the repository that leads to it."""

    @property
    def files(self) -> set[str]:
        return {file for part in self.parts for file in (part.file, *part.inputs, *part.resources, *part.patch_files)}

    @property
    def is_whole(self) -> bool:
        return not any(part.left_out or part.unapplied or part.unfetched or part.charts for part in self.parts)

    @property
    def resources(self) -> list[str]:
        return [file for part in self.parts for file in part.resources]

    @property
    def texts(self) -> list[str]:
        """Of the resources."""
        return [part.inputs.get(file, "") for part in self.parts for file in part.resources]


def read(tree: Tree, file: str) -> Kustomization:
    return tree.once(("kustomization", file), lambda: read_kustomization(tree, file))


def closure_of(tree: Tree, job: Overlay) -> Closure:
    file = tree.kustomization_in(job.path) or os.path.join(job.path, "kustomization.yaml")
    closure = Closure()
    _gather(tree, read_kustomization(tree, file, *job.additions) if job.additions else read(tree, file), closure)
    return closure


def _gather(tree: Tree, part: Kustomization, closure: Closure, outer: set[str] | None = None) -> set[str]:
    if part.file in closure.scopes:
        return closure.scopes[part.file]
    scope = closure.scopes[part.file] = set() if outer is None else outer
    scope.update((part.file, *part.resources))
    entry = closure.fetched.get(part.file)
    closure.fetched |= {path: ref for path, (_, ref) in part.fetched.items()}
    closure.fetched |= dict.fromkeys((*part.inputs, *part.fetched), entry) if entry else {}
    problems = list(part.problems)
    for folder in part.bases + part.components:
        own = tree.confined_to(part.fetched[folder][0].folder) if folder in part.fetched else tree
        if len(closure.scopes) - len(closure.parts) > _MOST_LEVELS:
            problems.append(RenderError(f"its bases are nested more than {_MOST_LEVELS} deep"))
        elif file := tree.kustomization_in(folder):
            if leads_there := entry or closure.fetched.get(folder):
                closure.fetched[file] = leads_there
            scope |= _gather(own, read(own, file), closure, scope if folder in part.components else None)
        elif folder in part.fetched:
            problems.append(RenderError("a remote base has no kustomization"))
        else:
            problems.append(missing(tree, os.path.join(folder, "kustomization.yaml"), part.named_at[folder]))
    closure.parts.append(part)
    # A fault in a download is not the repository's.
    closure.problems += [RenderError(str(each), remedy=each.remedy) for each in problems] if entry else problems
    return scope
