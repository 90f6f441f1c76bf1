"""Species that physics moves: their walking, their costs, their heredity and their files."""

import copy
import gc
import re
from collections import Counter

import numpy as np
import pytest
from scenes import Scene, always, steering

import ecogym
from ecogym import EcogymError, Scenario, Simulation
from ecogym.anatomy.body import develop
from ecogym.creatures import dna_text, live, load_genome, parse_dna, save_genome
from ecogym.creatures.embodied.plan import Figure, Plan
from ecogym.deciders.policy import Policy
from ecogym.world.codes import Gene
from ecogym.world.land.ground import height_at

MENAGERIE = Scenario.load("menagerie")
FEW = MENAGERIE.changed(species={"trotter": {"count": 4}, "fox": {"count": 1}})
ALIKE = {"deviation": 0}
BREEDERS = {
    "count": 6,
    "reach": 100,
    "gestation": 1,
    "mating_time": 1,
    "thrives_at": 0,
    "call_range": 100,
    "genes": {"max_urge": 1},
}
DRY = {"water_level": 0, "tree_density": 0}


def scene_of(engine="mujoco", deciders=None, mechanisms=None, more=None, **rabbit):
    """Its rabbits are quadrupeds."""
    rabbit = {"body": "quadruped", "physique": ALIKE} | rabbit
    return Scene(0, deciders, mechanisms, engine=engine, species={"rabbit": rabbit}, **more or {})


def of(sim, name, id):
    animals = sim.animals()
    return animals[name][animals["id"] == id][0]


def trotters(sim):
    animals = sim.animals()
    return {name: it[animals["species"] == "trotter"] for name, it in animals.items()}


def events_in(sim, seconds):
    seen = Counter()
    sim.run(seconds, observer=lambda it: seen.update(it.events()["event"].tolist()))
    return seen


def breeding(**trotter):
    return FEW.changed(terrain=DRY, species={"trotter": BREEDERS | trotter, "fox": {"count": 0}})


# The body matters


def test_it_turns_and_walks_to_its_food_and_eats_it_there(engine):
    scene = scene_of(engine, genes={"view_angle": {"mean": 360}})
    rabbit = scene.put("rabbit", 40, 40, decider=always("food"))
    scene.sim.sow("mushroom", at=(35, 40))
    scene.sim.step()
    assert abs(of(scene.sim, "x", rabbit) - 40) < 1
    for _ in range(30):
        scene.sim.step()
        if "meal" in scene.sim.events()["event"]:
            break
    assert "meal" in scene.sim.events()["event"]
    assert np.hypot(of(scene.sim, "x", rabbit) - 35, of(scene.sim, "y", rabbit) - 40) <= 1.01


def test_with_its_motors_off_it_stays_put_and_starves_beside_food(engine):
    outcomes = {}
    for strength in (0, 1):
        scene = scene_of(engine, physique=ALIKE | {"strength": strength})
        rabbit = scene.put("rabbit", 40, 40, energy=5, hydration=100)
        scene.sim.sow("mushroom", at=(43, 40))
        farthest = 0
        while scene.sim.time < 25 and scene.sim.populations()["rabbit"]:
            place = [of(scene.sim, it, rabbit) for it in "xy"]
            farthest = max(farthest, np.hypot(place[0] - 40, place[1] - 40))
            scene.sim.step()
        outcomes[strength] = farthest, scene.sim.statistics()["species"]["rabbit"]["deaths"]
    assert outcomes[0][0] < 0.6  # its trunk's length, as it topples
    assert outcomes[0][1]["hunger"] == 1
    assert outcomes[1][0] > 2
    assert not any(outcomes[1][1].values())


@pytest.mark.parametrize("gene", ["torque", "speed"])
def test_a_weaker_motor_is_slower_in_the_world(engine, gene):
    scene = scene_of(engine, physique=ALIKE | {"low": 0.05})
    factors = {"torque": [1, 0.3, 0.15], "speed": [1, 0.5, 0.25]}[gene]
    genes = {f"part{it}_{gene}": factors for it in range(1, 5)}
    scene.sim.spawn("rabbit", 3, at=(40, 40), genes=genes, decider=always("wander"))
    scene.sim.run(10)
    strong, weaker, weakest = scene.sim.animals()["distance_travelled"]
    assert strong > 1.1 * weaker > 1.2 * weakest


