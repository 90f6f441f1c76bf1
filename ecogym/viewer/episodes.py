"""A policy in its arena, one episode after another."""

from collections import Counter, deque
from typing import NamedTuple

from ecogym.deciders.decisions import OUTSIDE, consult
from ecogym.deciders.policy import Memory, Policy
from ecogym.envs.animal import AnimalEnv
from ecogym.simulation import views
from ecogym.simulation.views import Columns
from ecogym.viewer.shows import LONGEST_STEP, Sight, WorldShow
from ecogym.world.store import Store

LINGERING_STEPS = 3  # for which the end of an episode stays in view
KEPT_RESULTS = 12


class Result(NamedTuple):
    episode: int
    seconds: float
    reward: float
    ending: str


class ArenaShow(WorldShow):
    def __init__(self, env: AnimalEnv, policy: Policy, seed: int, title: str) -> None:
        self.env, self.agent, self.title = env, policy, title
        self.step_seconds = min(self.scenario.tick, LONGEST_STEP)
        self.results: deque[Result] = deque(maxlen=KEPT_RESULTS)
        self._begin(seed)

    def _begin(self, seed: int | None = None) -> None:
        self.env.reset(seed=seed)
        self.episode += 1
        self.star = int(self.worlds.animals["id"][self.env.arenas.agents[0]])
        self.terms: Counter[str] = Counter()
        """The episode's reward so far, term by term."""
        self._lingering, self._memory = 0, self.agent.blank_memory(1)

    @property
    def worlds(self) -> Store:
        return self.env.arenas.worlds

    def step(self) -> None:
        if self._lingering == 1:
            self._begin()
        elif self._lingering:
            self._lingering -= 1
        else:
            self._act()

    def _act(self) -> None:
        action = consult(self.worlds, self.env.arenas.agents, self.agent, self._memory)[0]
        _, _, ended, _, info = self.env.step(action)
        self.terms.update(info["reward_terms"])
        if ended:
            ending = f"died of {info['cause']}" if info["cause"] else "mated"
            self.results.append(Result(self.episode, self.time, self.terms.total(), ending))
            self._lingering = LINGERING_STEPS

    def sight(self) -> Sight:
        return Sight(
            views.animal_columns(self.worlds, self.env.arenas.roster.names),
            views.plant_columns(self.worlds),
            views.burrow_columns(self.worlds),
            views.corpse_columns(self.worlds),
        )

    def maps(self) -> Columns:
        return self.worlds.maps(0)

    def memory(self, row: int) -> Memory:
        return self._memory.copy() if row == self.env.arenas.agents[0] else super().memory(row)

    def policy(self, decider: int) -> Policy:
        return self.agent if decider == OUTSIDE else self.env.arenas.roster.policies[decider]
