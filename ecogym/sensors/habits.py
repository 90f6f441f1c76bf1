"""The compiled part of the extended observations, which only a world with habits loads."""

from ecogym.jit.decorators import compiled, kernel
from ecogym.jit.intrinsics import wide
from ecogym.sensors.writing import write_bearing
from ecogym.world.animals.senses import forget, point_out
from ecogym.world.codes import NOBODY, State
from ecogym.world.mechanisms.society.bodies import can_rest
from ecogym.world.mechanisms.society.burrows import can_hide
from ecogym.world.mechanisms.society.state import HabitRules, Habits
from ecogym.world.records import Table
from ecogym.world.state import Animal, rules_of

HALF_PACK = 3.0  # n others in its pack are seen as n / (n + this)


@kernel
def observe_habits(
    animals: Table, habits: Table, rules: Table, rows: Table, spare: Table, out: Table
) -> None:
    """`spare` is one Percept, as working memory."""
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        animal, own, seen = animals[number, row], habits[number, row], out[slot]
        is_led = own.guide.row != NOBODY and own.leader != row
        leader_asleep = is_led and habits[number, own.leader].asleep
        at = _write_self(seen, animal, own, rules_of(rules, number)[animal.species], leader_asleep)
        forget(spare[0])
        if own.has_home:
            point_out(spare[0], animal, 0, wide(own.home_x), wide(own.home_y))
        for percept in (own.refuge, own.guide, spare[0]):
            at = write_bearing(seen, at, animal, percept)


@compiled
def _write_self(
    out: Table, animal: Animal, habits: Habits, rules: HabitRules, leader_asleep: bool
) -> int:
    out[0], out[1] = can_hide(habits), can_rest(habits, rules.sleep)
    out[2], out[3], out[4] = habits.guide.row != NOBODY, habits.rested, habits.asleep
    out[5], out[6] = animal.state == State.HIDING, habits.grown
    out[7] = habits.female and rules.breeding.sexes
    out[8] = (habits.pack_size - 1) / (habits.pack_size - 1 + HALF_PACK)
    out[9], out[10] = leader_asleep, habits.sees_corpse
    return 11