def test_it_pays_for_its_motors_work_and_not_by_the_metre(engine):
    free = dict.fromkeys(["resting_cost", "sight_cost", "hearing_cost"], 0)
    scene = scene_of(engine, physique=ALIKE | {"work_cost": 0.1}, moving_cost=50, **free)
    rabbit = scene.put("rabbit", 40, 40)
    scene.sim.run(4)
    assert (work := of(scene.sim, "work", rabbit)) > 100
    assert 50 - of(scene.sim, "energy", rabbit) == pytest.approx(0.1 * work / 17, rel=1e-6)


@pytest.mark.slow
def test_its_feet_are_on_the_worlds_own_hills_and_it_keeps_to_the_land(engine):
    hills = {"width": 40, "depth": 40, "scale": 25, "water_level": 0.35, "tree_density": 100}
    sim = Simulation(FEW.changed(terrain=hills, species={"fox": {"count": 0}}), 1, engine=engine)
    worlds, gaps, heights = sim.engine.worlds, [], []
    land = worlds.tables.sites[0], worlds.tables.cells[0].view(np.recarray)
    for _ in range(60):
        sim.step()
        animals = sim.animals()
        assert not worlds.ground_under(0, animals["x"], animals["y"]).any()
        heights += animals["z"].tolist()
        for body in worlds.bodies.posed(worlds.living_rows(0)):
            gaps.append(
                min(z - height_at(*land, x, y) for x, y, z in body.corners().reshape(-1, 3))
            )
    assert np.ptp(heights) > 1
    assert abs(np.median(gaps)) < 0.01
    assert -0.04 < min(gaps) < max(gaps) < 0.3


def test_water_stops_a_body_that_is_steered_into_it(engine):
    scene = scene_of(engine)
    scene.shape((42, 80), (0, 80), ground="water")
    rabbit = scene.put("rabbit", 40, 40, decider=steering(1, 0), hydration=100)
    furthest = []
    scene.sim.run(8, observer=lambda it: furthest.append(of(it, "x", rabbit)))
    assert 41 < max(furthest) < 42


def test_one_that_has_fallen_lies_until_its_righting_time_is_over(engine):
    scene = scene_of(engine, physique=ALIKE | {"righting_time": 2, "strength": 0.2})
    rabbit = scene.put("rabbit", 40, 40)
    scene.worlds.bodies.states["frame"][0, 3:7] = 1, 0, 0, 0  # on its back
    fallen = []
    scene.sim.run(3, observer=lambda it: fallen.append(bool(of(it, "fallen", rabbit))))
    assert fallen == [True] * 4 + [False] * 2
    assert of(scene.sim, "falls", rabbit) == 1


@pytest.mark.parametrize("effort", [False, True])
def test_it_flees_from_a_hunter_that_sees_and_kills_it(effort):
    scene = scene_of(agility=0, more={"effort": effort})
    rabbit = scene.put("rabbit", 40, 40, facing=180)
    scene.put("wolf", 28, 40)
    scene.sim.step()
    assert of(scene.sim, "state", rabbit) == "fleeing"
    scene.sim.run(15)
    assert scene.sim.statistics()["species"]["rabbit"]["killed_by"] == {"wolf": 1}


def test_a_resting_body_comes_to_a_stop_and_costs_no_work():
    scene = scene_of(eating_time=30)
    rabbit = scene.put("rabbit", 40, 40, decider=always("food"))
    scene.sim.sow("mushroom", at=(42, 40))
    scene.sim.run(10)
    before = [of(scene.sim, it, rabbit) for it in ("state", "x", "work")]
    scene.sim.run(5)
    assert [of(scene.sim, it, rabbit) for it in ("state", "x", "work")] == ["eating", *before[1:]]
    assert of(scene.sim, "z", rabbit) == pytest.approx(0.32, abs=0.02)


def test_a_body_goes_where_a_mechanism_puts_its_animal():
    class Wind(ecogym.Mechanism):
        causes = ("gale",)

        def after_tick(self, world):
            world.animals["x"] = 10.0

    scene = scene_of(mechanisms=[Wind()])
    scene.put("rabbit", 40, 40)
    scene.sim.run(1)
    [body] = scene.worlds.bodies.posed(np.array([0]))
    assert body.poses[0, 0] == 10
    assert scene.worlds.causes[-2:] == ("blow_up", "gale")


