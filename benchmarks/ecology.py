"""The experiments on woody plants, animal societies, memory and stability, with 95% intervals."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ecogym import Scenario, Simulation
from ecogym.evaluation.estimates import Estimate, difference, estimate
from ecogym.rendering.plots import plot_over_time
from ecogym.runtime.files import claim_folder
from ecogym.runtime.jobs import Mapper, job_pool
from ecogym.seeds import evaluation_seed

Figures: TypeAlias = dict[str, float]
HOUR, DAY = 3600, 86400
RABBIT_GENERATIONS = 20
INVADERS = 0.1  # their share of the founders
SHARING = 0.45  # as in the sharing species of Martín Hernández (2022), table 5.1
LIGHT, HEAVY = 5, 50  # g
LONE = {"packs": {"pack_size": {"mean": 1, "low": 1, "high": 1}}}
NO_CARRION = {name: {"corpse": {"carrion_share": 0}} for name in ("rabbit", "deer")}
LIFTED = {"genes": {"acceleration": {"high": 30}}}  # four times the meadow's bound


class Setting(NamedTuple):
    scenario: Scenario
    deciders: Mapping[str, str] = {}


class Experiment(NamedTuple):
    """The first setting is the one that the others are compared with."""

    settings: Callable[[], dict[str, Setting]]
    run: Callable[[Simulation], Figures]


def forests() -> dict[str, Setting]:
    return {name: Setting(Scenario.load(name)) for name in ("forest", "forest-unbalanced")}


def run_forest(sim: Simulation) -> Figures:
    sim.run(30 * DAY)
    plants, counts, size = sim.plants(), sim.populations(), sim.scenario.terrain.cell_size
    soil = sim.maps()["soil"][(plants["y"] / size).astype(int), (plants["x"] / size).astype(int)]
    return {
        "both last": all(counts.values()),
        **counts,
        **{
            f"soil under {kind}": soil[plants["kind"] == kind].mean() if count else np.nan
            for kind, count in counts.items()
        },
        "day on which bushes end": _last_day(sim, "bush"),
    }


def invasions() -> dict[str, Setting]:
    """Two kinds of the forest's tree, alike but for a fixed sharing and seed weight."""
    forest = Scenario.load("forest")
    tree = forest.plants["tree"].model_dump()

    def kind(share: float, sharing: float, weight: float) -> dict[str, Any]:
        fixed = {"deviation": 0, "mutation": 0}
        return tree | {
            "count": round(2 * tree["count"] * share),
            "roots": {"sharing": {"mean": sharing, **fixed}},
            "seeds": {"seed_weight": {"mean": weight, **fixed}},
        }

    def setting(invaders_share: float, own_seeds: float, invaders_seeds: float) -> Setting:
        plants = {
            "sharer": kind(1 - INVADERS, SHARING, own_seeds),
            "invader": kind(INVADERS, invaders_share, invaders_seeds),
        }
        return Setting(Scenario.parse(forest.model_dump() | {"plants": plants}, "sharing"))

    return {
        "light seeds": setting(0, LIGHT, LIGHT),
        "heavy seeds": setting(0, HEAVY, HEAVY),
        "sharers' alone heavy": setting(0, HEAVY, LIGHT),
        "control: invaders share": setting(SHARING, LIGHT, LIGHT),
    }


def run_invasion(sim: Simulation) -> Figures:
    sim.run(30 * DAY)
    history = sim.statistics()["history"]
    sharers, invaders = (np.array(history["populations"][it]) for it in ("sharer", "invader"))
    percent = 100 * invaders / (sharers + invaders)
    return {
        **{
            f"% invaders on day {day}": np.interp(day * DAY, history["time"], percent)
            for day in (3, 30)
        },
        "sharers last": bool(sharers[-1]),
        "day on which sharers end": _last_day(sim, "sharer"),
    }


def habits() -> dict[str, Setting]:
    valley = Scenario.load("valley")
    return {
        "valley": Setting(valley),
        "no burrows": Setting(valley.changed(species={"rabbit": {"burrows": False}})),
        "lone wolves": Setting(valley.changed(species={"wolf": LONE})),
    }


