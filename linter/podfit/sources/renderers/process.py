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
from subprocess import DEVNULL, Popen
from threading import Event
from typing import NamedTuple, TypeVar

from podfit.model.reporting.coverage import Remedy
from podfit.sources import limits
from podfit.sources.files import disk
from podfit.sources.renderers.tree import BuildError, RenderError, Tree
from podfit.sources.yaml.splitting import split

T = TypeVar("T")

INPUT = "input"
"""The copy's folder, below the renderer's working directory."""


class _Program(NamedTuple):
    commands: tuple[tuple[str, ...], ...]
    """The first that is installed is used."""
    advice: str
    environment: Mapping[str, str] | None = None
    """All that it gets. None is podfit's own, less what leads to a cluster."""


_PROGRAMS = {
    "kustomize": _Program(
        (("kustomize", "build"), ("kubectl", "kustomize")),
        "Install it, or kubectl: https://kubectl.docs.kubernetes.io/installation/kustomize/",
    ),
    "helm": _Program((("helm", "template"),), "Install it: https://helm.sh/docs/intro/install/"),
    "helmfile": _Program(
        (("helmfile",),),
        "Install it: https://helmfile.readthedocs.io/en/latest/#installation",
        {"HELMFILE_DISABLE_INSECURE_FEATURES": "true", "HELMFILE_UPGRADE_NOTICE_DISABLED": "true"},
    ),
    "jsonnet": _Program(((sys.executable, "-P", str(Path(__file__).with_name("jsonnet") / "worker.py")),), ""),
}
_NOT_KEPT = re.compile(r"""^kind: *["']?(?:Secret|CustomResourceDefinition)["']? *$""", re.MULTILINE)
_STARVED = re.compile(
    r"out of memory|cannot allocate memory|failed to reserve|failed to create new OS thread|pthread_create failed"
    r"|no space left on device|too many open files"
)
_GO_POINTERS = re.compile(r" &\{0x[0-9a-fx ]+\}")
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


def run(tree: Tree, command: Command) -> str:
    """The renderer's output, without Secrets, which must not reach the cache. Raises `RenderError`."""
    program, installed = _program(command.renderer)
    sizes = [(name, len(content)) for name, content in command.files.items()]
    key = repr((program, installed, command.arguments, sizes)).encode()
    key = sha256(key + b"".join(command.files.values())).digest()
    workspace, compute = tree.workspace, partial(_run, program, command, tree.stop)
    try:
        # Many clusters deploy one overlay, and differ only in their variables.
        outcome = _Outcome(*workspace.memo.once(key, lambda: workspace.cache.once("render", key, compute)))
    except (OSError, ValueError) as problem:
        disk.mark_unrepeatable()
        raise RenderError(f"{command.renderer} could not be run: {getattr(problem, 'strerror', problem)}") from None
    except RenderError:
        disk.mark_unrepeatable()
        raise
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
        f"{renderer}-missing", f"{renderer} is not installed", _PROGRAMS[renderer].advice, fails_strict=True
    )
    raise RenderError(f"{renderer} is not on PATH, so this is unchecked. {remedy.advice}", remedy=remedy)


def run_users_command(tree: Tree, arguments: Sequence[str], folder: str) -> str:
    """In the repository itself, with the user's environment, and never from the cache. Raises `RenderError`."""
    disk.mark_unrepeatable()
    environment = {**os.environ, "PODFIT_CLUSTER": tree.cluster.name}
    try:
        with tempfile.TemporaryDirectory(prefix="podfit-", ignore_cleanup_errors=True) as stage:
            status, output, said = _call("the render command", arguments, Path(stage), folder, environment, tree.stop)
    except (OSError, ValueError) as problem:
        raise RenderError(f"the render command could not be run: {problem}") from None
    if status:
        raise RenderError(f"the render command failed: {_message(said, Path(stage)) or f'exit status {status}'}")
    return output


def _run(program: tuple[str, ...], command: Command, stop: Event) -> _Outcome:
    """Raises what another run on the same inputs might not meet, so that it is not cached."""
    with tempfile.TemporaryDirectory(prefix="podfit-", ignore_cleanup_errors=True) as temporary:
        stage, name = Path(temporary).resolve(), command.renderer
        for file, content in command.files.items():
            path = stage / INPUT / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        status, output, said = _call(
            name, (*program, *command.arguments), stage, stage, _environment(name, stage), stop
        )
    if status:
        message = f"{name} failed: {_message(said, stage) or f'exit status {status}'}"
        if status < 0 or _STARVED.search(said):
            raise RenderError(message)
        return _Outcome(refusal=message, said=said.replace(str(stage), ""))
    return _Outcome("---\n".join(part for part, _ in split(output) if not _NOT_KEPT.search(part)))


def _call(
    name: str, arguments: Sequence[str], stage: Path, folder: Path | str, environment: Mapping[str, str], stop: Event
) -> tuple[int, str, str]:
    """The exit status, the output and the errors. Those pass through files in `stage`."""
    output, errors = stage / "output", stage / "errors"
    with output.open("wb") as stdout, errors.open("wb") as stderr:
        process = Popen(
            arguments, cwd=folder, env=environment, stdin=DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
        )
    try:
        _watch(process, name, (output, errors), stop)
    finally:
        _end(process)
    return process.returncode, output.read_text("utf-8", "replace"), errors.read_text("utf-8", "replace")


def _environment(renderer: str, stage: Path) -> dict[str, str]:
    nowhere = str(stage / "none")
    if (own := _PROGRAMS[renderer].environment) is not None:
        return {**own, "HOME": nowhere, "PATH": nowhere}
    unset = ("HELM_NAMESPACE", "HELM_DEBUG", "HELM_KUBEAPISERVER", "KUBERNETES_SERVICE_HOST")
    kept = {name: value for name, value in os.environ.items() if name not in unset}
    # Collecting garbage less often saves kustomize two fifths of its time.
    return kept | {"GOGC": "400", "KUBECONFIG": nowhere, "HELM_PLUGINS": nowhere, "GIT_TERMINAL_PROMPT": "0"}


def _watch(process: Popen[bytes], renderer: str, outputs: tuple[Path, ...], stop: Event) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (limits.RENDER_MEMORY_BYTES,) * 2)
    deadline = time.monotonic() + limits.RENDER_SECONDS
    while True:
        finished = process.poll() is not None
        if any(path.stat().st_size > limits.RENDER_OUTPUT_BYTES for path in outputs):
            raise RenderError(f"{renderer} wrote more than {limits.RENDER_OUTPUT_BYTES // 2**20} MiB")
        if finished:
            return
        if stop.wait(_POLL_SECONDS) or time.monotonic() > deadline:
            raise RenderError(f"{renderer} did not finish in {limits.RENDER_SECONDS} s")


def _end(process: Popen[bytes]) -> None:
    """Also ends what it has started, which may outlive it."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _message(errors: str, stage: Path) -> str:
    """One line, the same from run to run."""
    for prefix in (f"{stage / INPUT}{os.sep}", str(stage / INPUT), str(stage)):
        errors = errors.replace(prefix, "")
    if start := re.search(r"^(?:[Ee]rror|fatal error|panic): ", errors, re.MULTILINE):
        errors = errors[start.end() :].partition("\n\n")[0]
    message = " ".join(_GO_POINTERS.sub("", errors).split())
    # The cause comes last, after a long trail of what was being done.
    return message if len(message) <= _MESSAGE_CHARACTERS else "..." + message[-_MESSAGE_CHARACTERS:]
