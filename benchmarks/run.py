"""Measures ecogym and its peers in turn, several times over, and prints medians and ratios.

Run it on a quiet machine, with `make benchmark`, which also installs the peers.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
PEERS = {"jaxmarl": ".venv-jax", "vmas": ".venv-vmas"} | dict.fromkeys(
    ["cartpole", "cartpole_vector", "magent2", "mpe2", "mesa", "mesa_start"], ".venv-peers"
)
ONCE = ("compiled", "day", "compile", "savanna_memory", "many_brains")
STARTS = ("start", "mesa_start")  # each of their turns is a new process
LEAST_SECONDS = 20  # for which cases go on taking turns


class Row(NamedTuple):
    """`case` over `other`, each as "name" or "name.figure"."""

    what: str
    case: str
    other: str | None
    least: float | None = None
    most: float | None = None


ROWS = [
    Row("1,024 classic arenas / CartPole's vector env", "vector", "cartpole_vector", 0.3),
    Row("1,024 classic arenas / JaxMARL simple_tag", "vector", "jaxmarl", 1),
    Row("1,024 wild arenas / JaxMARL simple_tag", "vector_wild", "jaxmarl", 1),
    Row("1,024 classic arenas: steering / priority", "vector_steering", "vector", 0.5),
    Row("64 wild glades / meadow", "glades", "meadow", 0.5),
    Row("64 wild glades / JaxMARL simple_tag", "glades", "jaxmarl"),
    Row("64 wild glades / VMAS simple_tag", "glades", "vmas"),
    Row("64 wild glades: steering / priority", "glades_steering", "glades"),
    Row("256 wild glades: two threads / one", "many_glades_threaded", "many_glades", 1.6),
    Row("training/ppo.py / SB3 PPO, in wild glades", "own_ppo", "sb3_ppo", 1.5),
    Row("One classic arena / CartPole", "single", "cartpole", 0.5),
    Row("PettingZoo, 1,000 agents / MAgent2 tiger_deer", "parallel", "magent2", 1),
    Row("PettingZoo, 1,000 agents / MPE2 simple_tag", "parallel", "mpe2"),
    Row("meadow / Mesa wolf-sheep", "meadow", "mesa", 30),
    Row("meadow under a network / under fsm", "meadow_neural", "meadow", 0.5),
    Row("meadow under a 64-unit GRU / under fsm", "meadow_recurrent", "meadow", 0.25),
    Row("meadow: rabbits with 14-8-2 brains / under fsm", "meadow_brains", "meadow", 0.5),
    Row("60,000 such brains, peak GB", "many_brains.gigabytes", None, most=1.5),
    Row("meadow with a NumPy mechanism / without", "meadow_mechanism", "meadow", 0.75),
    Row("valley / meadow", "valley", "meadow", 1 / 3),
    Row("savanna under fsm / meadow", "savanna", "meadow", 0.4),
    Row("savanna under its scripts / meadow", "savanna_scripted", "meadow", 0.4),
    Row("meadow with the sensor Nearest of 4 / without", "meadow_nearest", "meadow", 0.5),
    Row("meadow with a sensor of 16 rays / without", "meadow_rays", "meadow", 0.25),
    Row("meadow with the sensor Grid of 11 × 11 / without", "meadow_grid", "meadow", 0.2),
    Row("Bytes an animal: savanna / meadow", "savanna_memory.bytes", "meadow_memory.bytes", most=2),
    Row(
        "A step of plants, ms: 100,000 / 10,000",
        "huge_forest.milliseconds",
        "small_forest.milliseconds",
        most=12,
    ),
    Row("1,500 animals / 150,000 animals", "small_world", "huge_world", most=1.5),
    Row("150,000 animals, peak GB", "huge_world.gigabytes", None, most=1.5),
    Row(
        "Building, µs an animal: 150,000 / 1,500",
        "huge_building.microseconds",
        "small_building.microseconds",
        most=1,
    ),
    Row("150,000 animals: two threads / one", "huge_world_threaded", "huge_world", 1.6),
    Row("4,096 classic arenas: two threads / one", "arenas_threaded", "arenas", 1.6),
    Row("SB3 PPO in classic arenas / the same on a free env", "ppo", "ppo_free", 0.8),
    Row("Import to first step, s / Mesa's", "start.seconds", "mesa_start.seconds", most=1),
    Row("Peak GB after a simulated day / after 2 h", "day.late", "day.early"),
    Row("The same first step with an empty cache, s", "compile.seconds", None),
]


Results = dict[str, list[dict[str, Any]]]


def launch(case: str, empty_folder: str) -> "subprocess.Popen[str]":
    """In a new process, held to one core unless the case is threaded."""
    python = str(HERE.parent / PEERS[case] / "bin" / "python") if case in PEERS else sys.executable
    script = HERE / ("peers.py" if case in PEERS else "ours.py")

    def pin() -> None:
        if not case.endswith("threaded") and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    cache = {"ECOGYM_CACHE_DIR": empty_folder} if case == "compile" else {}
    return subprocess.Popen(
        [python, str(script), "start" if case == "compile" else case],
        env=os.environ | ONE_THREAD | cache,
        preexec_fn=pin,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def take_turn(case: str, process: "subprocess.Popen[str]") -> dict[str, Any]:
    assert process.stdin
    assert process.stdout
    print(file=process.stdin, flush=True)
    for printed in process.stdout:
        if printed.startswith("{"):  # some peers also greet
            figures: dict[str, Any] = json.loads(printed)
            return figures
    sys.exit(f"{case} failed.")


def measure(cases: list[str], rounds: int) -> Results:
    """Let the cases take turns. The first round, which holds their set-up, is not counted."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        running: dict[str, subprocess.Popen[str]] = {}

        def turn(case: str) -> dict[str, Any]:
            if case not in running:
                running[case] = stack.enter_context(launch(case, folder))
            figures = take_turn(case, running[case])
            if case in STARTS:
                running.pop(case).communicate()
            return figures

        first = {case: [turn(case)] for case in cases}
        if cases[0] in ONCE:
            return first
        results: Results = {case: [] for case in cases}
        end = time.monotonic() + LEAST_SECONDS
        while len(results[cases[0]]) < rounds or time.monotonic() < end:
            for case in cases:
                results[case].append(turn(case))
    for case in filter(lambda it: it.endswith("_threaded"), cases):
        pairs = zip(results[case], results[case.removesuffix("_threaded")], strict=True)
        assert all(two["digest"] == one["digest"] for two, one in pairs), f"{case} differs"
    return results


