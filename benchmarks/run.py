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
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
PEERS = {"jaxmarl": ".venv-jax"} | dict.fromkeys(
    ["cartpole", "cartpole_vector", "magent2", "mpe2", "mesa", "mesa_start"], ".venv-peers"
)
ONCE = ("day", "compile")


class Row(NamedTuple):
    """`case` over `other`, each as "name" or "name.figure"."""

    what: str
    case: str
    other: str | None
    least: float | None = None
    most: float | None = None


ROWS = [
    Row("1,024 arenas / CartPole's vector env", "vector", "cartpole_vector", 0.3),
    Row("1,024 arenas / JaxMARL simple_tag", "vector", "jaxmarl", 1),
    Row("1,024 steering arenas / priority arenas", "vector_steering", "vector", 0.5),
    Row("One arena / CartPole", "single", "cartpole", 0.5),
    Row("PettingZoo, 1,000 agents / MAgent2 tiger_deer", "parallel", "magent2", 1),
    Row("PettingZoo, 1,000 agents / MPE2 simple_tag", "parallel", "mpe2"),
    Row("meadow / Mesa wolf-sheep", "meadow", "mesa", 30),
    Row("meadow under a network / under fsm", "meadow_neural", "meadow", 0.5),
    Row("valley / meadow", "valley", "meadow", 1 / 3),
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
        "huge_world.building",
        "small_world.building",
        most=1,
    ),
    Row("150,000 animals: two threads / one", "huge_world_threaded", "huge_world", 1.6),
    Row("4,096 arenas: two threads / one", "arenas_threaded", "arenas", 1.6),
    Row("SB3 PPO / the same on a free env", "ppo", "ppo_free", 0.8),
    Row("Import to first step, s / Mesa's", "start.seconds", "mesa_start.seconds", most=1),
    Row("Peak GB after a simulated day / after 2 h", "day.late", "day.early"),
    Row("The same first step with an empty cache, s", "compile.seconds", None),
]


def measure(case: str) -> dict[str, Any]:
    """In a new process, held to one core unless the case is threaded."""
    python = str(HERE.parent / PEERS[case] / "bin" / "python") if case in PEERS else sys.executable
    script = HERE / ("peers.py" if case in PEERS else "ours.py")

    def pin() -> None:
        if not case.endswith("threaded") and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    with tempfile.TemporaryDirectory() as empty:
        cache = {"ECOGYM_CACHE_DIR": empty} if case == "compile" else {}
        done = subprocess.run(
            [python, str(script), "start" if case == "compile" else case],
            env=os.environ | ONE_THREAD | cache,
            preexec_fn=pin,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        sys.exit(f"{case} failed:\n{done.stderr}")
    figures: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return figures


def median(results: dict[str, list[dict[str, Any]]], figure: str) -> float:
    case, _, name = figure.partition(".")
    return float(statistics.median(found[name or "rate"] for found in results[case]))


def shown(value: float) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{letter}"
    return f"{value:.3g}"


def line(row: Row, results: dict[str, list[dict[str, Any]]]) -> str:
    ours = median(results, row.case)
    theirs = None if row.other is None else median(results, row.other)
    judged = ours if theirs is None else ours / theirs
    target = ""
    if row.least is not None:
        target = f"≥ {row.least:.3g}" + (" MISSED" if judged < row.least else "")
    if row.most is not None:
        target = f"≤ {row.most:g}" + (" MISSED" if judged > row.most else "")
    compared = ["", ""] if theirs is None else [shown(theirs), shown(judged)]
    return f"| {' | '.join([row.what, shown(ours), *compared, target])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose names hold one of these")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rows = [row for row in ROWS if any(word in row.what for word in arguments.words or [""])]
    figures = [figure for row in rows for figure in (row.case, row.other) if figure]
    results: dict[str, list[dict[str, Any]]] = {figure.split(".")[0]: [] for figure in figures}
    measure("start")  # fills the cache
    for number in range(arguments.rounds):
        for case, found in results.items():
            if number == 0 or case not in ONCE:
                found.append(measure(case))
                print(f"round {number + 1}: {case} {found[-1]}", file=sys.stderr, flush=True)
    for case in results.keys() & {"huge_world_threaded", "arenas_threaded"}:
        both = results[case] + results[case.removesuffix("_threaded")]
        assert len({found["digest"] for found in both}) == 1, f"threads changed {case}'s result"
    print("| What (decisions a second, unless stated) | First | Second | Ratio | Target |")
    print("|---|---|---|---|---|")
    print("\n".join(line(row, results) for row in rows))


if __name__ == "__main__":
    main()
