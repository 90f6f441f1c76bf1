"""PyBullet."""

import functools
import itertools
import math
import os
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from struct import Struct
from typing import Any

import numpy as np

from ecogym.anatomy.body import Body
from ecogym.creatures import physics
from ecogym.creatures.ground import GRAVITY, STANDARD, Conditions
from ecogym.creatures.motion import FIRST_ANGLE, ROOT_SPEEDS, Floats, frame_width, turned
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import CONTACT_GAP, STEPS_PER_SECOND
from ecogym.creatures.urdf import urdf_text
from ecogym.errors import EcogymError

SOLVER_ITERATIONS = 20  # at 10, a joint in a chain can be forced well past its stop
BODIES_PER_CLIENT = 100  # each leaves some 7 kB behind, which only disconnecting frees
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_QUARTER_TURN = (0.0, 0.0, 0.5**0.5, 0.5**0.5)  # so that a heightfield is cut as `Land` is
_TILE_MARGIN = 0.25  # m by which a tile reaches beyond its part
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


class _World:
    def __init__(self) -> None:
        self.bullet = _library()
        self._connect()

    def _connect(self) -> None:
        self.bodies = 0
        self.client: int = self.bullet.connect(self.bullet.DIRECT)
        if self.client < 0:
            raise EcogymError("PyBullet has no room for another world. Close some environments.")
        self.disconnect = weakref.finalize(self, self.bullet.disconnect, self.client)

    def empty(self, conditions: Conditions, rate: int) -> None:
        if self.bodies >= BODIES_PER_CLIENT and self.disconnect.alive:
            self.disconnect()
            self._connect()
        bullet, here = self.bullet, {"physicsClientId": self.client}
        bullet.resetSimulation(**here)
        bullet.setGravity(*(-GRAVITY * part for part in conditions.up), **here)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=1 / rate,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
            **here,
        )


class Physics(physics.Physics):
    def __init__(self, shared: _World | None = None) -> None:
        self._world, self._is_shared = shared or _World(), shared is not None
        self.bullet = self._world.bullet

    @property
    def client(self) -> int:
        """It changes when the world reconnects."""
        return self._world.client

    def close(self) -> None:
        self._world.disconnect()

    def load(self, conditions: Conditions, rate: int) -> None:
        body = self.body
        if self._is_shared:
            self.steps = range(0)
        else:
            self._world.empty(conditions, rate)
        self._world.bodies += 1
        if not conditions.is_tiled:
            self._lay_ground(conditions)
        self.creature = self._assemble(body, conditions)
        if conditions.is_tiled:
            self._make_tiles(conditions)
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

    def _make_tiles(self, conditions: Conditions) -> None:
        """They are cubes, as a plane would be tested against every other body in the world."""
        bullet, here, segments = self.bullet, {"physicsClientId": self.client}, self.body.segments
        self._tiles = []
        for index, segment in enumerate(segments):
            half = math.hypot(*segment.size) / 2 + _TILE_MARGIN
            cube = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=[half] * 3, **here)
            tile = bullet.createMultiBody(0, cube, useMaximalCoordinates=True, **here)
            bullet.changeDynamics(tile, -1, lateralFriction=conditions.friction, **here)
            bullet.setCollisionFilterGroupMask(tile, -1, 0, 0, **here)
            bullet.setCollisionFilterGroupMask(self.creature, index - 1, 0, 0, **here)
            bullet.setCollisionFilterPair(self.creature, tile, index - 1, -1, True, **here)
            self._tiles.append((tile, half))
        for first, second in itertools.combinations(range(len(segments)), 2):
            if segments[second].parent != first:
                pair = self.creature, self.creature, first - 1, second - 1
                bullet.setCollisionFilterPair(*pair, True, **here)

    def lay_tiles(self, tiles: Floats) -> None:
        for (tile, half), (x, y, z, *turn) in zip(self._tiles, tiles.tolist(), strict=True):
            east, north, up = turned(turn, (0.0, 0.0, -half))
            centre = x + east, y + north, z + up
            self.bullet.resetBasePositionAndOrientation(tile, centre, turn, self.client)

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

    def write_speeds(self, rows: Floats, at: int) -> None:
        velocity, spin = self.bullet.getBaseVelocity(self.creature, self.client)
        rows[at] = (*velocity, *spin, *(state[1] for state in self._joint_states()))

    def set_state(self, frame: Floats, speeds: Floats) -> None:
        bullet, creature, client = self.bullet, self.creature, self.client
        pose, motion = frame.tolist(), speeds.tolist()
        bullet.resetBasePositionAndOrientation(creature, pose[:3], pose[3:FIRST_ANGLE], client)
        bullet.resetBaseVelocity(creature, motion[:3], motion[3:ROOT_SPEEDS], client)
        for k in self.joints:
            state = pose[FIRST_ANGLE + k], motion[ROOT_SPEEDS + k]
            bullet.resetJointState(creature, k, *state, client)


class Crowd(physics.Crowd):
    """All in one world, as a world takes 28 MB. It is made anew whenever its members change,
    since PyBullet never frees the shapes of a body that is removed."""

    def __init__(self) -> None:
        self._world = _World()
        self._members: list[physics.Member] = []
        self._held: dict[int, physics.Physics] = {}

    def hold(self, members: Sequence[physics.Member]) -> list[physics.Physics]:
        if self._held.keys() != set(map(id, members)):
            self._members, self._held = list(members), {}  # so that their identities last
            self._world.empty(STANDARD, STEPS_PER_SECOND)
            for member in members:
                (own := Physics(self._world)).build(*member)
                self._held[id(member)] = own
        return [self._held[id(it)] for it in members]

    def step(self) -> None:
        for _ in range(STEPS_PER_SECOND // DECISIONS_PER_SECOND):
            self._world.bullet.stepSimulation(self._world.client)
