"""What a renderer gets from this machine: enough to start, also behind a version manager's shim, and no more."""

import os
import re
from pathlib import Path

from podfit.sources.files import disk

_INHERITED = re.compile(
    r"PATH|HOME|USER|SYSTEMROOT|USERPROFILE|(?:LOCAL)?APPDATA|PATHEXT|(?:DY)?LD_LIBRARY_PATH|XDG_\w+_HOME"
    r"|PYTHON(?:PATH|HOME|USERBASE)|(?:ASDF|MISE|AQUA|PROTO)_\w*(?:DIR|HOME|CONFIG|FILE|VERSION)"
)
_HIDDEN = ("KUBECONFIG", "HELM_PLUGINS", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME")
"""Each would otherwise default to a place in the user's home."""
_FIXED = {
    "GOGC": "400",  # Collecting garbage less often saves kustomize two fifths of its time.
    "GIT_TERMINAL_PROMPT": "0",
    "HELMFILE_DISABLE_INSECURE_FEATURES": "true",
    "HELMFILE_UPGRADE_NOTICE_DISABLED": "true",
    "MISE_NOT_FOUND_AUTO_INSTALL": "false",
}
_VERSION_FILES = ("mise.toml", ".mise.toml", ".config/mise/config.toml", ".tool-versions")
_VERSION = re.compile(r"""^(helm|helmfile|kustomize|kubectl)[ \t="']+(v?\d[\w.+-]*|latest|system)(?![^\s"'])""", re.M)
_MOST_BYTES = 2**16


def variables(stage: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    return inherited | dict.fromkeys(_HIDDEN, str(stage / "none")) | _FIXED


def version_variables() -> list[tuple[str, str]]:
    """Those by which a shim chooses a version."""
    return sorted(each for each in os.environ.items() if each[0].endswith("_VERSION") and _INHERITED.fullmatch(each[0]))


def tool_versions() -> str:
    """A `.tool-versions` file with the versions that asdf or mise would choose in the working directory.

    A shim is never run in the repository, whose own file could name a program there in place of a version.
    """
    versions: dict[str, str] = {}
    for folder in (Path.cwd(), *Path.cwd().parents, Path(os.path.expanduser("~"))):
        for name in _VERSION_FILES:
            text = disk.content(folder / name, _MOST_BYTES)[0].decode(errors="replace")
            versions = dict(_VERSION.findall(text)) | versions
    return "".join(f"{name} {version}\n" for name, version in sorted(versions.items()))
