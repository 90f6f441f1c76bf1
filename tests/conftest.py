import os
import signal
import sys

import pytest
from interrupts import interrupting

# Tests run on several processes, which must not each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Ray lowers its workers' priority, and they would starve beside the other processes of the tests.
os.environ.setdefault("RAY_worker_niceness", "0")
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("ray") or item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.slow)
    # One worker compiles with bounds checks while the other compiles what the rest need.
    items.sort(key=lambda item: "stay_in_bounds" not in item.name)


@pytest.fixture
def ecogym_says(monkeypatch, capsys, tmp_path):
    """Runs a command line in an empty folder. Gives its output, or if it fails its message."""
    from ecogym.cli import main

    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["ecogym", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        said = capsys.readouterr()
        assert ended.value.code == status, said.err
        return said.err if status else said.out

    return run


@pytest.fixture
def interrupt():
    """Calls a function, and sends this process a SIGINT so many seconds after the call begins."""
    if not hasattr(signal, "setitimer"):
        pytest.skip("This platform has no interval timer.")
    with interrupting() as call:
        yield call
