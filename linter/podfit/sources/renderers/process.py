"""Runs a renderer on a copy of its inputs, so that it can read nothing else, within limits of time and size."""

import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from threading import Event, Thread
from typing import IO, NamedTuple, TypeVar

from podfit.model.credentials import with_credentials_hidden
from podfit.model.doubts import Remedy
from podfit.sources import limits
from podfit.sources.files import disk
from podfit.sources.renderers import environment
from podfit.sources.renderers.tree import BuildError, RenderError, Tree

T = TypeVar("T")

INPUT = "input"
"""The copy's folder, below the renderer's working directory."""


class _Program(NamedTuple):
    commands: tuple[tuple[str, ...], ...]
    """The first that is installed is used."""
    advice: str


_JSONNET = (sys.executable, "-P", str(Path(__file__).with_name("jsonnet") / "worker.py"))
_PROGRAMS = {
    "kustomize": _Program(
        (("kustomize", "build"), ("kubectl", "kustomize")),
        "Install it, or kubectl: https://kubectl.docs.kubernetes.io/installation/kustomize/",
    ),
    "helm": _Program((("helm", "template"),), "Install it: https://helm.sh/docs/intro/install/"),
    "helmfile": _Program((("helmfile",),), "Install it: https://helmfile.readthedocs.io/en/latest/#installation"),
    "jsonnet": _Program((_JSONNET,), ""),
}
_STARVED = re.compile(
    r"out of memory|cannot allocate memory|failed to reserve|failed to create new OS thread|pthread_create failed"
    r"|no space left on device|disk quota exceeded|too many open files"
)
_GO_POINTERS = re.compile(r" &\{0x[0-9a-fx ]+\}")
_LITERALS = re.compile(r"literal sources? .*")
_MESSAGE_CHARACTERS = 400
_POLL_SECONDS = 0.004
_WAKE_SECONDS = 0.2


@dataclass(frozen=True)
class Command:
    renderer: str
    arguments: tuple[str, ...]
    files: Mapping[str, bytes]
    """By path below `INPUT`."""


class _Outcome(NamedTuple):
    output: str = ""
    refusal: str = ""
    said: str = ""


class _NoAnswerError(Exception):
    """The program did not run to its end. The message completes "helm "."""


def key_of(tree: Tree, command: Command) -> bytes:
    """Of all that the output depends on. Raises `RenderError`."""
    sizes = [(name, len(content)) for name, content in command.files.items()]
    versions = _tool_versions(tree), environment.version_variables()
    key = repr((_program(command.renderer), versions, command.arguments, sizes)).encode()
    return sha256(key + b"".join(command.files.values())).digest()


def run(tree: Tree, command: Command) -> str:
    """The renderer's output, which may hold secrets: see `outputs`. Raises `RenderError`."""
    name = command.renderer
    try:
        outcome = tree.workspace.memo.once(key_of(tree, command), partial(_run, tree, command))
    except (OSError, ValueError, _NoAnswerError) as problem:
        disk.mark_unrepeatable()
        advice = f"See that {name} runs in an empty temporary folder, and has room, memory and time."
        remedy = Remedy(
            f"{name}-failed", f"{name} did not run to its end", advice, fails_strict=True, program_failed=True
        )
        verb = "" if isinstance(problem, _NoAnswerError) else "could not be run: "
        raise RenderError(f"{name} {verb}{getattr(problem, 'strerror', problem)}", remedy=remedy) from None
    if outcome.refusal:
        error = BuildError(outcome.refusal)
        error.said = outcome.said
        raise error
    return outcome.output


def results_of(futures: Sequence[Future[T]]) -> list[T]:
    """Wakes now and then: a signal that lands on another thread is handled only once the main one runs."""
    results = []
    for future in futures:
        while not future.done():
            wait([future], _WAKE_SECONDS)
        results.append(future.result())
    return results


def _program(renderer: str) -> tuple[tuple[str, ...], object]:
    """Its command, and what tells this install of it from others."""
    for name, *arguments in _PROGRAMS[renderer].commands:
        if installed := disk.program(name):
            return (installed[0], *arguments), installed
    remedy = Remedy(
        f"{renderer}-missing",
        f"{renderer} is not installed",
        _PROGRAMS[renderer].advice,
        fails_strict=True,
        program_failed=True,
    )
    raise RenderError(f"{renderer} is not on PATH, so this is unchecked. {remedy.advice}", remedy=remedy)


