"""The ant's rules, in small worlds that are drawn as text."""

import math

import gymnasium
import numpy as np
import pytest

import ecogym
from ecogym.ant.batch import TALLIES
from ecogym.ant.state import NEVER, TERMS, Cell, Term

AHEAD, LEFT, RIGHT, WAIT = [0, 1], [-1, 1], [1, 1], [0, -1]
THINGS = {"#": Cell.OBSTACLE, "f": Cell.FOOD, "m": Cell.MATE}


def scene(things="", at=(5, 15), state=None, **options):
    """An empty world of size 21. `things` lie in a row north of the ant, which faces them."""
    env = ecogym.make("AntForage-v0", size=21, obstacles=0, food=0, mates=0, **options)
    env.reset(seed=0)
    (ant,), (cells,), (visits,) = env.ants.grids
    for name, value in {"x": at[0], "y": at[1], "heading": 0, **(state or {})}.items():
        ant[name] = value
    visits[:], visits[ant.y, ant.x] = NEVER, 0
    for distance, sign in enumerate(things, 1):
        if sign in THINGS:
            cells[ant.y - distance, ant.x] = THINGS[sign]
    return env, ant, cells


def paid(env, action):
    _, reward, _, _, info = env.step(action)
    assert reward == sum(info["reward_terms"].values())
    return {term: value for term, value in info["reward_terms"].items() if value}


def sensed(env):
    return dict(zip(env.layout.observations, env.ants.observe()[0][0].tolist(), strict=True))


def test_the_world_is_the_papers():
    env = ecogym.make("AntForage-v0")
    env.reset(seed=0)
    (cells,) = env.ants.grids.cells
    assert cells.shape == (60, 60)
    assert np.argwhere(cells == Cell.NEST).tolist() == [[30, 30]]
    assert np.bincount(cells[1:-1, 1:-1].ravel()).tolist() == [58**2 - 146, 100, 30, 15, 1]
    assert (cells == Cell.OBSTACLE).sum() == 100 + 4 * 59
    assert tuple(term.name.lower() for term in Term) == TERMS


def test_a_step_pays_and_a_new_cell_pays_more():
    env, ant, _ = scene()
    assert paid(env, WAIT) == paid(env, [1, 0]) == {}
    assert (ant.x, ant.y, ant.heading) == (5, 15, 1)
    assert [paid(env, LEFT) for _ in range(3)] == [{"step": 1, "explore": 5}] * 3
    assert paid(env, LEFT) == {"step": 1}
    assert (ant.x, ant.y, ant.explored) == (5, 15, 3)


@pytest.mark.parametrize(
    ("direction", "cell"), [(-0.34, (4, 15)), (-0.33, (5, 14)), (0.33, (5, 14)), (0.34, (6, 15))]
)
def test_each_direction_has_a_third_of_the_control(direction, cell):
    env, ant, _ = scene()
    env.step([direction, 0.01])
    assert (ant.x, ant.y) == cell


@pytest.mark.parametrize("where", [{"things": "#"}, {"at": (5, 1)}], ids=["obstacle", "wall"])
def test_a_collision_is_foreseen_costs_and_moves_nothing(where):
    env, ant, _ = scene(**where)
    before = (ant.x, ant.y)
    assert sensed(env)["step_ok"] == 0
    assert paid(env, AHEAD) == {"hit": -100}
    assert (ant.x, ant.y, ant.collisions) == (*before, 1)


@pytest.mark.parametrize(
    ("thing", "term", "need", "other"),
    [("f", "eat", "hunger", "libido"), ("m", "mate", "libido", "hunger")],
)
def test_eating_and_mating_end_one_need_and_the_goal_turns_up_elsewhere(thing, term, need, other):
    env, ant, cells = scene(thing, state={"hunger": 70, "libido": 70})
    assert paid(env, AHEAD) == {"step": 1, "explore": 5, term: 50}
    assert (ant[need], ant[other] > 70, ant.carrying) == (0, True, False)
    assert (cells[14, 5], (cells == THINGS[thing]).sum()) == (Cell.EMPTY, 1)


def test_needs_rise_and_cost_at_their_greatest():
    env, ant, _ = scene()
    bills = [paid(env, WAIT) for _ in range(210)]
    assert bills == [{}] * 99 + [{"hunger": -3}] * 100 + [{"hunger": -3, "libido": -3}] * 11
    assert (ant.hunger, ant.libido) == (100, 100)


