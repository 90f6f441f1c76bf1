"""The ways of moving: wandering, fleeing, travelling to a goal, and steering."""

import math

from ecogym.jit.decorators import compiled, inlined, seldom_called
from ecogym.jit.intrinsics import wide
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.land.ground import can_walk, length
from ecogym.world.land.paths import plan_waypoint
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept, Site

MAX_TURN = math.radians(110)  # in one decision, under steering
MEANDER = 0.4  # rad; the most that a wanderer turns in a second
BAFFLED_TIME = 10.0  # s for which an animal that found no path leaves its goals alone
_SWERVE = math.radians(30)
_SWERVE_COSINES = tuple(math.cos(turns * _SWERVE) for turns in range(7))
_SWERVE_SINES = tuple(math.sin(turns * _SWERVE) for turns in range(7))
_MOST_SLIDE = 2  # swerves; a steered animal slides along what it meets at up to 60 degrees


@compiled
def set_off(site: Site, animal: Animal) -> None:
    """Face a direction drawn at random, as one does that has picked a new place to wander to."""
    angle = 2 * math.pi * uniform(key_for(site, animal.id, Purpose.WANDERING), 1)
    animal.heading_x, animal.heading_y = math.cos(angle), math.sin(angle)


@inlined
def wander(site: Site, cells: Table, animal: Animal, stride: float) -> None:
    chance = 2 * uniform(key_for(site, animal.id, Purpose.WANDERING), 0) - 1
    tangent = chance * MEANDER * math.sqrt(site.tick_length)
    x, y = animal.heading_x, animal.heading_y
    face(animal, x - tangent * y, y + tangent * x)
    if not take_step(site, cells, animal, animal.heading_x * stride, animal.heading_y * stride):
        _swerve(site, cells, animal, stride, 1 if chance > 0 else -1)


@compiled
def flee(site: Site, cells: Table, animal: Animal, stride: float) -> None:
    away_x, away_y = animal.x - animal.threat.x, animal.y - animal.threat.y
    # Keeping to the side that it already leans to stops it dithering before an obstacle.
    side = 1 if away_x * animal.heading_y - away_y * animal.heading_x > 0 else -1
    face(animal, away_x, away_y)
    if not take_step(site, cells, animal, animal.heading_x * stride, animal.heading_y * stride):
        _swerve(site, cells, animal, stride, side)


@seldom_called
def _swerve(site: Site, cells: Table, animal: Animal, stride: float, side: int) -> None:
    """Take the free direction nearest to the heading, trying `side` first."""
    stride = min(stride, site.cell_size)
    for turns in range(1, len(_SWERVE_SINES)):
        for sign in (side, -side):
            x, y = turned(animal, _SWERVE_COSINES[turns], sign * _SWERVE_SINES[turns])
            if take_step(site, cells, animal, x * stride, y * stride):
                face(animal, x, y)
                return


@compiled
def travel(
    site: Site,
    cells: Table,
    nodes: Table,
    queue: Table,
    animal: Animal,
    goal: Percept,
    stride: float,
    reach: float,
) -> bool:
    """Take a step on the way to `goal`. True if there is now a straight way, within `reach`."""
    x, y = goal.x + wide(goal.step_x), goal.y + wide(goal.step_y)  # where it will be, if it runs
    direct = can_walk(site, cells, animal.x, animal.y, x, y)
    if not direct and (goal.step_x or goal.step_y):
        x, y = wide(goal.x), wide(goal.y)
        direct = can_walk(site, cells, animal.x, animal.y, x, y)
    if direct:
        animal.has_waypoint = False
        left = _walk_towards(site, cells, animal, x, y, stride, reach / 2)
        return left <= reach
    if not (animal.has_waypoint or plan_waypoint(site, cells, nodes, queue, animal, x, y)):
        animal.baffled_until = site.time + BAFFLED_TIME
        return False
    left = _walk_towards(site, cells, animal, animal.waypoint_x, animal.waypoint_y, stride, 0.0)
    animal.has_waypoint = left > 0 and (animal.step_x != 0 or animal.step_y != 0)
    return False


@compiled
def _walk_towards(
    site: Site, cells: Table, animal: Animal, x: float, y: float, stride: float, short_by: float
) -> float:
    """Gives the distance that is left."""
    distance = length(x - animal.x, y - animal.y)
    face(animal, x - animal.x, y - animal.y)
    stride = min(stride, max(distance - short_by, 0.0))
    if take_step(site, cells, animal, animal.heading_x * stride, animal.heading_y * stride):
        return distance - stride
    _swerve(site, cells, animal, stride, 1)  # it grazed a corner
    return distance


@inlined
def turn(animal: Animal) -> None:
    """Turn as the steering action says; positive is to the left."""
    angle = animal.turn * MAX_TURN
    x, y = turned(animal, math.cos(angle), math.sin(angle))
    face(animal, x, y)


@inlined
def contact_after(animal: Animal, goal: Percept, stride: float, reach: float) -> float:
    """How far ahead the animal comes nearest to `goal`, if that is within reach; or else -1."""
    x, y = goal.x + goal.step_x - animal.x, goal.y + goal.step_y - animal.y
    ahead = min(max(x * animal.heading_x + y * animal.heading_y, 0.0), stride)
    missed_x, missed_y = x - ahead * animal.heading_x, y - ahead * animal.heading_y
    return ahead if missed_x * missed_x + missed_y * missed_y <= reach * reach else -1.0


@compiled
def push_ahead(site: Site, cells: Table, animal: Animal, stride: float) -> None:
    """Go along the heading, or slide along whatever is in the way without turning."""
    if take_step(site, cells, animal, animal.heading_x * stride, animal.heading_y * stride):
        return
    for turns in range(1, _MOST_SLIDE + 1):
        slid = stride * _SWERVE_COSINES[turns]
        for sign in (1, -1):
            x, y = turned(animal, _SWERVE_COSINES[turns], sign * _SWERVE_SINES[turns])
            if take_step(site, cells, animal, x * slid, y * slid):
                return


@inlined
def take_step(site: Site, cells: Table, animal: Animal, by_x: float, by_y: float) -> bool:
    """The only way in which an animal ever moves, and so it never stands off the land."""
    x, y = animal.x + by_x, animal.y + by_y
    if not can_walk(site, cells, animal.x, animal.y, x, y):
        return False
    animal.x, animal.y, animal.step_x, animal.step_y = x, y, by_x, by_y
    return True


@inlined
def face(animal: Animal, x: float, y: float) -> None:
    norm = length(x, y)
    if norm > 1e-9:
        animal.heading_x, animal.heading_y = x * (1 / norm), y * (1 / norm)


@inlined
def turned(animal: Animal, cosine: float, sine: float) -> tuple[float, float]:
    x, y = animal.heading_x, animal.heading_y
    return x * cosine - y * sine, y * cosine + x * sine
