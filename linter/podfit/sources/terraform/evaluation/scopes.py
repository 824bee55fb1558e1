"""Expressions with the names that they can see."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from podfit.sources.terraform.hcl.syntax import Entry, Node, Place
from podfit.sources.terraform.modules import Module


class TerragruntContext(NamedTuple):
    folder: Path
    """Of the file that is being evaluated, or of the unit that includes it."""
    original_folder: Path
    """Of the unit, also in a file that it reads with `read_terragrunt_config`."""
    is_included: bool = False


@dataclass(eq=False)
class Instance:
    """A module as one call has it."""

    module: Module
    inputs: Mapping[str, "Term"]
    prefix: str = ""
    """Starts the address of all that is in it, such as `module.eks["a"].`."""
    callers: tuple[Module, ...] = ()
    terragrunt: TerragruntContext | None = None
    """Set if the module is a Terragrunt file."""


@dataclass(frozen=True, eq=False)
class Scope:
    instance: Instance
    names: Mapping[str, Node] = field(default_factory=dict)
    """`each`, `count` and the variables of loops."""
    template_variables: Node | None = None
    """In a template file, the object that has every other name."""
    in_loop: bool = False

    def binding(self, names: Mapping[str, Node], *, loop: bool = False) -> "Scope":
        return replace(self, names={**self.names, **names}, in_loop=self.in_loop or loop)

    def term(self, entry: Entry) -> "Term":
        return Term(entry.value, self, entry.place)


@dataclass(eq=False)
class Term(Node):
    """An expression that takes its scope with it. `place` is where it is given, with its name if it has one."""

    node: Node
    scope: Scope
    place: Place | None = None


@dataclass(eq=False)
class Typed(Node):
    """A variable's value, to be converted to its type, which may fill in optional attributes."""

    value: Node
    type: Node
