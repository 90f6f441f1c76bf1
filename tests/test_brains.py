import copy
import json
import pickle

import numpy as np
import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym import Brains, EcogymError, Simulation
from ecogym.deciders.decisions import consult
from ecogym.recording import Recorder, Recording
from ecogym.sensors import Rays

CLASSIC, TRAINED = "steering-classic", "rabbit-steering"
WEIGHTS = slice(3, None)  # of a memory without a recurrent layer
# Any brain breeds here, as a mate is always within reach.
FERTILE = SMALL_MEADOW.changed(
    species={
        it: {"reach": 30, "genes": {"max_urge": 20}, "gestation": 5} for it in ("rabbit", "wolf")
    }
)


def young_of(brains, count=400):
    mothers, fathers = np.split(brains.blank_memory(2 * count), 2)
    noise = np.random.default_rng(1).random(mothers.shape)
    return mothers, fathers, brains.inherit(mothers, fathers, noise)


def bred(brains, seconds=40, **options):
    sim = Simulation(FERTILE, deciders={"rabbit": brains}, **options)
    sim.run(seconds)
    assert sim.statistics()["species"]["rabbit"]["births"] > 10
    return sim


def test_founders_are_random_and_differ_between_worlds():
    sims = [
        Simulation(SMALL_MEADOW, seed, {"rabbit": Brains(CLASSIC, spread=0.3)}) for seed in (0, 1)
    ]
    weights = np.array([[sim.policy_of(id).parameters for id in range(30)] for sim in sims])
    assert weights.shape == (2, 30, 15 * 8 + 9 * 2)
    assert len(np.unique(weights)) > 0.99 * weights.size
    assert weights.std() == pytest.approx(0.3, rel=0.03)
    assert abs(weights.mean()) < 0.01


def test_a_newborn_is_one_parent_with_mutations():
    mothers, fathers, young = young_of(Brains(CLASSIC, mutation=0.02))
    is_hers = young[:, 2] == mothers[:, 2]
    changes = (young - np.where(is_hers[:, None], mothers, fathers))[:, WEIGHTS]
    assert 0.42 < is_hers.mean() < 0.58
    assert changes.std() == pytest.approx(0.02, rel=0.02)
    assert abs(changes.mean()) < 3e-4


def test_crossover_takes_whole_neurons_from_both():
    mothers, fathers, young = young_of(Brains(CLASSIC, mutation=0, crossover=True))
    hers, his = ((young == it)[:, WEIGHTS][:, :120].reshape(-1, 8, 15) for it in (mothers, fathers))
    assert (hers.all(axis=2) ^ his.all(axis=2)).all()
    assert hers.all(axis=2).sum(axis=1).var() == pytest.approx(8 / 4, rel=0.2)


def test_the_size_of_mutations_can_evolve():
    *_, young = young_of(Brains(CLASSIC, spread=0, meta_mutation=0.3))
    assert np.log(young[:, 0] / 0.05).std() == pytest.approx(0.3, rel=0.1)
    assert np.corrcoef(young[:, 0], young[:, WEIGHTS].std(axis=1))[0, 1] > 0.95
    assert len(set(bred(Brains(meta_mutation=0.3)).animals()["brain_mutation"])) > 10


def test_the_control_inherits_nothing():
    mothers, fathers, young = young_of(Brains(CLASSIC, inherit=False))
    for parents in (mothers, fathers):
        assert abs(np.corrcoef(parents[:, WEIGHTS].ravel(), young[:, WEIGHTS].ravel())[0, 1]) < 0.02
    assert young[:, WEIGHTS].std() == pytest.approx(0.5, rel=0.02)


def test_a_lineage_names_the_founder_whose_brain_it_has():
    sim = Simulation(FERTILE, deciders={"rabbit": Brains(mutation=0)})
    founders = [sim.policy_of(id).parameters for id in range(sim.populations()["rabbit"])]
    sim.run(60)
    animals = sim.animals()
    own = animals["species"] == "rabbit"
    assert animals["generation"][own].max() > 1
    assert (animals["lineage"][~own] == -1).all()
    for id, lineage in zip(animals["id"][own], animals["lineage"][own], strict=True):
        assert np.array_equal(sim.policy_of(id).parameters, founders[lineage])
    assert "lineage" not in Simulation(SMALL_MEADOW).animals()


