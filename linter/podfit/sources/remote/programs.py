"""Runs git for a download, and helm to find its logins, with the user's own settings and credentials."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

DOWNLOAD_SECONDS = 300
# A git hook is given these for the repository that it runs in.
_OF_THIS_REPOSITORY = re.compile(r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|PREFIX)")


class DownloadError(Exception):
    """Why a download failed. The text may still hold credentials."""


def run(program: str, *arguments: str, folder: Path) -> str:
    """What it printed. Raises `DownloadError`."""
    path = shutil.which(program)
    if path is None:
        raise DownloadError(f"{program} is not on PATH")
    environment = {name: value for name, value in os.environ.items() if not _OF_THIS_REPOSITORY.fullmatch(name)}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "HELM_DEBUG": "false"}
    # With a pipe, the time limit would also wait for every program that this one started.
    with tempfile.TemporaryFile() as output:
        try:
            status = subprocess.run(
                [path, *arguments],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=DOWNLOAD_SECONDS,
            ).returncode
        except subprocess.TimeoutExpired:
            raise DownloadError(f"{program} did not finish in {DOWNLOAD_SECONDS} s") from None
        output.seek(0)
        said = output.read().decode(errors="replace")
    if status:
        cause = re.split(r"^(?:Error|fatal): ", said, maxsplit=1, flags=re.MULTILINE)[-1]
        raise DownloadError(" ".join(cause.split()) or f"{program} ended with status {status}")
    return said
