"""ecogym's measurements. `run.py` runs each in a process of its own."""

import copy
import resource
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from timing import DRAWS, Turns, parallel_rates, rates, serve, single_rates, vector_rates

ANIMALS_IN_MEADOW = 650
PLANTS_IN_FOREST = 5100
FOREST_STEPS = 12
GLADE_TICKS = 2500  # more than an episode
PPO_ROLLOUTS = 20  # before timing
SB3_SEATS = 40  # in a glade. With more, worlds would end sooner for lack of rabbits
SETTLING_TICKS = 240  # until eating, breeding and dying are all under way


def single() -> Turns:
    import ecogym

    return single_rates(ecogym.make("RabbitPriority-v0"))


def vector() -> Turns:
    import ecogym

    return vector_rates(ecogym.make_vec("RabbitPriority-v0", 1024))


def vector_wild() -> Turns:
    import ecogym

    return vector_rates(ecogym.make_vec("RabbitPriority-v0", 1024, arena="wild"))


def vector_steering() -> Turns:
    import ecogym

    return vector_rates(ecogym.make_vec("RabbitSteering-v0", 1024))


def parallel() -> Turns:
    """1,000 founders, begun again after 300 steps as tiger_deer is. The wolves are not counted."""
    import ecogym

    scenario = ecogym.Scenario.load("meadow").scaled(area=1000 / 600)
    return parallel_rates(
        ecogym.make_parallel("EcosystemPriority-v0", scenario=scenario, max_cycles=300), 5
    )


