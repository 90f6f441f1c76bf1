"""One life: a body on level ground, moved by its own brain."""

from __future__ import annotations

import functools
import os
import threading
from struct import Struct

import numpy as np

from ecogym.creatures.body import develop
from ecogym.creatures.brain import grow_brain, think
from ecogym.creatures.dna import BodyLike, load_genome
from ecogym.creatures.genome import Genome
from ecogym.creatures.motion import Life, frame_width
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import STEPS_PER_SECOND, Physics
from ecogym.errors import EcogymError, whole_number
from ecogym.settings import parse_duration

LONGEST_LIFE = 3600  # s
FASTEST_RATE = 3000  # steps a second


def live(body: BodyLike, seconds: float = 10.0, rate: int = STEPS_PER_SECOND) -> Life:
    """Let a creature come to rest on level ground, then run its own brain.

    Args:
        body: A preset's name, a DNA file, DNA text or a `Genome`.
        seconds: How long, from 0.1 to 3,600.
        rate: The physics steps in a second, a multiple of 30. The brain decides 30 times a second
            at any rate.

    Returns:
        Its motion.

    Example:
        >>> from ecogym.creatures import live
        >>> life = live("runner", seconds=3)
        >>> life.distance[-1]
    """
    return run_life(load_genome(body), checked_seconds(seconds), checked_rate(rate))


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


def run_life(genome: Genome, seconds: float, rate: int) -> Life:
    """`live`, for arguments that are known to be sound."""
    body = develop(genome)
    neurons, synapses, motors = grow_brain(genome, body)
    physics = _own_physics(os.getpid(), threading.get_ident())
    physics.build(body, rate=rate)
    frames = np.empty((round(seconds * DECISIONS_PER_SECOND) + 1, frame_width(body)))
    speeds = np.zeros(len(body.joints))
    frames[0] = physics.frame()
    row, memory = Struct(f"{frames.shape[1]}d"), frames.data  # faster than NumPy at taking a list
    for tick in range(len(frames) - 1):
        think(neurons, synapses, motors, frames, tick, speeds)
        physics.drive(speeds.tolist())
        row.pack_into(memory, (tick + 1) * row.size, *physics.frame())
    return Life(body, frames)


@functools.lru_cache(maxsize=16)
def _own_physics(process: int, thread: int) -> Physics:
    """Opening a world costs more than a life does, so each thread keeps one."""
    return Physics()
