"""Downloads one revision of a Git repository."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from podfit.sources.remote.addresses import GitAddress
from podfit.sources.remote.allowed import ANYWHERE
from podfit.sources.remote.programs import DownloadError, run
from podfit.sources.remote.store import Store
from podfit.sources.remote.urls import Url
from podfit.sources.remote.versions import newest
from podfit.sources.remote.web import Web

_MAX_CHECKOUT_BYTES = 2**30
_REDIRECTED = re.compile(r"returned error: 30[0-9]")
_REFS = "info/refs"
_NAME = re.compile(r"(?:\w[\w./+@-]*)?")
_TAG = re.compile(r"\trefs/tags/(\S+)")


def download_revision(store: Store, address: GitAddress, url: Url, web: Web, draft: Path) -> None:
    """Git follows a redirect to any host, so under a limit it follows none, and is told where the repository went."""
    if url.scheme == "oci":
        raise DownloadError("only https, http, ssh and git addresses are downloaded")
    try:
        _check_out(store, address, url, web, draft)
    except DownloadError as error:
        if not _REDIRECTED.search(str(error)):
            raise
        refs, response = web.open(replace(url.child(_REFS), query="service=git-upload-pack"))
        response.close()
        moved = replace(url if refs.origin == url.origin else refs, path=refs.path.removesuffix(f"/{_REFS}"))
        _check_out(store, address, moved, web, draft)


def _check_out(store: Store, address: GitAddress, url: Url, web: Web, draft: Path) -> None:
    """Git checks each object against its hash."""
    web.admit(url)
    history, remote = draft.parent.parent / "history", url.for_git
    options = ["-c", f"core.hooksPath={os.devnull}", f"--git-dir={history}"]
    if web.allowed != ANYWHERE:
        # This also stops a server from naming other stores of objects, as `http-alternates`.
        options += ["-c", "http.followRedirects=false"]
    git = partial(run, "git", *options, folder=draft)
    revision = address.revision
    git("init", "--quiet", "--bare")
    if address.is_range:
        tags = _TAG.findall(git("ls-remote", "--tags", "--refs", "--", remote))
        revision = newest(tags, revision) or revision
        # Argo CD then looks for a branch of that name.
        if not _NAME.fullmatch(revision):
            raise DownloadError("no tag is in that range")
        if (stored := store.stored(address)) and stored.version == revision:
            return
    if not _NAME.fullmatch(revision):
        raise DownloadError("that is not the name of a branch, tag or commit")
    fetch, commit = partial(git, "fetch", "--quiet", "--no-tags"), "FETCH_HEAD"
    try:
        fetch("--depth=1", "--", remote, revision or "HEAD")
    except DownloadError as error:
        # A static server cannot leave out history, and no server finds a commit by the start of its hash.
        if "shallow" in str(error):
            fetch("--", remote, revision or "HEAD")
        elif re.fullmatch(r"[0-9a-f]{7,64}", commit := revision):
            fetch("--", remote, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
        else:
            raise
    sizes = git("ls-tree", "-r", "--long", commit)
    if sum(map(int, re.findall(r"^\d+ blob \w+ +(\d+)", sizes, re.MULTILINE))) > _MAX_CHECKOUT_BYTES:
        raise DownloadError(f"its files are larger than {_MAX_CHECKOUT_BYTES // 2**20:,} MiB")
    git(f"--work-tree={draft}", "read-tree", "--reset", "-u", commit)
    for link in [path for path in draft.rglob("*") if path.is_symlink()]:
        if link.readlink().is_absolute() or not Path(os.path.realpath(link)).is_relative_to(draft):
            link.unlink()
    store.add(address, draft, revision, web.reached)