def test_weights_and_actions_stay_finite():
    brains = Brains(CLASSIC, mutation=10, meta_mutation=1)
    memory, noise = brains.blank_memory(2), np.ones((2, brains.memory_size)) * [[0], [1 - 2**-53]]
    memory[:, WEIGHTS] = 3e38
    for _ in range(50):
        assert np.isfinite(brains.act(np.full((2, 14), [1, -1] * 7), memory=memory)).all()
        memory = brains.inherit(memory, memory, noise)
    assert np.abs(memory).max() <= 1e6
    assert memory[:, 0].tolist() == pytest.approx([1e-6, 10])


@pytest.mark.parametrize(
    "options",
    [
        {"layout": CLASSIC},
        {"layout": "priority-rich", "hidden": []},
        {"layout": "priority-savanna", "hidden": [5, 3], "recurrent": 3},
        {"layout": ecogym.Layout.of("steering", ["classic", Rays(4)]), "recurrent": 2},
        {"start": TRAINED},
        {"start": "rabbit-rich", "recurrent": 4},
        {"start": "forage-learned"},
    ],
    ids=str,
)
def test_an_animals_policy_acts_as_it_does_and_can_be_saved(options, tmp_path):
    brains = Brains(**options)
    sim = Simulation(FERTILE.changed(calls=True), deciders={"rabbit": brains})
    sim.run(40)
    worlds, id = sim.engine.worlds, sim.spawn("rabbit")[0]
    sim.policy_of(id).save(tmp_path / "own.safetensors")
    policy = ecogym.load_policy(tmp_path / "own.safetensors")
    assert policy.card["species"] == "rabbit"
    assert policy.card["lineage"] == id
    memory = policy.blank_memory(1)
    for _ in range(5):
        rows = sim.engine.living()[worlds.animals["id"][sim.engine.living()] == id]
        assert np.array_equal(consult(worlds, rows, policy, memory), consult(worlds, rows, brains))
        sim.step()
    assert memory.shape == (1, options.get("recurrent", 0))
    assert memory.all() or "start" in options


@pytest.mark.parametrize("recurrent", [0, 3])
def test_without_mutation_a_start_lives_as_the_policy_itself(recurrent):
    brains = Brains(start=TRAINED, mutation=0, recurrent=recurrent)
    sims = [Simulation(SMALL_MEADOW, deciders={"rabbit": it}) for it in (TRAINED, brains)]
    for sim in sims:
        sim.run(100 if not recurrent else 2)  # zeros change the order of a sum, and so its rounding
    assert np.allclose(*(sim.animals()["x"] for sim in sims), rtol=0, atol=1e-4 * recurrent)


def test_founders_draw_among_several_starts():
    source = Simulation(SMALL_MEADOW, deciders={"rabbit": Brains(recurrent=2)})
    starts = [source.policy_of(id) for id in range(3)]
    sim = Simulation(SMALL_MEADOW, deciders={"rabbit": Brains(start=starts)})
    found = {sim.policy_of(id).parameters.tobytes() for id in range(30)}
    assert found == {it.parameters.tobytes() for it in starts}


def test_a_brain_costs_upkeep_by_its_size():
    sims = [Simulation(SMALL_MEADOW, 0, {"rabbit": Brains(CLASSIC, upkeep=it)}) for it in (0, 0.01)]
    for sim in sims:
        sim.step()
    free, paying = (sim.animals() for sim in sims)
    paid = np.where(free["species"] == "rabbit", 138 * 0.01 * 0.5, 0)
    assert np.allclose(
        (free["energy"] - paying["energy"])[free["state"] != "eating"],
        paid[free["state"] != "eating"],
    )


def test_a_world_is_saved_copied_and_looked_at_without_changing_its_course(tmp_path):
    deciders = {"rabbit": Brains(recurrent=2, crossover=True, meta_mutation=0.1, upkeep=1e-5)}
    sim = Simulation(FERTILE, 3, deciders | {"wolf": Brains("priority-classic", [4])})
    sim.run(25)
    while "birth" not in sim.events()["event"]:  # so that some have yet to inherit
        sim.step()
    sim.save(tmp_path / "world.safetensors")
    others = [Simulation.load(tmp_path / "world.safetensors"), copy.deepcopy(sim)]
    others.append(pickle.loads(pickle.dumps(sim)))
    sim.run(30, observer=lambda sim: sim.policy_of(sim.animals()["id"][-1]))
    for other in others:
        other.run(30)
        assert other.digest() == sim.digest()
    assert all(it["births"] for it in sim.statistics()["species"].values())