def compared_together(rows: list[Row]) -> list[list[str]]:
    """The rows' cases, in groups that no ratio crosses."""
    groups: list[list[str]] = []
    for row in rows:
        cases = [figure.split(".")[0] for figure in (row.case, row.other) if figure]
        joined = [case for group in groups if set(group) & set(cases) for case in group]
        groups = [group for group in groups if not set(group) & set(cases)]
        groups.append(list(dict.fromkeys(joined + cases)))
    return groups


def series(results: Results, figure: str) -> list[float]:
    case, _, name = figure.partition(".")
    return [found[name or "rate"] for found in results[case]]


def shown(value: float) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{letter}"
    return f"{value:.3g}"


def line(row: Row, results: Results) -> str:
    ours = series(results, row.case)
    judged = max(ours) if row.case.endswith("gigabytes") else statistics.median(ours)
    cells = [shown(judged), "", ""]
    if row.other is not None:
        theirs = series(results, row.other)
        ratios = [first / second for first, second in zip(ours, theirs, strict=True)]
        judged = statistics.median(ratios)
        cells[1:] = shown(statistics.median(theirs)), shown(judged)
        if len(ratios) > 1:
            low, _, high = statistics.quantiles(ratios, method="inclusive")
            cells[2] += f" ({shown(low)} to {shown(high)})"
    target = ""
    if row.least is not None:
        target = f"≥ {row.least:.3g}" + (" MISSED" if judged < row.least else "")
    if row.most is not None:
        target = f"≤ {row.most:g}" + (" MISSED" if judged > row.most else "")
    return f"| {' | '.join([row.what, *cells, target])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names hold one of these")
    parser.add_argument("--rounds", type=int, default=5, help="at least so many")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if any(word in row.what for word in arguments.words or [""])]
    measure(["compiled"], 1)
    print("| What (decisions a second, unless stated) | A | B | A / B | Aim |")
    print("|---|---|---|---|---|", flush=True)
    for cases in compared_together(rows):
        results = measure(cases, arguments.rounds)
        for row in rows:
            if row.case.split(".")[0] in cases:
                print(line(row, results), flush=True)


if __name__ == "__main__":
    main()
