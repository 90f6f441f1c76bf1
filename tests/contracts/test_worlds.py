"""The contracts of seats, through `make_worlds`."""

import copy
import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest
from ids import DOOMED, ECOSYSTEMS, HECTIC
from rules import Frailty, Hook, Trails, Wear
from scenes import small

import ecogym
from ecogym import EcogymError
from ecogym.sensors import Nearest

PRIORITY, STEERING = ECOSYSTEMS
FOUNDERS = HECTIC.species["rabbit"].count
SEATS = pytest.mark.parametrize("seats", [3, 20 * FOUNDERS], ids=["too few", "too many"])
RULES = {"species.rabbit.resting_cost": (0.1, 0.6), "terrain.width": (50, 90)}


def scripted(worlds, step):
    """Each seat's action follows from its own observation."""
    actions = {}
    for name, own in step.items():
        discrete = worlds.layouts[name].discrete
        script = ecogym.load_policy("fsm" if discrete else "fsm-steering")
        rows = own.observations.reshape(own.alive.size, -1)[:, : len(script.layout.observations)]
        chosen = script.act(rows)
        actions[name] = chosen.reshape(*own.alive.shape, *chosen.shape[1:])
    return actions


def play(worlds, steps, step):
    for _ in range(steps):
        yield (step := worlds.step(scripted(worlds, step)))


def assert_same(step, other, world=slice(None), other_world=slice(None)):
    for name, own in step.items():
        for field, a, b in zip(own._fields, own, other[name], strict=True):
            assert np.array_equal(a[world], b[other_world]), (name, field)


