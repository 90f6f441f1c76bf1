"""Where an animal's memory comes from: its last decision, its parents, or nowhere.

A father may die before his young are born. So a policy that inherits also keeps a copy of his
memory from the mating on, under the complement of the mother's life.
"""

import numpy as np

from ecogym.deciders.policy import Memory, Noise, Policy
from ecogym.jit.decorators import kernel
from ecogym.jit.intrinsics import look_ahead
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import NOBODY, State
from ecogym.world.memories import Lives, Remembered
from ecogym.world.records import Table
from ecogym.world.store import Store

_VALUES_AT_ONCE = 2**22  # of new memories, whose noise would otherwise fill the machine's


def recall(worlds: Store, rows: Table, decider: int, policy: Policy) -> Memory:
    """A copy of the memory with which each animal in `rows` will next decide."""
    _, slots, values = remembered(worlds, rows, decider, policy)
    return values[slots]


def remembered(
    worlds: Store, rows: Table, decider: int, policy: Policy, *, with_sires: bool = False
) -> Remembered:
    """The lives in `rows`, and then any sires. What the world keeps is not changed."""
    old = worlds.memories.of(decider, policy.memory_size)
    count, lives = len(rows), _lives(worlds, rows, worlds.animals["id"])
    if with_sires:
        rows = np.concatenate([rows, carriers := _carriers(worlds, decider)])
        lives = np.concatenate([lives, ~_lives(worlds, carriers, worlds.animals["id"])])
    slots = old.slots_of(lives)
    if not (ticks := worlds.tables.sites["tick"]).all():  # a new episode uses the same ids again
        slots[ticks[rows // worlds.capacity.animals] == 0] = NOBODY
    if not len(new := np.flatnonzero(slots == NOBODY)):
        return Remembered(lives, slots, old.values)
    policy._require_room(len(lives))
    values, slots[new] = old.spare(len(new))
    if not policy._inherits:
        values[slots[new]] = 0
        return Remembered(lives, slots, values)

    newcomers, conceived = new[new < count], new[new >= count]
    own = rows[newcomers]
    mothers = _lives(worlds, own, worlds.animals["mother"])
    sires = _lives(worlds, rows[conceived], worlds.animals["sire"]["id"])
    found = old.slots_of(np.concatenate([mothers, ~mothers, sires]))
    parents, sires = found[: 2 * len(own)].reshape(2, -1), found[2 * len(own) :]
    born_at, now = worlds.animals["born_at"][own], worlds.tables.sites["time"]
    is_newborn = (born_at == now[own // worlds.capacity.animals]) & (mothers >= 0)
    parents[:, ~is_newborn] = NOBODY
    for first in range(0, len(own), step := max(_VALUES_AT_ONCE // policy.memory_size, 1)):
        some = slice(first, first + step)
        values[slots[newcomers[some]]] = _begun(worlds, own[some], policy, values, parents[:, some])
    values[slots[conceived]] = values[sires]
    if len(unknown := conceived[sires == NOBODY]):
        lives, slots = np.delete(lives, unknown), np.delete(slots, unknown)
    return Remembered(lives, slots, values)


def _lives(worlds: Store, rows: Table, ids: Table) -> Lives:
    """Ids that differ between worlds too. NOBODY gives a negative one."""
    lives: Lives = ids[rows] * worlds.count + rows // worlds.capacity.animals
    return lives


def _begun(worlds: Store, rows: Table, policy: Policy, values: Memory, parents: Table) -> Memory:
    """`parents` are slots. One that this policy does not know is stood in for by the other."""
    mothers, fathers = np.where(parents == NOBODY, parents[::-1], parents)
    noise = draw_noise(worlds, rows, policy.memory_size, Purpose.HEREDITY)
    if (heirs := mothers != NOBODY).all():
        return policy._checked_inheritance(values[mothers], values[fathers], noise)
    memory = policy._founders(worlds.animals["id"][rows], noise)
    if heirs.any():
        memory[heirs] = _begun(worlds, rows[heirs], policy, values, parents[:, heirs])
    return memory


def _carriers(worlds: Store, decider: int) -> Table:
    """The rows of those that are pregnant by one of the decider's animals."""
    sites = worlds.tables.sites
    rows = np.empty(sites["animal_count"].sum(), np.int64)
    return rows[: _list_carriers(sites, worlds.tables.animals, decider, rows)]


@kernel
def _list_carriers(sites: Table, animals: Table, decider: int, rows: Table) -> int:
    count = 0
    for number in range(len(sites)):
        for row in range(sites[number].animal_count):
            look_ahead(animals[number], row)
            animal = animals[number, row]
            if animal.pregnant and animal.state != State.DEAD and animal.sire.decider == decider:
                rows[count] = number * animals.shape[1] + row
                count += 1
    return count


def draw_noise(worlds: Store, rows: Table, columns: int, purpose: Purpose) -> Noise:
    """Uniform numbers that follow from the world's seed, the tick and each animal's id."""
    noise = np.empty((len(rows), columns))
    _draw_noise(worlds.tables.sites, worlds.tables.animals, rows, purpose.value, noise)
    return noise


@kernel
def _draw_noise(sites: Table, animals: Table, rows: Table, purpose: int, noise: Table) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        site, subject = sites[number], animals[number, row].id
        key = key_for(site, subject, Purpose.DECIDING)
        if purpose == Purpose.HEREDITY.value:
            key = key_for(site, subject, Purpose.HEREDITY)
        for column in range(noise.shape[1]):
            noise[slot, column] = uniform(key, column)
