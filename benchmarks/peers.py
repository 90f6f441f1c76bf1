"""The peers' measurements. `run.py` runs each in the virtual environment that holds its library."""

import time
from typing import Any

from timing import DRAWS, Turns, parallel_rates, rates, serve, single_rates, vector_rates


def cartpole() -> Turns:
    import gymnasium

    return single_rates(gymnasium.make("CartPole-v1"))


def cartpole_vector() -> Turns:
    import gymnasium

    return vector_rates(gymnasium.make_vec("CartPole-v1", 1024, "vector_entry_point"))


def magent2() -> Turns:
    from magent2.environments import tiger_deer_v4

    return parallel_rates(tiger_deer_v4.parallel_env(map_size=142), choices=5)


def mpe2() -> Turns:
    from mpe2 import simple_tag_v4

    return parallel_rates(simple_tag_v4.parallel_env(), choices=5)


def _wolf_sheep(seed: int) -> Any:
    from mesa.examples.advanced.wolf_sheep.model import WolfSheep
    from mesa.experimental.devs import ABMSimulator

    return WolfSheep(seed=seed, simulator=ABMSimulator())


def mesa() -> Turns:
    """Its example as it comes, begun again whenever a species has died out."""
    from mesa.examples.advanced.wolf_sheep.agents import Sheep, Wolf

    model = _wolf_sheep(0)

    def step(number: int) -> int:
        nonlocal model
        if not (model.agents_by_type[Sheep] and model.agents_by_type[Wolf]):
            model = _wolf_sheep(number)
        living, before = (
            len(model.agents_by_type[Sheep]) + len(model.agents_by_type[Wolf]),
            model.steps,
        )
        model.simulator.run_for(1)
        assert model.steps == before + 1
        return living

    return rates(step, warm_up=20, seconds=1)


def mesa_start() -> Turns:
    start = time.perf_counter()
    model = _wolf_sheep(0)
    model.simulator.run_for(1)
    assert model.steps == 1
    yield {"seconds": time.perf_counter() - start}


def jaxmarl() -> Turns:
    """1,024 worlds of simple_tag, 100 steps to a compiled call. Each of its 4 agents counts."""
    import jax
    from jaxmarl import make

    env, worlds, steps = make("MPE_simple_tag_v3"), 1024, 100

    def one_step(state: Any, key: Any) -> tuple[Any, Any]:
        action_key, step_key = jax.random.split(key)
        drawn = jax.random.randint(action_key, (len(env.agents), worlds), 0, 5)
        actions = dict(zip(env.agents, drawn, strict=True))
        seen, state, rewards, _, _ = jax.vmap(env.step)(
            jax.random.split(step_key, worlds), state, actions
        )
        # Summing what it observed and earned keeps the compiler from leaving that work out.
        return state, sum(value.sum() for value in (*seen.values(), *rewards.values()))

    rollout = jax.jit(
        lambda state, key: jax.lax.scan(one_step, state, jax.random.split(key, steps))
    )
    state = jax.vmap(env.reset)(jax.random.split(jax.random.key(0), worlds))[1]

    def step(number: int) -> int:
        nonlocal state
        state, sums = rollout(state, jax.random.key(number))
        assert sums[0] != sums[1]
        return worlds * steps * len(env.agents)

    return rates(step, warm_up=2)


def vmas() -> Turns:
    """1,024 worlds of simple_tag on the CPU, begun again after 100 steps. Its 4 agents count."""
    import torch
    import vmas

    torch.set_num_threads(1)
    worlds, steps = 1024, 100
    env = vmas.make_env("simple_tag", num_envs=worlds, continuous_actions=False, seed=0)
    actions = [[env.get_random_action(it) for it in env.agents] for _ in range(DRAWS)]
    seen = env.reset()

    def step(number: int) -> int:
        nonlocal seen
        before, seen = seen, env.step(actions[number % DRAWS])[0]
        assert not torch.equal(before[0], seen[0])
        if number % steps == steps - 1:
            seen = env.reset()
        return worlds * len(env.agents)

    return rates(step, warm_up=steps)


if __name__ == "__main__":
    serve([cartpole, cartpole_vector, magent2, mpe2, mesa, mesa_start, jaxmarl, vmas])
