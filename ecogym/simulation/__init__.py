"""One large world, its deciders and its statistics."""

from ecogym.simulation.simulation import Simulation

__all__ = ["Simulation"]
