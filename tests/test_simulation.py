import copy
import json
import pickle
import subprocess
import sys
from collections import Counter, defaultdict

import numpy as np
import pytest
from scenes import SMALL_MEADOW, always, events_of

import ecogym
from ecogym import EcogymError, Simulation
from ecogym.deciders.scripted import StateMachine
from ecogym.world.codes import TRAIT_NAMES
from ecogym.world.tick import refresh

SMALL_WOOD = ecogym.Scenario.load("wildwood").scaled(area=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_the_energy_accounts_balance(seed):
    sim = Simulation(SMALL_WOOD, seed, {"rabbit": {"fsm": 1, "random": 1, "fsm-steering": 1}})
    sim.run(400)
    sim.spawn("wolf", 3)
    sim.remove(sim.animals()["id"][::7])
    sim.run(200)
    for counted in sim.statistics()["species"].values():
        energy = counted["energy"]
        assert energy["eaten"] > 0
        held = energy["burnt"] + energy["left_in_the_dead"] + energy["in_the_living"]
        assert energy["arrived"] + energy["eaten"] == pytest.approx(held, rel=1e-10)
    animals = sim.animals()
    assert ((animals["energy"] > 0) & (animals["energy"] <= animals["max_energy"] + 1e-9)).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_running_statistics_match_numpy(seed):
    sim = Simulation(SMALL_MEADOW, seed)
    traits, events = {}, []

    def watch(sim):
        events.extend(latest := events_of(sim))
        if any(event["event"] in ("birth", "arrival") for event in latest):
            animals = sim.animals()
            for row, animal in enumerate(animals["id"]):
                group = (animals["species"][row], animals["generation"][row])
                traits.setdefault(animal, (group, [animals[name][row] for name in TRAIT_NAMES]))

    watch(sim)
    sim.run(900, observer=watch)
    statistics = json.loads(json.dumps(sim.statistics(), allow_nan=False))
    groups = defaultdict(list)
    for group, values in traits.values():
        groups[group].append(values)
    assert len(groups) > 5
    for (species, generation), values in groups.items():
        found = statistics["species"][species]["generations"][generation]
        assert found["count"] == len(values)
        for name, column in zip(TRAIT_NAMES, np.array(values, np.float64).T, strict=True):
            variance = pytest.approx(column.var(ddof=1), abs=1e-9) if len(column) > 1 else None
            assert found["traits"][name] == {
                "mean": pytest.approx(column.mean()),
                "variance": variance,
            }
    rabbits = statistics["species"]["rabbit"]
    own = [event for event in events if event["species"] == "rabbit"]
    deaths = [event for event in own if event["event"] == "death"]
    assert Counter(rabbits["deaths"]) == Counter(event["cause"] for event in deaths)
    assert rabbits["births"] == sum(event["event"] == "birth" for event in own)
    ages = [event["age"] for event in deaths if event["generation"] == 1]
    assert rabbits["generations"][1]["at_death"]["age"]["mean"] == pytest.approx(np.mean(ages))
    assert statistics["history"]["time"] == list(range(0, 901, 60))
    assert (
        statistics["history"]["populations"]["rabbit"][-1]
        == (sim.animals()["species"] == "rabbit").sum()
    )


def saved_and_loaded(sim, folder):
    sim.save(folder / "é world.safetensors")
    return Simulation.load(folder / "é world.safetensors")


@pytest.mark.parametrize(
    "copier",
    [
        lambda sim, _: copy.deepcopy(sim),
        lambda sim, _: pickle.loads(pickle.dumps(sim)),
        saved_and_loaded,
    ],
    ids=["deepcopy", "pickle", "save"],
)
def test_a_copy_at_step_137_goes_on_identically(copier, tmp_path):
    mix = {"random": 1, "fsm": 1, "fsm-tuned": 1, "rabbit-rich": 1}
    sim = Simulation(SMALL_WOOD, 1, {"rabbit": mix})
    for _ in range(137):
        sim.step()
    twin, before = copier(sim, tmp_path), sim.digest()
    assert twin.digest() == before
    twin.run(500)
    assert sim.digest() == before
    sim.run(500)
    assert twin.digest() == sim.digest()
    assert twin.statistics() == sim.statistics()
    assert sim.statistics()["species"]["rabbit"]["births"] > 0


def test_a_decider_that_is_code_must_be_given_again_to_load(tmp_path):
    sim = Simulation(SMALL_MEADOW, deciders={"rabbit": always("food")})
    with pytest.raises(EcogymError, match="'always food' was Python code"):
        saved_and_loaded(sim, tmp_path)
    twin = Simulation.load(next(tmp_path.iterdir()), policies={"always food": always("food")})
    twin.run(20), sim.run(20)
    assert twin.digest() == sim.digest()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_digest_in_another_process():
    code = (
        "import ecogym; scenario = ecogym.Scenario.load('meadow').scaled(area=0.06);"
        "sim = ecogym.Simulation(scenario, 5, {'wolf': 'random'});"
        "sim.run(200); print(sim.digest())"
    )
    there = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    sims = [Simulation(SMALL_MEADOW, seed, {"wolf": "random"}) for seed in (5, 6)]
    for sim in sims:
        sim.run(200)
    assert sims[0].digest() == there.stdout.strip() != sims[1].digest()


def test_threads_do_not_change_the_result():
    scenario = ecogym.Scenario.load("meadow").scaled(area=10)
    sims = [Simulation(scenario, 0, {"wolf": "random"}, threads=count) for count in (1, 3)]
    assert sims[1].engine.worlds.parts_for(6500) == 3
    for sim in sims:
        sim.run(70)
    assert sims[0].digest() == sims[1].digest()
    assert sims[0].statistics()["species"]["rabbit"]["births"] > 0


def test_the_order_of_rows_changes_nothing():
    sim, shuffled = Simulation(SMALL_MEADOW), Simulation(SMALL_MEADOW)
    worlds, count = shuffled.engine.worlds, shuffled.engine.rows_used
    worlds.animals[:count] = worlds.animals[np.random.default_rng(0).permutation(count)]
    refresh(worlds, worlds.everyone)
    sim.run(300), shuffled.run(300)
    for name, column in sim.animals().items():
        assert column.tolist() == shuffled.animals()[name].tolist()


def test_storage_grows_and_no_id_returns():
    boom = {"litter": 6, "gestation": 1, "thrives_at": 0, "call_range": 10}
    boom |= dict.fromkeys(["resting_cost", "moving_cost", "sight_cost", "hearing_cost"], 0)
    genes = {"max_urge": {"mean": 8}, "age_limit": {"mean": 25}}
    sim = Simulation(SMALL_MEADOW.changed(species={"rabbit": boom | {"genes": genes}}))
    capacity, born = sim.engine.worlds.capacity.animals, []
    while len(born) < 20 * capacity:
        sim.step()
        born += [event["subject"] for event in events_of(sim) if event["event"] == "birth"]
        assert sim.time < 600
    assert len(set(born)) == len(born)
    assert sim.engine.worlds.capacity.animals > capacity
    assert len(born) % 6 == 0


def test_spawn_remove_and_set_decider():
    sim = Simulation(SMALL_MEADOW.changed(species={"wolf": {"count": 0}}))
    assert sim.populations()["wolf"] == 0
    wolves = sim.spawn("Wolf", count=200)
    sim.remove(wolves[:50])
    assert sim.populations()["wolf"] == 150
    with pytest.raises(EcogymError, match=f"No living animal has the id {wolves[0]}"):
        sim.remove([wolves[60], wolves[0]])
    sim.set_decider("wolf", {"random": 0.2, "fsm": 0.8})
    sim.spawn("wolf", 10)
    animals = sim.animals()
    assert Counter(animals["decider"][animals["species"] == "wolf"]) == {"random": 32, "fsm": 128}


def test_a_replaced_decider_does_not_come_back_with_the_unborn():
    sim = Simulation(SMALL_MEADOW)
    while not sim.animals()["pregnant"].sum() > 2:
        sim.step()
    sim.set_decider("rabbit", "fsm-tuned")
    sim.run(60)
    animals = sim.animals()
    assert set(animals["decider"][animals["species"] == "rabbit"]) == {"fsm-tuned"}


def test_each_decider_is_called_once_a_tick_on_all_its_animals():
    sizes = []

    def counting(observations):
        sizes.append(len(observations))
        return np.zeros(len(observations), int)

    sim = Simulation(SMALL_MEADOW, deciders={"rabbit": counting, "wolf": counting})
    sim.step()
    assert sizes == [39]


@pytest.mark.parametrize(
    "fault", [lambda batch: 1 / 0, lambda batch: batch[:, 0] * np.nan, lambda batch: [0]]
)
def test_a_failing_policy_is_named_and_the_run_can_go_on(fault):
    sim = Simulation(SMALL_MEADOW, deciders={"wolf": ecogym.as_policy(fault, name="shaky")})
    before = sim.digest()
    with pytest.raises(ecogym.PolicyError, match="'shaky'"):
        sim.step()
    assert sim.digest() == before
    sim.set_decider("wolf", "fsm")
    sim.run("1 min")
    assert sim.time == 60


def test_extinction_and_empty_worlds_are_results():
    sim = Simulation(SMALL_MEADOW)
    sim.remove(sim.animals()["id"])
    sim.run(100)
    assert (sim.populations()["rabbit"], len(sim.animals()["id"])) == (0, 0)
    barren = Simulation(ecogym.Scenario(terrain={"width": 20, "depth": 20}))
    barren.run(100)
    assert (barren.populations(), barren.statistics()["species"]) == ({}, {})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "medow"}, "Did you mean 'meadow'"),
        ({"seed": -1}, "seed must be a whole number from 0"),
        ({"deciders": {"rabit": "fsm"}}, "Did you mean 'rabbit'"),
        ({"deciders": {"rabbit": "fms"}}, "Did you mean 'fsm'"),
        ({"deciders": {"rabbit": {"fsm": -1}}}, "shares"),
        ({"deciders": "fsm"}, "must map species"),
        ({"deciders": {"rabbit": "missing.safetensors"}}, "no policy file at missing"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(EcogymError, match=message):
        Simulation(**arguments)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ecogym.Scenario.presets())
