"""Animals that have bodies of their own, box by box, as their physics has posed them."""

import numpy as np
import viser

from ecogym.creatures.pictures import COLOURS
from ecogym.viewer.scene.batches import Batch
from ecogym.viewer.scene.meshes import cube
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.session import Session
from ecogym.world.land.ground import height_at
from ecogym.world.records import Table


class Bodies:
    def __init__(self, scene: viser.SceneApi, name: str) -> None:
        self._parts = Batch(scene, name, cube())

    def draw(
        self, session: Session, relief: Relief, enlargement: float, ids: Table, coats: Table
    ) -> None:
        """The root has the coat. The drawn land is smoothed, so each keeps its height above it."""
        worlds, coat_of = session.show.worlds, dict(zip(ids.tolist(), coats, strict=True))
        assert worlds.bodies
        rows = worlds.living_rows(0)
        rows = rows[np.isin(worlds.animals["id"][rows], ids)]
        land, places, turns, sizes, tints = worlds.tables.cells[0].view(np.recarray), [], [], [], []
        for row, figure, poses in worlds.bodies.posed(rows, session.blend):
            x, y = poses[:1, 0], poses[:1, 1]
            foot = x[0], y[0], height_at(worlds.tables.sites[0], land, x[0], y[0])
            places.append(relief.standing(x, y) + enlargement * (poses[:, :3] - foot))
            turns.append(poses[:, [6, 3, 4, 5]])
            sizes += [it.size for it in figure.body.segments]
            tints.append(coat_of[worlds.animals["id"][row]])
            tints += [COLOURS[it.part.t] for it in figure.body.segments[1:]]
        if not places:
            self._parts.hide()
            return
        scales = enlargement * np.array(sizes)
        self._parts.place(np.concatenate(places), np.concatenate(turns), scales, np.array(tints))
