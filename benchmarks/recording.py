"""What recording at its defaults adds to a run of a scenario's whole duration.

python benchmarks/recording.py [SCENARIO] [--repeats N]    # about two minutes for the meadow
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import ecogym
from ecogym.recording import Recorder, Recording

TURNS = 200

Seconds = NDArray[np.float64]


def clocks() -> Seconds:
    """By the wall, and of processor time, which other work on the machine disturbs less."""
    spent = os.times()
    processor = time.process_time() + spent.children_user + spent.children_system
    return np.array([time.perf_counter(), processor])


def timed(work: Callable[..., object], *arguments: object) -> Seconds:
    started = clocks()
    work(*arguments)
    return clocks() - started


def in_python(scenario: ecogym.Scenario, folder: Path) -> tuple[Seconds, Seconds]:
    """Seconds, plain and recorded. The two take turns, so that a busy machine slows both alike."""
    plain, watched = ecogym.Simulation(scenario), ecogym.Simulation(scenario)
    started = clocks()
    recorder = Recorder(watched, folder)
    without, recorded = np.zeros(2), clocks() - started
    for turn in range(1, TURNS + 1):
        seconds = max(scenario.duration * turn / TURNS - plain.time, 0)
        without += timed(plain.run, seconds)
        recorded += timed(watched.run, seconds)
    recorded += timed(recorder.close)
    recording = Recording(folder)
    assert plain.time >= scenario.duration, "the run must have gone to its end"
    assert plain.digest() == watched.digest() == recording.snapshot(-1).digest()
    births = sum(it["births"] for it in plain.statistics()["species"].values())
    assert (recording.events()["event"] == "birth").sum() == births, "no event may be missing"
    return without, recorded


def as_commands(name: str, folder: Path) -> tuple[Seconds, Seconds]:
    """Seconds of `ecogym run`, without and with `--out`, which also draws populations.png."""
    printed = []

    def command(*options: str) -> None:
        line = [sys.executable, "-m", "ecogym", "run", name, "--json", *options]
        printed.append(subprocess.run(line, check=True, capture_output=True).stdout)

    seconds = timed(command), timed(command, "--out", str(folder))
    assert printed[0] == printed[1], "recording must change nothing"
    return seconds


def print_row(label: str, pairs: list[tuple[Seconds, Seconds]]) -> None:
    without, recorded = np.array(pairs).transpose(1, 2, 0)  # each by clock and by repeat
    cells = [label, *(f"{np.median(seconds[0]):.2f} s" for seconds in (without, recorded))]
    for costs in recorded / without - 1:
        cells.append(f"{np.median(costs):.1%} ({costs.min():.1%} to {costs.max():.1%})")
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="meadow")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    name, scenario = options.scenario, ecogym.Scenario.load(options.scenario)
    ecogym.Simulation(scenario).run(70 * scenario.tick)  # compiles
    print(f"| {name} | Plain | Recorded | Cost (target: under 15%) | In processor time |")
    print("| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary, str(number)) for number in range(options.repeats)]
        print_row("`Recorder`", [in_python(scenario, it / "python") for it in folders])
        print_row("`ecogym run --out`", [as_commands(name, it / "command") for it in folders])
        size = sum(it.stat().st_size for it in (folders[0] / "command").rglob("*") if it.is_file())
    print(f"\nThe folder holds {size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
