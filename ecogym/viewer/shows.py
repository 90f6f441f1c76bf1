"""What can be watched: something that goes on in steps. Here, simulations and recorded runs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ecogym.deciders.heredity import recall
from ecogym.deciders.policy import Memory, Policy
from ecogym.errors import whole_number
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.simulation import Simulation
from ecogym.simulation.views import Columns
from ecogym.world.codes import State
from ecogym.world.store import Store

if TYPE_CHECKING:
    from ecogym.recording.reader import Recording

LONGEST_STEP = 0.5  # s of the wall clock; a forest's ticks last hours


class Show(ABC):
    title: str
    step_seconds = LONGEST_STEP
    """How long a step is shown at normal speed."""
    notice: str | None = None
    """Something that the user should know about it, which is shown under the title."""
    times: Sequence[float] = ()
    """The simulated seconds of each moment that `seek` can go to, if any."""
    position = 0

    @property
    def length(self) -> int:
        return len(self.times)

    @property
    @abstractmethod
    def time(self) -> float:
        """Simulated seconds."""

    @abstractmethod
    def step(self) -> None: ...

    @property
    def has_ended(self) -> bool:
        return False

    def seek(self, position: int) -> None:
        self.position = whole_number("The position", position, 0, self.length - 1)


class Sight(NamedTuple):
    """Everything that stands on the land at one moment."""

    animals: Columns
    plants: Columns
    burrows: Columns
    corpses: Columns


class WorldShow(Show):
    """A show of land, plants and animals."""

    is_continuous = True
    """Whether a step is one tick."""
    episode = 0
    """The land changes with this, and ids begin again."""
    star: int | None = None
    """The id of the animal that the show is about."""

    @property
    @abstractmethod
    def worlds(self) -> Store: ...

    @abstractmethod
    def sight(self) -> Sight: ...

    @abstractmethod
    def maps(self) -> Columns: ...

    @abstractmethod
    def policy(self, decider: int) -> Policy: ...

    @property
    def scenario(self) -> Scenario:
        return self.worlds.scenario

    @property
    def time(self) -> float:
        return float(self.worlds.tables.sites["time"][0])

    def memory(self, row: int) -> Memory:
        """A copy of what the policy of the animal in `row` remembers, as a batch of one."""
        decider = int(self.worlds.animals["decider"][row])
        return recall(self.worlds, np.array([row]), decider, self.policy(decider))

    def row_of(self, id: int) -> int | None:
        """Where a living animal is in `worlds.animals`, until the next step."""
        animals = self.worlds.animals[: self.worlds.tables.sites["animal_count"][0]]
        rows = np.flatnonzero((animals["id"] == id) & (animals["state"] != State.DEAD))
        return int(rows[0]) if len(rows) else None


class SimulationShow(WorldShow):
    def __init__(self, simulation: Simulation, title: str) -> None:
        self.simulation, self.title = simulation, title

    @property
    def worlds(self) -> Store:
        return self.simulation.engine.worlds

    def sight(self) -> Sight:
        world = self.simulation
        return Sight(world.animals(), world.plants(), world.burrows(), world.corpses())

    def maps(self) -> Columns:
        return self.simulation.maps()

    def policy(self, decider: int) -> Policy:
        return self.simulation.engine.roster.policies[decider]


class Live(SimulationShow):
    """A simulation that runs as it is watched, and may be changed."""

    def __init__(self, simulation: Simulation, title: str) -> None:
        super().__init__(simulation, title)
        self.step_seconds = min(simulation.scenario.tick, LONGEST_STEP)

    def step(self) -> None:
        self.simulation.step()


class Replay(SimulationShow):
    """A recorded run. A step leads to the next snapshot."""

    is_continuous = False

    def __init__(self, recording: "Recording", title: str) -> None:
        super().__init__(recording.snapshot(0), title)
        self.recording, self.times = recording, recording.times

    @property
    def has_ended(self) -> bool:
        return self.position == self.length - 1

    def step(self) -> None:
        if not self.has_ended:
            self.seek(self.position + 1)

    def seek(self, position: int) -> None:
        position = whole_number("The snapshot", position, 0, self.length - 1)
        self.simulation, self.position = self.recording.snapshot(position), position

    def fork(self) -> Live:
        """Go on from the present snapshot. The recording stays as it is."""
        return Live(self.recording.snapshot(self.position), f"{self.title}, continued")
