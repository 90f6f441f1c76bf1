"""Infos that tools cannot store: with `infos="flat"`, each is numeric and has the same keys."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from ids import ANIMALS, ECOSYSTEMS, FOUNDERS, HECTIC, MORTAL, NATIVE, SINGLE, draw_actions, mortal

import ecogym
from ecogym.envs.infos import cause_in, terms_in

# These belong to a library's own protocol, and are there only where an episode ends.
ENDINGS = {"final_obs", "final_info", "terminal_observation", "TimeLimit.truncated", "episode"}
SEATS = {"rabbit": 30, "wolf": 4}
ROSTERS = {
    "everyone": {"species": ["rabbit", "wolf"]},
    "seats": {"seats": SEATS},
    "reused": {"seats": SEATS, "reuse_seats": True},
    "same_step": {"seats": {"rabbit": 6}, "reuse_seats": "same_step"},
}
WORLD = {"scenario": HECTIC, "duration": 40, "reward": "thrive"}


def assert_flat(infos):
    """Each key has numbers of one type and shape throughout."""
    own = [
        {k: np.asarray(v) for k, v in it.items() if k.lstrip("_") not in ENDINGS} for it in infos
    ]
    forms = {frozenset((k, v.dtype, v.shape) for k, v in it.items()) for it in own}
    assert len(forms) == 1
    assert all(dtype.kind in "bif" for _, dtype, _ in forms.pop())
    assert terms_in(own[0])


def assert_tells_the_same(flat, nested):
    assert terms_in(nested).items() <= terms_in(flat).items()
    assert (cause_in(flat) or "") == nested.get("cause", "")
    drawn = {f"arena_{name}": it for name, it in nested.get("arena", {}).items()}
    for key in (nested | drawn).keys() - {"reward_terms", "cause", "arena"}:
        assert np.array_equal(flat[key], (nested | drawn)[key]), key


def short(env_id):
    """With an arena that differs between episodes."""
    options = mortal(env_id)
    if env_id in ANIMALS:
        options["arena"] |= {"size": (30, 40), "food": (4, 12)}
    return options


def steps_for(env_id):
    return 90 if env_id in ANIMALS else 12


@pytest.mark.parametrize("env_id", SINGLE)
def test_a_single_env(env_id):
    flat, nested = (ecogym.make(env_id, infos=it, **short(env_id)) for it in ("flat", "nested"))
    pairs = [(flat.reset(seed=0), nested.reset(seed=0))]
    for action in draw_actions(flat.action_space, steps_for(env_id)):
        pairs.append((step := flat.step(action), nested.step(action)))
        assert sum(terms_in(step[4]).values()) == pytest.approx(step[1])
        if step[2] or step[3]:
            pairs.append((flat.reset(), nested.reset()))
            assert not any(terms_in(pairs[-1][0][1]).values())
    for own, other in pairs:
        assert data_equivalence(own[:-1], other[:-1], exact=True)
        assert_tells_the_same(own[-1], other[-1])
    assert_flat(infos := [own[-1] for own, _ in pairs])
    assert any(map(cause_in, infos)) == (env_id in MORTAL)


def vector_infos(envs, steps):
    infos = [envs.reset(seed=0)[1]]
    for actions in draw_actions(envs.action_space, steps):
        *_, terminated, truncated, info = envs.step(actions)
        infos.append(info)
        if envs.autoreset_mode.value == "Disabled" and (over := terminated | truncated).any():
            infos.append(envs.reset(options={"reset_mask": over})[1])
    return infos


def where_given(info):
    own = {key: info[key][info[f"_{key}"]] for key in info.keys() - ENDINGS if key[0] != "_"}
    return own | ({"final_info": where_given(info["final_info"])} if "final_info" in info else {})


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("env_id", SINGLE)
def test_a_vector_env_gives_what_gymnasiums_loop_over_single_ones_does(env_id, mode):
    options = {"infos": "flat", "autoreset_mode": mode} | short(env_id)
    infos = vector_infos(ecogym.make_vec(env_id, 2, **options), steps_for(env_id))
    lasts = [it["final_info"] for it in infos if "final_info" in it]
    assert bool(lasts) == (mode == "SameStep")
    assert_flat(infos + lasts)
    if env_id in NATIVE:
        looped = ecogym.make_vec(env_id, 2, vectorization_mode="sync", **options)
        for own, other in zip(infos, vector_infos(looped, steps_for(env_id)), strict=True):
            assert data_equivalence(where_given(own), where_given(other), exact=True)


def scripted(env, observations):
    script = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    return script.act(np.array(observations))


def parallel_steps(env):
    steps = [env.reset(seed=0)]
    while env.agents:
        actions = scripted(env, [steps[-1][0][it] for it in env.agents])
        steps.append(env.step(dict(zip(env.agents, actions, strict=True))))
    return steps


def assert_has_births_and_deaths(infos):
    assert any(map(cause_in, infos))
    assert max(it["id"] for it in infos) >= FOUNDERS
    assert any(it["is_success"] for it in infos)


@pytest.mark.parametrize("roster", ROSTERS.values(), ids=ROSTERS)
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_a_parallel_env(env_id, roster):
    flat, nested = (
        parallel_steps(ecogym.make_parallel(env_id, infos=it, **WORLD | roster))
        for it in ("flat", "nested")
    )
    for own, other in zip(flat, nested, strict=True):
        assert own[-1].keys() == other[-1].keys() == own[0].keys()
        for agent, info in own[-1].items():
            assert_tells_the_same(info, other[-1][agent])
    for _, rewards, terminated, _, infos in flat[1:]:
        for agent, info in infos.items():
            assert abs(sum(terms_in(info).values()) - rewards[agent]) < 1e-6
            assert bool(cause_in(info)) == terminated[agent]
    assert_flat(infos := [info for step in flat for info in step[-1].values()])
    assert_has_births_and_deaths(infos)


@pytest.mark.slow
@pytest.mark.parametrize("roster", ["everyone", "seats"])
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_an_aec_env(env_id, roster):
    env, infos = ecogym.make_aec(env_id, infos="flat", **WORLD | ROSTERS[roster]), []
    script = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    env.reset(seed=0)
    for _ in env.agent_iter():
        observation, _, terminated, truncated, info = env.last()
        env.step(None if terminated or truncated else script.act(observation[None])[0])
        infos.append(info)
    assert_flat(infos)
    assert_has_births_and_deaths(infos)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE + ECOSYSTEMS)
def test_an_sb3_env(env_id):
    options = WORLD if env_id in ECOSYSTEMS else short(env_id)
    flat, nested = (ecogym.make_sb3(env_id, 3, infos=it, **options) for it in ("flat", "nested"))
    flat.seed(0), nested.seed(0), flat.reset(), nested.reset()
    infos, causes = list(flat.reset_infos), []
    for action in draw_actions(
        flat.action_space, 90 if env_id in ECOSYSTEMS else steps_for(env_id)
    ):
        _, rewards, done, own = flat.step(actions := np.array([action] * 3))
        for info, other in zip(own, nested.step(actions)[3], strict=True):
            assert_tells_the_same(info, other)
        assert np.allclose(sum(flat.last_terms.values()), rewards, atol=1e-5)
        assert data_equivalence(flat.last_terms, nested.last_terms)
        assert flat.last_causes == nested.last_causes
        infos += own + flat.reset_infos
        causes += [cause_in(own[env]) for env in np.flatnonzero(done)]
    assert_flat(infos)
    assert causes
    assert any(causes) == (env_id in MORTAL + ECOSYSTEMS)


@pytest.mark.slow
@pytest.mark.parametrize("roster", ["everyone", "seats"])
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_an_rllib_env(env_id, roster):
    """RLlib steps the other ids through `make_vec`."""
    from ray.rllib.algorithms.ppo import PPOConfig

    from ecogym.training import configure_rllib

    config = configure_rllib(PPOConfig(), env_id, infos="flat", **WORLD | ROSTERS[roster])
    env = config.env(config.env_config)
    observations, first = env.reset(seed=0)
    infos = list(first.values())
    while agents := env.ecosystem.agents:
        actions = scripted(env, [observations[it] for it in agents])
        observations, *_, latest = env.step(dict(zip(agents, actions, strict=True)))
        infos += latest.values()
    assert_flat(infos)
    assert_has_births_and_deaths(infos)
    assert sum(it["newborn"] for it in infos) == len({it["id"] for it in infos}) - len(first)


@pytest.mark.parametrize("env_id", SINGLE + ECOSYSTEMS)
def test_another_kind_of_infos_is_refused(env_id):
    makers = [ecogym.make, ecogym.make_vec]
    if env_id in ECOSYSTEMS:
        makers = [ecogym.make_parallel, ecogym.make_aec, ecogym.make_worlds]
        assert ecogym.make_worlds(env_id, infos="flat").reset(seed=0)["rabbit"].alive.any()
    for make in makers:
        with pytest.raises(ecogym.EcogymError, match="Did you mean 'flat'"):
            make(env_id, infos="falt")


@pytest.mark.slow
def test_a_mechanisms_cause_has_a_key_of_its_own():
    class Doom(ecogym.Mechanism):
        causes = ("doom",)

        def after_tick(self, world):
            world.kill(world.animals["id"] >= 0, cause="doom")

    env = ecogym.make(ANIMALS[0], mechanisms=[Doom()], infos="flat")
    assert (env.reset(seed=0)[1]["died_of_doom"], env.step(0)[4]["died_of_doom"]) == (0, 1)
