"""Packs: who leads, who joins and leaves, who fights, and who helps in a hunt.

A pack is the animals whose `leader` is the same row.
"""

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.company import list_kin, list_near, sensory_radius
from ecogym.world.animals.movement import face
from ecogym.world.animals.needs import DESPERATE, energy_share, hydration_share
from ecogym.world.animals.senses import forget, point_out, species_tag
from ecogym.world.chance import branch, uniform
from ecogym.world.codes import NOBODY, State
from ecogym.world.land.ground import cell_at, length
from ecogym.world.mechanisms.society.bodies import is_adult
from ecogym.world.mechanisms.society.fights import beat, strength, wins
from ecogym.world.mechanisms.society.state import Habits, PackRules, Society, Trait
from ecogym.world.records import Table
from ecogym.world.state import Animal, World

EQUAL_LEADERSHIP = 0.02  # two whose genes differ by less are worth the same
TRUCE_TIME = 60.0  # s after two packs have met
_TO_THE_DEATH = 1.0  # a wound


@compiled
def regroup(world: World, society: Society, packs: Table) -> None:
    """Give each pack to the adult of highest leadership. `packs` is a table of `Spot` to work in:
    by the row of its last leader, a pack has its next in `row` and its size in `tags`."""
    animals, habits, count = world.animals, society.habits, world.site.animal_count
    for row in range(count):
        packs[row].row, packs[row].tags = NOBODY, 0
    for row in range(count):
        if _runs_in_packs(society, animals[row]):
            pack = packs[habits[row].leader]
            pack.tags += 1
            if pack.row == NOBODY or _rank(animals, habits, row) > _rank(animals, habits, pack.row):
                pack.row = row
    for row in range(count):
        if _runs_in_packs(society, animals[row]):
            pack = packs[habits[row].leader]
            habits[row].leader, habits[row].pack_size = pack.row, pack.tags


@inlined
def _runs_in_packs(society: Society, animal: Animal) -> bool:
    return bool(society.rules[animal.species].packs.is_on and animal.state != State.DEAD)


@compiled
def _rank(animals: Table, habits: Table, row: int) -> tuple[bool, float, int]:
    return is_adult(habits[row]), wide(habits[row].genes[Trait.LEADERSHIP]), -animals[row].id


@compiled
def heed_leader(world: World, habits: Habits, packs: PackRules, row: int) -> None:
    """A follower always knows where its leader is. Beside it, it also knows the leader's prey.
    In a pack that hunts together, only a desperate one hunts apart."""
    animal, leader, guide = world.animals[row], world.animals[habits.leader], habits.guide
    forget(guide)
    if habits.leader == row:
        return
    point_out(guide, animal, habits.leader, leader.x, leader.y)
    guide.step_x, guide.step_y = leader.step_x, leader.step_y
    is_chasing = leader.hunting and leader.state == State.GOING_TO_FOOD
    is_bound = packs.hunt_together and energy_share(animal) >= DESPERATE
    if is_bound and animal.hunting and (is_chasing or guide.distance > packs.assist_range):
        forget(animal.food)  # so it takes up the leader's prey, or wanders and thus follows
        animal.hunting = False
    is_free = animal.food.row == NOBODY and not habits.asleep
    if is_chasing and is_free and guide.distance <= sensory_radius(animal):
        point_out(animal.food, animal, leader.food.row, wide(leader.food.x), wide(leader.food.y))
        animal.food.step_x, animal.food.step_y = leader.food.step_x, leader.food.step_y
        animal.hunting = True


@compiled
def count_hunters(world: World, society: Society, row: int, prey: Animal, found: Table) -> int:
    """A hunter, and the adults of its pack that are awake near its prey."""
    hunter, leader = world.animals[row], society.habits[row].leader
    packs, hunters = society.rules[hunter.species].packs, 1
    if packs.is_on:
        index, tag = world.animal_index, species_tag(hunter)
        for number in range(
            list_near(index, world.animals, prey, hunter, packs.assist_range, tag, found)
        ):
            its = society.habits[found[number].row]
            hunters += its.leader == leader and is_adult(its) and not its.asleep
    return hunters


