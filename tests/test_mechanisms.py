"""Users' mechanisms: what they can declare, read and write, and what happens when they fail."""

import copy
import json
import pickle

import numpy as np
import pytest
from rules import Frailty, Hook, Wear
from scenes import SMALL_MEADOW, Scene, small

import ecogym
from ecogym import EcogymError, MechanismError, Simulation
from ecogym.recording import Recorder, Recording


def run_hook(function, hook="after_tick", scenario=SMALL_MEADOW, **declared):
    sim = Simulation(scenario, mechanisms=[Hook(**{hook: function}, **declared)])
    sim.step()
    return sim


def test_a_mechanism_that_does_nothing_changes_nothing():
    for scenario in (SMALL_MEADOW, small("valley")):
        plain = Simulation(scenario)
        idle = Simulation(scenario, mechanisms=[Hook(after_tick=lambda it: it.animals["energy"])])
        plain.run(100), idle.run(100)
        assert plain.digest() == idle.digest()


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_columns_genes_and_causes_are_counted(preset):
    sim, deaths = Simulation(small(preset), mechanisms=[Frailty(limit=60)]), []
    sim.listen(lambda it: deaths.extend(it.events()["cause"].tolist()))
    sim.run(240)
    animals, counted = sim.animals(), json.loads(json.dumps(sim.statistics(), allow_nan=False))
    frail = sum(it["deaths"]["frailty"] for it in counted["species"].values())
    assert frail == deaths.count("frailty") > 0
    assert 0 < animals["wear"].max() <= 60
    is_rabbit, rabbits = animals["species"] == "rabbit", counted["species"]["rabbit"]
    assert is_rabbit.sum() == sim.populations()["rabbit"]
    means = counted["history"]["means"]["wear"]["rabbit"]
    assert means[0] == 0
    assert means[-1] == pytest.approx(animals["wear"][is_rabbit].mean())
    assert rabbits["generations"][0]["traits"]["repair"]["mean"] == pytest.approx(0.5, abs=0.03)
    assert 20 < rabbits["generations"][0]["at_death"]["wear"]["mean"] < 61


def test_columns_follow_their_animals_through_sorting_and_growth():
    def mark(world):
        table = world.arrived if len(world.arrived) else world.newborn
        assert not table["mark"].any()
        table["mark"] = table["id"] + 1

    sim = Simulation(
        SMALL_MEADOW, mechanisms=[Hook(on_arrival=mark, on_birth=mark, columns={"mark": int})]
    )
    sim.run(200), sim.spawn("rabbit", 500), sim.run(100)
    assert sim.animals()["generation"].max() > 0
    assert (sim.animals()["mark"] == sim.animals()["id"] + 1).all()


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_a_gene_comes_from_either_parent_or_mutates(preset, tmp_path):
    gene = {"mean": 0, "low": -1, "high": 1, "deviation": 0.2}
    sim = Simulation(small(preset).scaled(2), mechanisms=[Hook(genes={"tint": gene})])
    with Recorder(sim, tmp_path / "run"):
        sim.run(400)
    pedigree = Recording(tmp_path / "run").pedigree()
    tint, born = pedigree["tint"], (pedigree["mother"] >= 0) & (pedigree["species"] == "rabbit")
    hers, his = (tint[born] == tint[pedigree[it][born]] for it in ("mother", "father"))
    assert born.sum() > 100
    assert min(hers.mean(), his.mean()) > 0.2
    assert (hers | his).mean() == pytest.approx(
        1 - sim.scenario.species["rabbit"].mutation_chance, abs=0.12
    )
    assert tint[pedigree["mother"] < 0].std() == pytest.approx(0.4, abs=0.1)
    assert abs(tint).max() <= 1


def test_mothers_line_up_with_their_newborn():
    def hand_on(world):
        assert (world.newborn["mother"] == world.mothers["id"]).all()
        world.newborn["line"] = world.mothers["line"]

    def found(world):
        world.arrived["line"] = world.arrived["id"]

    sim = Simulation(
        SMALL_MEADOW, mechanisms=[Hook(on_arrival=found, on_birth=hand_on, columns={"line": int})]
    )
    sim.run(300)
    animals = sim.animals()
    first = animals["generation"] == 1
    assert first.any()
    assert (animals["line"][first] == animals["mother"][first]).all()