def test_threads_change_nothing():
    crowded = FERTILE.changed(species={"rabbit": {"count": 4500, "reach": 2}})
    sims = [Simulation(crowded, 0, {"rabbit": Brains(recurrent=2)}, threads=it) for it in (1, 2)]
    for sim in sims:
        sim.run(10)
    assert sims[0].digest() == sims[1].digest()
    assert sims[0].animals()["generation"].any()


def test_a_recording_is_forked_and_resumed_exactly(tmp_path):
    with Recorder(Simulation(FERTILE, 0, {"rabbit": "brains"}), tmp_path / "run", every=20) as sim:
        sim.run(40)
    with Recorder.fork(tmp_path / "run", tmp_path / "fork", at=20) as fork:
        fork.run(30)
    with Recorder.resume(tmp_path / "run") as resumed:
        resumed.run(10)
    sim.run(10)
    assert fork.digest() == resumed.digest() == sim.digest()
    assert "lineage" in Recording(tmp_path / "run").snapshot(0).animals()


def test_brains_stay_with_their_animals_under_other_settings():
    sim, whole = (bred(Brains(CLASSIC, 8)) for _ in range(2))
    sim.set_decider("rabbit", Brains(CLASSIC, name="again"))
    for it in (sim, whole):
        it.run(20)
    assert np.array_equal(sim.animals()["x"], whole.animals()["x"])
    sim.set_decider("rabbit", Brains(CLASSIC, mutation=0.5))
    sim.run(20)
    animals = sim.animals()
    assert animals["brain_mutation"][animals["species"] == "rabbit"][-1] == 0.5
    assert animals["lineage"].max() < 36
    with pytest.warns(UserWarning, match="begin again as founders"):
        sim.set_decider("rabbit", "brains")


def test_a_save_takes_no_other_brains_for_its_own(tmp_path):
    class Clones(Brains):
        def inherit(self, mother_memory, father_memory, noise):
            return mother_memory

    (sim := bred(Clones(CLASSIC))).save(path := tmp_path / "world.safetensors")
    with pytest.raises(EcogymError, match="was Python code"):
        Simulation.load(path)
    with pytest.raises(EcogymError, match="141 values of memory for each animal, and now has 73"):
        Simulation.load(path, {"brains": Clones(CLASSIC, [4])})
    with pytest.raises(EcogymError, match="Clones is a class"):
        Simulation.load(path, {"brains": Clones})
    for it in (sim, loaded := Simulation.load(path, {"brains": Clones(CLASSIC)})):
        it.run(10)
    assert loaded.digest() == sim.digest()


def test_extinction_is_a_result(tmp_path):
    starving = SMALL_MEADOW.changed(species={"rabbit": {"resting_cost": 20}})
    (sim := Simulation(starving, deciders={"rabbit": "brains"})).run(20)
    sim.save(tmp_path / "world.safetensors")
    assert sim.populations()["rabbit"] == 0
    assert Simulation.load(tmp_path / "world.safetensors").digest() == sim.digest()
    with pytest.raises(EcogymError, match="No living animal has the id 0"):
        sim.policy_of(0)
    assert sim.policy_of(sim.animals()["id"][0]).name == "fsm"


