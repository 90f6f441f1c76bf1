"""Vision, its filter and the intention generator: from a world to the network's seven inputs."""

import numpy as np

from ecogym.ant.layout import AHEAD, LEFT, RIGHT, Input
from ecogym.ant.settings import MAX_NEED
from ecogym.ant.state import FORWARD, Ant, Cell, Laws, cell_ahead
from ecogym.jit.decorators import inlined
from ecogym.world.records import Table

_UNSEEN = -1


@inlined
def perceive(laws: Laws, ant: Ant, cells: Table, inputs: Table) -> None:
    if ant.carrying:  # foraging switches the other instincts off
        eat, mate, to_food, to_mate = 0.0, 0.0, AHEAD, AHEAD
    else:
        nearest_food, nearest_mate = _look(laws.sights[ant.heading], ant, cells)
        eat, to_food = _intend(laws, ant, ant.hunger, nearest_food)
        mate, to_mate = _intend(laws, ant, ant.libido, nearest_mate)
    nest, (x, y) = len(cells) // 2, cell_ahead(ant)
    inputs[Input.MATE.value] = mate
    inputs[Input.EAT.value] = eat
    inputs[Input.FORAGE.value] = ant.carrying
    inputs[Input.FOOD_DIRECTION.value] = to_food
    inputs[Input.MATE_DIRECTION.value] = to_mate
    inputs[Input.NEST_DIRECTION.value] = _direction(ant, nest - ant.x, nest - ant.y)
    inputs[Input.STEP_OK.value] = cells[y, x] != Cell.OBSTACLE.value


@inlined
def _look(sights: Table, ant: Ant, cells: Table) -> tuple[int, int]:
    """Where among `sights` the nearest food is, and the nearest mate."""
    food = mate = _UNSEEN
    wall = np.uint64(len(cells) - 1)
    for place in range(len(sights)):
        # Unsigned, a coordinate off either edge is too large, and the far wall stands in for it.
        x, y = np.uint64(ant.x + sights[place].east), np.uint64(ant.y + sights[place].south)
        found = cells[min(y, wall), min(x, wall)]
        if found <= Cell.OBSTACLE.value:
            continue
        if found == Cell.FOOD.value and food == _UNSEEN:
            food = place
        elif found == Cell.MATE.value and mate == _UNSEEN:
            mate = place
    return food, mate


@inlined
def _intend(laws: Laws, ant: Ant, need: float, place: int) -> tuple[float, float]:
    """The strength of an intention, which a goal raises the nearer it is, and its direction."""
    urge = need / MAX_NEED
    if place == _UNSEEN:
        return urge, AHEAD
    goal, visibility = laws.sights[ant.heading, place], laws.rules[0].visibility
    nearness = (visibility - goal.distance) / visibility
    return urge + (1 - urge) * nearness, _direction(ant, goal.east, goal.south)


@inlined
def _direction(ant: Ant, east: int, south: int) -> float:
    """Ahead is within 45 degrees. What lies straight behind counts as being to the right."""
    x, y = FORWARD[ant.heading, 0], FORWARD[ant.heading, 1]
    ahead, right = east * x + south * y, south * x - east * y
    if ahead >= abs(right):
        return AHEAD
    return LEFT if right < 0 else RIGHT
