"""The speed of the ant's life in compiled code, against the same life through `env.step`.

python benchmarks/ant.py    # about 15 s, on one core

Lives are timed in processor time, so that other work on the machine hardly counts.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import vector_rates

import ecogym
from ecogym.ant.brain import Perceptron
from ecogym.ant.layout import ANT
from ecogym.ant.lives import AntLives
from ecogym.ant.settings import Habitat
from ecogym.deciders.network import NetworkPolicy

ID = "AntForage-v0"
WORLDS = 10
ROUNDS = 7
SECONDS = 0.4  # of each way in each round
TARGET = 30


def weights_of(policy: NetworkPolicy) -> Any:
    """The reverse of `Perceptron.policy`, as a batch of one."""
    hidden, output = (np.vstack([it.biases, it.weights]).T.ravel() for it in policy.layers)
    return np.concatenate([hidden, 2 * output])[None]


def main() -> None:
    policy, env, habitat = ecogym.load_policy("ant"), ecogym.make(ID), Habitat()
    assert isinstance(policy, NetworkPolicy)
    brain = Perceptron(ANT, [12])
    lives, weights = AntLives(habitat, brain), weights_of(policy)
    actions: list[list[Any]] = [[] for _ in range(WORLDS)]

    def compiled(seed: int) -> float:
        return float(lives(np.array([seed]), weights)[0].item())

    def stepped(seed: int) -> float:
        (observation, _), total, over = env.reset(seed=seed), 0.0, False
        actions[seed].clear()
        while not over:
            actions[seed].append(policy.act(observation[None])[0])
            observation, reward, _, over, _ = env.step(actions[seed][-1])
            total += float(reward)
        return total

    def replayed(seed: int) -> float:
        env.reset(seed=seed)
        return sum(float(env.step(action)[1]) for action in actions[seed])

    returns = [stepped(seed) for seed in range(WORLDS)]
    assert statistics.mean(returns) > 2 * habitat.reward.forage, "the ant must have foraged"

    def lives_a_second(live: Callable[[int], float]) -> float:
        lived, start = 0, time.process_time()
        while (elapsed := time.process_time() - start) < SECONDS:
            assert [live(seed) for seed in range(WORLDS)] == returns, "the lives must be the same"
            lived += WORLDS
        return lived / elapsed

    ways = {
        "Compiled, one life a call": compiled,
        "`policy.act` and `env.step`": stepped,
        "`env.step` alone, replaying the actions": replayed,
    }
    compiled(0)  # so that no round includes compiling
    rounds = [[lives_a_second(live) for live in ways.values()] for _ in range(ROUNDS)]
    rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print(f"| A life of {habitat.steps} steps | ms | Compiled is faster by (target {TARGET} ×) |")
    print("| --- | --- | --- |")
    for name, found in zip(ways, rates, strict=True):
        print(f"| {name} | {1000 / found:.2f} | {rates[0] / found:.0f} × |")
    turns = vector_rates(ecogym.make_vec(ID, 1024))
    steps = statistics.median(next(turns)["rate"] for _ in range(ROUNDS))
    print(f"\n1,024 ants in the vector env: {steps:,.0f} steps/s")


if __name__ == "__main__":
    main()
