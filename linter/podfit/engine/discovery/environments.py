"""Sources that give different objects for each environment, and the settings that choose one."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from podfit.model.settings import ClusterSettings
from podfit.sources.cluster_folders import canonical, is_stage
from podfit.sources.documents import Loaded
from podfit.sources.files.workspace import Workspace
from podfit.sources.plain_files import PlainFiles
from podfit.sources.renderers.helm.local import environment_files
from podfit.sources.renderers.tree import Tree
from podfit.sources.survey import Survey
from podfit.sources.terraform.roots import Root

_VARIABLE = re.compile(r'^(?: {0,4}")?([\w-]+)"? *[=:]', re.MULTILINE)
FOR_ALL = frozenset(("shared", "common", "global"))
PLAIN_VAR_FILES = frozenset(("terraform", "main", "variables", "vars", "values", "inputs", "secret", "secrets"))


@dataclass(frozen=True)
class Environment:
    name: str
    path: str
    """The Terraform root module, chart or helmfile folder."""
    defined_in: str
    var_files: tuple[str, ...] = ()
    helm_values: tuple[str, ...] = ()
    is_helmfile: bool = False
    workspace: str | None = None

    @property
    def folder(self) -> str:
        """A made-up path, by which it is paired as a cluster's folder is."""
        return f"{self.defined_in}/{self.name}"


def find_environments(workspace: Workspace, found: Survey, roots: Sequence[Root], loaded: Loaded) -> list[Environment]:
    name = workspace.name
    environments = [each for root in roots for each in _of_terraform(workspace, root)]
    for helmfile, names in found.helmfiles.items():
        folder = name(os.path.dirname(helmfile))
        environments += (
            Environment(each, folder, name(helmfile), is_helmfile=True) for each in names if len(names) > 1
        )
    tree = Tree(PlainFiles(workspace, ClusterSettings()), [workspace.root])
    # A chart that something here deploys has its values from there.
    guessed = {document.unit.name for document in loaded.documents if document.unit.doubt}
    for chart in found.charts:
        for environment, files in environment_files(tree, chart).items():
            if any(unit.startswith(f"{name(chart)} ({environment})") for unit in guessed):
                values = tuple(map(name, files))
                environments.append(Environment(environment, name(chart), values[-1], helm_values=values))
    return environments


def _of_terraform(workspace: Workspace, root: Root) -> Iterator[Environment]:
    """Each of several workspaces or variable files makes a cluster. A file that stands in for no other is for all."""
    folder = workspace.name(root.folder)
    sets = {workspace.name(file): set(_VARIABLE.findall(workspace.text(str(file)))) for file in root.var_files}
    named = {file: names for file, names in sets.items() if _name_of(file) not in FOR_ALL | PLAIN_VAR_FILES}
    times_set = Counter(name for names in named.values() for name in names)
    own = [file for file in named if is_stage(_name_of(file)) or any(times_set[name] > 1 for name in named[file])]
    shared = [file for file in sets if file not in own]
    workspaces = {canonical(each): each for each in root.workspaces}
    found = [
        Environment(name, folder, file, (*shared, file), workspace=workspaces.pop(canonical(name), None))
        for file, name in zip(own, map(_name_of, own), strict=True)
    ]
    found += (Environment(name, folder, folder, tuple(shared), workspace=name) for name in workspaces.values())
    yield from found if len(found) > 1 else ()


def _name_of(file: str) -> str:
    """`prod` for `prod.tfvars` and for `prod/terraform.tfvars`."""
    folder, _, name = file.rpartition("/")
    stem = re.sub(r"(?:\.auto)?\.tfvars(?:\.json)?$", "", name)
    return folder.rpartition("/")[2] if folder and stem in PLAIN_VAR_FILES else stem
