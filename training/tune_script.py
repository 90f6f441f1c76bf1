"""Search the knobs of a task's script with CMA-ES, and write them into the TOML file beside it.

Each round plays every candidate in the same few new worlds, from the ranges of training.
"""

import argparse
import importlib
import inspect
import sys
from pathlib import Path

import cma
import numpy as np
import tomli_w

from ecogym.deciders.suite.script import Script, script_of
from ecogym.runtime.files import write_text
from ecogym.seeds import training_seed
from ecogym.suite import SUITE
from ecogym.tasks.suite.playing import play
from ecogym.tasks.suite.task import Task, task_of

CANDIDATES = 24
AVERAGED = 0.25  # the last share of the rounds, whose mean is the result


def search(task: Task, script: Script, options: argparse.Namespace) -> dict[str, float]:
    """From the script's own values."""
    kind, names, worlds = type(script), list(script.knobs), options.worlds
    _, low, high = np.array(list(script.knobs.values()), float).T
    start = (np.array([script.values[it] for it in names]) - low) / (high - low)
    settings = {"bounds": [0, 1], "popsize": CANDIDATES, "seed": options.seed + 1, "verbose": -9}
    strategy, means = cma.CMAEvolutionStrategy(start.clip(0, 1), options.spread, settings), []
    for number in range(options.rounds):
        drawn = strategy.ask()
        values = (low + np.array(drawn) * (high - low)).astype("f").T.repeat(worlds * task.seats, 1)
        seeds = [training_seed(options.seed, number * worlds + it) for it in range(worlds)]
        candidates = kind(task.script, dict(zip(names, values, strict=True)))
        scores = play(task, candidates, seeds * CANDIDATES, task.randomise)
        strategy.tell(drawn, (-scores.reshape(CANDIDATES, worlds).mean(axis=1)).tolist())
        means.append(low + strategy.result.xfavorite * (high - low))
        print(f"Round {number + 1}: {scores.mean():.3f}", end="\r", file=sys.stderr)
    found = np.mean(means[-max(round(AVERAGED * len(means)), 1) :], axis=0)
    return {name: float(f"{it:.3g}") for name, it in zip(names, found, strict=True)}


def script_in(path: Path, task: Task) -> Script:
    """A script of your own: the one subclass of `Script` that a file defines."""
    if not path.is_file():
        sys.exit(f"There is no file {path}.")
    sys.path.insert(0, str(path.parent))
    classes = inspect.getmembers(importlib.import_module(path.stem), inspect.isclass)
    kinds = [it for _, it in classes if issubclass(it, Script) and it.__module__ == path.stem]
    if len(kinds) != 1:
        sys.exit(f"{path} must define one subclass of Script, and defines {len(kinds)}.")
    script: Script = kinds[0](path.stem)
    return script


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=SUITE)
    parser.add_argument("--script", type=Path, help="a file with another script than the shipped")
    parser.add_argument("--replace", action="store_true", help="store better knobs for the shipped")
    parser.add_argument("--rounds", type=int, default=50, help="0 only scores it")
    parser.add_argument("--worlds", type=int, default=4, help="for each candidate in each round")
    parser.add_argument("--spread", type=float, default=0.15, help="as a share of each range")
    parser.add_argument("--trials", type=int, default=128, help="worlds in which to score it")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    task = task_of(options.task)
    script = script_in(options.script, task) if options.script else script_of(task.script)
    script._require_layout(task.layout(), task.id)
    before = play(task, script, range(options.trials), task.randomise)
    print(f"{task.score.name}: {before.mean():.3f} ± {before.std() / len(before) ** 0.5:.3f}")
    if options.rounds:
        tuned = type(script)(task.script, search(task, script, options))
        after = play(task, tuned, range(options.trials), task.randomise)
        print(f"After the search: {after.mean():.3f}, with {tuned.values}")
        if not (options.script or options.replace):
            print("The shipped script is the 1 of its task's scale. To change it, add --replace.")
        elif after.mean() > before.mean() and (path := script.file()):
            write_text(path, tomli_w.dumps(tuned.values))
            print(f"Written to {path}.")


if __name__ == "__main__":
    main()