def _rate_of(simulation: Any, ticks: int) -> float:
    """Over whole intervals between sortings of the rows, so that those are paid for."""
    births = simulation.engine.statistics.totals["births"].sum()
    decisions, before, start = 0, simulation.time, time.perf_counter()
    for _ in range(ticks // 16):
        decisions += 16 * sum(simulation.engine.statistics.animal_counts())
        for _ in range(16):
            simulation.step()
    elapsed = time.perf_counter() - start
    assert simulation.time == before + ticks * simulation.scenario.tick
    assert simulation.engine.statistics.totals["births"].sum() > births
    return decisions / elapsed


def _running(scenario: str, deciders: Any = None, **options: Any) -> Turns:
    import ecogym

    simulation = ecogym.Simulation(scenario, deciders=deciders, **options)
    simulation.run(600)
    while True:
        yield {"rate": _rate_of(simulation, 320)}


def meadow() -> Turns:
    return _running("meadow")


def meadow_neural() -> Turns:
    """Every animal, wolves too, under the shipped network."""
    return _running("meadow", {"rabbit": "rabbit-priority", "wolf": "rabbit-priority"})


def _brains() -> Any:
    """They begin as a shipped evolved one, so that the meadow lives on."""
    import ecogym

    return ecogym.Brains("steering-classic", hidden=[8], start="rabbit-evolved")


def meadow_brains() -> Turns:
    return _running("meadow", {"rabbit": _brains()})


def many_brains() -> Turns:
    import ecogym

    scenario = ecogym.Scenario.load("meadow").scaled(area=100)
    simulation = ecogym.Simulation(scenario, deciders={"rabbit": _brains()})
    assert simulation.populations()["rabbit"] == 60_000
    while True:
        yield {"rate": _rate_of(simulation, 320), "gigabytes": _peak_gigabytes()}


def meadow_recurrent() -> Turns:
    """Every animal under a GRU. It first learns to copy the FSM, so that the meadow lives on."""
    import torch

    import ecogym

    class Recurrent(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.gru, self.head = torch.nn.GRUCell(6, 64), torch.nn.Linear(64, 5)

        def forward(self, observations: Any, memory: Any) -> Any:
            memory = self.gru(observations, memory)
            return self.head(memory), memory

    torch.manual_seed(0)
    fsm, network, memory = ecogym.load_policy("fsm"), Recurrent(), torch.zeros(256, 64)
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(1000):
        seen = torch.cat([torch.rand(256, 2), torch.rand(256, 4).round()], 1)
        scores, memory = network(seen, memory.detach())
        loss = torch.nn.functional.cross_entropy(scores, torch.tensor(fsm.act(seen.numpy())))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    policy = ecogym.as_policy(network, fsm.layout, memory_size=64)
    return _running("meadow", {"rabbit": policy, "wolf": policy})


def meadow_mechanism() -> Turns:
    """A column, a gene, a draw and a cause of death, which ends the odd life."""
    import numpy as np

    import ecogym

    class Frailty(ecogym.Mechanism):
        columns = {"wear": np.float32}  # noqa: RUF012
        genes = {"repair": {"mean": 0.5, "low": 0, "high": 1}}  # noqa: RUF012
        causes = ("frailty",)

        def after_tick(self, world: ecogym.WorldView) -> None:
            animals = world.animals
            animals["wear"] += world.random(animals) * (1 - animals["repair"])
            world.kill(animals["wear"] > 300, cause="frailty")

    return _running("meadow", mechanisms=[Frailty()])


def valley() -> Turns:
    return _running("valley")


def savanna() -> Turns:
    return _running("savanna")


def savanna_scripted() -> Turns:
    return _running("savanna", {it: f"savanna-{it}-script" for it in ("rabbit", "wolf")})


def _sensing(**sensor: Any) -> Turns:
    """Every animal also gets a sensor's values. The FSM ignores them, so the run is `meadow`'s."""
    import ecogym

    fsm, layout = ecogym.load_policy("fsm"), ecogym.Layout.of("priority", ["classic", sensor])
    own = len(fsm.layout.observations)
    policy = ecogym.as_policy(lambda seen: fsm.decide(seen[:, :own].copy(), None, None), layout)
    return _running("meadow", {"rabbit": policy, "wolf": policy})


def meadow_nearest() -> Turns:
    """Of rabbits, the most numerous kind."""
    return _sensing(type="nearest", kind="rabbit", count=4)


def meadow_rays() -> Turns:
    return _sensing(type="rays", count=16)


def meadow_grid() -> Turns:
    return _sensing(type="grid", size=11)


def _memory(preset: str) -> Turns:
    """What a large world adds to the peak of a small one, for each animal, with land and plants."""
    import ecogym

    scenario = ecogym.Scenario.load(preset)
    ecogym.Simulation(scenario).run(40)
    before = _peak_gigabytes()
    founders = sum(it.count for it in scenario.species.values())
    simulation = ecogym.Simulation(scenario.scaled(area=100_000 / founders))
    simulation.run(40)
    animals = sum(simulation.engine.statistics.animal_counts())
    yield {"bytes": 1e9 * (_peak_gigabytes() - before) / animals}


def meadow_memory() -> Turns:
    return _memory("meadow")


def savanna_memory() -> Turns:
    return _memory("savanna")


def _forest(plants: int) -> Turns:
    """The time of a step, in a grown forest whose size gives about so many plants."""
    import ecogym

    scenario = ecogym.Scenario.load("forest").scaled(area=plants / PLANTS_IN_FOREST)
    grown = ecogym.Simulation(scenario)
    grown.run("4d")
    while True:
        simulation = copy.deepcopy(grown)  # so that every turn, at any size, is the same day
        simulation.step()
        start = time.perf_counter()
        for _ in range(FOREST_STEPS):
            simulation.step()
        elapsed = time.perf_counter() - start
        counts = simulation.statistics()["history"]["populations"].values()
        stepped = sum(sum(kind[-FOREST_STEPS:]) for kind in counts)
        assert 0.8 < stepped / (FOREST_STEPS * plants) < 1.25
        yield {"milliseconds": 1000 * elapsed * plants / stepped}


def small_forest() -> Turns:
    return _forest(10_000)


def huge_forest() -> Turns:
    return _forest(100_000)


def _meadow_for(animals: int) -> Any:
    import ecogym

    scenario = ecogym.Scenario.load("meadow")
    ecogym.Simulation(scenario).run(40)  # loads the compiled code
    return scenario.scaled(area=animals / ANIMALS_IN_MEADOW)


def _scaled(animals: int, threads: int, repeats: int = 1) -> Turns:
    """`animals` are the founders. A turn is the same stretch of simulated time at any size."""
    import ecogym

    scenario = _meadow_for(animals)
    simulations = [ecogym.Simulation(scenario, threads=threads) for _ in range(repeats)]
    for simulation in simulations:
        simulation.run(SETTLING_TICKS * scenario.tick)
    while True:
        found = []
        for simulation in simulations:
            simulation.step()  # brings a small world back into the processor's cache
            found.append(_rate_of(simulation, 64))
            assert (
                1 < sum(simulation.engine.statistics.animal_counts()) / animals < 2.2
            )  # the first boom
        yield {
            "rate": statistics.median(found),
            "gigabytes": _peak_gigabytes(),
            "digest": simulation.digest(),
        }


def _building(animals: int, repeats: int) -> Turns:
    import ecogym

    scenario = _meadow_for(animals)
    while True:
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            simulation = ecogym.Simulation(scenario)
            seconds.append(time.perf_counter() - start)
            del simulation
        yield {"microseconds": statistics.median(seconds) / animals * 1e6}


def small_building() -> Turns:
    return _building(1500, repeats=50)


def huge_building() -> Turns:
    return _building(150_000, repeats=1)


def _peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def small_world() -> Turns:
    return _scaled(1500, threads=1, repeats=15)


def huge_world() -> Turns:
    return _scaled(150_000, threads=1)


def huge_world_threaded() -> Turns:
    return _scaled(150_000, threads=2)


def _arenas(threads: int) -> Turns:
    import hashlib

    import ecogym

    envs: Any = ecogym.make_vec("RabbitPriority-v0", 4096, threads=threads)
    envs.reset(seed=1)
    hasher = hashlib.sha256()
    envs.action_space.seed(1)
    for _ in range(400):
        hasher.update(envs.step(envs.action_space.sample())[0].tobytes())
    for figures in vector_rates(envs):
        yield figures | {"digest": hasher.hexdigest()}


def arenas() -> Turns:
    return _arenas(threads=1)


def arenas_threaded() -> Turns:
    return _arenas(threads=2)


def _ppo(free: bool) -> Turns:
    """The default recipe's PPO, in classic arenas."""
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

    return rates(learn, warm_up=3)


def ppo() -> Turns:
    return _ppo(free=False)


def ppo_free() -> Turns:
    return _ppo(free=True)


def _glades(env_id: str, count: int, threads: int = 1) -> Turns:
    """Wild glades with rich observations, under random actions. Only living seats count."""
    import hashlib

    import numpy as np
    from gymnasium.vector.utils import batch_space

    import ecogym

    options = {"seats": {"rabbit": 64, "wolf": 8}, "randomise": "wild", "observation": "rich"}
    worlds = ecogym.make_worlds(env_id, count, threads=threads, **options)
    spaces = {
        name: batch_space(batch_space(worlds.action_spaces[name], seats), count)
        for name, seats in worlds.seats.items()
    }
    for space in spaces.values():
        space.seed(0)
    actions = [{name: it.sample() for name, it in spaces.items()} for _ in range(DRAWS)]
    step, hasher = worlds.reset(seed=0), hashlib.sha256()
    first_lands = [worlds.scenario_of(it).terrain for it in range(count)]

    def advance(number: int) -> int:
        nonlocal step
        decided = sum(np.count_nonzero(it.alive) for it in step.values())
        step = worlds.step(actions[number % DRAWS])
        return int(decided)

    for number in range(GLADE_TICKS):  # until the worlds are of all ages, and reset now and then
        advance(number)
        hasher.update(step["rabbit"].observations.tobytes() if number % 50 == 0 else b"")
    assert all(worlds.scenario_of(it).terrain != land for it, land in enumerate(first_lands))
    for figures in rates(advance, warm_up=0):
        yield figures | {"digest": hasher.hexdigest()}


def glades() -> Turns:
    return _glades("EcosystemPriority-v0", 64)


def glades_steering() -> Turns:
    return _glades("EcosystemSteering-v0", 64)


def many_glades() -> Turns:
    return _glades("EcosystemPriority-v0", 256)


def many_glades_threaded() -> Turns:
    return _glades("EcosystemPriority-v0", 256, threads=2)


def _script() -> Any:
    import runpy
    from types import SimpleNamespace

    import torch

    torch.set_num_threads(1)
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "training" / "ppo.py")))


