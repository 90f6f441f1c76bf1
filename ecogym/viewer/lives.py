"""A creature's lives, each worked out beforehand so that it can be scrubbed."""

from collections.abc import Iterator
from itertools import count, repeat
from typing import NamedTuple

from numpy.typing import ArrayLike

from ecogym.anatomy.dna import BodyLike
from ecogym.creatures.life import live
from ecogym.creatures.motion import Life
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.deciders.policy import Policy
from ecogym.envs.creature import CreatureEnv
from ecogym.viewer.shows import Show


class Performance(NamedTuple):
    life: Life
    reward: float | None = None


def by_its_brain(
    body: BodyLike,
    seconds: float = 10.0,
    engine: str = "pybullet",
    targets: ArrayLike | None = None,
) -> Iterator[Performance]:
    return repeat(Performance(live(body, seconds, engine=engine, targets=targets)))


def by_a_policy(env: CreatureEnv, policy: Policy, seed: int) -> Iterator[Performance]:
    with env:
        for episode in count():
            observation, _ = env.reset(seed=None if episode else seed)
            total, terminated, truncated = 0.0, False, False
            memory = policy.blank_memory(1)
            while not (terminated or truncated):
                action = policy.act(observation[None], memory=memory)[0]
                observation, reward, terminated, truncated, _ = env.step(action)
                total += reward
            yield Performance(env.life, total)


class CreatureShow(Show):
    step_seconds = 1 / DECISIONS_PER_SECOND

    def __init__(self, performances: Iterator[Performance], title: str) -> None:
        self._performances, self.title = performances, title
        self._begin()

    def _begin(self) -> None:
        self.performance = next(self._performances)
        frames = range(len(self.performance.life.frames))
        self.times, self.position = [it / DECISIONS_PER_SECOND for it in frames], 0

    @property
    def time(self) -> float:
        return self.position / DECISIONS_PER_SECOND

    def step(self) -> None:
        if self.position + 1 < self.length:
            self.position += 1
        else:
            self._begin()
