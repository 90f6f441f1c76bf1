"""What habits change in a strike: prey may be guarded or fight back, and hunters may have help."""

from ecogym.jit.decorators import compiled, replaces
from ecogym.world.animals.feeding import count_attackers, eat, eat_kill, fights_off
from ecogym.world.animals.movement import face
from ecogym.world.codes import State
from ecogym.world.mechanisms.society.corpses import feed_on, leave_corpse, meat_of
from ecogym.world.mechanisms.society.fights import beat, strength, wins
from ecogym.world.mechanisms.society.herds import count_guards
from ecogym.world.mechanisms.society.packs import count_hunters
from ecogym.world.mechanisms.society.state import Social
from ecogym.world.state import Animal, Site, World

RETREAT_TIME = 20.0  # s for which a hunter that was driven off leaves its goals alone


@replaces(count_attackers, Social)
def _count_attackers(social: Social, world: World, row: int) -> int:
    hunter = world.animals[row]
    prey = world.animals[hunter.food.row]
    hunters = count_hunters(world, social.society, row, prey, social.found)
    if count_guards(world, social.society, hunter.food.row, social.found) > hunters:
        _retreat(world.site, hunter, prey)
        return 0
    return hunters


@replaces(fights_off, Social)
def _fights_off(social: Social, world: World, row: int, attackers: int, luck: float) -> bool:
    society, hunter = social.society, world.animals[row]
    prey_row = hunter.food.row
    prey = world.animals[prey_row]
    defence = society.rules[prey.species].defence
    fury = defence.fierceness * strength(prey, society.habits[prey_row])
    if not (defence.is_on and wins(fury, attackers * strength(hunter, society.habits[row]), luck)):
        return False
    beat(world, prey_row, row, defence.wound)
    _retreat(world.site, hunter, prey)
    return True


@compiled
def _retreat(site: Site, hunter: Animal, prey: Animal) -> None:
    face(hunter, hunter.x - prey.x, hunter.y - prey.y)
    hunter.baffled_until = site.time + RETREAT_TIME
    if hunter.state == State.GOING_TO_FOOD or hunter.state == State.STEERING:
        hunter.state = State.WANDERING  # and so keeps its heading


@replaces(eat_kill, Social)
def _eat_kill(social: Social, world: World, row: int) -> None:
    society, hunter = social.society, world.animals[row]
    prey_row = hunter.food.row
    prey = world.animals[prey_row]
    meat = meat_of(prey, society.habits[prey_row], world.species[prey.species])
    share = world.species[hunter.species].prey_yield[prey.species]
    if society.rules[prey.species].corpse.is_on:
        feed_on(world, society, row, leave_corpse(world.site, society, prey, meat), share, prey_row)
    else:
        eat(world, row, meat * share, prey_row)
