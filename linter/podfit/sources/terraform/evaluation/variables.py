"""The values of a root module's variables: from variable files, scripts and Terragrunt."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from podfit.model.doubts import Doubt, unread_input
from podfit.model.location import Span
from podfit.model.reporting.wording import listed
from podfit.sources.files import disk
from podfit.sources.files.workspace import UnreadableError
from podfit.sources.terraform.hcl.json_syntax import parse_json_values
from podfit.sources.terraform.hcl.parser import parse_file
from podfit.sources.terraform.hcl.syntax import Block, Entry, HclError, Object, Opaque, string_of
from podfit.sources.terraform.modules import Module
from podfit.sources.terraform.scripts import VARIABLE_FILES, holds_code
from podfit.sources.terraform.units import TerragruntUnit

_SAMPLE = re.compile(r"(?<![a-z])(?:example|sample|template)s?(?![a-z])", re.IGNORECASE)
_TO_FILL_IN = re.compile(r"\A(?:<[\w .:/#-]+>|__[A-Z0-9_]+__|%[A-Z0-9_]{3,}%|#\{[\w.]+\}#?)\Z")
_SEARCH_DEPTH = 2


@dataclass
class Variables:
    values: dict[str, Entry] = field(default_factory=dict)
    skipped: list[Doubt] = field(default_factory=list)


def root_variables(module: Module, chosen: Sequence[Path]) -> Variables:
    """In Terraform's order of precedence. A variable that a script or an unchosen file would change is unknown."""
    others = _others(module)
    chosen = [path for path in chosen if _applies(module, path)]
    variables = Variables({} if chosen else _set_by_absent_files(module))
    for path in _automatic(module):
        variables.values |= _read(module, path, variables)
    if set(others).isdisjoint(chosen):
        _weigh(module, [_read(module, path, variables) for path in others], variables)
    variables.values |= _set_by_scripts(module)
    return _finished(module, chosen, variables)


def unit_variables(module: Module, unit: TerragruntUnit, chosen: Sequence[Path]) -> Variables:
    """Terragrunt passes inputs as `TF_VAR_*`, which any variable file outranks."""
    variables = Variables(_set_by_scripts(module) | ({} if unit.is_complete else _all_unknown(module)) | unit.inputs)
    own = [path for path in chosen if _applies(unit.file, path)]
    if unit.is_overridden:
        return _finished(module, own, Variables(_all_unknown(module)))
    return _finished(module, [*_automatic(module), *_automatic(unit.file), *unit.var_files, *own], variables)


def _set_by_scripts(module: Module) -> dict[str, Entry]:
    found = {}
    for name, block in _declared(module).items():
        for script in module.repository.scripts.variables.get(name, ()):
            if _applies(module, script):
                where = module.repository.workspace.name(script)
                found[name] = Entry(Opaque(f"var.{name} (set in {where}: give it in varFiles)"), block.place)
    return found


def _set_by_absent_files(module: Module) -> dict[str, Entry]:
    """A variable file that a script passes or writes, and that is not in the repository, may set any of them."""
    scripts = module.repository.scripts
    passing = (script for script, file in scripts.variable_files if file is None)
    script = next((each for each in passing if _applies(module, each) and scripts.is_about(each, module.folder)), None)
    if script is None:
        return {}
    cause = f"a file that {module.repository.workspace.name(script)} uses may set it: give it in varFiles"
    return _all_unknown(module, f" ({cause})")


def _declared(module: Module) -> dict[str, Block]:
    return {block.labels[0]: block for block in module.of_type("variable", 1)}


def _all_unknown(module: Module, aside: str = "") -> dict[str, Entry]:
    return {name: Entry(Opaque(f"var.{name}{aside}"), block.place) for name, block in _declared(module).items()}


def _finished(module: Module, files: Sequence[Path], variables: Variables) -> Variables:
    for path in files:
        variables.values |= _read(module, path, variables)
    for name, block in _declared(module).items():
        entry = variables.values.get(name) or block.body.named.get("default")
        if entry and _TO_FILL_IN.search(string_of(entry.value) or ""):
            variables.values[name] = Entry(Opaque(f"var.{name} (to be filled in)"), entry.place)
    return variables


def optional_files(module: Module) -> list[Path]:
    """The variable files nearby that Terraform does not load by itself, and that set one of the module's variables."""
    declared, found = _declared(module).keys(), []
    for path in _others(module):
        variables = Variables()
        if not declared.isdisjoint(_read(module, path, variables)) and not variables.skipped:
            found.append(path)
    return found


def _automatic(module: Module) -> list[Path]:
    names = module.repository.names_in(module.folder)
    first = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
    later = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
    return [module.folder / name for name in first + later]


def _others(module: Module) -> list[Path]:
    automatic = _automatic(module)
    named = (
        path
        for script, path in module.repository.scripts.variable_files
        if path and _applies(module, script) and _applies(module, path) and not _SAMPLE.search(path.name)
    )
    found = dict.fromkeys((*_nearby(module, module.folder, _SEARCH_DEPTH), *named))
    return [path for path in found if path not in automatic]


def _applies(module: Module, path: Path) -> bool:
    """A file in or below another root module's folder is for that one."""
    owner, folder = module.repository.scripts.owner_of(path), os.path.join(module.folder, "")
    return folder.startswith(owner) or str(path).startswith(folder)


def _nearby(module: Module, folder: Path, depth: int) -> Iterator[Path]:
    names = module.repository.names_in(folder)
    if folder != module.folder and holds_code(names):
        return
    for name in names:
        if name.startswith(".") or _SAMPLE.search(name):
            continue
        if name.endswith(VARIABLE_FILES):
            yield folder / name
        elif depth and disk.isdir(folder / name):
            yield from _nearby(module, folder / name, depth - 1)


def _read(module: Module, path: Path, variables: Variables) -> dict[str, Entry]:
    """A file that cannot be read may set any variable."""
    try:
        source = module.repository.read(path)
        return Object(parse_json_values(source) if path.suffix == ".json" else parse_file(source)[0]).named
    except UnreadableError as error:
        span, problem = Span(module.repository.workspace.name(path), error.line), str(error)
    except HclError as error:
        span, problem = error.place.span(), str(error)
    variables.skipped.append(unread_input(span.file, f"line {span.line}: {problem}", pools=True))
    return _all_unknown(module)


def _weigh(module: Module, files: list[dict[str, Entry]], variables: Variables) -> None:
    for name, block in _declared(module).items():
        stated = [file[name] for file in files if name in file]
        if not stated:
            continue
        base = variables.values.get(name) or block.body.named.get("default")
        if len({_spelling(entry) for entry in (*stated, base) if entry}) == 1 and (base or len(stated) == len(files)):
            variables.values[name] = base or stated[0]
        else:
            where = listed(sorted({entry.place.source.file for entry in stated}), 3, "or")
            text = f"var.{name} (set in {where}: choose with varFiles)"
            variables.values[name] = Entry(Opaque(text), stated[0].place)


def _spelling(entry: Entry) -> object:
    """Equal for two values only if they are written alike."""
    if entry.place.source.file.endswith(".json"):
        return getattr(entry.value, "value", entry.value)
    return entry.place.text.partition("=")[2].strip()