def test_every_preset_lives_through_its_first_minutes(preset):
    sim = Simulation(preset)
    sim.run("5min")
    for name, species in sim.scenario.species.items():
        is_crowd = preset.startswith("genesis") and name == "rabbit"  # which is meant to thin out
        assert sim.populations()[name] >= species.count / (8 if is_crowd else 2)


def test_a_name_always_means_the_named_policy_even_beside_a_namesake():
    sim = Simulation(SMALL_MEADOW, deciders={"rabbit": StateMachine(hungry_below=0.1)})
    animals = sim.animals()
    assert dict(zip(animals["species"], animals["decider"], strict=True)) == {
        "rabbit": "fsm",
        "wolf": "fsm#2",
    }
    assert [policy.hungry_below for policy in sim.engine.roster.policies] == [0.1, 0.75]


def test_a_save_opens_after_a_mass_death_and_without_a_function_that_was_replaced(tmp_path):
    sim = Simulation(SMALL_MEADOW, deciders={"rabbit": always("wander")})
    sim.set_decider("rabbit", "fsm")
    sim.run(31.5)
    sim.engine.worlds.animals["age"] = 1e6
    sim.step()  # the 64th, which drops the rows of the dead
    assert (sim.engine.rows_used, len(sim.events()["event"]) > 30) == (0, True)
    assert saved_and_loaded(sim, tmp_path).digest() == sim.digest()


def test_a_save_opens_when_every_mother_has_just_died(tmp_path):
    rabbit = {"count": 300, "litter": 20, "gestation": 1000, "genes": {"max_urge": {"mean": 1}}}
    sim = Simulation(SMALL_MEADOW.changed(species={"rabbit": rabbit, "wolf": {"count": 0}}))
    sim.run(31.5)
    assert sim.animals()["pregnant"].sum() > 50
    sim.engine.worlds.animals["age"] = 1e6
    sim.step()  # in which the rows are sorted
    sim.save(tmp_path / "save")
    assert Simulation.load(tmp_path / "save").populations()["rabbit"] == 0
