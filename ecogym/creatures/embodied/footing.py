"""A body on a world's land: where it is put, what its parts touch, and where it cannot go."""

import math

from ecogym.anatomy.genome import Vector
from ecogym.creatures.motion import (
    FIRST_ANGLE,
    Floats,
    Quaternion,
    hinged,
    orientation,
    pose_segments,
    turned,
    turned_back,
)
from ecogym.jit.decorators import compiled
from ecogym.world.land.ground import can_walk, height_at
from ecogym.world.records import Table
from ecogym.world.state import Site

UP = (0.0, 0.0, 1.0)
_GIVE = 0.02  # m that a part may sink in, as contacts are soft and grip only by that
_SPAN = 0.05  # m either way, over which a slope is taken


@compiled
def tilt_at(site: Site, cells: Table, x: float, y: float) -> Quaternion:
    """The shortest turn that makes a level floor lie along the land."""
    east = height_at(site, cells, x + _SPAN, y) - height_at(site, cells, x - _SPAN, y)
    north = height_at(site, cells, x, y + _SPAN) - height_at(site, cells, x, y - _SPAN)
    w = 2 * _SPAN + math.sqrt(east * east + north * north + 4 * _SPAN * _SPAN)
    norm = math.sqrt(east * east + north * north + w * w)
    return north / norm, -east / norm, 0.0, w / norm


@compiled
def lay_tiles(site: Site, cells: Table, bones: Table, frame: Floats, tiles: Floats) -> None:
    """A part's tile is the plane that touches the land under the middle of that part."""
    pose_segments(bones, frame, tiles)
    for tile in tiles:
        tile[2] = height_at(site, cells, tile[0], tile[1])
        tile[3], tile[4], tile[5], tile[6] = tilt_at(site, cells, tile[0], tile[1])


@compiled
def rest_angle(ranges: Floats, joint: int) -> float:
    middle, swing = ranges[0, joint], ranges[1, joint]
    return float(min(max(0.0, middle - swing), middle + swing))


@compiled
def stand(
    site: Site, cells: Table, bones: Table, ranges: Floats, at: Vector, frame: Floats, poses: Floats
) -> None:
    """Make `frame` the rest pose, just clear of the land `at` an x, a y and a heading."""
    x, y, heading = at
    for k in range(len(frame)):
        frame[k] = 0.0
    frame[0], frame[1] = x, y
    frame[3], frame[4], frame[5], frame[6] = hinged(tilt_at(site, cells, x, y), UP, heading)
    for joint in range(ranges.shape[1]):
        frame[FIRST_ANGLE + joint] = rest_angle(ranges, joint)
    frame[2] = _depth_in_land(site, cells, bones, frame, poses)


@compiled
def carry(site: Site, cells: Table, bones: Table, to: Vector, frame: Floats, poses: Floats) -> None:
    """Move a body `to` an x and a y in the pose that it has, and lift it out of the land."""
    frame[2] += height_at(site, cells, to[0], to[1]) - height_at(site, cells, frame[0], frame[1])
    frame[0], frame[1] = to[0], to[1]
    frame[2] += max(_depth_in_land(site, cells, bones, frame, poses) - _GIVE, 0.0)


@compiled
def _depth_in_land(site: Site, cells: Table, bones: Table, frame: Floats, poses: Floats) -> float:
    """Of its deepest part. It is negative for a body in the air."""
    pose_segments(bones, frame, poses)
    lift = -math.inf
    for index in range(len(bones)):
        pose = poses[index]
        normal = turned(tilt_at(site, cells, pose[0], pose[1]), UP)
        own, depth = turned_back(orientation(pose), normal), 0.0
        for k in range(3):
            depth += abs(own[k]) * bones[index]["half_size"][k]
        lift = max(lift, height_at(site, cells, pose[0], pose[1]) + depth / normal[2] - pose[2])
    return lift


@compiled
def keep_on_land(site: Site, cells: Table, before: Floats, frame: Floats, speeds: Floats) -> bool:
    """Water, trees, cliffs and the world's edge stop a body's root, which slides along them.

    Gives whether it was stopped.
    """
    x, y = frame[0], frame[1]
    if can_walk(site, cells, before[0], before[1], x, y):
        return False
    goes_east = can_walk(site, cells, before[0], before[1], x, before[1])
    if not goes_east:
        frame[0], speeds[0] = before[0], 0.0
    if goes_east or not can_walk(site, cells, before[0], before[1], before[0], y):
        frame[1], speeds[1] = before[1], 0.0
    frame[2] += height_at(site, cells, frame[0], frame[1]) - height_at(site, cells, x, y)
    return True
