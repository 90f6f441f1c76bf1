import copy
import math

import numpy as np
import pytest
from recording.woods import WOODS
from scenes import SMALL_MEADOW, Scene, always

import ecogym
from ecogym.deciders.layouts import LAYOUTS
from ecogym.errors import EcogymError, PolicyError
from ecogym.recording import Recording
from ecogym.viewer import history
from ecogym.viewer.draft import Draft, Shelf
from ecogym.viewer.inspection import inspect
from ecogym.viewer.memory import remembered_places
from ecogym.viewer.opening import open_show
from ecogym.viewer.panels import markup
from ecogym.viewer.session import Selection, Session


@pytest.fixture(autouse=True)
def all_the_time_it_needs(monkeypatch):
    monkeypatch.setattr("ecogym.viewer.player.LONGEST_BURST", math.inf)


def watching(source, **options):
    return Session(open_show(source, **options))


def steps(session, count):
    for _ in range(count):
        session.step()


def texts(session, section):
    return {fact.name: fact.text for fact in inspect(session).sections[section]}


def test_play_pause_and_speed():
    session = watching(SMALL_MEADOW)
    session.advance(10)
    assert session.show.time == 0
    session.play()
    session.advance(1.25)
    assert (session.show.time, session.blend) == (1.5, 0.5)
    session.speed = 8
    session.advance(1)
    assert session.show.time == 9.5
    session.pause()
    session.advance(1)
    assert (session.show.time, session.blend) == (9.5, 1)


def test_steps_for_which_there_was_no_time_are_not_owed(monkeypatch):
    session = watching(SMALL_MEADOW)
    monkeypatch.setattr("ecogym.viewer.player.LONGEST_BURST", 0)
    session.speed = math.inf
    session.play()
    session.advance(100)
    assert (session.show.time, session.blend, session.is_behind) == (0.5, 1, True)


def test_a_failing_policy_pauses_the_show_and_is_named():
    def broken(observations):
        raise RuntimeError("no")

    session = watching(SMALL_MEADOW, deciders={"wolf": broken})
    session.play()
    with pytest.raises(PolicyError, match="broken"):
        session.advance(1)
    assert not session.playing
    session.select_next("wolf")
    assert "Its policy sees" in inspect(session).sections
    session.set_decider("wolf", "fsm")
    session.step()
    assert session.show.time == 0.5


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_card_tells_what_the_policy_is_given_and_answers(layout):
    seen, dice = [], ecogym.load_policy("random", layout)

    class Spy(type(dice)):
        def decide(self, observations, masks, noise):
            seen.append((observations[0].copy(), super().decide(observations, masks, noise)[0]))
            return [seen[-1][1]]

    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, decider=Spy(layout))
    scene.put("wolf", 46, 40, decider=always("wander"))
    session = watching(scene.sim)
    session.select_animal(rabbit)
    sees, chooses = texts(session, "Its policy sees"), texts(session, "Its policy chooses")
    assert texts(session, "Senses")["threat"] == "6.0 m away"
    session.step()
    observation, action = seen[-1]
    assert tuple(sees) == layout.observations
    assert [float(it) for it in sees.values()] == pytest.approx(observation, abs=0.0051)
    assert tuple(chooses) == layout.actions
    if layout.discrete:
        assert [name for name, it in chooses.items() if "chosen" in it] == [layout.actions[action]]
    else:
        assert [float(it) for it in chooses.values()] == pytest.approx(action, abs=0.0051)


def test_a_card_does_not_call_a_users_code():
    calls = []

    def counting(observations):
        calls.append(len(observations))
        return np.ones(len(observations), int)

    session = watching(ecogym.Simulation(SMALL_MEADOW, 0, {"rabbit": counting}))
    session.selection = Selection(0, False)
    steps(session, 2)
    assert (list(texts(session, "Its policy chose")), len(calls)) == (["food"], 2)


def test_the_card_has_needs_genes_and_parents_and_the_path_is_where_it_went():
    session = watching(SMALL_MEADOW)
    steps(session, 300)
    animals, places = session.sight.animals, []
    child = {name: column[-1] for name, column in animals.items()}
    for _ in range(5):
        session.step()
        now = session.sight.animals
        places.append([now[axis][now["id"] == child["id"]][0] for axis in "xy"])
    session.select_animal(child["id"])
    assert session.tracks.path(child["id"])[-5:] == pytest.approx(np.array(places), abs=1e-4)
    assert texts(session, "Family")["mother"].startswith(f"{child['mother']}, ")
    assert float(texts(session, "Genes")["size"]) == pytest.approx(child["size"], abs=0.01)
    assert texts(session, "Needs")["energy"].endswith(f"of {child['max_energy']:.0f}")
    session.select_next("mushroom")
    assert inspect(session).title == f"mushroom {session.selection.id}"


