"""Closed pipes, full disks, signals, and renderers that hang."""

import os
import select
import signal
import sys
from contextlib import closing

import pytest

from tests.robustness.capped import WALL_SECONDS, checked, finish, repository, run, start

COMMANDS = {
    "check": 1,
    "explain web": 0,
    "graph": 0,
    "pools": 0,
    "simulate": 1,
    "rules": 0,
    "init --stdout": 0,
    "test": 2,
    "--help": 0,
    "--version": 0,
    "check --no-such-option": 2,
}
# It and its child hold the pipe open for as long as they live.
HANGING = '#!/bin/sh\nexec 3>"{pipe}"\nsleep 600 &\necho started >&3\n{then}\n'
INTERRUPT_AT_IMPORT = """
import signal, sys
sys.addaudithook(lambda event, about: event == "import" and about[0] == {module!r} and signal.raise_signal(2))
"""
needs_full_device = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")


@pytest.fixture(autouse=True)
def heeds_ctrl_c():
    """A shell starts background jobs with it ignored, and podfit leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.mark.parametrize(("command", "code"), COMMANDS.items())
def test_a_closed_pipe_leaves_the_exit_code_alone(shop, command, code):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        assert run(shop, *command.split(), stdout=pipe, stderr=pipe).returncode == code


def test_a_pipe_that_does_not_block_gets_everything(shop):
    arguments = ("rules", "--format", "markdown")
    small_pipe = "import fcntl, os; os.set_blocking(1, False); sys.platform == 'linux' and fcntl.fcntl(1, 1031, 4096)"
    assert run(shop, *arguments, before=f"import sys\n{small_pipe}").stdout == run(shop, *arguments).stdout != ""


def test_streams_that_are_not_open(shop):
    unopened = "import sys; sys.stdin = sys.stdout = None"
    assert run(shop, "check", before=unopened).returncode == 1
    assert run(shop, "check", "-", before=unopened).stderr == "podfit: standard input is empty\n"


@needs_full_device
@pytest.mark.parametrize(("options", "name"), [((), "standard output"), (("--output", "/dev/full"), "/dev/full")])
def test_a_full_disk_is_no_pass(shop, options, name):
    with open("/dev/full", "w") as full:
        result = run(shop, "graph", *options, stdout=full)
    assert (result.returncode, result.stderr) == (2, f"podfit: cannot write {name}: no space left on device\n")


@pytest.mark.parametrize("module", ["click", "podfit.sources.load", "podfit.report.check.outline"])
def test_ctrl_c_at_any_stage(shop, module):
    result = run(shop, "check", before=INTERRUPT_AT_IMPORT.format(module=module))
    assert (result.returncode, result.stdout) == (130, "") and result.stderr in ("", "podfit: interrupted\n")


class Renderer:
    """A `kustomize` that starts a child which never ends."""

    def __init__(self, folder, then):
        (folder / "scratch").mkdir()
        os.mkfifo(folder / "alive")
        self._pipe = os.open(folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
        (folder / "kustomize").write_text(HANGING.format(pipe=folder / "alive", then=then))
        (folder / "kustomize").chmod(0o755)
        self.scratch = folder / "scratch"
        self.environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "TMPDIR": str(self.scratch)}

    def hear(self):
        assert select.select([self._pipe], [], [], WALL_SECONDS)[0], "it has neither spoken nor died"
        return os.read(self._pipe, 100)

    def assert_gone(self):
        while self.hear():
            pass
        assert list(self.scratch.iterdir()) == []

    def close(self):
        os.close(self._pipe)


def with_overlays(shop, count):
    files = {f"app{n}/kustomization.yaml": f"resources: [web.yaml]\nnamePrefix: a{n}-\n" for n in range(count)}
    return repository(shop, files | {f"app{n}/web.yaml": (shop / "web.yaml").read_text() for n in range(count)})


@pytest.mark.parametrize(
    ("then", "reason"),
    [("wait", "did not finish in 3 s"), ("yes", "wrote more than 1 MiB"), ("kill -9 $$", "exit status -9")],
)
def test_a_runaway_renderer_dies_with_its_children(shop, tmp_path, then, reason):
    lower = "RENDER_SECONDS = 3" if then == "wait" else "RENDER_OUTPUT_BYTES = 2**20"
    with closing(Renderer(tmp_path, then)) as renderer:
        before = f"from podfit.sources import limits; limits.{lower}"
        _, skipped = checked(with_overlays(shop, 1), env=renderer.environment, before=before)
        assert reason in skipped["app0/kustomization.yaml"]
        renderer.assert_gone()


@pytest.mark.parametrize(
    ("number", "overlays", "clusters"),
    [(signal.SIGINT, 1, 0), (signal.SIGINT, 3, 0), (signal.SIGTERM, 3, 0), (signal.SIGTERM, 5, 5)],
)
def test_a_signal_ends_the_renderers_too(shop, tmp_path, number, overlays, clusters):
    if clusters:
        (shop / ".podfit.yaml").write_text(
            "clusters:" + "".join(f"\n  c{n}: {{paths: [app{n}]}}" for n in range(clusters))
        )
    with closing(Renderer(tmp_path, "wait")) as renderer:
        process = start(with_overlays(shop, overlays), "check", env=renderer.environment)
        assert renderer.hear()
        process.send_signal(number)
        result = finish(process)
        assert (result.returncode, result.stdout, result.stderr) == (128 + number, "", "podfit: interrupted\n")
        renderer.assert_gone()
