"""Mating, pregnancy, birth and heredity. Unless they have sexes, either partner may carry."""

from typing import Any

from ecogym.jit.decorators import compiled, inlined, replaceable
from ecogym.world.animals.feeding import occupy, within_reach
from ecogym.world.animals.lives import begin_life, express_genes
from ecogym.world.animals.needs import hydration_share
from ecogym.world.chance import Purpose, branch, gaussian, key_for, point_in_disk, uniform
from ecogym.world.codes import GENE_COUNT, NOBODY, Gene, Happening, State
from ecogym.world.events import report
from ecogym.world.land.ground import can_walk
from ecogym.world.state import Animal, Site, SpeciesRules, World

LARGEST_MUTATION = 0.1  # as a share of the gene's value
_NEST_RADIUS = 0.5  # m


@compiled
def mate(variant: Any, world: World, row: int) -> None:
    partner_row = world.animals[row].mate.row
    if not (is_awake(variant, partner_row) and _is_accepted(world, row)):
        return
    carries = world.animals[partner_row].anchored or suitor_carries(variant, world, row)
    _couple(world, row, carries)
    after_mating(variant, row if carries else partner_row, partner_row if carries else row)


@replaceable
def is_awake(variant: Any, row: int) -> bool:
    return True


@replaceable
def suitor_carries(variant: Any, world: World, row: int) -> bool:
    return wins_toss(world.site, world.animals[row])


@replaceable
def after_mating(variant: Any, mother_row: int, father_row: int) -> None:
    pass


@compiled
def _is_accepted(world: World, row: int) -> bool:
    suitor = world.animals[row]
    reach, partner = world.species[suitor.species].reach, world.animals[suitor.mate.row]
    willing = partner.ready and partner.state != State.DEAD and partner.state != State.FLEEING
    if not (suitor.ready and willing):
        return False
    return within_reach(world.site, world.cells, suitor, partner.x, partner.y, reach)


@inlined
def wins_toss(site: Site, suitor: Animal) -> bool:
    """For carrying. The coin is fair, so no decider gains by leaving the approach to the other."""
    return uniform(key_for(site, suitor.id, Purpose.CARRYING), 0) < 0.5


@compiled
def _couple(world: World, row: int, carries: bool) -> None:
    site, suitor = world.site, world.animals[row]
    partner_row = suitor.mate.row
    species, partner = world.species[suitor.species], world.animals[partner_row]
    report(world, Happening.MATING, row, partner_row, 0.0)
    if carries:
        _conceive(site, species, suitor, partner, partner_row)
    else:
        _conceive(site, species, partner, suitor, row)
    for animal, state in ((suitor, State.MATING), (partner, State.WAITING)):
        if not animal.anchored:
            animal.urge, animal.ready = 0.0, False
            occupy(site, animal, state, species.mating_time)


@compiled
def _conceive(
    site: Site, species: SpeciesRules, mother: Animal, father: Animal, father_row: int
) -> None:
    mother.pregnant = True
    mother.gives_birth_at = site.time + max(species.gestation, site.tick_length)
    site.unborn += species.litter
    sire = mother.sire
    sire.id, sire.row = father.id, father_row
    sire.generation, sire.decider = father.generation, father.decider
    sire.share = father.age / (father.age + mother.age)
    for gene in range(GENE_COUNT):
        sire.genes[gene] = father.genes[gene]


@compiled
def carries_for(mother: Animal, father: Animal) -> bool:
    return mother.pregnant and mother.sire.id == father.id


@compiled
def give_birth(variant: Any, world: World, row: int) -> None:
    """The young are made of their mother's energy, of which she keeps at least an equal share."""
    site, mother = world.site, world.animals[row]
    species = world.species[mother.species]
    litter = litter_size(variant, site, mother, species)
    mother.pregnant = False
    affordable = mother.energy / (litter + 1)
    for young in range(litter):
        child_row = site.animal_count
        child = world.animals[child_row]
        key = begin_life(site, child, mother.species, mother.x, mother.y)
        key = branch(key, Purpose.INHERITANCE.value)
        for gene in range(GENE_COUNT):
            draws = branch(branch(key, 0), gene)
            his = fathers_share(variant, site, mother, young, gene, draws)
            value = his * mother.sire.genes[gene] + (1 - his) * mother.genes[gene]
            child.genes[gene] = value * mutation(
                species.mutation_chance, species.gene_mutation[gene], draws
            )
        _deliver(world, row, key, affordable)
        after_birth(variant, world, row, child_row, young, key)


@replaceable
def litter_size(variant: Any, site: Site, mother: Animal, species: SpeciesRules) -> int:
    return species.litter


@replaceable
def fathers_share(
    variant: Any, site: Site, mother: Animal, young: int, gene: int, key: int
) -> float:
    """Of one gene of one of the young: uniform crossover, which favours the older parent."""
    return 1.0 if uniform(key, 0) < mother.sire.share else 0.0


@replaceable
def after_birth(variant: Any, world: World, row: int, child_row: int, young: int, key: int) -> None:
    pass


@compiled
def mutation(chance: float, deviation: float, key: int) -> float:
    """The factor by which an inherited gene changes: mostly 1, or else Gaussian and clamped."""
    change = 0.0
    if uniform(key, 1) < chance:
        change = deviation * gaussian(key, 2)
    return 1 + min(max(change, -LARGEST_MUTATION), LARGEST_MUTATION)


@compiled
def _deliver(world: World, row: int, key: int, affordable: float) -> None:
    """Bring the child in the first free row, which has its genes, into the world."""
    site, mother, child_row = world.site, world.animals[row], world.site.animal_count
    species, child, sire = world.species[mother.species], world.animals[child_row], mother.sire
    express_genes(child, species)
    child.decider = sire.decider if uniform(branch(key, 0), GENE_COUNT) < 0.5 else mother.decider
    child.generation = max(mother.generation, sire.generation) + 1
    child.mother, child.father = mother.id, sire.id
    off_x, off_y = point_in_disk(branch(key, 1), _NEST_RADIUS)
    if can_walk(site, world.cells, child.x, child.y, child.x + off_x, child.y + off_y):
        child.x, child.y = child.x + off_x, child.y + off_y
    child.energy = min(species.birth_energy * child.genes[Gene.MAX_ENERGY], affordable)
    child.hydration = hydration_share(mother) * child.genes[Gene.MAX_HYDRATION]
    mother.energy -= child.energy
    mother.children += 1
    father_row = _living_father(world, mother)
    if father_row != NOBODY:
        world.animals[father_row].children += 1
    event = report(world, Happening.BIRTH, child_row, row, child.energy)
    event.second, event.second_row = child.father, father_row
    if site.keeps_young:
        site.animal_count += 1
    else:
        event.subject_row = NOBODY


@compiled
def _living_father(world: World, mother: Animal) -> int:
    row = mother.sire.row
    if row == NOBODY or world.animals[row].id != mother.sire.id:
        return NOBODY
    return NOBODY if world.animals[row].state == State.DEAD else row
