"""Results of slow steps, kept between runs. A cache that is damaged or read-only only costs time."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from podfit import __version__
from podfit.sources.files import locations
from podfit.sources.files.workspace import Workspace
from podfit.sources.schemas import schema_folder

T = TypeVar("T")

MAX_CACHE_BYTES = 256 * 2**20
_DIGEST_BYTES = 32
_SMALLEST_FILE = 4096
_PREFIX = "podfit-"


def cached(workspace: Workspace, kind: str, key: bytes, compute: Callable[[], T]) -> T:
    """What `compute` returns, which must pickle. `key` holds all that it depends on. An exception is not kept."""
    folder = cache_folder(workspace) if workspace.use_cache else None
    if folder is None:
        return compute()
    import pickle

    name = sha256(f"{_build()}\0{kind}\0".encode() + key).hexdigest()
    entry = folder / f"{_PREFIX}{name}"
    # Unpickling what another build wrote can raise nearly anything.
    with suppress(Exception):
        content = entry.read_bytes()
        if sha256(content[_DIGEST_BYTES:]).digest() == content[:_DIGEST_BYTES]:
            kept: T = pickle.loads(content[_DIGEST_BYTES:])
            with suppress(OSError):
                os.utime(entry)
            return kept
    result = compute()
    with suppress(OSError, RecursionError):
        content = pickle.dumps(result)
        _store(entry, sha256(content).digest() + content)
    return result


@cache
def _build() -> str:
    """Installs from two git revisions can have the same version number, so the code itself is part of each key."""
    digest = sha256()
    package = Path(__file__).parents[2]
    for top in (package / "model", package / "sources", package / "readers", schema_folder()):
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for name in sorted(names):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    digest.update(file.read())
    return f"{__version__} {sys.version_info[:2]} {digest.hexdigest()}"


def cache_folder(workspace: Workspace) -> Path | None:
    return _outside(str(locations.cache_folder()), workspace.root)


@cache
def _outside(folder: str, root: Path) -> Path | None:
    """None if it lies in the checked repository: entries are pickles, so a pull request must not supply them."""
    real = Path(os.path.realpath(folder))
    return None if real.is_relative_to(os.path.realpath(root)) else real


def _store(entry: Path, content: bytes) -> None:
    import tempfile

    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _prune_once(entry.parent)
    handle, draft = tempfile.mkstemp(prefix=_PREFIX, dir=entry.parent)
    with open(handle, "wb") as file:
        file.write(content)
    os.replace(draft, entry)


@cache
def _prune_once(folder: Path) -> None:
    """Drops the entries that were used longest ago, down to the size limit."""
    entries = []
    for path in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            status = path.stat()
            entries.append((status.st_mtime, max(status.st_size, _SMALLEST_FILE), path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > MAX_CACHE_BYTES:
            with suppress(OSError):
                path.unlink()