@pytest.mark.parametrize("column", ["x", "size", "part1_torque"])
def test_a_body_that_is_nudged_in_every_tick_walks_on(column):
    class Nudge(ecogym.Mechanism):
        def after_tick(self, world):
            world.animals[column] += 1e-4

    travelled = []
    for mechanisms in ([], [Nudge()]):
        scene = scene_of(mechanisms=mechanisms, more={"tick": 1 / 30})
        rabbit = scene.put("rabbit", 40, 40, decider=steering(1, 0))
        scene.sim.run(3)
        travelled.append(of(scene.sim, "x", rabbit) - 40)
    assert travelled[0] > 2
    assert travelled[1] == pytest.approx(travelled[0], rel=0.3)


def test_a_body_that_is_grown_is_lifted_out_of_the_land():
    scene = scene_of(genes={"size": {"high": 3}})
    rabbit = scene.put("rabbit", 40, 40)
    scene.sim.run(1)
    scene.worlds.animals["genes"][0, Gene.SIZE] = 2
    scene.worlds.bodies.before_tick(scene.worlds, scene.worlds.everyone)
    [body] = scene.worlds.bodies.posed(np.array([0]))
    assert body.corners()[..., 2].min() == pytest.approx(-0.02, abs=1e-6)
    assert of(scene.sim, "mass", rabbit) == pytest.approx(8 * 17)


def test_an_evolved_brain_steers_its_own_body_to_food():
    scene = scene_of(body="steerer", genes={"view_angle": {"mean": 360}})
    for y in (20, 60):
        scene.put("rabbit", 40, y, facing=y, decider=always("food"))
        scene.sim.sow("mushroom", at=(38, y + 4))
    assert events_in(scene.sim, 30)["meal"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["valley", "savanna"])
def test_bodies_live_under_every_built_in_mechanism(preset):
    scenario = Scenario.load(preset).scaled(area=0.03)
    rabbit = {"body": "quadruped", "count": 4}
    sim = Simulation(scenario.changed(engine="mujoco", species={"rabbit": rabbit}))
    sim.run(5)
    animals = sim.animals()
    assert np.nanmax(animals["work"][animals["species"] == "rabbit"]) > 100
    assert np.isnan(animals["mass"][animals["species"] != "rabbit"]).all()


# Heredity


def test_the_young_have_each_gene_from_a_parent_and_a_few_mutate():
    sim, known, sources = Simulation(breeding()), {}, Counter()
    names = [keys[-1] for keys in sim.engine.worlds.genes() if keys[2] == "physique"]
    assert len(names) == 5 * 3 + 4 * 2
    while len(known) < 30:
        animals = trotters(sim)
        for slot, id in enumerate(animals["id"].tolist()):
            own = np.array([animals[it][slot] for it in names])
            if id not in known and animals["generation"][slot]:
                hers, his = (known[animals[it][slot]] for it in ("mother", "father"))
                sources.update(
                    np.select([own == hers, own == his], ["hers", "his"], "new").tolist()
                )
                assert (np.minimum(abs(own / hers - 1), abs(own / his - 1)) < 0.1001).all()
            known[id] = own
        sim.step()
    assert sources["new"] / sources.total() == pytest.approx(0.2, abs=0.06)
    assert min(sources["hers"], sources["his"]) > 0.2 * sources.total()


def test_a_mechanism_sees_and_can_change_the_body_of_a_newcomer():
    seen = {"arrived": [], "newborn": []}

    class Midwife(ecogym.Mechanism):
        def on_arrival(self, world):
            seen["arrived"] += world.arrived["mass"].tolist()

        def on_birth(self, world):
            seen["newborn"] += zip(world.newborn["mass"], world.newborn["part1_speed"], strict=True)
            world.newborn["part1_torque"] = 1.75

    sim = Simulation(breeding(physique=ALIKE, mutation_chance=0), mechanisms=[Midwife()])
    sim.run(5)
    animals = trotters(sim)
    assert set(animals["part1_torque"][animals["generation"] > 0]) == {1.75}
    assert len(seen["arrived"]) == 6
    assert all(8 < it < 35 for it in seen["arrived"])
    assert all(8 < mass < 35 and gene == 1 for mass, gene in seen["newborn"])


def test_a_changed_mean_size_changes_new_bodies_and_leaves_living_ones():
    alike = {"physique": ALIKE, "genes": {"size": {"mean": 1, "deviation": 0}}}
    larger = {"trotter": {"genes": {"size": 1.25}}}
    sim = Simulation(scenario := FEW.changed(species={"trotter": alike}))
    sim.change(species=larger)
    sim.spawn("trotter")
    sim.step()
    assert trotters(sim)["mass"] == pytest.approx([17] * 4 + [17 * 1.25**3], rel=0.02)
    masses = trotters(Simulation(scenario.changed(species=larger)))["mass"]
    assert masses == pytest.approx([17 * 1.25**3] * 4, rel=0.02)
    wolves = Scenario.load("meadow").changed(species={"wolf": {"body": "quadruped"}})
    assert wolves.species["wolf"].physique.dna_size == 2


