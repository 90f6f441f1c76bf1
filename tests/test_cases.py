import numpy as np
import pytest
from scenes import SMALL_MEADOW, Scene, only

import ecogym
from ecogym.deciders.cases import CASES, Mind
from ecogym.deciders.layouts import NAVIGATING, PRIORITY
from ecogym.world.memories import Memories


def written(east, north):
    return np.array([east, north]) / (np.hypot(east, north) + 10)


class Animal:
    """Feeds `cases` observations by hand."""

    def __init__(self):
        self.policy = ecogym.load_policy("cases")
        self.memory = self.policy.blank_memory(1)

    def decide(self, **values):
        """Its choice, or if it travels, the way in metres."""
        seen = dict.fromkeys(NAVIGATING.observations, 0.0)
        seen |= {"energy": 1, "hydration": 1, "threat_distance": 1}
        for name, value in values.items():
            if isinstance(value, tuple):
                seen[f"{name}_east"], seen[f"{name}_north"] = written(*value)
            else:
                seen[name] = value
        (controls,) = self.policy.act([list(seen.values())], memory=self.memory)
        choice, goal = NAVIGATING.actions[controls[:6].argmax()], controls[6:]
        way = tuple(np.round(goal * 10 / (1 - np.hypot(*goal))).tolist())
        return way if choice == "travel" else choice


def test_the_most_pressing_need_leads():
    both = {"can_eat": 1, "can_drink": 1}
    assert Animal().decide(energy=0.4, hydration=0.6, **both) == "food"
    assert Animal().decide(energy=0.6, hydration=0.4, **both) == "water"
    assert Animal().decide(can_mate=1, **both) == "mate"


def test_a_place_is_retained_retrieved_and_reused():
    animal = Animal()
    assert animal.decide(hydration=0.4) == "wander"
    animal.decide(water=(10, 0))
    assert animal.decide(moved=(-20, 5), hydration=0.4) == (30, -5)


def test_a_place_where_it_drank_beats_one_that_it_only_saw():
    animal = Animal()
    animal.decide(drinking=1)
    animal.decide(moved=(50, 0), water=(5, 0))
    assert animal.decide(moved=(-20, 0), hydration=0.4) == (-30, 0)


def test_a_visit_in_vain_revises_the_case():
    animal = Animal()
    animal.decide(food=(10, 0))
    animal.decide(food=(-15, 0))
    assert animal.decide(energy=0.4) == (10, 0)
    assert animal.decide(moved=(10, 0), energy=0.4) == "wander"
    assert {animal.decide(energy=0.4) for _ in range(300)} == {(-25, 0)}


def test_a_nearer_find_replaces_the_remembered_goal():
    animal = Animal()
    animal.decide(drinking=1)
    assert animal.decide(moved=(60, 0), hydration=0.2) == (-60, 0)
    assert animal.decide(hydration=0.2, can_drink=1, water=(5, 5)) == "water"


def test_the_memory_is_bounded_and_drops_the_least_promising():
    animal = Animal()
    for _ in range(20):
        animal.decide(moved=(30, 0), drinking=1)
    places = animal.memory.view(Mind.dtype)["case_x"][0, 0, 1]
    assert sorted(np.round(places)) == [30 * step for step in range(21 - CASES, 21)]


def test_it_is_mild_beside_a_calm_predator_and_scared_for_a_while_by_a_chase():
    animal, calm = Animal(), {"can_flee": 1, "threat_distance": 0.6}
    assert animal.decide(**calm) == "wander"
    assert animal.decide(**calm, threat_approach=0.8) == "flee"
    assert [animal.decide(**calm) for _ in range(7)] == ["flee"] * 5 + ["wander"] * 2


@pytest.mark.parametrize(("decider", "returns"), [("cases", True), ("fsm", False)])
def test_an_animal_walks_back_to_a_pond_that_it_no_longer_perceives(decider, returns):
    rabbit = {"resting_thirst": 0, "moving_thirst": 0, "resting_cost": 0, "moving_cost": 0}
    scene = Scene(
        0, {"rabbit": decider}, terrain={"width": 200, "depth": 200}, species={"rabbit": rabbit}
    )
    scene.shape((96, 100), (96, 100), ground="water")
    rabbit = scene.put("rabbit", 103, 98, facing=180, energy=100)
    assert len(only(scene.run(5), "drink")) == 1
    while np.hypot(scene[rabbit].x - 98, scene[rabbit].y - 98) < 60:
        scene.sim.step()
    scene.set(rabbit, hydration=20)
    assert len(only(scene.run(45), "drink")) == returns


class Counter(ecogym.Policy):
    memory_size = 1

    def decide_with_memory(self, observations, masks, noise, memory):
        self.counts = memory[:, 0].tolist()
        memory += 1
        return np.zeros(len(observations), int)


def test_memory_follows_a_life_and_begins_blank():
    counter = Counter("counter", PRIORITY)
    sim = ecogym.Simulation(
        SMALL_MEADOW.changed(species={"wolf": {"count": 0}}), 0, {"rabbit": counter}
    )
    sim.remove(range(2, 36))
    sim.run(35)  # past a sorting of the rows
    sim.remove(0)
    sim.spawn("rabbit")
    sim.run(1)
    assert sorted(counter.counts) == [1, 71]


def test_memory_lasts_through_an_episode_of_an_evaluation():
    counter = Counter("counter", PRIORITY)
    report = ecogym.evaluate(counter, counter, "RabbitPriority-v0", 1)
    assert counter.counts == [2 * report.scores["counter"]["episode_length"].mean - 1]


def test_an_arena_refuses_a_policy_that_navigates():
    with pytest.raises(ecogym.EcogymError, match="navigating"):
        ecogym.evaluate("cases", on="RabbitSteering-v0")


def test_memories_follow_lives_through_any_order_of_rows():
    draw, memories = np.random.default_rng(0), Memories()
    known, lives = (1024 * draw.permutation(900)[:count] for count in (512, 700))
    memories.add(0, known, np.float32([known, -known]).T)
    expected = np.where(np.isin(lives, known), [lives, -lives], 0).T
    kept = memories.of(0, 2)
    slots = kept.slots_of(lives)
    assert np.array_equal(np.where(slots[:, None] >= 0, kept.values[slots], 0), expected)
