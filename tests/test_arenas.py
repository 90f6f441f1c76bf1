import collections
import copy
import itertools
from collections import Counter

import numpy as np
import pytest
from ids import ANIMALS, scripted_for
from scenes import always

import ecogym
from ecogym import Arena, EcogymError
from ecogym.tasks.arena import FIELDS
from ecogym.tasks.staging import Setting
from ecogym.world.codes import Ground, State
from ecogym.world.tick import refresh

FLEE = 4


def others(env):
    return env.arenas.worlds.living_animals(0)[1:]


def play(env, seed=0):
    """An episode under the scripted policy: (observation before, action, reward, info after)."""
    observation, policy, steps, over = env.reset(seed=seed)[0], scripted_for(env), [], False
    while not over:
        action = policy([observation])[0]
        after, reward, over, _, info = env.step(action)
        steps.append((observation, action, reward, info))
        observation = after
    return steps


def test_compiled_code_knows_the_fields_in_their_order():
    assert tuple(setting.name.lower() for setting in Setting) == FIELDS


@pytest.mark.slow
def test_the_classic_arenas_are_the_papers():
    env, places = ecogym.make("RabbitPriority-v0"), []
    for seed in range(2):
        env.reset(seed=seed)
        for _ in range(50):
            env.step(0)
        assert others(env)["species"].tolist() == [0, 0, 1, 1]
        places.append(others(env)[["x", "y"]].tolist())
    assert np.abs(np.subtract(*places)).max() < 8  # a pond may push one off its post
    assert env.layout.observations == (
        "energy",
        "hydration",
        "can_eat",
        "can_drink",
        "can_mate",
        "can_flee",
    )
    steering = ecogym.make("RabbitSteering-v0")
    steering.reset(seed=0)
    assert (others(steering)["species"].tolist(), steering.observation_space.shape) == ([0], (14,))


def test_the_priority_reward_is_equation_3_2_with_its_two_bonuses():
    env, total = ecogym.make("RabbitPriority-v0", arena={"size": 24}), []
    observation, _ = env.reset(seed=0)
    for step in range(40):
        action = FLEE * (step % 2)
        after, reward, *_, info = env.step(action)
        needs = -((1 - after[0]) + (1 - after[1])) / (900 / 0.5)
        expected = {"not_fleeing": -observation[5] * (action != FLEE), "needs": needs, "mating": 0}
        assert info["reward_terms"] == pytest.approx(expected)
        assert reward == pytest.approx(sum(expected.values()))
        observation, total = after, [*total, reward]
    assert min(total) < -1
    *_, (_, _, reward, info) = play(ecogym.make("RabbitPriority-v0"))
    assert (info["is_success"], info["cause"], info["reward_terms"]["mating"]) == (True, "", 2)


def test_the_six_steering_terms():
    steps = play(ecogym.make("RabbitSteering-v0"))
    for (before, action, reward, info), (after, *_) in itertools.pairwise(steps):
        terms, (throttle, turn) = info["reward_terms"], action
        assert terms["locomotion"] == pytest.approx((0.5 * throttle + 0.5) * 0.0025 - 0.0025)
        assert terms["rotation"] == pytest.approx(-0.0025 * abs(turn))
        gained = 0.1 * np.maximum(after[:2] - before[:2], 0)
        assert (terms["eating"], terms["drinking"]) == pytest.approx(gained, abs=5e-4)
        assert reward == pytest.approx(sum(terms.values()))
    sums = {term: sum(step[3]["reward_terms"][term] for step in steps) for term in terms}
    assert (sums["mating"], sums["dying"]) == (2, 0)
    assert min(sums["eating"], sums["drinking"]) > 0.02
    starved = play(ecogym.make("RabbitSteering-v0", arena={"food": 0, "energy": 0.05}))
    assert starved[-1][3]["reward_terms"]["dying"] == -1


