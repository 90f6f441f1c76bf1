"""The experiments on inherited brains."""

import argparse
import itertools
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from experiments import HOUR, shown

from ecogym import Brains, Policy, Scenario, Simulation, evaluate
from ecogym.analysis import write_report
from ecogym.analysis.trials import Behaviour, samples_of, tried
from ecogym.evaluation.estimates import difference, estimate
from ecogym.recording import Recorder, Recording
from ecogym.rendering.plots import plot_over_time
from ecogym.runtime.files import claim_folder
from ecogym.runtime.jobs import Mapper, job_pool
from ecogym.seeds import evaluation_seed, training_seed

CLASSIC, SCRIPT, TRAINED = "steering-classic", "fsm-steering", "rabbit-steering"
GENERATIONS = 300
STOCK = 100  # brains that stand for a population
FLIGHT = ("life_span", "killed", "speed_from_threats")
STAGES = ("founders", "early", "late", "blinded")
NO_THREAT = {"threat_ahead": 0, "threat_left": 0, "threat_distance": 1, "threat_approach": 0}


def seeds_of(count: int) -> list[int]:
    return [evaluation_seed(number) for number in range(count)]


def large_meadow() -> Scenario:
    return Scenario.load("meadow-no-wolves").scaled(area=16)


def census(decider: Policy | str, seconds: float, seed: int) -> dict[str, Any]:
    sim = Simulation(large_meadow(), seed, {"rabbit": decider})
    sim.run(seconds)
    history: dict[str, Any] = sim.statistics()["history"]
    return history


def origin(mapper: Mapper, worlds: int | None, out: Path) -> None:
    """Whether rabbits learn to live from random weights. The script's are level by 20 minutes."""
    runs: dict[str, tuple[Policy | str, float]] = {
        SCRIPT: (SCRIPT, HOUR / 3),
        "brains": (Brains(CLASSIC, hidden=[8]), 2 * HOUR),
        "no inheritance": (Brains(CLASSIC, hidden=[8], inherit=False), 2 * HOUR),
    }
    counts = {}
    for label, run in runs.items():
        histories = list(mapper(partial(census, *run), seeds_of(worlds or 10)))
        counts[label] = np.array([it["populations"]["rabbit"] for it in histories])
        last, scripted = counts[label][:, -1], counts[SCRIPT][:, -1]
        print(
            f"  {label:16}{shown(estimate(last[None].astype(float))):36}"
            f"half of the script's in {np.sum(last >= scripted / 2)} of {len(last)}: {last}",
            flush=True,
        )
    del counts[SCRIPT]
    title = "meadow-no-wolves, at 16 times the area"
    plot_over_time(out / "origin.png", title, histories[0]["time"], {"rabbits": counts})


class Blinded(Policy):
    """Brains that are never shown a threat."""

    def __init__(self, brains: Brains) -> None:
        super().__init__(brains.name, brains.layout)
        self.brains, self.memory_size = brains, brains.memory_size

    def decide_with_memory(self, observations: Any, masks: Any, noise: Any, memory: Any) -> Any:
        for name, absent in NO_THREAT.items():
            observations[:, self.layout.index(name)] = absent
        return self.brains.decide_with_memory(observations, masks, noise, memory)


def in_genesis(out: Path, seed: int) -> tuple[Behaviour, dict[str, int]]:
    """The report's trials of each of `STAGES`, and the populations at the end."""
    world, path = Simulation("genesis", seed, {"rabbit": "brains"}), out / f"genesis-{seed}"
    with Recorder(world, path, events=False) as sim:
        sim.run(sim.scenario.duration)
    samples = samples_of(recording := Recording(path), "rabbit")["brains"]
    last: Any = samples[-1]
    blinded = last._replace(brains=Blinded(last.brains))
    return tried(recording, "rabbit", [*samples[:2], last, blinded]), sim.populations()


