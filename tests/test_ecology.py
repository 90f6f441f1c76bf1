"""Whole worlds with woody plants, habits and memory on."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import ecogym
from ecogym.world import store

SMALL_VALLEY = ecogym.Scenario.load("valley").scaled(area=0.1)
WORLDS = {
    "valley": (SMALL_VALLEY, {"rabbit": {"cases": 0.5, "fsm": 0.5}, "wolf": "fsm-extended"}),
    "evowild": (ecogym.Scenario.load("evowild").scaled(area=0.1), {"rabbit": "cases"}),
    "forest": (ecogym.Scenario.load("forest").scaled(area=0.05), {}),
}


def begun(name, steps, **options):
    scenario, deciders = WORLDS[name]
    sim = ecogym.Simulation(scenario, 1, deciders, **options)
    sim.run(steps * scenario.tick)
    return sim


@pytest.mark.slow
@pytest.mark.parametrize("name", WORLDS)
def test_copies_at_step_137_go_on_identically(name, tmp_path):
    sim = begun(name, 137)
    sim.save(tmp_path / "save")
    copies = [
        ecogym.Simulation.load(tmp_path / "save"),
        copy.deepcopy(sim),
        pickle.loads(pickle.dumps(sim)),
    ]
    for it in (sim, *copies):
        it.run(1000 * sim.scenario.tick)
    assert {it.digest() for it in copies} == {sim.digest()}
    assert any(sim.populations().values())


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(store, "ROWS_PER_THREAD", 10)
    assert begun("valley", 300, threads=2).digest() == begun("valley", 300).digest()


def test_the_energy_accounts_balance():
    statistics = begun("valley", 1200).statistics()["species"]
    assert statistics["rabbit"]["births"] > 0
    for species in statistics.values():
        it = species["energy"]
        spent = it["burnt"] + it["left_in_the_dead"] + it["in_the_living"]
        assert it["arrived"] + it["eaten"] == pytest.approx(spent)


def test_every_mechanism_is_at_work_in_the_valley():
    sim, states, corpses = ecogym.Simulation(SMALL_VALLEY), set(), []

    def watch(sim):
        states.update(sim.animals()["state"])
        corpses.append(len(sim.corpses()["x"]))

    sim.run(600, observer=watch)
    assert states >= {"sleeping", "hiding", "digging", "following", "going_home", "bolting"}
    assert max(corpses) > 0
    assert np.nanmax(sim.plants()["generation"]) > 0


def test_the_valley_has_a_lake_in_the_middle_and_hills_round_it():
    maps = ecogym.Simulation("valley").maps()
    assert (maps["ground"][135:165, 135:165] == "water").all()
    assert maps["height"][[0, -1]].mean() > maps["height"][100:200, 100:200].mean() + 8


def test_the_meadow_loads_none_of_it():
    code = (
        "import sys, ecogym; ecogym.Simulation('meadow').run(5); "
        "print([it for it in sys.modules if it.endswith(('.ecology', '.season', '.contests'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_woodland_changes_nothing_for_animals_that_do_not_browse():
    meadow = ecogym.Scenario.load("meadow").scaled(area=0.06)
    plain, wooded = map(ecogym.Simulation, (meadow, meadow.changed(woodland=True)))
    for sim in (plain, wooded):
        sim.run(300)
    assert plain.statistics() == wooded.statistics()


@pytest.mark.slow
@pytest.mark.parametrize("action", ["Priority", "Steering"])
@pytest.mark.parametrize("observation", ["classic", "rich", "extended"])
def test_the_pettingzoo_ids_run_on_the_valley(action, observation):
    options = {"species": ["rabbit", "deer", "wolf"], "observation": observation, "duration": 300}
    env = ecogym.make_parallel(f"Ecosystem{action}-v0", scenario=SMALL_VALLEY, **options)
    scripted = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    space, (observations, _), seen = env.observation_space("rabbit_0"), env.reset(seed=0), []
    draw = np.random.default_rng(0)
    while env.agents:
        batch = np.array([observations[it] for it in env.agents])
        actions = scripted.act(batch[:, : len(scripted.layout.observations)])
        if observation == "extended" and env.layout.discrete:
            actions = np.where(draw.random(len(batch)) < 0.1, draw.integers(5, 8), actions)
            actions[batch[:, env.layout.observations.index("rested")] < 0.02] = 6
        elif observation == "extended":
            actions = np.hstack([actions, draw.uniform(-1, 0.55, (len(batch), 3))])
        observations = env.step(dict(zip(env.agents, actions, strict=True)))[0]
        seen += observations.values()
    assert ((space.low <= seen) & (seen <= space.high)).all()
    constant = np.array(env.layout.observations)[np.ptp(seen, axis=0) == 0]
    assert constant.tolist() == []
    rabbits = env.simulation.statistics()["species"]["rabbit"]
    assert min(rabbits["births"], sum(rabbits["deaths"].values())) > 0


def test_arenas_refuse_what_they_cannot_hold():
    with pytest.raises(ecogym.EcogymError, match="extended"):
        ecogym.make("RabbitPriority-v0", observation="extended")


def test_an_evaluation_counts_deaths_in_fights():
    quarrelsome = {"packs": {"challenge_chance": 1, "leadership": {"deviation": 0}}, "count": 20}
    valley = SMALL_VALLEY.changed(species={"wolf": quarrelsome})
    scores = ecogym.evaluate("fsm", on=valley, seeds=1, species="wolf", duration=120).scores["fsm"]
    shares = {name: it.mean for name, it in scores.items() if name.startswith("deaths_by")}
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["deaths_by_fight"] > 0
