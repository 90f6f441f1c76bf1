"""Ranges for a scenario's numbers."""

import numpy as np
import pytest
from rules import Hook
from scenes import small

import ecogym
from ecogym import EcogymError, Scenario
from ecogym.tasks.ranges import Range, Ranges, setting_at
from ecogym.values import flattened

ID = "EcosystemPriority-v0"
GLADE = Scenario.load("glade")


def drawn(randomise, count=40, scenario=GLADE):
    ranges = Ranges(randomise, scenario)
    return [ranges.make(seed, lambda it: it) for seed in range(count)]


def test_dotted_nested_and_carelessly_typed_keys_are_alike():
    clean = {"species.wolf.genes.size.mean": (1.5, 2.5), "plants.grass.regrowth_time": (60, 120)}
    typed = {
        "Species": {"wolf.genes": {" size ": np.array([1.5, 2.5])}},
        "plants.Grass": {"regrowth_time": ["1min", "2 min"]},
    }
    assert drawn(clean) == drawn(typed)
    sizes = [it.species["wolf"].genes.size.mean for it in drawn(clean)]
    assert 1.5 <= min(sizes) < 1.7 < 2.3 < max(sizes) <= 2.5


def test_whole_numbers_reach_both_ends_and_a_dict_may_extend_wild():
    worlds = drawn({"extends": "wild", "species.wolf.count": (2, 4), "terrain.width": 100})
    assert {it.species["wolf"].count for it in worlds} == {2, 3, 4}
    assert {it.terrain.width for it in worlds} == {100}
    assert len({it.terrain.depth for it in worlds}) == 40


@pytest.mark.parametrize("preset", ["glade", "valley"])
def test_every_number_of_a_scenario_can_have_a_range(preset):
    scenario = small(preset)
    numbers = {
        key: (value, value)
        for key, value in flattened(scenario.model_dump(exclude={"format"})).items()
        if type(value) in (int, float)
    }
    assert len(numbers) > 150
    assert drawn(numbers, 1, scenario) == [scenario]


@pytest.mark.slow
@pytest.mark.parametrize("preset", Scenario.presets())
def test_wild_draws_legal_worlds_of_every_preset(preset):
    for scenario in drawn("wild", 5, small(preset)):
        assert scenario.changed() == scenario


def test_wild_is_at_least_as_varied_as_the_wild_arena():
    arena, ranges = ecogym.Arena.load("wild"), Ranges("wild", GLADE).by_keys
    for (low, high), key in (
        (arena.hills, "height_multiplier"),
        (arena.water_level, "water_level"),
        (arena.trees, "tree_density"),
    ):
        assert ranges["terrain", key].low <= low < high <= ranges["terrain", key].high
    for (low, high), keys in (
        (arena.size, ("terrain", "width")),
        (arena.food, ("plants", "mushroom", "count")),
        (arena.prey, ("species", "rabbit", "count")),
        (arena.predators, ("species", "wolf", "count")),
        (arena.traits, ("species", "rabbit", "genes", "size", "mean")),
    ):
        assert ranges[keys].low / ranges[keys].high <= low / high + 1e-9


def test_each_world_lives_by_the_rules_that_it_drew_and_a_mechanism_sees_them():
    costs, seen = {"species.rabbit.resting_cost": (0.1, 2), "duration": (5, 10)}, {}
    rule = Hook(after_tick=lambda it: seen.update({k: it.scenario_of(k) for k in range(8)}))
    worlds = ecogym.make_worlds(ID, 8, seats={"rabbit": 60}, randomise=costs, mechanisms=[rule])
    before = worlds.reset(seed=0)["rabbit"].observations[..., 0]
    scenarios = [worlds.scenario_of(it) for it in range(8)]
    steps = [worlds.step({"rabbit": np.zeros((8, 60), int)})["rabbit"]]
    assert list(seen.values()) == scenarios
    burnt = (before - steps[0].observations[..., 0]).mean(axis=1)
    assert np.corrcoef(burnt, [it.species["rabbit"].resting_cost for it in scenarios])[0, 1] > 0.99
    steps += [worlds.step({"rabbit": np.zeros((8, 60), int)})["rabbit"] for _ in range(19)]
    ends = np.array([it.truncated.any(axis=1) for it in steps]).argmax(axis=0) + 1
    assert ends.tolist() == [it.ticks_in(it.duration) for it in scenarios]


