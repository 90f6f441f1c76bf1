"""Five findings of Atterfors et al. (2021) and Martín Hernández (2022), each tested with the rules
that it needs and without them. `ecology.py` runs them."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from experiments import DAY, HOUR, Experiment, Figures, Setting, hours_lived, percent_dead
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ecogym import Scenario, Simulation

Changes: TypeAlias = Mapping[str, Mapping[str, Any]]
"""By label, the arguments of `Scenario.changed`."""

SHARING = 0.45  # as in the sharing species of Martín Hernández (2022), table 5.1
LIGHT, HEAVY = 5, 50  # g
CLOSE = 1.0  # m, about the reach of a tree's roots
FIXED = {"deviation": 0, "mutation": 0}
LONE = {"packs": {"pack_size": {"mean": 1, "low": 1, "high": 1}}}
NO_CARRION = {name: {"corpse": {"carrion_share": 0}} for name in ("rabbit", "deer")}
EFFORT: Changes = {"plain": {}, "effort": {"effort": {}}}


def crossed(scenario: Scenario, rules: Changes, treatments: Changes) -> dict[str, Setting]:
    """Every treatment under each set of rules. The first treatment is the control."""
    return {
        f"{rule}: {treatment}": Setting(
            scenario.changed(**switched_on).changed(**changes), is_control=number == 0
        )
        for rule, switched_on in rules.items()
        for number, (treatment, changes) in enumerate(treatments.items())
    }


def hills() -> dict[str, Setting]:
    """The paper's two heights. Effort's two rules on slopes are then taken away in turn."""
    rules = {
        **EFFORT,
        "no drag": {"effort": {"slope_drag": 0}},
        "free slopes": {"effort": {"slope_drag": 0, "climbing_cost": 0}},
    }
    lands = {"low": {}, "hilly": {"terrain": {"height_multiplier": 35}}}
    return crossed(Scenario.load("meadow"), rules, lands)


def waters() -> dict[str, Setting]:
    """The same hills, under water levels that lie evenly to either side of the meadow's 0.32."""
    levels = {"dry": 0.24, "wet": 0.4}
    lands = {label: {"terrain": {"water_level": level}} for label, level in levels.items()}
    return crossed(Scenario.load("meadow"), {"plain": {}, "climate": {"climate": {}}}, lands)


def run_land(sim: Simulation) -> Figures:
    ground = sim.maps()["ground"]
    sim.run(HOUR)
    return {
        "% of the map under water": 100 * (ground == "water").mean(),
        "% of the map cut off": 100 * (ground == "cut_off").mean(),
        "mean wolves": hours_lived(sim, "wolf"),
        "wolves last": bool(sim.populations()["wolf"]),
        "mean rabbits": hours_lived(sim, "rabbit"),
        "% of rabbits dead of thirst": percent_dead(sim, "rabbit", "thirst"),
    }


def sights() -> dict[str, Setting]:
    hunters = {"wolves": {}, "no wolves": {"species": {"wolf": {"count": 0}}}}
    return crossed(Scenario.load("meadow"), EFFORT, hunters)


def run_sight(sim: Simulation) -> Figures:
    """Selection is told from drift by the neutral gene, which mutates like the others."""

    def means() -> NDArray[np.float64]:
        animals = sim.animals()
        genes = ("view_radius", "hearing_radius", "neutral")
        return np.array([animals[it][animals["species"] == "rabbit"].mean() for it in genes])

    founders = means()
    sim.run(2 * HOUR)
    sight, hearing, neutral = 100 * (means() / founders - 1)
    animals = sim.animals()
    return {
        "% change of view_radius": sight,
        "% change of neutral": neutral,
        "view_radius less neutral": sight - neutral,
        "hearing_radius less neutral": hearing - neutral,
        "generation": animals["generation"][animals["species"] == "rabbit"].mean(),
        "mean wolves": hours_lived(sim, "wolf") / 2,
        "wolves last": bool(sim.populations()["wolf"]),
    }


