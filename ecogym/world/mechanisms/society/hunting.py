"""A strike, where prey may hide, be guarded or fight back, and hunters may have help."""

from ecogym.jit.decorators import compiled
from ecogym.world.animals.feeding import catch_chance, eat, occupy, within_reach
from ecogym.world.animals.lives import die
from ecogym.world.animals.movement import face
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import Cause, State
from ecogym.world.mechanisms.society.corpses import feed_on, leave_corpse, meat_of
from ecogym.world.mechanisms.society.fights import beat, strength, wins
from ecogym.world.mechanisms.society.herds import count_guards
from ecogym.world.mechanisms.society.packs import count_hunters
from ecogym.world.mechanisms.society.state import Society
from ecogym.world.records import Table
from ecogym.world.state import Animal, Site, World

RETREAT_TIME = 20.0  # s for which a hunter that was driven off leaves its goals alone


@compiled
def attack(world: World, society: Society, row: int, found: Table) -> None:
    site, hunter = world.site, world.animals[row]
    prey_row, species = hunter.food.row, world.species[hunter.species]
    prey, key = world.animals[prey_row], key_for(site, hunter.id, Purpose.STRIKE)
    if prey.state == State.DEAD or prey.state == State.HIDING:
        return
    if not within_reach(site, world.cells, hunter, prey.x, prey.y, species.reach):
        return
    hunters = count_hunters(world, society, row, prey, found)
    if count_guards(world, society, prey_row, found) > hunters:
        _retreat(site, hunter, prey)
        return
    # Each hunter takes away a way to dodge: the prey's agility is divided among them.
    if uniform(key, 0) >= catch_chance(site, hunter, prey, world.species[prey.species]) ** (
        1 / hunters
    ):
        occupy(site, hunter, State.WAITING, species.recovery_time)
        return
    defence = society.rules[prey.species].defence
    fury = defence.fierceness * strength(prey, society.habits[prey_row])
    if defence.is_on and wins(
        fury, hunters * strength(hunter, society.habits[row]), uniform(key, 1)
    ):
        beat(world, prey_row, row, defence.wound)
        _retreat(site, hunter, prey)
    else:
        _kill(world, society, row, prey_row)


@compiled
def _retreat(site: Site, hunter: Animal, prey: Animal) -> None:
    face(hunter, hunter.x - prey.x, hunter.y - prey.y)
    hunter.baffled_until = site.time + RETREAT_TIME
    if hunter.state == State.GOING_TO_FOOD or hunter.state == State.STEERING:
        hunter.state = State.WANDERING  # and so keeps its heading


@compiled
def _kill(world: World, society: Society, row: int, prey_row: int) -> None:
    hunter, prey = world.animals[row], world.animals[prey_row]
    die(world, prey_row, Cause.PREDATION, row)
    meat = meat_of(prey, society.habits[prey_row], world.species[prey.species])
    share = world.species[hunter.species].prey_yield[prey.species]
    if society.rules[prey.species].corpse.is_on:
        feed_on(world, society, row, leave_corpse(world.site, society, prey, meat), share, prey_row)
    else:
        eat(world, row, meat * share, prey_row)
