"""Downloads one revision of a Git repository, or one file."""

import base64
import os
import re
import time
import urllib.request
from functools import partial
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urlsplit

from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.remote.addresses import FileAddress, GitAddress
from podfit.sources.remote.programs import DOWNLOAD_SECONDS, DownloadError, run
from podfit.sources.remote.store import PLAIN_FILE, Store
from podfit.sources.remote.versions import is_range, newest

_MAX_CHECKOUT_BYTES = 2**30
_OVER_THE_NETWORK = re.compile(r"(?:https?|ssh|git)://[^-]|\w[\w.-]*@\w[\w.-]*:")
_TAG = re.compile(r"\trefs/tags/(\S+)")


def download_revision(store: Store, address: GitAddress, draft: Path) -> None:
    """Git checks each object against its hash."""
    if not _OVER_THE_NETWORK.match(address.repository):
        raise DownloadError("only https, http, ssh and git addresses are downloaded")
    history = draft.parent.parent / "history"
    git = partial(run, "git", "-c", f"core.hooksPath={os.devnull}", f"--git-dir={history}", folder=draft)
    revision = address.revision
    git("init", "--quiet", "--bare")
    if is_range(revision):
        tags = _TAG.findall(git("ls-remote", "--tags", "--refs", "--", address.repository))
        if not (revision := newest(tags, revision) or ""):
            raise DownloadError("no tag is in that range")
        if (stored := store.stored(address)) and stored.version == revision:
            return
    if not re.fullmatch(r"(?:\w[\w./+@-]*)?", revision):
        raise DownloadError("that is not the name of a branch, tag or commit")
    fetch, commit = partial(git, "fetch", "--quiet", "--no-tags"), "FETCH_HEAD"
    try:
        fetch("--depth=1", "--", address.repository, revision or "HEAD")
    except DownloadError as error:
        # A static server cannot leave out history, and no server finds a commit by the start of its hash.
        if "shallow" in str(error):
            fetch("--", address.repository, revision or "HEAD")
        elif re.fullmatch(r"[0-9a-f]{7,64}", commit := revision):
            fetch("--", address.repository, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
        else:
            raise
    sizes = git("ls-tree", "-r", "--long", commit)
    if sum(map(int, re.findall(r"^\d+ blob \w+ +(\d+)", sizes, re.MULTILINE))) > _MAX_CHECKOUT_BYTES:
        raise DownloadError(f"its files are larger than {_MAX_CHECKOUT_BYTES // 2**20:,} MiB")
    git(f"--work-tree={draft}", "read-tree", "--reset", "-u", commit)
    for link in [path for path in draft.rglob("*") if path.is_symlink()]:
        if link.readlink().is_absolute() or not Path(os.path.realpath(link)).is_relative_to(draft):
            link.unlink()
    store.add(address, draft, revision)


def download_file(store: Store, address: FileAddress, draft: Path) -> None:
    url = urlsplit(address.url)
    credentials, _, host = url.netloc.rpartition("@")
    request = urllib.request.Request(url._replace(netloc=host).geturl())
    if credentials:
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(unquote(credentials).encode()).decode()}"
        )
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    try:
        with (
            urllib.request.urlopen(request, timeout=DOWNLOAD_SECONDS) as response,
            (draft / PLAIN_FILE).open("wb") as file,
        ):
            while chunk := response.read1(2**16):
                if file.write(chunk) and (file.tell() > MAX_FILE_BYTES or time.monotonic() > deadline):
                    raise DownloadError(f"it is larger than {MAX_FILE_BYTES // 2**20} MiB, or too slow")
            if response.length:
                raise DownloadError("the server sent only part of it")
    except HTTPException as error:
        raise DownloadError(str(error)) from None
    store.add(address, draft, "")
