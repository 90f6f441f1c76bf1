"""Directions and distances as the built-in sensors write them.

A writer fills `out` from position `at`, and gives the position after what it wrote.
"""

from ecogym.jit.decorators import inlined
from ecogym.world.codes import HALF_DISTANCE, NOBODY
from ecogym.world.land.ground import length
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept, Site


@inlined
def write_bearing(out: Table, at: int, animal: Animal, percept: Percept) -> int:
    if percept.row == NOBODY:
        out[at] = out[at + 1] = 0.0
    else:
        write_direction(out, at, animal, percept.x - animal.x, percept.y - animal.y)
    out[at + 2] = seen_distance(percept)
    return at + 3


@inlined
def write_direction(out: Table, at: int, animal: Animal, x: float, y: float) -> int:
    """A unit vector in the animal's own frame, or zero."""
    scale = 1 / max(length(x, y), 1e-9)
    out[at] = clip((x * animal.heading_x + y * animal.heading_y) * scale)
    out[at + 1] = clip((y * animal.heading_x - x * animal.heading_y) * scale)
    return at + 2


@inlined
def seen_distance(percept: Percept) -> float:
    return 1 - HALF_DISTANCE / (percept.distance + HALF_DISTANCE)


@inlined
def clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@inlined
def threat_approach(site: Site, animal: Animal) -> float:
    """How fast the threat closes in, as a share of twice the animal's own top speed."""
    threat = animal.threat
    closing = threat.step_x * (animal.x - threat.x) + threat.step_y * (animal.y - threat.y)
    sprint = animal.max_speed * site.tick_length
    return clip(closing / (2 * sprint * max(threat.distance, 1e-3)))
