"""The plants in the scene, and the burrows and corpses among them."""

import math
from itertools import cycle

import numpy as np
import viser

from ecogym.scenario.scenario import Scenario
from ecogym.simulation.views import Columns
from ecogym.viewer.scene import plant_models
from ecogym.viewer.scene.batches import Batch, lying_on, rotations
from ecogym.viewer.scene.herds import SHADOW, paleness
from ecogym.viewer.scene.lens import Lens, scatter
from ecogym.viewer.scene.meshes import blend, disc, gem, ramp, rgb
from ecogym.viewer.scene.painting import TO_SUN
from ecogym.viewer.scene.picking import Targets, joined
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.shows import Sight
from ecogym.world.records import Table

MOST_HERBS = 5000
MOST_FINE_WOODY = 5000
MOST_WOODY = 25_000
MOST_REMAINS = 2000
MOST_FRUIT = 8  # on one plant
FRUIT_ENLARGEMENT = 2.0  # a berry of its true size would be lost
BUSH_BELOW = 1.9  # m of an adult's height
SEEDLING = 0.12  # the least growth that is drawn
_LEAVES = (
    ("#478f30", "#6aac38", "#93bf44"),
    ("#1f6b45", "#2f8a46", "#4f9f42"),
    ("#b5702a", "#cf9433", "#dcb545"),
    ("#2a7f78", "#3f9c8a", "#68b79a"),
)  # of each woody kind in turn
_STARVING, _FRUIT = rgb("#a8813f"), "#f0302c"
GENE_COLOURS = ("#3b2a8c", "#2a9d8f", "#ffe95c")  # less than the founders had, as much, and more
_WITHOUT_GENE = rgb("#a9aca6")


def leaves_of(scenario: Scenario) -> dict[str, tuple[str, str, str]]:
    """The colours of each woody kind, from the darkest."""
    woody = [name for name, kind in scenario.plants.items() if kind.woody]
    return dict(zip(woody, cycle(_LEAVES)))


class Flora:
    def __init__(self, scene: viser.SceneApi, root: str, scenario: Scenario) -> None:
        self.scenario = scenario
        woody = leaves_of(scenario)
        self._herbs = {
            name: Batch(scene, f"{root}/plant-{number}", plant_models.plant_of(scenario, name))
            for number, name in enumerate(scenario.plants)
            if name not in woody
        }
        self._wood = _Wood(scene, root, scenario) if woody else None
        self._burrows = Batch(scene, f"{root}/burrows", plant_models.burrow())
        self._corpses = Batch(scene, f"{root}/corpses", plant_models.corpse())
        self.targets = joined([])
        self.left_out: dict[str, int] = {}
        """How many things of each sort were too many to draw."""

    def draw(
        self, sight: Sight, relief: Relief, lens: Lens, visible: bool, gene: str | None
    ) -> None:
        """`gene` is the one that leaves show."""
        # Plants grow with the animals. Where there are none, crowns keep their true overlap.
        enlargement = lens.enlargement**0.9 if self.scenario.species else 1.0
        is_herb = np.isin(sight.plants["kind"], list(self._herbs))
        herbs = _nearest(sight.plants, is_herb & visible, lens, MOST_HERBS)
        parts = [self._draw_herbs(name, herbs, relief, enlargement**0.7) for name in self._herbs]
        if self._wood:
            # Low detail makes more of them simple shapes, but leaves out no more of them.
            full = lens._replace(detail=max(lens.detail, 1.0))
            woody = _nearest(sight.plants, ~is_herb & visible, full, MOST_WOODY)
            parts.append(self._wood.draw(woody, relief, lens, enlargement, gene))
        self.targets = joined(parts)
        self._draw_remains(sight, relief, lens)
        self.left_out = {
            "plants": len(is_herb) - len(self.targets.ids) if visible else 0,
            "burrows": lens.excess(len(sight.burrows["x"]), MOST_REMAINS),
            "corpses": lens.excess(len(sight.corpses["x"]), MOST_REMAINS),
        }

    def _draw_herbs(self, name: str, herbs: Columns, relief: Relief, enlargement: float) -> Targets:
        kind, own = self.scenario.plants[name], herbs["kind"] == name
        ids, places = herbs["id"][own], relief.standing(herbs["x"][own], herbs["y"][own])
        ripeness = np.minimum(herbs["age"][own] / max(kind.ripening_time, 1e-9), 1)
        scales = (0.45 + 0.55 * ripeness) * (0.85 + 0.3 * scatter(ids, 0)) * enlargement
        self._herbs[name].place(places, rotations(7 * scatter(ids, 1)), scales)
        radii = 0.7 * max(kind.height, 0.3) * scales
        return Targets(ids, places + np.outer(radii, (0, 0, 1)), radii)

    def _draw_remains(self, sight: Sight, relief: Relief, lens: Lens) -> None:
        x, y = (sight.burrows[axis] for axis in "xy")
        own = lens.nearest(x, y, MOST_REMAINS)
        slopes = relief.slopes(x[own], y[own])
        self._burrows.place(
            relief.standing(x[own], y[own]), lying_on(slopes), 0.7 * lens.enlargement**0.6
        )
        x, y = (sight.corpses[axis] for axis in "xy")
        own, sizes = lens.nearest(x, y, MOST_REMAINS), np.ones(len(x))
        for name, species in self.scenario.species.items() if len(x) else ():
            sizes[sight.corpses["species"] == name] = species.genes.size.mean**0.7
        turns = rotations(7 * scatter(x[own], 0))
        self._corpses.place(
            relief.standing(x[own], y[own]), turns, 0.85 * sizes[own] * lens.enlargement**0.7
        )


