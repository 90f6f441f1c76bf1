"""Mating, pregnancy, birth and heredity. Animals have no sex: either partner may carry."""

from ecogym.compiling import compiled
from ecogym.world.chance import Purpose, branch, gaussian, key_for, point_in_disk, uniform
from ecogym.world.codes import GENE_COUNT, NOBODY, Gene, Happening, State
from ecogym.world.events import report
from ecogym.world.feeding import occupy, within_reach
from ecogym.world.ground import can_walk
from ecogym.world.lives import begin_life, express_genes
from ecogym.world.needs import hydration_share
from ecogym.world.state import Animal, Site, SpeciesRules, World

LARGEST_MUTATION = 0.1  # as a share of the gene's value
_NEST_RADIUS = 0.5  # m


@compiled
def mate(world: World, row: int) -> None:
    site, suitor = world.site, world.animals[row]
    partner_row = suitor.mate.row
    species, partner = world.species[suitor.species], world.animals[partner_row]
    willing = partner.ready and partner.state != State.DEAD and partner.state != State.FLEEING
    if not (suitor.ready and willing):
        return
    if not within_reach(site, world.cells, suitor, partner.x, partner.y, species.reach):
        return
    report(world, Happening.MATING, row, partner_row, 0.0)
    # A fair coin, so that no decider gains by leaving the approach to the other.
    if partner.anchored or uniform(key_for(site, suitor.id, Purpose.CARRYING), 0) < 0.5:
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
def give_birth(world: World, row: int) -> None:
    """The young are made of their mother's energy, of which she keeps at least an equal share."""
    site, mother = world.site, world.animals[row]
    species = world.species[mother.species]
    mother.pregnant = False
    father_row = _living_father(world, mother)
    affordable = mother.energy / (species.litter + 1)
    for _ in range(species.litter):
        child_row = site.animal_count
        child = world.animals[child_row]
        key = branch(
            begin_life(site, child, mother.species, mother.x, mother.y), Purpose.INHERITANCE.value
        )
        _inherit(child, mother, species, branch(key, 0))
        off_x, off_y = point_in_disk(branch(key, 1), _NEST_RADIUS)
        if can_walk(site, world.cells, child.x, child.y, child.x + off_x, child.y + off_y):
            child.x, child.y = child.x + off_x, child.y + off_y
        child.energy = min(species.birth_energy * child.genes[Gene.MAX_ENERGY], affordable)
        child.hydration = hydration_share(mother) * child.genes[Gene.MAX_HYDRATION]
        mother.energy -= child.energy
        mother.children += 1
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


@compiled
def _inherit(child: Animal, mother: Animal, species: SpeciesRules, key: int) -> None:
    """Uniform crossover that favours the older parent, then clamped Gaussian mutation."""
    sire = mother.sire
    for gene in range(GENE_COUNT):
        draws = branch(key, gene)
        value = sire.genes[gene] if uniform(draws, 0) < sire.share else mother.genes[gene]
        change = 0.0
        if uniform(draws, 1) < species.mutation_chance:
            change = species.gene_mutation[gene] * gaussian(draws, 2)
        child.genes[gene] = value * (1 + min(max(change, -LARGEST_MUTATION), LARGEST_MUTATION))
    express_genes(child, species)
    child.decider = sire.decider if uniform(key, GENE_COUNT) < 0.5 else mother.decider
    child.generation = max(mother.generation, sire.generation) + 1
    child.mother, child.father = mother.id, sire.id