def run_users_command(tree: Tree, arguments: Sequence[str], folder: str) -> str:
    """In the repository itself, with the user's environment, and never from the cache. Raises `RenderError`."""
    disk.mark_unrepeatable()
    variables = {**os.environ, "PODFIT_CLUSTER": tree.cluster.name}
    try:
        status, output, said = _call(arguments, folder, variables, tree.stop)
    except _NoAnswerError as problem:
        raise RenderError(f"the render command {problem}") from None
    except (OSError, ValueError) as problem:
        raise RenderError(f"the render command could not be run: {problem}") from None
    if status:
        raise RenderError(f"the render command failed: {_message(said, status)}")
    return output


def _tool_versions(tree: Tree) -> str:
    return tree.workspace.memo.once("tool versions", environment.tool_versions)


def _run(tree: Tree, command: Command) -> _Outcome:
    """Raises what another machine might not meet on the same inputs."""
    program, _ = _program(command.renderer)
    with tempfile.TemporaryDirectory(prefix="podfit-", ignore_cleanup_errors=True) as temporary:
        stage = Path(temporary).resolve()
        if versions := _tool_versions(tree):
            (stage / ".tool-versions").write_text(versions)
        for file, content in command.files.items():
            path = stage / INPUT / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        call = partial(_call, folder=stage, variables=environment.variables(stage), stop=tree.stop)
        status, output, said = call((*program, *command.arguments))
        if not status:
            return _Outcome(output)
        for prefix in (f"{stage / INPUT}{os.sep}", str(stage / INPUT), str(stage)):
            said = said.replace(prefix, "")
        problem = f"failed: {_message(said, status)}"
        # Only a program that works can blame its input. Statuses from 126 are a shell's, for one that did not start.
        works = partial(tree.workspace.memo.once, ("works", program), lambda: not call((*program, "--help"))[0])
        if not 0 < status < 126 or _STARVED.search(said) or not works():
            raise _NoAnswerError(problem)
    return _Outcome(refusal=f"{command.renderer} {problem}", said=said)


def _call(
    arguments: Sequence[str], folder: Path | str, variables: Mapping[str, str], stop: Event
) -> tuple[int, str, str]:
    """The exit status, the output and the errors. Pipes, since helm exits 0 when a full disk cuts a file short."""
    process = Popen(
        arguments, cwd=folder, env=variables, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
    )
    try:
        assert process.stdout and process.stderr
        output, errors = _reading(process.stdout), _reading(process.stderr)
        _watch(process, (output, errors), stop)
    finally:
        _end(process)
    return process.returncode, output.result().decode(errors="replace"), errors.result().decode(errors="replace")


def _reading(pipe: IO[bytes]) -> Future[bytes]:
    """To its end, or to just past the limit. Nothing waits for the thread: a stray child may hold the pipe open."""
    content: Future[bytes] = Future()

    def read() -> None:
        with pipe:
            content.set_result(pipe.read(limits.RENDER_OUTPUT_BYTES + 1))

    Thread(target=read, daemon=True).start()
    return content


def _watch(process: Popen[bytes], outputs: tuple[Future[bytes], ...], stop: Event) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (limits.RENDER_MEMORY_BYTES,) * 2)
    deadline = time.monotonic() + limits.RENDER_SECONDS
    while True:
        if process.returncode is None and process.poll() is not None:
            _end(process)
        read = [each.result() for each in outputs if each.done()]
        if any(len(each) > limits.RENDER_OUTPUT_BYTES for each in read):
            raise _NoAnswerError(f"wrote more than {limits.RENDER_OUTPUT_BYTES // 2**20} MiB")
        if process.returncode is not None and len(read) == len(outputs):
            return
        if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
            raise _NoAnswerError(f"did not finish in {limits.RENDER_SECONDS} s")


def _end(process: Popen[bytes]) -> None:
    """Also ends what it has started, which may outlive it."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _message(errors: str, status: int) -> str:
    """One line, the same from run to run."""
    if start := re.search(r"^(?:[Ee]rror|fatal error|panic): ", errors, re.MULTILINE):
        errors = errors[start.end() :].partition("\n\n")[0]
    errors = _LITERALS.sub("a literal is not KEY=VALUE", _GO_POINTERS.sub("", errors))
    message = " ".join(with_credentials_hidden(errors).split()) or f"exit status {status}"
    # The cause comes last, after a long trail of what was being done.
    return message if len(message) <= _MESSAGE_CHARACTERS else "..." + message[-_MESSAGE_CHARACTERS:]
