"""What an animal observes. A layout is a list of sensors, and `Sensor` is the base of your own."""

from ecogym.sensors.base import Sensor
from ecogym.sensors.body import Body
from ecogym.sensors.calls import Calls
from ecogym.sensors.clock import Clock
from ecogym.sensors.grid import Grid
from ecogym.sensors.nearest import Nearest
from ecogym.sensors.rays import Rays
from ecogym.sensors.targets import Targets

__all__ = ["Body", "Calls", "Clock", "Grid", "Nearest", "Rays", "Sensor", "Targets"]
