"""The state machine: an intent whose requirement is met becomes a state, which then acts."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import prefetch_lines, wide
from ecogym.world.animals.movement import (
    contact_after,
    flee,
    push_ahead,
    set_off,
    travel,
    turn,
    wander,
)
from ecogym.world.animals.needs import can_drink, can_eat, can_flee, can_mate, is_spent, metabolise
from ecogym.world.animals.senses import point_out
from ecogym.world.codes import NOBODY, Claim, Gait, Intent, State
from ecogym.world.land.ground import prefetch_ground, prefetch_way
from ecogym.world.records import Table
from ecogym.world.state import LINES_IN_USE, Animal, Scratch, Site, SpeciesRules, World

CREEPING = 0.5  # as a share of its walking pace
_LOOK_AHEAD = 6  # rows
_MANY = 100  # animals; a world with fewer is in the cache already, or is prefetched as an arena


@inlined
def act(
    world: World, scratch: Scratch, first_row: int, end_row: int, moves: bool, burns: bool
) -> None:
    """Move some animals, let them pay for the tick, or both. Each writes to its own row only."""
    site = world.site
    for row in range(first_row, end_row):
        animal = world.animals[row]
        if site.animal_count > _MANY and row + _LOOK_AHEAD < end_row:
            soon = world.animals[row + _LOOK_AHEAD]
            prefetch_lines(world.animals, row + 2 * _LOOK_AHEAD, LINES_IN_USE)
            prefetch_move(site, world.cells, soon)
        if animal.state == State.DEAD or animal.anchored:
            continue
        species = world.species[animal.species]
        if moves:
            animal.step_x = animal.step_y = 0.0
            state = _next_state(site, animal, species)
            if state != animal.state:
                if state == State.WANDERING and animal.state != State.FLEEING:
                    set_off(site, animal)
                animal.state, animal.has_waypoint = state, False
            _carry_out(site, world.cells, scratch, animal, species)
            animal.gait = Gait.USUAL
        if burns:
            metabolise(site, animal, species)
            in_labour = animal.pregnant & (site.time >= animal.gives_birth_at)
            animal.due = (animal.claim != Claim.NOTHING) | in_labour | is_spent(animal)


@inlined
def prefetch_move(site: Site, cells: Table, animal: Animal) -> None:
    """Start loading the cells that an animal will probably test in its next move."""
    prefetch_ground(site, cells, animal.x, animal.y)
    for_food, for_water = animal.intent == Intent.FOOD, animal.intent == Intent.WATER
    goal = animal.food if for_food else animal.water
    if (for_food | for_water) & (goal.row != NOBODY):
        prefetch_way(site, cells, animal.x, animal.y, wide(goal.x), wide(goal.y))


@inlined
def _next_state(site: Site, animal: Animal, species: SpeciesRules) -> int:
    intent, threatened = animal.intent, can_flee(animal)
    if threatened and (intent == Intent.FLEE or intent == Intent.STEER_OR_FLEE):
        animal.busy_until = 0.0
        return State.FLEEING.value
    if threatened and intent == Intent.STEER:
        animal.busy_until = 0.0
    if site.time <= animal.busy_until:
        return animal.state
    if intent == Intent.STEER or intent == Intent.STEER_OR_FLEE:
        return State.STEERING.value
    if site.time > animal.baffled_until:
        if intent == Intent.FOOD and can_eat(animal, species):
            return State.GOING_TO_FOOD.value
        if intent == Intent.WATER and can_drink(animal, species):
            return State.GOING_TO_WATER.value
        if intent == Intent.MATE and can_mate(animal):
            return State.GOING_TO_MATE.value
        if intent == Intent.ERRAND:
            return animal.errand_state
    return State.WANDERING.value


@inlined
def _carry_out(
    site: Site, cells: Table, scratch: Scratch, animal: Animal, species: SpeciesRules
) -> None:
    state = animal.state
    sprint = animal.max_speed * site.tick_length
    if state == State.WANDERING:
        wander(site, cells, animal, sprint * pace_of(animal, species, species.pace))
    elif state == State.FLEEING:
        flee(site, cells, animal, sprint * pace_of(animal, species, 1.0))
    elif state == State.STEERING:
        _steer(site, cells, animal, species, sprint)
    elif state <= State.GOING_TO_MATE or state >= State.TRAVELLING:
        pace = species.pace
        if state == State.GOING_TO_FOOD:
            goal, claim, pace = animal.food, _food_claim(animal), 1.0 if animal.hunting else pace
        elif state == State.GOING_TO_WATER:
            goal, claim = animal.water, Claim.WATER
        elif state == State.GOING_TO_MATE:
            goal, claim = animal.mate, Claim.MATE
        else:
            goal, claim, pace = animal.errand, Claim.ERRAND, wide(animal.errand_pace)
        stride = sprint * pace_of(animal, species, pace)
        if travel(site, cells, scratch.nodes, scratch.queue, animal, goal, stride, species.reach):
            animal.claim = claim


@inlined
def pace_of(animal: Animal, species: SpeciesRules, usual: float) -> float:
    """The share of its top speed that its gait asks for."""
    if animal.gait == Gait.USUAL:
        return usual
    if animal.gait == Gait.RUN:
        return 1.0
    return species.pace * (CREEPING if animal.gait == Gait.CREEP else 1.0)


@compiled
def _steer(site: Site, cells: Table, animal: Animal, species: SpeciesRules, sprint: float) -> None:
    """Turn and go, stopping at anything wanted that comes within reach."""
    turn(animal)
    stride = sprint * (0.5 + 0.5 * animal.throttle)
    for wanted, goal, claim in (
        (can_mate(animal), animal.mate, Claim.MATE),
        (can_eat(animal, species), animal.food, _food_claim(animal)),
        (can_drink(animal, species), animal.water, Claim.WATER),
    ):
        ahead = contact_after(animal, goal, stride, species.reach) if wanted else -1.0
        if ahead >= 0:
            stride, animal.claim = ahead, claim
            break
    push_ahead(site, cells, animal, stride)


@inlined
def _food_claim(animal: Animal) -> Claim:
    return Claim.PREY if animal.hunting else Claim.PLANT


@compiled
def send(animal: Animal, state: State, x: float, y: float, pace: float) -> None:
    """Give an animal an errand for this tick, on which it will be in `state`."""
    animal.intent, animal.errand_state, animal.errand_pace = Intent.ERRAND, state, pace
    point_out(animal.errand, animal, 0, x, y)