def test_writes_to_the_cores_columns_are_held_within_what_the_rules_can_take():
    def write(world):
        animals = world.animals
        animals["energy"], animals["hydration"], animals["size"] = 1e9, 5, 1e9
        animals["heading"] = np.pi / 2
        wet = np.argwhere(world.maps()["ground"] == "water")[0] * 2 + 1
        animals["y"], animals["x"] = wet

    sim = run_hook(write)
    animals = sim.animals()
    assert (animals["energy"] == animals["max_energy"]).all()
    assert (animals["hydration"] == 5).all()
    assert animals["size"][0] == sim.scenario.species["rabbit"].genes.size.bounds[1]
    assert animals["max_speed"][0] != Simulation(SMALL_MEADOW).animals()["max_speed"][0]
    assert animals["heading"] == pytest.approx(np.pi / 2)
    assert sim.maps()["ground"][int(animals["y"][0] / 2), int(animals["x"][0] / 2)] == "land"
    energy = sim.statistics()["species"]["rabbit"]["energy"]
    spent = energy["burnt"] + energy["left_in_the_dead"] + energy["in_the_living"]
    assert energy["arrived"] + energy["eaten"] == pytest.approx(spent)


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_a_speed_that_was_written_holds(preset):
    def slow(world):
        world.arrived["max_speed"] = 0.01

    sim = Simulation(small(preset), mechanisms=[Hook(on_arrival=slow)])
    sim.run(10)
    assert 0 < sim.animals()["distance_travelled"].max() < 0.2


def test_events_lead_to_their_animals():
    def count(world):
        meals = world.events[(world.events["event"] == "meal") & (world.events["subject_row"] >= 0)]
        assert (world.animals["id"][meals["subject_row"]] == meals["subject"]).all()
        world.animals["meals"][meals["subject_row"]] += 1

    sim, eaters = (
        Simulation(SMALL_MEADOW, mechanisms=[Hook(after_tick=count, columns={"meals": "i2"})]),
        [],
    )
    sim.listen(lambda it: eaters.extend(it.events()["subject"][it.events()["event"] == "meal"]))
    sim.run(60)
    assert sim.animals()["meals"].tolist() == [eaters.count(it) for it in sim.animals()["id"]]
    assert len(eaters) > 10


def test_neighbours_and_maps_agree_with_the_obvious_way():
    seen = []

    def look(world):
        animals, plants = world.animals, world.plants
        for others, radius in ((animals, 12), (plants, animals["view_radius"])):
            gaps = np.hypot(*(animals[it][:, None] - others[it] for it in "xy"))
            near = (gaps <= np.reshape(radius, (-1, 1))) & (gaps > 0)
            near &= animals["world"][:, None] == others["world"]
            pairs = world.neighbours(animals, radius, others)
            assert sorted(zip(pairs.own, pairs.other, strict=True)) == list(
                map(tuple, np.argwhere(near))
            )
            assert pairs.distance == pytest.approx(gaps[pairs.own, pairs.other])
            assert pairs.sum(others["age"]) == pytest.approx(near @ others["age"])
            seen.append(pairs.sum().sum())
        for number, x, y, height in zip(
            animals["world"],
            animals["x"],
            animals["y"],
            world.map_at("height", animals),
            strict=True,
        ):
            assert world.maps(number)["height"][int(y / 2), int(x / 2)] == height
        assert set(world.map_at("ground", plants)) == {"land"}
        assert (animals["x"] < world.width[animals["world"]]).all()

    envs = ecogym.make_vec("RabbitPriority-v0", 3, arena="wild", mechanisms=[Hook(after_tick=look)])
    envs.reset(seed=0)
    envs.step(np.zeros(3, int))
    assert len(seen) == 2
    assert min(seen) > 0


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_plants_can_be_removed_and_the_killed_leave_corpses(preset):
    def burn(world):
        world.remove_plants(world.plants["x"] < 60)
        world.kill(world.animals[world.animals["x"] < 60], "Hunger")

    sim = run_hook(burn, scenario=small(preset))
    assert min(sim.plants()["x"].min(), sim.animals()["x"].min()) >= 60
    assert (len(sim.corpses()["x"]) > 0) == (preset == "valley")
    sim.run(20)