def test_an_evolved_brain_is_inherited_with_the_body():
    sim = Simulation(breeding(body="steerer", mutation_chance=0, count=2))
    parents = [sim.genome_of(it) for it in (0, 1)]
    while len(sim.animals()["id"]) == 2:
        sim.step()
    weights = np.array([[it.w for it in own.connections] for own in (*parents, sim.genome_of(2))])
    assert ((weights[2] == weights[0]) ^ (weights[2] == weights[1])).all()
    assert 0 < (weights[2] == weights[0]).mean() < 1


def test_an_animals_genome_is_real_dna_that_follows_its_genes(tmp_path):
    scene = scene_of()
    [rabbit] = scene.sim.spawn("rabbit", genes={"part2_height": 1.5, "part1_torque": 0.6})
    [large] = scene.sim.spawn("rabbit", genes={"size": 2})
    genome, usual = scene.sim.genome_of(rabbit), load_genome("quadruped")
    assert (genome.parts[2].sy, genome.parts[2].m) == pytest.approx((0.24, 1.5))
    assert genome.parts[2].y == pytest.approx(usual.parts[2].y - 0.04)
    assert genome.joints[0].hforce == pytest.approx(15)
    assert of(scene.sim, "mass", rabbit) == pytest.approx(18)
    assert of(scene.sim, "mass", large) == pytest.approx(8 * 17)
    save_genome(genome, tmp_path / "own.dna")
    assert live(tmp_path / "own.dna", 1, engine="mujoco").work > 0
    with pytest.raises(EcogymError, match="has no DNA"):
        scene.sim.genome_of(scene.put("wolf", 5, 5))


@pytest.mark.parametrize("body", ["worm", "hopper", "quadruped", "runner", "jumper", "steerer"])
def test_any_genes_give_a_body_that_can_be_built_and_saved(body):
    plan, rng = Plan(load_genome(body), has_brain=True), np.random.default_rng(0)
    assert plan.express(np.ones(plan.gene_count)).parts == plan.genome.parts
    for _ in range(10):
        genome = plan.express(rng.uniform(0.5, 2, plan.gene_count), rng.uniform(0.5, 2))
        assert parse_dna(dna_text(genome)) == genome
        assert [it.name for it in develop(genome).segments] == [
            it.name for it in plan.body.segments
        ]


@pytest.mark.slow
def test_nothing_is_kept_of_the_dead(engine):
    sim = Simulation(FEW, engine=engine)
    gc.collect()
    before = sum(type(it) is Figure for it in gc.get_objects()) - 4
    for _ in range(5):
        sim.remove(trotters(sim)["id"])
        sim.spawn("trotter", 3)
        sim.step()
    gc.collect()
    assert sum(type(it) is Figure for it in gc.get_objects()) - before == 3


# Files


@pytest.mark.parametrize("body", ["quadruped", "steerer"])
def test_under_mujoco_a_save_and_a_copy_go_on_exactly(body, tmp_path):
    sim = Simulation(breeding(body=body, count=3, gestation=4))
    sim.run(3)
    sim.save(tmp_path / "world.safetensors")
    worlds = [sim, copy.deepcopy(sim), Simulation.load(tmp_path / "world.safetensors")]
    for world in worlds:
        assert events_in(world, 5)["birth"]
    assert len({it.digest() for it in worlds}) == 1


def test_under_pybullet_a_seed_repeats_and_a_save_goes_on_from_the_same_poses(tmp_path):
    sim, twin = (Simulation(FEW, engine="pybullet") for _ in range(2))
    sim.run(2), twin.run(2)
    sim.save(tmp_path / "world.safetensors")
    loaded = Simulation.load(tmp_path / "world.safetensors")
    assert sim.digest() == twin.digest() == loaded.digest()
    sim.step(), loaded.step()
    assert loaded.animals()["x"] == pytest.approx(sim.animals()["x"], abs=0.3)


