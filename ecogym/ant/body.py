"""The paper's "physic part": a new world, and what one action does in it."""

from ecogym.ant.settings import MAX_NEED
from ecogym.ant.state import NEVER, Ant, Cell, Laws, Rules, Term, cell_ahead
from ecogym.jit.decorators import compiled, inlined
from ecogym.world.chance import branch, uniform
from ecogym.world.records import Table

TURNS_BEYOND = 1 / 3  # so that left, ahead and right each take a third of the control's range


@compiled
def begin_life(rules: Rules, ant: Ant, cells: Table, visits: Table) -> None:
    """Lay out the next world of the ant's seed, and set the ant down in it, content."""
    ant.key, ant.draws = branch(ant.seed, ant.number), 0
    ant.number += 1
    ant.steps = ant.deliveries = ant.meals = ant.matings = ant.collisions = ant.explored = 0
    ant.hunger, ant.libido, ant.carrying = 0.0, 0.0, False
    _clear(rules.size, cells, visits)
    ant.x = ant.y = rules.size // 2
    cells[ant.y, ant.x] = Cell.NEST.value
    ant.x, ant.y = _empty_cell(ant, cells)
    ant.heading = _draw(ant, 4)
    visits[ant.y, ant.x] = 0
    _scatter(ant, cells, Cell.OBSTACLE, rules.obstacles)
    _scatter(ant, cells, Cell.FOOD, rules.food)
    _scatter(ant, cells, Cell.MATE, rules.mates)


@inlined
def act(laws: Laws, ant: Ant, cells: Table, visits: Table, controls: Table, terms: Table) -> float:
    """Turn, and then step if asked to. Gives the reward, and writes its parts into `terms`."""
    rules = laws.rules[0]
    for term in range(len(terms)):
        terms[term] = 0.0
    ant.steps += 1
    ant.hunger = min(ant.hunger + rules.hunger_rate, MAX_NEED)
    ant.libido = min(ant.libido + rules.libido_rate, MAX_NEED)
    if abs(controls[0]) > TURNS_BEYOND:
        ant.heading = (ant.heading + (1 if controls[0] > 0 else -1)) % 4
    if controls[1] > 0:
        _step(rules, ant, cells, visits, terms)
    terms[Term.HUNGER.value] = ant.hunger == MAX_NEED
    terms[Term.LIBIDO.value] = ant.libido == MAX_NEED
    reward = 0.0
    for term in range(len(terms)):
        terms[term] = laws.rewards[term] if terms[term] else 0.0
        reward += terms[term]
    return reward


@inlined
def _step(rules: Rules, ant: Ant, cells: Table, visits: Table, happened: Table) -> None:
    x, y = cell_ahead(ant)
    if cells[y, x] == Cell.OBSTACLE.value:
        ant.collisions += 1
        happened[Term.HIT.value] = True
        return
    happened[Term.STEP.value] = True
    if visits[y, x] == NEVER:
        ant.explored += 1
        happened[Term.EXPLORE.value] = True
    ant.x, ant.y, visits[y, x] = x, y, ant.steps
    if cells[y, x] != Cell.EMPTY.value:
        _meet(rules, ant, cells, happened)


@compiled
def _meet(rules: Rules, ant: Ant, cells: Table, happened: Table) -> None:
    """Deal with whatever the ant has stepped on. One that carries food heeds only the nest."""
    found = cells[ant.y, ant.x]
    if ant.carrying:
        if found == Cell.NEST.value:
            ant.carrying = False
            ant.deliveries += 1
            happened[Term.FORAGE.value] = True
    elif found == Cell.MATE.value:
        _move_elsewhere(ant, cells, Cell.MATE)
        ant.libido = 0.0
        ant.matings += 1
        happened[Term.MATE.value] = True
    elif found == Cell.FOOD.value:
        _move_elsewhere(ant, cells, Cell.FOOD)
        ant.carrying = max(ant.hunger, ant.libido) < rules.content_below
        if not ant.carrying:
            ant.hunger = 0.0
            ant.meals += 1
            happened[Term.EAT.value] = True


@compiled
def _move_elsewhere(ant: Ant, cells: Table, thing: Cell) -> None:
    cells[ant.y, ant.x] = Cell.EMPTY.value
    _scatter(ant, cells, thing, 1)


@compiled
def _clear(size: int, cells: Table, visits: Table) -> None:
    for y in range(size):
        for x in range(size):
            cells[y, x], visits[y, x] = Cell.EMPTY.value, NEVER
    for along in range(size):
        cells[0, along] = cells[size - 1, along] = Cell.OBSTACLE.value
        cells[along, 0] = cells[along, size - 1] = Cell.OBSTACLE.value


@compiled
def _scatter(ant: Ant, cells: Table, thing: Cell, count: int) -> None:
    for _ in range(count):
        x, y = _empty_cell(ant, cells)
        cells[y, x] = thing.value


@compiled
def _empty_cell(ant: Ant, cells: Table) -> tuple[int, int]:
    """One that the ant is not on. `Habitat` sees to it that there are many."""
    while True:
        x, y = _draw(ant, len(cells)), _draw(ant, len(cells))
        if cells[y, x] == Cell.EMPTY.value and (x != ant.x or y != ant.y):
            return x, y


@inlined
def _draw(ant: Ant, below: int) -> int:
    ant.draws += 1
    return int(uniform(ant.key, ant.draws) * below)
