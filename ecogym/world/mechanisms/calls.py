"""Calls: a symbol that every animal in range hears, friend or foe. It has no meaning of its own."""

from typing import TYPE_CHECKING

from ecogym.jit.decorators import inlined, kernel
from ecogym.world.animals.company import list_near
from ecogym.world.animals.needs import burn, can_flee
from ecogym.world.animals.senses import ANY_SPOT, point_out, region_of, species_tag
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import NOBODY, Gene, State
from ecogym.world.columns import readable
from ecogym.world.land.ground import length
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.records import Float32, Float64, Int8, Int64, Record, Table
from ecogym.world.state import Animal, Site, Tables, World, select, settings_of

if TYPE_CHECKING:
    from ecogym.world.store import Store


class CallRules(Record):
    """See `ecogym.scenario.mechanisms.Calling`."""

    range: Float64
    cost: Float64
    mishearing: Float64
    lasts: Float64


class Heard(Record):
    """The nearest of the latest calls that an animal heard."""

    tick: Int64
    fades_at: Float64
    x: Float32
    y: Float32
    danger_x: Float32  # where the caller's threat was, or else the caller
    danger_y: Float32
    range: Float32  # m, when it was heard
    slip: Float32  # from 0 to 1, which picks the wrong symbol that it heard; or negative
    symbol: Int8  # that was said


class Voice(Record):
    saying: Int8  # a symbol from 1 on that its decider chose for this tick, or 0
    said: Int8  # in the last tick
    danger_x: Float32  # of what it said
    danger_y: Float32
    kin: Heard
    stranger: Heard  # of another species


class CallsPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        self.rules = worlds.add_settings("calls", CallRules)
        self._voices = worlds.add_table("voices", Voice.dtype, worlds.capacity.animals, "animals")
        self.voices = self._voices.reshape(-1)
        """In the rows of `Store.animals`."""
        self.animal_columns = {"call": readable(self.voices["said"])}

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        self.voices[worlds.newcomers(numbers, first_animals)] = 0

    def after_moving(self, worlds: "Store", numbers: Table) -> None:
        _call(worlds.tables.sites, worlds.tables.animals, numbers, self.rules, self._voices)

    def after_sensing(self, worlds: "Store", numbers: Table) -> None:
        _carry(worlds.tables, worlds.scratch[0].spots, numbers, self.rules, self._voices)


@kernel
def _call(sites: Table, animals: Table, numbers: Table, rules: Table, voices: Table) -> None:
    for number in numbers:
        for row in range(sites[number].animal_count):
            animal, voice = animals[number, row], voices[number, row]
            voice.said, voice.saying = voice.saying, 0
            if voice.said:
                threat, is_threatened = animal.threat, can_flee(animal)
                voice.danger_x = threat.x if is_threatened else animal.x
                voice.danger_y = threat.y if is_threatened else animal.y
                if animal.state != State.DEAD:  # whose accounts are closed
                    burn(animal, settings_of(rules, number).cost * animal.genes[Gene.SIZE])


@kernel
def _carry(tables: Tables, found: Table, numbers: Table, all_rules: Table, voices: Table) -> None:
    for number in numbers:
        world, rules = select(tables, number), settings_of(all_rules, number)
        for row in range(world.site.animal_count):
            caller, call = world.animals[row], voices[number, row]
            if not call.said or rules.range == 0:
                continue
            index, animals = world.animal_index, world.animals
            for slot in range(
                list_near(index, animals, caller, caller, rules.range, ANY_SPOT, found)
            ):
                hearer, voice = animals[found[slot].row], voices[number, found[slot].row]
                heard = voice.kin if hearer.species == caller.species else voice.stranger
                _hear(world.site, rules, hearer, heard, caller, call)
                _give_away(world, hearer, row)


@inlined
def _hear(
    site: Site, rules: CallRules, hearer: Animal, heard: Heard, caller: Animal, call: Voice
) -> None:
    distance = length(caller.x - hearer.x, caller.y - hearer.y)
    if heard.symbol and heard.tick == site.tick and heard.range <= distance:
        return
    heard.tick, heard.fades_at, heard.symbol = site.tick, site.time + rules.lasts, call.said
    heard.danger_x, heard.danger_y = call.danger_x, call.danger_y
    heard.x, heard.y, heard.range = caller.x, caller.y, distance
    key = key_for(site, hearer.id, Purpose.MISHEARING)
    is_misheard = uniform(key, 2 * caller.id) < rules.mishearing * (distance / rules.range) ** 2
    heard.slip = uniform(key, 2 * caller.id + 1) if is_misheard else -1.0


@inlined
def _give_away(world: World, hearer: Animal, row: int) -> None:
    """A hunter that perceives no food, or only farther prey, now perceives the caller."""
    caller, food = world.animals[row], hearer.food
    if not world.species[hearer.species].prey_tags & species_tag(caller) or hearer.anchored:
        return
    if caller.state == State.DEAD or caller.state == State.HIDING:
        return
    is_nearer = hearer.hunting and length(caller.x - hearer.x, caller.y - hearer.y) < food.distance
    if (food.row == NOBODY or is_nearer) and region_of(world, hearer) == region_of(world, caller):
        point_out(food, hearer, row, caller.x, caller.y)
        food.step_x, food.step_y, hearer.hunting = caller.step_x, caller.step_y, True
