"""Writes small repositories and runs podfit on them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parent.parent.parent


def write(folder, files):
    """`files` maps a relative name to text, to bytes, or to a list of objects."""
    for name, content in files.items():
        if isinstance(content, list):
            content = "\n---\n".join(json.dumps(item, indent=2) for item in content) + "\n"
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return folder


def copy_of_checkout(folder):
    """What a clone would hold once the work tree is committed."""
    tracked = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    for file in filter(lambda file: (ROOT / file).is_file(), tracked.split("\0")):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, folder / file)
    return folder


def podfit(folder, *arguments, stdin=None):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "podfit", *arguments]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, timeout=120)
