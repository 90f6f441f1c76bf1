"""Seeded random scenarios, meddling and forged saves. `test_damaged_files.py` runs this as a
script, with bounds checks on, so that a wrong index in compiled code raises."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import ecogym
from ecogym.runtime.files import read_arrays, write_arrays
from ecogym.scenario.changes import TABLES
from ecogym.scenario.genes import GeneSettings
from ecogym.sensors import Body, Calls, Clock, Grid, Nearest, Rays, Targets
from ecogym.settings import Settings
from ecogym.simulation.migrations import FILE_VERSION

# Their ranges reach far beyond what a test has the time for.
_TAMED = {
    **dict.fromkeys(["width", "depth"], (4, 90)),
    **dict.fromkeys(["spread_rate", "spring_rate"], (0, 0.05)),
    "count": (0, 30),
    "cell_size": (0.5, 10),
    "tick": (0.1, 3),
    "plant_interval": (1, 5),
    "plot_limit": (1, 8),
    "seed_interval": (20, 200),
    "tree_density": (0, 40),
    "lake_radius": (0, 20),
    "rim": (0, 1),
    "height_multiplier": (0, 20),
    "water_level": (0, 0.6),
    "year_length": (1, 100),
    "drought_length": (1, 40),
}
_DECIDERS = ("fsm", "cases", "fsm-extended", "fsm-steering", "random", "rabbit-rich")
RULES = {
    **dict.fromkeys(["effort", "stealth", "grazing", "calls"], True),
    "climate": {"day_length": 16, "year_length": 50, "drought_length": 25, "drought_chance": 1},
    "sensor_noise": 0.02,
}
"""Each that is off by default. The first drought is at its worst after 12.5 s."""
SENSES = ["savanna", Nearest("rabbit", 2), Rays(5), Grid(5)]


def _number(draw, name, field, usual):
    """Often an end of its range, as that is where faults lie."""
    ends = {
        it: getattr(limit, it)
        for limit in field.metadata
        for it in ("ge", "gt", "le")
        if hasattr(limit, it)
    }
    low = ends.get("ge", ends.get("gt", -1e-3) + 1e-3)
    low, high = _TAMED.get(name, (low, ends.get("le", 60)))
    near = min(max(usual * draw.uniform(0.2, 3), low), high)
    return type(usual)(draw.choice([low, high, draw.uniform(low, high), near]))


def _changes(draw, settings, chance):
    if isinstance(settings, GeneSettings):
        low, high = settings.bounds
        spread = {"deviation": draw.choice([0, 0.1, 1]), "mutation": draw.choice([0, 0.1, 1])}
        return {"mean": draw.uniform(low, high), "low": low, "high": high, **spread}
    if isinstance(settings, dict):
        return {
            k: _changes(draw, it, chance) for k, it in settings.items() if isinstance(it, Settings)
        }
    found = {}
    for name, value in settings:
        if isinstance(value, Settings | dict):
            found[name] = _changes(draw, value, chance)
        elif type(value) in (int, float) and name != "format" and draw.random() < chance:
            found[name] = _number(draw, name, type(settings).model_fields[name], value)
        elif isinstance(value, bool) and draw.random() < chance:
            found[name] = not value
    return found


def small(preset):
    """With lives so short that animals breed within seconds."""
    scenario = ecogym.Scenario.load(preset)
    hasty = {"count": 12, "gestation": 3, "genes": {"max_urge": {"mean": 4}}}
    return scenario.changed(
        terrain={
            "width": 60,
            "depth": 50,
            "rim": 0,
            "lake_radius": scenario.terrain.lake_radius / 9,
        },
        tick=0.5,
        plant_interval=4,
        plants={name: {"count": 60} for name in scenario.plants},
        species={
            name: hasty | ({"childhood": {"duration": 5}} if it.childhood else {})
            for name, it in scenario.species.items()
        },
    )


class Meddler(ecogym.Mechanism):
    """Writes the ends of every range to every column that takes writes, and kills and uproots."""

    columns = {"mark": np.int8}  # noqa: RUF012
    genes = {"tint": {"mean": 0, "low": -1, "high": 1}}  # noqa: RUF012
    plant_columns = maps = world_columns = columns
    causes = ("meddling",)

    def __init__(self, draw):
        self.draw = draw

    def meddle(self, world, animals):
        draw = self.draw
        name = draw.choice([it for it in animals if animals[it].flags.writeable])
        ends = {"x": world.width[0], "y": world.depth[0], "mark": 127}.get(name, 1e30)
        value = draw.choice([0, 1e-30, 1, -1, ends, np.nextafter(np.float32(ends), 0)])
        animals[name][draw.random(len(animals)) < 0.2] = value

    def on_arrival(self, world):
        if world.time[0]:
            self.meddle(world, world.arrived)

    def on_birth(self, world):
        self.meddle(world, world.newborn if self.draw.random() < 0.5 else world.mothers)

    def before_tick(self, world):
        self.meddle(world, world.animals)
        world.neighbours(world.animals, self.draw.choice([0, 5, 1e30]), world.plants)
        world.kill(world.random(world.animals) < 0.005, "meddling")
        world.remove_plants(world.random(world.plants) < 0.005, regrow=self.draw.random() < 0.5)
        world.cells["mark"][world.cell_of(world.animals)] = world.plants["mark"] = 1

    after_tick = before_tick


def change_at_random(draw, sim):
    scenario = sim.scenario
    if draw.random() < 0.3:
        sim.change(terrain={"water_level": draw.uniform(0, 0.9)})
    elif draw.random() < 0.4:
        tables = _changes(draw, scenario, 0.03)
        sim.change(**{it: tables[it] for it in TABLES if it in tables and it != "terrain"})
    elif draw.random() < 0.5 and scenario.species:
        sim.spawn(str(draw.choice(list(scenario.species))), 10)
    else:
        sim.remove_plants(sim.sow(str(draw.choice(list(scenario.plants))), 40)[::3])


def meddle_with_worlds(count, path):
    """Gives how many steps and changes were taken, and how many refused."""
    taken = refused = 0
    for seed in range(count):
        print("meddled world", seed, file=sys.stderr)
        draw = np.random.default_rng(seed)
        sim = random_world(seed, [Meddler(draw)])
        for tick in range(150):
            try:
                sim.step() if tick % 10 else change_at_random(draw, sim)
                taken += 1
            except ecogym.EcogymError:
                refused += 1
        sim.save(path)
        assert ecogym.Simulation.load(path, mechanisms=[Meddler(draw)]).digest() == sim.digest()
        json.dumps(sim.statistics(), allow_nan=False)
    return taken, refused


def _with_all_senses(scenario):
    senses = ["extended", Targets(16), Calls(8), Body(), Clock(), *SENSES[2:]]
    senses += [Nearest(it, 3) for it in (*scenario.kinds, "water")]
    layouts = (ecogym.Layout.of(it, senses) for it in ("priority", "steering"))
    return [*(ecogym.load_policy("random", it) for it in layouts), "savanna-wolf-script"]


def random_world(seed, mechanisms=()):
    draw = np.random.default_rng(seed)
    base = small(str(draw.choice(["wildwood", "valley", "valley", "evowild", "forest"])))
    policies = list(_DECIDERS)
    if seed % 2:
        base = base.changed(**{name: it for name, it in RULES.items() if draw.random() < 0.7})
        policies[2:] = _with_all_senses(base)
    while True:
        with contextlib.suppress(ecogym.EcogymError):
            scenario = base.changed(**_changes(draw, base, draw.choice([0.03, 0.1, 0.2])))
            deciders = {it: policies[draw.integers(len(policies))] for it in base.species}
            return ecogym.Simulation(scenario, seed, deciders, mechanisms=mechanisms)


def run_random_worlds(count, path):
    """Gives the births in them."""
    births = 0
    for seed in range(count):
        print("world", seed, file=sys.stderr)
        sim = random_world(seed)
        for _ in range(150):
            sim.step()
            if sum(sim.populations().values()) > 3000:
                break
        sim.save(path)
        assert ecogym.Simulation.load(path).digest() == sim.digest()  # which finds any NaN too
        statistics = json.loads(json.dumps(sim.statistics(), allow_nan=False))
        births += sum(it["births"] for it in statistics["species"].values())
    return births


def forge(draw, header, arrays):
    """One array with a wrong value or shape."""
    name = draw.choice([name for name, array in arrays.items() if array.size])
    print(name, file=sys.stderr)
    array = arrays[name].copy()
    wrong = [-2, -1, 0, 1, 99, 10**4, 10**9, *([np.nan, np.inf, 1e30] * (array.dtype.kind == "f"))]
    if draw.random() < 0.1:
        array = draw.choice([np.ravel, np.transpose, lambda it: it[..., 1:]])(array)
    else:
        chosen = draw.random(array.shape) <= draw.choice([0.2, 1])
        array[chosen] = np.array(wrong[draw.integers(len(wrong))]).astype(array.dtype)
    return header, arrays | {name: array}


def open_forged_saves(count, path):
    """Gives how many were refused. The others must run."""
    refused, draw = 0, np.random.default_rng(0)
    for scenario in (small("wildwood"), small("valley"), small("valley").changed(**RULES)):
        mix = {"cases": 1, "rabbit-priority": 1}
        mix |= dict.fromkeys(_with_all_senses(scenario) if scenario.calls else (), 1)
        sim = ecogym.Simulation(scenario, 0, {"rabbit": mix})
        sim.run(20)
        sim.save(path)
        saved = read_arrays(path, "simulation", FILE_VERSION)
        for _ in range(count // 3):
            write_arrays(path, "simulation", FILE_VERSION, *forge(draw, *saved))
            try:
                ecogym.Simulation.load(path).run(14)  # past a sorting of the rows
            except ecogym.EcogymError as error:
                if path.name not in str(error) and not isinstance(error, ecogym.PolicyError):
                    raise
                refused += 1
    return refused


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file, worlds, saves = Path(folder, "forged.safetensors"), *map(int, sys.argv[1:])
        print(run_random_worlds(worlds, file), open_forged_saves(saves, file))
        print(*meddle_with_worlds(worlds, file))
