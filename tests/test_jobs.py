"""Most jobs here are shell commands, in which $PPID is the worker."""

import os
import signal
import subprocess
import sys
import threading
import time
from subprocess import getoutput as shell

import pytest

from ecogym import EcogymError
from ecogym.runtime.cluster import local_cluster
from ecogym.runtime.jobs import TRIES, job_pool
from ecogym.settings import parse_duration

pytestmark = pytest.mark.skipif(os.name != "posix", reason="kills through a shell")


@pytest.fixture(scope="module", params=["local", pytest.param("ray", marks=pytest.mark.ray)])
def spread(request):
    if request.param == "ray":
        pytest.importorskip("ray")
    with job_pool(2, "local" if request.param == "ray" else None) as mapper:
        yield mapper


def test_results_come_in_the_order_of_the_jobs(spread):
    assert list(spread(shell, ["sleep 0.3; echo a", "echo b", "echo c"])) == ["a", "b", "c"]
    assert list(spread(shell, [])) == []


def test_an_error_keeps_its_type_and_the_pool_goes_on(spread):
    with pytest.raises(EcogymError, match="'soon' is not a duration"):
        list(spread(parse_duration, ["1h", "soon"]))
    with pytest.raises(ValueError, match="invalid literal"):
        list(spread(int, ["x"]))
    assert list(spread(parse_duration, ["1h"])) == [3600]


def test_a_job_whose_worker_dies_is_tried_again(spread, tmp_path):
    dies_once = f"mkdir {tmp_path}/died 2>/dev/null && kill -9 $PPID; echo b"
    assert list(spread(shell, ["echo a", dies_once, "echo c"])) == ["a", "b", "c"]
    assert (tmp_path / "died").exists()


def test_a_job_that_kills_every_worker_is_reported(spread, tmp_path):
    with pytest.raises(EcogymError, match=f"died {TRIES} times on one job"):
        list(spread(shell, [f"echo try >> {tmp_path}/tries; kill -9 $PPID"]))
    assert (tmp_path / "tries").read_text().split() == ["try"] * TRIES


def test_a_worker_that_dies_half_way_through_its_answer_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("ecogym.runtime.jobs.TRIES", 1)
    job = (
        "import os, multiprocessing.connection as pipes\n"
        "def half(pipe, data):\n"
        "    os.write(pipe.fileno(), data[: len(data) // 2])\n"
        "    os._exit(9)\n"
        "pipes.Connection._send = half"
    )
    with job_pool(2) as spread, pytest.raises(EcogymError, match="died"):
        list(spread(eval, [f"exec({job!r}, {{}})"]))


def test_what_cannot_be_sent_to_a_worker_is_named():
    lock = threading.Lock()
    with job_pool(2) as spread, pytest.raises(EcogymError, match=r"_thread\.lock.*top level"):
        list(spread(lambda job: lock.locked(), [1]))


def test_closures_and_local_classes_go_to_a_worker_and_come_back(spread):
    class Scaled(int):
        pass

    factor = 3
    results = list(spread(lambda job: Scaled(job * factor), [1, 2]))
    assert results == [3, 6]
    assert {type(it) for it in results} == {Scaled}


def test_one_workers_death_does_not_disturb_anothers_job(tmp_path):
    waits = f"cd {tmp_path}; echo try >> tries; until [ -e again ]; do sleep 0.02; done"
    dies_once = (
        f"cd {tmp_path}; until [ -e tries ]; do sleep 0.02; done; "
        "if mkdir died 2>/dev/null; then kill -9 $PPID; else touch again; fi"
    )
    with job_pool(2) as spread:
        list(spread(shell, [waits, dies_once]))
    assert (tmp_path / "tries").read_text() == "try\n"


SCRIPT = """
import threading
from ecogym.runtime.jobs import job_pool
lock, factor = threading.Lock(), 1
def scaled(job):
    return job * factor
def locked(job):
    with lock:
        return job * 3
if __name__ == "__main__":
    factor = 3
    with job_pool(2) as spread:
        print(*spread({work}, [2]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "work"),
    [("cell", "scaled"), ("stdin", "scaled"), ("file", "scaled"), ("file", "locked")],
)
def test_a_function_of_the_main_program_gives_what_it_gives_there(source, work, tmp_path):
    script = SCRIPT.format(work=work)
    (tmp_path / "script.py").write_text(script)
    words = {"cell": ["-c", script], "stdin": ["-"], "file": [tmp_path / "script.py"]}[source]
    assert subprocess.check_output([sys.executable, *words], input=script, text=True) == "6\n"


def test_leaving_the_pool_ends_the_jobs_that_still_run(tmp_path):
    endless = "open({!r}, 'w').write(str(__import__('os').getpid())), __import__('time').sleep(999)"
    note = tmp_path / "pid"
    with job_pool(2) as spread:
        results = spread(eval, [endless.format(str(note))])
        while not (note.exists() and note.read_text()):
            time.sleep(0.02)
    with pytest.raises(ProcessLookupError):
        os.kill(int(note.read_text()), 0)
    with pytest.raises(RuntimeError, match="closed"):
        next(results)


@pytest.mark.slow
def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from ecogym.runtime.jobs import job_pool\n"
        "with job_pool(2) as spread: list(spread(abs, [1]))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert "guard that workers need" in done.stderr.splitlines()[-1]


def test_ctrl_c_ends_the_pool_at_once_and_its_workers_say_nothing():
    job = "print('busy', flush=True), __import__('time').sleep(999)"
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from ecogym.runtime.jobs import job_pool\n"
        "try:\n"
        f"    with job_pool(2) as spread: list(spread(eval, [{job!r}]))\n"
        "except KeyboardInterrupt: print('stopped')"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        assert parent.stdout.readline() == b"busy\n"
        os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
        assert parent.communicate(timeout=60)[0] == b"stopped\n"


def test_workers_end_when_their_parent_is_killed():
    job = "print('busy', flush=True), __import__('time').sleep(100)"
    script = (
        "from ecogym.runtime.jobs import job_pool\n"
        f"with job_pool(2) as spread: list(spread(eval, [{job!r}]))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"busy\n"
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # the worker holds this pipe until it ends


@pytest.mark.ray
def test_a_cluster_with_no_cpu_left_is_not_waited_for(monkeypatch):
    ray = pytest.importorskip("ray")
    ray.shutdown()  # the module's own, if it is still there
    monkeypatch.setattr("ecogym.runtime.jobs.SECONDS_WITHOUT_CPUS", 0.5)
    with (
        local_cluster([0]) as address,
        job_pool(ray=address) as spread,
        pytest.raises(EcogymError, match="no CPU"),
    ):
        list(spread(abs, [1]))
