"""Whole lives of any policy, all at once."""

from collections.abc import Callable, Sequence

import numpy as np

from ecogym.ant.batch import TALLIES, Ants
from ecogym.ant.settings import Habitat
from ecogym.deciders.policy import Policy
from ecogym.world.records import Table


def play(
    policy: Policy,
    habitat: Habitat,
    seeds: Sequence[int],
    watch: Callable[[Ants], object] = lambda ants: None,
) -> dict[str, Table]:
    """The return and the tallies of a life in each seed's world. `watch` sees every step."""
    ants, returns = Ants(len(seeds), habitat), np.zeros(len(seeds))
    ants.seed(ants.everyone, seeds)
    ants.reset(ants.everyone)
    observations, _ = ants.observe()
    dice = [np.random.default_rng(seed) for seed in seeds if policy.stochastic]
    memory = policy.blank_memory(ants.count)
    for _ in range(habitat.steps):
        noise = np.array([it.random(len(ants.layout.actions)) for it in dice]) if dice else None
        actions = policy._checked_decision(observations, None, noise, memory)
        observations, _, rewards, _, _ = ants.step(ants.everyone, actions)
        returns += rewards
        watch(ants)
    return {"return": returns} | {tally: ants.episodes[tally] for tally in TALLIES}
