"""Running totals, fed from the event table: counts, energy accounts, and Welford's moments."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import compiled, kernel
from ecogym.jit.intrinsics import wide
from ecogym.scenario.basics import MAX_KINDS
from ecogym.world.codes import GENE_COUNT, NOBODY, TRAIT_NAMES, Cause, Happening
from ecogym.world.records import Float64, Int64, Record, Table
from ecogym.world.state import Animal, Event

AT_DEATH = ("age", "distance_travelled", "children")
MEASURES = (*TRAIT_NAMES, *AT_DEATH)
_MAX_SPEED, _AGE, _DISTANCE, _CHILDREN = range(GENE_COUNT, len(MEASURES))
_CORE_CAUSES = len(Cause)


class Moments(Record):
    count: Int64
    mean: Float64
    squares: Float64  # the sum of squared deviations from the mean


class Totals(Record):
    """Of one species."""

    arrivals: Int64
    births: Int64
    matings: Int64
    deaths: Annotated[NDArray[Any], (np.int64, (len(Cause),))]
    killed_by: Annotated[NDArray[Any], (np.int64, (MAX_KINDS,))]
    energy_arrived: Float64
    energy_eaten: Float64
    energy_burnt_by_the_dead: Float64
    energy_left_in_the_dead: Float64
    distance_of_the_dead: Float64


@kernel
def tally(
    sites: Table, events: Table, animals: Table, totals: Table, moments: Table, added_deaths: Table
) -> int:
    """Add a world's latest events to `totals[species]` and `moments[generation, species, :]`.

    Deaths by a mechanism's cause go to `added_deaths[species, :]`.
    Gives the highest generation among them. `moments` must have room for it.
    """
    newest = 0
    for number in range(sites[0].event_count):
        event = events[number]
        animal, total = animals[event.subject_row], totals[event.species]
        if event.happening == Happening.MEAL:
            total.energy_eaten += event.amount
        elif event.happening == Happening.MATING:
            total.matings += 1
        elif event.happening == Happening.DEATH:
            _count_death(event, animal, total, moments[animal.generation, event.species])
            if event.cause < _CORE_CAUSES:
                total.deaths[event.cause] += 1
            else:
                added_deaths[event.species, event.cause - _CORE_CAUSES] += 1
            if event.other_row != NOBODY:
                total.killed_by[animals[event.other_row].species] += 1
        elif event.happening == Happening.BIRTH or event.happening == Happening.ARRIVAL:
            _count_newcomer(event, animal, total, moments[animal.generation, event.species])
            newest = max(newest, animal.generation)
    return newest


@kernel
def tally_column(
    sites: Table, events: Table, values: Table, moments: Table, at_death: bool
) -> None:
    """Likewise add a mechanism's gene for each newcomer, or its column for each of the dead."""
    for number in range(sites[0].event_count):
        event = events[number]
        is_new = event.happening == Happening.BIRTH or event.happening == Happening.ARRIVAL
        if event.happening == Happening.DEATH if at_death else is_new:
            _add(moments[event.generation, event.species], values[event.subject_row] * 1.0)


@compiled
def _count_newcomer(event: Event, animal: Animal, total: Totals, moments: Table) -> None:
    if event.happening == Happening.BIRTH:
        total.births += 1
    else:
        total.arrivals += 1
        total.energy_arrived += event.amount
    for gene in range(GENE_COUNT):
        _add(moments[gene], wide(animal.genes[gene]))
    _add(moments[_MAX_SPEED], wide(animal.max_speed))


@compiled
def _count_death(event: Event, animal: Animal, total: Totals, moments: Table) -> None:
    total.energy_burnt_by_the_dead += animal.energy_burnt
    total.energy_left_in_the_dead += event.amount
    total.distance_of_the_dead += animal.distance_travelled
    _add(moments[_AGE], animal.age)
    _add(moments[_DISTANCE], animal.distance_travelled)
    _add(moments[_CHILDREN], wide(animal.children))


@compiled
def _add(moments: Moments, value: float) -> None:
    """Welford's (1962) update."""
    moments.count += 1
    surprise = value - moments.mean
    moments.mean += surprise / moments.count
    moments.squares += surprise * (value - moments.mean)