def test_steering_sees_in_its_own_frame():
    env = ecogym.make(
        "RabbitSteering-v0", observation="rich", arena={"urge": 1, "predators": 1, "ponds": 0}
    )
    env.reset(seed=0)
    worlds = env.arenas.worlds
    for row, (x, y) in enumerate([(30, 61), (25, 61), (30, 55)]):  # the agent, a mate and a wolf
        worlds.animals[row]["x"], worlds.animals[row]["y"] = x, y
    worlds.animals[0]["heading_x"], worlds.animals[0]["heading_y"] = 0, 1
    refresh(worlds, worlds.everyone)
    seen = dict(zip(env.layout.observations, env.arenas.observe()[0][0].tolist(), strict=True))
    expected = {
        **{"mate_ahead": 0, "mate_left": 1, "mate_distance": 5 / 15, "crowding": 1 / 4},
        **{"threat_ahead": -1, "threat_left": 0, "threat_distance": 6 / 16},
        **{"water_ahead": 0, "water_left": 0, "water_distance": 1},
        **{"clear_left": 0.5, "clear_ahead": 0.25, "clear_right": 0.5, "ready": 1, "trait_size": 0},
    }
    assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_the_offspring_reward_pays_for_each_child_over_a_whole_life():
    steps = play(
        ecogym.make("RabbitPriority-v0", reward="offspring", arena={"food": 30, "predators": 0})
    )
    rewards, info = [step[2] for step in steps], steps[-1][3]
    assert (len(steps), info["cause"], set(rewards)) == (1800, "age", {0, 2})
    assert sum(rewards) == info["children"] >= 8


def test_a_reward_function_and_a_table_of_weights_see_the_whole_batch():
    def thrift(outcomes):
        assert len(outcomes) == 16
        return 3 * outcomes.eaten.astype(float) - outcomes.wasted

    kinds = (thrift, {"eaten": 3, "Wasted": -1})
    batches = [ecogym.make_vec(ANIMALS[0], 16, reward=it, arena={"energy": 0.8}) for it in kinds]
    for envs in batches:
        envs.reset(seed=0)
    terms = []
    for _ in range(40):
        (_, by_function, *_), (_, by_table, _, _, info) = (
            envs.step(np.ones(16, int)) for envs in batches
        )
        assert by_function == pytest.approx(by_table, abs=1e-6)
        terms.append((info["reward_terms"]["eaten"].sum(), info["reward_terms"]["wasted"].sum()))
    eaten, wasted = np.sum(terms, axis=0)
    assert wasted < 0 < eaten


@pytest.mark.parametrize("bad", [lambda outcomes: 1.0, lambda outcomes: outcomes.eaten * np.nan])
def test_a_bad_reward_function_is_named(bad):
    env = ecogym.make(ANIMALS[0], reward=bad)
    env.reset()
    with pytest.raises(EcogymError, match="reward function <lambda>"):
        env.step(0)


def test_every_field_is_drawn_from_its_range_and_takes_effect():
    envs = ecogym.make_vec("RabbitPriority-v0", 300, arena=(wild := Arena.load("wild")))
    observations, info = envs.reset(seed=0)
    drawn, worlds = info["arena"], envs.arenas.worlds
    for name, (low, high) in zip(FIELDS, wild.ranges(), strict=True):
        if name.endswith("_move"):
            assert drawn[name].mean() == pytest.approx(0.9, abs=0.06)
        else:
            assert low <= drawn[name].min() <= drawn[name].max() <= high
            assert np.ptp(drawn[name]) >= (0.3 if name == "traits" else 0.9) * (high - low)
    assert pytest.approx(np.array([drawn["energy"], drawn["hydration"]])) == observations[:, :2].T
    for world in range(30):
        animals, land = worlds.living_animals(world), worlds.land(world)
        own = {name: drawn[name][world] for name in FIELDS}
        assert np.bincount(animals["species"], minlength=2).tolist() == [
            1 + own["mates"] + own["competitors"],
            own["predators"],
        ]
        still = own["mates"] * (1 - own["mates_move"]) + own["predators"] * (
            1 - own["predators_move"]
        )
        assert animals["anchored"].sum() == still
        assert len(worlds.standing_plants(world)) == own["food"]
        assert len(land) == np.ceil(own["size"] / 2)
        assert 0.2 * own["hills"] < np.ptp(land["height"]) <= own["hills"] + 1e-3
        assert (land["ground"] == Ground.WATER).any()
        assert len(np.unique(land["region"][land["ground"] == Ground.LAND])) == 1


