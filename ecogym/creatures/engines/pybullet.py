"""PyBullet."""

import functools
import os
import tempfile
import weakref
from pathlib import Path
from struct import Struct
from typing import Any

import numpy as np

from ecogym.creatures import physics
from ecogym.creatures.body import Body
from ecogym.creatures.genome import Vector
from ecogym.creatures.ground import GRAVITY, Conditions
from ecogym.creatures.motion import Floats, frame_width
from ecogym.creatures.physics import CONTACT_GAP
from ecogym.creatures.urdf import urdf_text
from ecogym.errors import EcogymError

SOLVER_ITERATIONS = 20  # at 10, a joint in a chain can be forced well past its stop
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_QUARTER_TURN = (0.0, 0.0, 0.5**0.5, 0.5**0.5)  # so that a heightfield is cut as `Land` is
_ANY_BODY, _ANY_LINK = -1, -2
_OTHER_BODY, _OWN_LINK, _GAP, _FORCE = 2, 3, 8, 9  # fields of a contact point


@functools.cache
def _library() -> Any:
    """The pybullet module, imported without the banner that it prints."""
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        import pybullet
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
    return pybullet


class Physics(physics.Physics):
    def __init__(self) -> None:
        self.bullet = _library()
        self.client = self.bullet.connect(self.bullet.DIRECT)
        if self.client < 0:
            raise EcogymError("PyBullet has no room for another world. Close some environments.")
        self._disconnect = weakref.finalize(self, self.bullet.disconnect, self.client)

    def close(self) -> None:
        self._disconnect()

    def load(self, conditions: Conditions, rate: int) -> None:
        bullet, body, here = self.bullet, self.body, {"physicsClientId": self.client}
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
        self.joints = list(range(len(body.joints)))
        self.torques = [joint.hforce * conditions.strength for joint in body.joints]
        self._untouched = [0.0] * len(body.segments)
        self._row = Struct(f"{frame_width(body)}d")  # faster than NumPy at taking a list

    def _lay_ground(self, conditions: Conditions) -> None:
        bullet, here = self.bullet, {"physicsClientId": self.client}
        pieces = [
            (bullet.createCollisionShape(bullet.GEOM_PLANE, **here), (0.0, 0.0, 0.0), _UNTURNED)
        ]
        for centre, half in (slab.box for slab in conditions.slabs):
            box = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=half, **here)
            pieces.append((box, centre, _UNTURNED))
        if conditions.land:
            heights = conditions.land.heights
            shape = bullet.createCollisionShape(
                bullet.GEOM_HEIGHTFIELD,
                heightfieldData=np.rot90(heights).ravel().tolist(),
                numHeightfieldRows=len(heights),
                numHeightfieldColumns=len(heights),
                **here,
            )
            middle = (0.0, 0.0, (heights.min() + heights.max()) / 2)
            pieces.append((shape, middle, _QUARTER_TURN))
        for shape, *pose in pieces:
            piece = bullet.createMultiBody(0, shape, -1, *pose, useMaximalCoordinates=True, **here)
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
                creature = bullet.loadURDF(str(path), conditions.start(body), flags=flags, **here)
        except OSError as error:
            raise EcogymError(f"Cannot write a temporary file: {error.strerror}.") from error
        bullet.changeDynamics(creature, -1, linearDamping=0, **here)
        return creature

    def drive(self, speeds: Floats) -> None:
        bullet, client = self.bullet, self.client
        if self.joints:
            bullet.setJointMotorControlArray(
                self.creature,
                self.joints,
                bullet.VELOCITY_CONTROL,
                targetVelocities=speeds.tolist(),
                forces=self.torques,
                physicsClientId=client,
            )
        for _ in self.steps:
            bullet.stepSimulation(client)

    def write_frame(self, frames: Floats, tick: int) -> None:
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
        row = self._row
        row.pack_into(frames.data, tick * row.size, *position, *turn, *angles, *touching, *torques)

    def _joint_states(self) -> Any:
        return self.bullet.getJointStates(self.creature, self.joints, self.client) or ()

    def angles(self) -> Floats:
        return np.array([state[0] for state in self._joint_states()])

    def joint_speeds(self) -> list[float]:
        return [state[1] for state in self._joint_states()]

    def root_motion(self) -> tuple[Vector, Vector]:
        velocity, spin = self.bullet.getBaseVelocity(self.creature, self.client)
        return velocity, spin