def hunts() -> dict[str, Setting]:
    """With no carrion, a wolf eats only what wolves kill."""
    valley = Scenario.load("valley").changed(species=NO_CARRION)
    return {
        "packs": Setting(valley),
        "lone wolves": Setting(valley.changed(species={"wolf": LONE})),
    }


def run_habits(sim: Simulation) -> Figures:
    gaps: list[float] = []
    while sim.time < HOUR:
        sim.run(60)
        animals = sim.animals()
        follows = (animals["pack"] >= 0) & (animals["pack"] != animals["id"])
        leaders = animals["id"].searchsorted(animals["pack"][follows])
        gaps += np.hypot(*(animals[it][follows] - animals[it][leaders] for it in "xy")).tolist()
    deer = sim.statistics()["species"]["deer"]
    return {
        "% of rabbits killed": _percent_dead(sim, "rabbit", "predation"),
        "deer killed per wolf-hour": deer["killed_by"].get("wolf", 0) / _hours_lived(sim, "wolf"),
        "median m from the leader": float(np.median(gaps)) if gaps else np.nan,
    }


def carrion() -> dict[str, Setting]:
    valley = Scenario.load("valley")
    return {"valley": Setting(valley), "no carrion": Setting(valley.changed(species=NO_CARRION))}


def run_carrion(sim: Simulation) -> Figures:
    """A meal is carrion if the nearest corpse is that of an animal that no hunter killed."""
    kills: set[tuple[float, float]] = set()  # a corpse lies where its animal died
    eaten = scavenged = 0.0
    while sim.time < HOUR:
        corpses = sim.corpses()
        sim.step()
        events = sim.events()
        killed = events["cause"] == "predation"
        kills.update(zip(events["x"][killed], events["y"][killed], strict=True))
        for meal in np.flatnonzero((events["event"] == "meal") & (events["species"] == "wolf")):
            eaten += events["amount"][meal]
            if events["other"][meal] < 0:  # the wolf did not kill in this tick
                nearest = np.hypot(*(corpses[it] - events[it][meal] for it in "xy")).argmin()
                if (corpses["x"][nearest], corpses["y"][nearest]) not in kills:
                    scavenged += events["amount"][meal]
    return {
        "% of wolves' food that is carrion": 100 * scavenged / eaten,
        "mean wolves": _hours_lived(sim, "wolf"),
        "wolves last": bool(sim.populations()["wolf"]),
    }


def bounds() -> dict[str, Setting]:
    """The meadow with and without its upper bound on `acceleration`."""
    meadow = Scenario.load("meadow")
    return {
        "meadow": Setting(meadow),
        "lifted for rabbits": Setting(meadow.changed(species={"rabbit": LIFTED})),
        "lifted for both": Setting(meadow.changed(species={"rabbit": LIFTED, "wolf": LIFTED})),
    }


def run_bounds(sim: Simulation) -> Figures:
    sim.run(4 * HOUR)
    animals, wolves = sim.animals(), sim.populations()["wolf"]
    return {
        "wolves last": bool(wolves),
        "wolves at the end": wolves,
        "minute in which wolves end": _last_day(sim, "wolf") * DAY / 60,
        "rabbits' acceleration": animals["acceleration"][animals["species"] == "rabbit"].mean(),
    }


def memories() -> dict[str, Setting]:
    return {it: Setting(Scenario.load("evowild"), {"rabbit": it}) for it in ("fsm", "cases")}


def run_memory(sim: Simulation) -> Figures:
    sim.run(HOUR)
    thirst = sim.statistics()["species"]["rabbit"]["deaths"]["thirst"]
    return {
        "% of the land under water": 100 * (sim.maps()["ground"] == "water").mean(),
        "rabbits dead of thirst": thirst,
        "% of rabbits dead of thirst": _percent_dead(sim, "rabbit", "thirst"),
        "mean rabbits": _hours_lived(sim, "rabbit"),
    }


