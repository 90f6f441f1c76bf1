"""Rabbits and wolves learn against each other in small savannas, and against their past selves.

In each episode a species is played by its learner, its script, or one of the learner's earlier
generations. Where the learner plays, the animals without a seat follow the script, so it also
learns to live among those. Each learner begins by imitating its script.
"""

import argparse
import time
from pathlib import Path

from sampling_ppo import SETTINGS, WITH_SOAP, Team

import ecogym

SEATS = {"rabbit": 48, "wolf": 20}
SCRIPTS = {name: f"savanna-{name}-script" for name in SEATS}
# A mating gives two young, of which half counts for each parent. So it is worth about a life.
REWARDS = {
    "rabbit": {"eaten": 2.5, "burnt": -2.5, "drunk": 0.6, "mated": 3, "died": -3},
    "wolf": {"eaten": 3, "burnt": -3, "drunk": 0.6, "mated": 3, "died": -3},
}
RANGES = {
    "duration": ("5min", "25min"),
    "climate.start": (0, 3000),
    "terrain.water_level": (0.25, 0.33),
    "species.rabbit.count": (50, 90),
    "species.wolf.count": (6, 18),
}
# A decision tells more on its outcome in a long tick. The last generation has the savanna's own.
LONG_TICK = {"tick": 1}
CHANCES = {"learner": 0.7, "script": 0.2, "past": 0.1}
TUNED = {"hidden": 96, "gae_lambda": 0.9, "entropy": 0.01, "centred": False, "taught_share": 0.04}


def pool_of(script: str, past: list[ecogym.Policy]) -> dict[str | ecogym.Policy, float]:
    pool: dict[str | ecogym.Policy, float] = {it: CHANCES["past"] / len(past) for it in past}
    return pool | {"learner": CHANCES["learner"], script: CHANCES["script"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=80_000_000, help="decisions of both species")
    parser.add_argument("--generations", type=int, default=5, help="of each, that are kept")
    parser.add_argument("--worlds", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/arms-race"))
    options = parser.parse_args()

    past: dict[str, list[ecogym.Policy]] = {name: [] for name in SEATS}
    worlds = ecogym.make_worlds(
        "EcosystemPriority-v0",
        options.worlds,
        seats=SEATS,
        scenario=ecogym.Scenario.load("savanna").scaled(area=1 / 9),
        observation="savanna",
        reward=REWARDS,
        randomise=RANGES | LONG_TICK,
        deciders=SCRIPTS,
        opponents={name: pool_of(it, []) for name, it in SCRIPTS.items()},
    )
    team, start = (
        Team(worlds, SETTINGS | WITH_SOAP | TUNED, options.seed, SCRIPTS),
        time.monotonic(),
    )
    for generation in range(1, options.generations + 1):
        is_last = generation == options.generations
        if is_last:
            worlds.set_randomise(RANGES)
        until = options.steps * generation / options.generations
        while (done := sum(team.decisions.values())) < until:
            team.iterate(1 - done / options.steps)
        for name, network in team.networks.items():
            card = {
                "description": "PPO in an arms race in the savanna",
                "species": name,
                "seed": options.seed,
                "decisions": team.decisions[name],
                "settings": team.settings,
                "reward": REWARDS[name],
                "run_seconds": round(time.monotonic() - start),
            }
            policy = network.released(f"savanna-{name}" + f"-{generation}" * (not is_last), card)
            policy.save(options.out / f"{policy.name}.safetensors")
            past[name].append(policy)
        worlds.set_opponents({name: pool_of(it, past[name]) for name, it in SCRIPTS.items()})
        print(f"Generation {generation} is in {options.out}: {team.decisions}", flush=True)


if __name__ == "__main__":
    main()
