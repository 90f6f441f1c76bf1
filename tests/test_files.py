"""Locks on output folders, and files that another program holds open."""

import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest

import ecogym
from ecogym.recording import Recorder, Recording
from ecogym.runtime import files
from ecogym.runtime.files import FolderLock, claim_folder, locked_folder

HOLDER = """
import sys
from ecogym.runtime.files import locked_folder
from ecogym.recording import Recorder, Recording
with locked_folder(sys.argv[1]):
    print("locked", flush=True)
    sys.stdin.read()
"""


def test_a_lock_keeps_other_processes_out_and_ends_with_a_kill(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        assert holder.stdout.readline() == "locked\n"
        for _ in range(2):  # a refusal leaves the lock as it was
            with pytest.raises(ecogym.EcogymError, match="in use by another run"):
                FolderLock(tmp_path)
        holder.kill()
    with locked_folder(tmp_path):
        assert claim_folder(tmp_path, "") == tmp_path
    assert not list(tmp_path.iterdir())


def test_only_the_code_that_a_holder_calls_shares_its_lock(tmp_path):
    def enter():
        with locked_folder(tmp_path / "a" / ".." / "a") as folder:
            return folder.is_dir()

    with locked_folder(tmp_path / "a"), ThreadPoolExecutor() as threads:
        assert enter()
        with pytest.raises(ecogym.EcogymError, match="in use"):
            threads.submit(enter).result()


def test_a_folder_that_was_only_locked_is_not_left(tmp_path):
    with locked_folder(tmp_path / "runs" / "refused"):
        pass
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(ecogym.EcogymError, match=r"Cannot use .*file as a folder"):
        FolderLock(tmp_path / "file")


def test_a_file_system_without_locks_can_still_be_written_to(tmp_path, monkeypatch):
    def unsupported(*arguments, **options):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", unsupported)
    with locked_folder(tmp_path / "run") as folder:
        files.write_text(folder / "result", "kept")
    assert files.read_text(folder / "result") == "kept"


@pytest.fixture
def windows_denies(monkeypatch):
    """Makes a method of `Path` fail, as if a reader held `run.json`, a number of times in a row."""
    monkeypatch.setattr(files, "_OPEN_FILES_BLOCK", True, raising=False)
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def deny(method, times):
        real, denials = getattr(Path, method), []

        def denying(path, *arguments, **options):
            if "run.json" in (path.name, *(Path(it).name for it in arguments if method != "open")):
                denials.append(path)
                if len(denials) % (times + 1):
                    raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return real(path, *arguments, **options)

        monkeypatch.setattr(Path, method, denying)
        return denials

    return deny


def test_on_windows_a_run_and_its_reader_wait_for_each_other(tmp_path, windows_denies):
    writes, reads = windows_denies("replace", 3), windows_denies("open", 3)
    with Recorder(ecogym.Simulation("meadow"), tmp_path, events=False) as sim:
        sim.step()
    assert Recording(tmp_path).times == [0, 0.5]
    assert min(len(writes), len(reads)) > 3


def test_on_windows_a_file_that_stays_open_is_reported_and_kept(tmp_path, windows_denies):
    files.write_text(tmp_path / "run.json", "old")
    windows_denies("replace", 1000)
    with pytest.raises(ecogym.EcogymError, match=r"Cannot write .*run\.json: Access is denied"):
        files.write_text(tmp_path / "run.json", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
