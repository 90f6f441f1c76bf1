"""How a life begins and ends."""

import math

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.scenario.basics import max_speed
from ecogym.world.animals.senses import forget_everything
from ecogym.world.chance import Purpose, gaussian, key_for, uniform
from ecogym.world.codes import GENE_COUNT, NOBODY, Cause, Claim, Gene, Happening, Intent, State
from ecogym.world.events import report
from ecogym.world.state import Animal, Site, SpeciesRules, World

_max_speed = compiled(max_speed)
_FOUNDER_NEEDS = 0.6  # founders start with from this share of energy and hydration to full
_FOUNDER_AGE = 0.5  # and up to this share of their age limit, so that they do not die together


@compiled
def begin_life(site: Site, animal: Animal, species: int, x: float, y: float) -> int:
    """Clear a row for a new animal, all but its genes and stores. Gives its key of chance."""
    animal.id = site.next_animal_id
    site.next_animal_id += 1
    key = key_for(site, animal.id, Purpose.FOUNDING)
    angle = 2 * math.pi * uniform(key, 0)
    animal.species, animal.x, animal.y = species, x, y
    animal.heading_x, animal.heading_y = math.cos(angle), math.sin(angle)
    animal.state, animal.intent, animal.claim = State.WANDERING, Intent.WANDER, Claim.NOTHING
    animal.anchored = animal.pregnant = animal.ready = animal.due = False
    animal.hunting = animal.has_waypoint = animal.deliberate = False
    animal.errand_state, animal.errand_pace = State.TRAVELLING, 0.0
    animal.throttle = animal.turn = animal.step_x = animal.step_y = 0.0
    animal.urge = animal.age = animal.distance_travelled = animal.energy_burnt = 0.0
    animal.busy_until = animal.baffled_until = animal.gives_birth_at = 0.0
    animal.waypoint_x = animal.waypoint_y = 0.0
    animal.born_at, animal.generation, animal.children = site.time, 0, 0
    animal.dozes_until = animal.gait = 0
    animal.muffled = animal.concealed = 0.0
    animal.mother = animal.father = NOBODY
    sire = animal.sire
    sire.id, sire.row, sire.generation, sire.decider, sire.share = NOBODY, NOBODY, 0, 0, 0.0
    for gene in range(GENE_COUNT):
        sire.genes[gene] = 0.0
    forget_everything(animal)
    return key


@compiled
def express_genes(animal: Animal, species: SpeciesRules) -> None:
    """Hold the genes within their bounds, and work out what follows from them."""
    genes = animal.genes
    for gene in range(GENE_COUNT):
        genes[gene] = min(max(genes[gene], species.gene_low[gene]), species.gene_high[gene])
    field = min(genes[Gene.VIEW_ANGLE] / 360, 1.0)
    animal.max_speed = _max_speed(wide(genes[Gene.ACCELERATION]), wide(genes[Gene.SIZE]))
    animal.view_cosine = math.cos(math.pi * field)
    animal.upkeep = upkeep_of(animal, species)


@inlined
def upkeep_of(animal: Animal, species: SpeciesRules) -> float:
    """The energy per second that a grown body and its senses cost."""
    genes = animal.genes
    size, field = genes[Gene.SIZE], min(genes[Gene.VIEW_ANGLE] / 360, 1.0)
    muscle = genes[Gene.ACCELERATION]
    sight, hearing = genes[Gene.VIEW_RADIUS], genes[Gene.HEARING_RADIUS]
    return float(
        (species.resting_cost + species.muscle_cost * muscle * muscle * muscle) * size
        + (species.sight_cost + species.squared_sight_cost * sight) * sight * field
        + (species.hearing_cost + species.squared_hearing_cost * hearing) * hearing
    )


@compiled
def found(site: Site, animal: Animal, kind: int, species: SpeciesRules, x: float, y: float) -> None:
    """Fill a row with a grown animal that has no parents."""
    key = begin_life(site, animal, kind, x, y)
    genes = animal.genes
    for gene in range(GENE_COUNT):
        spread = species.gene_deviation[gene] * gaussian(key, 10 + gene)
        genes[gene] = species.gene_mean[gene] * (1 + spread)
    express_genes(animal, species)
    animal.energy = genes[Gene.MAX_ENERGY] * (1 - (1 - _FOUNDER_NEEDS) * uniform(key, 1))
    animal.hydration = genes[Gene.MAX_HYDRATION] * (1 - (1 - _FOUNDER_NEEDS) * uniform(key, 2))
    animal.urge = genes[Gene.MAX_URGE] * uniform(key, 3)
    animal.age = genes[Gene.AGE_LIMIT] * _FOUNDER_AGE * uniform(key, 4)


@compiled
def die(world: World, row: int, cause: int, killer_row: int) -> None:
    animal = world.animals[row]
    animal.state, animal.due = State.DEAD, False
    report(world, Happening.DEATH, row, killer_row, animal.energy).cause = cause


@compiled
def natural_cause(animal: Animal) -> Cause:
    """Why a spent animal dies."""
    if animal.energy <= 0:
        return Cause.HUNGER
    return Cause.THIRST if animal.hydration <= 0 else Cause.AGE
