import gymnasium
import numpy as np
import pytest
from ids import ANIMALS, HECTIC

import ecogym
from ecogym.deciders.loading import policy_names
from ecogym.deciders.policy import FunctionPolicy, Layout
from ecogym.envs.registry import SINGLE_AGENT


@pytest.mark.parametrize("name", ["fsm", "fsm-tuned", "fsm-steering"])
def test_replaying_an_animals_observations_into_a_fresh_fsm_gives_its_actions(name):
    policy, log = ecogym.load_policy(name), []
    decide = policy.decide
    policy.decide = lambda *batch: (log.append((batch[0].copy(), decide(*batch))), log[-1][1])[1]
    ecogym.Simulation(HECTIC, deciders={"rabbit": policy}).run(20)
    observations, actions = (np.concatenate(part) for part in zip(*log, strict=True))
    order = np.random.default_rng(0).permutation(len(actions))[:300]
    assert len(np.unique(actions[order], axis=0)) >= 4
    for row in order:
        replayed = ecogym.load_policy(name).act(observations[row : row + 1])[0]
        assert (
            replayed.tolist()
            == np.clip(actions[row], -1, 4 if policy.layout.discrete else 1).tolist()
        )


@pytest.mark.parametrize("on", ["RabbitPriority-v0", HECTIC], ids=["arena", "ecosystem"])
def test_scores_do_not_depend_on_the_order_of_evaluation(on):
    options = {"on": on} | ({} if isinstance(on, str) else {"duration": 30})
    forwards = ecogym.evaluate("random", "fsm", seeds=4, **options).comparisons[0]
    backwards = ecogym.evaluate("fsm", "random", seeds=2, first_seed=2, **options).comparisons[0]
    for policy in ("random", "fsm"):
        for score in forwards.score_names:
            np.testing.assert_array_equal(
                forwards.samples(policy, score)[:, 2:], backwards.samples(policy, score)
            )


@pytest.mark.parametrize("env_id", SINGLE_AGENT)
def test_a_policy_for_another_interface_is_refused_with_both_layouts_named(env_id):
    layout = ecogym.make(env_id).layout
    wrong = ecogym.load_policy("fsm-steering" if layout.discrete else "fsm")
    with pytest.raises(ecogym.EcogymError, match=rf"{wrong.layout.name} .* {layout.name}"):
        ecogym.evaluate(wrong, on=env_id, seeds=2)


def test_an_ecosystem_refuses_a_policy_that_is_not_for_animals():
    walker = FunctionPolicy("walker", Layout("legs", ("tilt",), ("hip",), discrete=False), abs)
    with pytest.raises(
        ecogym.EcogymError, match=r"'walker' has the layout legs .* priority-classic"
    ):
        ecogym.Simulation(HECTIC, deciders={"rabbit": walker})
    with pytest.raises(ecogym.EcogymError, match=r"priority-classic .* \(n, 6\), not \(3, 14\)"):
        ecogym.load_policy("fsm").act(np.zeros((3, 14)))


@pytest.mark.slow
def test_an_export_refuses_the_wrong_env_and_wrappers_that_it_would_lose():
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", ecogym.make(ANIMALS[0]))
    with pytest.raises(ecogym.EcogymError, match=r"6 inputs and 5 outputs.*steering-classic"):
        ecogym.as_policy(model, ecogym.make(ANIMALS[1]))
    wrapped = gymnasium.wrappers.NormalizeObservation(ecogym.make(ANIMALS[0]))
    for env in (wrapped, wrapped.unwrapped, None):
        with pytest.raises(ecogym.EcogymError, match="wrapper NormalizeObservation"):
            ecogym.as_policy(PPO("MlpPolicy", wrapped), env)


@pytest.mark.parametrize("name", policy_names())
def test_every_named_policy_survives_a_round_trip(name, tmp_path):
    policy = ecogym.load_policy(name)
    policy.save(tmp_path / "copy.safetensors")
    assert policy.name == name
    assert ecogym.load_policy(tmp_path / "copy.safetensors")._is_like(policy)


def test_fsm_hungry_eats_until_it_is_full_and_never_drinks():
    thirsty_and_nearly_full, full, threatened = (
        [0.99, 0.01, 1, 1, 0, 0],
        [1, 0.01, 1, 1, 0, 0],
        [0.1, 0.01, 1, 1, 0, 1],
    )
    seen = [thirsty_and_nearly_full, full, threatened]
    assert ecogym.load_policy("fsm-hungry").act(seen).tolist() == [1, 0, 4]
    assert ecogym.load_policy("fsm").act(seen).tolist() == [2, 2, 4]
