import os
import signal

import pytest

from podfit.sources.processes import Process, UnfinishedError


def shell(script, **options):
    return Process(["sh", "-c", script], None, os.environ, **options)


def test_a_slow_program_gets_all_of_a_long_input():
    assert shell("sleep 0.3; cat").run(30, b"x" * 2**20).stdout == b"x" * 2**20


def test_a_slow_program_without_input_gives_all_of_its_output():
    done = shell("echo a; sleep 0.3; cat; echo b; echo c >&2; exit 3").run(30)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"a\nb\n", b"c\n")


def test_what_a_program_leaves_behind_is_ended():
    assert shell("sleep 60 & echo done").run(30).stdout == b"done\n"


def test_an_agent_that_holds_the_errors_open_stays_and_is_not_waited_for():
    agent = int(shell("sleep 60 >/dev/null & echo $!", may_prompt=True).run(30).stdout)
    assert os.getsid(agent) == os.getsid(0)
    os.kill(agent, signal.SIGKILL)


@pytest.mark.parametrize(("script", "seconds", "problem"), [("sleep 60", 0.2, "did not finish"), ("yes", 30, "1 MiB")])
def test_limits(script, seconds, problem):
    with pytest.raises(UnfinishedError, match=problem):
        shell(script, output_bytes=2**20).run(seconds)
