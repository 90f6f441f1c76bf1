"""What a trained policy senses of its body."""

import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.body import Body
from ecogym.anatomy.genome import Vector
from ecogym.creatures.motion import (
    FIRST_ANGLE,
    ROOT_SPEEDS,
    Floats,
    orientation,
    turned_back,
    vector,
)
from ecogym.deciders.layout import Layout
from ecogym.jit.decorators import compiled, kernel

SENSE_LIMIT = 10.0
SPIN_UNIT = 5.0  # rad/s that are sensed as 1
GOAL = ("goal_x", "goal_y", "goal_z", "goal_distance")


def sense_names(body: Body) -> tuple[str, ...]:
    limbs = [segment.name for segment in body.segments[1:]]
    return (
        "height",
        *(f"{name}_{axis}" for name in ("up", "velocity", "spin") for axis in "xyz"),
        *(f"{limb}_angle" for limb in limbs),
        *(f"{limb}_speed" for limb in limbs),
        *(f"{segment.name}_contact" for segment in body.segments),
    )


def body_layout(body: Body, task: str = "reach", own: tuple[str, ...] = GOAL) -> Layout:
    """Of a task that adds its `own` observations. By default that of a gait."""
    limbs = tuple(segment.name for segment in body.segments[1:])
    return Layout(f"creature-{task}", (*sense_names(body), *own), limbs, discrete=False)


@compiled
def feel(
    frame: Floats, speeds: Floats, ranges: Floats, land: float, up: Vector, out: NDArray[np.float32]
) -> int:
    """Write the values of `sense_names`, given the land's height. Gives how many they are."""
    turn, joints = orientation(frame), len(ranges[0])
    out[0] = frame[2] - land
    upwards, velocity = turned_back(turn, up), turned_back(turn, vector(speeds))
    spin = turned_back(turn, vector(speeds[3:]))
    for k in range(3):
        out[1 + k], out[4 + k], out[7 + k] = upwards[k], velocity[k], spin[k] / SPIN_UNIT
    for k in range(joints):
        out[10 + k] = (frame[FIRST_ANGLE + k] - ranges[0, k]) / max(ranges[1, k], 1e-6)
        out[10 + joints + k] = speeds[ROOT_SPEEDS + k] / SPIN_UNIT
    for k in range(joints + 1):
        out[10 + 2 * joints + k] = frame[FIRST_ANGLE + joints + k]
    return 11 + 3 * joints


@compiled
def limit(senses: NDArray[np.float32]) -> None:
    for k in range(len(senses)):
        senses[k] = min(max(senses[k], -SENSE_LIMIT), SENSE_LIMIT)


@kernel
def write_senses(
    frame: Floats,
    speeds: Floats,
    ranges: Floats,
    land: float,
    up: Vector,
    goal: Floats,
    out: NDArray[np.float32],
) -> None:
    at = feel(frame, speeds, ranges, land, up, out)
    for k in range(len(goal)):
        out[at + k] = goal[k]
    limit(out)