def test_random_numbers_are_uniform_and_differ_by_draw_stream_and_tick():
    draws = []

    def draw(world):
        tables = (world.animals, world.animals, world.plants)
        draws.extend(np.concatenate([world.random(it) for it in tables]))
        draws.extend(world.random(world.animals, "other"))
        assert world.random().shape == (1,)

    run_hook(draw).run(10)
    assert len(np.unique(draws)) == np.size(draws)
    assert np.mean(draws) == pytest.approx(0.5, abs=0.02)


def set_to(name, value):
    return lambda world: world.animals.__setitem__(name, value)


def add_to(name, value):
    return lambda world: world.animals[name].__iadd__(value)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda world: 1 / 0, "ZeroDivisionError"),
        (set_to("energy", np.nan), "NaN or infinity to 'energy'"),
        (add_to("x", np.inf), "NaN or infinity to 'x'"),
        (add_to("wear", np.nan), "NaN or infinity to 'wear'"),
        (set_to("energy", np.zeros(3)), r"not of shape \(3,\)"),
        (set_to("energy", "full"), "takes numbers"),
        (add_to("x", 1e6), "off the map"),
        (set_to("y", -0.1), "off the map"),
        (set_to("max_speed", 0), "max_speed must be"),
        (set_to("age", -1), "An age must be"),
        (lambda world: world.maps()["height"].fill(0), "read-only|can only be read|not to col"),
        (lambda world: world.worlds.__setitem__("wind", 1), r"declared by one of.*mechanisms"),
        (lambda it: it.map_at("height", {"world": -1, "x": 0, "y": 0}), "number of a world"),
        (lambda it: it.cell_of({"world": 0, "x": np.nan, "y": 0}), "cannot be NaN"),
        (set_to("id", 0), "'id' cannot be written"),
        (add_to("id", 1), "not to columns such as id"),
        (set_to("enrgy", 0), "Did you mean 'energy'"),
        (
            lambda it: it.animals[it.animals["x"] > 0].__setitem__("energy", 0),
            r"\[column\]\[mask\]",
        ),
        (lambda world: world.plants.__setitem__("x", 0), "only those that you declare"),
        (lambda world: world.kill([True], "age"), "bool array of shape"),
        (lambda world: world.kill(world.animals["id"], "age"), "by a bool array or by a table"),
        (lambda world: world.kill(world.plants, "age"), "table of animals"),
        (lambda world: world.kill(world.animals[[10**9]], "age"), "Positions"),
        (lambda world: world.kill(world.animals, "boredom"), "Unknown cause"),
        (lambda world: world.random(3), "takes a table"),
        (lambda world: world.neighbours(world.animals, np.nan), "radius"),
        (lambda world: world.map_at("soil", world.animals), "Unknown map"),
    ],
)
@pytest.mark.parametrize("hook", ["before_tick", "after_tick"])
def test_a_mistake_is_named_and_its_call_has_no_effect(hook, mistake, message, tmp_path):
    def fail(world):
        world.animals["hydration"] = 1
        world.kill(world.animals["id"] < 5, "age")
        mistake(world)

    sim = Simulation(SMALL_MEADOW, mechanisms=[Hook(**{hook: fail}, columns={"wear": float})])
    with pytest.raises(MechanismError, match=f"(?s)Mechanism 'Hook' failed in {hook}: .*{message}"):
        sim.step()
    sim.save(path := tmp_path / "world.safetensors")
    idle = Simulation(SMALL_MEADOW, mechanisms=[Hook(columns={"wear": float})])
    idle.step()
    assert (
        Simulation.load(path, mechanisms=[Hook(columns={"wear": float})]).digest() == idle.digest()
    )


