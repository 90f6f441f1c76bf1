"""The genes of bodies: drawn for founders, and crossed and mutated as the core's genes are."""

from ecogym.jit.decorators import compiled, kernel
from ecogym.world.animals.breeding import carries_for, mutation
from ecogym.world.chance import Purpose, branch, gaussian, key_for, uniform
from ecogym.world.codes import NOBODY, Happening
from ecogym.world.records import Flag, Float64, Record, Table
from ecogym.world.state import Site, Tables, rules_of


class BodyRules(Record):
    """Of a species. See `ecogym.scenario.bodies.Physique`."""

    is_on: Flag
    strength: Float64
    work_cost: Float64
    righting_time: Float64
    dna_size: Float64
    deviation: Float64
    mutation: Float64
    low: Float64
    high: Float64


@compiled
def _key_of(site: Site, id: int) -> int:
    return key_for(site, id, Purpose.BODY)


@kernel
def found(sites: Table, animals: Table, rules: Table, rows: Table, genes: Table) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        animal = animals[number, row]
        own, key = rules_of(rules, number)[animal.species], _key_of(sites[number], animal.id)
        for gene in range(genes.shape[2] * own.is_on):
            value = 1 + own.deviation * gaussian(key, gene)
            genes[number, row, gene] = min(max(value, own.low), own.high)


@kernel
def hand_on(tables: Tables, rules: Table, numbers: Table, genes: Table, sires: Table) -> bool:
    """Leave a father's genes with the mother when they mate, and cross the two at a birth.

    Gives whether there was a birth.
    """
    is_any_born = False
    for number in numbers:
        site, animals = tables.sites[number], tables.animals[number]
        for slot in range(site.event_count):
            event = tables.events[number, slot]
            own, first, second = (
                rules_of(rules, number)[event.species],
                event.subject_row,
                event.other_row,
            )
            if own.is_on and event.happening == Happening.MATING:
                for mother, father in ((first, second), (second, first)):
                    if carries_for(animals[mother], animals[father]):
                        for gene in range(genes.shape[2]):
                            sires[number, mother, gene] = genes[number, father, gene]
            elif own.is_on and event.happening == Happening.BIRTH and first != NOBODY:
                is_any_born = True
                chance = rules_of(tables.species, number)[event.species].mutation_chance
                for gene in range(genes.shape[2]):
                    key = branch(_key_of(site, event.subject), gene)
                    is_his = uniform(key, 0) < animals[second].sire.share
                    value = sires[number, second, gene] if is_his else genes[number, second, gene]
                    value *= mutation(chance, own.mutation, key)
                    genes[number, first, gene] = min(max(value, own.low), own.high)
    return is_any_born
