"""One body on the ground, in PyBullet. No other module imports the engine."""

import functools
import math
import os
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecogym.creatures.body import Body
from ecogym.creatures.genome import Vector
from ecogym.creatures.motors import DECISIONS_PER_SECOND, servo_speed
from ecogym.creatures.urdf import urdf_text
from ecogym.errors import EcogymError, require_extra

GRAVITY = 9.81  # m/s²
STEPS_PER_SECOND = 60
SOLVER_ITERATIONS = 20  # at 10, a joint in a chain can be forced well past its stop
CONTACT_GAP = 0.002  # m; a box nearer the ground than this touches it
AT_REST = 0.01  # m/s and rad/s
LONGEST_SETTLING = 4.0  # s
_ANY_BODY, _ANY_LINK = -1, -2
_OTHER_BODY, _OWN_LINK, _GAP, _FORCE = 2, 3, 8, 9  # fields of a contact point


class Slab(NamedTuple):
    """A low step that lies on the floor."""

    x: float
    y: float
    width: float
    height: float


class Conditions(NamedTuple):
    """How a world differs from the standard one. The first three are factors."""

    friction: float = 1.0
    mass: float = 1.0
    strength: float = 1.0
    slope: tuple[float, float] = (0.0, 0.0)  # the floor's rise per metre along x and along y
    slabs: tuple[Slab, ...] = ()

    @property
    def up(self) -> Vector:
        """The direction against gravity. On a slope, the floor stays at z = 0 and this leans."""
        length = math.hypot(*self.slope, 1)
        return self.slope[0] / length, self.slope[1] / length, 1 / length


STANDARD = Conditions()


@functools.cache
def engine() -> Any:
    """The pybullet module, imported without the banner that it prints."""
    require_extra("creatures", "pybullet")
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        import pybullet
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
    return pybullet


class Physics:
    """A private physics world. `build` empties it, so no life is affected by an earlier one."""

    def __init__(self) -> None:
        self.bullet = engine()
        self.client = self.bullet.connect(self.bullet.DIRECT)
        if self.client < 0:
            raise EcogymError("PyBullet has no room for another world. Close some environments.")
        self.close = weakref.finalize(self, self.bullet.disconnect, self.client)

    def build(
        self, body: Body, conditions: Conditions = STANDARD, rate: int = STEPS_PER_SECOND
    ) -> None:
        """Put `body` on the floor and let it come to rest. `rate` is in steps a second."""
        bullet, here = self.bullet, {"physicsClientId": self.client}
        bullet.resetSimulation(**here)
        bullet.setGravity(*(-GRAVITY * part for part in conditions.up), **here)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=1 / rate,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
            **here,
        )
        self._lay_ground(conditions)
        self.creature = self._assemble(body, conditions)
        self.steps = range(rate // DECISIONS_PER_SECOND)
        self.joints = list(range(len(body.joints)))
        self.torques = [joint.hforce * conditions.strength for joint in body.joints]
        self._untouched = [0.0] * len(body.segments)
        self._settle(body)

    def _lay_ground(self, conditions: Conditions) -> None:
        bullet, here = self.bullet, {"physicsClientId": self.client}
        pieces = [(bullet.createCollisionShape(bullet.GEOM_PLANE, **here), (0.0, 0.0, 0.0))]
        for x, y, width, height in conditions.slabs:
            # Slabs reach well below the floor, so that nothing is pushed out underneath.
            half = (width / 2, width / 2, 0.5)
            box = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=half, **here)
            pieces.append((box, (x, y, height - 0.5)))
        for shape, place in pieces:
            piece = bullet.createMultiBody(0, shape, -1, place, useMaximalCoordinates=True, **here)
            bullet.changeDynamics(piece, -1, lateralFriction=conditions.friction, **here)

    def _assemble(self, body: Body, conditions: Conditions) -> Any:
        # PyBullet gives hard stops only to joints that it has read from a file.
        bullet, here = self.bullet, {"physicsClientId": self.client}
        flags = (
            bullet.URDF_USE_SELF_COLLISION  # except between a part and its parent
            | bullet.URDF_USE_INERTIA_FROM_FILE
            | bullet.URDF_IGNORE_VISUAL_SHAPES
        )
        try:
            with tempfile.TemporaryDirectory(prefix="ecogym-") as folder:
                path = Path(folder) / "creature.urdf"
                path.write_text(urdf_text(body, conditions.mass, visible=False), encoding="utf-8")
                creature = bullet.loadURDF(
                    str(path), (0, 0, -body.bounds[2][0]), flags=flags, **here
                )
        except OSError as error:
            raise EcogymError(f"Cannot write a temporary file: {error.strerror}.") from error
        bullet.changeDynamics(creature, -1, linearDamping=0, **here)
        return creature

    def _settle(self, body: Body) -> None:
        """Hold the rest pose until the root has been still for three decisions running."""
        rest = np.array([min(max(0.0, joint.fmin), joint.fmax) for joint in body.joints])
        top_speeds = np.array([joint.speed for joint in body.joints])
        still = 0
        for _ in range(round(LONGEST_SETTLING * DECISIONS_PER_SECOND)):
            states = self.bullet.getJointStates(self.creature, self.joints, self.client) or ()
            angles = np.array([state[0] for state in states])
            self.drive(servo_speed(rest, angles, top_speeds).tolist())
            linear, angular = self.bullet.getBaseVelocity(self.creature, self.client)
            still = still + 1 if math.hypot(*linear, *angular) < AT_REST else 0
            if still == 3:
                return

    def drive(self, speeds: Sequence[float]) -> None:
        """Run the motors at `speeds`, as far as their torque allows, until the next decision."""
        bullet, client = self.bullet, self.client
        if speeds:
            bullet.setJointMotorControlArray(
                self.creature,
                self.joints,
                bullet.VELOCITY_CONTROL,
                targetVelocities=speeds,
                forces=self.torques,
                physicsClientId=client,
            )
        for _ in self.steps:
            bullet.stepSimulation(client)

    def frame(self) -> list[float]:
        """The present state, laid out as `motion` describes."""
        bullet, creature, client = self.bullet, self.creature, self.client
        position, turn = bullet.getBasePositionAndOrientation(creature, client)
        touching = self._untouched.copy()
        # This runs for every decision, and keyword arguments would cost as much as the call.
        for point in bullet.getContactPoints(creature, _ANY_BODY, _ANY_LINK, _ANY_LINK, client):
            if point[_OTHER_BODY] != creature and (point[_FORCE] or point[_GAP] < CONTACT_GAP):
                touching[point[_OWN_LINK] + 1] = 1.0
        angles, torques = [], []
        for angle, _, _, torque in bullet.getJointStates(creature, self.joints, client) or ():
            angles.append(angle)
            torques.append(torque)
        return [*position, *turn, *angles, *touching, *torques]

    def velocities(self) -> tuple[Vector, Vector, list[float]]:
        """The root's velocity and spin in the world's frame, and each joint's speed."""
        linear, angular = self.bullet.getBaseVelocity(self.creature, self.client)
        states = self.bullet.getJointStates(self.creature, self.joints, self.client) or ()
        return linear, angular, [state[1] for state in states]