@compiled
def review_pack(world: World, society: Society, row: int, key: int, found: Table) -> None:
    animal, habits = world.animals[row], society.habits[row]
    if habits.asleep or not is_adult(habits):
        return
    leader, its = world.animals[habits.leader], society.habits[habits.leader]
    if habits.leader == row:
        _meet_strangers(world, society, row, key, found)
    elif its.pack_size > habits.genes[Trait.PACK_SIZE]:
        its.pack_size -= 1
        habits.leader, habits.pack_size = row, 1
    elif (
        its.genes[Trait.LEADERSHIP] - habits.genes[Trait.LEADERSHIP] < EQUAL_LEADERSHIP
        and leader.state != State.DEAD
        and habits.guide.distance <= society.rules[animal.species].packs.spread
        and uniform(key, 0) < society.rules[animal.species].packs.challenge_chance
    ):
        _fight(world, society, row, habits.leader, _TO_THE_DEATH, uniform(key, 1))


@compiled
def _meet_strangers(world: World, society: Society, row: int, key: int, found: Table) -> None:
    """A lone animal joins the nearest that it can. The leader of a pack may fight another's."""
    site, animal, habits = world.site, world.animals[row], society.habits[row]
    nearest, least = NOBODY, sensory_radius(animal) * 2
    region = cell_at(site, world.cells, animal.x, animal.y).region
    for number in range(list_kin(world, animal, sensory_radius(animal), found)):
        other_row = found[number].row
        other, leader_row = world.animals[other_row], society.habits[other_row].leader
        size = society.habits[leader_row].pack_size
        if habits.pack_size == 1:
            most = min(
                habits.genes[Trait.PACK_SIZE], society.habits[leader_row].genes[Trait.PACK_SIZE]
            )
            suits = size + 1 <= most and leader_row != row
        else:
            suits = leader_row == other_row and size > 1
        distance = length(other.x - animal.x, other.y - animal.y)
        if (
            suits
            and distance < least
            and cell_at(site, world.cells, other.x, other.y).region == region
        ):
            nearest, least = leader_row, distance
    if nearest == NOBODY or world.animals[nearest].state == State.DEAD:
        return
    if habits.pack_size == 1:
        habits.leader = nearest
        society.habits[nearest].pack_size += 1
    elif site.time >= max(habits.truce_until, society.habits[nearest].truce_until):
        _face_rival(world, society, row, nearest, branch(key, 2))


@compiled
def _face_rival(world: World, society: Society, row: int, rival_row: int, key: int) -> None:
    """The hungrier and thirstier the two leaders are, the likelier they are to fight."""
    animal, rival = world.animals[row], world.animals[rival_row]
    packs = society.rules[animal.species].packs
    society.habits[row].truce_until = world.site.time + TRUCE_TIME
    society.habits[rival_row].truce_until = world.site.time + TRUCE_TIME
    plenty = energy_share(animal) + hydration_share(animal)
    plenty += energy_share(rival) + hydration_share(rival)
    if uniform(key, 0) < packs.feud_chance * (1 - plenty / 4):
        _fight(world, society, row, rival_row, packs.wound, uniform(key, 1))


@compiled
def _fight(
    world: World, society: Society, row: int, rival_row: int, wound: float, luck: float
) -> None:
    own = strength(world.animals[row], society.habits[row])
    if not wins(own, strength(world.animals[rival_row], society.habits[rival_row]), luck):
        row, rival_row = rival_row, row
    winner, loser = world.animals[row], world.animals[rival_row]
    beat(world, row, rival_row, wound)
    if loser.state != State.DEAD:
        face(loser, loser.x - winner.x, loser.y - winner.y)
        loser.state = State.WANDERING  # and so keeps its heading, and leads its pack away
