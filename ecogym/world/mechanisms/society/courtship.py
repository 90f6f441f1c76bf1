"""Sexes, and the choice of a mate by its score."""

import math

from ecogym.jit.decorators import compiled, inlined, replaces
from ecogym.world.animals.breeding import after_mating, is_awake, suitor_carries, wins_toss
from ecogym.world.animals.company import list_near, sensory_radius
from ecogym.world.animals.senses import forget, point_out, ready_tag
from ecogym.world.codes import NOBODY, Gene
from ecogym.world.land.ground import can_see, cell_at, length
from ecogym.world.mechanisms.society.state import TRAIT_COUNT, Social, Society
from ecogym.world.records import Table
from ecogym.world.state import Animal, SpeciesRules, World


@compiled
def mate_score(animal: Animal, species: SpeciesRules) -> float:
    """From 0 to 1: how high its nine working genes lie within their bounds, on average."""
    total = 0.0
    for gene in range(Gene.NEUTRAL.value):
        low, high = species.gene_low[gene], species.gene_high[gene]
        total += (animal.genes[gene] - low) / (high - low) if high > low else 0.5
    return total / Gene.NEUTRAL.value


@compiled
def pick_mate(world: World, society: Society, row: int, found: Table) -> None:
    """Among the ready mates that it perceives: the nearest, or the one with the best score."""
    animal, habits = world.animals[row], society.habits[row]
    species, breeding = world.species[animal.species], society.rules[animal.species].breeding
    earshot = animal.genes[Gene.HEARING_RADIUS] * species.call_range
    sight = 0.0 if habits.asleep else habits.vigour * animal.genes[Gene.VIEW_RADIUS]
    radius, best, best_merit = max(earshot, sensory_radius(animal)), NOBODY, -math.inf
    index, animals = world.animal_index, world.animals
    for number in range(
        list_near(index, animals, animal, animal, radius, ready_tag(animal), found)
    ):
        other, its = animals[found[number].row], society.habits[found[number].row]
        if its.asleep or (breeding.sexes and its.female == habits.female):
            continue
        distance = length(other.x - animal.x, other.y - animal.y)
        merit = mate_score(other, species) if breeding.mate_choice else -distance
        if merit > best_merit and _can_court(world, animal, other, distance, earshot, sight):
            best, best_merit = found[number].row, merit
    forget(animal.mate)
    if best != NOBODY:
        point_out(animal.mate, animal, best, animals[best].x, animals[best].y)
        animal.mate.step_x, animal.mate.step_y = animals[best].step_x, animals[best].step_y


@inlined
def _can_court(
    world: World, animal: Animal, other: Animal, distance: float, earshot: float, sight: float
) -> bool:
    site, cells, eyes = world.site, world.cells, world.species[animal.species].eye_height
    here, there = cell_at(site, cells, animal.x, animal.y), cell_at(site, cells, other.x, other.y)
    if here.region != there.region:
        return False
    if distance <= earshot:
        return True
    ahead = (other.x - animal.x) * animal.heading_x + (other.y - animal.y) * animal.heading_y
    in_view = distance <= sight and ahead >= distance * animal.view_cosine
    return in_view and can_see(site, cells, (animal.x, animal.y, eyes), (other.x, other.y, eyes))


@replaces(is_awake, Social)
def _is_awake(social: Social, row: int) -> bool:
    return not social.society.habits[row].asleep


@replaces(suitor_carries, Social)
def _suitor_carries(social: Social, world: World, row: int) -> bool:
    suitor = world.animals[row]
    if social.society.rules[suitor.species].breeding.sexes:
        return bool(social.society.habits[row].female)
    return wins_toss(world.site, suitor)


@replaces(after_mating, Social)
def _keep_his_genes(social: Social, mother_row: int, father_row: int) -> None:
    habits = social.society.habits
    for trait in range(TRAIT_COUNT):
        habits[mother_row].sire_genes[trait] = habits[father_row].genes[trait]