def test_ranges_can_grow_while_episodes_are_under_way():
    changed, control = (ecogym.make_vec(ANIMALS[0], 4, max_episode_steps=20) for _ in range(2))
    changed.reset(seed=0), control.reset(seed=0)
    changed.set_arena(Arena(size=200, competitors=50, food=300))
    for _ in range(20):
        assert (changed.step([1] * 4)[0] == control.step([1] * 4)[0]).all()
    assert changed.step([1] * 4)[4]["arena"]["size"].tolist() == [200] * 4


def test_other_animals_follow_the_users_policies_and_are_replaced_when_they_die():
    arena = {"prey": 6, "size": 40, "predators": 0, "food": 0, "energy": 1, "hydration": 1}
    env = ecogym.make(
        "WolfPriority-v0", arena=arena, deciders=dict.fromkeys(["rabbit", "deer"], always("water"))
    )
    env.reset(seed=0)
    first, states = set(others(env)["id"].tolist()), set()
    for _ in range(300):
        env.step(1)
        states |= set(others(env)["state"].tolist())
    assert State.GOING_TO_WATER in states
    assert State.FLEEING not in states
    assert len(others(env)) >= 7
    assert set(others(env)["id"].tolist()) - first


def test_prey_runs_from_a_hunting_agent():
    env, fled = ecogym.make("WolfSteering-v0"), 0
    observation, _ = env.reset(seed=0)
    for _ in range(100):
        observation = env.step(scripted_for(env)([observation])[0])[0]
        fled += (others(env)["state"] == State.FLEEING).sum()
    assert fled > 20


def test_a_stationary_wolf_kills_a_rabbit_that_stops_beside_it():
    env = ecogym.make(
        "RabbitSteering-v0", observation="rich", arena={"predators": 1, "size": 30, "ponds": 0}
    )
    observation, over = env.reset(seed=0)[0], False
    wolf, agent = others(env)[-1], env.arenas.worlds.animals[0]
    while not over:
        east, north = wolf.x - agent.x, wolf.y - agent.y
        turn = np.angle(
            (east + 1j * north) / (agent.heading_x + 1j * agent.heading_y)
        ) / np.radians(110)
        _, _, over, _, info = env.step([0 if np.hypot(east, north) > 1.2 else -1, turn])
    assert (info["cause"], observation in env.observation_space) == ("predation", True)


