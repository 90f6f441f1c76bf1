"""What animals with habits have to settle in a tick. The core settles the rest afterwards."""

import math

from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.world.animals.needs import is_spent
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import Claim, State
from ecogym.world.mechanisms.society.browsing import browse
from ecogym.world.mechanisms.society.burrows import go_underground, review_burrow
from ecogym.world.mechanisms.society.corpses import scavenge
from ecogym.world.mechanisms.society.courtship import court
from ecogym.world.mechanisms.society.herds import review_range
from ecogym.world.mechanisms.society.hunting import attack
from ecogym.world.mechanisms.society.litters import bear_litter
from ecogym.world.mechanisms.society.packs import review_pack
from ecogym.world.mechanisms.society.state import REVIEW_INTERVAL, Society
from ecogym.world.mechanisms.woodland.state import Flora
from ecogym.world.records import Table
from ecogym.world.space.heap import pop, push
from ecogym.world.state import Animal, Scratch, Site, Tables, World, select


@kernel
def settle_contests(tables: Tables, scratch: Scratch, society: Society, flora: Flora) -> None:
    """The animals take turns in an order drawn by lot."""
    world, waiting = select(tables, 0), 0
    for row in range(world.site.animal_count):
        animal = world.animals[row]
        if animal.due or _is_reviewing(world.site, animal):
            lot = uniform(key_for(world.site, animal.id, Purpose.CONTEST), 0)
            push(scratch.queue, waiting, lot, row)
            waiting += 1
    for size in range(waiting, 0, -1):
        _take_turn(world, society, flora, pop(scratch.queue, size), scratch.spots)


@inlined
def _is_reviewing(site: Site, animal: Animal) -> bool:
    return (site.tick + animal.id) % math.ceil(REVIEW_INTERVAL / site.tick_length) == 0


@compiled
def _take_turn(world: World, society: Society, flora: Flora, row: int, found: Table) -> None:
    site, animal = world.site, world.animals[row]
    rules = society.rules[animal.species]
    if animal.state == State.DEAD:
        return
    if animal.state == State.WAITING or animal.state == State.FIGHTING:
        animal.claim = Claim.NOTHING  # a suitor or a rival has just reached it
    elif _settle_claim(world, society, flora, row, found):
        animal.claim = Claim.NOTHING
    if animal.state != State.DEAD and animal.pregnant and site.time >= animal.gives_birth_at:
        if is_spent(animal):  # the core may yet feed it, and must not then deliver its young
            animal.gives_birth_at = site.time + site.tick_length
        else:
            bear_litter(world, society, row)
    if animal.state != State.DEAD and _is_reviewing(site, animal):
        if rules.burrows.is_on:
            review_burrow(world, society, row, found)
        if rules.herds.is_on:
            review_range(world, society, row, found)
        if rules.packs.is_on:
            review_pack(world, society, row, key_for(site, animal.id, Purpose.REVIEW), found)


@inlined
def _settle_claim(world: World, society: Society, flora: Flora, row: int, found: Table) -> bool:
    """False if the claim is one for the core."""
    animal, habits = world.animals[row], society.habits[row]
    claim = animal.claim
    if claim == Claim.PLANT and habits.sees_corpse:
        scavenge(world, society, row)
    elif claim == Claim.PLANT and flora.kinds[world.plants[animal.food.row].kind].woody.is_on:
        browse(world, flora, habits, row)
    elif claim == Claim.PREY:
        attack(world, society, row, found)
    elif claim == Claim.MATE:
        court(world, society, row)
    elif claim == Claim.ERRAND and animal.state >= State.GOING_HOME:
        going_home, burrows = (
            animal.state == State.GOING_HOME,
            society.rules[animal.species].burrows,
        )
        if not go_underground(world.site, society.burrows, animal, burrows) and going_home:
            habits.has_home = False
    else:
        return False
    return True
