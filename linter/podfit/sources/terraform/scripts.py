"""What the repository's own scripts and pipelines pass to Terraform: `-var`, `TF_VAR_*` and `-var-file`."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from podfit.sources.files import disk
from podfit.sources.files.ignores import Ignores
from podfit.sources.files.workspace import UnreadableError, Workspace

VARIABLE_FILES = (".tfvars", ".tfvars.json")

_SCRIPT = re.compile(
    r"(?:^|/)(?:(?:gnu)?makefile|\.?justfile|jenkinsfile|dockerfile|earthfile|rakefile|\.env|\.?mise\.)[^/]*$"
    r"|\.(?:sh|bash|zsh|ps1|bat|cmd|mk|py|env|groovy|hcl)$|(?:^|/)(?:bin|scripts?|hack)/[^./]+$"
    r"|(?:^|/)(?:\.\w|ci/|[^/]*(?:pipeline|workflow|taskfile|atlantis|buildspec|cloudbuild|compose)).*\.ya?ml$",
    re.IGNORECASE,
)
_NOT_ENTERED = frozenset((".git", ".terraform", ".terragrunt-cache", ".venv", "node_modules", "vendor", "testdata"))
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_VARIABLE = re.compile(r"""TF_VAR_([\w-]+)(?=["'\]\s]*[?:+]?[=:])|(?<![\w-])--?var["',=\s\\]+(?:f["'])?([\w-]+)=""")
_VARIABLE_FILE = re.compile(r"""--?var-file["',=\s\\]+((?:\$\{\{.*?\}\}|[^\s"'])+?\.tfvars(?:\.json)?)""")
_WRITES_VARIABLES = re.compile(r"""> *["']?[^\s"']*(?:terraform|\.auto)\.tfvars""")
_EXPANSION = re.compile(r"\$?\{\{.*?\}\}|\$?\{[^}]*\}|\$\([^)]*\)|\$[\w@*]+")


def holds_code(names: list[str]) -> bool:
    return any(name.endswith((".tf", ".tofu", ".tf.json", ".tofu.json", "terragrunt.hcl")) for name in names)


class Scripts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._owners: dict[Path, str] = {}

    def owner_of(self, file: Path) -> str:
        """The nearest folder above it that holds Terraform code, with a final separator. Empty if there is none."""
        if file not in self._owners:
            inside = (each for each in file.parents if each.is_relative_to(self._workspace.root))
            self._owners[file] = next((os.path.join(each, "") for each in inside if holds_code(disk.listdir(each))), "")
        return self._owners[file]

    @cached_property
    def variables(self) -> dict[str, list[Path]]:
        """For each variable's name, the scripts that set it."""
        found: dict[str, list[Path]] = {}
        for path, text in self._texts.items():
            for name in dict.fromkeys(match[1] or match[2] for match in _VARIABLE.finditer(text)):
                found.setdefault(name, []).append(path)
        return found

    @cached_property
    def variable_files(self) -> list[tuple[Path, Path | None]]:
        """Pairs of a script and a file that its `-var-file` may name, whatever the script's own variables hold.

        None stands for a file that is not in the repository, or that the script writes.
        """
        files = {path.as_posix(): path for path in self._files if path.name.endswith(VARIABLE_FILES)}
        found: list[tuple[Path, Path | None]] = []
        for script, text in self._texts.items():
            for written in dict.fromkeys(_VARIABLE_FILE.findall(text)):
                parts = _EXPANSION.split(written.rpartition("../")[2].removeprefix("./"))[-4:]
                ending = re.compile("/" * bool(parts[0]) + ".*".join(map(re.escape, parts)) + "$")
                # A script in a root module means that module's own file, if it has one of this name.
                named = [path for name, path in files.items() if name.endswith(parts[-1]) and ending.search(name)]
                own = [path for path in named if (owner := self.owner_of(script)) and self.owner_of(path) == owner]
                found += [(script, path) for path in own or named] or [(script, None)]
            found += [(script, None)] * bool(_WRITES_VARIABLES.search(text))
        return found

    def is_about(self, script: Path, folder: Path) -> bool:
        """Whether it lies in that folder or names it."""
        named = re.compile(rf"(?<![\w-]){re.escape(folder.name)}(?![\w-])")
        return script.is_relative_to(folder) or named.search(self._texts[script]) is not None

    @cached_property
    def _files(self) -> list[Path]:
        files: list[Path] = []
        root = str(self._workspace.root)
        above = {root: Ignores.starting_at(self._workspace.memo, root, root)}
        for parent, folders, names in disk.walk(root):
            if parent != root:
                above[parent] = above[os.path.dirname(parent)].entering(parent, (*folders, *names))
            entered = sorted(set(folders) - _NOT_ENTERED)
            folders[:] = (name for name in entered if not above[parent].covers(name, is_folder=True))
            inside = parent.removeprefix(root).replace(os.sep, "/")
            wanted = (name for name in names if name.endswith(VARIABLE_FILES) or _SCRIPT.search(f"{inside}/{name}"))
            files += (Path(parent, name) for name in sorted(wanted))
        return files

    @cached_property
    def _texts(self) -> dict[Path, str]:
        texts = {}
        for path in self._files:
            if not path.name.endswith(VARIABLE_FILES) and not disk.islink(path):
                with suppress(UnreadableError):
                    text = self._workspace.text(path)
                    if "TF_VAR_" in text or "-var" in text or ".tfvars" in text:
                        texts[path] = _COMMENT.sub("", text)
        return texts
