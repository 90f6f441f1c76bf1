"""The scripted animals that a task's agents meet."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import RUN, WALK, Script, Seen, first_of, metres
from ecogym.sensors import Rays, Targets
from ecogym.world.records import Table

_RAYS = 6  # all round
_ANGLES = ((0.5 - (np.arange(_RAYS) + 0.5) / _RAYS) * 2 * np.pi)[:, None]
_ROOM = 14.0  # m of open ground that a fleeing animal wants before it


class Quarry(Script):
    """Prey that flees towards open ground, and so does not corner itself. It must see all round."""

    senses = (Targets(1), Rays(_RAYS, ["obstacle", "water"]))
    knobs: ClassVar = {}

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        threat = seen.threat
        room = np.minimum(metres(seen.block("ray_0_distance", _RAYS, 3)[0]) / _ROOM, 1)
        away = -np.cos(_ANGLES - threat.angle)
        merit = 2.5 * room + away + 0.3 * np.cos(_ANGLES)
        way = (np.exp(4 * merit) * np.exp(1j * _ANGLES)).sum(axis=0)
        return first_of(
            (~threat.seen, self.go("wander", WALK)),
            (np.where(away > 0.4, room, 1).min(axis=0) == 1, self.go("flee", RUN)),
            otherwise=self.head(np.angle(way), RUN),
        )