def test_a_table_that_was_kept_cannot_be_used_to_write_or_to_kill():
    kept = []

    def use_old(world):
        kept.append(world.animals)
        if len(kept) == 2:
            world.kill(kept[0], "age")

    sim = run_hook(use_old)
    with pytest.raises(MechanismError, match="Take it from `world` in each call"):
        sim.step()
    with pytest.raises(EcogymError, match="Its hook has returned"):
        kept[0]["energy"] = 0
    with pytest.raises(EcogymError, match="can no longer be read"):
        kept[1]["age"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([Frailty], r"write Frailty\(\)"),
        (["frailty"], "must list ecogym.Mechanisms"),
        ([Frailty(), Frailty()], "Two mechanisms are named"),
        ([Frailty(), Hook(columns={"wear": int})], "already have a column 'wear'"),
        ([Hook(columns={"energy": float})], "already have a column 'energy'"),
        ([Hook(columns={"a b": float})], "no name for a column"),
        ([Hook(columns={"note": str})], "must be a bool"),
        ([Hook(maps={"height": float})], "cells already have a column 'height'"),
        ([Hook(plant_columns={"age": float})], "plants already have a column 'age'"),
        ([Hook(on_tick=print)], "Unknown hook 'on_tick'.*after_tick"),
        ([Hook(gene={"a": 1})], "Write genes, not gene"),
        ([Hook(columns=["wear"])], "are dicts"),
        ([Hook(causes="frailty")], "tuple of names"),
        ([Hook(genes={"a": {"mean": 2, "high": 1}})], "gene a.*at most its high"),
        ([Hook(genes={"a": {"maen": 2}})], "Did you mean 'mean'"),
        ([Hook(causes=[f"cause {n}" for n in range(200)])], "at most 127 causes"),
    ],
)
def test_a_wrong_declaration_is_refused_everywhere(given, message):
    for make in (
        lambda: Simulation(SMALL_MEADOW, mechanisms=given),
        lambda: ecogym.make("RabbitPriority-v0", mechanisms=given),
        lambda: ecogym.Herd(SMALL_MEADOW, mechanisms=given),
    ):
        with pytest.raises(EcogymError, match=message):
            make()


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_copies_and_saves_go_on_exactly(preset, tmp_path):
    sim = Simulation(small(preset), mechanisms=[Frailty(limit=40)])
    sim.run(90.5)
    sim.save(path := tmp_path / "world.safetensors")
    loaded = Simulation.load(path, mechanisms=[Frailty(limit=40)])
    copies = [loaded, copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))]
    for it in (sim, *copies):
        it.run(60)
    assert [it.digest() for it in copies] == [sim.digest()] * 3
    with pytest.raises(EcogymError, match=r"'Frailty' was Python code.*mechanisms=\["):
        Simulation.load(path)
    with pytest.raises(EcogymError, match="has the cause frailty, which"):
        Simulation.load(path, mechanisms=[Hook(name="Frailty")])


def test_a_save_takes_further_mechanisms_columns_and_causes(tmp_path):
    sim = Simulation(SMALL_MEADOW, mechanisms=[Frailty(limit=3)])
    while "frailty" not in sim.events()["cause"]:
        sim.step()
    sim.save(path := tmp_path / "world.safetensors")
    grown = Frailty()
    grown.columns, grown.causes = grown.columns | {"scars": int}, ("rust", "frailty")
    grown.genes = grown.genes | {"luck": 4}
    added = Hook(on_arrival=lambda it: it.arrived.__setitem__("tag", 7), columns={"tag": int})
    loaded = Simulation.load(path, mechanisms=[added, grown])
    animals = loaded.animals()
    assert animals["wear"].tolist() == sim.animals()["wear"].tolist()
    assert (set(animals["scars"]), set(animals["tag"])) == ({0}, {7})
    assert animals["luck"].mean() == pytest.approx(4, abs=0.2)
    assert loaded.events()["cause"].tolist() == sim.events()["cause"].tolist()
    assert loaded.populations() == sim.populations()
    loaded.run(60)


