"""SuperSuit's vectorising of the ecosystems, into SB3."""

import numpy as np
import pytest
from ids import ECOSYSTEMS, FOUNDERS, HECTIC

import ecogym
from ecogym.envs.infos import cause_in

pytestmark = pytest.mark.slow

WORLD = {"scenario": HECTIC, "duration": 25, "reward": "thrive", "infos": "flat"}
LAST = 49  # step of a world


def trained(env):
    """A model, and what it saw at each step: the `dones` and the `infos` of two worlds."""
    import supersuit
    from stable_baselines3 import PPO
    from stable_baselines3.common.utils import set_random_seed

    envs = supersuit.pettingzoo_env_to_vec_env_v1(env)
    envs = supersuit.concat_vec_envs_v1(envs, 2, base_class="stable_baselines3")
    envs.venv.reset(seed=0)  # SuperSuit takes none from SB3
    set_random_seed(0)
    model, steps = PPO("MlpPolicy", envs, n_steps=64, batch_size=envs.num_envs * 64), []
    model.learn(1, lambda seen, _: steps.append((seen["dones"], seen["infos"])) or True)
    return model, steps


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_with_seats_reused_in_the_same_step_each_episode_is_a_life(env_id):
    env = ecogym.make_parallel(env_id, seats={"rabbit": 8}, reuse_seats="same_step", **WORLD)
    model, steps = trained(env)
    dones = np.array([done for done, _ in steps], np.bool_)
    ids = np.array([[it["id"] for it in infos] for _, infos in steps])[:LAST]
    died = np.array([[bool(cause_in(it)) for it in infos] for _, infos in steps])[:LAST]
    assert died.any()
    assert ids.min() >= 0
    assert ids.max() >= FOUNDERS
    assert np.array_equal(dones[:LAST], died)
    assert np.array_equal(ids[1:] != ids[:-1], died[:-1])
    assert dones[LAST].all()
    seen = np.array(list(env.reset(seed=0)[0].values()))
    expected = model.predict(seen, deterministic=True)[0]
    assert np.allclose(ecogym.as_policy(model).act(seen), expected, atol=1e-5)


def test_black_death_with_nested_infos_is_told_to_flatten_them():
    import supersuit

    env = ecogym.make_parallel(ECOSYSTEMS[0], seats={"rabbit": 8}, **WORLD | {"infos": "nested"})
    with pytest.raises(ecogym.EcogymError, match='infos="flat"'):
        trained(supersuit.black_death_v3(env))


@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_black_death_carries_two_species_past_the_end_of_a_world(env_id, reuse):
    import supersuit

    env = ecogym.make_parallel(env_id, seats={"rabbit": 8, "wolf": 2}, reuse_seats=reuse, **WORLD)
    _, steps = trained(supersuit.black_death_v3(env))
    infos = [info for _, own in steps for info in own if info]
    assert any(map(cause_in, infos))
    assert (max(it["id"] for it in infos) >= FOUNDERS) == reuse
    assert np.sum([done for done, _ in steps], axis=0).tolist() == [1] * 20
