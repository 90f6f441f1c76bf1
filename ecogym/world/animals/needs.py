"""The four parameters (energy, hydration, urge and age), and the requirements of the states."""

from ecogym.jit.decorators import inlined
from ecogym.world.codes import NOBODY, Gene
from ecogym.world.land.ground import length
from ecogym.world.state import Animal, Site, SpeciesRules

DESPERATE = 0.25  # the share of a store below which an animal neither follows nor rests


@inlined
def energy_share(animal: Animal) -> float:
    return float(animal.energy / animal.genes[Gene.MAX_ENERGY])


@inlined
def hydration_share(animal: Animal) -> float:
    return float(animal.hydration / animal.genes[Gene.MAX_HYDRATION])


@inlined
def can_eat(animal: Animal, species: SpeciesRules) -> bool:
    has_room: bool = animal.energy < species.full_at * animal.genes[Gene.MAX_ENERGY]
    return (animal.food.row != NOBODY) & has_room


@inlined
def can_drink(animal: Animal, species: SpeciesRules) -> bool:
    has_room: bool = animal.hydration < species.full_at * animal.genes[Gene.MAX_HYDRATION]
    return (animal.water.row != NOBODY) & has_room


@inlined
def can_mate(animal: Animal) -> bool:
    return animal.ready & (animal.mate.row != NOBODY)


@inlined
def can_flee(animal: Animal) -> bool:
    return animal.threat.row != NOBODY


@inlined
def metabolise(site: Site, animal: Animal, species: SpeciesRules) -> None:
    """Pay for one tick of living and for the step just taken, and grow older."""
    seconds, genes = site.tick_length, animal.genes
    metres, size = length(animal.step_x, animal.step_y), genes[Gene.SIZE]
    burn(animal, animal.upkeep * seconds * (1 + site.cold) + species.moving_cost * size * metres)
    dried = size * (species.resting_thirst * seconds + species.moving_thirst * metres)
    animal.hydration = max(animal.hydration - dried, 0.0)
    animal.distance_travelled += metres
    animal.age += seconds
    if is_thriving(animal, species) and not animal.pregnant:
        animal.urge = min(animal.urge + seconds, genes[Gene.MAX_URGE])
        animal.ready = animal.urge >= genes[Gene.MAX_URGE]


@inlined
def burn(animal: Animal, energy: float) -> None:
    burnt = min(energy, animal.energy)
    animal.energy -= burnt
    animal.energy_burnt += burnt


@inlined
def is_thriving(animal: Animal, species: SpeciesRules) -> bool:
    fed: bool = animal.energy >= species.thrives_at * animal.genes[Gene.MAX_ENERGY]
    watered: bool = animal.hydration >= species.thrives_at * animal.genes[Gene.MAX_HYDRATION]
    return fed & watered


@inlined
def is_spent(animal: Animal) -> bool:
    too_old: bool = animal.age >= animal.genes[Gene.AGE_LIMIT]
    return (animal.energy <= 0) | (animal.hydration <= 0) | too_old
