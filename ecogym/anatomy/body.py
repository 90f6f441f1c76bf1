"""From genes to a body: mirrored limbs and repeated segments are grown in full.

A body is in the physics engine's frame, with x forward, y to the left and z up.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ecogym.anatomy.genome import MAX_PARTS, Genome, Joint, Part, Vector
from ecogym.errors import EcogymError

TOUCHING = 1e-6  # m; boxes that share no more than this do not overlap


class Segment(NamedTuple):
    """One box of a grown body, at rest."""

    part: Part
    parent: int  # index in the body; -1 for the root
    centre: Vector
    size: Vector
    pivot: Vector
    axis: Vector
    copies: dict[tuple[int, str], int]  # which copy this is, at each joint that made several

    @property
    def name(self) -> str:
        """Such as `part2_r0_m1`: part 2, on the first repeat, in the mirror image."""
        marks = (f"_{how[0]}{number}" for (_, how), number in self.copies.items())
        return f"part{self.part.id}{''.join(marks)}"


class Body(NamedTuple):
    """Segments, the root first and each followed by all that hangs from it."""

    segments: Sequence[Segment]
    joints: Sequence[Joint]  # joint k moves segment k + 1

    @property
    def mass(self) -> float:
        return sum(segment.part.m for segment in self.segments)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """The lowest and highest coordinate on each axis."""
        return [
            (
                min(s.centre[k] - s.size[k] / 2 for s in self.segments),
                max(s.centre[k] + s.size[k] / 2 for s in self.segments),
            )
            for k in range(3)
        ]

    @property
    def length(self) -> float:
        """The diagonal of the box around the body at rest: no measure across it is longer."""
        return math.hypot(*(high - low for low, high in self.bounds))


class GrowthError(EcogymError):
    """A body cannot be grown, for which `field` of `gene` is the likeliest cause."""

    def __init__(self, message: str, gene: Part | Joint, field: str) -> None:
        super().__init__(message)
        self.gene, self.field = gene, field


def facing(parent: Part, child: Part) -> tuple[int, int, float]:
    """The face of `parent` that `child` lies off, as a DNA axis and a sign, and the gap."""
    offset = minus(child.centre, parent.centre)
    gaps = [abs(d) - (a + b) / 2 for d, a, b in zip(offset, parent.size, child.size, strict=True)]
    axis = gaps.index(max(gaps))
    return axis, 1 if offset[axis] >= 0 else -1, gaps[axis]


def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def develop(genome: Genome, max_parts: int = MAX_PARTS) -> Body:
    """Grow the body, or refuse one that has too many parts or one part inside another."""
    growth = _Growth(genome, max_parts)
    root = genome.root
    origin = (0.0, 0.0, 0.0)
    growth.segments.append(Segment(root, -1, origin, _upright(root.size), origin, origin, {}))
    for joint in growth.joints_of[root.id]:
        growth.add_limb(joint, 0, 1)
    for a, b in itertools.combinations(growth.segments, 2):
        if all(
            abs(a.centre[k] - b.centre[k]) < (a.size[k] + b.size[k]) / 2 - TOUCHING
            for k in range(3)
        ):
            if a.part is b.part:
                joint = next(j for j in growth.joints if _tells_apart(j, a, b))
                field = "mirror" if joint.mirror else "repeat"
                raise GrowthError(f"two copies of part {a.part.id} overlap.", joint, field)
            problem = f"parts {a.part.id} and {b.part.id} overlap. Change x, y, z or a size."
            raise GrowthError(problem, b.part, "x")
    return Body(growth.segments, growth.joints)


def _tells_apart(joint: Joint, a: Segment, b: Segment) -> bool:
    return any(id == joint.id and b.copies[id, how] != n for (id, how), n in a.copies.items())


class _Growth:
    def __init__(self, genome: Genome, max_parts: int) -> None:
        self.parts = {part.id: part for part in genome.parts}
        self.joints_of = {id: [j for j in genome.joints if j.p1 == id] for id in self.parts}
        self.max_parts = max_parts
        self.segments: list[Segment] = []
        self.joints: list[Joint] = []

    def add_limb(self, joint: Joint, parent: int, side: int) -> None:
        """Grow all that hangs from `joint`. `side` is -1 within a mirror image."""
        offset = minus(self.parts[joint.p2].centre, self.parts[joint.p1].centre)
        for image in range(1 + joint.mirror):
            copies = self.segments[parent].copies
            if joint.mirror:
                copies = copies | {(joint.id, "mirror"): image}
            self._add_chain(joint, parent, -side if image else side, offset, copies, 0)

    def _add_chain(
        self,
        joint: Joint,
        parent: int,
        side: int,
        offset: Vector,
        copies: dict[tuple[int, str], int],
        link: int,
    ) -> None:
        if len(self.segments) >= self.max_parts:
            problem = f"the body grows more parts than the limit of {self.max_parts}."
            raise GrowthError(problem, max([*self.joints, joint], key=lambda j: j.repeat), "repeat")
        part = self.parts[joint.p2]
        axis, sign, gap = facing(self.parts[joint.p1], part)
        if joint.repeat > 1:
            copies = copies | {(joint.id, "repeat"): link}
        above, size = self.segments[parent], _upright(part.size)
        centre = minus(above.centre, _upright(offset, side, -1))
        pivot = minus(
            _between(above, centre, size), _upright((joint.jx, joint.jy, joint.jz), side, -1)
        )
        index = len(self.segments)
        hinge = _hinge_axis(joint, axis, side)
        self.segments.append(Segment(part, parent, centre, size, pivot, hinge, copies))
        self.joints.append(joint)
        last = link == joint.repeat - 1
        for limb in self.joints_of[part.id]:
            # What grows from the far end belongs at the tip of the chain.
            if last or facing(part, self.parts[limb.p2])[:2] != (axis, sign):
                self.add_limb(limb, index, side)
        if not last:
            x, y, z = (sign * (part.size[k] + gap) * (k == axis) for k in range(3))
            self._add_chain(joint, index, side, (x, y, z), copies, link + 1)


def _upright(vector: Vector, side: int = 1, scale: float = 1) -> Vector:
    """A DNA vector in the body's frame, mirrored if `side` is -1."""
    return scale * vector[2], scale * side * vector[0], scale * vector[1]


def _between(parent: Segment, centre: Vector, size: Vector) -> Vector:
    """The middle of the gap between two boxes."""
    x, y, z = (
        (max(a - s / 2, b - t / 2) + min(a + s / 2, b + t / 2)) / 2
        for a, s, b, t in zip(parent.centre, parent.size, centre, size, strict=True)
    )
    return x, y, z


def _hinge_axis(joint: Joint, outward: int, side: int) -> Vector:
    axis = (joint.rx, joint.ry, joint.rz)
    if math.hypot(*axis) < 1e-9:
        axis = (0.0, 0.0, 1.0) if outward == 0 else (1.0, 0.0, 0.0)
    # A mirror reverses the sense of a turn, so that equal angles give mirrored poses.
    return _upright(axis, side, side / math.hypot(*axis))
