"""Sources that give different objects for each environment, and the settings that choose one."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from podfit.model.settings import ClusterSettings
from podfit.sources.documents import Loaded
from podfit.sources.files.workspace import Workspace
from podfit.sources.plain_files import PlainFiles
from podfit.sources.renderers.helm.local import environment_files
from podfit.sources.renderers.tree import Tree
from podfit.sources.survey import Survey
from podfit.sources.terraform.roots import Root

FOR_ALL = frozenset(("shared", "common", "global"))
_PLAIN_VAR_FILES = frozenset(("terraform", "main", "variables", "vars", "values", "inputs", "secret", "secrets"))


@dataclass(frozen=True)
class Environment:
    name: str
    path: str
    """The Terraform root module, chart or helmfile folder."""
    defined_in: str
    var_files: tuple[str, ...] = ()
    helm_values: tuple[str, ...] = ()
    is_helmfile: bool = False

    @property
    def folder(self) -> str:
        """A made-up path, by which it is paired as a cluster's folder is."""
        return f"{self.defined_in}/{self.name}"


def find_environments(workspace: Workspace, found: Survey, roots: Sequence[Root], loaded: Loaded) -> list[Environment]:
    name = workspace.name
    environments = [each for root in roots for each in _of_terraform(name(root.folder), [*map(name, root.var_files)])]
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


def _of_terraform(root: str, files: list[str]) -> Iterator[Environment]:
    """Each of several variable files makes a cluster. Those that name no environment apply to all."""
    own = [file for file in files if _name_of(file) not in FOR_ALL | _PLAIN_VAR_FILES]
    shared = [file for file in files if file not in own]
    for file in own if len(own) > 1 else ():
        yield Environment(_name_of(file), root, file, var_files=(*shared, file))


def _name_of(file: str) -> str:
    """`prod` for `prod.tfvars` and for `prod/terraform.tfvars`."""
    folder, _, name = file.rpartition("/")
    stem = re.sub(r"(?:\.auto)?\.tfvars(?:\.json)?$", "", name)
    return folder.rpartition("/")[2] if folder and stem in _PLAIN_VAR_FILES else stem
