"""What both the settings and the compiled rules need. Editing the rest recompiles nothing."""

import math

MAX_KINDS = 30  # of animal, and of plant: a diet is a set of bits
PLOT_SIZE = 20.0  # m; the side of the squares within which plants crowd each other
DECISIONS_PER_SECOND = 30  # of whatever moves a body's joints
SQUARE_METRES_PER_HECTARE = 10_000


def max_speed(acceleration: float, size: float) -> float:
    """Equation 3.1 of Atterfors et al. (2021), in m/s: middling bodies are the fastest."""
    bulk = math.pow(size, 1.34)
    return acceleration * math.pow(size, 0.4) * (1 - math.exp(-1.5 * bulk)) - bulk
