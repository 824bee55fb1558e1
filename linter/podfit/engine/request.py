"""What a command was asked to read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from podfit.sources.files.disk import Memo
from podfit.sources.remote.store import Store


@dataclass(frozen=True)
class Request:
    paths: tuple[Path, ...] = (Path(),)
    """As given, so relative to `cwd`."""
    stdin: bytes | Path | None = None
    """A large dump is kept in a temporary file."""
    cluster: str | None = None
    config: Path | None = None
    allow_remote: bool = False
    use_cache: bool = False
    cwd: Path = field(default_factory=Path.cwd)
    overrides: Mapping[str, bytes] = field(default_factory=dict)
    """Other content for some files, by their names in output."""
    allow_exec: bool = False
    store: Store = field(default_factory=Store, compare=False)
    memo: Memo = field(default_factory=Memo, compare=False)
