"""What a body did: frames from the physics engine, and the poses and measures that follow.

A frame is one row: the root's position and quaternion (x, y, z, w), each joint's angle, each
segment's ground contact (0 or 1), and each motor's torque.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.body import Body, minus
from ecogym.anatomy.genome import Vector
from ecogym.creatures.ground import STANDARD, Conditions
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.jit.decorators import compiled, kernel

FIRST_ANGLE = 7
ROOT_SPEEDS = 6  # of its velocity and spin, with which a row of speeds begins

Floats: TypeAlias = NDArray[np.float64]
Quaternion: TypeAlias = tuple[float, float, float, float]

BONE = np.dtype(
    [
        ("parent", np.int64),
        ("to_pivot", np.float64, 3),  # from the parent's centre
        ("to_centre", np.float64, 3),  # from the pivot
        ("axis", np.float64, 3),
        ("half_size", np.float64, 3),
        ("mass_share", np.float64),
    ]
)


def frame_width(body: Body) -> int:
    return FIRST_ANGLE + 2 * len(body.joints) + len(body.segments)


def skeleton(body: Body) -> NDArray[Any]:
    """The body's geometry as a table for `place_segments`."""
    mass = body.mass
    bones = [
        (
            s.parent,
            minus(s.pivot, body.segments[s.parent].centre),
            minus(s.centre, s.pivot),
            s.axis,
            [edge / 2 for edge in s.size],
            s.part.m / mass,
        )
        for s in body.segments
    ]
    return np.array(bones, BONE)


@compiled
def vector(values: Floats) -> Vector:
    return values[0], values[1], values[2]


@compiled
def orientation(pose: Floats) -> Quaternion:
    return pose[3], pose[4], pose[5], pose[6]


@compiled
def turned(q: Quaternion, v: Vector) -> Vector:
    x, y, z, w = q
    a, b, c = 2 * (y * v[2] - z * v[1]), 2 * (z * v[0] - x * v[2]), 2 * (x * v[1] - y * v[0])
    return v[0] + w * a + y * c - z * b, v[1] + w * b + z * a - x * c, v[2] + w * c + x * b - y * a


@compiled
def turned_back(q: Quaternion, v: Vector) -> Vector:
    """A direction of the world, as the thing with orientation `q` sees it."""
    return turned((q[0], q[1], q[2], -q[3]), v)


@compiled
def hinged(q: Quaternion, axis: Vector, angle: float) -> Quaternion:
    x, y, z, w = q
    sine, d = math.sin(angle / 2), math.cos(angle / 2)
    a, b, c = axis[0] * sine, axis[1] * sine, axis[2] * sine
    return (
        w * a + x * d + y * c - z * b,
        w * b + y * d + z * a - x * c,
        w * c + z * d + x * b - y * a,
        w * d - x * a - y * b - z * c,
    )


@compiled
def pose_segments(bones: NDArray[Any], frame: Floats, poses: Floats) -> None:
    for k in range(7):
        poses[0, k] = frame[k]
    for index in range(1, len(bones)):
        bone, pose = bones[index], poses[index]
        above = poses[bone["parent"]]
        turn = hinged(orientation(above), vector(bone["axis"]), frame[FIRST_ANGLE + index - 1])
        to_pivot = turned(orientation(above), vector(bone["to_pivot"]))
        to_centre = turned(turn, vector(bone["to_centre"]))
        for k in range(3):
            pose[k] = above[k] + to_pivot[k] + to_centre[k]
        for k in range(4):
            pose[3 + k] = turn[k]


@kernel
def place_segments(
    bones: NDArray[Any], frames: Floats, poses: Floats, centres: Floats, lowest: Floats
) -> None:
    """For each frame: every segment's pose, the centre of mass, and the lowest corner's height."""
    for tick in range(len(frames)):
        lowest[tick] = math.inf
        pose_segments(bones, frames[tick], poses[tick])
        for index in range(len(bones)):
            bone, pose = bones[index], poses[tick, index]
            up, bottom = turned_back(orientation(pose), (0.0, 0.0, 1.0)), pose[2]
            for k in range(3):
                bottom -= abs(up[k]) * bone["half_size"][k]
                centres[tick, k] += bone["mass_share"] * pose[k]
            lowest[tick] = min(lowest[tick], bottom)


