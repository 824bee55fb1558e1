"""Replaces a user's file so that no reader, and no crash, ever finds half of it."""

import errno
import os
import shutil
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Keeps the file's permissions, and writes through a symbolic link. Raises `OSError`."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "it is not a regular file")
    draft = target.with_name(f".podfit-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
