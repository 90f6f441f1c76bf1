"""How a wanted angle becomes a motor's speed, for evolved brains and trained policies alike."""

import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.body import Body
from ecogym.jit.decorators import compiled
from ecogym.scenario.basics import DECISIONS_PER_SECOND as DECISIONS_PER_SECOND

SERVO_GAIN = 20.0  # 1/s; below the decision rate, so that a joint does not overshoot


def joint_ranges(body: Body) -> NDArray[np.float64]:
    """Three rows: each joint's middle angle, its swing either way, and its top speed."""
    low, high, top = np.array([(it.fmin, it.fmax, it.speed) for it in body.joints]).reshape(-1, 3).T
    return np.array([(high + low) / 2, (high - low) / 2, top])


@compiled
def servo_speed(
    target: float | NDArray[np.float64],
    angle: float | NDArray[np.float64],
    top_speed: float | NDArray[np.float64],
) -> NDArray[np.float64]:
    speed: NDArray[np.float64] = np.minimum(
        np.maximum(SERVO_GAIN * (target - angle), -top_speed), top_speed
    )
    return speed
