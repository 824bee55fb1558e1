"""The one way in which podfit writes a user's file: reports, baselines, fixes and the configuration."""

import os
import shutil
from pathlib import Path

from podfit.model.settings import UsageError
from podfit.sources.files.locations import repository_root


def write_file(path: Path, content: bytes, *, atomic: bool = True) -> None:
    """Keeps the file's owner and permissions. Raises `UsageError`.

    An `atomic` write is never seen half done. The other kind also suits a pipe, or a file that someone holds open.
    """
    try:
        refuse_misleading_link(path)
        target = Path(os.path.realpath(path))
        if atomic and target.exists() and not target.is_file():
            raise UsageError(f"cannot write {path}: it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (atomic and _replace(target, content)):
            path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {(error.strerror or str(error)).lower()}") from None


def refuse_misleading_link(path: Path) -> None:
    """Raises `UsageError`."""
    if problem := _misleading_link(path.absolute()):
        raise UsageError(f"cannot write {path}: {problem}")


def _misleading_link(path: Path) -> str | None:
    """A pull request can add a link. None in a repository may lead a write out of it, or into `.git`."""
    target = Path(os.path.realpath(path))
    for link in filter(Path.is_symlink, (path, *path.parents)):
        folder = Path(os.path.realpath(link.parent))
        # A checkout may be an unpacked archive, with no `.git`.
        root = repository_root(folder) or Path.cwd()
        if folder.is_relative_to(root):
            if not target.is_relative_to(root):
                return f"the link {link.name} leads out of the repository"
            if ".git" in map(str.lower, target.relative_to(root).parts):
                return f"the link {link.name} leads into .git"
    return None


def _replace(target: Path, content: bytes) -> bool:
    """False if a new file cannot be given the old one's owner."""
    draft = target.with_name(f".podfit-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            old, new = target.stat(), draft.stat()
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                try:
                    os.chown(draft, old.st_uid, old.st_gid)
                except PermissionError:
                    return False
            shutil.copymode(target, draft)
        os.replace(draft, target)
        return True
    finally:
        draft.unlink(missing_ok=True)