def events_in(worlds, number):
    store = worlds._worlds
    rows = store.rows_in("events", np.array([number]))
    columns = {name: it.read(rows).tolist() for name, it in store.event_columns.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@SEATS
def test_each_life_has_one_last_transition_and_no_return_spans_two_lives(env_id, seats):
    worlds = ecogym.make_worlds(
        env_id, 3, seats={"rabbit": seats}, scenario=HECTIC, reward="offspring", duration=40
    )
    last = worlds.reset(seed=0)["rabbit"]
    assert last.alive.sum(axis=1).tolist() == [min(seats, FOUNDERS)] * 3
    episodes, seen, lasts, totals = [0] * 3, set(), Counter(), Counter()
    for step in play(worlds, 200, {"rabbit": last}):
        now = step["rabbit"]
        ended = now.terminated | now.truncated
        assert not (now.terminated & now.truncated).any()
        assert np.array_equal(now.alive, (last.alive & ~ended) | now.newborn)
        assert not (ended & ~last.alive).any()
        assert not (now.newborn & last.alive).any()
        assert np.array_equal(now.ids[last.alive], last.ids[last.alive])
        assert np.array_equal(now.ids >= 0, last.alive | now.newborn)
        assert not now.observations[now.ids < 0].any()
        assert not now.rewards[~last.alive].any()
        assert now.masks.any(axis=2).all()
        assert np.array_equal(now.causes >= 0, now.terminated)
        for world in range(3):
            episodes[world] += int(worlds._worlds.tables.sites["tick"][world] == 0)
            events = events_in(worlds, world)
            dead, young = set(), Counter()
            for event in events:
                totals[event["event"]] += 1
                dead |= {event["subject"]} if event["event"] == "death" else set()
                if event["event"] == "birth":
                    young.update({event["other"], event["second"]} - dead)
            for seat in np.flatnonzero(last.alive[world]):
                animal = now.ids[world, seat]
                assert now.terminated[world, seat] == (animal in dead)
                assert now.rewards[world, seat] == young[animal]
                totals["rewarded"] += young[animal]
            living = worlds.animals(world)
            assert set(now.ids[world, now.alive[world]]) <= set(living["id"])
            for animal in now.ids[world, now.newborn[world]]:
                assert (world, episodes[world], animal) not in seen
                seen.add((world, episodes[world], animal))
            lasts.update((world, episodes[world], it) for it in now.ids[world, ended[world]])
            rabbits = (living["species"] == "rabbit").sum()
            totals["unseated"] += rabbits > now.alive[world].sum() > 0
        totals.update(died=now.terminated.sum(), cut=now.truncated.sum())
        last = now
    still = {(w, episodes[w], it) for w in range(3) for it in last.ids[w, last.alive[w]]}
    assert set(lasts.values()) == {1}
    assert seen <= lasts.keys() | still
    assert min(episodes) >= 2
    assert all(totals[it] > 0 for it in ("birth", "death", "rewarded", "died", "cut")), totals
    assert (totals["unseated"] > 0) == (seats == 3)


def test_when_all_die_at_once_each_is_terminated_and_the_world_begins_again():
    worlds = ecogym.make_worlds(PRIORITY, 2, seats={"rabbit": 50}, scenario=DOOMED)
    first = worlds.reset(seed=0)
    steps = [it["rabbit"] for it in play(worlds, 40, first)]
    at = next(number for number, it in enumerate(steps) if not it.alive.any())
    assert sum(it.terminated.sum() for it in steps[: at + 1]) == first["rabbit"].alive.sum() > 0
    assert not any(it.truncated.any() for it in steps)
    assert np.array_equal(steps[at + 1].newborn, first["rabbit"].newborn)


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@SEATS
def test_world_k_equals_a_single_world_with_seed_s_plus_k(env_id, seats):
    options = {"seats": {"rabbit": seats}, "scenario": HECTIC, "randomise": RULES, "duration": 40}
    options |= {"observation": "rich", "deciders": {"rabbit": {"fsm": 1, "random": 1}}}
    batch, single = (ecogym.make_worlds(env_id, it, **options) for it in (4, 1))
    first, alone = batch.reset(seed=10), single.reset(seed=12)
    assert_same(first, alone, 2, 0)
    totals = Counter()
    for step, own in zip(play(batch, 250, first), play(single, 250, alone), strict=True):
        assert_same(step, own, 2, 0)
        totals.update(it["event"] for it in events_in(single, 0))
        totals.update(ends=own["rabbit"].truncated.any())
    assert np.array_equal(batch.state()[2], single.state()[0])
    assert min(totals["birth"], totals["death"]) > 0
    assert totals["ends"] >= 3


def with_changes():
    flood = {"at": 20, "terrain": {"water_level": 0.45}}
    famine = {"at": 30, "species": {"rabbit": {"resting_cost": 1.0, "litter": 5}}}
    return small("meadow").changed(changes=[flood, famine])


def with_heightmap():
    return small("meadow").changed(terrain={"heightmap": np.arange(12.0).reshape(3, 4)})


@pytest.mark.slow
@pytest.mark.parametrize("randomise", [None, "wild"])
@pytest.mark.parametrize(
    "name",
    ["glade", "meadow-hilly", "wildwood", "evowild", "valley", with_changes, with_heightmap],
)
def test_a_world_goes_as_a_simulation_of_its_drawn_scenario(name, randomise):
    """With seats that only frozen policies take, and with a user's mechanisms."""
    scenario = name() if callable(name) else small(name)
    species, rules = next(iter(scenario.species)), [Frailty(40), Trails()]
    options = {"scenario": scenario, "randomise": randomise, "mechanisms": rules}
    worlds = ecogym.make_worlds(
        PRIORITY, 3, seats={species: 2}, opponents={species: ["fsm"]}, **options
    )
    step = worlds.reset(seed=5)
    sims = [ecogym.Simulation(worlds.scenario_of(it), 5 + it, mechanisms=rules) for it in range(3)]
    assert len({it.scenario.terrain.width for it in sims}) == (3 if randomise else 1)
    for _ in play(worlds, 150, step):
        for sim in sims:
            sim.step()
    for number, sim in enumerate(sims):
        found, expected = worlds.animals(number), sim.animals()
        assert sim.statistics()["species"][species]["deaths"]["frailty"] > 0
        assert worlds.scenario_of(number) == sim.scenario
        for column, values in found.items():
            np.testing.assert_array_equal(values, expected[column][expected["id"].argsort()])


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_with_enough_seats_each_life_earns_what_it_does_under_pettingzoo(env_id):
    options = {"scenario": HECTIC, "duration": 40, "reward": "thrive"}
    worlds = ecogym.make_worlds(env_id, 1, seats={"rabbit": 2000}, **options)
    env = ecogym.make_parallel(env_id, **options)
    script = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    observations, expected, found = env.reset(seed=3)[0], defaultdict(float), defaultdict(float)
    for step in play(worlds, 80, worlds.reset(seed=3)):
        actions = script.act(np.array([observations[it] for it in env.agents]))
        observations, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        own = step["rabbit"]
        for seat in np.flatnonzero(own.ids[0] >= 0):
            found[f"rabbit_{own.ids[0, seat]}"] += own.rewards[0, seat]
        for agent, reward in rewards.items():
            expected[agent] += reward
    assert len(found) > FOUNDERS
    assert found == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(worlds.state()[0], env.state())


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["glade", small("valley")], ids=["glade", "valley"])
def test_threads_change_nothing(scenario, monkeypatch):
    monkeypatch.setattr("ecogym.world.store.ROWS_PER_THREAD", 20)
    options = {"scenario": scenario, "randomise": "wild", "observation": "rich", "duration": 40}
    one, two = (ecogym.make_worlds(STEERING, 5, threads=it, **options) for it in (1, 2))
    for a, b in zip(*(play(it, 100, it.reset(seed=1)) for it in (one, two)), strict=True):
        assert_same(a, b)


