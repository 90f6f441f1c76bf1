"""The codes that the tables use."""

from enum import IntEnum

NOBODY = -1  # in place of a row or an id
HALF_DISTANCE = 10.0  # m; a distance d is observed as d / (d + this), and nothing as 1


class Gene(IntEnum):
    MAX_ENERGY = 0
    MAX_HYDRATION = 1
    MAX_URGE = 2
    AGE_LIMIT = 3
    ACCELERATION = 4
    SIZE = 5
    VIEW_ANGLE = 6
    VIEW_RADIUS = 7
    HEARING_RADIUS = 8
    NEUTRAL = 9


GENE_COUNT = len(Gene)
GENE_NAMES = tuple(gene.name.lower() for gene in Gene)
TRAIT_NAMES = (*GENE_NAMES, "max_speed")


class Ground(IntEnum):
    LAND = 0
    WATER = 1
    TREE = 2
    STEEP = 3
    CUT_OFF = 4  # land in a pocket too small to live in


class Intent(IntEnum):
    """What a decider asks for. The first eight are the prioritising actions."""

    WANDER = 0
    FOOD = 1
    WATER = 2
    MATE = 3
    FLEE = 4
    HIDE = 5
    REST = 6
    FOLLOW = 7
    ERRAND = 8  # go to the animal's `errand`
    STEER = 9
    STEER_OR_FLEE = 10  # steer, but let the scripted flight take over while a threat is perceived


class Gait(IntEnum):
    USUAL = 0  # a sprint after prey or from a threat, and otherwise a walk
    CREEP = 1
    WALK = 2
    RUN = 3


class State(IntEnum):
    """What an animal is doing."""

    DEAD = 0
    WANDERING = 1
    GOING_TO_FOOD = 2
    GOING_TO_WATER = 3
    GOING_TO_MATE = 4
    FLEEING = 5
    EATING = 6
    DRINKING = 7
    MATING = 8
    WAITING = 9
    STEERING = 10
    SLEEPING = 11
    HIDING = 12  # in a burrow, awake or asleep
    DIGGING = 13
    FIGHTING = 14
    TRAVELLING = 15  # this and the rest are errands
    FOLLOWING = 16
    GOING_HOME = 17
    BOLTING = 18  # to a burrow


class Attitude(IntEnum):
    """EvoWild's three states of conduct. Each animal's follows from its state."""

    MILD = 0
    AGGRESSIVE = 1
    SCARED = 2


class Claim(IntEnum):
    """What an animal has reached in this tick, and must now contest with others."""

    NOTHING = 0
    PLANT = 1
    PREY = 2
    WATER = 3
    MATE = 4
    ERRAND = 5


class Happening(IntEnum):
    ARRIVAL = 0  # placed in the world, not born in it
    BIRTH = 1
    DEATH = 2
    MEAL = 3
    DRINK = 4
    MATING = 5


class Cause(IntEnum):
    HUNGER = 0
    THIRST = 1
    AGE = 2
    PREDATION = 3
    REMOVAL = 4
    FIGHT = 5


def names(codes: type[IntEnum]) -> list[str]:
    """The lower-case name of each code, by value."""
    return [code.name.lower() for code in codes]


BLOW_UP = "blow_up"  # a further cause, where there are bodies
CAUSES = tuple(names(Cause))
"""The names of the built-in causes of death. A cause's code is its position here.

Example:
    >>> ecogym.CAUSES
    ('hunger', 'thirst', 'age', 'predation', 'removal', 'fight')
"""
