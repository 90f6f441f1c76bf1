"""Childhood, fatigue and sleep: what makes an animal less than its genes."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.animals.senses import forget
from ecogym.world.codes import NOBODY, Gene, Intent, State
from ecogym.world.land.ground import length
from ecogym.world.mechanisms.society.state import HabitRules, Habits, SleepRules
from ecogym.world.state import Animal, Site

REVIVES_AT = 0.2  # the share of rest at which an animal that collapsed can be woken


@inlined
def is_adult(habits: Habits) -> bool:
    return habits.grown >= 1


@inlined
def is_tired(habits: Habits, sleep: SleepRules) -> bool:
    return sleep.is_on and habits.rested < sleep.tired_below


@inlined
def can_rest(habits: Habits, sleep: SleepRules) -> bool:
    return sleep.is_on and habits.rested < 1


@compiled
def take_stock(animal: Animal, habits: Habits, rules: HabitRules) -> None:
    """Work out what follows from its age and its rest."""
    childhood, sleep = rules.childhood, rules.sleep
    if childhood.is_on:
        habits.grown = min(animal.age / childhood.duration, 1.0)
        habits.stature = childhood.birth_share + (1 - childhood.birth_share) * habits.grown
    if not is_adult(habits):
        animal.urge, animal.ready = 0.0, False
    habits.vigour = habits.stature
    if is_tired(habits, sleep):
        left = habits.rested / sleep.tired_below
        habits.vigour *= sleep.exhausted_share + (1 - sleep.exhausted_share) * left


@inlined
def weaken(animal: Animal, habits: Habits) -> None:
    animal.max_speed = habits.top_speed * habits.vigour
    animal.upkeep = habits.adult_upkeep * habits.stature


@inlined
def tire(site: Site, animal: Animal, habits: Habits, sleep: SleepRules) -> None:
    """For the tick just past. A sprint tires twice as fast as standing."""
    if habits.asleep:
        habits.rested = min(habits.rested + site.tick_length / sleep.sleeping_time, 1.0)
    else:
        running = length(animal.step_x, animal.step_y) / animal.max_speed
        habits.rested = max(habits.rested - (site.tick_length + running) / sleep.waking_time, 0.0)
    habits.collapsed = habits.rested <= 0 or (habits.collapsed and habits.rested < REVIVES_AT)


@inlined
def stay(site: Site, animal: Animal, state: State) -> None:
    """Keep an animal where it is, in `state`, for this tick."""
    animal.state, animal.intent, animal.busy_until = state, Intent.WANDER, site.time


@compiled
def dim_sight(animal: Animal, habits: Habits) -> None:
    """Drop what it perceives only by eyes that are shut or weak. It keeps to a plant or a shore
    that it has set out for."""
    sight = 0.0 if habits.asleep else habits.vigour * animal.genes[Gene.VIEW_RADIUS]
    keenest = max(sight, animal.genes[Gene.HEARING_RADIUS])
    is_plant = not (animal.hunting or habits.sees_corpse)
    if animal.food.distance > (sight if is_plant else keenest) and not (
        is_plant and animal.state == State.GOING_TO_FOOD
    ):
        forget(animal.food)
        animal.hunting = habits.sees_corpse = False
    if animal.water.distance > keenest and animal.state != State.GOING_TO_WATER:
        forget(animal.water)
    if animal.threat.row != NOBODY and animal.threat.distance > keenest:
        forget(animal.threat)
