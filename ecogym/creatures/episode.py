"""A body under outside control: its random conditions, what it senses, and how it is driven."""

import math
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from ecogym.anatomy.body import Body
from ecogym.creatures.ground import Conditions, Slab
from ecogym.creatures.land import Land
from ecogym.creatures.motion import FIRST_ANGLE, Floats, Life, jump_heights, placed, skeleton
from ecogym.creatures.motion import turned_back as seen_from
from ecogym.creatures.motors import joint_ranges, servo_speed
from ecogym.creatures.physics import Physics
from ecogym.creatures.senses import sense_names, write_senses
from ecogym.errors import EcogymError
from ecogym.settings import Settings

SLABS = 30
SLAB_FIELD = ((-5.0, -4.0), (20.0, 4.0))  # m; the corners of the ground that they lie on
SLAB_WIDTHS = (0.5, 1.5)  # m


def _in_order(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise EcogymError(f"the lower end comes first, not {bounds}.")
    return bounds


_Factor = Annotated[float, Field(ge=0.01, le=100)]
_Factors = Annotated[tuple[_Factor, _Factor], AfterValidator(_in_order)]


class Randomisation(Settings):
    """How episodes differ. Each range is of a factor, drawn uniformly."""

    friction: _Factors = (0.6, 1.3)
    mass: _Factors = (0.8, 1.2)
    strength: _Factors = (0.8, 1.2)
    slope: float = Field(default=3.0, ge=0, le=30)
    """The steepest ground, in degrees. It rises in any direction."""
    bumps: float = Field(default=0.02, ge=0, le=0.5)
    """The height of the tallest of the slabs that lie about, in metres."""
    hills: float = Field(default=0.0, ge=0, le=45)
    """About the steepest slope of hills, in degrees. They take the place of the slabs."""

    @classmethod
    def off(cls) -> Self:
        return cls(friction=(1, 1), mass=(1, 1), strength=(1, 1), slope=0, bumps=0)

    def draw(self, body: Body, rng: Generator) -> Conditions:
        friction, mass, strength = (
            rng.uniform(*r) for r in (self.friction, self.mass, self.strength)
        )
        rise, bearing = math.tan(math.radians(rng.uniform(0, self.slope))), rng.uniform(0, math.tau)
        (west, south), (east, north) = SLAB_FIELD
        low, high = (west, south, SLAB_WIDTHS[0], 0), (east, north, SLAB_WIDTHS[1], self.bumps)
        slabs = map(Slab._make, rng.uniform(low, high, (SLABS, 4)).tolist())
        clear = tuple(s for s in slabs if s.height and math.hypot(s.x, s.y) > body.length + s.width)
        slope = rise * math.cos(bearing), rise * math.sin(bearing)
        if self.hills:
            return Conditions(friction, mass, strength, slope, land=Land.drawn(self.hills, rng))
        return Conditions(friction, mass, strength, slope, clear)


class Episode:
    """One stretch of a body's motion, from rest. It takes over `physics`."""

    def __init__(self, physics: Physics, body: Body, conditions: Conditions) -> None:
        self.body, self.conditions = body, conditions
        self._physics: Physics | None = physics
        self._kind = type(physics)
        self._bones = skeleton(body)
        self._ranges, self._senses = joint_ranges(body), len(sense_names(body))
        self._middle, self._swing, self._top_speeds = self._ranges
        self._frames: list[Floats] = []
        self._commands: list[Floats] = []
        physics.build(body, conditions)
        self._take_frame()
        self.start, self._first_land = self.centre, self._land

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_physics": None}

    @property
    def physics(self) -> Physics:
        # PyBullet's own snapshots lose the solver's memory of contacts, so a copy replays instead.
        if self._physics is None:
            self._physics = self._kind()
            self._physics.build(self.body, self.conditions)
            for speeds in self._commands:
                self._physics.drive(speeds)
        return self._physics

    def close(self) -> None:
        if self._physics:
            self._physics.close()
        self._physics = None

    @property
    def steps(self) -> int:
        return len(self._commands)

    @property
    def life(self) -> Life:
        return Life(self.body, np.array(self._frames), self.conditions)

    @property
    def _angles(self) -> Floats:
        return self._frames[-1][FIRST_ANGLE : FIRST_ANGLE + len(self._swing)]

    @property
    def _contacts(self) -> Floats:
        return self._frames[-1][FIRST_ANGLE + len(self._swing) : -len(self._swing)]

    @property
    def jump(self) -> float:
        """The whole body's present height above the ground."""
        rise, land = self.centre[2] - self.start[2], (self._land, self._first_land)
        return float(jump_heights(rise, self._lowest, self._contacts > 0, *land))

    def drive(self, action: NDArray[np.float32]) -> float:
        """Aim each joint at an angle, from -1 for its lowest to 1. Gives the work done, in J."""
        before = self._angles
        speeds = servo_speed(self._middle + self._swing * action, before, self._top_speeds)
        self.physics.drive(speeds)
        self._commands.append(speeds)
        self._take_frame()
        torques = self._frames[-1][-len(self._swing) :]
        return float(np.abs(torques * (self._angles - before)).sum())

    def _take_frame(self) -> None:
        self._frames.append(self.physics.frame())
        poses, centres, lowest = placed(self._bones, self._frames[-1][None])
        self.poses, self.centre, self._lowest = poses[0], centres[0], lowest[0]
        self._land = self.conditions.height_at(*self.centre[:2])  # its height under the body

    def in_own_frame(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        """A direction of the world as the root part sees it: ahead, to its left and above it."""
        return seen_from(self._frames[-1][3:7].tolist(), (x, y, z))

    def senses(self, goal: tuple[float, ...]) -> NDArray[np.float32]:
        """The values of `sense_names`, followed by `goal`."""
        frame, out = self._frames[-1], np.empty(self._senses + len(goal), np.float32)
        ground = self.conditions.height_at(*frame[:2]), self.conditions.up
        write_senses(frame, self.physics.speeds(), self._ranges, *ground, np.array(goal), out)
        return out