def test_a_remembered_place_stays_where_the_food_was():
    scene = Scene()
    scene.plant("grass", 46, 40)
    rabbit = scene.put("rabbit", 40, 40, decider="cases", energy=100, hydration=100)
    session = watching(scene.sim)
    session.select_animal(rabbit)
    steps(session, 12)
    (place,) = remembered_places(session.show, rabbit)
    assert place[:3] == ("food", pytest.approx(46, abs=0.01), pytest.approx(40, abs=0.01))
    away = math.dist((scene[rabbit].x, scene[rabbit].y), (46, 40))
    assert texts(session, "Its policy remembers") == {"food": f"{away:.0f} m away"}
    chosen = [it.name for it in inspect(session).sections["Its policy chooses"] if it.stressed]
    assert chosen == ["wander"]


def test_a_seedling_leads_to_its_parent():
    session = watching(WOODS)
    steps(session, 100)
    plants = session.sight.plants
    row = np.flatnonzero(np.isin(plants["parent"], plants["id"]))[0]
    session.select(Selection(plants["id"][row], is_plant=True))
    assert texts(session, "Family")["parent"] == f"{plants['parent'][row]}, alive"
    assert float(texts(session, "Needs")["light"]) == pytest.approx(plants["light"][row], rel=0.01)
    session.select_parent("parent")
    assert session.selection == Selection(plants["parent"][row], is_plant=True)
    with pytest.raises(EcogymError, match="has no parent"):
        session.select_parent("parent")


def test_a_draft_changes_a_woodland():
    draft = Draft(WOODS)
    draft.woodland["light"] = 2.5
    assert draft.scenario() == WOODS.changed(woodland={"light": 2.5})


def test_the_cause_is_told_when_the_selected_one_dies():
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, hydration=0.3)
    session = watching(scene.sim)
    session.select_animal(rabbit)
    steps(session, 10)
    assert inspect(session).subtitle == "died of thirst"
    with pytest.raises(EcogymError, match="living animal"):
        session.take_control()


def test_changes_are_those_of_the_simulation_itself():
    session, plain = watching(SMALL_MEADOW), ecogym.Simulation(SMALL_MEADOW)
    session.spawn("wolf", 4, at=(30, 30))
    session.select_animal(3)
    session.remove_selected()
    session.set_decider("rabbit", "random")
    plain.spawn("wolf", 4, at=(30, 30))
    plain.remove(3)
    plain.set_decider("rabbit", "random")
    assert session.show.simulation.digest() == plain.digest()
    assert session.fate == "died of removal"
    session.cull("rabbit", 5)
    session.cull("wolf", 10**6)
    assert session.deciders() == {"rabbit": "random × 30", "wolf": ""}
    assert session.changes[-1] == (0, "removed 7 × wolf")


def test_the_plots_hold_the_truth_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(history, "MOST_SAMPLES", 10)
    session, truth = watching(SMALL_MEADOW), {}
    sim = session.show.simulation
    for _ in range(600):
        animals = sim.animals()
        sizes = animals["size"][animals["species"] == "rabbit"]
        truth[sim.time] = len(sizes), sizes.mean(), sizes.std()
        session.step()
    times, counts = session.history.populations()
    assert 5 <= len(times) <= 10
    assert times[-1] > 240
    expected = np.array([truth[time] for time in times[:-1]])
    trait = session.history.trait("rabbit", "size").values
    assert counts["rabbit"][:-1] == pytest.approx(expected[:, 0])
    assert trait["mean"][:-1] == pytest.approx(expected[:, 1])
    assert trait["+σ"][:-1] == pytest.approx(expected[:, 1] + expected[:, 2])


def test_a_heat_map_is_hottest_where_the_animals_are():
    scene = Scene()
    scene.sim.spawn("deer", 8, at=(20, 60))
    overlays = watching(scene.sim).overlays()
    for name in ("deer, now", "deer, overall"):
        values = overlays[name]().values
        row, column = np.unravel_index(values.argmax(), values.shape)
        assert (2 * column, 2 * row) == pytest.approx((20, 60), abs=3)
        assert values.mean() * 0.64 == pytest.approx(8)  # hectares
    assert not overlays["wolf, now"]().values.any()


