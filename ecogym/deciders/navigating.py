"""The layout for policies that remember places: a compass, a step counter, and goals to go to.

It gives no position. A policy adds up its own steps. A way of v metres east and north is written as
v / (|v| + HALF_DISTANCE), in observations and in goals alike.
"""

from ecogym.deciders.layouts import NAVIGATING, PRIORITY
from ecogym.deciders.observing import HALF_DISTANCE, seen_distance, threat_approach
from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.behaviour import send
from ecogym.world.codes import NOBODY, State
from ecogym.world.land.ground import length
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept

TRAVEL, GOAL = map(NAVIGATING.actions.index, ("travel", "goal_east"))
_FIRST = len(PRIORITY.observations)
_FARTHEST = 1 - 1e-4  # as written; about 100 km
_INSIDE = 0.01  # m by which a goal keeps within the world's edge


@inlined
def write_way(out: Table, at: int, east: float, north: float) -> int:
    scale = 1 / (length(east, north) + HALF_DISTANCE)
    out[at], out[at + 1] = east * scale, north * scale
    return at + 2


@inlined
def read_way(values: Table, at: int) -> tuple[float, float]:
    east, north = wide(values[at]), wide(values[at + 1])
    scale = HALF_DISTANCE / (1 - min(length(east, north), _FARTHEST))
    return east * scale, north * scale


@kernel
def observe_navigating(sites: Table, animals: Table, rows: Table, out: Table) -> None:
    """Write what follows the classic observation. `rows` count across all worlds."""
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        site, animal, seen = sites[number], animals[number, row], out[slot]
        at = write_way(seen, _FIRST, wide(animal.step_x), wide(animal.step_y))
        at = _write_way_to(seen, at, animal, animal.food)
        at = _write_way_to(seen, at, animal, animal.water)
        seen[at], seen[at + 1] = seen_distance(animal.threat), threat_approach(site, animal)
        seen[at + 2], seen[at + 3] = animal.hunting, animal.state == State.EATING
        seen[at + 4] = animal.state == State.DRINKING
        seen[at + 5] = site.time + site.tick_length <= animal.baffled_until


@inlined
def _write_way_to(out: Table, at: int, animal: Animal, percept: Percept) -> int:
    if percept.row == NOBODY:
        return write_way(out, at, 0.0, 0.0)
    return write_way(out, at, percept.x - animal.x, percept.y - animal.y)


@kernel
def navigate(sites: Table, species: Table, animals: Table, rows: Table, controls: Table) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        site, animal, choice = sites[number], animals[number, row], 0
        for other in range(1, TRAVEL + 1):
            choice = other if controls[slot, other] > controls[slot, choice] else choice
        if choice == TRAVEL:
            east, north = read_way(controls[slot], GOAL)
            x = min(max(animal.x + east, _INSIDE), site.columns * site.cell_size - _INSIDE)
            y = min(max(animal.y + north, _INSIDE), site.rows * site.cell_size - _INSIDE)
            send(animal, State.TRAVELLING, x, y, species[animal.species].pace)
        else:
            animal.intent = choice
