"""One body on the ground, whichever engine moves it."""

import importlib
import math
from abc import ABC, abstractmethod
from typing import Literal, TypeAlias

import numpy as np

from ecogym.creatures.body import Body
from ecogym.creatures.genome import Vector
from ecogym.creatures.ground import STANDARD, Conditions
from ecogym.creatures.motion import Floats, frame_width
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
        """Put `body` on the floor and let it come to rest. `rate` is in steps a second."""
        self.body, self.steps = body, range(rate // DECISIONS_PER_SECOND)
        self.load(conditions, rate)
        self._settle()

    def _settle(self) -> None:
        """Hold the rest pose until the root has been still for three decisions running."""
        rest = np.array([min(max(0.0, joint.fmin), joint.fmax) for joint in self.body.joints])
        top_speeds = np.array([joint.speed for joint in self.body.joints])
        still = 0
        for _ in range(round(LONGEST_SETTLING * DECISIONS_PER_SECOND)):
            self.drive(servo_speed(rest, self.angles(), top_speeds))
            velocity, spin = self.root_motion()
            still = still + 1 if math.hypot(*velocity, *spin) < AT_REST else 0
            if still == 3:
                return

    def frame(self) -> Floats:
        """The present state, laid out as `motion` describes."""
        frames = np.empty((1, frame_width(self.body)))
        self.write_frame(frames, 0)
        frame: Floats = frames[0]
        return frame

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
    def angles(self) -> Floats: ...

    @abstractmethod
    def joint_speeds(self) -> list[float]: ...

    @abstractmethod
    def root_motion(self) -> tuple[Vector, Vector]:
        """The root's velocity and spin, in the world's frame."""

    def close(self) -> None:  # noqa: B027
        """Free whatever does not go with the object."""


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
    module = importlib.import_module(f"{__package__}.engines.{installed_engine(engine)}")
    physics: Physics = module.Physics()
    return physics