def test_brains_are_opponents_and_can_be_evaluated():
    worlds = ecogym.make_worlds(
        "EcosystemPriority-v0",
        2,
        seats={"wolf": 2},
        scenario=FERTILE,
        deciders={"rabbit": "brains"},
        duration=30,
    )
    worlds.reset(seed=0)
    assert (
        sum(
            worlds.step({"wolf": np.zeros((2, 2), int)})["wolf"].truncated.any() for _ in range(130)
        )
        == 2
    )
    report = ecogym.evaluate(Brains(CLASSIC), "fsm-steering", on="RabbitSteering-v0", seeds=20)
    assert report.scores["brains"]["success"].mean < report.scores["fsm-steering"]["success"].mean


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"layout": "classic"}, "an action and an observation"),
        ({"layout": "steering-clasic"}, "Did you mean 'classic'"),
        ({"hidden": [0]}, "hidden.*at least 1"),
        ({"hidden": "wide"}, "hidden"),
        ({"hidden": [10**9, 10**9]}, "at most 100,000"),
        ({"recurrent": 1000}, "from 0 to 64"),
        ({"mutation": float("nan")}, "mutation: must be a number from 0 to 10"),
        ({"start": "fsm"}, "not a dense network"),
        ({"start": []}, "start is empty"),
        ({"start": "quadruped"}, "an animal needs"),
        ({"start": TRAINED, "layout": "priority-classic"}, "has the layout steering-classic"),
        ({"start": TRAINED, "hidden": [8]}, r"hidden layers \[32, 32\], not \[8\]"),
        ({"start": [TRAINED, "rabbit-rich"]}, "differ in more than their weights"),
    ],
    ids=str,
)
def test_bad_settings_are_refused(options, words):
    with pytest.raises(EcogymError, match=words):
        Brains(**options)


def test_too_many_large_brains_are_refused_before_any_is_made():
    large, sim = Brains(hidden=[280, 280]), Simulation(SMALL_MEADOW)
    crowded = Simulation(SMALL_MEADOW.changed(species={"rabbit": {"count": 7000}}))
    before = sim.digest(), crowded.digest()
    for attempt in (
        lambda: Simulation(crowded.scenario, deciders={"rabbit": large}),
        lambda: ecogym.make_worlds(
            "EcosystemPriority-v0",
            1000,
            seats={"wolf": 1},
            scenario=SMALL_MEADOW.changed(species={"rabbit": {"count": 7}}),
            deciders={"rabbit": large},
        ),
        lambda: Simulation(
            SMALL_MEADOW.changed(species={it: {"count": 3500} for it in ("rabbit", "wolf")}),
            deciders=dict.fromkeys(("rabbit", "wolf"), large),
        ),
        lambda: sim.spawn("rabbit", 7000, decider=large),
        lambda: crowded.set_decider("rabbit", large),
    ):
        with pytest.raises(EcogymError, match=r"7,000 brains of 90,.* GiB, and the limit is 2"):
            attempt()
    assert (sim.digest(), crowded.digest()) == before


def test_the_command_line_takes_a_name_or_a_file(ecogym_says, tmp_path):
    (folder := tmp_path / "settings").mkdir()
    Simulation(SMALL_MEADOW, deciders={"rabbit": Brains(CLASSIC)}).policy_of(0).save(
        folder / "a.safetensors"
    )
    (folder / "mine.toml").write_text('start = "a.safetensors"\nMutation = 0.25\n')
    line = (
        "run glade --duration 5 --decider rabbit=settings/mine.toml --decider wolf=brains --out run"
    )
    ecogym_says(line)
    assert json.loads(ecogym_says(f"{line.replace('5', '6')} --resume --json"))["time"] == 6
    animals = Recording("run").snapshot(-1).animals()
    found = set(zip(animals["decider"], animals["brain_mutation"].round(3), strict=True))
    assert found == {("mine", 0.25), ("brains", 0.05)}
    (folder / "mine.toml").write_text("mutaton = 0.25")
    assert "Did you mean 'mutation'" in ecogym_says(line, status=2)


def test_a_file_can_list_sensors(tmp_path):
    (path := tmp_path / "keen.toml").write_text(
        '[layout]\nobservation = ["classic", {type = "rays", count = 4}]'
    )
    assert ecogym.load_policy(path).layout == ecogym.Layout.of("steering", ["classic", Rays(4)])


@pytest.mark.slow
def test_rabbits_learn_to_live_only_if_they_inherit():
    nursery = ecogym.Scenario.load("genesis").changed(species={"wolf": {"count": 0}})
    sims = [Simulation(nursery, 0, {"rabbit": Brains(CLASSIC, inherit=it)}) for it in (True, False)]
    for sim in sims:
        sim.run("30min")
    assert sims[0].populations()["rabbit"] > 600 > 5 * sims[1].populations()["rabbit"]
