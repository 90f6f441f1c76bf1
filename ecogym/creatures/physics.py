"""One body on the ground, whichever engine moves it."""

import importlib
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ecogym.anatomy.body import Body
from ecogym.creatures.ground import STANDARD, Conditions
from ecogym.creatures.motion import ROOT_SPEEDS, Floats, frame_width
from ecogym.creatures.motors import DECISIONS_PER_SECOND, servo_speed
from ecogym.errors import EcogymError, MissingExtraError, choose, require_extra

Engine: TypeAlias = Literal["pybullet", "mujoco"]
EXTRAS: dict[Engine, str] = {"pybullet": "creatures", "mujoco": "mujoco"}

STEPS_PER_SECOND = 60
CONTACT_GAP = 0.002  # m; a box nearer the ground than this touches it
AT_REST = 0.01  # m/s and rad/s
LONGEST_SETTLING = 4.0  # s


class BlowUpError(EcogymError):
    """The engine's numbers ran away, and the body's state is lost."""


class Physics(ABC):
    """A private physics world. `build` empties it, so no life is affected by an earlier one."""

    def build(
        self, body: Body, conditions: Conditions = STANDARD, rate: int = STEPS_PER_SECOND
    ) -> None:
        """Make `body`, and let it come to rest unless it is on tiles. `rate` is steps a second."""
        self.body, self.steps = body, range(rate // DECISIONS_PER_SECOND)
        self.load(conditions, rate)
        if not conditions.is_tiled:
            self._settle()

    def _settle(self) -> None:
        """Hold the rest pose until the root has been still for three decisions running."""
        rest = np.array([min(max(0.0, joint.fmin), joint.fmax) for joint in self.body.joints])
        top_speeds = np.array([joint.speed for joint in self.body.joints])
        still = 0
        for _ in range(round(LONGEST_SETTLING * DECISIONS_PER_SECOND)):
            self.drive(servo_speed(rest, self.angles(), top_speeds))
            still = still + 1 if math.hypot(*self.speeds()[:ROOT_SPEEDS]) < AT_REST else 0
            if still == 3:
                return

    def frame(self) -> Floats:
        """The present state, laid out as `motion` describes."""
        frames = np.empty((1, frame_width(self.body)))
        self.write_frame(frames, 0)
        frame: Floats = frames[0]
        return frame

    def speeds(self) -> Floats:
        """The root's velocity and spin, in the world's frame, and then each joint's speed."""
        rows = np.empty((1, ROOT_SPEEDS + len(self.body.joints)))
        self.write_speeds(rows, 0)
        speeds: Floats = rows[0]
        return speeds

    @abstractmethod
    def load(self, conditions: Conditions, rate: int) -> None:
        """Make a world with only the ground and `body`, in its rest pose."""

    @abstractmethod
    def drive(self, speeds: Floats) -> None:
        """Run the motors at `speeds`, as far as their torque allows, until the next decision."""

    @abstractmethod
    def write_frame(self, frames: Floats, tick: int) -> None:
        """Put `frame()` into a row."""

    @abstractmethod
    def write_speeds(self, rows: Floats, at: int) -> None:
        """Put `speeds()` into a row."""

    @abstractmethod
    def angles(self) -> Floats: ...

    @abstractmethod
    def set_state(self, frame: Floats, speeds: Floats) -> None:
        """Give the body this pose and these speeds."""

    @abstractmethod
    def lay_tiles(self, tiles: Floats) -> None:
        """Move each part's floor to a point on its surface and a quaternion."""

    def close(self) -> None:  # noqa: B027
        """Free whatever does not go with the object."""


class Member(NamedTuple):
    """One of a `Crowd`. It is known by its identity."""

    body: Body
    conditions: Conditions  # which are tiled


class Crowd(ABC):
    """Bodies that each stand on their own tiles, and pass through each other."""

    @abstractmethod
    def hold(self, members: Sequence[Member]) -> list[Physics]:
        """Have these and no others. Each then needs its `set_state`."""

    @abstractmethod
    def step(self) -> None:
        """Finish a decision, once each that is to move has had its `drive`."""


def engine_named(name: object) -> Engine:
    return choose("engine", name, EXTRAS)


def installed_engine(name: object) -> Engine:
    engine = engine_named(name)
    try:
        require_extra(EXTRAS[engine], engine)
    except MissingExtraError as error:
        [other] = EXTRAS.keys() - {engine}
        hint = f'\nOr choose the other engine, with --engine {other} or engine="{other}".'
        raise MissingExtraError(f"{error}{hint}") from None
    return engine


def open_physics(engine: Engine) -> Physics:
    physics: Physics = _module(engine).Physics()
    return physics


def open_crowd(engine: Engine) -> Crowd:
    crowd: Crowd = _module(engine).Crowd()
    return crowd


def _module(engine: Engine) -> Any:
    return importlib.import_module(f"{__package__}.engines.{installed_engine(engine)}")
