"""Hiding, resting and following, turned into what the core's state machine understands.

A decider with an extended layout chooses these itself. For any other they are instincts, which
take over from fleeing and from wandering. A steered animal never wanders, and so never follows.
"""

from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.behaviour import send
from ecogym.world.animals.needs import (
    DESPERATE,
    can_flee,
    energy_share,
    hydration_share,
    is_thriving,
)
from ecogym.world.codes import NOBODY, Intent, State
from ecogym.world.mechanisms.society.bodies import can_rest, is_tired, stay, tire, weaken
from ecogym.world.mechanisms.society.burrows import DOORSTEP, can_hide, keep_up
from ecogym.world.mechanisms.society.homes import distance_home, keep_within
from ecogym.world.mechanisms.society.state import HabitRules, Habits, Society, Trait, select_society
from ecogym.world.records import Table
from ecogym.world.state import Animal, Site, SpeciesRules, rules_of

CATCHING_UP = 1.5  # times its usual pace


@kernel
def interpret_intents(
    sites: Table, species: Table, animals: Table, numbers: Table, society: Society
) -> None:
    for number in numbers:
        own = select_society(society, number)
        _interpret(sites[number], rules_of(species, number), animals[number], own)


@inlined
def _interpret(site: Site, species: Table, animals: Table, society: Society) -> None:
    for row in range(site.animal_count):
        animal, habits = animals[row], society.habits[row]
        if animal.state == State.DEAD or animal.anchored:
            continue
        kind, rules = species[animal.species], society.rules[animal.species]
        if rules.sleep.is_on:
            tire(site, animal, habits, rules.sleep)
        weaken(animal, habits)
        if animal.state == State.HIDING:
            keep_up(site, society.burrows, habits, rules.burrows)
        if not animal.deliberate:
            animal.intent = _instinct(
                site, animal, habits, kind, rules, society.habits[habits.leader]
            )
        animal.deliberate = False
        _carry_out(site, animal, habits, kind, rules)


@compiled
def _instinct(
    site: Site,
    animal: Animal,
    habits: Habits,
    species: SpeciesRules,
    rules: HabitRules,
    leader: Habits,
) -> int:
    intent = animal.intent
    if (intent == Intent.FLEE or intent == Intent.STEER_OR_FLEE) and can_flee(animal):
        return Intent.HIDE.value if can_hide(habits) else intent
    if min(energy_share(animal), hydration_share(animal)) < DESPERATE:
        return intent
    if intent >= Intent.STEER and not can_flee(animal):
        is_sleepy = is_tired(habits, rules.sleep) or (habits.asleep and habits.rested < 1)
        return Intent.REST.value if is_sleepy and site.time > animal.busy_until else intent
    if intent != Intent.WANDER:
        return intent
    if not habits.asleep and habits.guide.row != NOBODY and _has_strayed(habits, rules):
        return Intent.FOLLOW.value
    if habits.asleep or leader.was_asleep or is_tired(habits, rules.sleep):
        return Intent.REST.value
    if habits.has_home and animal.state == State.WANDERING and is_thriving(animal, species):
        keep_within(animal, habits, _home_range(animal, habits, rules))
    return intent


@inlined
def _has_strayed(habits: Habits, rules: HabitRules) -> bool:
    if rules.packs.is_on:
        return habits.guide.distance > rules.packs.spread
    return bool(habits.guide.distance * habits.genes[Trait.SOCIABILITY] > rules.herds.straying)


@inlined
def _home_range(animal: Animal, habits: Habits, rules: HabitRules) -> float:
    if rules.herds.is_on:
        return rules.herds.home_range
    return DOORSTEP if animal.ready else wide(habits.genes[Trait.COURAGE])


@compiled
def _carry_out(
    site: Site, animal: Animal, habits: Habits, species: SpeciesRules, rules: HabitRules
) -> None:
    """An intent whose requirement is unmet stays as it is, and the core takes it for wandering."""
    intent, is_inside = animal.intent, animal.state == State.HIDING
    habits.asleep = False
    if habits.collapsed:
        _sleep(site, animal, habits)
    elif intent == Intent.HIDE and is_inside:
        habits.asleep = can_rest(habits, rules.sleep) and not can_flee(animal)
        stay(site, animal, State.HIDING)
    elif intent == Intent.HIDE and can_hide(habits):
        if can_flee(animal):
            animal.busy_until = animal.baffled_until = 0.0
        send(animal, State.BOLTING, wide(habits.refuge.x), wide(habits.refuge.y), 1.0)
    elif intent == Intent.REST and can_rest(habits, rules.sleep) and site.time > animal.busy_until:
        can_get_home = habits.has_home and site.time > animal.baffled_until
        is_near = distance_home(animal, habits) <= habits.genes[Trait.COURAGE]
        if rules.burrows.is_on and can_get_home and is_near and not is_inside:
            send(animal, State.GOING_HOME, wide(habits.home_x), wide(habits.home_y), species.pace)
        else:
            _sleep(site, animal, habits)
    elif intent == Intent.FOLLOW and habits.guide.row != NOBODY:
        pace = min(CATCHING_UP * species.pace, 1.0)
        send(animal, State.FOLLOWING, wide(habits.guide.x), wide(habits.guide.y), pace)


@inlined
def _sleep(site: Site, animal: Animal, habits: Habits) -> None:
    habits.asleep = True
    stay(site, animal, State.HIDING if animal.state == State.HIDING else State.SLEEPING)
