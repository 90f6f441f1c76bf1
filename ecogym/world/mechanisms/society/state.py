"""The tables of animals' habits. An animal has its `Habits` in the row of the same number."""

from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import inlined
from ecogym.world.codes import names
from ecogym.world.mechanisms.woodland.state import Flora, Seed
from ecogym.world.records import Flag, Float32, Float64, Int8, Int32, Int64, Record, Table
from ecogym.world.state import Grid, Percept, PerKind, rules_of

REVIEW_INTERVAL = 5.0  # s between an animal's thoughts about its home and its pack


class Trait(IntEnum):
    """The genes of habits. In a crossover they follow the core's."""

    FAMILY_SIZE = 0
    COURAGE = 1
    PACK_SIZE = 2
    LEADERSHIP = 3
    SOCIABILITY = 4


TRAIT_COUNT = len(Trait)
HABIT_GENE_NAMES = names(Trait)
Traits = Annotated[NDArray[Any], (np.float32, (TRAIT_COUNT,))]


class Habits(Record):
    female: Flag
    asleep: Flag
    was_asleep: Flag  # when it last sensed, which is what its followers go by
    collapsed: Flag  # from exhaustion, so that nothing wakes it
    has_home: Flag
    sees_corpse: Flag  # its `food` is a row of the corpses
    seed_count: Int8  # in its gut
    seed_kind: Int8
    grown: Float32  # from 0 at birth to 1 as an adult
    rested: Float32  # from 0 to 1
    stature: Float32  # the share of an adult's upkeep and meat that it has
    vigour: Float32  # the share of its speed and sight that it has
    top_speed: Float32  # at full vigour
    adult_upkeep: Float32
    leader: Int32  # a row; its own if it leads, or is alone
    pack_size: Int32
    refuge: Percept  # the nearest burrow
    guide: Percept  # its leader, or the middle of its herd
    home_x: Float32
    home_y: Float32
    settles_at: Float64  # if it has no home
    truce_until: Float64
    burnt_at_dropping: Float64
    genes: Traits
    sire_genes: Traits
    last_seed: Seed
    seed_before: Seed


class Burrow(Record):
    x: Float32
    y: Float32
    falls_in_at: Float64


class Corpse(Record):
    x: Float32
    y: Float32
    species: Int32
    meat: Float64
    rots_at: Float64


class Commons(Record):
    """Everything of which the society has just one."""

    corpse_count: Int64
    corpse_grid: Grid


class BreedingRules(Record):
    """See `ecogym.scenario.habits`, as for the next eight."""

    is_on: Flag
    sexes: Flag
    twins: Flag
    mate_choice: Flag
    method: Int8  # a Crossover
    litter_deviation: Float64
    smallest_litter: Int64


class ChildhoodRules(Record):
    is_on: Flag
    duration: Float64
    birth_share: Float64


class SleepRules(Record):
    is_on: Flag
    waking_time: Float64
    sleeping_time: Float64
    tired_below: Float64
    exhausted_share: Float64


class CorpseRules(Record):
    is_on: Flag
    lasts: Float64
    carrion_share: Float64


class DungRules(Record):
    is_on: Flag
    after_burning: Float64
    seed_chance: Float64


class DefenceRules(Record):
    is_on: Flag
    fierceness: Float64
    wound: Float64


class BurrowRules(Record):
    is_on: Flag
    refuge_range: Float64
    digging_time: Float64
    lasts: Float64
    leaving_time: Float64


class PackRules(Record):
    is_on: Flag
    spread: Float64
    assist_range: Float64
    feud_chance: Float64
    challenge_chance: Float64
    wound: Float64
    hunt_together: Flag


class HerdRules(Record):
    is_on: Flag
    home_range: Float64
    straying: Float64
    guard_range: Float64
    leaving_time: Float64


class HabitRules(Record):
    breeding: BreedingRules
    childhood: ChildhoodRules
    sleep: SleepRules
    corpse: CorpseRules
    dung: DungRules
    defence: DefenceRules
    burrows: BurrowRules
    packs: PackRules
    herds: HerdRules
    usual_litter: Int64
    corpse_tags: Int64  # a bit for each species whose corpses it eats
    corpse_yield: PerKind


class Society(NamedTuple):
    """Each table has a leading axis of worlds, which `select_society` takes away."""

    rules: Table  # HabitRules
    ranges: Table  # GeneRange, by species and trait
    habits: Table  # Habits
    burrows: Table  # Burrow, for each square of land, row by row from the south-west corner
    commons: Table  # one Commons
    corpses: Table  # Corpse


class Social(NamedTuple):
    """Selects this package's version of each `replaceable` step, and holds what those need."""

    society: Society
    flora: Flora
    found: Table  # Spot, as working memory


@inlined
def select_society(society: Society, number: int) -> Society:
    return Society(
        rules_of(society.rules, number),
        rules_of(society.ranges, number),
        society.habits[number],
        society.burrows[number],
        society.commons[number],
        society.corpses[number],
    )
