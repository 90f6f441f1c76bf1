"""Seeded random scenarios and forged saves. `test_damaged_files.py` runs this as a script, with
bounds checks on, so that a wrong index in compiled code raises."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import ecogym
from ecogym.runtime.files import read_arrays, write_arrays
from ecogym.scenario.genes import GeneSettings
from ecogym.settings import Settings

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
}
_DECIDERS = ("fsm", "cases", "fsm-extended", "fsm-steering", "random", "rabbit-rich")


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


def random_world(seed):
    draw = np.random.default_rng(seed)
    base = small(str(draw.choice(["wildwood", "valley", "valley", "evowild", "forest"])))
    while True:
        with contextlib.suppress(ecogym.EcogymError):
            scenario = base.changed(**_changes(draw, base, draw.choice([0.03, 0.1, 0.2])))
            return ecogym.Simulation(
                scenario, seed, {it: str(draw.choice(_DECIDERS)) for it in base.species}
            )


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
    for preset in ("wildwood", "valley"):
        sim = ecogym.Simulation(small(preset), 0, {"rabbit": {"cases": 1, "rabbit-priority": 1}})
        sim.run(20)
        sim.save(path)
        saved = read_arrays(path, "simulation", 1)
        for _ in range(count // 2):
            write_arrays(path, "simulation", 1, *forge(draw, *saved))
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
