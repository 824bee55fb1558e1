"""Results of slow steps, kept between runs as JSON. A cache that is damaged or read-only only costs time."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from podfit.sources.files import locations
from podfit.sources.schemas import schema_folder

T = TypeVar("T")

MAX_CACHE_BYTES = 256 * 2**20
_DIGEST_BYTES = 64
_SMALLEST_FILE = 4096
_PREFIX = "podfit-"


class Cache:
    """A key holds all that its value depends on, podfit's own code aside. No value is None."""

    def __init__(self, root: Path, *, enabled: bool = True) -> None:
        """A cache inside the checked repository, `root`, is not used: a pull request could put a pass there."""
        self.folder = _outside(str(locations.cache_folder()), root) if enabled else None

    def once(
        self, kind: str, key: bytes, compute: Callable[[], T], may_keep: Callable[[T], bool] = lambda value: True
    ) -> T:
        """What `compute` returns, which must come back from JSON as it is. An exception is not kept."""
        value: T | None = self.get(kind, key)
        if value is None:
            value = compute()
            if self.folder is not None and may_keep(value):
                self.put(kind, key, value)
        return value

    def get(self, kind: str, key: bytes) -> Any:
        if self.folder is None:
            return None
        entry = self.folder / _name(kind, key)
        with suppress(OSError, ValueError, RecursionError):
            content = entry.read_bytes()
            if sha256(content[_DIGEST_BYTES:]).hexdigest().encode() == content[:_DIGEST_BYTES]:
                with suppress(OSError):
                    os.utime(entry)
                return json.loads(content[_DIGEST_BYTES:])
        return None

    def put(self, kind: str, key: bytes, value: object) -> None:
        if self.folder is not None:
            with suppress(OSError, RecursionError):
                content = json.dumps(value, separators=(",", ":")).encode()
                _store(self.folder / _name(kind, key), sha256(content).hexdigest().encode() + content)


def _name(kind: str, key: bytes) -> str:
    return _PREFIX + sha256(f"{_build()}\0{kind}\0".encode() + key).hexdigest()


@cache
def _build() -> str:
    """Installs from two git revisions can have the same version number, so the code itself is part of each key."""
    return f"{sys.version_info[:2]} {code_digest(Path(__file__).parents[2])} {code_digest(schema_folder())}"


@cache
def code_digest(top: Path) -> str:
    digest = sha256()
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                digest.update(file.read())
    return digest.hexdigest()


@cache
def _outside(folder: str, root: Path) -> Path | None:
    real = Path(os.path.realpath(folder))
    return None if real.is_relative_to(os.path.realpath(root)) else real


def _store(entry: Path, content: bytes) -> None:
    import tempfile

    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _prune_once(entry.parent)
    handle, draft = tempfile.mkstemp(prefix=entry.name, dir=entry.parent)
    with open(handle, "wb") as file:
        file.write(content)
    os.replace(draft, entry)


@cache
def _prune_once(folder: Path) -> None:
    """Drops the entries that were used longest ago, down to the size limit. The folder may hold other files too."""
    entries = []
    for path in folder.glob(f"{_PREFIX}{'[0-9a-f]' * _DIGEST_BYTES}*"):
        with suppress(OSError):
            status = path.stat()
            entries.append((status.st_mtime, max(status.st_size, _SMALLEST_FILE), path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > MAX_CACHE_BYTES:
            with suppress(OSError):
                path.unlink()
