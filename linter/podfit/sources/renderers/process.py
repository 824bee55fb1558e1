"""Runs a renderer on a copy of its inputs, so that it can read nothing else, within limits of time and size."""

import os
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeVar

from podfit.model.credentials import with_credentials_hidden
from podfit.model.doubts import Remedy
from podfit.sources import limits
from podfit.sources.files import disk
from podfit.sources.processes import Process, UnfinishedError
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
    except (OSError, ValueError, UnfinishedError) as problem:
        disk.mark_unrepeatable()
        advice = f"See that {name} runs in an empty temporary folder, and has room, memory and time."
        remedy = Remedy(
            f"{name}-failed", f"{name} did not run to its end", advice, fails_strict=True, program_failed=True
        )
        verb = "" if isinstance(problem, UnfinishedError) else "could not be run: "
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
    except UnfinishedError as problem:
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
            raise UnfinishedError(problem)
    return _Outcome(refusal=f"{command.renderer} {problem}", said=said)


def _call(
    arguments: Sequence[str], folder: Path | str, variables: Mapping[str, str], stop: Event
) -> tuple[int, str, str]:
    """The exit status, the output and the errors."""
    process = Process(arguments, folder, variables, limits.RENDER_OUTPUT_BYTES, limits.RENDER_MEMORY_BYTES)
    done = process.run(limits.RENDER_SECONDS, stop=stop)
    return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def _message(errors: str, status: int) -> str:
    """One line, the same from run to run."""
    if start := re.search(r"^(?:[Ee]rror|fatal error|panic): ", errors, re.MULTILINE):
        errors = errors[start.end() :].partition("\n\n")[0]
    errors = _LITERALS.sub("a literal is not KEY=VALUE", _GO_POINTERS.sub("", errors))
    message = " ".join(with_credentials_hidden(errors).split()) or f"exit status {status}"
    # The cause comes last, after a long trail of what was being done.
    return message if len(message) <= _MESSAGE_CHARACTERS else "..." + message[-_MESSAGE_CHARACTERS:]