def hunts() -> dict[str, Setting]:
    """With no carrion, a wolf eats only what wolves kill. Under effort no strike is dodged, so
    packmates only outnumber stags, unless a deer that is caught can fight back."""
    rules = {**EFFORT, "defence": {"effort": {}, "species": {"deer": {"defence": True}}}}
    wolves = {"lone": LONE, "packs": {}, "together": {"packs": {"hunt_together": True}}}
    societies = {label: {"species": {"wolf": wolf}} for label, wolf in wolves.items()}
    return crossed(Scenario.load("valley").changed(species=NO_CARRION), rules, societies)


def run_hunts(sim: Simulation) -> Figures:
    """Twenty minutes, as wolves without carrion dwindle after that."""
    helped: list[bool] = []
    while sim.time < HOUR / 3:
        sim.step()
        events = sim.events()
        for kill in np.flatnonzero(
            (events["cause"] == "predation") & (events["species"] == "deer")
        ):
            helped.append(_has_help(sim, *(events[it][kill] for it in ("other", "x", "y"))))
    rabbits = sim.statistics()["species"]["rabbit"]["deaths"]["predation"]
    return {
        "deer killed per wolf-hour": deer_taken(sim),
        "% of kills that are deer": 100 * len(helped) / (len(helped) + rabbits),
        "% of those with a packmate near": 100 * float(np.mean(helped)),
        "mean wolves": 3 * hours_lived(sim, "wolf"),
    }


def _has_help(sim: Simulation, hunter: int, x: float, y: float) -> bool:
    """Whether a grown, waking packmate of the hunter is within `assist_range` of the place."""
    animals, packs = sim.animals(), sim.scenario.species["wolf"].packs
    assert packs
    is_hunter = animals["id"] == hunter
    mates = np.isin(animals["pack"], animals["pack"][is_hunter]) & ~is_hunter
    near = np.hypot(animals["x"] - x, animals["y"] - y) <= packs.assist_range
    return bool((mates & near & (animals["grown"] >= 1) & ~animals["asleep"]).any())


def deer_taken(sim: Simulation) -> float:
    """For each hour that a wolf has lived."""
    killed: int = sim.statistics()["species"]["deer"]["killed_by"].get("wolf", 0)
    return killed / hours_lived(sim, "wolf")


def fixed_trees(share: float, sharing: float, weight: float) -> dict[str, Any]:
    """The forest's tree with a fixed sharing and seed weight, as a `share` of all its founders."""
    tree = Scenario.load("forest").plants["tree"]
    return tree.model_dump() | {
        "count": round(2 * tree.count * share),
        "roots": {"sharing": {"mean": sharing, **FIXED}},
        "seeds": {"seed_weight": {"mean": weight, **FIXED}},
    }


def forest_of(plants: Mapping[str, Any]) -> Scenario:
    return Scenario.parse(Scenario.load("forest").model_dump() | {"plants": plants}, "sharing")


def stands() -> dict[str, Setting]:
    """One kind of tree alone, so that no non-sharer can live off the sharers. Bodies that evolve
    change the count by their size, so they are also held fixed."""
    bodies = {"fixed": dict.fromkeys(("height", "thickness", "leafiness"), FIXED), "evolving": {}}
    ways = {"none": (0, False), "evenly": (SHARING, False), "by need": (SHARING, True)}
    return {
        f"{body}, {weight} g: {way}": Setting(
            forest_of({"tree": fixed_trees(1, sharing, weight)}).changed(
                woodland={"share_by_need": by_need}, plants={"tree": {"woody": genes}}
            ),
            is_control=not sharing,
        )
        for body, genes in bodies.items()
        for weight in (LIGHT, HEAVY)
        for way, (sharing, by_need) in ways.items()
    }


def run_stand(sim: Simulation) -> Figures:
    sim.run(30 * DAY)
    trees = sim.plants()
    places = KDTree(np.stack([trees["x"], trees["y"]], 1))
    return {
        "trees": places.n,
        "grown trees": (trees["growth"] >= 1).sum(),
        f"others within {CLOSE:g} m": places.count_neighbors(places, CLOSE) / places.n - 1,
        "m of height": trees["height"].mean(),
    }


FINDINGS = {
    "hills": Experiment(hills, run_land),
    "water": Experiment(waters, run_land),
    "sight": Experiment(sights, run_sight),
    "hunts": Experiment(hunts, run_hunts),
    "density": Experiment(stands, run_stand),
}
