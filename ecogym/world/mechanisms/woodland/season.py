"""One update of the woody plants: they compete and share, and then grow, seed or die."""

import math

from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import CACHE_LINE, prefetch, prefetch_lines, wide
from ecogym.world.codes import NOBODY
from ecogym.world.land.ground import cell_at
from ecogym.world.mechanisms.woodland.competition import compete
from ecogym.world.mechanisms.woodland.fruit import foliage, is_edible, regrow
from ecogym.world.mechanisms.woodland.seeding import found_stem, growth_at, scatter_seeds
from ecogym.world.mechanisms.woodland.sharing import note_needs, share, share_by_need
from ecogym.world.mechanisms.woodland.state import (
    Canopy,
    Disc,
    Flora,
    Stem,
    WoodlandRules,
    WoodyGene,
    select_flora,
)
from ecogym.world.plants import is_standing, remove_plant
from ecogym.world.records import Table
from ecogym.world.space.index import build_index, locate, set_spot
from ecogym.world.state import Index, Tables, World, rules_of, select

_LOOK_AHEAD = 8  # discs
_STEM_LINES = Stem.dtype.itemsize // CACHE_LINE + 1


@kernel
def pass_season(
    tables: Tables,
    spots: Table,
    numbers: Table,
    flora: Flora,
    canopy: Canopy,
    first_ids: Table,
    is_due: bool,
) -> None:
    """Let a step of the plants pass, if it `is_due`. Plants from id `first_ids[slot]` on were just
    placed, and get genes."""
    for slot in range(len(numbers)):
        number = numbers[slot]
        world, own, soil = select(tables, number), select_flora(flora, number), canopy.soil[number]
        woodland = rules_of(canopy.woodland, number)[0]
        seconds = world.site.plant_interval * world.site.tick_length if is_due else 0.0
        _pass_season(world, spots, own, woodland, canopy, soil, first_ids[slot], seconds)


@inlined
def _pass_season(
    world: World,
    spots: Table,
    flora: Flora,
    woodland: WoodlandRules,
    canopy: Canopy,
    soil: Table,
    first_founder: int,
    seconds: float,
) -> None:
    index = Index(canopy.grid[0], canopy.starts, canopy.blocks)
    build_index(index, world.site, spots, _list_woody_plants(world, flora, spots, first_founder))
    _lay_out_discs(world, flora, woodland, index, canopy.discs)
    compete(world.site, woodland, canopy, index, soil)
    if woodland.share_by_need:
        for slot in range(index.grid.count):
            disc = canopy.discs[slot]
            trunk, crown = _upkeep(woodland, flora.stems[disc.row], disc)
            note_needs(woodland, disc, trunk, crown)
        share_by_need(index, canopy.discs, spots)
    else:
        share(index, canopy.discs, spots)
    for slot in range(index.grid.count):
        if slot + _LOOK_AHEAD < index.grid.count:
            _prefetch_plant(world, flora, canopy.discs[slot + _LOOK_AHEAD].row)
        disc = canopy.discs[slot]
        surplus = _take_income(woodland, flora.stems[disc.row], disc)
        if seconds > 0:
            _live(world, flora, disc.row, seconds, surplus)
    _index_food(world, flora, spots)


@inlined
def _prefetch_plant(world: World, flora: Flora, row: int) -> None:
    prefetch(world.plants, row)
    prefetch_lines(flora.stems, row, _STEM_LINES)


@compiled
def _list_woody_plants(world: World, flora: Flora, spots: Table, first_founder: int) -> int:
    count = 0
    for row in range(world.site.plant_count):
        plant = world.plants[row]
        if plant.id != NOBODY and flora.kinds[plant.kind].woody.is_on:
            if plant.id >= first_founder:
                found_stem(world, flora, row)
            set_spot(spots[count], plant.x, plant.y, 0.0, row, 1)
            count += 1
    return count


@compiled
def _lay_out_discs(
    world: World, flora: Flora, woodland: WoodlandRules, index: Index, discs: Table
) -> None:
    for slot in range(index.grid.count):
        number, lane = locate(slot)
        discs[slot].row = index.blocks[number].row[lane]
    for slot in range(index.grid.count):
        if slot + _LOOK_AHEAD < index.grid.count:
            _prefetch_plant(world, flora, discs[slot + _LOOK_AHEAD].row)
        disc = discs[slot]
        plant, stem = world.plants[disc.row], flora.stems[disc.row]
        kind, genes = flora.kinds[plant.kind], stem.seed.genes
        stem.growth = growth_at(kind.woody, world.site.time - plant.appears_at)
        disc.id, disc.x, disc.y = plant.id, plant.x, plant.y
        disc.crown = stem.growth * genes[WoodyGene.LEAFINESS]
        disc.roots = stem.growth * genes[WoodyGene.THICKNESS] * woodland.root_reach
        ground = cell_at(world.site, world.cells, wide(plant.x), wide(plant.y)).height
        disc.top = ground + stem.growth * genes[WoodyGene.HEIGHT]
        disc.foliage = foliage(stem, kind.woody)
        disc.sharing = genes[WoodyGene.SHARING] if kind.roots.is_on else -1.0
        disc.light_gained = disc.soil_gained = 0.0


@inlined
def _upkeep(woodland: WoodlandRules, stem: Stem, disc: Disc) -> tuple[float, float]:
    """The cost of its trunk, and that of its crown."""
    genes = stem.seed.genes
    wood = math.pi * genes[WoodyGene.THICKNESS] ** 2 * genes[WoodyGene.HEIGHT] * stem.growth**3
    leaves = 4 / 3 * math.pi * disc.crown**3 * woodland.crown_depth
    return woodland.trunk_cost * wood, woodland.leaf_cost * leaves


@inlined
def _take_income(woodland: WoodlandRules, stem: Stem, disc: Disc) -> float:
    """Judge whether it meets the plant's needs. Gives the energy that is left for fruit."""
    trunk, crown = _upkeep(woodland, stem, disc)
    stem.light, stem.soil = disc.light + disc.light_gained, disc.soil + disc.soil_gained
    stem.upkeep = trunk + crown
    surplus: float = stem.light + stem.soil - trunk - crown
    lacks = stem.light < woodland.least_light * crown or stem.soil < woodland.least_soil * trunk
    stem.is_starving = lacks or surplus < 0
    return surplus


@inlined
def _live(world: World, flora: Flora, row: int, seconds: float, surplus: float) -> None:
    plant, stem = world.plants[row], flora.stems[row]
    kind = flora.kinds[plant.kind]
    stem.starved_for = stem.starved_for + seconds if stem.is_starving else 0.0
    too_old = world.site.time - plant.appears_at >= kind.woody.life_span
    if too_old or stem.starved_for > kind.woody.grace:
        remove_plant(world, row)
        return
    regrow(stem, kind, seconds, surplus)
    if stem.growth >= 1 and not stem.is_starving:
        scatter_seeds(world, flora, row, seconds)


@compiled
def _index_food(world: World, flora: Flora, spots: Table) -> None:
    """As `index_plants`, but a woody plant counts only while it has something to eat."""
    count = 0
    for row in range(world.site.plant_count):
        plant, stem = world.plants[row], flora.stems[row]
        woody = flora.kinds[plant.kind].woody
        if is_standing(world.site, plant) and (not woody.is_on or is_edible(stem, woody)):
            height = world.plant_kinds[plant.kind].height
            height = stem.seed.genes[WoodyGene.HEIGHT] if woody.is_on else height
            set_spot(spots[count], plant.x, plant.y, height, row, 1 << plant.kind)
            count += 1
    build_index(world.plant_index, world.site, spots, count)