@pytest.mark.parametrize(
    ("randomise", "message"),
    [
        ("tame", "Unknown preset 'tame'"),
        (True, 'Give "wild", or a dict'),
        ({"terrain.widht": (1, 2)}, "under terrain 'widht'. Did you mean 'width'"),
        ({"species.fox.count": (1, 2)}, "under species 'fox'"),
        ({"terrain": (1, 2)}, "terrain is a table"),
        ({"description": (1, 2)}, "description is no number"),
        ({"terrain.width.x": (1, 2)}, "terrain.width must be a number"),
        ({"species.wolf.packs.spread": (1, 2)}, "species.wolf.packs is off"),
        ({"terrain.width": (200, 100)}, r"terrain.width must be a number, or a range"),
        ({"terrain.width": (1, float("nan"))}, r"terrain.width must be a number, or a range"),
        ({"terrain.width": ("100m", "200m")}, "terrain.width: must be a number"),
        ({"species.wolf.count": (1, 2.5)}, "species.wolf.count must be a whole number"),
        ({"terrain.width": 99, "terrain": {"width": 98}}, "terrain.width is given twice"),
        ({"species.wolf.pace": (0.5, 2)}, "species.wolf.pace = 2 gives an illegal world"),
        (
            {"extends": "wild", "species.wolf.genes.acceleration": (5, 9)},
            "randomise: species.wolf.genes.acceleration.mean = 9 gives .* at most its high, 7.5",
        ),
        (
            {"extends": "wild", "terrain.cell_size": (2, 8)},
            "randomise: terrain.cell_size = 8 and terrain.tree_density = 100 gives",
        ),
        ({"terrain.water_level": (0.2, 1)}, "terrain.water_level = 1 gives .* no land"),
        ({"terrain": {"lake_radius": (70, 80), "width": 30, "depth": 30}}, "lake_radius = 80"),
        ({"terrain.max_slope": (1e-6, 1)}, "terrain.max_slope = 1e-06 gives .* no land"),
        (ecogym.Curriculum(None, {"species.wolf.pace": (0.5, 9)}).randomise, "pace = 9 gives"),
        (ecogym.Curriculum(None, {"species.wolf.count": 0}).randomise, "No wolf"),
        ({"species.wolf.count": 0}, "No wolf is in this world"),
    ],
)
def test_a_bad_range_is_refused_by_name_and_the_old_ones_stay(randomise, message):
    with pytest.raises(EcogymError, match=message):
        ecogym.make_worlds(ID, seats={"wolf": 2}, randomise=randomise)
    worlds = ecogym.make_worlds(ID, randomise={"terrain.width": 77})
    with pytest.raises(EcogymError, match=message):
        worlds.set_randomise(randomise)
    worlds.reset()
    assert worlds.scenario_of(0).terrain.width == 77


def test_a_world_without_any_agent_is_drawn_again():
    few = {"species.wolf.count": (0, 1)}
    assert ecogym.make_worlds(ID, 20, seats={"wolf": 1}, randomise=few).reset(0)["wolf"].alive.all()
    herd = ecogym.Herd("glade", "wolf", randomise=few)
    assert [len(herd.reset(seed).ids) for seed in range(10)] == [1] * 10


def test_pettingzoo_without_seats_draws_as_make_worlds_does():
    env = ecogym.make_parallel(ID, scenario="glade", randomise="wild")
    worlds = ecogym.make_worlds(ID, randomise="wild")
    for seed in (7, None):
        env.reset(seed), worlds.reset(seed)
        assert env.simulation.scenario == worlds.scenario_of(0) != GLADE
        assert np.array_equal(env.state(), worlds.state()[0])


def test_a_curriculum_widens_the_ranges_from_the_scenarios_own_values():
    curriculum = ecogym.Curriculum(None, {"species.wolf.count": (2, 26)}, stages=2, episodes=1)
    found = []
    for _ in range(3):
        found += Ranges(curriculum.randomise, GLADE).by_keys.values()
        curriculum.record([True])
    assert found == [Range(6, 6, True), Range(4, 16, True), Range(2, 26, True)]
    with pytest.raises(EcogymError, match="not for arenas"):
        _ = curriculum.arena
    usual = ecogym.Curriculum("classic", "wild")
    assert all(
        it.low == it.high == setting_at(GLADE, keys)
        for keys, it in Ranges(usual.randomise, GLADE).by_keys.items()
    )
    usual.stage = usual.pace.stages
    last, wild = (Ranges(it, GLADE).by_keys for it in (usual.randomise, "wild"))
    assert np.array(list(last.values())) == pytest.approx(np.array(list(wild.values())))


def test_a_first_stage_keeps_the_given_duration_and_leaves_off_what_is_off():
    end = {"duration": (10, 20), "plants.grass.regrowth_time": (1, 2)}
    worlds = ecogym.make_worlds(ID, duration=30, randomise=ecogym.Curriculum(None, end).randomise)
    worlds.reset()
    assert worlds.scenario_of(0) == GLADE.changed(duration=30)


def test_a_lake_is_judged_against_the_land_that_is_drawn_with_it():
    large = {"terrain": {"lake_radius": (180, 220), "width": (500, 600), "depth": (500, 600)}}
    assert ecogym.make_worlds(ID, randomise=large).reset(0)["rabbit"].alive.all()


def test_the_default_seats_follow_the_ranges_and_leave_out_species_with_deciders():
    wolves = {"scenario": "meadow-no-wolves", "randomise": {"species.wolf.count": (20, 41)}}
    assert ecogym.make_worlds(ID, **wolves).seats == {"rabbit": 600, "wolf": 31}
    assert ecogym.make_worlds(ID, deciders={"wolf": "fsm"}).seats == {"rabbit": 60}


def test_a_mechanism_reads_the_settings_that_hold_now_unless_the_worlds_differ_in_them():
    def read(world):
        scenario = world.scenario
        seen.append((scenario.plants["mushroom"].nutrition, scenario.ticks_in(1)))

    seen, famine = [], {"at": 1, "plants": {"mushroom": {"nutrition": 1}}}
    options = {"scenario": GLADE.changed(changes=[famine]), "seats": {"rabbit": 1}}
    options["mechanisms"] = [Hook(after_tick=read)]
    worlds = ecogym.make_worlds(ID, 2, randomise={"plants.mushroom.count": (1, 99)}, **options)
    worlds.reset(seed=0)
    for _ in range(4):
        worlds.step({"rabbit": [[0], [0]]})
    assert seen == [(45, 2), (45, 2), (1, 2), (1, 2)]
    worlds.set_randomise({"plants.mushroom.nutrition": (1, 99)})
    worlds.reset(seed=0)
    with pytest.raises(ecogym.MechanismError, match=r"\['mushroom'\].nutrition differs between"):
        worlds.step({"rabbit": [[0], [0]]})
