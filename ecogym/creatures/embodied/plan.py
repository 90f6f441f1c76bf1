"""A species' DNA as a plan, from which each animal's own genes grow its body.

Every gene is a number about 1. The parts, joints and neurons are always those of the plan, so one
gait fits the whole species.
"""

import contextlib
import itertools
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ecogym.anatomy.body import GrowthError, develop
from ecogym.anatomy.genome import Genome
from ecogym.anatomy.limbs import assemble, dissect, seat_limbs
from ecogym.creatures.brain import Brain, grow_brain
from ecogym.creatures.ground import Conditions
from ecogym.creatures.motion import Floats, skeleton, turned
from ecogym.creatures.motors import joint_ranges
from ecogym.creatures.physics import Member
from ecogym.world.records import Table

EDGES = {"length": "sz", "width": "sx", "height": "sy"}
MOTOR_GENES = ("torque", "speed")
WEIGHT_UNIT = 2.0  # by which a weight moves, for each 1 that its gene does
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_RETREATS = (1.0, 0.5, 0.25, 0.0)  # the shares of its own shape with which a body tries to grow


class Figure:
    """One animal's body."""

    def __init__(self, genome: Genome, conditions: Conditions) -> None:
        self.genome, self.body = genome, develop(genome)
        self.member = Member(self.body, conditions._replace(is_tiled=True))
        self.bones, self.ranges = skeleton(self.body), joint_ranges(self.body)

    @cached_property
    def brain(self) -> Brain:
        return grow_brain(self.genome, self.body)


class Posed(NamedTuple):
    """One body in a world, for drawing."""

    row: int
    figure: Figure
    poses: Floats  # each part's centre and quaternion

    def corners(self) -> Floats:
        """Of each part's box, shape (parts, 8, 3)."""
        offsets = self.figure.bones["half_size"].T[..., None] * _CORNERS.T[:, None]
        spun: Any = turned(self.poses[:, 3:].T[..., None], offsets)  # type: ignore[arg-type]
        corners: Floats = self.poses[:, None, :3] + np.stack(spun, axis=-1)
        return corners


class Plan:
    def __init__(self, genome: Genome, has_brain: bool = False) -> None:
        self.genome = genome = assemble(dissect(genome)) if genome.root.id else genome
        self.body = develop(genome)
        self.mass = self.body.mass
        self.names = [f"part{it.id}_{edge}" for it in genome.parts for edge in EDGES]
        """Of the genes for the body. Those for the brain follow them, and have no names."""
        self.names += [f"part{it.p2}_{gene}" for it in genome.joints for gene in MOTOR_GENES]
        self._waves = [at for at, it in enumerate(genome.neurons) if it.type == "wave"]
        brain = 1 + len(self._waves) + len(genome.connections)
        self.gene_count = len(self.names) + brain * has_brain

    def express(self, genes: Table, scale: float = 1.0) -> Genome:
        """`scale` multiplies every length. Parts that would overlap keep nearer to the plan."""
        genome, values = self.genome, genes[: self.gene_count].tolist()
        edges, named = len(EDGES) * len(genome.parts), len(self.names)
        joints = tuple(
            it._replace(
                hforce=min(it.hforce * torque * scale**3, 1e7), speed=min(it.speed * by, 100)
            )
            for it, (torque, by) in zip(genome.joints, _rows(values[edges:named], 2), strict=True)
        )
        genome = self._with_brain(genome._replace(joints=joints), values[named:])
        for share in _RETREATS:
            factors = [scale * (1 + share * (it - 1)) for it in values[:edges]]
            with contextlib.suppress(GrowthError):
                develop(shaped := _shaped(genome, factors, scale))
                return shaped
        return genome

    def _with_brain(self, genome: Genome, genes: list[float]) -> Genome:
        """One gene sets the tempo of all waves, which keeps a gait together."""
        if not genes:
            return genome
        neurons, (tempo, *shifts) = list(genome.neurons), genes
        for at, shift in zip(self._waves, shifts, strict=False):
            hz, phase = min(neurons[at].hz * tempo, 15), neurons[at].phase + shift - 1
            neurons[at] = neurons[at]._replace(hz=hz, phase=phase)
        connections = (
            it._replace(w=it.w + WEIGHT_UNIT * (gene - 1))
            for it, gene in zip(genome.connections, shifts[len(self._waves) :], strict=True)
        )
        return genome._replace(neurons=tuple(neurons), connections=tuple(connections))


def _rows(values: list[float], width: int) -> list[list[float]]:
    return [values[at : at + width] for at in range(0, len(values), width)]


def _shaped(genome: Genome, factors: list[float], scale: float) -> Genome:
    """Each part keeps its density and its seat. Whole millimetres let parts touch exactly."""
    if all(it == 1 for it in factors):
        return genome
    limbs = dissect(genome._replace(neurons=(), connections=()))
    for part, own in zip(genome.parts, _rows(factors, len(EDGES)), strict=True):
        sizes: dict[str, Any] = {
            edge: min(max(round(getattr(part, edge) * factor, 3), 0.01), 100)
            for edge, factor in zip(EDGES.values(), own, strict=True)
        }
        mass = part.m * float(np.prod(list(sizes.values())) / np.prod(part.size))
        limbs[part.id].part = part._replace(m=min(max(mass, 0.001), 1e6), **sizes)
    seat_limbs(limbs)
    joints = (
        it._replace(jx=it.jx * scale, jy=it.jy * scale, jz=it.jz * scale) for it in genome.joints
    )
    parts = tuple(limbs[it.id].part for it in genome.parts)
    return genome._replace(parts=parts, joints=tuple(joints))
