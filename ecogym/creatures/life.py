"""One life: a body on level ground, moved by its own brain."""

from __future__ import annotations

import functools
import os
import threading

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.anatomy.body import Body, develop
from ecogym.anatomy.dna import BodyLike, load_genome
from ecogym.anatomy.genome import Genome
from ecogym.creatures.brain import grow_brain, think
from ecogym.creatures.motion import FIRST_ANGLE, Floats, Life, frame_width
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import STEPS_PER_SECOND, Engine, Physics, engine_named, open_physics
from ecogym.creatures.targets import checked_course, look
from ecogym.errors import EcogymError, whole_number
from ecogym.settings import parse_duration

LONGEST_LIFE = 3600  # s
FASTEST_RATE = 3000  # steps a second


def live(
    body: BodyLike,
    seconds: float = 10.0,
    rate: int = STEPS_PER_SECOND,
    *,
    engine: str = "pybullet",
    targets: ArrayLike | None = None,
) -> Life:
    """Let a creature come to rest on level ground, then run its own brain.

    Args:
        body: A preset's name, a DNA file, DNA text or a `Genome`.
        seconds: How long, from 0.1 to 3,600.
        rate: The physics steps in a second, a multiple of 30. The brain decides 30 times a second
            at any rate.
        engine: `"pybullet"` or `"mujoco"`.
        targets: Points on the floor, as metres forward and to the left. The brain senses one at a
            time, and the next once the root part has come within 0.5 m.

    Returns:
        Its motion.

    Raises:
        EcogymError: The physics blew up, as it can under MuJoCo with an extreme body.

    Example:
        >>> from ecogym.creatures import live
        >>> life = live("runner", seconds=3)
        >>> life.distance[-1]
    """
    length, course = checked_seconds(seconds), None if targets is None else checked_course(targets)
    return run_life(load_genome(body), length, checked_rate(rate), engine_named(engine), course)


def checked_seconds(value: object) -> float:
    seconds = parse_duration(value)
    if not 0.1 <= seconds <= LONGEST_LIFE:
        raise EcogymError(f"A life lasts from 0.1 to {LONGEST_LIFE:,} seconds, not {seconds:g}.")
    return seconds


def checked_rate(value: object) -> int:
    rate = whole_number("The physics rate", value, DECISIONS_PER_SECOND, FASTEST_RATE)
    if rate % DECISIONS_PER_SECOND:
        raise EcogymError(f"The physics rate must be a multiple of 30, not {rate}.")
    return rate


def run_life(
    genome: Genome, seconds: float, rate: int, engine: Engine, course: Floats | None = None
) -> Life:
    """`live`, for arguments that are known to be sound."""
    body = develop(genome)
    neurons, synapses, motors = grow_brain(genome, body)
    physics = _own_physics(engine, os.getpid(), threading.get_ident())
    physics.build(body, rate=rate)
    frames = np.empty((round(seconds * DECISIONS_PER_SECOND) + 1, frame_width(body)))
    speeds = np.zeros(len(body.joints))
    reached = np.zeros(len(frames), np.int64)
    for tick in range(len(frames)):
        if tick:
            think(neurons, synapses, motors, frames, tick - 1, speeds)
            physics.drive(speeds)
        physics.write_frame(frames, tick)
        if course is not None:
            look(course, frames, tick, reached, neurons)
    return _life(body, frames, course, reached)


def motionless_life(genome: Genome, seconds: float, course: Floats | None) -> Life:
    body = develop(genome)
    frames = np.zeros((round(seconds * DECISIONS_PER_SECOND) + 1, frame_width(body)))
    frames[:, :FIRST_ANGLE] = 0, 0, -body.bounds[2][0], 0, 0, 0, 1
    frames[:, FIRST_ANGLE + len(body.joints)] = 1  # the root touches the ground
    return _life(body, frames, course, np.zeros(len(frames), np.int64))


def _life(body: Body, frames: Floats, course: Floats | None, reached: NDArray[np.int64]) -> Life:
    if course is None:
        return Life(body, frames)
    return Life(body, frames, targets=course[reached.clip(max=len(course) - 1)], reached=reached)


@functools.lru_cache(maxsize=16)
def _own_physics(engine: Engine, process: int, thread: int) -> Physics:
    """Opening a world costs more than a life does, so each thread keeps one."""
    return open_physics(engine)
