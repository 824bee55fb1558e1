"""Sources that give different objects for each environment, and the settings that choose one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from podfit.sources.files.workspace import Workspace
from podfit.sources.survey import Survey

FOR_ALL = frozenset(("shared", "common", "global"))
_VALUES_FILE = re.compile(r"(?:values[-._/])?(.+?)(?:[-._/]values)?\.ya?ml")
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


def find_environments(workspace: Workspace, found: Survey, terraform: Mapping[str, list[str]]) -> list[Environment]:
    """`terraform` has each root module's variable files."""
    environments = [each for root, files in terraform.items() for each in _of_terraform(root, files)]
    deployed = {link.folder for link in found.links}
    for chart in found.charts:
        if workspace.name(chart) not in deployed:
            environments += _of_chart(workspace, found, chart)
    return environments


def _of_chart(workspace: Workspace, found: Survey, chart: str) -> Iterator[Environment]:
    for file in found.files:
        match = _VALUES_FILE.fullmatch(file.removeprefix(f"{chart}/")) if file.startswith(f"{chart}/") else None
        if match and "/templates/" not in file and match[1] not in ("values", "Chart"):
            name = workspace.name(file)
            yield Environment(match[1].rpartition("/")[2], workspace.name(chart), name, helm_values=(name,))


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