@pytest.mark.slow
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
@pytest.mark.parametrize("scenario", [HECTIC, small("valley")], ids=["hectic", "valley"])
def test_a_copy_at_step_137_goes_on_identically(clone, scenario):
    worlds = ecogym.make_worlds(
        PRIORITY,
        3,
        seats={"rabbit": 6},
        scenario=scenario,
        randomise=RULES,
        mechanisms=[Frailty()],
        observation=["rich", Wear()],
        duration=50,
    )
    clone(worlds).reset(seed=0)
    *_, step = play(worlds, 137, worlds.reset(seed=0))
    for a, b in zip(*(play(it, 150, step) for it in (clone(worlds), worlds)), strict=True):
        assert_same(a, b)


def test_what_a_step_gave_never_changes_and_writing_to_it_changes_nothing():
    one, two = (ecogym.make_worlds(PRIORITY, 2, scenario=HECTIC, duration=10) for _ in range(2))
    step, spoilt, kept = one.reset(seed=0), two.reset(seed=0), []
    for _ in range(50):
        kept.append((step, copy.deepcopy(step)))
        actions = scripted(one, step)
        for array in (it for own in spoilt.values() for it in own):
            array[...] = 1
        step, spoilt = one.step(actions), two.step(actions)
        assert_same(step, spoilt)
    for pair in kept:
        assert_same(*pair)


def test_species_may_differ_in_action_observation_and_reward():
    worlds = ecogym.make_worlds(
        STEERING,
        2,
        seats={"Rabbit": 70, "wolf": 4},
        action={"wolf": "priority"},
        observation={"rabbit": ["classic", Nearest("wolf", 2)]},
        reward={"rabbit": lambda outcomes: outcomes.energy, "wolf": {"hydration": 2}},
    )
    *_, step = play(worlds, 30, worlds.reset(seed=0))
    rabbits, wolves = step["rabbit"], step["wolf"]
    assert (rabbits.observations.shape, wolves.observations.shape) == ((2, 70, 28), (2, 4, 6))
    assert rabbits.rewards[rabbits.alive] == pytest.approx(rabbits.observations[rabbits.alive, 0])
    assert wolves.rewards == pytest.approx(2 * wolves.observations[..., 1])
    assert worlds.reward_terms == {"rabbit": ("custom",), "wolf": ("hydration",)}
    assert np.array_equal(wolves.terms[..., 0], wolves.rewards)
    for name, own in step.items():
        assert all(it in worlds.observation_spaces[name] for it in own.observations[0])
    assert worlds.state()[1] in worlds.state_space
    assert worlds.render(1).std() > 10


def test_a_pool_plays_some_worlds_and_leaves_their_seats_empty():
    def idle(observations):
        return np.zeros(len(observations), int)

    pool = {"learner": 2, idle: 1, "fsm": 1}
    worlds = ecogym.make_worlds(PRIORITY, 60, opponents={"wolf": pool}, duration=5)
    step = worlds.reset(seed=0)
    players = [worlds.players(it)["wolf"] for it in range(60)]
    assert Counter(players) == pytest.approx({"learner": 30, "idle": 15, "fsm": 15}, abs=10)
    assert step["wolf"].alive.any(axis=1).tolist() == [it == "learner" for it in players]
    assert step["rabbit"].alive.all()
    worlds.set_opponents({"wolf": [idle]})
    *_, step = play(worlds, 10, step)
    assert [worlds.players(it)["wolf"] for it in range(60)] == players
    *_, step = play(worlds, 9, step)
    assert worlds.players(7) == {"rabbit": "learner", "wolf": "idle"}
    assert not step["wolf"].alive.any()
    animals = worlds.animals(7)
    assert set(animals["state"][animals["species"] == "wolf"]) == {"wandering"}