def test_a_content_ant_carries_food_home_and_heeds_nothing_on_the_way():
    env, ant, cells = scene("fmf", at=(10, 14))
    assert "eat" not in paid(env, AHEAD)
    ant.hunger = ant.libido = 90
    assert list(sensed(env).values()) == [0, 0, 1, 0.5, 0.5, 0.5, 1]
    assert [paid(env, AHEAD) for _ in range(2)] == [{"step": 1, "explore": 5}] * 2
    assert cells[11:13, 10].tolist() == [Cell.FOOD, Cell.MATE]
    assert paid(env, AHEAD)["forage"] == 900
    assert (ant.carrying, ant.deliveries, ant.meals) == (False, 1, 0)
    assert not any("forage" in paid(env, LEFT) for _ in range(4))  # over the nest again


@pytest.mark.parametrize("need", ["hunger", "libido"])
def test_either_need_keeps_the_ant_from_foraging(need):
    env, _, _ = scene("f", state={need: 50})
    assert "eat" in paid(env, AHEAD)


def test_intentions_follow_the_papers_formula():
    env, _, _ = scene(".f.mf", state={"hunger": 40, "libido": 10})
    assert sensed(env)["eat"] == pytest.approx(0.4 + 0.6 * 4 / 6)
    assert sensed(env)["mate"] == pytest.approx(0.1 + 0.9 * 2 / 6)
    env, _, _ = scene("......f", state={"hunger": 40})
    assert sensed(env)["eat"] == pytest.approx(0.4)


def bearing(ant, x, y):
    """Degrees to the right of the ant's heading, with straight behind as 180."""
    turned = math.degrees(math.atan2(x - ant.x, ant.y - y)) - 90 * ant.heading
    return 180 - round(180 - turned, 6) % 360


def side(degrees):
    return 0.5 if abs(degrees) <= 45 else float(degrees > 0)


@pytest.mark.parametrize("angle", [90, 180, 360])
def test_vision_agrees_with_plain_geometry(angle):
    envs = ecogym.make_vec(
        "AntForage-v0", 300, size=14, obstacles=9, food=3, mates=3, view_angle=angle
    )
    observations, _ = envs.reset(seed=0)
    for seen, ant, cells, _ in zip(observations, *envs.ants.grids, strict=True):
        assert seen[5] == side(bearing(ant, 7, 7))
        for thing, intention, direction in ((Cell.FOOD, 1, 3), (Cell.MATE, 0, 4)):
            goals = [
                (math.hypot(x - ant.x, y - ant.y), bearing(ant, x, y))
                for y, x in np.argwhere(cells == thing)
            ]
            goals = [it for it in goals if it[0] <= 6 and abs(it[1]) <= angle / 2] or [(6, 0)]
            nearest = min(goals)[0]
            assert seen[intention] == pytest.approx(1 - nearest / 6, abs=1e-6)
            assert seen[direction] in [side(it[1]) for it in goals if it[0] == nearest]
    assert set(observations[:, 3]) == ({0.5} if angle == 90 else {0, 0.5, 1})


def test_the_fullest_world_keeps_its_things_and_every_input_varies():
    options = {"size": 7, "obstacles": 2, "food": 5, "mates": 5, "content_below": 3}
    envs = ecogym.make_vec("AntForage-v0", 50, **options)
    seen = [envs.reset(seed=0)[0]]
    envs.action_space.seed(0)
    seen += [envs.step(envs.action_space.sample())[0] for _ in range(200)]
    assert all(it in envs.observation_space for it in seen)
    assert np.ptp(np.concatenate(seen), axis=0).all()
    assert all(envs.ants.episodes[tally].any() for tally in TALLIES)
    for cells in envs.ants.grids.cells:
        assert np.bincount(cells.ravel()).tolist() == [12, 26, 5, 5, 1]


def test_a_life_is_truncated_with_its_tallies_and_the_next_has_a_new_world():
    env, _, cells = scene("m#", steps=3, reward={"hit": -7})
    first = cells.copy()
    *_, (_, reward, terminated, truncated, info) = [env.step(AHEAD) for _ in range(3)]
    assert (reward, terminated, truncated) == (-7, False, True)
    assert [info[tally] for tally in TALLIES] == [0, 0, 1, 2, 1]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(AHEAD)
    env.reset()
    assert (cells != first).any()
    assert not any(env.ants.episodes[tally] for tally in TALLIES)


@pytest.mark.parametrize("make", [ecogym.make, ecogym.make_vec])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 10}, "room for 32"),
        ({"foods": 3}, "Did you mean 'food'"),
        ({"reward": {"forrage": 1}}, "Did you mean 'forage'"),
        ({"hunger_rate": math.nan}, "hunger_rate"),
        ({"steps": 0}, "steps"),
        ({"render_mode": "ansi"}, "render_mode"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_bad_options_are_named(make, options, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        make("AntForage-v0", **options)