def test_a_curriculum_advances_on_success_only():
    curriculum = ecogym.Curriculum("classic", "wild", stages=2, success=0.5, episodes=4)
    assert curriculum.arena == Arena()
    assert [curriculum.record(it) for it in ([1, 0, 0], [0], [1, 1, 0, 0])] == [False, False, True]
    assert curriculum.arena.size == (67, 107)
    assert [curriculum.record([1] * 4) for _ in range(2)] == [True, False]
    assert curriculum.arena == Arena.load("wild")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arena": {"size": (90, 30)}}, "size: must be a number from 16 to 1000, or a range"),
        ({"arena": {"food": 2.5}}, "food: must be a whole number"),
        ({"arena": {"hills": np.nan}}, "hills: must be a number"),
        ({"arena": {"predator": 1}}, "Did you mean 'predators'"),
        ({"arena": "wilde"}, "Did you mean 'wild'"),
        ({"observations": "rich"}, "Did you mean 'observation'"),
        ({"specie": "wolf"}, "Did you mean 'species'"),
        ({"max_episode_step": 9}, "Did you mean 'max_episode_steps'"),
        ({"reward": {"eatn": 1}}, "Did you mean 'eaten'"),
        ({"reward": {"eaten": "a lot"}}, "must be a number"),
        ({"reward": {"eaten": 1e39}}, "must be a number within ±1e"),
        ({"reward": {"eaten": 1, "Eaten": 2}}, "given twice"),
        ({"deciders": {"wolf": "fsm", "Wolf": "random"}}, "given twice"),
        ({"max_episode_steps": np.nan}, "max_episode_steps must be a whole number"),
        ({"deciders": {"wolfe": "fsm"}}, "Did you mean 'wolf'"),
        ({"env_id": "RabitPriority-v0"}, "Did you mean 'RabbitPriority-v0'"),
        ({"env_id": "EcosystemPriority-v0"}, "make_parallel"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(EcogymError, match=message):
        ecogym.make(**{"env_id": ANIMALS[0]} | options)


def test_any_sequence_is_a_steering_action():
    def after(action):
        (env := ecogym.make("RabbitSteering-v0")).reset(seed=0)
        return env.step(action)[0].tolist()

    assert after(collections.deque([1, 0.5])) == after(np.array([1, 0.5]))


def test_an_arena_under_water_is_drawn_again_as_in_the_single_env():
    wet = {"size": 16, "water_level": 0.5, "ponds": 0}
    envs, env = ecogym.make_vec(ANIMALS[0], 40, arena=wet), ecogym.make(ANIMALS[0], arena=wet)
    observations = envs.reset(seed=0)[0]
    assert envs.arenas.episodes["number"].max() > 1
    assert observations.tolist() == [env.reset(seed=seed)[0].tolist() for seed in range(40)]
    with pytest.raises(EcogymError, match="no land"):
        ecogym.make(ANIMALS[0], arena={"size": 16, "ponds": 1000}).reset(seed=0)


def test_the_reported_traits_are_those_within_the_bounds():
    info = ecogym.make(ANIMALS[0], arena={"traits": 5}).reset()[1]
    assert info["arena"]["traits"] == pytest.approx((8 * 2 + 7.5 / 6 + 360 / 200) / 10)


@pytest.mark.parametrize("reward", [lambda it: -it.died, lambda it: it.eatn])
def test_a_reward_function_that_misreads_the_outcomes_is_shown_them(reward):
    env = ecogym.make("RabbitPriority-v0", reward=reward)
    env.reset(seed=0)
    with pytest.raises(ecogym.EcogymError, match=r"died \(bool\).*eaten \(float32\)"):
        env.step(0)


def test_a_single_env_speaks_of_a_single_actions_shape():
    env = ecogym.make("RabbitSteering-v0")
    env.reset(seed=0)
    with pytest.raises(ecogym.EcogymError, match=r"shape \(2,\), got \(\)"):
        env.step(0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "preset", [it for it in ecogym.Scenario.presets() if ecogym.Scenario.load(it).species]
)
def test_every_species_of_every_preset_lives_in_an_arena(preset):
    for species in ecogym.Scenario.load(preset).species:
        options = {"scenario": preset, "species": species, "arena": "wild", "reward": "thrive"}
        envs, fsm = ecogym.make_vec("RabbitPriority-v0", 8, **options), ecogym.load_policy("fsm")
        observations, totals, terms = envs.reset(seed=0)[0], Counter(), ["eaten", "drunk", "mated"]
        if (preset, species) in (("genesis", "wolf"), ("menagerie", "fox")):
            terms.remove("mated")  # as their urge takes longer than this to rise
        for _ in range(1200):
            observations, *_, infos = envs.step(fsm.act(observations))
            totals.update({it: infos["reward_terms"][it].sum() for it in terms})
            if min(totals.values()) > 0:
                break
        assert min(totals.values()) > 0, (species, totals)


def test_an_arena_of_the_valley_has_its_habits_and_keeps_its_plants():
    options = {"scenario": "valley", "arena": "wild", "observation": "extended", "until": "death"}
    envs, fsm = (
        ecogym.make_vec("RabbitPriority-v0", 8, **options),
        ecogym.load_policy("fsm-extended"),
    )
    observations, infos = envs.reset(seed=0)
    worlds, seen = envs.arenas.worlds, []
    for _ in range(1500):
        observations, *_, infos = envs.step(fsm.act(observations))
        seen.append(observations)
        assert (infos["action_mask"][:, 5:] == observations[:, 33:36]).all()
    named = envs.layout.named(np.array(seen))
    assert all(named[it].any() for it in ("asleep", "hidden", "can_rest"))
    assert (worlds.tables.sites["plant_count"] == envs.arenas.settings[FIELDS.index("food")]).all()
    twin, actions = copy.deepcopy(envs), np.ones(8, int)
    for _ in range(30):
        assert envs.step(actions)[0].tolist() == twin.step(actions)[0].tolist()