def own_ppo() -> Turns:
    """`training/ppo.py` as it comes, with both species."""
    script = _script()
    training = script.Training(script.parse([]))

    def learn(number: int) -> int:
        before = training.decisions
        training.iterate()
        return int(training.decisions - before)

    return rates(learn, warm_up=PPO_ROLLOUTS)


def sb3_ppo() -> Turns:
    """With the network, rollout, epochs and batch of `training/ppo.py`, in the same glades."""
    from stable_baselines3 import PPO

    import ecogym

    own = _script().parse([])
    options = {"scenario": "glade", "randomise": own.randomise, "duration": "20min"}
    options |= {"observation": "rich", "reward": "thrive", "num_worlds": own.worlds}
    envs = ecogym.make_sb3(own.env, own.worlds * SB3_SEATS, **options)
    envs.full_infos = False
    sizes = {"n_steps": own.rollout, "n_epochs": own.epochs, "batch_size": own.batch}
    model = PPO("MlpPolicy", envs, seed=0, policy_kwargs={"net_arch": [own.hidden] * 2}, **sizes)

    def learn(number: int) -> int:
        before = model.num_timesteps
        model.learn(own.rollout * envs.num_envs, reset_num_timesteps=False)
        return model.num_timesteps - before

    return rates(learn, warm_up=PPO_ROLLOUTS)


def start() -> Turns:
    began = time.perf_counter()
    import ecogym

    simulation = ecogym.Simulation("meadow")
    simulation.step()
    assert simulation.time > 0
    yield {"seconds": time.perf_counter() - began}


def compiled() -> Turns:
    """Fills the cache, so that the compiler's memory is in no other figure."""
    import ecogym

    _meadow_for(ANIMALS_IN_MEADOW)
    ecogym.Simulation("savanna").run(40)
    yield {}


def day() -> Turns:
    """Peak memory after 2 and after 24 simulated hours."""
    import ecogym

    simulation = ecogym.Simulation("meadow")
    simulation.run("2h")
    early = _peak_gigabytes()
    simulation.run("22h")
    assert simulation.populations()["rabbit"] > 0
    yield {"early": early, "late": _peak_gigabytes()}


if __name__ == "__main__":
    serve(
        [
            *(single, vector, vector_wild, vector_steering),
            *(parallel, meadow, meadow_neural, meadow_recurrent, meadow_mechanism),
            *(meadow_brains, many_brains),
            *(small_world, huge_world, huge_world_threaded, arenas, arenas_threaded),
            *(savanna, savanna_scripted, meadow_nearest, meadow_rays, meadow_grid),
            *(small_building, huge_building, meadow_memory, savanna_memory),
            *(glades, glades_steering, many_glades, many_glades_threaded, own_ppo, sb3_ppo),
            *(valley, small_forest, huge_forest, ppo, ppo_free, start, compiled, day),
        ]
    )
