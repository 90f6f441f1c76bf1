"""What animals with habits settle in a round of turns of their own, before the core's round.

Courtship, hunting and litters are imported for the steps that they replace, and so that the cache
of compiled code follows their source.
"""

import math

from ecogym.jit.decorators import inlined, kernel, replaces
from ecogym.world.animals.breeding import give_birth, mate
from ecogym.world.animals.feeding import strike
from ecogym.world.animals.needs import is_spent
from ecogym.world.chance import Purpose, key_for
from ecogym.world.codes import Claim, State
from ecogym.world.mechanisms.society.browsing import browse
from ecogym.world.mechanisms.society.burrows import go_underground, review_burrow
from ecogym.world.mechanisms.society.corpses import scavenge
from ecogym.world.mechanisms.society.courtship import pick_mate  # noqa: F401
from ecogym.world.mechanisms.society.herds import review_range
from ecogym.world.mechanisms.society.hunting import RETREAT_TIME  # noqa: F401
from ecogym.world.mechanisms.society.litters import found_habits  # noqa: F401
from ecogym.world.mechanisms.society.packs import review_pack
from ecogym.world.mechanisms.society.state import REVIEW_INTERVAL, Social, Society, select_society
from ecogym.world.mechanisms.woodland.state import Flora, select_flora
from ecogym.world.records import Table
from ecogym.world.state import Animal, Scratch, Site, Tables, World, select
from ecogym.world.turns import needs_turn, take_turn, take_turns


@kernel
def settle_contests(
    tables: Tables, scratch: Scratch, numbers: Table, society: Society, flora: Flora
) -> None:
    for number in numbers:
        social = Social(select_society(society, number), select_flora(flora, number), scratch.spots)
        take_turns(social, select(tables, number), scratch.queue)


@replaces(needs_turn, Social)
def _needs_turn(social: Social, site: Site, animal: Animal) -> bool:
    return animal.due or _is_reviewing(site, animal)


@inlined
def _is_reviewing(site: Site, animal: Animal) -> bool:
    interval = math.ceil(REVIEW_INTERVAL / site.tick_length)
    return (site.tick + animal.id) % interval == 0 and not animal.anchored


@replaces(take_turn, Social)
def _take_turn(social: Social, world: World, row: int) -> None:
    site, animal, society, found = world.site, world.animals[row], social.society, social.found
    rules = society.rules[animal.species]
    if animal.state == State.DEAD:
        return
    is_held = (
        animal.state == State.WAITING or animal.state == State.FIGHTING
    )  # by a suitor or rival
    if (is_held and not animal.anchored) or _settle_claim(social, world, row):
        animal.claim = Claim.NOTHING
    if animal.state != State.DEAD and animal.pregnant and site.time >= animal.gives_birth_at:
        if is_spent(animal):  # a meal in the core's turn may save her, and the birth is put off
            animal.gives_birth_at = site.time + site.tick_length
        else:
            give_birth(social, world, row)
    if animal.state != State.DEAD and _is_reviewing(site, animal):
        if rules.burrows.is_on:
            review_burrow(world, society, row, found)
        if rules.herds.is_on:
            review_range(world, society, row, found)
        if rules.packs.is_on:
            review_pack(world, society, row, key_for(site, animal.id, Purpose.REVIEW), found)


@inlined
def _settle_claim(social: Social, world: World, row: int) -> bool:
    """False if the claim is one for the core."""
    society, flora = social.society, social.flora
    animal, habits = world.animals[row], society.habits[row]
    claim = animal.claim
    if claim == Claim.PLANT and habits.sees_corpse:
        scavenge(world, society, row)
    elif claim == Claim.PLANT and flora.kinds[world.plants[animal.food.row].kind].woody.is_on:
        browse(world, flora, habits, row)
    elif claim == Claim.PREY:
        strike(social, world, row)
    elif claim == Claim.MATE:
        mate(social, world, row)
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
