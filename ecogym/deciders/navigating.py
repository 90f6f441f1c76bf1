"""The actions of policies that remember places: the five choices, or a goal to travel to."""

from ecogym.deciders.layouts import NAVIGATING
from ecogym.jit.decorators import kernel
from ecogym.sensors.compass import read_way
from ecogym.world.animals.behaviour import send
from ecogym.world.codes import State
from ecogym.world.records import Table
from ecogym.world.state import rules_of

TRAVEL, GOAL = map(NAVIGATING.actions.index, ("travel", "goal_east"))
_INSIDE = 0.01  # m by which a goal keeps within the world's edge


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
            send(animal, State.TRAVELLING, x, y, rules_of(species, number)[animal.species].pace)
        else:
            animal.intent = choice
