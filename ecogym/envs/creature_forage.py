"""A body that must walk to food and water."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ecogym.creatures.motion import Floats, Life
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.props import Prop, props_at
from ecogym.envs.creature import CreatureEnv

FOODS = 3
DISTANCES = (1.5, 6.0)  # m from the start, of the food and the spring
REACH = 0.5  # m, from the centre of mass
FIRST_STORES = (0.6, 0.9)  # as shares of full ones, like all amounts here
FULL_ENERGY = 1000.0  # J for each kg
RESTING_POWER = 20.0  # W for each kg
THIRST = 1 / 40  # in a second
MEAL = 0.4
DRINKING = 1.0  # in a second
INTAKE_REWARD = 100.0  # for a whole store
DEATH_COST = 100.0
CAUSES = ("starvation", "dehydration")
_BEARING = ("x", "y", "z", "distance")


class CreatureForage(CreatureEnv):
    """Stay fed and watered for a minute, on hills. The motors' work is paid from the energy.

    Observations: also the direction, in the root's frame, and the distance of the nearest food and
    of the spring; and the stores of energy and water.
    Rewards: the speed towards what it lacks more, in m/s, less effort; 100 for a whole store eaten
    or drunk; and -100 for dying.
    End: an empty store, or the time limit. `is_success` in the info says that it is alive.
    """

    task = "forage"
    terms = ("speed", "eaten", "drunk", "died")
    usual_seconds = 60.0
    usual_randomisation: ClassVar[Mapping[str, Any]] = {"hills": 20}
    goal_names = (*(f"{it}_{part}" for it in ("food", "water") for part in _BEARING), "energy")
    goal_names += ("hydration",)

    def begin(self) -> None:
        self.spring, *food = (self.place_within(DISTANCES) for _ in range(1 + FOODS))
        self.food, self.meals = np.array(food), 0
        self.energy, self.hydration = self.np_random.uniform(*FIRST_STORES, 2).tolist()
        self._foods = [self.food]

    def _nearest(self) -> int:
        return int(np.hypot(*(self.food - self.episode.centre[:2]).T).argmin())

    def goal(self) -> tuple[float, ...]:
        ways = (*self.way_to(self.food[self._nearest()]), *self.way_to(self.spring))
        return (*ways, self.energy, self.hydration)

    def reward(self, before: Floats, power: float) -> tuple[dict[str, float], bool]:
        here, nearest, seconds = self.episode.centre[:2], self._nearest(), 1 / DECISIONS_PER_SECOND
        wanted = self.food[nearest] if self.energy < self.hydration else self.spring
        speed = (math.dist(before[:2], wanted) - math.dist(here, wanted)) / seconds
        self.energy -= (RESTING_POWER + power) * seconds / FULL_ENERGY
        self.hydration -= THIRST * seconds
        eaten = drunk = 0.0
        if math.dist(here, self.food[nearest]) < REACH:
            eaten, self.food = min(MEAL, 1 - self.energy), self.food.copy()
            self.meals += 1
            while math.dist(here, self.food[nearest]) < DISTANCES[0]:  # another grows elsewhere
                self.food[nearest] = self.place_within(DISTANCES)
        if math.dist(here, self.spring) < REACH:
            drunk = min(DRINKING * seconds, 1 - self.hydration)
        self.energy, self.hydration = max(self.energy + eaten, 0), max(self.hydration + drunk, 0)
        self._foods.append(self.food)
        died = not (self.energy and self.hydration)
        amounts = speed, INTAKE_REWARD * eaten, INTAKE_REWARD * drunk, -DEATH_COST if died else 0.0
        return dict(zip(self.terms, amounts, strict=True)), died

    def outcome(self, terminated: bool) -> dict[str, Any]:
        deaths = not self.energy, bool(self.energy) and not self.hydration
        causes = {f"died_of_{name}": it for name, it in zip(CAUSES, deaths, strict=True)}
        return {"is_success": not terminated, "meals": self.meals} | causes

    def props(self) -> list[Prop]:
        return props_at(self.episode.conditions, food=self.food, water=self.spring)

    @property
    def life(self) -> Life:
        return replace(self.episode.life, food=np.array(self._foods), water=self.spring)