def test_a_scenario_and_a_save_hold_the_dna_and_the_gait_whole(tmp_path, monkeypatch):
    (folder := tmp_path / "my animals").mkdir()
    text = dna_text(load_genome("quadruped")).replace("m=8", "m=9")
    (folder / "heavy.dna").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    ecogym.load_policy("gait").save(folder / "own.safetensors")
    (folder / "own.toml").write_text(
        'extends = "menagerie"\nEngine = " MuJoCo"\n[species.Trotter]\ncount = 2\n'
        'Body = " heavy.dna"\ngait = "own.safetensors"\nphysique.deviation = 0\n'
        "genes.size = { mean = 1, deviation = 0 }\n"
    )
    monkeypatch.chdir(tmp_path)
    sim = Simulation("my animals/own.toml")
    sim.save("world.safetensors"), sim.scenario.save("whole.toml")
    for file in folder.iterdir():
        file.unlink()
    worlds = [sim, Simulation.load("world.safetensors"), Simulation("whole.toml")]
    for world in worlds:
        world.run(1)
    assert len({it.digest() for it in worlds}) == 1
    assert trotters(sim)["mass"].tolist() == [18, 18]
    assert len(repr(sim.scenario.species["trotter"].gait)) < 100


def test_a_bare_name_is_a_file_beside_the_scenario_unless_it_is_shipped(tmp_path, monkeypatch):
    for name in ("MyRun", "gait"):
        (tmp_path / name).mkdir()
        ecogym.load_policy("gait").save(tmp_path / name / "policy.safetensors")
    save_genome(load_genome("quadruped"), tmp_path / "Mine")
    (tmp_path / "own.toml").write_text(
        'extends = "menagerie"\n[species.trotter]\nbody = "Mine"\ngait = "MyRun"\n'
    )
    trotter = Scenario.load(tmp_path / "own.toml").species["trotter"]
    assert parse_dna(trotter.body) == load_genome("quadruped")
    assert trotter.gait.content
    monkeypatch.chdir(tmp_path)
    for name, held in (("MyRun", trotter.gait), ("gait", "gait")):
        assert FEW.changed(species={"trotter": {"gait": name}}).species["trotter"].gait == held


def test_a_gait_with_memory_and_noise_is_saved_with_its_world(tmp_path):
    from ecogym.deciders.network import Layer, NetworkPolicy
    from ecogym.deciders.scoring import Sampling

    rng, layout = np.random.default_rng(0), ecogym.load_policy("gait").layout
    layers = [Layer(0.2 * rng.normal(size=(42, it)), np.zeros(it), "tanh") for it in (3, 16)]
    gait = NetworkPolicy("odd", layout, layers[1:], recurrent=layers[0], sampling=Sampling())
    sim = Simulation(FEW.changed(species={"trotter": {"gait": gait}}))
    sim.run(1)
    assert sim.engine.worlds.bodies.states["memory"][:4].all()
    sim.save(tmp_path / "world.safetensors")
    loaded = Simulation.load(tmp_path / "world.safetensors")
    sim.run(1), loaded.run(1)
    assert sim.digest() == loaded.digest()


@pytest.mark.parametrize("none", [False, None])
def test_a_world_without_bodies_knows_nothing_of_them(none):
    plain = Simulation(FEW.changed(species={"trotter": {"body": none}}))
    assert "blow_up" not in plain.statistics()["species"]["trotter"]["deaths"]
    assert "mass" not in plain.animals()
    assert "physique" not in plain.scenario.model_dump()["species"]["trotter"]


# Bad input


def test_a_body_that_blows_up_dies_of_that_and_the_world_goes_on(engine):
    sim = Simulation(FEW, engine=engine)
    sim.engine.worlds.bodies.states["speeds"][1, :6] = 1e12
    sim.step()
    events = sim.events()
    assert events["subject"][events["cause"] == "blow_up"].tolist() == [1]
    sim.run(2)
    assert sim.statistics()["species"]["trotter"]["deaths"]["blow_up"] == 1
    assert (trotters(sim)["work"] > 0).tolist() == [True] * 3


@pytest.mark.parametrize(
    ("trotter", "message"),
    [
        ({"body": "quadrupde"}, "Did you mean 'quadruped'"),
        ({"body": "absent.dna"}, "Cannot read absent.dna"),
        ({"body": "x" * 300}, "Unknown body"),
        ({"gait": "x" * 300}, "Unknown policy"),
        ({"body": "block"}, "has no joint"),
        ({"body": 4}, "A body is a preset"),
        ({"body": "worm", "gait": "gait"}, "The gait 'gait' does not fit this body"),
        ({"gait": "fsm"}, "The gait 'fsm' does not fit this body"),
        ({"gait": "gate"}, "species.trotter.gait: Unknown policy 'gate'"),
        ({"gait": "absent.safetensors"}, "There is no policy file"),
        ({"gait": print}, "A gait is"),
        ({"gait": Policy("mine", ecogym.Layout.of("steering"))}, "Python code"),
        ({"body": "p:0\np:1,z=1.1\nj:s,id=0,p1=0,p2=1"}, "no brain that moves a joint"),
        ({"physique": {"strength": -1}}, "from 0 to 100"),
    ],
)
def test_a_wrong_body_or_gait_is_refused(trotter, message):
    with pytest.raises(EcogymError, match=re.escape(message)):
        Simulation(FEW.changed(species={"trotter": trotter}))


