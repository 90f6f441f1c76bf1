"""A baseline for the ant. It has the network's seven inputs, a coin, and no memory."""

import numpy as np

from ecogym.ant.layout import AHEAD, ANT
from ecogym.deciders.policy import Actions, Masks, Noise, Observations, Policy


class ScriptedAnt(Policy):
    """Carries food to the nest, or else follows its stronger intention, and never stands still.

    When its way is barred it steps to the left or to the right, as the coin says.
    """

    stochastic = True

    def __init__(self, name: str = "scripted-ant") -> None:
        super().__init__(name, ANT)

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        assert noise is not None
        mate, eat, forage, to_food, to_mate, to_nest, step_ok = observations.T
        goal = np.where(forage > 0, to_nest, np.where(eat >= mate, to_food, to_mate))
        direction = np.where((goal == AHEAD) & (step_ok == 0), noise[:, 0].round(), goal)
        return np.column_stack([2 * direction - 1, np.ones(len(direction))])
