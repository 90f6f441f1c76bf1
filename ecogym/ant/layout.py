"""How a policy meets the ant: the paper's seven inputs and two outputs."""

from enum import IntEnum

from ecogym.deciders.policy import Layout

LEFT, AHEAD, RIGHT = 0.0, 0.5, 1.0


class Input(IntEnum):
    MATE = 0
    EAT = 1
    FORAGE = 2
    FOOD_DIRECTION = 3
    MATE_DIRECTION = 4
    NEST_DIRECTION = 5
    STEP_OK = 6


ANT = Layout("ant", tuple(it.name.lower() for it in Input), ("direction", "step"), discrete=False)
