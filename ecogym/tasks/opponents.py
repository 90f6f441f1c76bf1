"""Pools of frozen policies, from which each episode draws who plays a species."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ecogym.deciders.loading import PolicyLike
from ecogym.deciders.roster import by_species, checked_shares
from ecogym.errors import EcogymError
from ecogym.tasks.ecosystems import Ecosystems

LEARNER = "learner"

PoolLike: TypeAlias = Sequence[PolicyLike] | Mapping[Any, float]
"""Policies with equal chances, or each with its share."""


class Opponents:
    def __init__(
        self, pools: Mapping[str, PoolLike] | None, ecosystems: Ecosystems, seated: Sequence[str]
    ) -> None:
        self._pools: dict[str, tuple[list[int | None], list[float]]] = {}
        for species, pool in by_species(pools, ecosystems.scenario.species, "opponents").items():
            is_pool = isinstance(pool, Mapping | list | tuple) and pool
            if not is_pool or any(isinstance(it, Mapping) for it in pool):
                raise EcogymError(
                    f'The opponents of {species} are a list such as ["learner", "fsm"], or a dict '
                    f"of their shares, not {pool!r}."
                )
            shares = checked_shares(pool.values() if isinstance(pool, Mapping) else [1] * len(pool))
            if any(map(_is_learner, pool)) and species not in seated:
                raise EcogymError(f"{species} has no seats, and so no learner among its opponents.")
            players = [None if _is_learner(it) else next(iter(ecosystems.enrol(it))) for it in pool]
            self._pools[species] = players, shares

    def draw(self, seed: int) -> dict[str, int]:
        """The species that frozen policies play in the world of `seed`, each with its decider."""
        drawn = {}
        for species, (players, shares) in self._pools.items():
            draws = np.random.default_rng([seed, zlib.crc32(species.encode()), 1])
            if (player := players[draws.choice(len(players), p=shares)]) is not None:
                drawn[species] = player
        return drawn


def _is_learner(player: object) -> bool:
    return isinstance(player, str) and player.strip().lower() == LEARNER