@pytest.mark.parametrize(
    ("until", "ends"), [("first_extinction", True), ("last_extinction", False)]
)
def test_a_world_ends_with_the_first_or_last_of_its_seated_species(until, ends):
    cull = Hook(after_tick=lambda it: it.kill(it.animals["species"] == "wolf", cause="removal"))
    worlds = ecogym.make_worlds(PRIORITY, 1, mechanisms=[cull], until=until)
    [step] = play(worlds, 1, worlds.reset(seed=0))
    assert step["wolf"].terminated.all()
    assert step["rabbit"].truncated.all() == ends


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda it: it.update(fox=it["wolf"]), "Unknown species 'fox'"),
        (lambda it: it.pop("wolf"), r"wolf has no actions. Give an array of shape \(2, 8, 2\)"),
        (lambda it: it.update(wolf=it["wolf"][0]), r"wolf: Expected .* \(2, 8, 2\), got \(8, 2\)"),
        (lambda it: it["wolf"].__setitem__((1, 5, 0), np.nan), "wolf: Actions must be finite"),
        (lambda it: it.update(wolf=it["wolf"].astype(str)), "wolf: Actions must be numbers"),
        (lambda it: it.update(wolf=[[1], [1, 2]]), "wolf: "),
    ],
)
def test_bad_actions_change_nothing_and_those_of_empty_seats_are_ignored(spoil, message):
    one, two = (ecogym.make_worlds(STEERING, 2, seats={"rabbit": 9, "wolf": 8}) for _ in range(2))
    with pytest.raises(EcogymError, match=r"Call reset\(\) first"):
        one.step({})
    step, _ = one.reset(seed=0), two.reset(seed=0)
    spoil(bad := {name: it + 0.3 for name, it in scripted(one, step).items()})
    with pytest.raises(EcogymError, match=message):
        one.step(bad)
    good, careless = scripted(one, step), scripted(one, step)
    careless["wolf"][:, 6:] = np.nan
    assert_same(one.step(careless), two.step(good))


def test_after_a_mechanism_has_failed_the_worlds_need_a_reset_and_then_go_on():
    rule = Hook(after_tick=lambda world: 1 / int(world.time[0] != 1))
    worlds = ecogym.make_worlds(PRIORITY, 2, mechanisms=[rule])
    first = worlds.reset(seed=0)
    with pytest.raises(ecogym.MechanismError, match="after_tick"):
        list(play(worlds, 2, first))
    with pytest.raises(EcogymError, match="again after a step that failed"):
        worlds.step(scripted(worlds, first))
    assert_same(worlds.reset(seed=0), first)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seats": 64}, "seats must map species to numbers"),
        ({"seats": {}}, "At least one species"),
        ({"seats": {"rabit": 4}}, "Did you mean 'rabbit'"),
        ({"seats": {"rabbit": 0}}, "The seats of rabbit must be"),
        ({"seats": {"wolf": 2}, "scenario": "meadow-no-wolves"}, "wolf"),
        ({"scenario": "forest"}, "At least one species"),
        ({"num_worlds": 0}, "num_worlds must be"),
        ({"randomize": "wild"}, "Did you mean 'randomise'"),
        ({"reward": {"wolf": "thrive"}, "seats": {"rabbit": 3}}, "wolf has no seats, and so takes"),
        ({"opponents": {"wolf": [{"fsm": 1}]}}, "are a list such as"),
        ({"opponents": {"wolf": "fsm"}}, "are a list such as"),
        ({"opponents": {"wolf": ["learner"]}, "seats": {"rabbit": 3}}, "wolf has no seats"),
        ({"opponents": {"wolf": {"fsm": -1}}}, "shares of deciders"),
        ({"until": "death"}, "first_extinction"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(EcogymError, match=message):
        ecogym.make_worlds(PRIORITY, **options)
