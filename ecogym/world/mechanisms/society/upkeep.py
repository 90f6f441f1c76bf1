"""What follows a tick, or a change from outside, before the animals sense again."""

from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.world.codes import Cause, Happening, State
from ecogym.world.mechanisms.society.bodies import take_stock
from ecogym.world.mechanisms.society.browsing import drop_dung
from ecogym.world.mechanisms.society.corpses import leave_corpse, meat_of, overlook_corpse
from ecogym.world.mechanisms.society.litters import found_habits
from ecogym.world.mechanisms.society.packs import regroup
from ecogym.world.mechanisms.society.state import Society, select_society
from ecogym.world.mechanisms.woodland.state import Flora, select_flora
from ecogym.world.records import Table
from ecogym.world.state import Tables, World, select


@kernel
def tidy_up(
    tables: Tables,
    spots: Table,
    numbers: Table,
    society: Society,
    flora: Flora,
    first_ids: Table,
    ticked: bool,
) -> None:
    """Animals from id `first_ids[slot]` on were just placed. It is empty if none were."""
    for slot in range(len(numbers)):
        number = numbers[slot]
        world, own = select(tables, number), select_society(society, number)
        for row in range(world.site.animal_count if len(first_ids) else 0):
            if world.animals[row].id >= first_ids[slot]:
                found_habits(world, own, row)
        _tidy_up(world, own, select_flora(flora, number), spots, ticked)


@inlined
def _tidy_up(world: World, society: Society, flora: Flora, spots: Table, ticked: bool) -> None:
    if ticked:
        _lay_out_the_dead(world, society)
    for row in range(world.site.animal_count):
        animal, habits = world.animals[row], society.habits[row]
        if animal.state == State.DEAD:
            continue
        rules = society.rules[animal.species]
        take_stock(animal, habits, rules)
        overlook_corpse(animal, habits)
        habits.asleep &= animal.state == State.SLEEPING or animal.state == State.HIDING
        habits.was_asleep = habits.asleep
        if ticked and rules.dung.is_on:
            drop_dung(world, flora, habits, rules.dung, row)
    regroup(world, society, spots)


@compiled
def _lay_out_the_dead(world: World, society: Society) -> None:
    """Leave a corpse for each of the tick's dead. A hunter's kill has one already."""
    for number in range(world.site.event_count):
        event = world.events[number]
        corpse = society.rules[event.species].corpse
        if event.happening == Happening.DEATH and event.cause != Cause.PREDATION and corpse.is_on:
            animal, habits = world.animals[event.subject_row], society.habits[event.subject_row]
            meat = corpse.carrion_share * meat_of(animal, habits, world.species[event.species])
            leave_corpse(world.site, society, animal, meat)
