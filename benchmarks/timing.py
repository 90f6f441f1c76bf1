"""What every measurement shares. Standard library only, since the peers' environments import it.

A case is a generator. It sets itself up, and then yields the figures of one turn after another.
Most turns are short, so that in `run.py` cases alternate faster than the machine's speed drifts.
"""

import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

TURN = 0.25  # s
DRAWS = 64  # random actions are drawn beforehand, in so many batches that are used in turn

Turns = Iterator[dict[str, Any]]


def rates(step: Callable[[int], int], warm_up: int, seconds: float = TURN) -> Turns:
    """Decisions a second. `step(n)` makes the nth step and gives how many animals decided."""
    numbers = itertools.count()
    for _ in range(warm_up):
        step(next(numbers))
    while True:
        decisions, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            decisions += step(next(numbers))
        assert decisions > 0
        yield {"rate": decisions / elapsed}


def single_rates(env: Any) -> Turns:
    """Of a Gymnasium env under random actions."""
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(1000)]
    env.reset(seed=0)
    episodes = 0

    def thousand_steps(number: int) -> int:
        nonlocal episodes
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
                episodes += 1
        return len(actions)

    for figures in rates(thousand_steps, warm_up=2):
        assert episodes > 0
        yield figures


def vector_rates(envs: Any) -> Turns:
    """Of a Gymnasium vector env under random actions. A step that only resets is no decision."""
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(DRAWS)]
    envs.reset(seed=0)
    resetting = episodes = 0

    def step(number: int) -> int:
        nonlocal resetting, episodes
        _, _, terminated, truncated, _ = envs.step(actions[number % DRAWS])
        decided: int = envs.num_envs - resetting
        resetting = int((terminated | truncated).sum())
        episodes += resetting
        return decided

    for figures in rates(step, warm_up=600):
        assert episodes > 0
        yield figures


def parallel_rates(env: Any, choices: int) -> Turns:
    """Of a PettingZoo Parallel env under random actions. A turn is made of whole episodes, as
    the number of agents changes in the course of one."""
    import random

    draw = random.Random(0)
    actions = [[draw.randrange(choices) for _ in range(4000)] for _ in range(DRAWS)]
    env.reset(seed=0)
    first_state = env.state()
    env.step(dict(zip(env.agents, actions[0], strict=False)))
    assert (env.state() != first_state).any()

    def play(number: int) -> int:
        decisions = 0
        env.reset()
        while env.agents:
            decisions += len(env.agents)
            env.step(dict(zip(env.agents, actions[draw.randrange(DRAWS)], strict=False)))
        return decisions

    return rates(play, warm_up=1)


def serve(cases: Sequence[Callable[[], Turns]]) -> None:
    """Give the case that the command line names a turn for each line of input, and print JSON."""
    turns = {case.__name__: case for case in cases}[sys.argv[1]]()
    for _ in sys.stdin:
        print(json.dumps(next(turns)), flush=True)
