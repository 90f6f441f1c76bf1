"""Bodies of one plan on the land of some worlds, driven together, one decision at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.creatures.embodied.footing import UP, carry, keep_on_land, lay_tiles, rest_angle, stand
from ecogym.creatures.embodied.plan import Figure
from ecogym.creatures.motion import BONE, FIRST_ANGLE, Floats, orientation, turned_back
from ecogym.creatures.motors import servo_speed
from ecogym.creatures.physics import BlowUpError, Crowd, Physics
from ecogym.creatures.senses import GOAL, feel, limit
from ecogym.jit.decorators import compiled, kernel
from ecogym.world.land.ground import height_at, length
from ecogym.world.records import Table

RUNAWAY = 60.0  # m/s; no body that is sound moves its root so fast


class Motion(NamedTuple):
    """The land of all worlds, and then a row for each body."""

    sites: Table
    cells: Table
    numbers: Table  # its world
    bones: Table
    ranges: Floats
    frames: Floats
    speeds: Floats


class Walkers:
    """They can stand and sense without an engine. To move, they must `enter` one."""

    def __init__(
        self,
        land: tuple[Table, Table],
        numbers: Table,
        figures: Sequence[Figure],
        frames: Floats,
        speeds: Floats,
    ) -> None:
        count, self.frames, self.speeds = len(figures), frames, speeds
        bones = np.frombuffer(bytearray().join(it.bones.data for it in figures), BONE)
        ranges = np.array([it.ranges for it in figures])
        self.motion = Motion(*land, numbers, bones.reshape(count, -1), ranges, frames, speeds)
        self._tiles = np.empty((*self.motion.bones.shape, 7))
        self.work = np.zeros(count)
        """The joules that each one's motors have spent."""
        self.is_lost = np.zeros(count, np.bool_)
        """Whether its physics blew up, after which it stays as it last was."""

    def place(self, slots: Table, places: Floats, stands: Table) -> None:
        """Each of these has an x and a y, and a heading for if it `stands` anew."""
        _place(self.motion, slots, places, stands, self._tiles[0])

    def senses(self, goals: Floats) -> NDArray[np.float32]:
        """What a gait observes. A goal is so many metres east and north of its body."""
        joints = self.motion.ranges.shape[2]
        out = np.empty((len(goals), 11 + 3 * joints + len(GOAL)), np.float32)
        _sense(self.motion, goals, out)
        return out

    def motor_speeds(self, actions: NDArray[np.float32], is_resting: Table) -> Floats:
        """For angles from -1 to 1. Those that are resting hold their rest pose."""
        speeds = np.empty(actions.shape)
        _aim(self.motion.ranges, self.frames, actions, is_resting, speeds)
        return speeds

    def enter(self, members: Sequence[Physics], crowds: Sequence[Crowd]) -> None:
        self.members, self._crowds = members, crowds
        for member, frame, speeds in zip(members, self.frames, self.speeds, strict=True):
            member.set_state(frame, speeds)

    def drive(self, motor_speeds: Floats) -> None:
        """Move on by one decision."""
        frames, speeds, before = self.frames, self.speeds, self.frames.copy()
        _survey(self.motion, self._tiles)
        for slot, member in enumerate(self.members):
            member.lay_tiles(self._tiles[slot])
            try:
                member.drive(motor_speeds[slot])
            except BlowUpError:
                self.is_lost[slot] = True
        for crowd in self._crowds:
            crowd.step()
        for slot, member in enumerate(self.members):
            member.write_frame(frames, slot)
            member.write_speeds(speeds, slot)
        held_back = np.empty(len(frames), np.int64)
        for slot in held_back[: _account(self.motion, before, self.work, self.is_lost, held_back)]:
            self.members[slot].set_state(frames[slot], speeds[slot])


@kernel
def _place(motion: Motion, slots: Table, places: Floats, stands: Table, poses: Floats) -> None:
    for at, slot in enumerate(slots):
        number = motion.numbers[slot]
        site, cells, bones = motion.sites[number], motion.cells[number], motion.bones[slot]
        place, frame = (places[at, 0], places[at, 1], places[at, 2]), motion.frames[slot]
        if stands[at]:
            stand(site, cells, bones, motion.ranges[slot], place, frame, poses)
            for k in range(motion.speeds.shape[1]):
                motion.speeds[slot, k] = 0.0
        else:
            carry(site, cells, bones, place, frame, poses)


@kernel
def _sense(motion: Motion, goals: Floats, out: NDArray[np.float32]) -> None:
    for slot, number in enumerate(motion.numbers):
        frame, own = motion.frames[slot], out[slot]
        land = height_at(motion.sites[number], motion.cells[number], frame[0], frame[1])
        at = feel(frame, motion.speeds[slot], motion.ranges[slot], land, UP, own)
        own[at], own[at + 1], own[at + 2], own[at + 3] = way_to(frame, goals[slot])
        limit(own)


@compiled
def way_to(frame: Floats, goal: Floats) -> tuple[float, float, float, float]:
    """Its level direction in the root's frame, and its distance. No goal gives zeros."""
    away = length(goal[0], goal[1])
    scale = 1 / max(away, 1e-9)
    ahead, left, above = turned_back(orientation(frame), (goal[0] * scale, goal[1] * scale, 0.0))
    return ahead, left, above, away


@kernel
def _aim(
    ranges: Floats, frames: Floats, actions: NDArray[np.float32], is_resting: Table, speeds: Floats
) -> None:
    for slot, own in enumerate(ranges):
        for k in range(own.shape[1]):
            angle = own[0, k] + own[1, k] * actions[slot, k]
            angle = rest_angle(own, k) if is_resting[slot] else angle
            speeds[slot, k] = servo_speed(angle, frames[slot, FIRST_ANGLE + k], own[2, k])


@kernel
def _survey(motion: Motion, tiles: Floats) -> None:
    for slot, number in enumerate(motion.numbers):
        site, cells = motion.sites[number], motion.cells[number]
        lay_tiles(site, cells, motion.bones[slot], motion.frames[slot], tiles[slot])


@kernel
def _account(motion: Motion, before: Floats, work: Floats, is_lost: Table, held_back: Table) -> int:
    """Add up the work, and list those that cannot be where the engine has put them."""
    count, joints = 0, motion.ranges.shape[2]
    for slot, number in enumerate(motion.numbers):
        frame, speeds, was = motion.frames[slot], motion.speeds[slot], before[slot]
        held_back[count] = slot
        is_lost[slot] |= not _is_sound(frame, speeds)
        if is_lost[slot]:
            for k in range(len(frame)):
                frame[k] = was[k]
            for k in range(len(speeds)):
                speeds[k] = 0.0
            count += 1
            continue
        for k in range(joints):
            torque = frame[len(frame) - joints + k]
            work[slot] += abs(torque * (frame[FIRST_ANGLE + k] - was[FIRST_ANGLE + k]))
        count += keep_on_land(motion.sites[number], motion.cells[number], was, frame, speeds)
    return count


@compiled
def _is_sound(frame: Floats, speeds: Floats) -> bool:
    total = 0.0
    for values in (frame, speeds):
        for value in values:
            total += value
    return math.isfinite(total) and length(length(speeds[0], speeds[1]), speeds[2]) < RUNAWAY
