"""Search the FSM's thresholds and flight distance for the most offspring. This made `fsm-tuned`.

A cross-entropy search. In each round the candidates share the rabbits of the same meadows and
breed, and the next round is drawn round the quarter of them that had the most young.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import ecogym
from ecogym.deciders.scripted import StateMachine
from ecogym.seeds import training_seed

NAMES = ("hungry_below", "thirsty_below", "flight_distance")
LOW, HIGH = np.array([0.3, 0.3, 0.0]), np.array([0.9, 0.9, 30.0])  # nobody eats above 0.9
CANDIDATES, WORLDS, MINUTES = 12, 3, 20


def offspring(candidates: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    """How many of each candidate's descendants are alive at the end."""
    policies = [
        StateMachine(str(number), *values) for number, values in enumerate(candidates.tolist())
    ]
    scenario = ecogym.Scenario.load("meadow").scaled(area=2)
    simulation = ecogym.Simulation(scenario, seed, {"rabbit": dict.fromkeys(policies, 1.0)})
    simulation.run(60 * MINUTES)
    deciders = simulation.animals()["decider"]
    return np.array([(deciders == policy.name).sum() for policy in policies], np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/fsm-tuned.safetensors"))
    arguments = parser.parse_args()

    chance = np.random.default_rng(arguments.seed)
    mean, spread = (LOW + HIGH) / 2, (HIGH - LOW) / 3
    for number in range(arguments.rounds):
        candidates = chance.normal(mean, spread, (CANDIDATES, len(NAMES))).clip(LOW, HIGH)
        seeds = [training_seed(arguments.seed, number * WORLDS + world) for world in range(WORLDS)]
        scores = np.sum([offspring(candidates, seed) for seed in seeds], axis=0)
        best = candidates[np.argsort(-scores)[: CANDIDATES // 4]]
        # Moving only part of the way keeps one lucky round from ending the search.
        mean, spread = 0.3 * mean + 0.7 * best.mean(0), 0.7 * spread + 0.3 * best.std(0, ddof=1)
        print(f"round {number + 1}: {mean.round(2)} ± {spread.round(2)}", flush=True)

    policy = StateMachine("fsm-tuned", *mean.round(2).tolist())
    policy.card = {
        "ecogym": ecogym.__version__,
        "search": "cross-entropy, for the most descendants in meadow",
        "seed": arguments.seed,
        "budget": {
            "rounds": arguments.rounds,
            "candidates": CANDIDATES,
            "worlds": WORLDS,
            "minutes": MINUTES,
        },
    }
    policy.save(arguments.out)
    print(arguments.out)


if __name__ == "__main__":
    main()