def flight(mapper: Mapper, worlds: int | None, out: Path) -> None:
    """Whether flight evolves. Better grazers live longer too, so the control is blind to wolves."""
    runs, ends = zip(*mapper(partial(in_genesis, out), seeds_of(worlds or 5)), strict=True)
    print("  Rabbits and wolves at the end:", [(it["rabbit"], it["wolf"]) for it in ends])
    print("  Generations:", np.mean([it.generations for it in runs], axis=0))
    for name in FLIGHT:
        found = dict(zip(STAGES, np.stack([it.measures[name] for it in runs], 1), strict=True))
        rows = {label: estimate(it) for label, it in found.items()}
        rows |= {f"late less {it}": difference(found["late"], found[it]) for it in STAGES[1::2]}
        print(f"  {name}", *(f"    {label:20}{shown(it)}" for label, it in rows.items()), sep="\n")


def generations(mapper: Mapper, worlds: int | None, out: Path) -> None:
    """One long run in which both species have brains."""
    brains = dict.fromkeys(("rabbit", "wolf"), Brains(meta_mutation=0.1))
    world, path = Simulation("genesis-both", evaluation_seed(0), brains), out / "generations"
    with Recorder(world, path, every="30min", events=False) as sim:
        while len(ranks := _generations(sim, "rabbit")) and ranks.min() < GENERATIONS:
            sim.run(HOUR)
            reached = {it: _generations(sim, it).max(initial=0).item() for it in brains}
            print(
                f"  {sim.time / HOUR:g} h: {sim.populations()}, generations {reached}", flush=True
            )
    print(" ", write_report(path))


def _generations(sim: Simulation, species: str) -> Any:
    animals = sim.animals()
    return animals["generation"][animals["species"] == species]


def stock_of(sim: Simulation) -> list[Policy]:
    animals = sim.animals()
    ids = np.random.default_rng(0).permutation(animals["id"][animals["species"] == "rabbit"])
    return [sim.policy_of(it) for it in ids[:STOCK]]


def bred(start: str | None) -> list[Policy]:
    """Eight hours of evolution. Random brains need the first two in a large and safe meadow."""
    seed, hours, brains = training_seed(0), 8, Brains(CLASSIC, start=start, mutation=0.01)
    if start is None:
        (cradle := Simulation(large_meadow(), seed, {"rabbit": Brains(CLASSIC)})).run(2 * HOUR)
        hours, brains = 6, Brains(start=stock_of(cradle))
    (sim := Simulation("meadow", seed, {"rabbit": brains})).run(hours * HOUR)
    return stock_of(sim)


def invasions(mapper: Mapper, worlds: int | None, out: Path) -> None:
    """Each pair shares the meadow's rabbits. No brain mutates meanwhile."""
    stocks = dict(zip(("evolved", "PPO, then evolved"), mapper(bred, [None, TRAINED]), strict=True))
    stocks["evolved"][0].save(out / "rabbit-evolved.safetensors")
    entrants: dict[str, Policy | str] = {SCRIPT: SCRIPT, "PPO": TRAINED}
    entrants |= {name: Brains(start=it, mutation=0, name=name) for name, it in stocks.items()}
    pairs = list(itertools.combinations(entrants, 2))
    contests = [(entrants[invader], entrants[resident], worlds or 8) for resident, invader in pairs]
    for (resident, invader), share in zip(pairs, mapper(contest, contests), strict=True):
        print(f"  {invader:18} against {resident:14}{share}", flush=True)


def contest(given: tuple[Policy | str, Policy | str, int]) -> str:
    invader, resident, worlds = given
    report = evaluate({"it": [invader]}, resident, seeds=worlds, duration=HOUR, invasion=True)
    return shown(report.scores["it"]["final_share"])


EXPERIMENTS = {it.__name__: it for it in (origin, flight, generations, invasions)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(EXPERIMENTS)}; by default all")
    parser.add_argument("--out", type=Path, default=Path("runs/brains"))
    parser.add_argument("--seeds", type=int, help="worlds; by default 10, 5, 1 and 8")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for name in set(arguments.names) - EXPERIMENTS.keys():
        parser.error(f"There is no experiment {name!r}.")
    out = claim_folder(arguments.out, "Choose another with --out.")
    with job_pool(arguments.workers) as mapper:
        for name in arguments.names or EXPERIMENTS:
            print(name, flush=True)
            EXPERIMENTS[name](mapper, arguments.seeds, out)


if __name__ == "__main__":
    main()
