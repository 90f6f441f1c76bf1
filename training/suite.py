"""Train the suite's learners and their controls, and print the scoreboard.

`learned` and `control` begin by imitating the task's script, and `untaught` from nothing.
A run whose policy is already in the folder is skipped, so the same command resumes.
One that was made with other settings stops it.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import ppo
import sampling_ppo
import shared_network
from sampling_ppo import SETTINGS, WITH_SOAP, Team

import ecogym
from ecogym.errors import choose
from ecogym.runtime.files import locked_folder
from ecogym.runtime.jobs import job_pool
from ecogym.suite import BUDGET, ENTRANTS
from ecogym.tasks.suite.task import Task, task_of

AGENTS = 1024
SURVIVING = {"centred": False, "gae_lambda": 0.85, "entropy": 0.01}
TUNED: dict[str, dict[str, Any]] = {
    "Forage-v0": {"gamma": 0.99, "gae_lambda": 0.8, "entropy": 0.01},
    "Evade-v0": WITH_SOAP | SURVIVING | {"hidden": 128, "greedy": True, "learning_rate": 4e-3},
    "Hunt-v0": WITH_SOAP,
    "Drought-v0": WITH_SOAP
    | SURVIVING
    | {"gamma": 0.99, "gae_lambda": 0.9, "gru": 32, "taught_share": 0.4, "learning_rate": 8e-3},
    "Shift-v0": SURVIVING | {"greedy": True},
    "Alarm-v0": {"gamma": 0.98, "gae_lambda": 0.85, "entropy": 0.005},
    "Commons-v0": {"gae_lambda": 0.95, "entropy": 0.005, "rollout": 64},
}
"""What differs from `SETTINGS`. A control has the same, but no GRU."""


class Run(NamedTuple):
    env_id: str
    entrant: str
    seed: int
    steps: int

    def path(self, folder: Path) -> Path:
        return folder / self.entrant / f"{task_of(self.env_id).name}-{self.seed}.safetensors"


def settings_of(task: Task, is_control: bool) -> dict[str, Any]:
    return SETTINGS | TUNED.get(task.id, {}) | ({"gru": 0} if is_control else {})


def card_of(run: Run) -> dict[str, Any]:
    """What a run is made with."""
    task = task_of(run.env_id)
    return {
        "task": run.env_id,
        "seed": run.seed,
        "teacher": None if run.entrant == "untaught" else task.script,
        "settings": settings_of(task, run.entrant == "control"),
    }


def is_done(run: Run, folder: Path) -> bool:
    if not (path := run.path(folder)).exists():
        return False
    card, wanted = ecogym.load_policy(path).card, card_of(run)
    others = [key for key, value in wanted.items() if card.get(key) != value]
    if not 0 <= run.steps - card.get("decisions", 0) < AGENTS * wanted["settings"]["rollout"]:
        others.append("number of steps")
    if others:
        sys.exit(f"{path} differs in its {' and '.join(others)}. Move it, or choose another --out.")
    return True


def train(run: Run) -> ecogym.Policy:
    """It stops before the rollout that could take it over its budget."""
    task, is_control, start = task_of(run.env_id), run.entrant == "control", time.monotonic()
    settings = settings_of(task, is_control)
    deciders = {task.species: "fsm"} | task.deciders  # for the tick before a newcomer is seated
    worlds = ecogym.make_worlds(
        task.id, AGENTS // task.seats, control=is_control, deciders=deciders
    )
    teachers = {} if run.entrant == "untaught" else {task.species: task.script}
    team = Team(worlds, settings, run.seed, teachers)
    while (done := team.decisions[task.species]) + AGENTS * team.rollout <= run.steps:
        team.iterate(1 - done / run.steps)
    card = card_of(run) | {
        "description": f"PPO on {run.env_id}" + f": {task.control.description}" * is_control,
        "species": task.species,
        "decisions": done,
        "run_seconds": round(time.monotonic() - start),
    }
    return team.networks[task.species].released(
        f"{task.name}-{run.entrant}", card, settings["greedy"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=ecogym.SUITE, help="by default all")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--entrants", nargs="+", choices=[*ENTRANTS, "untaught"], default=ENTRANTS)
    parser.add_argument("--steps", type=int, default=BUDGET, help="decisions in each run")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--ray", help='"local", or the address of a cluster')
    parser.add_argument("--trials", type=int, default=256, help="held-out worlds, or 0")
    parser.add_argument("--out", type=Path, default=Path("runs/suite"))
    options = parser.parse_args()

    tasks = [choose("task", it, ecogym.SUITE) for it in options.tasks]
    runs = [
        Run(env_id, entrant, seed, options.steps)
        for seed in options.seeds
        for env_id in tasks
        for entrant in options.entrants
    ]
    for module in (ppo, sampling_ppo, shared_network):  # which another machine cannot import
        cloudpickle.register_pickle_by_value(module)
    with locked_folder(options.out), job_pool(options.workers, options.ray) as spread:
        runs = [it for it in runs if not is_done(it, options.out)]
        for number, (run, policy) in enumerate(zip(runs, spread(train, runs), strict=True), 1):
            policy.save(run.path(options.out))
            print(f"{number}/{len(runs)} {run.path(options.out)}", flush=True)
    if options.trials:
        entrants = {it: options.out / it for it in options.entrants}
        spreading = {"workers": options.workers, "ray": options.ray}
        print(ecogym.evaluate(entrants, on=tasks, seeds=options.trials, **spreading))


if __name__ == "__main__":
    main()
