"""What `Policy.inherit` is given, for any policy with memory."""

import numpy as np
import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym.deciders.heredity import recall
from ecogym.tasks.ecosystems import Ecosystems

FSM = ecogym.load_policy("fsm")
MARK, AGE, MOTHERS, FATHERS, FATHERS_AGE = range(5)


class Heirs(ecogym.Policy):
    """Each animal draws a mark, counts its decisions, and is told of its parents'."""

    memory_size, stochastic = 5, True

    def __init__(self):
        super().__init__("heirs", FSM.layout)

    def decide_with_memory(self, observations, masks, noise, memory):
        memory[:, MARK] = np.where(memory[:, MARK] == 0, 1 + noise[:, 0], memory[:, MARK])
        memory[:, AGE] += 1
        return FSM.act(observations)

    def inherit(self, mother_memory, father_memory, noise):
        young = np.zeros_like(noise)
        young[:, MOTHERS], young[:, FATHERS] = mother_memory[:, MARK], father_memory[:, MARK]
        young[:, FATHERS_AGE] = father_memory[:, AGE]
        return young


def memories(worlds, policy, decider=0):
    rows = worlds.living_in(worlds.everyone)
    rows = rows[worlds.animals["decider"][rows] == decider]
    return rows, recall(worlds, rows, decider, policy)


def followed(sim, policy, seconds):
    """Each animal's last memory, and each birth's event."""
    worlds, last, births = sim.engine.worlds, {}, []

    def note(sim):
        rows, memory = memories(worlds, policy)
        last.update(zip(worlds.animals["id"][rows].tolist(), memory, strict=True))
        events = sim.events()
        born = events["event"] == "birth"
        births.extend(
            zip(*(events[it][born] for it in ("subject", "other", "second")), strict=True)
        )

    sim.run(seconds, observer=note)
    return last, births


def test_the_young_get_the_memories_of_their_own_parents():
    sim = ecogym.Simulation(SMALL_MEADOW, deciders={"rabbit": (heirs := Heirs())})
    last, births = followed(sim, heirs, 400)
    births = [it for it in births if it[0] in last]
    assert len(births) > 40
    for child, mother, father in births:
        assert (last[child][MOTHERS], last[child][FATHERS]) == (
            last[mother][MARK],
            last[father][MARK],
        )
    assert not last[0][MOTHERS:].any()


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_a_dead_father_passes_on_his_memory_of_the_mating(is_reloaded, tmp_path):
    sim = ecogym.Simulation(
        SMALL_MEADOW.changed(species={"wolf": {"count": 0}}), 0, {"rabbit": Heirs()}
    )
    while not (animals := sim.animals())["pregnant"].any():
        sim.step()
    mother, decisions = animals["id"][animals["pregnant"]][0], sim.time / sim.scenario.tick
    sim.remove(animals["id"][animals["id"] != mother])
    sim.run(5)
    if is_reloaded:
        sim.save(tmp_path / "world.safetensors")
        sim = ecogym.Simulation.load(tmp_path / "world.safetensors", {"heirs": Heirs()})
    last, births = followed(sim, Heirs(), 30)
    assert len(births) == 2
    for child, *_ in births:
        assert last[child][FATHERS_AGE] == decisions
        assert 0 < last[child][FATHERS] != last[mother][MARK] == last[child][MOTHERS]


def test_a_parent_with_another_decider_is_stood_in_for():
    heirs = Heirs()
    sim = ecogym.Simulation(SMALL_MEADOW, deciders={"rabbit": {heirs: 0.5, "fsm": 0.5}})
    last, births = followed(sim, heirs, 400)
    mixed = [it for it in births if it[0] in last and (it[1] in last) != (it[2] in last)]
    assert {it[1] in last for it in mixed} == {False, True}
    for child, mother, father in mixed:
        mark = last[mother if mother in last else father][MARK]
        assert last[child][MOTHERS] == last[child][FATHERS] == mark


def test_animals_that_are_handed_over_or_spawned_begin_with_zeros():
    sim = ecogym.Simulation(SMALL_MEADOW, deciders={"rabbit": Heirs()})
    sim.run(200)
    sim.set_decider("rabbit", other := Heirs())
    sim.spawn("rabbit", 3)
    rows, memory = memories(sim.engine.worlds, other, len(sim.engine.roster.names) - 1)
    assert len(rows) == sim.populations()["rabbit"]
    assert not memory.any()


def test_each_of_many_worlds_inherits_as_a_simulation_does():
    heirs, scenario = Heirs(), SMALL_MEADOW.changed(species={"wolf": {"count": 2}})
    batch = Ecosystems(3, scenario, deciders={"rabbit": heirs})
    for number in range(3):
        batch.begin(number, number)
    for _ in range(300):
        batch.make_room()
        batch.decide(np.empty((0, 0), bool))
        batch.advance(batch.worlds.everyone)
        batch.tidy(batch.worlds.everyone)
    (sim := ecogym.Simulation(scenario, 2, {"rabbit": heirs})).run(150)
    rows, memory = memories(batch.worlds, heirs)
    alone = memories(sim.engine.worlds, heirs)[1]
    assert alone[:, FATHERS].any()
    assert np.array_equal(memory[rows // batch.worlds.capacity.animals == 2], alone)


@pytest.mark.parametrize(
    ("inherit", "words"),
    [
        (lambda mother, father, noise: mother[:, :2], "must return the shape"),
        (lambda mother, father, noise: mother * np.nan, "must be finite"),
        (lambda mother, father, noise: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_failed_inheritance_names_the_policy_and_loses_nothing(inherit, words):
    heirs = Heirs()
    heirs.inherit = inherit
    sim, whole = (
        ecogym.Simulation(SMALL_MEADOW, deciders={"rabbit": it}) for it in (heirs, Heirs())
    )
    with pytest.raises(ecogym.PolicyError, match=f"'heirs' failed.*{words}"):
        sim.run(300)
    del heirs.inherit
    sim.run(20)
    whole.run(sim.time)
    assert sim.digest() == whole.digest()
