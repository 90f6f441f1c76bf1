"""The papers' findings, and experiments on plants, societies, memory, stability and skills."""

import argparse
from pathlib import Path

import numpy as np
import savanna
from experiments import DAY, HOUR, Experiment, Figures, Setting, conduct, hours_lived, percent_dead
from findings import (
    FINDINGS,
    HEAVY,
    LIGHT,
    LONE,
    NO_CARRION,
    SHARING,
    deer_taken,
    fixed_trees,
    forest_of,
)

from ecogym import Scenario, Simulation
from ecogym.runtime.files import claim_folder
from ecogym.runtime.jobs import job_pool
from ecogym.seeds import evaluation_seed

RABBIT_GENERATIONS = 20
INVADERS = 0.1  # their share of the founders
LIFTED = {"genes": {"acceleration": {"high": 30}}}  # four times the meadow's bound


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

    def setting(invaders_share: float, own_seeds: float, invaders_seeds: float) -> Setting:
        plants = {
            "sharer": fixed_trees(1 - INVADERS, SHARING, own_seeds),
            "invader": fixed_trees(INVADERS, invaders_share, invaders_seeds),
        }
        return Setting(forest_of(plants))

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


def run_habits(sim: Simulation) -> Figures:
    gaps: list[float] = []
    while sim.time < HOUR:
        sim.run(60)
        animals = sim.animals()
        follows = (animals["pack"] >= 0) & (animals["pack"] != animals["id"])
        leaders = animals["id"].searchsorted(animals["pack"][follows])
        gaps += np.hypot(*(animals[it][follows] - animals[it][leaders] for it in "xy")).tolist()
    return {
        "% of rabbits killed": percent_dead(sim, "rabbit", "predation"),
        "deer killed per wolf-hour": deer_taken(sim),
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
        "mean wolves": hours_lived(sim, "wolf"),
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
        "% of rabbits dead of thirst": percent_dead(sim, "rabbit", "thirst"),
        "mean rabbits": hours_lived(sim, "rabbit"),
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


EXPERIMENTS = {
    **FINDINGS,
    **savanna.EXPERIMENTS,
    "forest": Experiment(forests, run_forest),
    "sharing": Experiment(invasions, run_invasion),
    "habits": Experiment(habits, run_habits),
    "carrion": Experiment(carrion, run_carrion),
    "bounds": Experiment(bounds, run_bounds),
    "memory": Experiment(memories, run_memory),
    "valley": Experiment(lambda: {"valley": Setting(Scenario.load("valley"))}, run_valley),
}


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
            conduct(name, EXPERIMENTS[name], seeds, mapper, out)


if __name__ == "__main__":
    main()