def test_threads_change_nothing():
    digests = set()
    for threads in (1, 2):
        scenario = ecogym.Scenario.load("meadow").scaled(7)
        sim = Simulation(scenario, threads=threads, mechanisms=[Frailty(limit=2)])
        sim.run(5)
        digests.add(sim.digest())
    assert len(digests) == 1


@pytest.mark.parametrize("scenario", ["meadow", "valley"])
def test_an_arena_is_the_same_alone_and_in_a_batch(scenario):
    options = {"scenario": scenario, "arena": "wild", "observation": ["classic", Wear()]}
    options |= {"mechanisms": [Frailty(limit=12)], "reward": {"wear": -1, "died": -5}}
    envs = ecogym.make_vec("RabbitPriority-v0", 4, autoreset_mode="SameStep", **options)
    env, causes = ecogym.make("RabbitPriority-v0", **options), []
    assert envs.reset(seed=10)[0][2].tolist() == env.reset(seed=12)[0].tolist()
    for actions in np.random.default_rng(0).integers(5, size=(200, 4)):
        observations, rewards, *_ = envs.step(actions)
        observation, reward, ended, _, info = env.step(int(actions[2]))
        assert info["reward_terms"]["wear"] == pytest.approx(-100 * observation[-1], rel=1e-5)
        if ended:
            causes.append(info["cause"])
            observation = env.reset()[0]
            assert observation[-1] == 0
        assert (observations[2].tolist(), rewards[2]) == (observation.tolist(), reward)
    assert "frailty" in causes


def test_agents_of_every_env_die_of_a_mechanisms_cause():
    rules = {"mechanisms": [Frailty(limit=0)]}
    envs = ecogym.make_vec("RabbitPriority-v0", 2, **rules)
    envs.reset(seed=0)
    assert envs.step(np.zeros(2, int))[4]["cause"].tolist() == ["frailty"] * 2
    herd = ecogym.Herd(SMALL_MEADOW, reward=lambda outcomes: outcomes.repair, **rules)
    batch = herd.step(np.zeros(len(herd.reset(0).ids), int))
    assert {herd.causes[it] for it in batch.causes} == {"frailty"}
    assert batch.rewards.mean() == pytest.approx(0.5, abs=0.05)
    env = ecogym.make_parallel("EcosystemPriority-v0", scenario=SMALL_MEADOW, **rules)
    infos = env.step(dict.fromkeys(env.reset(seed=0)[0], 0))[4]
    assert {it["cause"] for it in infos.values()} == {"frailty"}


def test_an_env_names_a_failing_mechanism_and_works_after_a_reset():
    def fail(world):
        assert world.time.max() != 1

    for env in (
        ecogym.make("RabbitPriority-v0", mechanisms=[Hook(after_tick=fail)]),
        ecogym.make_vec("RabbitPriority-v0", 2, mechanisms=[Hook(after_tick=fail)]),
    ):
        action = env.action_space.sample()
        for _ in range(2):
            env.reset(seed=0), env.step(action)
            with pytest.raises(MechanismError, match="'Hook' failed in after_tick"):
                env.step(action)


@pytest.mark.slow
def test_evaluation_gives_the_same_with_workers():
    class Local(Frailty):
        pass

    options = {"seeds": 2, "mechanisms": [Local(limit=20)]}
    one, two = (
        ecogym.evaluate("fsm-tuned", on=SMALL_MEADOW, duration=60, workers=it, **options)
        for it in (1, 2)
    )
    assert str(one) == str(two)
    assert one.scores["fsm"]["deaths_by_frailty"][0] > 0.5
    report = ecogym.evaluate(
        "fsm-tuned", on="RabbitPriority-v0", workers=2, options={"until": "death"}, **options
    )
    assert report.scores["fsm"]["died_of_frailty"][0] > 0


