"""One run of a candidate, and the objective of Martín Hernández (2022), section 4.2.3."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ecogym.deciders.policy import Policy
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.simulation import Simulation

FRAMES = 200  # the most counts of the living in a run


class Fate(NamedTuple):
    """What became of the kinds in one world."""

    lifetimes: Mapping[str, float]  # the share of the run for which each was alive
    lost: tuple[str, ...]  # those that were not alive at its end
    simulated: float  # the share of the run that it took to know

    def score(self, weight: float) -> float:
        """The objective, as a share of its maximum. `weight` is the paper's W."""
        kinds = len(self.lifetimes)
        earned = weight * (kinds - len(self.lost)) + sum(self.lifetimes.values())
        return earned / (weight * kinds + kinds)


class Trial(NamedTuple):
    """What all runs of a search have in common."""

    kinds: Sequence[str]
    deciders: Mapping[str, Mapping[Policy, float]]
    min_population: int = 1
    stop_early: bool = True

    def run(self, world: tuple[Scenario, int]) -> Fate:
        """One job for a worker: a scenario with its seed, for the scenario's duration.

        A run that is stopped early credits the rest of its time to the kinds that still have food.
        A plant that is grazed bare and comes back was never extinct, so it loses nothing.
        """
        scenario, seed = world
        simulation = Simulation(scenario, seed, self.deciders)
        ticks = max(scenario.ticks_in(scenario.duration), 1)
        lived, done, renewing = dict.fromkeys(self.kinds, 0), 0, _self_renewing(scenario)
        for frame in np.linspace(0, ticks, min(ticks, FRAMES) + 1).round().astype(int).tolist():
            for _ in range(frame - done):
                simulation.step()
            counts = simulation.populations()
            alive = {kind for kind in self.kinds if counts[kind] >= self.min_population}
            for kind in alive:
                lived[kind] = frame if kind in renewing else lived[kind] + frame - done
            done = frame
            gone = {kind for kind in self.kinds if kind not in alive} - renewing
            if gone and self.stop_early and done < ticks:
                alive = _still_fed(scenario, set(self.kinds) - gone)
                for kind in alive:
                    lived[kind] = ticks if kind in renewing else lived[kind] + ticks - done
                break
        lifetimes = {kind: lived[kind] / ticks for kind in self.kinds}
        return Fate(lifetimes, tuple(it for it in self.kinds if it not in alive), done / ticks)


def _self_renewing(scenario: Scenario) -> set[str]:
    """Plants that can come back after the last of them has been eaten."""
    return {
        name
        for name, kind in scenario.plants.items()
        if kind.spring_rate or kind.regrowth_time is not None
    }


def _still_fed(scenario: Scenario, alive: set[str]) -> set[str]:
    """`alive`, less the animals whose food chain is broken."""
    foods = alive | {name for name, kind in scenario.plants.items() if kind.spring_rate}
    starving = {
        name
        for name, species in scenario.species.items()
        if name in alive
        and not any(species.eats.get(food) or species.scavenges.get(food) for food in foods)
    }
    return _still_fed(scenario, alive - starving) if starving else alive
