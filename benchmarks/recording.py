"""What recording at its defaults adds to a run of a scenario's whole duration.

python benchmarks/recording.py [SCENARIO] [--repeats N]    # about a minute for the meadow
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ecogym
from ecogym.recording import Recorder, Recording

TURNS = 200


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def in_python(scenario: ecogym.Scenario, folder: Path) -> tuple[float, float]:
    """Seconds, plain and recorded. The two take turns, so that a busy machine slows both alike."""
    plain, watched = ecogym.Simulation(scenario), ecogym.Simulation(scenario)
    started = time.perf_counter()
    recorder = Recorder(watched, folder)
    without, recorded = 0.0, time.perf_counter() - started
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


def as_commands(name: str, folder: Path) -> tuple[float, float]:
    """Seconds of `ecogym run`, without and with `--out`, which also draws populations.png."""
    printed = []

    def command(*options: str) -> None:
        line = [sys.executable, "-m", "ecogym", "run", name, "--json", *options]
        printed.append(subprocess.run(line, check=True, capture_output=True).stdout)

    seconds = timed(command), timed(command, "--out", str(folder))
    assert printed[0] == printed[1], "recording must change nothing"
    return seconds


def print_row(label: str, pairs: list[tuple[float, float]]) -> None:
    without, recorded = map(statistics.median, zip(*pairs, strict=True))
    costs = [with_it / plain - 1 for plain, with_it in pairs]
    cost = f"{statistics.median(costs):.1%} ({min(costs):.1%} to {max(costs):.1%})"
    print(f"| {label} | {without:.2f} s | {recorded:.2f} s | {cost} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="meadow")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    name, scenario = options.scenario, ecogym.Scenario.load(options.scenario)
    ecogym.Simulation(scenario).run(70 * scenario.tick)  # compiles
    print(f"| {name} | Plain | Recorded | Cost (target: under 15%) |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as temporary:
        folders = [Path(temporary, str(number)) for number in range(options.repeats)]
        print_row("`Recorder`", [in_python(scenario, it / "python") for it in folders])
        print_row("`ecogym run --out`", [as_commands(name, it / "command") for it in folders])
        size = sum(it.stat().st_size for it in (folders[0] / "command").rglob("*") if it.is_file())
    print(f"\nThe folder holds {size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
