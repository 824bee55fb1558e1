"""Runs programs in a child process, so that a panic, a hang or a runaway value in tfparse costs one root module."""

import json
import os
import re
import sys
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory

from podfit.model.credentials import holds_credential
from podfit.model.doubts import Remedy
from podfit.sources import limits
from podfit.sources.files import disk
from podfit.sources.files.workspace import Workspace
from podfit.sources.processes import Process, ask
from podfit.sources.renderers.shapes import as_written, descendants
from podfit.sources.terraform.evaluation.program import read_description

_WORD = re.compile(r"\S{1,253}")


class EvaluationError(Exception):
    """The message completes "it cannot be evaluated: "."""

    remedy: Remedy | None = None


class _InterruptedError(EvaluationError):
    """Another run on the same files might get further."""

    remedy = Remedy(
        "terraform-not-evaluated",
        "the Terraform evaluator did not run to its end",
        "Run podfit again with more memory and disk space, or check the plan and add the folder to `exclude`.",
        fails_strict=True,
        program_failed=True,
    )


def _may_be_kept(value: object, of_pools: bool) -> bool:
    """Any text may be a secret, except the single words that describe pools. So no manifest or script is kept."""
    texts = [leaf for _, leaf in descendants([value]) if isinstance(leaf, str) and leaf]
    return not texts or (of_pools and all(map(_WORD.fullmatch, texts)) and not holds_credential(value))


@cache
def _installed() -> str:
    """Changes whenever tfparse is installed anew, and is quicker to find than its version."""
    from importlib.util import find_spec

    spec = find_spec("tfparse")
    return f"{spec.origin} {os.stat(spec.origin).st_mtime_ns}" if spec and spec.origin else ""


class Evaluator:
    """The process starts with the first program that the cache does not have."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._results: dict[str, object] = {}
        self._process: Popen[bytes] | None = None
        self._cleanup = ExitStack()
        self.restart_clock()

    def restart_clock(self) -> None:
        self._deadline = time.monotonic() + limits.RENDER_SECONDS

    def seconds_left(self) -> float:
        """Raises once there are none."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            disk.mark_unrepeatable()
            raise _InterruptedError(f"it takes more than {limits.RENDER_SECONDS} seconds")
        return left

    def run(self, program: str, *, of_pools: bool = False) -> object:
        """A program holds all of the repository that its result depends on."""
        if program not in self._results:
            cache, key = self._workspace.cache, f"{_installed()}\0{program}".encode()
            kept = cache.get("terraform", key)
            result = self._ask(program) if kept is None else kept
            value = self._results[program] = read_description(result[0] if isinstance(result, list) else None)
            if kept is None and _may_be_kept(as_written(value), of_pools):
                cache.put("terraform", key, result)
        return self._results[program]

    def close(self) -> None:
        self._process = None
        with suppress(OSError):
            self._cleanup.close()

    def _ask(self, program: str) -> object:
        try:
            self._process = self._process or self._start()
        except OSError as error:
            disk.mark_unrepeatable()
            raise _InterruptedError(f"tfparse does not start ({error.strerror})") from None
        answer = ask(self._process, json.dumps(program).encode(), self.seconds_left(), limits.MAX_FILE_BYTES)
        if not answer.endswith(b"\n"):
            disk.mark_unrepeatable()
            self.close()
            self.seconds_left()
            raise _InterruptedError("tfparse failed on it, or ran out of memory")
        if answer.isspace():
            raise EvaluationError("tfparse failed on it")
        return json.loads(answer)

    def _start(self) -> Popen[bytes]:
        folder = self._cleanup.enter_context(TemporaryDirectory(prefix="podfit-"))
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), folder, str(limits.RENDER_SECONDS)]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_VAR_")}
        process = Process(command, folder, environment, memory_bytes=limits.TERRAFORM_MEMORY_BYTES)
        return self._cleanup.enter_context(process.started(errors=DEVNULL))
