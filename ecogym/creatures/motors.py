"""How a wanted angle becomes a motor's speed, for evolved brains and trained policies alike."""

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import compiled

DECISIONS_PER_SECOND = 30
SERVO_GAIN = 20.0  # 1/s; below the decision rate, so that a joint does not overshoot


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
