"""Manual control of one animal."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecogym.deciders.layouts import NAVIGATING, PRIORITY, STEERING_RICH
from ecogym.deciders.policy import Actions, Layout, Masks, Noise, Observations, Policy
from ecogym.errors import choose
from ecogym.scenario.species import Species
from ecogym.viewer.shows import Live
from ecogym.world.animals.movement import MAX_TURN
from ecogym.world.codes import HALF_DISTANCE, NOBODY, Gene, Ground, State
from ecogym.world.records import Table

STAND = "stand"
_TEXT_OF_ORDERS = {
    "wander": "wander",
    "food": "seek food",
    "water": "seek water",
    "mate": "seek a mate",
    "flee": "flee",
    STAND: "stand",
}
ORDERS = tuple(_TEXT_OF_ORDERS)
POLICY_NAMES = ("you", "you, steering", "you, travelling")
_STILL = (-1.0, 0.0)  # throttle and turn
_ARRIVED_WITHIN = 0.1  # of a stride


class _FixedPolicy(Policy):
    """Always answers with `action`."""

    def __init__(self, name: str, layout: Layout) -> None:
        super().__init__(name, layout)
        self.action: int | tuple[float, ...] = 0

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        return np.array([self.action] * len(observations))

    def answering(self, action: int | tuple[float, ...]) -> "_FixedPolicy":
        self.action = action
        return self


class Goal(NamedTuple):
    """A place that the animal can walk to."""

    x: float
    y: float
    is_shore: bool  # the user clicked on water, so the animal drinks here
    baffled_until: float  # the animal's at the start; it rises when a search for a path fails


class Pilot:
    """Orders enter the world as any policy's actions do, so the animal keeps to all its rules."""

    def __init__(self, show: Live) -> None:
        self.show = show
        self.id: int | None = None
        self.order = STAND
        self.goal: Goal | None = None
        self._outcome = ""  # of the last journey
        self._drinks_once = False
        self._choosing = _FixedPolicy(POLICY_NAMES[0], PRIORITY)
        # The rich layout, because under the classic one an animal flees by itself.
        self._steering = _FixedPolicy(POLICY_NAMES[1], STEERING_RICH)
        self._travelling = _FixedPolicy(POLICY_NAMES[2], NAVIGATING)
        self._former_decider, self._memory = 0, np.empty((1, 0), np.float32)

    @property
    def status(self) -> str:
        """The present order, in words."""
        if self.goal:
            verb = "drink at" if self.goal.is_shore else "go to"
            return f"Order: {verb} ({self.goal.x:.0f}, {self.goal.y:.0f})."
        order = "drink" if self._drinks_once else _TEXT_OF_ORDERS[self.order]
        return f"Order: {order}. {self._outcome}".strip()

    def take(self, id: int) -> None:
        """Take control of a living animal, which then stands still."""
        self.release()
        if (row := self.show.row_of(id)) is not None:
            self.id, self._former_decider = id, int(self.show.worlds.animals["decider"][row])
            self._memory = self.show.memory(row)
            self.give(STAND)

    def give(self, order: str) -> None:
        """Give one of `ORDERS`, which holds until the next."""
        self._set_order(choose("order", order, ORDERS))
        self.steer()

    def send_to(self, x: float, y: float) -> None:
        """Send the animal round obstacles to the nearest place to (x, y) that it can reach.

        If (x, y) is in water, it drinks there.
        """
        if self.id is None or (row := self.show.row_of(self.id)) is None:
            return
        animal, ground = self.show.worlds.animals[row], self.show.worlds.land(0)["ground"]
        regions = ndimage.label(ground == Ground.LAND)[0]
        reachable = regions == regions[self._cell(animal["x"], animal["y"])]
        is_water = bool(ground[self._cell(x, y)] == Ground.WATER)
        if not reachable[self._cell(x, y)]:
            centres = (np.argwhere(reachable)[:, ::-1] + 0.5) * self._cell_size
            x, y = centres[np.hypot(*(centres - (x, y)).T).argmin()].tolist()
        self._set_order(STAND)
        self.goal = Goal(x, y, is_water, float(animal["baffled_until"]))
        self.steer()

    def release(self) -> None:
        """Give the animal back to the decider that it had."""
        if self.id is not None:
            self._hand_back()
        self.id = self.goal = None

    def steer(self) -> None:
        """Set the next action. Call it after every step."""
        if self.id is None:
            return
        self._hand_back()
        if (row := self.show.row_of(self.id)) is None:
            self.id = self.goal = None
            return
        policy = self._next_policy(self.show.worlds.animals[row])
        self.show.worlds.animals["decider"][row] = self.show.simulation.engine.roster.enrol(policy)

    def _set_order(self, order: str, outcome: str = "") -> None:
        self.order, self.goal, self._outcome, self._drinks_once = order, None, outcome, False

    def _hand_back(self) -> None:
        """Restore the former decider, also in young, born or unborn, that inherited the pilot.

        Its memory waits for it, as that may be an inherited brain.
        """
        animals, policies = self.show.worlds.animals, self.show.simulation.engine.roster.policies
        own = [number for number, it in enumerate(policies) if isinstance(it, _FixedPolicy)]
        for deciders in (animals["decider"], animals["sire"]["decider"]):
            deciders[np.isin(deciders, own)] = self._former_decider
        self.show.worlds.memories.add(self._former_decider, np.array([self.id]), self._memory)

    def _next_policy(self, animal: Table) -> _FixedPolicy:
        if self.goal and (policy := self._towards(self.goal, animal)):
            return policy
        if self._drinks_once:
            self._check_drinking(animal)
        if self.order == STAND:
            return self._steering.answering(_STILL)
        return self._choosing.answering(PRIORITY.actions.index(self.order))

    def _towards(self, goal: Goal, animal: Table) -> _FixedPolicy | None:
        """The next move of the journey, or None if it has ended."""
        east, north = goal.x - float(animal["x"]), goal.y - float(animal["y"])
        distance = math.hypot(east, north)
        strides = distance / float(animal["max_speed"] * self.show.scenario.tick)
        if goal.is_shore and distance < self._cell_size and animal["water"]["row"] != NOBODY:
            self._set_order("water")
            self._drinks_once = True
        elif strides < _ARRIVED_WITHIN:
            self._set_order(STAND, "It finds no water there." if goal.is_shore else "")
        elif animal["baffled_until"] > goal.baffled_until:
            self._set_order(STAND, "It found no way there. Try a nearer place.")
        elif self.show.time <= animal["baffled_until"]:  # it would wander instead of travelling
            return self._steering.answering(_STILL)
        elif distance <= self._species(animal).reach and self._is_clear(animal, goal):
            # Travel stops a little short of its goal, so the last step is steered.
            heading = math.atan2(animal["heading_y"], animal["heading_x"])
            angle = math.remainder(math.atan2(north, east) - heading, math.tau)
            throttle = -1.0 if abs(angle) > MAX_TURN else 2 * min(strides, 1.0) - 1
            return self._steering.answering((throttle, angle / MAX_TURN))
        else:
            scale = 1 / (distance + HALF_DISTANCE)
            controls = {"travel": 1.0, "goal_east": east * scale, "goal_north": north * scale}
            action = tuple(controls.get(name, 0.0) for name in NAVIGATING.actions)
            return self._travelling.answering(action)
        return None

    def _check_drinking(self, animal: Table) -> None:
        """End the order to drink once it is drinking or cannot, as it would then wander off."""
        full = self._species(animal).full_at * animal["genes"][Gene.MAX_HYDRATION]
        if animal["state"] == State.DRINKING:
            self._set_order(STAND, "It has drunk.")
        elif animal["hydration"] >= full:
            self._set_order(STAND, "It is not thirsty.")
        elif animal["water"]["row"] == NOBODY:
            self._set_order(STAND, "It finds no water there.")

    def _species(self, animal: Table) -> Species:
        return list(self.show.scenario.species.values())[int(animal["species"])]

    def _is_clear(self, animal: Table, goal: Goal) -> bool:
        ground = self.show.worlds.land(0)["ground"]
        line = np.linspace((animal["x"], animal["y"]), (goal.x, goal.y), 16)
        return all(ground[self._cell(x, y)] == Ground.LAND for x, y in line)

    @property
    def _cell_size(self) -> float:
        return self.show.scenario.terrain.cell_size

    def _cell(self, x: float | Table, y: float | Table) -> tuple[int, int]:
        """The row and column of the cell nearest to a point."""
        rows, columns = self.show.worlds.land(0).shape
        row, column = int(y / self._cell_size), int(x / self._cell_size)
        return min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