def test_a_recording_is_read_without_its_mechanism_and_goes_on_with_it(tmp_path):
    whole = Simulation(SMALL_MEADOW, mechanisms=[Frailty(limit=20)])
    with Recorder(copy.deepcopy(whole), folder := tmp_path / "run", every=20) as sim:
        sim.run(40)
    recording = Recording(folder)
    assert "frailty" in recording.events()["cause"]
    assert recording.snapshot(-1).animals()["wear"].tolist() == sim.animals()["wear"].tolist()
    with pytest.raises(EcogymError, match="'Frailty' was Python code"):
        recording.snapshot(0).step()
    with pytest.raises(EcogymError, match="Fork it to add any"):
        Recorder.resume(folder, mechanisms=[Frailty(), Hook()])
    with Recorder.resume(folder, mechanisms=[Frailty(limit=20)]) as sim:
        sim.run(20)
    whole.run(60)
    assert sim.digest() == whole.digest()
    repair = Recording(folder).pedigree()["repair"]
    assert repair[sim.animals()["id"]].tolist() == sim.animals()["repair"].tolist()


def test_an_animal_that_is_killed_before_the_tick_neither_moves_nor_is_eaten():
    kill = Hook(before_tick=lambda it: it.kill(it.animals["species"] == "rabbit", "age"))
    scene = Scene(mechanisms=[kill])
    scene.put("rabbit", 40.5, 40), scene.put("wolf", 40, 40)
    assert [(it["event"], it["cause"], it["x"]) for it in scene.run(1)] == [("death", "age", 40.5)]


@pytest.mark.parametrize("value", [0.5, 300, -129])
def test_a_whole_number_column_refuses_what_it_cannot_hold(value):
    with pytest.raises(MechanismError, match=f"'meals' is int8, and cannot hold {value}"):
        run_hook(set_to("meals", value), columns={"meals": "i1"})


def test_evaluation_gives_each_world_a_mechanism_of_its_own():
    class Creeping(ecogym.Mechanism):
        reach = 0

        def after_tick(self, world):
            self.reach += 1
            world.kill(world.animals["x"] < self.reach, "age")

    options = {"on": SMALL_MEADOW, "seeds": 2, "duration": 20, "mechanisms": [Creeping()]}
    scores = ecogym.evaluate({"a": "fsm", "b": "fsm"}, **options).scores
    assert scores["a"]["population"] == scores["b"]["population"]


def test_thrive_is_a_term_that_others_can_be_added_to():
    weights = {"thrive": 2, "died": -7, "wear": -1}
    env = ecogym.make("RabbitPriority-v0", mechanisms=[Frailty(limit=0)], reward=weights)
    env.reset(seed=0)
    terms = env.step(0)[4]["reward_terms"]
    assert set(terms) == {"eaten", "drunk", "mated", "not_fleeing", "died", "wear"}
    assert terms["died"] == -7


def test_a_mother_is_charged_for_each_of_her_young_through_her_litter():
    def count(world):
        world.mothers["borne"] += world.mothers["litter"]

    sim = Simulation(small("valley"), mechanisms=[Hook(on_birth=count, columns={"borne": int})])
    sim.run(600)
    animals = sim.animals()
    females = animals["sex"] == "female"
    assert animals["borne"].max() > 1
    assert animals["borne"][females].tolist() == animals["children"][females].tolist()


def test_two_values_for_one_animal_are_refused():
    def write(world):
        world.animals["mark"] += 1
        world.arrived["mark"] += 10

    with pytest.raises(MechanismError, match="two values for the column 'mark'"):
        run_hook(write, "on_arrival", columns={"mark": int})


def test_a_habits_gene_is_written_within_its_bounds_where_the_species_has_it():
    sim = run_hook(add_to("courage", 1e6), scenario=small("valley"))
    animals = sim.animals()
    is_rabbit = animals["species"] == "rabbit"
    highest = sim.scenario.species["rabbit"].burrows.courage.bounds[1]
    assert animals["courage"][is_rabbit] == pytest.approx(highest)
    assert np.isnan(animals["courage"][~is_rabbit]).all()


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_a_speed_that_was_written_outlasts_a_change_of_costs(preset):
    sim = run_hook(set_to("max_speed", 0.5), "on_arrival", small(preset))
    sim.change(species={"rabbit": {"resting_cost": 0.01}})
    assert set(sim.animals()["max_speed"]) == {0.5}