def test_a_recording_is_scrubbed_played_to_its_end_and_run_on(recorded):
    session, recording = watching(recorded), Recording(recorded)
    session.seek(3)
    assert session.show.simulation.digest() == recording.snapshot(3).digest()
    with pytest.raises(EcogymError, match="running simulation"):
        session.spawn("wolf", 1)
    onward = session.show.fork().simulation
    onward.run(60)
    session.play()
    for _ in range(4):
        session.advance(1)
    assert (session.show.time, session.playing) == (240, False)
    assert onward.digest() == session.show.simulation.digest()
    assert session.history.trait("rabbit", "size").times.tolist() == recording.times
    births = session.history.births().values["rabbit"]
    assert births.sum() == recording.statistics()["species"]["rabbit"]["births"] > 0


def test_an_arena_plays_the_environments_own_episodes():
    session = watching("RabbitPriority-v0", policy="fsm", seed=5)
    env, policy, returns = ecogym.make("RabbitPriority-v0"), ecogym.load_policy("fsm"), []
    for seed in (5, None):
        observation, _ = env.reset(seed=seed)
        total, ended = 0.0, False
        while not ended:
            observation, reward, ended, _, _ = env.step(policy.act(observation[None])[0])
            total += reward
        returns.append(total)
    while len(session.show.results) < 2:
        session.step()
    assert [it.reward for it in session.show.results] == pytest.approx(returns)
    while session.show.episode < 3:
        session.step()
    assert session.selection == Selection(session.show.star)
    assert inspect(session).subtitle.endswith("under fsm")


def test_a_draft_builds_and_saves_the_same_world(tmp_path, tiny):
    shelf, draft = Shelf(), Draft(tiny, seed=7)
    draft.terrain["water_level"], draft.counts["wolf"] = 0.2, 5
    draft.mixes["rabbit"] = {"random": 1.0}
    (path := tmp_path / "mine.toml").write_text(draft.text(shelf))
    wanted = tiny.changed(terrain={"water_level": 0.2}, species={"wolf": {"count": 5}})
    assert ecogym.Scenario.load(path) == wanted
    assert draft.text(shelf).startswith(
        "# ecogym run scenario.toml --seed 7 --decider rabbit=random\n"
    )
    built = draft.build(shelf)
    assert built.digest() == ecogym.Simulation(wanted, 7, {"rabbit": "random"}).digest()
    assert shelf.mixes_of(built) == draft.mixes
    draft.terrain["water_level"] = 3
    with pytest.raises(EcogymError, match="water_level"):
        draft.build(shelf)


def test_the_shelf_takes_policy_files_for_animals_only(tmp_path):
    shelf, mine = Shelf(), copy.copy(ecogym.load_policy("fsm"))
    mine.hungry_below = 0.2
    mine.save(path := tmp_path / "mine.safetensors")
    assert shelf.add_file("mine", path.read_bytes()) == "fsm#2"
    assert shelf.policies["fsm#2"].hungry_below == 0.2
    assert "quadruped" not in shelf.policies
    with pytest.raises(EcogymError, match=r"^notes\.txt is damaged"):
        shelf.add_file("notes.txt", b"not a policy")
    with pytest.raises(EcogymError, match="an animal needs"):
        shelf.add(ecogym.load_policy("quadruped"))


def test_markup_escapes_every_text(odd_name):
    facts = [markup.Fact(odd_name, odd_name, (0, 1))]
    html = markup.block(
        "test",
        *(write(odd_name) for write in (markup.title, markup.heading, markup.note)),
        markup.keys([(odd_name, "red")]),
        markup.scale(["red", "blue"], odd_name, odd_name),
        markup.sections({odd_name: facts}),
    )
    assert "<b>" not in html
    assert html.count("&lt;b&gt;&amp;&quot;x") == 9


def test_a_world_that_cannot_be_built_is_not_saved(tiny):
    flooded, unseeded = Draft(tiny), Draft(tiny, seed=-1)
    flooded.terrain["lake_radius"] = 500
    assert flooded.scenario().terrain.lake_radius == 500
    for draft, message in ((flooded, "land"), (unseeded, "seed")):
        with pytest.raises(EcogymError, match=message):
            draft.text(Shelf())


def test_the_plots_show_a_change_at_once_as_a_step():
    session = watching(SMALL_MEADOW)
    steps(session, 3)
    before = session.show.simulation.populations()
    heat = session.history.heat("wolf")
    session.spawn("wolf", 4)
    session.cull("rabbit", 5)
    times, counts = session.history.populations()
    assert times.tolist() == [0, 1.5, 1.5]
    assert counts["wolf"][-2:].tolist() == [before["wolf"], before["wolf"] + 4]
    assert counts["rabbit"][-2:].tolist() == [before["rabbit"], before["rabbit"] - 5]
    assert (session.history.heat("wolf") == heat).all()
    with pytest.raises(EcogymError, match="Unknown species"):
        session.spawn("yeti", 1)
    assert session.history.change_times == [1.5]
