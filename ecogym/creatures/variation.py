"""Offspring. Whatever the parents, the result is a body that can be built."""

import itertools
from collections.abc import Iterable

from numpy.random import Generator

from ecogym.anatomy.body import GrowthError, develop
from ecogym.anatomy.genome import MAX_CONNECTIONS, MAX_NEURONS, Genome
from ecogym.anatomy.limbs import Limb, Limbs, assemble, attached, dissect, seat_limbs
from ecogym.creatures.mutation import (
    BODY_MUTATIONS,
    BRAIN_MUTATIONS,
    TARGET_MUTATIONS,
    BodyLimits,
    Mutation,
    add_limb,
    cap_torques,
    pick,
    wire,
)
from ecogym.errors import EcogymError
from ecogym.evolution.crossover import Crossover, from_second_parent

ATTEMPTS = 20
GENES_A_LIMB = 3  # its box, its joint and its neurons


def _wheel(weights: dict[Mutation, int]) -> list[Mutation]:
    return [mutation for mutation, weight in weights.items() for _ in range(weight)]


_BRAIN_WHEEL = _wheel(BRAIN_MUTATIONS)
_WHOLE_WHEEL = _wheel(BODY_MUTATIONS | BRAIN_MUTATIONS)
_TARGET_WHEEL = _wheel(TARGET_MUTATIONS)


def mutate(
    genome: Genome, count: int, limits: BodyLimits | None, rng: Generator, has_targets: bool = False
) -> Genome:
    """`genome` after `count` random changes. Without `limits` the body is frozen."""
    wheel = (_WHOLE_WHEEL if limits else _BRAIN_WHEEL) + _TARGET_WHEEL * has_targets
    for _ in range(ATTEMPTS if count else 0):
        if child := _changed(genome, [pick(wheel, rng) for _ in range(count)], limits, rng):
            return child
    return genome


def cross(
    mother: Genome, father: Genome, method: Crossover, limits: BodyLimits | None, rng: Generator
) -> Genome:
    """A child of both, with limbs matched by id. If no mixture can be built, the mother."""
    if mother == father:
        return mother
    parents = dissect(mother), dissect(father)
    ids = sorted({*parents[0], *parents[1]})
    for _ in range(ATTEMPTS):
        sides = from_second_parent(GENES_A_LIMB * len(ids), method, rng).reshape(len(ids), -1)
        limbs = {}
        for id, chosen in zip(ids, sides.tolist(), strict=True):
            box, hinge, nerves = (parents[side].get(id) for side in chosen)
            if box:
                hinge, nerves = hinge or box, nerves or box
                limbs[id] = Limb(box.part, hinge.joint, hinge.seat, nerves.cells)
        if child := _finished(limbs, limits):
            return child
    return mother


def founder(
    seed: Genome, count: int, limits: BodyLimits | None, rng: Generator, has_targets: bool = False
) -> Genome:
    """A mutant of `seed` with every joint wired, and with limbs added if it has too few."""
    limbs = dissect(seed)
    for id, limb in limbs.items():
        if limb.joint and not any(cell.neuron.c == "output" for cell in limb.cells.values()):
            wire(limbs, id, rng)
    genome = assemble(limbs)
    if limits:
        growing = limits.changed(min_parts=1)
        for attempt in itertools.count():
            if len(develop(genome).segments) >= limits.min_parts:
                break
            if attempt > ATTEMPTS * limits.min_parts:
                raise EcogymError(f"Cannot grow this body to {limits.min_parts} parts.")
            genome = _changed(genome, [add_limb], growing, rng) or genome
    return mutate(genome, count, limits, rng, has_targets)


def _changed(
    genome: Genome, mutations: Iterable[Mutation], limits: BodyLimits | None, rng: Generator
) -> Genome | None:
    limbs = dissect(genome)
    for mutation in mutations:
        mutation(limbs, limits or BodyLimits(), rng)
    return _finished(limbs, limits)


def _finished(limbs: Limbs, limits: BodyLimits | None) -> Genome | None:
    """The genome of `limbs`, if it keeps to the limits and no part is inside another."""
    limbs = attached(limbs)
    if limits:
        seat_limbs(limbs)
        cap_torques(limbs, limits)
    genome = assemble(limbs)
    if len(genome.neurons) > MAX_NEURONS or len(genome.connections) > MAX_CONNECTIONS:
        return None
    if limits is None:
        return genome
    try:
        body = develop(genome, limits.max_parts)
    except GrowthError:
        return None
    return genome if len(body.segments) >= limits.min_parts else None
