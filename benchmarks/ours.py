"""ecogym's measurements. `run.py` runs each in a process of its own."""

import resource
import sys
import time
from typing import Any

from timing import parallel_rate, rate, serve, single_rate, vector_rate

ANIMALS_IN_MEADOW = 650
PLANTS_IN_FOREST = 5100
SETTLING_TICKS = 240  # until eating, breeding and dying are all under way


def single() -> float:
    import ecogym

    return single_rate(ecogym.make("RabbitPriority-v0"))


def vector() -> float:
    import ecogym

    return vector_rate(ecogym.make_vec("RabbitPriority-v0", 1024))


def vector_steering() -> float:
    import ecogym

    return vector_rate(ecogym.make_vec("RabbitSteering-v0", 1024))


def parallel() -> float:
    """1,000 founders, begun again after 300 steps as tiger_deer is. The wolves are not counted."""
    import ecogym

    scenario = ecogym.Scenario.load("meadow").scaled(area=1000 / 600)
    return parallel_rate(
        ecogym.make_parallel("EcosystemPriority-v0", scenario=scenario, max_cycles=300), 5
    )


def _rate_of(simulation: Any, ticks: int) -> float:
    """Over whole intervals between sortings of the rows, so that those are paid for."""
    decisions, before, start = 0, simulation.time, time.perf_counter()
    for _ in range(ticks // 16):
        decisions += 16 * sum(simulation._statistics.animal_counts())
        for _ in range(16):
            simulation.step()
    elapsed = time.perf_counter() - start
    assert simulation.time == before + ticks * simulation.scenario.tick
    assert simulation.statistics()["species"]["rabbit"]["births"] > 0
    return decisions / elapsed


def _meadow(deciders: Any = None) -> float:
    import ecogym

    simulation = ecogym.Simulation("meadow", deciders=deciders)
    simulation.run(600)
    return _rate_of(simulation, 3200)


def meadow() -> float:
    return _meadow()


def meadow_neural() -> float:
    """Every animal, wolves too, under the shipped network."""
    return _meadow({"rabbit": "rabbit-priority", "wolf": "rabbit-priority"})


def valley() -> float:
    import ecogym

    simulation = ecogym.Simulation("valley")
    simulation.run(600)
    return _rate_of(simulation, 1600)


def _forest(plants: int) -> dict[str, float]:
    """The time of a step, in a grown forest whose size gives about so many plants."""
    import ecogym

    scenario = ecogym.Scenario.load("forest").scaled(area=plants / PLANTS_IN_FOREST)
    simulation = ecogym.Simulation(scenario)
    simulation.run("4d")
    steps, start = 2_000_000 // plants, time.perf_counter()
    for _ in range(steps):
        simulation.step()
    elapsed = time.perf_counter() - start
    counts = simulation.statistics()["history"]["populations"].values()
    stepped = sum(sum(kind[-steps:]) for kind in counts)
    assert 0.8 < stepped / (steps * plants) < 1.25
    return {"milliseconds": 1000 * elapsed * plants / stepped}


def small_forest() -> dict[str, float]:
    return _forest(10_000)


def huge_forest() -> dict[str, float]:
    return _forest(100_000)


def _scaled(animals: int, threads: int, repeats: int = 1) -> dict[str, Any]:
    """The same stretch of simulated time at any size."""
    import ecogym

    scenario = ecogym.Scenario.load("meadow")
    ecogym.Simulation(scenario).run(40)  # loads the compiled code
    scenario = scenario.scaled(area=animals / ANIMALS_IN_MEADOW)
    rates, building = [], []
    for _ in range(repeats):
        start = time.perf_counter()
        simulation = ecogym.Simulation(scenario, threads=threads)
        building.append(time.perf_counter() - start)
        simulation.run(SETTLING_TICKS * scenario.tick)
        rates.append(_rate_of(simulation, 64))
    gigabytes = _peak_gigabytes()
    return {
        "rate": sorted(rates)[repeats // 2],
        "building": sorted(building)[repeats // 2] / animals * 1e6,
        "gigabytes": gigabytes,
        "digest": simulation.digest(),
    }


def _peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def small_world() -> dict[str, Any]:
    return _scaled(1500, threads=1, repeats=5)


def huge_world() -> dict[str, Any]:
    return _scaled(150_000, threads=1)


def huge_world_threaded() -> dict[str, Any]:
    return _scaled(150_000, threads=2)


def _arenas(threads: int) -> dict[str, Any]:
    import hashlib

    import ecogym

    envs: Any = ecogym.make_vec("RabbitPriority-v0", 4096, threads=threads)
    found = vector_rate(envs)
    envs.reset(seed=1)
    hasher = hashlib.sha256()
    envs.action_space.seed(1)
    for _ in range(400):
        hasher.update(envs.step(envs.action_space.sample())[0].tobytes())
    return {"rate": found, "digest": hasher.hexdigest()}


def arenas() -> dict[str, Any]:
    return _arenas(threads=1)


def arenas_threaded() -> dict[str, Any]:
    return _arenas(threads=2)


def _ppo(free: bool) -> float:
    """The default recipe's PPO."""
    import numpy as np
    import torch
    from stable_baselines3 import PPO

    import ecogym
    from ecogym.training.recipe import Recipe

    torch.set_num_threads(1)
    recipe = Recipe.load("RabbitPriority-v0")
    envs: Any = ecogym.make_sb3(recipe.env, recipe.envs)
    if free:
        infos: list[dict[str, Any]] = [{} for _ in range(recipe.envs)]
        nothing = (envs.reset(), np.zeros(recipe.envs, np.float32), np.zeros(recipe.envs, bool))
        envs.step_wait = lambda: (*nothing, infos)
    model = PPO(
        "MlpPolicy", envs, seed=0, policy_kwargs={"net_arch": recipe.hidden}, **recipe.sb3["ppo"]
    )
    rollout = model.n_steps * recipe.envs

    def learn(number: int) -> int:
        before = model.num_timesteps
        model.learn(rollout, reset_num_timesteps=False)
        return model.num_timesteps - before

    return rate(learn, seconds=3, warm_up=3)


def ppo() -> float:
    return _ppo(free=False)


def ppo_free() -> float:
    return _ppo(free=True)


def start() -> dict[str, float]:
    began = time.perf_counter()
    import ecogym

    simulation = ecogym.Simulation("meadow")
    simulation.step()
    assert simulation.time > 0
    return {"seconds": time.perf_counter() - began}


def day() -> dict[str, float]:
    """Peak memory after 2 and after 24 simulated hours."""
    import ecogym

    simulation = ecogym.Simulation("meadow")
    simulation.run("2h")
    early = _peak_gigabytes()
    simulation.run("22h")
    assert simulation.populations()["rabbit"] > 0
    return {"early": early, "late": _peak_gigabytes()}


if __name__ == "__main__":
    serve(
        [
            *(single, vector, vector_steering, parallel, meadow, meadow_neural),
            *(small_world, huge_world, huge_world_threaded, arenas, arenas_threaded),
            *(valley, small_forest, huge_forest, ppo, ppo_free, start, day),
        ]
    )
