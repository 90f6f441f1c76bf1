"""What the extended observations add to the rich ones: sleep, company, burrows and home."""

from typing import TYPE_CHECKING

import numpy as np

from ecogym.sensors.base import CompiledSensor, bearing
from ecogym.world.records import Table
from ecogym.world.state import Percept

if TYPE_CHECKING:
    from ecogym.world.store import Store


class Extended(CompiledSensor):
    """Its first three values are also the masks of hiding, resting and following."""

    name = "extended"
    names = (
        *("can_hide", "can_rest", "can_follow", "rested", "asleep", "hidden", "grown", "female"),
        *("pack_size", "leader_asleep", "sees_corpse"),
        *bearing("burrow"),
        *bearing("guide"),
        *bearing("home"),
    )

    def _write(self, worlds: "Store", rows: Table, out: Table, at: int) -> None:
        values = np.empty((len(rows), len(self.names)), np.float32)
        if worlds.society is None:
            values[:] = [it in ("rested", "grown") or it.endswith("distance") for it in self.names]
        else:
            from ecogym.sensors.habits import observe_habits

            society, spare = worlds.society.tables, Percept.table(1)
            observe_habits(
                worlds.tables.animals, society.habits, society.rules, rows, spare, values
            )
        out[:, at : at + len(self.names)] = values
