"""Litters of varying size, the four crossovers, twins, and the habits that a life begins with."""

from ecogym.jit.decorators import compiled, replaces
from ecogym.world.animals.breeding import after_birth, fathers_share, litter_size
from ecogym.world.animals.senses import forget
from ecogym.world.chance import Purpose, branch, gaussian, key_for, uniform
from ecogym.world.codes import GENE_COUNT, NOBODY
from ecogym.world.genes import crossed_share, founding_value, inherited_value
from ecogym.world.mechanisms.society.bodies import take_stock
from ecogym.world.mechanisms.society.state import (
    TRAIT_COUNT,
    HabitRules,
    Habits,
    Social,
    Society,
)
from ecogym.world.mechanisms.woodland.state import WOODY_GENE_COUNT
from ecogym.world.state import Animal, Site, SpeciesRules, World

_FOUNDER_REST = 0.5  # founders start with from this share of rest to full


@replaces(litter_size, Social)
def _litter_size(social: Social, site: Site, mother: Animal, species: SpeciesRules) -> int:
    rules: HabitRules = social.society.rules[mother.species]
    chance = gaussian(key_for(site, mother.id, Purpose.LITTER), 0)
    drawn = round(rules.usual_litter + rules.breeding.litter_deviation * chance)
    return min(max(drawn, rules.breeding.smallest_litter), species.litter)


@replaces(fathers_share, Social)
def _fathers_share(
    social: Social, site: Site, mother: Animal, young: int, gene: int, key: int
) -> float:
    breeding = social.society.rules[mother.species].breeding
    return crossed_share(site, mother, breeding.method, breeding.twins, young, gene)


@replaces(after_birth, Social)
def _inherit_habits(
    social: Social, world: World, row: int, child_row: int, young: int, key: int
) -> None:
    society, site, mother = social.society, world.site, world.animals[row]
    hers, habits = society.habits[row], society.habits[child_row]
    rules, chance = society.rules[mother.species], world.species[mother.species].mutation_chance
    for trait in range(TRAIT_COUNT):
        gene = GENE_COUNT + trait
        his = crossed_share(site, mother, rules.breeding.method, rules.breeding.twins, young, gene)
        value = his * hers.sire_genes[trait] + (1 - his) * hers.genes[trait]
        rule, draws = society.ranges[mother.species, trait], branch(branch(key, 0), gene)
        habits.genes[trait] = inherited_value(rule, value, chance, draws)
    _begin_habits(site, world.animals[child_row], habits, rules, child_row)
    habits.has_home, habits.home_x, habits.home_y = hers.has_home, hers.home_x, hers.home_y
    if rules.packs.is_on:
        habits.leader = hers.leader


@compiled
def found_habits(world: World, society: Society, row: int) -> None:
    site, animal, habits = world.site, world.animals[row], society.habits[row]
    rules, key = society.rules[animal.species], key_for(site, animal.id, Purpose.HABITS)
    for trait in range(TRAIT_COUNT):
        rule = society.ranges[animal.species, trait]
        habits.genes[trait] = founding_value(rule, branch(key, 2 + trait))
    if rules.childhood.is_on:
        animal.age = max(animal.age, rules.childhood.duration)
    _begin_habits(site, animal, habits, rules, row)
    if rules.sleep.is_on:
        habits.rested = 1 - (1 - _FOUNDER_REST) * uniform(key, 1)


@compiled
def _begin_habits(site: Site, animal: Animal, habits: Habits, rules: HabitRules, row: int) -> None:
    """Clear a row for a new animal, all but its genes."""
    habits.female = uniform(key_for(site, animal.id, Purpose.HABITS), 0) < 0.5
    habits.asleep = habits.was_asleep = habits.collapsed = False
    habits.has_home = habits.sees_corpse = False
    habits.grown = habits.rested = habits.stature = habits.vigour = 1.0
    habits.top_speed, habits.adult_upkeep = animal.max_speed, animal.upkeep
    habits.leader, habits.pack_size, habits.seed_count, habits.seed_kind = row, 1, 0, 0
    habits.home_x = habits.home_y = habits.burnt_at_dropping = 0.0
    habits.settles_at = habits.truce_until = 0.0
    forget(habits.refuge)
    forget(habits.guide)
    for trait in range(TRAIT_COUNT):
        habits.sire_genes[trait] = 0.0
    for seed in (habits.last_seed, habits.seed_before):
        seed.parent, seed.generation = NOBODY, 0
        for gene in range(WOODY_GENE_COUNT):
            seed.genes[gene] = 0.0
    take_stock(animal, habits, rules)
