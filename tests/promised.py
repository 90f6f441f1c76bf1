"""What a release promises: its names, its ids' results and its file formats.

Run this to add what `samples/` lacks, such as the rollout of a new id or a file of a new format
version. It never replaces anything.
"""

import importlib
import inspect
import json
import random
from pathlib import Path

import numpy as np
import typer
from damage import RULES, SENSES, small
from safetensors.numpy import save_file

import ecogym
from ecogym.cli import app
from ecogym.envs.registry import ARENA_IDS, MULTI_AGENT, env_ids
from ecogym.suite import SOLO_IDS

SAMPLES = Path(__file__).parent / "samples"
PUBLIC = (
    "",
    ".analysis",
    ".balancing",
    ".creatures",
    ".evolution",
    ".recording",
    ".sensors",
    ".training",
    ".viewer",
)


def public_names():
    """Each public function, class, method, argument, command, option, id, preset and policy."""
    from ecogym.deciders.loading import policy_names

    found = [f"id {it}" for it in env_ids()] + [f"policy {it}" for it in policy_names()]
    found += [f"scenario {it}" for it in ecogym.Scenario.presets()]
    for module in (importlib.import_module(f"ecogym{it}") for it in PUBLIC):
        for name in module.__all__:
            found += _names_of(f"{module.__name__}.{name}", getattr(module, name))
    return sorted({*found, *_options_of("ecogym", typer.main.get_command(app))})


def _names_of(name, thing):
    yield name
    if inspect.isroutine(thing) and callable(thing):  # which a cached property is not
        for parameter in inspect.signature(thing).parameters.values():
            if parameter.name != "self" and not parameter.kind.name.startswith("VAR"):
                yield f"{name}({parameter.name})"
    elif inspect.isclass(thing):
        for member in members_of(thing):
            yield from _names_of(f"{name}.{member}", getattr(thing, member, None))


def members_of(cls):
    """The names of a class's public fields, attributes and methods, without Pydantic's."""
    own = {name for it in cls.__mro__ if it.__module__.startswith("ecogym") for name in vars(it)}
    public = {it for it in own if it == "__init__" or not it.startswith(("_", "model_"))}
    return sorted({*public, *getattr(cls, "model_fields", ())})


def _options_of(name, command):
    yield name
    yield from (f"{name} {it}" for option in command.params for it in option.opts if it[0] == "-")
    for word, inner in getattr(command, "commands", {}).items():
        yield from _options_of(f"{name} {word}", inner)


def _action(env, draw):
    count = len(env.unwrapped.layout.actions)
    if env.unwrapped.layout.discrete:
        return int(draw.random() * count)
    return np.array([2 * draw.random() - 1 for _ in range(count)], np.float32)


