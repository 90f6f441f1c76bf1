"""From a body that moves to a species that a scenario can hold."""

from __future__ import annotations

from typing import NamedTuple

from ecogym.creatures.motion import Life
from ecogym.errors import EcogymError
from ecogym.scenario.basics import max_speed
from ecogym.scenario.species import Species

UNIT_MASS = 2.0  # kg; an animal of size 1, a rabbit
USUAL_TRANSPORT_COST = 10.0  # J per kg per m; what a species' own `moving_cost` stands for
SPEED_RANGE = (0.5, 2.0)  # how far its descendants' top speed may evolve, as factors


class Measurements(NamedTuple):
    speed: float  # m/s
    length: float  # m
    mass: float  # kg
    joules_per_metre: float  # of the motors' work

    @property
    def size(self) -> float:
        """On the ecosystem's scale, where a rabbit is 1."""
        return float((self.mass / UNIT_MASS) ** (1 / 3))


def measure(life: Life) -> Measurements:
    """Work out how a creature travels, judged by where its life ended.

    Args:
        life: From `live`, or a creature env's `life`.

    Returns:
        Its `speed` in m/s, `length` in m, `mass` in kg, and the motors' `joules_per_metre`.

    Raises:
        EcogymError: It covered no more than its own length.

    Example:
        >>> from ecogym.creatures import live, measure
        >>> measure(live("runner", seconds=5)).speed
    """
    metres = float(life.distance[-1])
    if metres <= life.body.length:
        raise EcogymError(
            f"This creature covered {metres:.2f} m, no more than its own length, so it has no "
            "speed to measure. Evolve or train it to run, or give it a longer life."
        )
    return Measurements(metres / life.seconds, life.body.length, life.body.mass, life.work / metres)


def as_species(life: Life, like: Species, **changes: object) -> Species:
    """Make a species with a creature's size, speed and cost of moving.

    Args:
        life: From `live`, or a creature env's `life`.
        like: The species whose diet, senses and breeding it takes. Its stores are in proportion to
            size.
        **changes: Further settings, such as `count=200`.

    Returns:
        A species for a scenario's `species`.

    Example:
        >>> from ecogym.creatures import as_species, live
        >>> glade = ecogym.Scenario.load("glade")
        >>> runner = as_species(live("runner", 5), like=glade.species["rabbit"], count=20)
        >>> ecogym.Simulation(glade.changed(species={"runner": runner})).populations()["runner"]
        20
    """
    if not isinstance(like, Species):
        raise EcogymError('`like` must be a species, such as scenario.species["rabbit"].')
    found = measure(life)
    size, genes = found.size, like.genes
    slowest, fastest = (_acceleration(found.speed * factor, size) for factor in SPEED_RANGE)
    acceleration = _acceleration(found.speed, size)
    # Speed is a small difference of large terms, so the gene must vary less than speed should.
    damping = 1 - _acceleration(0, size) / acceleration
    new_genes = {
        "size": {"mean": size, "low": size, "high": size},
        "acceleration": {
            "mean": acceleration,
            "low": slowest,
            "high": fastest,
            "deviation": genes.acceleration.deviation * damping,
            "mutation": genes.acceleration.mutation * damping,
        },
    }
    for name in ("max_energy", "max_hydration"):
        store, factor = getattr(genes, name), size / genes.size.mean
        low, high = store.bounds
        new_genes[name] = {"mean": store.mean * factor, "low": low * factor, "high": high * factor}
    thrift = found.joules_per_metre / found.mass / USUAL_TRANSPORT_COST
    # It has one gait, so it does not amble.
    species = like.changed(genes=new_genes, moving_cost=like.moving_cost * thrift, pace=1.0)
    return species.changed(**changes)


def _acceleration(speed: float, size: float) -> float:
    """The gene that gives an animal of `size` this top speed, which is linear in it."""
    at_rest = max_speed(0, size)
    return (speed - at_rest) / (max_speed(1, size) - at_rest)
