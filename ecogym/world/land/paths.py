"""Finding a way round water, trees and steep ground: A* over the cells near the animal."""

import math

from ecogym.jit.decorators import compiled, inlined, seldom_called
from ecogym.jit.intrinsics import unsigned
from ecogym.world.codes import NOBODY, Ground
from ecogym.world.land.ground import can_walk
from ecogym.world.records import Flag, Float32, Int32, Int64, Record, Table
from ecogym.world.space.heap import pop, push
from ecogym.world.state import Animal, Site

WINDOW = 128  # cells across the square, centred on the animal, that a search may visit
MOST_VISITS = 3000  # an animal gives up on a detour that takes more thought than this
QUEUE_LENGTH = 8 * MOST_VISITS + 1
_CENTRE = WINDOW // 2
_START = _CENTRE * WINDOW + _CENTRE
_DIAGONAL = math.sqrt(2)
_EAGERNESS = 1.2  # overrating the distance left visits far fewer cells, for slightly longer paths


class Node(Record):
    search: Int64  # the search that last reached it, which saves clearing the table each time
    cost: Float32
    link: Int32  # the node before it on the best path
    visited: Flag


@seldom_called
def plan_waypoint(
    site: Site, cells: Table, nodes: Table, queue: Table, animal: Animal, x: float, y: float
) -> bool:
    """Set the animal's waypoint to the next bend of a path to (x, y). False if it finds none."""
    west = int(animal.x * site.cells_per_metre) - _CENTRE
    south = int(animal.y * site.cells_per_metre) - _CENTRE
    goal = (int(x * site.cells_per_metre) - west, int(y * site.cells_per_metre) - south)
    node = _search(site, cells, nodes, queue, (west, south), goal)
    while node != NOBODY and node != _START:
        bend_x = (west + node % WINDOW + 0.5) * site.cell_size
        bend_y = (south + node // WINDOW + 0.5) * site.cell_size
        if can_walk(site, cells, animal.x, animal.y, bend_x, bend_y):
            animal.waypoint_x, animal.waypoint_y, animal.has_waypoint = bend_x, bend_y, True
            return True
        node = nodes[node].link
    return False


@compiled
def _search(
    site: Site,
    cells: Table,
    nodes: Table,
    queue: Table,
    corner: tuple[int, int],
    goal: tuple[int, int],
) -> int:
    """The last node of a path to `goal`, or towards it if it lies outside the window."""
    search = nodes[_START].search + 1
    _reach(nodes[_START], search, 0.0, NOBODY)
    push(queue, 0, 0.0, _START)
    size, visits = 1, 0
    while size > 0 and visits < MOST_VISITS:
        node = pop(queue, size)
        size -= 1
        if nodes[node].visited:
            continue
        nodes[node].visited = True
        visits += 1
        column, row = node % WINDOW, node // WINDOW
        if (column, row) == goal or (_on_rim(column, row) and _on_rim(*goal)):
            return node
        if _on_rim(column, row):
            continue
        for up in range(-1, 2):
            for right in range(-1, 2):
                if not _can_step(site, cells, corner[0] + column, corner[1] + row, right, up):
                    continue
                cost = nodes[node].cost + (_DIAGONAL if right and up else 1.0)
                neighbour = node + up * WINDOW + right
                if nodes[neighbour].search != search or (
                    cost < nodes[neighbour].cost and not nodes[neighbour].visited
                ):
                    _reach(nodes[neighbour], search, cost, node)
                    left = _octile(goal[0] - column - right, goal[1] - row - up)
                    push(queue, size, cost + _EAGERNESS * left, neighbour)
                    size += 1
    return NOBODY


@inlined
def _reach(node: Node, search: int, cost: float, link: int) -> None:
    node.search, node.cost, node.link, node.visited = search, cost, link, False


@inlined
def _on_rim(column: int, row: int) -> bool:
    return min(column, row) <= 0 or max(column, row) >= WINDOW - 1


@inlined
def _can_step(site: Site, cells: Table, column: int, row: int, right: int, up: int) -> bool:
    """To a neighbouring cell, cutting no corner."""
    if not (0 <= column + right < site.columns and 0 <= row + up < site.rows):
        return False
    here = row * site.columns + column
    return bool(
        (cells[unsigned(here + up * site.columns + right)].ground == Ground.LAND)
        & (cells[unsigned(here + right)].ground == Ground.LAND)
        & (cells[unsigned(here + up * site.columns)].ground == Ground.LAND)
    )


@inlined
def _octile(columns: int, rows: int) -> float:
    return max(abs(columns), abs(rows)) + (_DIAGONAL - 1) * min(abs(columns), abs(rows))