def run_valley(sim: Simulation) -> Figures:
    """A generation counts once the living rabbits have reached it on average."""
    generation = 0.0
    while sim.time < sim.scenario.duration:
        sim.run(60)
        if all(sim.populations().values()):
            animals = sim.animals()
            generation = animals["generation"][animals["species"] == "rabbit"].mean()
    return {
        f"all last {RABBIT_GENERATIONS} generations": bool(generation >= RABBIT_GENERATIONS),
        "all last to the end": all(sim.populations().values()),
        "generations that all last": generation,
        **sim.populations(),
    }


def _last_day(sim: Simulation, kind: str) -> float:
    """NaN if it has not died out."""
    history = sim.statistics()["history"]
    gone = np.array(history["time"])[np.array(history["populations"][kind]) == 0]
    return gone[0] / DAY if len(gone) else np.nan


def _percent_dead(sim: Simulation, species: str, cause: str) -> float:
    """Of all that have lived."""
    counted = sim.statistics()["species"][species]
    return float(100 * counted["deaths"][cause] / (counted["arrivals"] + counted["births"]))


def _hours_lived(sim: Simulation, species: str) -> float:
    history = sim.statistics()["history"]
    return float(np.trapezoid(history["populations"][species], history["time"]) / HOUR)


EXPERIMENTS = {
    "forest": Experiment(forests, run_forest),
    "sharing": Experiment(invasions, run_invasion),
    "habits": Experiment(habits, run_habits),
    "hunts": Experiment(hunts, run_habits),
    "carrion": Experiment(carrion, run_carrion),
    "bounds": Experiment(bounds, run_bounds),
    "memory": Experiment(memories, run_memory),
    "valley": Experiment(lambda: {"valley": Setting(Scenario.load("valley"))}, run_valley),
}


def run_world(name: str, setting: Setting, seed: int) -> tuple[Figures, dict[str, Any]]:
    sim = Simulation(setting.scenario, seed, setting.deciders)
    return EXPERIMENTS[name].run(sim), sim.statistics()["history"]


def shown(found: Estimate) -> str:
    return "" if np.isnan(found.mean) else "{:.4g} [{:.4g}, {:.4g}]".format(*found)


def conduct(name: str, seeds: list[int], mapper: Mapper, out: Path) -> None:
    figures: dict[str, dict[str, list[float]]] = {}
    panels: dict[str, dict[str, Any]] = {}
    for label, setting in EXPERIMENTS[name].settings().items():
        worlds, histories = zip(*mapper(partial(run_world, name, setting), seeds), strict=True)
        for figure in worlds[0]:
            figures.setdefault(figure, {})[label] = [world[figure] for world in worlds]
        for kind in setting.scenario.kinds:
            counts = [history["populations"][kind] for history in histories]
            panels.setdefault(kind, {})[label] = np.array(counts)
    title = f"{name}, {len(seeds)} worlds"
    plot_over_time(out / f"{name}.png", title, histories[0]["time"], panels)
    print(title)
    for figure, by_setting in figures.items():
        print(f"  {figure}")
        first = np.array([next(iter(by_setting.values()))], float)
        for number, (label, values) in enumerate(by_setting.items()):
            scores, binary = np.array([values], float), isinstance(values[0], bool)
            gap = shown(difference(scores, first)) if number and not binary else ""
            line = f"    {label:26}{shown(estimate(scores, binary=binary)):28}"
            print(line + (f"difference {gap}" if gap else ""), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(EXPERIMENTS)}; by default all")
    parser.add_argument("--out", type=Path, default=Path("runs/ecology"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for name in set(arguments.names) - EXPERIMENTS.keys():
        parser.error(f"There is no experiment {name!r}.")
    out = claim_folder(arguments.out, "Choose another with --out.")
    seeds = [evaluation_seed(arguments.first_seed + number) for number in range(arguments.seeds)]
    with job_pool(arguments.workers) as mapper:
        for name in arguments.names or EXPERIMENTS:
            conduct(name, seeds, mapper, out)


if __name__ == "__main__":
    main()
