"""Setting the stage for an episode: drawing its settings, and placing the agent and the extras."""

import math
from enum import IntEnum

import numpy as np

from ecogym.jit.decorators import compiled, kernel
from ecogym.jit.intrinsics import signed
from ecogym.tasks.arena import COUNTS, FIELDS
from ecogym.world.animals.lives import express_genes, found
from ecogym.world.building import Group
from ecogym.world.chance import Purpose, branch, key_for, uniform
from ecogym.world.codes import GENE_COUNT, Gene, State
from ecogym.world.land.ground import can_stand
from ecogym.world.records import Flag, Int8, Int16, Int64, Record, Table
from ecogym.world.state import Animal, Site, SpeciesRules

AGENT = 0  # its row
POST_RADIUS = 0.62  # of the arena's size: how far from the centre those that never move stand
_PREDATOR_POST, _MATE_POST = math.pi / 4, 3 * math.pi / 4

_IS_COUNT = np.array([name in COUNTS for name in FIELDS])


class Setting(IntEnum):
    """The fields of `Arena`, in its order."""

    SIZE = 0
    HILLS = 1
    WATER_LEVEL = 2
    PONDS = 3
    TREES = 4
    FOOD = 5
    PREY = 6
    MATES = 7
    COMPETITORS = 8
    PREDATORS = 9
    MATES_MOVE = 10
    PREDATORS_MOVE = 11
    POSTS = 12
    TRAITS = 13
    ENERGY = 14
    HYDRATION = 15
    URGE = 16


class Role(IntEnum):
    AGENT = 0
    MATE = 1
    COMPETITOR = 2
    PREDATOR = 3
    PREY = 4
    FOOD = 5


class Part(Record):
    """One kind in one role. A role's count is dealt out among its `kinds` parts in turn."""

    role: Int8
    kind: Int8
    decider: Int16
    turn: Int16
    kinds: Int16


class Episode(Record):
    seed: Int64
    number: Int64  # of episodes since that seed was given
    steps: Int64
    children: Int64
    mated: Flag


@kernel
def draw_stage(
    sites: Table,
    episodes: Table,
    settings: Table,
    numbers: Table,
    ranges: Table,
    cast: Table,
    groups: Table,
) -> None:
    """Draw the next episode of each world in `numbers`: its `settings`, land and `groups`."""
    for number in numbers:
        site, episode = sites[number], episodes[number]
        episode.number += 1
        episode.steps, episode.children, episode.mated = 0, 0, False
        site.seed = site.landscape.seed = branch(episode.seed, episode.number)
        drawn = settings[:, number]
        _draw_settings(drawn, ranges, branch(site.seed, Purpose.ARENA.value))
        site.columns = site.rows = math.ceil(drawn[Setting.SIZE] * site.cells_per_metre)
        land = site.landscape
        land.height_multiplier, land.water_level = drawn[Setting.HILLS], drawn[Setting.WATER_LEVEL]
        land.ponds, land.tree_density = int(drawn[Setting.PONDS]), drawn[Setting.TREES]
        for slot in range(len(cast)):
            _fill_group(groups[number, slot], cast[slot], drawn)


@compiled
def _draw_settings(drawn: Table, ranges: Table, key: int) -> None:
    for setting in range(len(drawn)):
        low, high, chance = ranges[setting, 0], ranges[setting, 1], uniform(key, setting)
        if _IS_COUNT[setting]:
            drawn[setting] = math.floor(low + chance * (high - low + 1))
        else:
            drawn[setting] = low + chance * (high - low)
    for setting in (Setting.MATES_MOVE.value, Setting.PREDATORS_MOVE.value, Setting.POSTS.value):
        drawn[setting] = uniform(key, len(drawn) + setting) < drawn[setting]


@compiled
def _fill_group(group: Group, part: Part, drawn: Table) -> None:
    total, anchored, post = 1.0, False, 0.0
    if part.role == Role.MATE:
        total, anchored, post = drawn[Setting.MATES], not drawn[Setting.MATES_MOVE], _MATE_POST
    elif part.role == Role.PREDATOR:
        total, post = drawn[Setting.PREDATORS], _PREDATOR_POST
        anchored = not drawn[Setting.PREDATORS_MOVE]
    elif part.role == Role.COMPETITOR:
        total = drawn[Setting.COMPETITORS]
    elif part.role == Role.PREY:
        total = drawn[Setting.PREY]
    elif part.role == Role.FOOD:
        total = drawn[Setting.FOOD]
    group.kind, group.decider, group.is_plant = part.kind, part.decider, part.role == Role.FOOD
    group.count = (int(total) + part.kinds - 1 - part.turn) // part.kinds
    group.anchored = anchored
    group.x = group.y = drawn[Setting.SIZE] / 2
    group.ring = POST_RADIUS * drawn[Setting.SIZE] if anchored and drawn[Setting.POSTS] else -1.0
    group.first_angle = post + 2 * math.pi * part.turn / max(total, 1.0)


@kernel
def ready_cast(
    species: Table, sites: Table, animals: Table, settings: Table, numbers: Table, ranges: Table
) -> None:
    """Give each agent its drawn traits and needs, and its mates (the next rows) their urge."""
    least, most = ranges[Setting.TRAITS, 0], ranges[Setting.TRAITS, 1]
    for number in numbers:
        agent, drawn = animals[number, AGENT], settings[:, number]
        rules: SpeciesRules = species[agent.species]
        genes, key = agent.genes, key_for(sites[number], agent.id, Purpose.ARENA)
        for gene in range(GENE_COUNT):
            genes[gene] = rules.gene_mean[gene] * (least + (most - least) * uniform(key, gene))
        express_genes(agent, rules)
        factors = 0.0
        for gene in range(GENE_COUNT):
            factors += genes[gene] / rules.gene_mean[gene] if rules.gene_mean[gene] else 1.0
        drawn[Setting.TRAITS] = factors / GENE_COUNT
        agent.energy = drawn[Setting.ENERGY] * genes[Gene.MAX_ENERGY]
        agent.hydration = drawn[Setting.HYDRATION] * genes[Gene.MAX_HYDRATION]
        agent.age = 0.0
        _set_urge(agent, drawn[Setting.URGE])
        for row in range(AGENT + 1, AGENT + 1 + int(drawn[Setting.MATES])):
            _set_urge(animals[number, row], 1.0)


@compiled
def _set_urge(animal: Animal, share: float) -> None:
    animal.urge, animal.ready = share * animal.genes[Gene.MAX_URGE], share >= 1


@compiled
def replace_extra(site: Site, cells: Table, extra: Animal, species: SpeciesRules) -> None:
    """Put a newcomer in the row of an extra that died, so that a long episode keeps its cast."""
    key, anchored = key_for(site, extra.id, Purpose.ARENA), extra.anchored
    x, y = (
        uniform(key, 0) * site.columns * site.cell_size,
        uniform(key, 1) * site.rows * site.cell_size,
    )
    if anchored:
        x, y = extra.x, extra.y
    if can_stand(site, cells, x, y):  # or else try again in the next tick
        found(site, extra, signed(extra.species), species, x, y)
        if anchored:
            extra.anchored, extra.state = True, State.WAITING
            _set_urge(extra, 1.0)