def test_other_mistakes_name_their_cause():
    sim = Simulation(FEW)
    for mistake, message in (
        (lambda: FEW.changed(species={"fox": {"gait": "gait"}}), "gait needs a body"),
        (lambda: FEW.changed(tick=0.25), "multiple of 1/30"),
        (lambda: Simulation(FEW, engine="ode"), "Unknown engine"),
        (lambda: sim.set_decider("trotter", "gait"), "is the gait of a species"),
        (lambda: sim.change(species={"trotter": {"body": "worm"}}), "cannot change"),
        (lambda: sim.render(follow=99), "No living animal"),
    ):
        with pytest.raises(EcogymError, match=message):
            mistake()


def test_without_its_engine_a_world_can_be_looked_at_but_not_made_or_run(tmp_path, monkeypatch):
    import importlib.util

    Simulation(FEW).save(tmp_path / "world.safetensors")
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda it: None if it == "mujoco" else find(it)
    )
    loaded = Simulation.load(tmp_path / "world.safetensors")
    assert loaded.render(128, follow=0).std() > 10
    for needs_it in (lambda: Simulation(FEW), loaded.step):
        with pytest.raises(EcogymError, match=re.escape('pip install ".[mujoco]"')):
            needs_it()
    assert loaded.time == 0


# Pictures


def test_pictures_show_each_part_where_physics_has_put_it():
    scene = scene_of()
    rabbit = scene.put("rabbit", 40, 40)
    before = scene.sim.render(200, follow=rabbit), scene.sim.render(800)
    scene.worlds.bodies.states["frame"][0, 7] = 0.7  # one hip
    after = scene.sim.render(200, follow=rabbit), scene.sim.render(800)
    for first, second in zip(before, after, strict=True):
        assert 0 < (first != second).any(axis=2).mean() < 0.02


def test_a_film_from_close_by_has_the_poses_within_a_tick(tmp_path):
    from PIL import Image

    path = ecogym.film("fsm", tmp_path / "near.gif", FEW, follow=0, duration=1, size=120)
    with Image.open(path) as film:
        assert (film.size, film.n_frames) == ((120, 80), 16)
    with pytest.raises(EcogymError, match="follow is for ecosystems"):
        ecogym.film("gait", tmp_path / "near.gif", follow=0)


def test_a_gait_that_learned_in_an_ecosystem_is_filmed_there(tmp_path, monkeypatch):
    filmed, gait = [], copy.copy(ecogym.load_policy("gait"))
    monkeypatch.setattr(Simulation, "film", lambda sim, *_, **__: filmed.append(sim.scenario))
    gait.card = {"recipe": {"env": "EcosystemCreatures-v0", "options": {"reward": "thrive"}}}
    ecogym.film(gait, tmp_path / "film.gif")
    options = {"scenario": FEW.changed(engine="pybullet"), "engine": "mujoco"}
    ecogym.film("fsm", tmp_path / "film.gif", "EcosystemCreatures-v0", options=options)
    assert (filmed[0].description, filmed[1]) == (MENAGERIE.description, FEW)
    assert filmed[0].species["trotter"].gait.content
    with pytest.raises(EcogymError, match="such as menagerie"):
        ecogym.evaluate(gait, on="EcosystemCreatures-v0")


def test_a_policy_for_joints_is_evaluated_as_its_species_gait():
    flailing = ecogym.load_policy("random", ecogym.load_policy("gait").layout)
    hungry = {"physique": {"work_cost": 1}, "count": 8}
    world = FEW.changed(species={"trotter": hungry, "fox": {"count": 0}})
    scores = ecogym.evaluate(flailing, "gait", on=world, duration=12, seeds=1).scores
    usual = ecogym.evaluate("fsm", on=world, duration=12, seeds=1).scores["fsm"]
    assert scores["gait"]["population"].mean == usual["population"].mean
    assert scores["random"]["population"].mean != usual["population"].mean
