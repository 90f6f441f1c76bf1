"""The land in the scene: ground, water, the cut sides, trees, and overlays."""

import numpy as np
import viser

from ecogym.rendering.weather import Season
from ecogym.viewer.scene import plant_models
from ecogym.viewer.scene.batches import Batch, lying_on, painted_glb, rotations, textured_glb
from ecogym.viewer.scene.lens import Lens, scatter
from ecogym.viewer.scene.meshes import Mesh, disc, faces, ramp, union
from ecogym.viewer.scene.overlays import Overlay
from ecogym.viewer.scene.painting import paint
from ecogym.viewer.scene.relief import Relief
from ecogym.world.records import Table

OVERLAY_COLOURS = ("#1b1442", "#5b1a7a", "#b3325f", "#f2761c", "#fbd13d", "#fffbd0")
MOST_FINE_TREES = 3000
MOST_TREES = 25_000
_WATER = (58, 160, 205)
_LEAVES = ("#2f7d3b", "#4c9a3c", "#6fae3d", "#86b53f", "#d9a233")
_NEEDLES = ("#1c5a3c", "#2a7346", "#3c8549")


class Landscape:
    def __init__(
        self, scene: viser.SceneApi, root: str, relief: Relief, tree_height: float, season: Season
    ) -> None:
        self._scene, self._root, self._tree_height = scene, root, tree_height
        self.left_out = 0
        """How many trees were too many to draw."""
        self._models: dict[str, viser.GlbHandle] = {}
        self._water: viser.MeshHandle | None = None
        self.lay(relief, season)
        self._broadleaves = Batch(scene, f"{root}/broadleaves", plant_models.broadleaf())
        self._conifers = Batch(scene, f"{root}/conifers", plant_models.conifer())
        self._distant = Batch(scene, f"{root}/distant-trees", plant_models.distant_tree())
        self._tiles = Batch(scene, f"{root}/overlay", disc(0.5**0.5, 4).turned(45))

    def lay(self, relief: Relief, season: Season) -> None:
        """Show the ground and the water as they now are."""
        self.relief, self.season = relief, season
        corners, triangles = _corners(relief, relief.heights), _triangles(relief.heights.shape)
        uv = corners[:, :2] / (relief.width, relief.depth)
        picture = paint(relief, self._tree_height, season)
        self._show("ground", textured_glb(corners, triangles, uv, picture))
        self._show("sides", painted_glb(_sides(relief)))
        flooded = triangles[(relief.shore_distance.ravel() == 0)[triangles].any(axis=1)]
        if len(flooded):
            used, flooded = np.unique(flooded, return_inverse=True)
            self._water = self._scene.add_mesh_simple(
                f"{self._root}/water",
                _corners(relief, relief.water_levels)[used],
                flooded.reshape(-1, 3),
                color=_WATER,
                opacity=0.42,
                cast_shadow=False,
                receive_shadow=False,
            )
        if self._water is not None:
            self._water.visible = len(flooded) > 0

    def _show(self, name: str, model: bytes) -> None:
        """In place, as a page then keeps the old model in view until it has read the new one."""
        if name in self._models:
            self._models[name].glb_data = model
        else:
            self._models[name] = self._scene.add_glb(
                f"{self._root}/{name}", model, cast_shadow=False, receive_shadow=False
            )

    def draw_trees(self, lens: Lens, visible: bool) -> None:
        x, y = self.relief.trees[: None if visible else 0].T
        numbers, places = np.arange(len(x)), self.relief.standing(x, y)
        # Conifers prefer the heights.
        heights = self.relief.heights
        level = (places[:, 2] - heights.mean()) / (heights.std() + 0.5)
        is_conifer = level + 3 * scatter(numbers, 0) > 2.0
        shade = scatter(numbers, 1)
        tints = np.where(is_conifer[:, None], ramp(_NEEDLES, shade), ramp(_LEAVES, shade**1.5))
        tints = (tints + self.season.tint(tints)) / 2
        turns = rotations(7 * scatter(numbers, 2))
        scales = self._tree_height * (0.85 + 0.35 * scatter(numbers, 3))
        fine, shown = lens.nearest(x, y, MOST_FINE_TREES), lens.nearest(x, y, MOST_TREES)
        self.left_out = lens.excess(len(x), MOST_TREES)
        for batch, own in (
            (self._broadleaves, fine & ~is_conifer),
            (self._conifers, fine & is_conifer),
            (self._distant, shown & ~fine),
        ):
            batch.place(places[own], turns[own], scales[own], tints[own])

    def draw_overlay(self, overlay: Overlay | None) -> None:
        if overlay is None:
            self._tiles.hide()
            return
        relief, (rows, columns) = self.relief, overlay.values.shape
        width, depth = relief.width / columns, relief.depth / rows
        x, y = (it.ravel() for it in np.meshgrid(np.arange(columns) + 0.5, np.arange(rows) + 0.5))
        x, y = x * width, y * depth
        east, north = relief.slopes(x, y, width / 2)
        dry = relief.height_at(x, y) <= relief.ground_at(x, y)
        # A flat tile must clear the curved ground under all of it.
        clear = [
            relief.ground_at(x + right, y + up) - east * right - north * up
            for right in (-width / 2, 0, width / 2)
            for up in (-depth / 2, 0, depth / 2)
        ]
        places = np.stack([x, y, np.max(clear, axis=0) + 0.015 * width], axis=1)
        scales = np.stack(
            [width * np.hypot(1, east), depth * np.hypot(1, north), np.ones_like(x)], 1
        )
        tints = ramp(OVERLAY_COLOURS, overlay.values.ravel() / overlay.top)
        self._tiles.place(places[dry], lying_on((east, north))[dry], scales[dry], tints[dry])


def _corners(relief: Relief, heights: Table) -> Table:
    return np.stack([*np.meshgrid(relief.x, relief.y), heights], axis=-1).reshape(-1, 3)


def _triangles(shape: tuple[int, ...]) -> Table:
    numbers = np.arange(shape[0] * shape[1]).reshape(shape)
    a, b, c, d = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def _sides(relief: Relief) -> Mesh:
    """The world as a slab that has been cut out of the earth."""

    def rim(grid: Table) -> Table:
        return np.concatenate([grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]])

    x, y = map(rim, np.meshgrid(relief.x, relief.y))
    ground, unit = rim(relief.heights), relief.size / 100
    water = np.where(rim(relief.shore_distance) == 0, rim(relief.water_levels), ground)
    floor = np.full_like(ground, relief.heights.min() - 3 * unit)
    levels = (water, ground, ground - 0.6 * unit, (ground + 2 * floor) / 3, floor)
    bands = []
    for top, bottom, colour in zip(
        levels, levels[1:], ("#3d9cc8", "#5d4128", "#93693f", "#77706a"), strict=False
    ):
        upper, lower = np.stack([x, y, top], axis=1), np.stack([x, y, bottom], axis=1)
        quads = np.stack([lower[:-1], lower[1:], upper[1:], lower[:-1], upper[1:], upper[:-1]], 1)
        bands.append(faces(quads.reshape(-1, 3, 3), colour))
    return union(*bands)
