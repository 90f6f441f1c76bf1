"""MuJoCo.

Its actuators chatter when a light limb takes them to their limit of torque. So a motor is a
constraint here, as in PyBullet: dry friction in the joint, against a speed other than zero.
"""

import logging
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.body import Body, minus
from ecogym.creatures import physics
from ecogym.creatures.ground import GRAVITY, Conditions
from ecogym.creatures.land import RADIUS
from ecogym.creatures.motion import (
    FIRST_ANGLE,
    ROOT_SPEEDS,
    Floats,
    orientation,
    turned,
    turned_back,
    vector,
)
from ecogym.creatures.urdf import spaced
from ecogym.jit.decorators import kernel

FASTEST = 100.0  # m/s and rad/s, as in PyBullet
MOST_FRICTION = 10.0  # likewise
LEAST_FRICTION = 0.01  # below which a contact has none, as MuJoCo's cone would be too thin
HARDNESS = 0.99  # MuJoCo's impedance: the share of a motor's or a stop's error that is undone
GROUND_HARDNESS = 0.95
_TINY = 1e-6  # for a torque or a range of zero, which would mean no motor or no stop
_ONLY_COSTLY = ("actuation", "damper", "equality", "island", "midphase", "spring", "warmstart")

if mujoco.get_mju_user_warning() is None:  # or it leaves a file of warnings in the user's folder
    mujoco.set_mju_user_warning(logging.getLogger("mujoco").warning)


class Physics(physics.Physics):
    def load(self, conditions: Conditions, rate: int) -> None:
        self.model = mujoco.MjModel.from_xml_string(_world_text(self.body, conditions, rate))
        if conditions.land:
            heights = conditions.land.heights
            self.model.hfield_data[:] = heights.ravel() / heights.max()
        self.data = data = mujoco.MjData(self.model)
        self._state = data.qpos, data.qvel, data.sensordata
        self._tiles = self.model.geom_pos, self.model.geom_quat
        self._torques = np.zeros(len(self.body.joints))
        self._warnings = data.warning.number
        self._gain = rate / HARDNESS

    def drive(self, speeds: Floats) -> None:
        model, data = self.model, self.data
        for _ in self.steps:
            mujoco.mj_step1(model, data)
            _aim_motors(data.efc_aref, speeds, self._gain)
            mujoco.mj_step2(model, data)
        if _finish(data.efc_force, self._torques, self._state[1], self._warnings):
            raise physics.BlowUpError(
                "This body's physics blew up. Make its parts more alike in mass and size, or its "
                "motors weaker, or give it a higher rate."
            )

    def write_frame(self, frames: Floats, tick: int) -> None:
        _write_frame(self._state[0], self._state[2], self._torques, frames, tick)

    def angles(self) -> Floats:
        angles: Floats = self._state[0][FIRST_ANGLE:].copy()
        return angles

    def write_speeds(self, rows: Floats, at: int) -> None:
        _write_speeds(self._state[0], self._state[1], rows, at)

    def set_state(self, frame: Floats, speeds: Floats) -> None:
        _set_state(frame, speeds, self._state[0], self._state[1], self._warnings)

    def lay_tiles(self, tiles: Floats) -> None:
        _lay_tiles(tiles, *self._tiles)


class Crowd(physics.Crowd):
    """A world for each, which remembers nothing but the body's pose and speeds."""

    def __init__(self) -> None:
        self._held: dict[int, tuple[physics.Member, physics.Physics]] = {}

    def hold(self, members: Sequence[physics.Member]) -> list[physics.Physics]:
        self._held = {id(it): self._held.get(id(it)) or (it, self._built(it)) for it in members}
        return [own for _, own in self._held.values()]

    def _built(self, member: physics.Member) -> Physics:
        (own := Physics()).build(*member)
        return own

    def step(self) -> None:
        pass


@kernel
def _aim_motors(accelerations: Floats, speeds: Floats, gain: float) -> None:
    """Of the constraints, the joints' friction comes first."""
    for k in range(len(speeds)):
        accelerations[k] += gain * speeds[k]


@kernel
def _finish(forces: Floats, torques: Floats, speeds: Floats, warnings: NDArray[np.int32]) -> int:
    """Keep the motors' torques, limit every speed, and count what has gone wrong."""
    for k in range(len(torques)):
        torques[k] = forces[k]
    for k in range(len(speeds)):
        speeds[k] = min(max(speeds[k], -FASTEST), FASTEST)
    count = 0
    for number in warnings:
        count += number
    return count


@kernel
def _write_frame(pose: Floats, contacts: Floats, torques: Floats, frames: Floats, at: int) -> None:
    for k in range(len(pose)):
        frames[at, k] = pose[k]
    for k in range(4):  # MuJoCo's quaternions begin with w
        frames[at, 3 + k] = pose[3 + (k + 1) % 4]
    for k in range(len(contacts)):
        frames[at, len(pose) + k] = contacts[k] > 0
    for k in range(len(torques)):
        frames[at, len(pose) + len(contacts) + k] = torques[k]


