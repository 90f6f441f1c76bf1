"""Climate: nights that shorten sight, winters that slow growth and raise upkeep, and droughts.

The weather follows from a world's seed and time alone. In a drought the water draws back evenly
from every shore, so that a pond dries up once that is farther than its middle.
"""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import binary_propagation, distance_transform_edt

from ecogym.jit.decorators import inlined, kernel
from ecogym.world.chance import Purpose, branch, uniform
from ecogym.world.codes import NOBODY, Ground
from ecogym.world.editing import follow_the_water
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.plants import hold_back
from ecogym.world.records import Flag, Float64, Int64, Record, Table
from ecogym.world.state import Site, Tables, World, select, settings_of

if TYPE_CHECKING:
    from ecogym.world.store import Store

MIDSUMMER = 0.25  # as a share of the year


class ClimateRules(Record):
    """See `ecogym.scenario.mechanisms.Climate`."""

    day_length: Float64
    night_sight: Float64
    year_length: Float64
    winter_growth: Float64
    winter_upkeep: Float64
    drought_chance: Float64
    drought_length: Float64
    shore_retreat: Float64
    start: Float64


class Weather(Record):
    day: Float64  # the share of it that has passed since noon
    year: Float64  # and since the middle of spring
    daylight: Float64  # these three run from 0 to 1
    winter: Float64
    drought: Float64
    retreat: Int64  # cells by which the water has drawn back
    is_moving: Flag  # the water has yet to follow `retreat`
    water_level: Float64  # of the land for which the dry beds are known


class ClimatePlugin(Plugin):
    map_names = ("dry_bed",)

    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        self._rules = worlds.add_settings("climate", ClimateRules)
        self.weather = worlds.add_table("weather", Weather.dtype, 1, "worlds")[:, 0]
        self._is_dry = worlds.add_table("dry_beds", np.bool_, worlds.capacity.cells, "cells")

    def maps(self, worlds: "Store", number: int) -> dict[str, Table]:
        """Where a drought has left a `dry_bed`."""
        return {"dry_bed": self._dry_beds(worlds, number).copy()}

    def _dry_beds(self, worlds: "Store", number: int) -> Table:
        """A view, by row and column."""
        land = worlds.land(number)
        return self._is_dry[number, : land.size].reshape(land.shape)

    def on_reset(self, numbers: Table) -> None:
        self._is_dry[numbers], self.weather["retreat"][numbers] = False, 0

    def on_land(self, worlds: "Store", numbers: Table) -> None:
        """Another water level has put the water back where the heights would have it."""
        levels = worlds.tables.sites["landscape"]["water_level"][numbers]
        self.on_reset(numbers[levels != self.weather["water_level"][numbers]])
        self.weather["water_level"][numbers] = levels

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        self._follow_the_clock(worlds, numbers, has_ticked=True)

    def before_refresh(self, worlds: "Store", numbers: Table) -> None:
        self._follow_the_clock(worlds, numbers, has_ticked=False)

    def _follow_the_clock(self, worlds: "Store", numbers: Table, *, has_ticked: bool) -> None:
        if _pass_time(worlds.tables, numbers, self._rules, self.weather, has_ticked):
            moving = numbers[self.weather["is_moving"][numbers]]
            for number in moving:
                self._move_shores(worlds, number)
            follow_the_water(worlds, moving)
            self.weather["is_moving"][moving] = False

    def _move_shores(self, worlds: "Store", number: int) -> None:
        ground, is_dry = worlds.land(number)["ground"], self._dry_beds(worlds, number)
        ground[is_dry] = Ground.WATER
        is_land = ground == Ground.LAND
        from_land = distance_transform_edt(~is_land)
        is_dry[:] = (ground == Ground.WATER) & (from_land <= self.weather["retreat"][number])
        # A bed that nobody can walk to must not count as land. Were it the largest region, the
        # survey would give up the true land for it, and leave none when the water came back.
        ground[is_dry] = Ground.CUT_OFF
        ground[binary_propagation(is_land, mask=is_land | is_dry)] = Ground.LAND


@kernel
def _pass_time(
    tables: Tables, numbers: Table, all_rules: Table, weathers: Table, has_ticked: bool
) -> bool:
    """Gives whether any water must move."""
    is_any_moving = False
    for number in numbers:
        world, weather = select(tables, number), weathers[number]
        site, rules = world.site, settings_of(all_rules, number)
        if has_ticked and site.dormancy > 0 and site.tick % site.plant_interval == 0:
            _slow_growth(world)
        _read_the_sky(site, rules, weather)
        site.darkness = (1 - rules.night_sight) * (1 - weather.daylight)
        site.cold = (rules.winter_upkeep - 1) * weather.winter
        site.dormancy = (1 - rules.winter_growth) * weather.winter
        retreat = int(rules.shore_retreat * weather.drought * site.cells_per_metre + 0.5)
        weather.is_moving |= retreat != weather.retreat
        weather.retreat = retreat
        is_any_moving |= weather.is_moving
    return is_any_moving


@inlined
def _read_the_sky(site: Site, rules: ClimateRules, weather: Weather) -> None:
    days = (site.time + rules.start) / rules.day_length
    years = (site.time + rules.start) / rules.year_length
    weather.day, weather.year = days % 1, years % 1
    weather.daylight = min(max(0.5 + math.cos(2 * math.pi * weather.day), 0.0), 1.0)
    weather.winter = max(-math.sin(2 * math.pi * weather.year), 0.0)
    summer = math.floor(years - MIDSUMMER + 0.5)  # the nearest
    away = (years - MIDSUMMER - summer) * rules.year_length / rules.drought_length
    is_dry = uniform(branch(site.seed, -Purpose.WEATHER.value), summer) < rules.drought_chance
    weather.drought = math.cos(math.pi * away) if is_dry and abs(away) < 0.5 else 0.0


@inlined
def _slow_growth(world: World) -> None:
    site = world.site
    lost = site.plant_interval * site.tick_length * site.dormancy
    for row in range(site.plant_count):
        plant = world.plants[row]
        if plant.id != NOBODY and not world.plant_kinds[plant.kind].is_woody:
            hold_back(site, plant, world.plant_kinds[plant.kind], lost)