def placed(bones: NDArray[Any], frames: Floats) -> tuple[Floats, Floats, Floats]:
    count = len(frames)
    results = np.empty((count, len(bones), 7)), np.zeros((count, 3)), np.empty(count)
    place_segments(bones, frames, *results)
    return results


def jump_heights(
    rise: Floats, lowest: Floats, touching: NDArray[np.bool_], land: Floats | float, first: float
) -> Floats:
    """How far off the ground the whole body is, but no more than its centre has risen above it.

    So neither falling, nor rearing up, nor tucking the legs in counts as a jump. `land` is the
    height of the ground under the body, which was `first` at the start.
    """
    heights = np.minimum(lowest - land, rise - (land - first))
    return np.where(touching.any(axis=-1), 0.0, heights.clip(0))


@dataclass(frozen=True)
class Life:
    """A body's motion, 30 frames a second, from the moment that it had come to rest.

    `live` gives one, and so does a creature env's `life`. Arrays have a row for each frame. x is
    forward, y is to the left and z is up, in metres.

    Attributes:
        body: The grown body, with its `mass`, `length`, `segments` and `joints`.
        frames: The physics engine's rows, from which the properties are worked out.
        conditions: The floor's friction, slope, bumps and hills, and the factors for mass and
            strength.
        targets: The point that it was heading for in each frame, as x and y on the floor, if it
            had any.
        reached: How many targets it had reached by each frame, if it had any.
        food: In `CreatureForage-v0`, the x and y of each food, shape (frames, foods, 2).
        water: And of its spring.

    Example:
        >>> from ecogym.creatures import live
        >>> life = live("worm", seconds=2)
        >>> life.seconds, life.centre.shape
        (2.0, (61, 3))
    """

    body: Body
    frames: Floats
    conditions: Conditions = STANDARD
    targets: Floats | None = None
    reached: NDArray[np.int64] | None = None
    food: Floats | None = None
    water: Floats | None = None

    @property
    def seconds(self) -> float:
        """How long it lasted."""
        return (len(self.frames) - 1) / DECISIONS_PER_SECOND

    @cached_property
    def _placed(self) -> tuple[Floats, Floats, Floats]:
        return placed(skeleton(self.body), self.frames)

    @property
    def poses(self) -> Floats:
        """Each segment's centre and quaternion, shape (frames, segments, 7)."""
        return self._placed[0]

    @property
    def centre(self) -> Floats:
        """The centre of mass, from where it started, shape (frames, 3)."""
        return np.asarray(self._placed[1] - self._placed[1][0])

    @property
    def angles(self) -> Floats:
        """Each joint's angle in radians, shape (frames, joints)."""
        return self.frames[:, FIRST_ANGLE : FIRST_ANGLE + len(self.body.joints)]

    @property
    def touching(self) -> NDArray[np.bool_]:
        """Whether each segment is on the ground, shape (frames, segments)."""
        return (
            self.frames[:, FIRST_ANGLE + len(self.body.joints) :][:, : len(self.body.segments)] > 0
        )

    @property
    def distance(self) -> Floats:
        """How far over the ground the centre of mass is from its start."""
        return np.asarray(np.hypot(*self.centre[:, :2].T))

    @property
    def jump(self) -> Floats:
        """How far off the ground the whole body is, but no more than its centre has risen."""
        _, centres, lowest = self._placed
        land = np.zeros(len(lowest))
        if self.conditions.land:
            land[:] = [self.conditions.height_at(x, y) for x, y, _ in centres.tolist()]
        return jump_heights(self.centre[:, 2], lowest, self.touching, land, land[0])

    @property
    def work(self) -> float:
        """The joules that the motors spent. Braking costs as much as driving."""
        torques = self.frames[1:, self.frames.shape[1] - len(self.body.joints) :]
        return float(np.abs(torques * np.diff(self.angles, axis=0)).sum())