def _single_rollout(env_id, steps, **options):
    env, draw, rewards, seen = ecogym.make(env_id, **options), random.Random(0), [], []
    env.reset(seed=0)
    for _ in range(steps):
        observation, reward, terminated, truncated, _ = env.step(_action(env, draw))
        rewards.append([reward, terminated, truncated])
        seen.append(observation)
        if terminated or truncated:
            env.reset()
    env.close()
    return np.array(rewards), np.array(seen[:: steps // 10])


def _population_rollout(env_id, steps, **options):
    """Under the FSM, so that animals breed."""
    env, rewards, seen = ecogym.make_parallel(env_id, **options), [], []
    policy = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    observations = env.reset(seed=0)[0]
    for _ in range(steps):
        batch = np.array([observations[it] for it in env.agents])
        actions = policy.act(batch[:, : len(policy.layout.observations)])
        if not env.layout.discrete:
            actions = np.pad(actions, ((0, 0), (0, len(env.layout.actions) - 2)))
        observations, gained, terminated, _, _ = env.step(
            dict(zip(env.agents, actions, strict=True))
        )
        rewards.append([sum(gained.values()), sum(terminated.values()), len(env.agents)])
        seen.append(batch.mean(axis=0, dtype=float))
    return np.array(rewards), np.array(seen[:: steps // 10])


def _task_rollout(env_id, steps, **options):
    """Of two worlds, under allowed actions drawn at random."""
    worlds, draw = ecogym.make_worlds(env_id, 2, **options), random.Random(0)
    [(species, own)], rewards, seen = worlds.reset(seed=0).items(), [], []
    for _ in range(steps):
        chances = np.reshape([1 + draw.random() for _ in range(own.masks.size)], own.masks.shape)
        own = worlds.step({species: (chances * own.masks).argmax(axis=-1)})[species]
        rewards.append([own.rewards.sum(dtype=float), own.terminated.sum(), own.alive.sum()])
        seen.append(own.observations.mean(axis=(0, 1), dtype=float))
    return np.array(rewards), np.array(seen[:: steps // 10])


def rollouts(env_id):
    """The rewards and endings of each step, and ten observations. A creature's is brief, since its
    physics magnifies the last digits, in which platforms differ."""
    if env_id == "EcosystemCreatures-v0":
        runs = {"usual": _population_rollout(env_id, 10)}
    elif env_id in MULTI_AGENT:
        valley = {"scenario": "valley", "observation": "extended"}
        runs = {
            "usual": _population_rollout(env_id, 250),
            "valley": _population_rollout(env_id, 300, **valley),
        }
    elif env_id in ecogym.SUITE:
        runs = {
            "usual": _task_rollout(env_id, 200),
            "control": _task_rollout(env_id, 50, control=True),
        }
        if env_id in SOLO_IDS:
            runs["solo"] = _single_rollout(env_id, 100)
    else:
        runs = {"usual": _single_rollout(env_id, 20 if env_id.startswith("Creature") else 300)}
    if env_id in ARENA_IDS:
        runs["wild"] = _single_rollout(env_id, 300, arena="wild", observation="rich")
    return {
        f"{name}.{part}": it[n]
        for name, it in runs.items()
        for n, part in enumerate(("rewards", "seen"))
    }


def contents(sim):
    """What a user can read of a world, as plain values."""
    tables = {"animals": sim.animals(), "plants": sim.plants(), "corpses": sim.corpses()}
    sums = {
        f"{table}.{name}": float(np.nansum(column, dtype=float))
        for table, columns in tables.items()
        for name, column in columns.items()
        if column.dtype.kind != "U"
    }
    births = {f"births of {name}": it["births"] for name, it in sim.statistics()["species"].items()}
    return {"time": sim.time, **sim.populations(), **births, **sums}


def _write_save(path):
    deciders = {"rabbit": {"cases": 1, "rabbit-priority": 1}, "wolf": "fsm-tuned"}
    sim = ecogym.Simulation(small("valley"), 0, deciders)
    sim.run(30)
    sim.save(path)
    expected = [contents(sim)]
    sim.run(10)
    path.with_suffix(".json").write_text(json.dumps([*expected, contents(sim)], indent=0) + "\n")


def _write_preset(path):
    """A small part of a preset, under the usual deciders, with what 200 more ticks make of it."""
    scenario = ecogym.Scenario.load(path.stem.split("-")[-1])
    sim = ecogym.Simulation(scenario.scaled(min(90**2 / scenario.terrain.width**2, 0.1)), 1)
    sim.run(333 * scenario.tick)
    sim.save(path)
    expected = [contents(sim)]
    sim.run(200 * scenario.tick)
    path.with_suffix(".json").write_text(json.dumps([*expected, contents(sim)], indent=0) + "\n")


def _write_open_world(path):
    """With a mechanism, sensors, a heightmap and a change to come."""
    from rules import Frailty, Trails, Wear

    from ecogym.recording import Recorder

    changes = [{"at": 25, "terrain": {"water_level": 0.5}}]
    land = {"heightmap": [[0, 1, 2], [3, 2, 4]], "cell_size": 5, "lake_radius": 0, "rim": 0}
    layout = ecogym.Layout.of("priority", ["classic", ecogym.sensors.Nearest("rabbit"), Wear()])
    deciders = {"wolf": ecogym.load_policy("random", layout)}
    scenario = small("valley").changed(terrain=land, changes=changes)
    sim = ecogym.Simulation(scenario, 0, deciders, mechanisms=[Frailty(limit=12), Trails()])
    with Recorder(sim, path, every=20, until=20):
        sim.run(10), sim.sow("bush", 3), sim.change(species={"wolf": {"pace": 0.5}}), sim.run(10)
    expected = [contents(sim)]
    sim.run(10)
    path.with_suffix(".json").write_text(json.dumps([*expected, contents(sim)], indent=0) + "\n")


def _write_savanna(path):
    """In a drought, with every mechanism and every built-in sensor."""
    policy = ecogym.load_policy("random", ecogym.Layout.of("priority", SENSES))
    scenario = small("savanna").changed(terrain={"water_level": 0.4}, **RULES)
    sim = ecogym.Simulation(scenario, 0, {"rabbit": {"fsm": 1, policy: 1}})
    sim.run(12)
    sim.save(path)
    expected = [contents(sim)]
    sim.run(20)
    path.with_suffix(".json").write_text(json.dumps([*expected, contents(sim)], indent=0) + "\n")


def _write_menagerie(path):
    """With a trained gait and an evolved brain. It goes on briefly, as physics is chaotic."""
    crawler = {"count": 1, "body": "steerer", "eats": {"clover": 1}}
    species = {"trotter": {"count": 2}, "crawler": crawler}
    scenario = ecogym.Scenario.load("menagerie").scaled(0.1).changed(tick=0.1, species=species)
    sim = ecogym.Simulation(scenario)
    sim.run(5)
    sim.save(path)
    expected = [contents(sim)]
    sim.run(0.2)
    path.with_suffix(".json").write_text(json.dumps([*expected, contents(sim)], indent=0) + "\n")


def _write_recording(path):
    from ecogym.recording import Recorder

    scenario = small("meadow").changed(terrain={"cell_size": 5})
    with Recorder(ecogym.Simulation(scenario, 3), path, every=20, until=20) as sim:
        sim.run(10)
        sim.spawn("wolf")
        sim.run(10)


def _write_training(path, trainer):
    from ecogym.training import train

    settings = {"sb3": {"envs": 4, "sb3": {"ppo": {"n_steps": 16, "batch_size": 32}}}}
    settings["rllib"] = {
        "rllib": {"ppo": {"train_batch_size_per_learner": 64, "minibatch_size": 32}}
    }
    train("RabbitPriority-v0", path, trainer=trainer, steps=64, hidden=[4], **settings[trainer])


def _write_search(path):
    from ecogym.creatures import CreatureSearch
    from ecogym.evolution import evolve

    evolve(CreatureSearch("worm", "distance", population=4, seconds=1), 2, seed=0, out=path)


def _write_start(path):
    from ecogym.ant.search import AntSearch
    from ecogym.evolution import start

    start.record(path, AntSearch(population=20, runs=1, world={"steps": 5}), 7, 2)


def _write_comparison(path):
    from ecogym.creatures.comparison import Size, compare_methods

    compare_methods(path, Size(2, 2, 0.1, 1))


def _write_dna(path):
    from ecogym.creatures import load_genome, save_genome

    save_genome(load_genome("quadruped"), path)


def _write_dna_with_a_sense(path):
    from ecogym.creatures import parse_dna, save_genome

    save_genome(parse_dna("p:0\nn:sigmoid,id=0,c=input,sense=left"), path)


def _keeping(write, *kept):
    """Of a folder, only the files that hold a format."""

    def write_and_prune(path):
        import shutil

        write(path)
        for it in list(path.iterdir()):
            if not it.name.startswith(kept):
                shutil.rmtree(it) if it.is_dir() else it.unlink()

    return write_and_prune


WRITERS = {
    "scenario-1.toml": lambda path: ecogym.Scenario.load("valley").save(path),
    "save-1.safetensors": _write_save,
    **{f"save-1-{it}.safetensors": _write_preset for it in ("meadow", "valley", "forest")},
    "save-1-savanna.safetensors": _write_savanna,
    "save-1-menagerie.safetensors": _write_menagerie,
    "policy-1-sensors.safetensors": lambda path: ecogym.load_policy(
        "random", ecogym.Layout.of("steering", SENSES)
    ).save(path),
    "recording-1": _write_recording,
    "recording-2": _write_open_world,
    "policy-1.safetensors": lambda path: ecogym.load_policy("rabbit-priority").save(path),
    "creature-1.dna": _write_dna,
    "creature-2.dna": _write_dna_with_a_sense,
    "search-1": _keeping(_write_search, "checkpoint"),
    "start-1": _write_start,
    "comparison-1": _keeping(_write_comparison, "comparison.json"),
    "sb3-1": _keeping(lambda path: _write_training(path, "sb3"), "checkpoint", "recipe"),
    "rllib-1": _keeping(lambda path: _write_training(path, "rllib"), "checkpoint", "recipe"),
    **{f"{it}.safetensors": lambda path: save_file(rollouts(path.stem), path) for it in env_ids()},
}


if __name__ == "__main__":
    SAMPLES.mkdir(exist_ok=True)
    for name, write in WRITERS.items():
        if not (SAMPLES / name).exists():
            write(SAMPLES / name)
    listed = SAMPLES / "names.txt"
    earlier = listed.read_text().splitlines() if listed.exists() else []
    listed.write_text("".join(f"{name}\n" for name in sorted({*earlier, *public_names()})))
