"""A creature in the scene, on a floor of metre squares."""

import numpy as np
import viser

from ecogym.creatures.land import Land
from ecogym.creatures.pictures import COLOURS
from ecogym.creatures.props import props_of
from ecogym.viewer.lives import CreatureShow
from ecogym.viewer.scene.batches import Batch, painted_glb
from ecogym.viewer.scene.meshes import Mesh, cube, disc, rgb
from ecogym.viewer.scene.stage import Stage
from ecogym.world.records import Table

FLOOR = 30  # squares to either side
REACH = 400.0  # m
_SQUARES = np.array([rgb("#8dbb62"), rgb("#7bab56")])
_TO_EYE = np.array([0.35, -0.86, 0.37])
_STEADYING = 8  # frames to either side, over which the camera's aim is averaged


class CreatureStage(Stage):
    def __init__(self, server: viser.ViserServer, show: CreatureShow) -> None:
        super().__init__(server, shadows=True)
        scene, self.show = server.scene, show
        self._parts = Batch(scene, f"{self.root}/parts", cube(), shadows=True)
        self._props = Batch(scene, f"{self.root}/props", cube(), shadows=True)
        self._floor = Batch(scene, f"{self.root}/floor", disc(0.5**0.5, 4).turned(45), shadows=True)
        self._scene = scene
        self._land: Land | None = None
        self._distance = 0.8 + 2.0 * show.performance.life.body.length
        self._square = 10.0 ** np.ceil(np.log10(max(self._distance / 15, 1)))
        far = FLOOR * self._square
        scene.configure_fog(far / 4, far, color=(190, 215, 235))
        self.aim(
            self._focus_now() + self._distance * _TO_EYE, self._focus_now(), REACH * self._square
        )

    def _focus_now(self) -> Table:
        life, now = self.show.performance.life, self.show.position
        poses = life.poses
        lately = poses[max(now - _STEADYING, 0) : now + _STEADYING + 1, :, :3]
        x, y, z = lately.mean(axis=(0, 1))
        return np.array([x, y, z if life.conditions.land else poses[..., 2].mean()])

    def draw(self) -> None:
        life, focus = self.show.performance.life, self._focus_now()
        poses, segments = life.poses[self.show.position], life.body.segments
        self._parts.place(
            poses[:, :3],
            poses[:, [6, 3, 4, 5]],
            np.array([segment.size for segment in segments]),
            np.array([COLOURS[segment.part.t] for segment in segments]),
        )
        props = np.array(props_of(life, self.show.position)).reshape(-1, 3, 3)
        self._props.place(props[:, 0], None, props[:, 1], props[:, 2])
        if (land := life.conditions.land) and land is not self._land:
            self._land = land
            self._scene.add_glb(f"{self.root}/land", painted_glb(_chequered(land)))
        steps = np.arange(-FLOOR, FLOOR + 1)
        middle = 4 * np.round(focus / self._square / 4)
        x, y = (it.ravel() for it in np.meshgrid(steps + middle[0], steps + middle[1]))
        places = self._square * np.stack([x + 0.5, y + 0.5, np.zeros_like(x)], axis=1)
        self._floor.place(places, None, self._square, _SQUARES[(x + y).astype(int) % 2])
        self.follow(focus, self._distance, REACH * self._square)


def _chequered(land: Land) -> Mesh:
    triangles = land.triangles()
    shades = np.indices(triangles.shape[:3])[:2].sum(axis=0) % 2
    return Mesh(triangles.reshape(-1, 3, 3), _SQUARES[shades.ravel()])
