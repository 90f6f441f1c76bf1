"""The reward's `burnt` and `shared`."""

import numpy as np
import pytest
from ids import HECTIC

import ecogym

ECOSYSTEM = "EcosystemPriority-v0"
OWN = {"eaten": 2, "burnt": -1, "distance": 0.1}


def test_the_energy_burnt_is_what_an_animal_loses_but_for_its_meals():
    scenario = ecogym.Scenario.load("glade").changed(effort=True, calls=True)
    observation = ["classic", ecogym.sensors.Calls()]
    reward = {"energy": 1, "eaten": 1, "burnt": 1}
    worlds = ecogym.make_worlds(
        ECOSYSTEM, scenario=scenario, seats={"rabbit": 20}, observation=observation, reward=reward
    )
    last, rng, meals = worlds.reset(seed=0)["rabbit"], np.random.default_rng(0), 0
    for _ in range(60):
        actions = np.where(last.masks[..., 1], 1, rng.integers(last.masks.shape[-1], size=(1, 20)))
        step = worlds.step({"rabbit": actions})["rabbit"]
        lives = last.alive & step.alive & ~step.has_mated
        energy, eaten, burnt = step.terms[lives].T
        assert (burnt > 0).all()
        assert energy == pytest.approx(last.observations[lives, 0] + eaten - burnt, abs=1e-5)
        last, meals = step, meals + np.count_nonzero(eaten)
    assert meals


def in_worlds(reward):
    """Each of these gives the terms of some steps, with the team of each row."""
    seats = {"rabbit": 30, "wolf": 3}
    worlds = ecogym.make_worlds(ECOSYSTEM, 3, scenario=HECTIC, seats=seats, reward=reward)
    last = worlds.reset(seed=0)
    for _ in range(20):
        step = worlds.step({name: np.ones((3, count), int) for name, count in seats.items()})
        for name, own in step.items():
            assert own.rewards == pytest.approx(own.terms.sum(axis=-1), abs=1e-6)
            assert not own.terms[~last[name].alive].any()
            yield own.terms[last[name].alive], last[name].alive.nonzero()[0]
        last = step


def in_a_herd(reward):
    herd = ecogym.Herd(HECTIC, ["rabbit", "wolf"], reward=reward)
    batch = herd.reset(seed=0)
    for _ in range(20):
        batch = herd.step(np.ones(batch.living.sum(), int))
        yield batch.terms[~batch.newborn], batch.species[~batch.newborn]


def under_sb3(reward):
    envs = ecogym.make_sb3(ECOSYSTEM, 7, seats_per_world=4, scenario=HECTIC, reward=reward)
    envs.seed(0), envs.reset()
    for _ in range(20):
        envs.step(np.ones(7, int))
        yield np.transpose(list(envs.last_terms.values())), np.arange(7) // 4


@pytest.mark.parametrize("play", [in_worlds, in_a_herd, under_sb3])
@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_a_share_of_each_term_is_the_mean_over_the_agents_of_a_species_in_a_world(play, share):
    spread = 0
    for (own, teams), (terms, _) in zip(play(OWN), play(OWN | {"shared": share}), strict=True):
        means = np.reshape([own[teams == it].mean(axis=0) for it in teams], own.shape)
        assert terms == pytest.approx((1 - share) * own + share * means, abs=1e-6)
        spread += np.abs(own - means).sum()
    assert spread > 1


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        ({"eaten": 1, "shared": 1.5}, "must be from 0 to 1, not 1.5"),
        ({"eaten": 1, "shared": -0.1}, "must be from 0 to 1, not -0.1"),
        ({"eaten": 1, "shared": float("nan")}, "shared must be a number"),
        ({"eaten": 1, "shared": "all"}, "shared must be a number"),
        ({"shared": 1}, "nothing to share"),
    ],
)
def test_a_bad_share_is_refused(reward, message):
    for make in (ecogym.make_worlds, ecogym.make_parallel):
        with pytest.raises(ecogym.EcogymError, match=message):
            make(ECOSYSTEM, reward=reward)
