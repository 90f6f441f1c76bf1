"""The Gymnasium spaces of an animal's or a creature's layout."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ecogym.deciders.layouts import drives_joints, lower_bounds
from ecogym.deciders.policy import Layout


def observation_space(layout: Layout) -> spaces.Box:
    if drives_joints(layout):
        from ecogym.creatures.senses import SENSE_LIMIT

        return spaces.Box(-SENSE_LIMIT, SENSE_LIMIT, (len(layout.observations),), np.float32)
    low = np.array(lower_bounds(layout), np.float32)
    return spaces.Box(low, np.ones_like(low))


def action_space(layout: Layout) -> spaces.Space[Any]:
    if layout.discrete:
        return spaces.Discrete(len(layout.actions))
    return spaces.Box(-1.0, 1.0, (len(layout.actions),), np.float32)
