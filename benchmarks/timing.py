"""What every measurement shares. Standard library only, since the peers' environments import it."""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

SECONDS = 1.5
DRAWS = 64  # random actions are drawn beforehand, in so many batches that are used in turn


def rate(step: Callable[[int], int], seconds: float = SECONDS, warm_up: int = 20) -> float:
    """Decisions a second. `step(n)` makes the nth step and gives how many animals decided."""
    for number in range(warm_up):
        step(number)
    decisions, number, start = 0, warm_up, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        decisions += step(number)
        number += 1
    assert decisions > 0
    return decisions / elapsed


def single_rate(env: Any) -> float:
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

    found = rate(thousand_steps, warm_up=2)
    assert episodes > 0
    return found


def vector_rate(envs: Any, warm_up: int = 600) -> float:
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

    found = rate(step, warm_up=warm_up)
    assert episodes > 0
    return found


def parallel_rate(env: Any, choices: int) -> float:
    """Of a PettingZoo Parallel env under random actions."""
    import random

    draw = random.Random(0)
    actions = [[draw.randrange(choices) for _ in range(4000)] for _ in range(DRAWS)]
    env.reset(seed=0)
    first_state = env.state()

    def step(number: int) -> int:
        if not env.agents:
            env.reset()
        living = len(env.agents)
        env.step(dict(zip(env.agents, actions[number % DRAWS], strict=False)))
        return living

    found = rate(step)
    assert (env.state() != first_state).any()
    return found


def serve(cases: Sequence[Callable[[], float | Mapping[str, Any]]]) -> None:
    """Run the case that the command line names, and print its figures as JSON."""
    found = {case.__name__: case for case in cases}[sys.argv[1]]()
    print(json.dumps(found if isinstance(found, Mapping) else {"rate": found}))
