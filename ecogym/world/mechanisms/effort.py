"""Effort: a body that tires, cannot turn or start at once, and pays for haste and for climbing.

The core moves each animal as its state would have it. `restrain` then takes that step back, and
gives it as much of it as its body allows. A hunter catches what its real path comes near.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.movement import face, take_step, turned
from ecogym.world.animals.needs import burn, can_eat, energy_share
from ecogym.world.codes import Claim, Gene, State
from ecogym.world.columns import Column
from ecogym.world.land.ground import height_at, length
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.records import Float32, Float64, Record, Table
from ecogym.world.state import (
    Animal,
    Site,
    SpeciesRules,
    Tables,
    World,
    select,
    settings_of,
)

if TYPE_CHECKING:
    from ecogym.world.store import Store

FADES_BELOW = 0.25  # the share of stamina below which top speed falls towards the lasting pace


class EffortRules(Record):
    """See `ecogym.scenario.mechanisms.Effort`."""

    costly_speed: Float64
    climbing_cost: Float64
    slope_drag: Float64
    sprint_time: Float64
    resting_time: Float64
    lasting_pace: Float64
    weak_below: Float64
    weakest: Float64
    speeding_up: Float64
    turning: Float64


class Outset(Record):
    """How an animal began this tick."""

    x: Float64
    y: Float64
    heading_x: Float64
    heading_y: Float64
    speed: Float32
    grade: Float32  # of its step, as rise over run; 0 downhill


class EffortPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        self._rules = worlds.add_settings("effort", EffortRules)
        self._fatigue = worlds.add_table("fatigue", np.float32, worlds.capacity.animals, "animals")
        self._is_exempt = np.array([bool(it.body) for it in worlds.scenario.species.values()], bool)
        self._outsets = Outset.table(*self._fatigue.shape)
        self.fatigue = fatigue = self._fatigue.reshape(-1)
        """The share of its stamina that each has used, in the rows of `Store.animals`."""

        def set_stamina(rows: Table, values: Table) -> None:
            fatigue[rows] = 1 - values.clip(0, 1)

        self.animal_columns = {"stamina": Column(lambda rows: 1 - fatigue[rows], set_stamina)}

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        self.fatigue[worlds.newcomers(numbers, first_animals)] = 0

    def before_tick(self, worlds: "Store", numbers: Table) -> None:
        _note_outsets(worlds.tables.sites, worlds.tables.animals, numbers, self._outsets)

    def restrain(self, worlds: "Store", numbers: Table) -> None:
        _restrain(
            worlds.tables, numbers, self._rules, self._is_exempt, self._outsets, self._fatigue
        )


@kernel
def _note_outsets(sites: Table, animals: Table, numbers: Table, outsets: Table) -> None:
    for number in numbers:
        for row in range(sites[number].animal_count):
            animal, outset = animals[number, row], outsets[number, row]
            outset.x, outset.y = animal.x, animal.y
            outset.heading_x, outset.heading_y = animal.heading_x, animal.heading_y
            outset.speed = length(animal.step_x, animal.step_y) / sites[number].tick_length


@kernel
def _restrain(
    tables: Tables, numbers: Table, rules: Table, is_exempt: Table, outsets: Table, fatigue: Table
) -> None:
    """A species is exempt if physics moves its bodies."""
    for number in numbers:
        world, own = select(tables, number), settings_of(rules, number)
        for row in range(world.site.animal_count):
            animal = world.animals[row]
            if _moves(animal) and not is_exempt[animal.species]:
                _take_real_step(world, own, animal, outsets[number, row], fatigue[number, row])
        for row in range(world.site.animal_count):  # now that all prey has moved
            animal = world.animals[row]
            if _moves(animal) and not is_exempt[animal.species]:
                species, outset = world.species[animal.species], outsets[number, row]
                if animal.hunting:
                    _lunge(world, animal, species, outset)
                _pay(world.site, own, animal, species, outset)
                fatigue[number, row] = _tire(world.site, own, animal, outset, fatigue[number, row])


@inlined
def _moves(animal: Animal) -> bool:
    return animal.state != State.DEAD and not animal.anchored


@inlined
def _take_real_step(
    world: World, rules: EffortRules, animal: Animal, outset: Outset, fatigue: float
) -> None:
    site, cells, seconds = world.site, world.cells, world.site.tick_length
    wanted = length(animal.step_x, animal.step_y)
    is_cut_short, share = _limit_turn(rules, animal, outset, seconds)
    outset.grade = 0.0
    if wanted == 0:
        return
    way_x, way_y = animal.step_x / wanted, animal.step_y / wanted
    if is_cut_short:
        way_x, way_y = animal.heading_x, animal.heading_y
    rise = height_at(site, cells, outset.x + way_x * wanted, outset.y + way_y * wanted)
    outset.grade = max(rise - height_at(site, cells, outset.x, outset.y), 0.0) / wanted
    speed = min(wanted * share / seconds, _top_speed(rules, animal, fatigue))
    gain = rules.speeding_up / math.sqrt(animal.genes[Gene.SIZE]) * seconds
    stride = min(speed / _drag(rules, animal, outset), outset.speed + gain) * seconds
    if is_cut_short or stride < wanted * (1 - 1e-6):
        _step_again(world, animal, outset, way_x * stride, way_y * stride)
        if animal.claim == Claim.ERRAND:  # the core checks the reach of every other claim
            animal.claim = Claim.NOTHING


@inlined
def _step_again(world: World, animal: Animal, outset: Outset, by_x: float, by_y: float) -> None:
    """An animal that is carried into an obstacle stops, and is then free to turn."""
    animal.x, animal.y, animal.step_x, animal.step_y = outset.x, outset.y, 0.0, 0.0
    take_step(world.site, world.cells, animal, by_x, by_y)


@inlined
def _limit_turn(
    rules: EffortRules, animal: Animal, outset: Outset, seconds: float
) -> tuple[bool, float]:
    """Whether it could not turn all the way, and the share of its stride that it still takes.

    One that makes for a goal brakes by how far it still faces away. One that steers does not.
    """
    x, y = animal.heading_x, animal.heading_y
    cosine = x * outset.heading_x + y * outset.heading_y
    most = rules.turning * seconds / max(animal.genes[Gene.SIZE] * outset.speed, 1e-9)  # rad
    if most >= math.pi or cosine >= 1 - most * most / 2 * (1 - most * most / 12):
        return False, 1.0  # by a bound on the cosine, which most steps meet
    if cosine >= math.cos(most):
        return False, 1.0
    side = 1.0 if outset.heading_x * y - outset.heading_y * x >= 0 else -1.0
    animal.heading_x, animal.heading_y = outset.heading_x, outset.heading_y
    new_x, new_y = turned(animal, math.cos(most), side * math.sin(most))
    face(animal, new_x, new_y)
    return True, 1.0 if animal.state == State.STEERING else max(x * new_x + y * new_y, 0.0)


@inlined
def _top_speed(rules: EffortRules, animal: Animal, fatigue: float) -> float:
    """Hunger and fatigue each set a limit, and the lower holds."""
    fed, fresh = energy_share(animal) / rules.weak_below, max(1 - fatigue, 0.0) / FADES_BELOW
    lasting = _lasting_pace(rules, animal)
    share = min(rules.weakest + (1 - rules.weakest) * fed, lasting + (1 - lasting) * fresh, 1.0)
    return animal.max_speed * share


@inlined
def _lasting_pace(rules: EffortRules, animal: Animal) -> float:
    """It is lower for a larger body, so a hunter cannot simply wear down smaller prey."""
    return min(rules.lasting_pace / math.sqrt(animal.genes[Gene.SIZE]), 0.99)


@inlined
def _drag(rules: EffortRules, animal: Animal, outset: Outset) -> float:
    """By how much the slope divides its speed. A climb is harder for a larger body."""
    return 1 + rules.slope_drag * math.sqrt(animal.genes[Gene.SIZE]) * outset.grade


@inlined
def _lunge(world: World, hunter: Animal, species: SpeciesRules, outset: Outset) -> None:
    """Claim prey that has ended its step within reach of the hunter's path, and not behind it."""
    is_after_it = hunter.state == State.GOING_TO_FOOD or hunter.state == State.STEERING
    if hunter.claim == Claim.PREY:
        hunter.claim = Claim.NOTHING
    if not (is_after_it and hunter.claim == Claim.NOTHING and can_eat(hunter, species)):
        return
    prey, stride = world.animals[hunter.food.row], length(hunter.step_x, hunter.step_y)
    way_x, way_y = hunter.heading_x, hunter.heading_y
    if stride > 0:
        way_x, way_y = wide(hunter.step_x) / stride, wide(hunter.step_y) / stride
    x, y = prey.x - outset.x, prey.y - outset.y
    ahead = min(x * way_x + y * way_y, stride)
    if ahead >= 0 and length(x - ahead * way_x, y - ahead * way_y) <= species.reach:
        hunter.claim = Claim.PREY
        if ahead < stride:
            _step_again(world, hunter, outset, way_x * ahead, way_y * ahead)


@inlined
def _pay(
    site: Site, rules: EffortRules, animal: Animal, species: SpeciesRules, outset: Outset
) -> None:
    """For haste and for the climb, as so many metres more than the core charges for."""
    metres = length(animal.step_x, animal.step_y)
    haste = metres / (site.tick_length * rules.costly_speed)
    more = animal.genes[Gene.SIZE] * metres * (haste * haste + rules.climbing_cost * outset.grade)
    burn(animal, species.moving_cost * more)
    animal.hydration = max(animal.hydration - species.moving_thirst * more, 0.0)


@inlined
def _tire(site: Site, rules: EffortRules, animal: Animal, outset: Outset, fatigue: float) -> float:
    speed = length(animal.step_x, animal.step_y) / site.tick_length * _drag(rules, animal, outset)
    pace, lasting = speed / animal.max_speed, _lasting_pace(rules, animal)
    if pace > lasting:
        change = min((pace - lasting) / (1 - lasting), 1.0) / rules.sprint_time
    else:
        change = ((pace / lasting) ** 2 - 1) / rules.resting_time
    return min(max(fatigue + change * site.tick_length, 0.0), 1.0)
