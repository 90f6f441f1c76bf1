"""The animals in the scene."""

import math
from typing import NamedTuple

import numpy as np
import viser

from ecogym.scenario.genes import GeneSettings, RangedGene
from ecogym.simulation.views import Columns
from ecogym.viewer.scene.animal_models import coats_of, distant, figure_of
from ecogym.viewer.scene.batches import Batch, lying_on, rotations
from ecogym.viewer.scene.bodies import Bodies
from ecogym.viewer.scene.lens import Lens, scatter
from ecogym.viewer.scene.meshes import blend, disc, rgb
from ecogym.viewer.scene.picking import Targets, joined
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.scene.signs import sign_mesh, signs
from ecogym.viewer.session import Session
from ecogym.world.records import Table
from ecogym.world.store import Store

MOST_FINE = 1500  # animals with all their parts; the rest are simple shapes
MOST_ANIMALS = 150_000
BY_DECIDER, BY_LINEAGE = "decider", "lineage of brain"
DECIDER_COLOURS = ("#f5f5f5", "#ff5a1f", "#2f7bff", "#ffd400", "#c03cff", "#00d6b0", "#222222")
SHADOW = rgb("#0c2418")
NEWBORN = 0.5  # of the length of an adult
_HEAD_DOWN = ("eating", "drinking", "digging")
_SUNK = {"sleeping": 0.22, "hiding": 0.3}  # body lengths: lying down, and in a burrow
_STRIDE = 2.6  # body lengths in a cycle of the gait


def paleness(values: Table, gene: GeneSettings) -> Table:
    """From 0 to 1, and a half at the founders' mean."""
    unit = gene.bounds[1] - gene.bounds[0] if isinstance(gene, RangedGene) else gene.mean
    spread = 3 * max(gene.deviation, gene.mutation, 0.01) * (unit or 1)
    return np.asarray(0.5 + 0.5 * np.tanh((values - gene.mean) / spread))


def lineage_colours(founders: Table) -> Table:
    """A lineage keeps its colour. Animals that have none are grey."""
    hues, lights = scatter(founders, 1)[:, None], scatter(founders, 2)[:, None]
    colours = (190 + 65 * lights) * (0.55 + 0.45 * np.cos(math.tau * (hues - np.arange(3) / 3)))
    return np.where(founders[:, None] < 0, rgb("#9a9a9a"), colours)


def lineages_of(animals: Columns) -> Table:
    return animals["lineage"] if "brain_mutation" in animals else np.full(len(animals["id"]), -1)


class Poses(NamedTuple):
    """A row for each animal."""

    places: Table
    yaws: Table
    pitches: Table
    gaits: Table  # from -1 to 1, how far the legs are swung
    scales: Table

    def of(self, rows: Table) -> "Poses":
        return Poses(*(column[rows] for column in self))


class Herds:
    def __init__(self, scene: viser.SceneApi, root: str, worlds: Store) -> None:
        self.scenario = scenario = worlds.scenario
        self._herds = {
            name: _Herd(scene, f"{root}/species-{number}", worlds, name)
            for number, name in enumerate(scenario.species)
        }
        self._shadows = Batch(scene, f"{root}/animal-shadows", disc(0.5, 8), opacity=0.3)
        self._signs = [
            (states, Batch(scene, f"{root}/sign-{name}", sign_mesh(name, colour)))
            for name, (colour, states) in signs(scenario).items()
        ]
        self.targets = joined([])
        self.left_out = 0
        """How many animals were too many to draw."""

    def draw(self, session: Session, relief: Relief, lens: Lens, coat: str, marked: bool) -> None:
        """`coat` is the gene that the coats show, `BY_DECIDER` or `BY_LINEAGE`."""
        animals = session.sight.animals
        poses = self._poses(session, relief, lens)
        x, y, _ = poses.places.T
        fine, shown = lens.nearest(x, y, MOST_FINE), lens.nearest(x, y, MOST_ANIMALS)
        self.left_out = lens.excess(len(x), MOST_ANIMALS)
        heights, is_horned = np.zeros(len(x)), np.ones(len(x), bool)
        if "sex" in animals:
            is_horned = (animals["sex"] != "female") & (animals["grown"] >= 1)
        for name, herd in self._herds.items():
            own = animals["species"] == name
            heights[own] = herd.figure.height * poses.scales[own]
            near, far = np.flatnonzero(own & fine), np.flatnonzero(own & shown & ~fine)
            coats = herd.coats(animals, near, coat)
            if herd.own_bodies:
                herd.own_bodies.draw(session, relief, lens.enlargement, animals["id"][near], coats)
            else:
                herd.draw_near(poses.of(near), coats, animals["pregnant"][near], is_horned[near])
            herd.draw_far(poses.of(far), herd.coats(animals, far, coat))
        self._draw_shadows(poses.of(np.flatnonzero(fine)), relief)
        above = poses.places + np.outer(heights + 0.15 * lens.enlargement, (0, 0, 1))
        for states, batch in self._signs:
            own = fine & marked & np.isin(animals["state"], states)
            facing = rotations(np.full(own.sum(), lens.bearing))
            batch.place(above[own], facing, 0.55 * lens.enlargement**0.9)
        centres = poses.places + np.outer(heights / 2, (0, 0, 1))
        self.targets = Targets(animals["id"], centres, 0.6 * poses.scales)

    def _poses(self, session: Session, relief: Relief, lens: Lens) -> Poses:
        animals = session.sight.animals
        heading, scales = animals["heading"], animals["size"] * lens.enlargement
        if "grown" in animals:
            scales *= NEWBORN + (1 - NEWBORN) * animals["grown"]
        for name, species in self.scenario.species.items():
            # In full proportion a bear would be as long as a tree is wide.
            scales[animals["species"] == name] *= species.genes.size.mean**-0.3
        now = np.stack([animals["x"], animals["y"], np.cos(heading), np.sin(heading)], axis=1)
        before = session.tracks.before(animals["id"], now)
        x, y, east, north = (before + (now - before) * session.blend).T
        yaws, stride = np.arctan2(north, east), np.hypot(*(now - before)[:, :2].T)
        walked = animals["distance_travelled"] - (1 - session.blend) * stride
        cycles = walked / (_STRIDE * animals["size"] ** 0.7) + scatter(animals["id"], 0)
        rise_east, rise_north = relief.slopes(x, y)
        pitches = -np.arctan(rise_east * np.cos(yaws) + rise_north * np.sin(yaws))
        pitches += 0.35 * (np.isin(animals["state"], _HEAD_DOWN) & (stride < 0.01))
        gaits = np.sin(math.tau * cycles) * (stride > 0.01)
        sunk = np.select([animals["state"] == it for it in _SUNK], list(_SUNK.values())) * scales
        return Poses(relief.standing(x, y, -sunk), yaws, pitches, gaits, scales)

    def _draw_shadows(self, poses: Poses, relief: Relief) -> None:
        x, y, _ = poses.places.T
        places = relief.standing(x, y, 0.04 * poses.scales)
        self._shadows.place(places, lying_on(relief.slopes(x, y)), 0.85 * poses.scales, SHADOW)


