"""Runs git for a download, and the programs that keep logins, with the user's own settings and credentials."""

import os
import re
import shutil
from pathlib import Path

from podfit.sources.processes import Process, UnfinishedError

DOWNLOAD_SECONDS = 300
# A git hook is given these for the repository that it runs in.
_OF_THIS_REPOSITORY = re.compile(r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_\w+|PREFIX)")


class DownloadError(Exception):
    """Why a download failed. The text may still hold credentials."""


def run(program: str, *arguments: str, folder: Path | None = None, stdin: str = "") -> str:
    """What it printed. Raises `DownloadError`."""
    path = shutil.which(program)
    if path is None:
        raise DownloadError(f"{program} is not on PATH")
    environment = {name: value for name, value in os.environ.items() if not _OF_THIS_REPOSITORY.fullmatch(name)}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "HELM_DEBUG": "false"}
    try:
        done = Process([path, *arguments], folder, environment, may_prompt=True).run(DOWNLOAD_SECONDS, stdin.encode())
    except UnfinishedError as error:
        raise DownloadError(f"{program} {error}") from None
    if done.returncode:
        cause = re.split(r"^(?:Error|fatal): ", done.stderr.decode(errors="replace"), maxsplit=1, flags=re.M)[-1]
        raise DownloadError(" ".join(cause.split()) or f"{program} ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")