class _Wood:
    """Plants whose shape is in their genes. Each measure is its gene times the plant's growth."""

    def __init__(self, scene: viser.SceneApi, root: str, scenario: Scenario) -> None:
        self._leaves = leaves_of(scenario)
        self._genes = {(keys[1], keys[-1]): it for keys, it in scenario.genes().items()}
        self._trunks = Batch(scene, f"{root}/trunks", plant_models.trunk())
        self._crowns = Batch(scene, f"{root}/crowns", plant_models.crown())
        self._distant = Batch(scene, f"{root}/distant-crowns", gem((0, 0, 0), 1.05))
        self._fruit = Batch(scene, f"{root}/fruit", gem((0, 0, 0), 1.0, _FRUIT))
        self._shadows = Batch(scene, f"{root}/crown-shadows", disc(1, 8), opacity=0.25)

    def draw(
        self, plants: Columns, relief: Relief, lens: Lens, enlargement: float, gene: str | None
    ) -> Targets:
        x, y, ids = plants["x"], plants["y"], plants["id"]
        growth = np.maximum(plants["growth"], SEEDLING) * enlargement
        heights, girths, radii = (
            plants[it] * growth for it in ("height", "thickness", "leafiness")
        )
        # The leaves of a low plant reach down to the ground, which makes it a bush.
        is_low = plants["height"] < BUSH_BELOW
        halves = np.maximum(radii * 1.15, np.where(is_low, 0.6, 0.3) * heights)
        middles = np.where(is_low, 0.5 * halves, np.maximum(heights - 0.55 * halves, 0.6 * halves))
        feet = relief.standing(x, y)
        centres = feet + np.outer(middles, (0, 0, 1))
        sizes, turns = np.stack([radii, radii, halves], axis=1), rotations(7 * scatter(ids, 1))
        tints, fine = self._tints(plants, gene), lens.nearest(x, y, MOST_FINE_WOODY)
        trunks = np.stack([girths, girths, centres[:, 2] - feet[:, 2]], axis=1)
        self._trunks.place(feet[fine], turns[fine], trunks[fine])
        self._crowns.place(centres[fine], turns[fine], sizes[fine], tints[fine])
        self._distant.place(centres[~fine], turns[~fine], sizes[~fine], tints[~fine])
        shaded = (feet[:, :2] - 0.5 * np.outer(trunks[:, 2], TO_SUN[:2] / TO_SUN[2]))[fine]
        shaded = shaded.clip(0, (relief.width, relief.depth)).T
        self._shadows.place(
            relief.standing(shaded[0], shaded[1], 0.03 + 0.05 * radii[fine]),
            lying_on(relief.slopes(*shaded)),
            radii[fine],
            SHADOW,
        )
        if "fruit_size" in plants:
            crops = np.nan_to_num(plants["fruit"]) * fine
            self._draw_fruit(ids, crops, plants["fruit_size"] * enlargement, centres, sizes)
        return Targets(ids, centres, radii)

    def _tints(self, plants: Columns, gene: str | None) -> Table:
        tints = np.tile(_WITHOUT_GENE, (len(plants["id"]), 1))
        for kind, leaves in self._leaves.items():
            own = plants["kind"] == kind
            if gene is None:
                healthy = ramp(leaves, scatter(plants["id"][own], 0))
                tints[own] = blend(healthy, _STARVING, 0.75 * plants["starving"][own])
            elif settings := self._genes.get((kind, gene)):
                tints[own] = ramp(GENE_COLOURS, paleness(plants[gene][own], settings))
        return tints

    def _draw_fruit(
        self, ids: Table, crops: Table, across: Table, centres: Table, sizes: Table
    ) -> None:
        rows, numbers = np.nonzero(np.arange(MOST_FRUIT) < crops[:, None])
        angles = 2.4 * numbers + math.tau * scatter(ids[rows], 2)
        rises = 0.15 + 0.7 * (0.618 * numbers % 1)
        spreads = np.sqrt(1 - rises**2)
        outwards = np.stack([spreads * np.cos(angles), spreads * np.sin(angles), rises + 0.22], 1)
        places = centres[rows] + 0.84 * outwards * sizes[rows]
        self._fruit.place(places, None, FRUIT_ENLARGEMENT * across[rows])


def _nearest(plants: Columns, wanted: Table, lens: Lens, count: int) -> Columns:
    rows = np.flatnonzero(wanted)
    rows = rows[lens.nearest(plants["x"][rows], plants["y"][rows], count)]
    return {name: column[rows] for name, column in plants.items()}