class _Herd:
    def __init__(self, scene: viser.SceneApi, root: str, worlds: Store, name: str) -> None:
        scenario = worlds.scenario
        self.figure = figure_of(scenario, name)
        self._dark, self._pale = coats_of(scenario, name)
        self._genes = {keys[-1]: it for keys, it in worlds.genes().items() if keys[1] == name}
        self._bodies = Batch(scene, f"{root}-bodies", self.figure.body)
        self.own_bodies = Bodies(scene, f"{root}-parts") if scenario.species[name].body else None
        self._legs = Batch(scene, f"{root}-legs", self.figure.leg)
        self._headgear = self.figure.headgear and Batch(
            scene, f"{root}-headgear", self.figure.headgear
        )
        self._distant = Batch(scene, f"{root}-distant", distant(min(self.figure.height, 0.8)))

    def coats(self, animals: Columns, rows: Table, coat: str) -> Table:
        if coat == BY_DECIDER:
            colours = np.array([rgb(it) for it in DECIDER_COLOURS])
            numbers = np.searchsorted(np.unique(animals["decider"]), animals["decider"][rows])
            return colours[numbers % len(colours)]
        if coat == BY_LINEAGE:
            return lineage_colours(lineages_of(animals)[rows])
        if (gene := self._genes.get(coat)) is None:
            return blend(self._dark, self._pale, np.full(len(rows), 0.5))
        return blend(self._dark, self._pale, paleness(animals[coat][rows], gene))

    def draw_near(self, poses: Poses, coats: Table, pregnant: Table, horned: Table) -> None:
        places, yaws, pitches, gaits, scales = poses
        hop = self.figure.hop
        places = places + np.outer(hop * scales * gaits.clip(0), (0, 0, 1))
        pitches = pitches - 0.8 * hop * gaits
        girths = np.outer(scales, (1, 1, 1)) * np.where(pregnant[:, None], (1, 1.3, 1), 1)
        bearings = rotations(yaws, pitches)
        self._bodies.place(places, bearings, girths, coats)
        if self._headgear:
            self._headgear.place(places[horned], bearings[horned], scales[horned])
        hips, turns = [], []
        for number, (ahead, left, up) in enumerate(self.figure.hips):
            forward = ahead * np.cos(pitches) + up * np.sin(pitches)
            offset = (
                forward * np.cos(yaws) - left * np.sin(yaws),
                forward * np.sin(yaws) + left * np.cos(yaws),
                up * np.cos(pitches) - ahead * np.sin(pitches),
            )
            hips.append(places + np.stack(offset, axis=1) * scales[:, None])
            turns.append(rotations(yaws, 0.6 * gaits * (-1 if hop or number % 2 else 1)))
        count = len(hips)
        self._legs.place(
            np.concatenate(hips),
            np.concatenate(turns),
            np.tile(scales, count),
            np.tile(0.88 * coats, (count, 1)),
        )

    def draw_far(self, poses: Poses, coats: Table) -> None:
        self._distant.place(poses.places, rotations(poses.yaws), poses.scales, coats)
