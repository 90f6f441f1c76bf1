"""A world's weather, as captions name it and as it colours the land."""

from typing import NamedTuple, Self

import numpy as np

from ecogym.world.records import Table
from ecogym.world.store import Store

SEASONS = ("spring", "summer", "autumn", "winter")
DRY_BED = (172, 138, 98)
_STRAW, _FROST = (212, 184, 104), (226, 233, 238)
_STEPS = 4  # between no winter or drought and the worst, each of which paints the land anew


class Season(NamedTuple):
    """What the look of the land depends on. It moves in steps, so that a picture can be kept."""

    winter: float = 0.0
    drought: float = 0.0
    shore_retreat: float = 0.0

    def tint(self, colours: Table) -> Table:
        """Of what grows: a drought yellows it, and winter frosts it."""
        colours = colours + 0.6 * self.drought * np.subtract(_STRAW, colours)
        return np.asarray(colours + 0.58 * self.winter * np.subtract(_FROST, colours))


class Weather(NamedTuple):
    """See `Simulation.weather`. The defaults are those of a world without a climate."""

    daylight: float = 1.0
    winter: float = 0.0
    drought: float = 0.0
    time_of_day: float = 0.0
    time_of_year: float = 0.0
    shore_retreat: float = 0.0

    @classmethod
    def of(cls, worlds: Store, number: int = 0) -> Self:
        if not worlds.climate:
            return cls()
        now, cell_size = worlds.climate.weather[number], worlds.tables.sites["cell_size"][number]
        shares = (float(now[it]) for it in ("daylight", "winter", "drought", "day", "year"))
        return cls._make((*shares, float(now["retreat"] * cell_size)))

    @property
    def season(self) -> Season:
        winter, drought = (round(it * _STEPS) / _STEPS for it in (self.winter, self.drought))
        return Season(winter, drought, self.shore_retreat)

    def in_words(self) -> str:
        """Such as "summer night, drought 80%"."""
        twilight = "dusk" if self.time_of_day < 0.5 else "dawn"
        hour = {0.0: "night", 1.0: "day"}.get(self.daylight, twilight)
        drought = f", drought {self.drought:.0%}" if self.drought else ""
        return f"{SEASONS[round(4 * self.time_of_year) % 4]} {hour}{drought}"
