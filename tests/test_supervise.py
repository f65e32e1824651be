import os
import signal
import subprocess
import sys

import psutil
import pytest

from footfall.supervise import Child, supervised
from tests.embedded.processes import is_gone, pid_in, wait_for


def shell(name, script, folder, **options):
    return Child(name, ["sh", "-c", f"cd '{folder}'; {script}"], pid_file=folder / f"{name}.pid", **options)


def test_a_child_that_dies_is_started_again(tmp_path):
    child = shell("a", "exec sleep 60", tmp_path)
    with supervised(child):
        first = pid_in(child.pid_file)
        os.kill(first, signal.SIGKILL)
        wait_for(lambda: pid_in(child.pid_file) != first)
        second = pid_in(child.pid_file)
        assert not is_gone(second)
    assert is_gone(second)
    assert not child.pid_file.exists()


def test_each_child_has_ended_before_the_next_is_told_to(tmp_path):
    script = "trap 'sleep {1}; echo {0} >> order; exit' TERM; touch {0}; while :; do sleep 0.05; done"
    with supervised(*(shell(name, script.format(name, pause), tmp_path) for name, pause in ["a1", "b0"])):
        wait_for(lambda: (tmp_path / "a").exists() and (tmp_path / "b").exists())
    assert (tmp_path / "order").read_text() == "a\nb\n"


def test_a_child_that_ignores_sigterm_is_killed(tmp_path):
    child = shell("a", "trap '' TERM; touch ready; exec sleep 600", tmp_path)
    with supervised(child, grace_seconds=0.1):
        wait_for((tmp_path / "ready").exists)
        pid = pid_in(child.pid_file)
    assert is_gone(pid)


def test_a_child_gets_its_environment_and_descriptors(tmp_path):
    reader, writer = os.pipe()
    script = f"import os, time; os.write({writer}, os.environ['WORD'].encode()); time.sleep(60)"
    with supervised(Child("a", [sys.executable, "-c", script], env={"WORD": "hello"}, pass_fds=[writer])):
        assert os.read(reader, 5) == b"hello"
    os.close(reader)
    os.close(writer)


def test_a_missing_program_is_an_error_that_leaves_nothing_running(tmp_path):
    before = set(psutil.Process().children())
    missing = Child("missing", [str(tmp_path / "missing")])
    with pytest.raises(FileNotFoundError), supervised(missing, shell("a", "exec sleep 60", tmp_path)):
        pass
    assert set(psutil.Process().children()) <= before


SUPERVISOR = """
import signal, sys
from footfall.supervise import Child, supervised
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with supervised(Child("a", ["sh", "-c", "sleep 600 & echo $$ $!; wait"])):
    sys.stdin.read()
"""


@pytest.fixture
def supervisor():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SUPERVISOR], start_new_session=True, **pipes) as process:
        yield process, [int(pid) for pid in process.stdout.readline().split()]


@pytest.mark.parametrize("stopped", [False, True])
def test_children_and_theirs_die_with_a_killed_supervisor(supervisor, stopped):
    process, pids = supervisor
    if stopped:
        os.kill(pids[0], signal.SIGSTOP)
    process.kill()
    wait_for(lambda: all(map(is_gone, pids)))


def test_ctrl_c_does_not_reach_the_children(supervisor):
    process, pids = supervisor
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.readline() == b"interrupted\n"
    assert os.getpgid(pids[0]) != process.pid
    assert not any(map(is_gone, pids))