@kernel
def _write_speeds(pose: Floats, speeds: Floats, rows: Floats, at: int) -> None:
    for k in range(len(speeds)):
        rows[at, k] = speeds[k]
    spin = turned((pose[4], pose[5], pose[6], pose[3]), (speeds[3], speeds[4], speeds[5]))
    rows[at, 3], rows[at, 4], rows[at, 5] = spin


@kernel
def _set_state(
    frame: Floats, given: Floats, pose: Floats, speeds: Floats, warnings: NDArray[np.int32]
) -> None:
    for k in range(len(pose)):
        pose[k] = frame[k]
    pose[3], pose[4], pose[5], pose[6] = frame[6], frame[3], frame[4], frame[5]
    for k in range(len(speeds)):
        speeds[k] = given[k]
    speeds[3], speeds[4], speeds[5] = turned_back(orientation(frame), vector(given[3:ROOT_SPEEDS]))
    for k in range(len(warnings)):
        warnings[k] = 0


@kernel
def _lay_tiles(tiles: Floats, places: Floats, turns: Floats) -> None:
    """Of the shapes, the tiles come first."""
    for at in range(len(tiles)):
        for k in range(3):
            places[at, k] = tiles[at, k]
        for k in range(4):
            turns[at, (k + 1) % 4] = tiles[at, 3 + k]


def _add(parent: Element, tag: str, **values: str | float | tuple[float, ...]) -> Element:
    texts = {
        name: it if isinstance(it, str) else spaced(it if isinstance(it, tuple) else [it])
        for name, it in values.items()
    }
    return SubElement(parent, tag, texts)


def _world_text(body: Body, conditions: Conditions, rate: int) -> str:
    root = Element("mujoco")
    _add(root, "compiler", angle="radian", usethread="false")
    _add(root, "size", memory=f"{200 + 4 * len(body.segments) ** 2}K")  # the default is slow to get
    gravity = tuple(-GRAVITY * it for it in conditions.up)
    # A round cone grips alike in every direction, and `impratio` keeps a foot from creeping.
    solver = {"cone": "elliptic", "impratio": "10"}
    option = _add(root, "option", timestep=1 / rate, gravity=gravity, **solver)
    _add(option, "flag", **dict.fromkeys(_ONLY_COSTLY, "disable"))
    defaults, stiffest = _add(root, "default"), (2 / rate, 1)
    hard, ground_hard = ((it, it, 0.001) for it in (HARDNESS, GROUND_HARDNESS))
    _add(defaults, "geom", type="box", solref=stiffest, solimp=ground_hard)
    motor = {"solreffriction": (0, -rate), "solimpfriction": hard}  # at its speed within a step
    _add(defaults, "joint", solreflimit=stiffest, solimplimit=hard, **motor)
    world = _add(root, "worldbody")
    # A contact has the greater of two frictions, so each part holds the product with the floor's.
    ground = {"friction": 0.0, "condim": 1.0, "gap": physics.CONTACT_GAP}
    if conditions.is_tiled:
        _add_tiles(world, _add(root, "contact"), len(body.segments), ground)
    else:
        _add(world, "geom", type="plane", size=(0, 0, 1), **ground)
    for centre, half_size in (slab.box for slab in conditions.slabs):
        _add(world, "geom", pos=centre, size=half_size, **ground)
    if land := conditions.land:
        corners, size = len(land.heights), (RADIUS, RADIUS, land.heights.max(), 1)
        _add(_add(root, "asset"), "hfield", name="land", nrow=corners, ncol=corners, size=size)
        _add(world, "geom", type="hfield", hfield="land", **ground)
    _add_body(world, _add(root, "sensor"), body, conditions)
    return tostring(root, encoding="unicode")


def _add_tiles(world: Element, pairs: Element, count: int, ground: dict[str, float]) -> None:
    """They begin askew, or the compiler would take them to be fixed at the origin."""
    askew: dict[str, Any] = {
        "pos": (1, 1, 1),
        "euler": (1, 1, 1),
        "contype": "0",
        "conaffinity": "0",
    }
    for index in range(count):
        _add(world, "geom", name=f"tile{index}", type="plane", size=(0, 0, 1), **askew, **ground)
        _add(pairs, "pair", geom1=f"tile{index}", geom2=f"box{index}")


def _add_body(world: Element, senses: Element, body: Body, given: Conditions) -> None:
    links, start = {-1: world}, given.start(body)
    for index, (part, parent, centre, size, pivot, axis, _) in enumerate(body.segments):
        place = minus(pivot, body.segments[parent].pivot) if index else start
        link = links[index] = _add(links[parent], "body", name=f"part{index}", pos=place)
        if index:
            joint = body.joints[index - 1]
            stops = joint.fmin, max(joint.fmax, joint.fmin + _TINY)
            torque = max(joint.hforce * given.strength, _TINY)
            _add(link, "joint", axis=axis, range=stops, frictionloss=torque)
        else:
            _add(link, "freejoint")
        friction = min(part.kfr * given.friction, MOST_FRICTION)
        _add(
            link,
            "geom",
            name=f"box{index}",
            pos=minus(centre, pivot),
            size=tuple(edge / 2 for edge in size),
            mass=part.m * given.mass,
            friction=friction,
            condim=3 if friction >= LEAST_FRICTION else 1,
        )
        _add(senses, "contact", body1=f"part{index}", body2="world", data="found")
