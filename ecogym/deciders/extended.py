"""The observations and actions that the extended layouts add to the rich ones."""

import numpy as np

from ecogym.deciders.layouts import CHOICES, CONTROLS, EXTENDED_COUNT, PRIORITY_EXTENDED
from ecogym.deciders.observing import write_bearing
from ecogym.deciders.policy import Actions, Masks, Observations
from ecogym.jit.decorators import compiled, kernel
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.senses import forget, point_out
from ecogym.world.codes import NOBODY, Intent, State
from ecogym.world.mechanisms.society.bodies import can_rest
from ecogym.world.mechanisms.society.burrows import can_hide
from ecogym.world.mechanisms.society.state import HabitRules, Habits, Society
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept
from ecogym.world.store import Store

HALF_PACK = 3.0  # n others in its pack are seen as n / (n + this)
TAKES_OVER = 0.5  # the value above which a control of hiding, resting or following ends steering

_NAMES = PRIORITY_EXTENDED.observations[-EXTENDED_COUNT:]
_WITHOUT_HABITS = [name in ("rested", "grown") or name.endswith("distance") for name in _NAMES]
_HABITS = slice(len(CHOICES), None)


def observe_extended(worlds: Store, rows: Table, out: Observations, masks: Masks) -> None:
    """Write the last columns of `out`, and of `masks` if it has any beyond the classic five."""
    added = np.empty((len(rows), EXTENDED_COUNT), np.float32)
    if worlds.society is None:
        added[:] = _WITHOUT_HABITS
    else:
        _observe(worlds.animals, worlds.society, rows, Percept.table(1), added)
    out[:, -EXTENDED_COUNT:] = added
    masks[:, _HABITS] = added[:, : masks.shape[1] - len(CHOICES)]


@kernel
def _observe(animals: Table, society: Society, rows: Table, spare: Table, out: Table) -> None:
    for slot in range(len(rows)):
        animal, habits, seen = animals[rows[slot]], society.habits[rows[slot]], out[slot]
        is_led = habits.guide.row != NOBODY and habits.leader != rows[slot]
        leader_asleep = is_led and society.habits[habits.leader].asleep
        at = _write_self(seen, animal, habits, society.rules[animal.species], leader_asleep)
        forget(spare[0])
        if habits.has_home:
            point_out(spare[0], animal, 0, wide(habits.home_x), wide(habits.home_y))
        for percept in (habits.refuge, habits.guide, spare[0]):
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


def intend_habits(worlds: Store, rows: Table, actions: Actions) -> None:
    """After the choices, or the throttle and turn, have been set."""
    if worlds.society is not None:
        worlds.animals["deliberate"][rows] = True
    if actions.ndim == 2:
        urges = actions[:, len(CONTROLS) :]
        taken = urges.max(axis=1, initial=-1) > TAKES_OVER
        worlds.animals["intent"][rows[taken]] = Intent.HIDE + urges[taken].argmax(axis=1)
    hiding = rows[worlds.animals["intent"][rows] == Intent.HIDE]
    if worlds.society is not None:
        hiding = hiding[worlds.society.habits["refuge"]["row"][hiding] == NOBODY]
    worlds.animals["intent"][hiding] = Intent.WANDER  # so that no reward takes it for an escape
