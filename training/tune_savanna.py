"""Search the tactics of the savanna's scripts. This gave those in `ecogym/deciders/savanna.py`.

An evolution strategy. In each round every founder of a savanna gets tactics of its own, drawn round
its species' current ones, which then move towards those that did best: by young, survival and
energy. Rabbits and wolves are searched together, and so against each other. Calls and alarms are
left alone: a call helps only others, so a search for each one's own good would end them.
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

import ecogym
from ecogym.deciders.savanna import SHIPPED, SavannaScript, Tactics, follow_tactics
from ecogym.seeds import training_seed

NEEDS = {
    "hungry_below": (0.3, 0.9),
    "thirsty_below": (0.2, 0.9),
    "sips_below": (0.3, 0.9),
    "rests_above": (0.3, 1.0),
    "hurries_above": (0.0, 1.0),
}
RANGES = {
    "rabbit": NEEDS
    | dict.fromkeys(("pickiness", "flees_within"), (0.0, 25.0))
    | {"swerves_within": (0.0, 8.0)},
    "wolf": NEEDS
    | dict.fromkeys(("pounces_within", "chases_within"), (-5.0, 25.0))
    | dict.fromkeys(("weak_bonus", "fatigue_cost", "waits_within", "creeps_within"), (0.0, 40.0)),
}
SPREAD, STEP = 0.2, 0.4  # as shares of each range
MINUTES, AREA, WOLVES = 10, 2, 300


class HungryWolves(ecogym.Mechanism):
    """They begin as pups do, as that is when a wolf's skill decides whether it lives."""

    def on_arrival(self, world: ecogym.WorldView) -> None:
        animals = world.arrived
        is_wolf = animals["species"] == "wolf"
        animals["energy"] = np.where(is_wolf, animals["max_energy"] / 2, animals["energy"])


def scores_of(
    tactics: dict[str, Tactics], drawn: dict[str, NDArray[np.float64]], seed: int
) -> dict[str, NDArray[np.float64]]:
    """Of each founder. The young follow `tactics`."""
    scenario = ecogym.Scenario.load("savanna").scaled(area=AREA)
    scenario = scenario.changed(species={"wolf": {"count": WOLVES}}, climate={"start": seed % 3000})
    herd = ecogym.Herd(
        scenario,
        list(RANGES),
        observation="savanna",
        reward={"children": 0.5},
        mechanisms=[HungryWolves()],
    )
    batch = herd.reset(seed=seed)
    usual = np.concatenate([SavannaScript(name, it).table for name, it in tactics.items()])
    founders, own = len(batch.ids), usual[batch.species]
    for kind, (name, ranges) in enumerate(RANGES.items()):
        for setting, values in zip(ranges, drawn[name].T, strict=True):
            own[setting][batch.species == kind] = values
    kinds, scores = batch.species, np.zeros(founders)
    table, memory = np.concatenate([own, usual]), np.zeros((0, SavannaScript.memory_size), "f")
    steps = scenario.ticks_in(60 * MINUTES)
    for _ in range(steps):
        living = batch.living
        memory = np.pad(memory, ((0, len(living) - len(memory)), (0, 0)))[living]
        ids, choices = batch.ids[living], np.empty(living.sum(), np.int64)
        places = np.where(ids < founders, ids, founders + batch.species[living].astype(int))
        follow_tactics(batch.observations[living], memory, table, places, choices)
        batch = herd.step(choices)
        is_founder = batch.ids < founders
        thriving = (0.5 + batch.observations[:, 0]) / steps
        scores[batch.ids[is_founder]] += (batch.rewards + thriving)[is_founder]
    return {name: scores[kinds == kind] for kind, name in enumerate(RANGES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    chance = np.random.default_rng(arguments.seed)
    tactics = {name: SHIPPED[f"savanna-{name}-script"] for name in RANGES}
    counts = {"rabbit": AREA * ecogym.Scenario.load("savanna").species["rabbit"].count}
    for number in range(arguments.rounds):
        means, drawn = {}, {}
        for name, ranges in RANGES.items():
            low, high = np.array(list(ranges.values())).T
            means[name] = np.array([getattr(tactics[name], it) for it in ranges])
            noise = chance.normal(0, SPREAD * (high - low), (counts.get(name, WOLVES), len(ranges)))
            drawn[name] = (means[name] + noise).clip(low, high)
        scores = scores_of(tactics, drawn, training_seed(arguments.seed, number))
        for name, ranges in RANGES.items():
            low, high = np.array(list(ranges.values())).T
            ranks = rankdata(scores[name]) / len(scores[name]) - 0.5
            slope = ranks @ (drawn[name] - drawn[name].mean(0)) / len(ranks) / SPREAD
            moved = (means[name] + STEP * slope / ranks.std()).clip(low, high)
            tactics[name] = tactics[name].changed(**dict(zip(ranges, moved.tolist(), strict=True)))
            found = ", ".join(f"{key}={it:.3g}" for key, it in zip(ranges, moved, strict=True))
            print(f"round {number + 1}, {name}: {scores[name].mean():.2f}; {found}", flush=True)


if __name__ == "__main__":
    main()
