"""What an animal observes. A layout is a list of sensors, and `Sensor` is the base of your own."""

from ecogym.sensors.base import Sensor
from ecogym.sensors.nearest import Nearest

__all__ = ["Nearest", "Sensor"]
