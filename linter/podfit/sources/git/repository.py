"""Asks git, in ways that run no hook, filter or diff driver and leave the index as it is."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from podfit.model.settings import UsageError
from podfit.sources.processes import Process, UnfinishedError

SUBMODULE = "160000"
_LISTING_SECONDS = 60
_UNSHALLOW = "run `git fetch --unshallow` (`fetch-depth: 0` for actions/checkout, `GIT_DEPTH: 0` in GitLab)"
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_INDEX_ENTRY = re.compile(
    r"100\d+ (\w+) 0\t([^\0]+)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)"
)
# A hook sets these for its own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS")


@dataclass(frozen=True)
class Repository:
    root: Path
    may_fetch: bool = False
    """Whether a partial clone may download what it lacks."""
    git_folder: Path | None = None
    """For a submodule that has no work tree."""

    def run(self, *arguments: str, stdin: bytes = b"") -> CompletedProcess[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATING}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        # Git must not take a folder with a broken .git for a part of the repository around it.
        environment["GIT_CEILING_DIRECTORIES"] = str(self.root.parent)
        # `git commit -a` and `git commit FILE` start their hooks at the top, with an index of their own.
        if "GIT_INDEX_FILE" in os.environ and self.root == Path.cwd():
            environment["GIT_INDEX_FILE"] = os.environ["GIT_INDEX_FILE"]
        if self.git_folder:
            environment["GIT_DIR"] = str(self.git_folder)
        if not self.may_fetch:
            environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        command = ("git", "--work-tree=.", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", *arguments)
        # Before git 2.41, an ignore pattern with many wildcards can take for ever.
        limit = _LISTING_SECONDS if "--exclude-standard" in arguments else None
        try:
            return Process(command, self.root, environment, may_prompt=True).run(limit, stdin)
        except FileNotFoundError:
            raise UsageError("podfit needs git to read a repository, and git is not on PATH; install it") from None
        except (OSError, UnfinishedError) as error:
            raise UsageError(f"git {arguments[0]} failed: {getattr(error, 'strerror', 'it timed out')}") from None

    def read(self, *arguments: str, stdin: bytes = b"") -> str:
        """Raises `UsageError` with git's own words."""
        done = self.run(*arguments, stdin=stdin)
        if done.returncode:
            raise UsageError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return os.fsdecode(done.stdout)

    def git_path(self, name: str) -> Path:
        """Where a file of `.git` is. A linked work tree or a submodule keeps it elsewhere."""
        return self.root / self.read("rev-parse", "--git-path", name).removesuffix("\n")

    def commit(self, ref: str) -> str | None:
        if ref.startswith("-") or "\0" in ref:
            return None
        return self.run("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").stdout.decode().strip() or None

    def merge_base(self, ref: str) -> str:
        """Raises `UsageError`, which says what to fetch."""
        shallow = self.read("rev-parse", "--is-shallow-repository").strip() == "true"
        if not ref:
            raise UsageError("--base is empty; give it a branch or commit, such as origin/main")
        if (head := self.commit("HEAD")) is None:
            if ref == "HEAD":
                # A hook on the first commit compares with the empty tree.
                return self.read("hash-object", "-t", "tree", "--stdin").strip()
            raise UsageError("--base needs a commit to compare with, and this branch has none yet")
        if (target := self.commit(ref)) is None:
            deepen = f". The clone is shallow, so also {_UNSHALLOW}" if shallow else ""
            raise UsageError(f"--base: this repository has no revision {ref}; {self._how_to_get(ref)}{deepen}")
        # During a merge the work tree already holds the other side.
        heads = filter(None, (head, self.commit("MERGE_HEAD")))
        if base := self.run("merge-base", target, *heads).stdout.decode().strip():
            return base
        if shallow:
            raise UsageError(f"--base: this shallow clone does not reach the merge base with {ref}; {_UNSHALLOW}")
        raise UsageError(f"--base: {ref} and HEAD share no history; name the branch that this one merges into")

    def unedited(self, *pathspecs: str, surely: bool = True) -> set[tuple[str, str]]:
        """The object and name of each file whose time and size are still the index's.

        `surely` also rules out an edit that put the time back, and one in the tick in which the index was written.
        """
        unedited: set[tuple[str, str]] = set()
        listing = _INDEX_ENTRY.findall(self.read("ls-files", "-z", "--stage", "--debug", "--", *pathspecs))
        indexed = self.git_path("index").stat().st_mtime_ns if listing and surely else 0
        top = os.path.join(self.root, "")
        for object_id, name, *numbers in listing:
            with suppress(OSError):
                now, then = os.lstat(top + name), tuple(map(int, numbers))
                is_sure = divmod(now.st_ctime_ns, 10**9) == then[:2] and now.st_mtime_ns < indexed
                if (*divmod(now.st_mtime_ns, 10**9), now.st_size) == then[2:] and (is_sure or not surely):
                    unedited.add((object_id, name))
        return unedited

    def submodule_folders(self) -> Iterator[Path]:
        """The git folders of its submodules. They outlast `git rm` and `git submodule deinit`."""
        for folder, inner, files in os.walk(self.git_path("modules")):
            if "HEAD" in files:
                inner.clear()
                yield Path(folder)

    def _how_to_get(self, ref: str) -> str:
        remotes = self.read("remote").split()
        if known := next((f"{remote}/{ref}" for remote in remotes if self.commit(f"{remote}/{ref}")), None):
            return f"did you mean {known}?"
        if re.search(r"[~^@:\s]|^-", ref):
            return "check its spelling, and that `git fetch` has brought that much history"
        remote = next((name for name in remotes if ref.startswith(f"{name}/")), "origin")
        branch = ref.removeprefix(f"{remote}/")
        if re.fullmatch(r"[0-9a-f]{40,64}", ref):
            return f"run `git fetch {remote} {ref}`"
        return f"run `git fetch {remote} {branch}:refs/remotes/{remote}/{branch}` and pass {remote}/{branch}"


class Hunk(NamedTuple):
    """Line numbers. An empty range starts at the line that follows the gap."""

    removed: range
    added: range


def hunks_between(old: Sequence[str], new: Sequence[str], scratch: Path) -> list[Hunk]:
    """By git, so that the changed lines are those that a code review shows. `scratch` is an empty folder."""
    if not old:
        return [Hunk(range(1, 1), range(1, len(new) + 1))]
    for name, lines in (("old", old), ("new", new)):
        (scratch / name).write_bytes("".join(f"{line}\n" for line in lines).encode(errors="replace"))
    options = ("--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "--inter-hunk-context=0", "-U0")
    output = Repository(scratch).run("-c", f"core.attributesFile={os.devnull}", "diff", *options, "old", "new").stdout
    return [Hunk(_lines(*found[:2]), _lines(*found[2:])) for found in _HUNK.findall(output)]


def _lines(start: bytes, length: bytes) -> range:
    count = int(length or 1)
    first = int(start) + (count == 0)
    return range(first, first + count)
