"""The plants in the scene, and the burrows and corpses among them."""

import numpy as np
import viser

from ecogym.scenario.scenario import Scenario
from ecogym.viewer import plant_models
from ecogym.viewer.batches import Batch, rotations
from ecogym.viewer.lens import Lens, scatter
from ecogym.viewer.picking import Targets, joined
from ecogym.viewer.relief import Relief
from ecogym.viewer.shows import Sight

MOST_HERBS = 5000


class Flora:
    def __init__(self, scene: viser.SceneApi, root: str, scenario: Scenario) -> None:
        self.scenario = scenario
        self._herbs = {
            name: Batch(scene, f"{root}/plant-{number}", plant_models.plant_of(scenario, name))
            for number, name in enumerate(scenario.plants)
        }
        self.targets = joined([])

    def draw(self, sight: Sight, relief: Relief, lens: Lens, visible: bool) -> None:
        plants, parts = sight.plants, []
        shown = lens.nearest(plants["x"], plants["y"], MOST_HERBS) & visible
        for name, batch in self._herbs.items():
            kind, own = self.scenario.plants[name], shown & (plants["kind"] == name)
            ids, places = plants["id"][own], relief.standing(plants["x"][own], plants["y"][own])
            ripeness = np.minimum(plants["age"][own] / max(kind.ripening_time, 1e-9), 1)
            scales = (
                (0.45 + 0.55 * ripeness) * (0.85 + 0.3 * scatter(ids, 0)) * lens.enlargement**0.6
            )
            batch.place(places, rotations(7 * scatter(ids, 1)), scales)
            radii = 0.7 * max(kind.height, 0.3) * scales
            parts.append(Targets(ids, places + np.outer(radii, (0, 0, 1)), radii))
        self.targets = joined(parts)
