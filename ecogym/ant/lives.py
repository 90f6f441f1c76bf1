"""Whole lives of networks in one compiled call."""

import numpy as np

from ecogym.ant.body import act, begin_life
from ecogym.ant.brain import Perceptron
from ecogym.ant.mind import perceive
from ecogym.ant.settings import Habitat
from ecogym.ant.state import TERMS, Grids, Laws, empty_grids, laws_of
from ecogym.deciders.dense import forward_row
from ecogym.evolution.programming import Weights
from ecogym.evolution.selection import Indices, Scores
from ecogym.jit.decorators import kernel
from ecogym.world.records import Table


class AntLives:
    """Each return is that of the network's policy in `AntForage-v0`, reset with the same seed."""

    def __init__(self, habitat: Habitat, brain: Perceptron) -> None:
        self.habitat, self.brain, self._laws = habitat, brain, laws_of(habitat)

    def __call__(self, seeds: Indices, weights: Weights) -> tuple[Scores, int]:
        brain, returns = self.brain, np.zeros((len(weights), len(seeds)))
        networks = (brain.shapes, brain.parameters(weights), brain.workspace())
        grids, terms = empty_grids(1, self.habitat.size), np.empty(len(TERMS))
        _live(self._laws, grids, networks, seeds, terms, returns)
        return returns, returns.size * self.habitat.steps


@kernel
def _live(
    laws: Laws,
    grids: Grids,
    networks: tuple[Table, Table, Table],
    seeds: Table,
    terms: Table,
    returns: Table,
) -> None:
    rules, ant, cells, visits = laws.rules[0], grids.ants[0], grids.cells[0], grids.visits[0]
    shapes, parameters, neurons = networks
    controls = neurons[-shapes[-1, 1] :]
    for network in range(len(parameters)):
        for world in range(len(seeds)):
            ant.seed, ant.number = seeds[world], 0
            begin_life(rules, ant, cells, visits)
            for _ in range(rules.steps):
                perceive(laws, ant, cells, neurons)
                forward_row(shapes, parameters[network], neurons)
                returns[network, world] += act(laws, ant, cells, visits, controls, terms)
