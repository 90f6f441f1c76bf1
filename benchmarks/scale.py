"""Measures wild arenas against the first release, and a meadow of a million animals.

Run it on a quiet machine with two cores and 8 GB of memory. `make benchmark` does.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from ours import ANIMALS_IN_MEADOW, _peak_gigabytes, vector_wild
from run import HERE, LEAST_SECONDS, ONE_THREAD, Results, Row, line, measure, take_turn
from timing import Turns, serve

FIRST_RELEASE = "a2b9147"
FOUNDERS = 1_000_000
STRETCH = 64  # ticks, so that each stretch pays for one sorting of the rows
BOOM = 7  # stretches before the one that is timed in the first boom

WILD = Row("1,024 wild arenas / the same in the first release", "wild", "released", 1.5)
MILLION = [
    Row("A million founders on two threads, × real time", "million.speed", None, 1),
    Row("The same in their first boom, × real time", "million.boom_speed", None),
    Row("The animals in that boom", "million.boom_animals", None),
    Row("Building their world, s", "million.seconds", None),
    Row("Their peak GB, building and boom included", "million.gigabytes", None, most=5),
]


def wild() -> Turns:
    import ecogym

    assert Path(ecogym.__file__).is_relative_to(os.environ["PYTHONPATH"])
    return vector_wild()


def million() -> Turns:
    import ecogym

    scenario = ecogym.Scenario.load("meadow").scaled(area=FOUNDERS / ANIMALS_IN_MEADOW)
    start = time.perf_counter()
    simulation = ecogym.Simulation(scenario, threads=2)
    seconds, speeds, animals = time.perf_counter() - start, [], []
    for _ in range(BOOM + 1):
        start = time.perf_counter()
        for _ in range(STRETCH):
            simulation.step()
        speeds.append(STRETCH * scenario.tick / (time.perf_counter() - start))
        animals.append(sum(simulation.engine.statistics.animal_counts()))
    assert 0.98 < animals[0] / FOUNDERS < 1.02
    yield {
        "seconds": seconds,
        "speed": speeds[0],
        "boom_speed": speeds[-1],
        "boom_animals": animals[-1],
        "gigabytes": _peak_gigabytes(),
    }


def launch(case: str, source: Path) -> "subprocess.Popen[str]":
    """In a new process that imports ecogym from `source`. Arenas are held to one core."""

    def pin() -> None:
        if case == "wild" and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    return subprocess.Popen(
        [sys.executable, __file__, case, "--serve"],
        env=os.environ | ONE_THREAD | {"PYTHONPATH": str(source.resolve())},
        preexec_fn=pin,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def unpack_first_release(folder: str) -> bool:
    """False where there is no git, or no history that reaches so far."""
    command = ["git", "-C", str(HERE.parent), "archive", FIRST_RELEASE, "ecogym"]
    try:
        archive = subprocess.run(command, capture_output=True, check=True).stdout
    except (FileNotFoundError, subprocess.CalledProcessError):
        return False
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return True


def compare_wild(rounds: int) -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        if not unpack_first_release(folder):
            print(f"| {WILD.what} | SKIPPED: it needs git, and commit {FIRST_RELEASE} | | | |")
            return
        sources = {"wild": HERE.parent, "released": Path(folder)}
        running = {side: stack.enter_context(launch("wild", it)) for side, it in sources.items()}
        for side, process in running.items():
            take_turn(side, process)  # this round holds their set-up, and is not counted
        results: Results = {side: [] for side in running}
        end = time.monotonic() + LEAST_SECONDS
        while len(results["wild"]) < rounds or time.monotonic() < end:
            for side, process in running.items():
                results[side].append(take_turn(side, process))
    print(line(WILD, results), flush=True)


def run_million() -> None:
    measure(["compiled"], 1)
    with launch("million", HERE.parent) as process:
        results = {"million": [take_turn("million", process)]}
    for row in MILLION:
        print(line(row, results), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=["wild", "million"], help="by default both")
    parser.add_argument("--rounds", type=int, default=5, help="at least so many")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve([wild, million])
        return
    print("| What (decisions a second, unless stated) | A | B | A / B | Aim |")
    print("|---|---|---|---|---|", flush=True)
    if arguments.only != "million":
        compare_wild(arguments.rounds)
    if arguments.only != "wild":
        run_million()


if __name__ == "__main__":
    main()
