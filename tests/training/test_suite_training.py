"""`ecogym train` on the suite's ids. RLlib's part is with its other tests."""

import pytest

import ecogym
from ecogym.tasks.suite.task import task_of
from ecogym.training import Recipe, train

_BATCH = {"n_steps": 8, "batch_size": 32, "n_epochs": 1}
TINY = {"envs": 5, "steps": 1, "progress": False, "sb3": {"ppo": _BATCH, "recurrent-ppo": _BATCH}}
pytestmark = pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ecogym.SUITE)
def test_an_id_trains_a_policy_of_its_task(env_id, tmp_path):
    task, policy = task_of(env_id), ecogym.load_policy(train(env_id, tmp_path, **TINY))
    assert (policy.layout, policy.memory_size > 0) == (task.layout(), task.has_memory)
    card = policy.card
    assert (card["task"], card["species"], card["reward"]) == (env_id, task.species, task.reward)
    assert card["recipe"]["hidden"] == [64, 64]


@pytest.mark.slow
def test_a_control_trains_and_resumes(tmp_path):
    train("Alarm-v0", tmp_path, options={"control": True}, **TINY)
    policy = ecogym.load_policy(train("Alarm-v0", tmp_path, resume=True, steps=200, progress=False))
    assert policy.layout == task_of("Alarm-v0").layout(control=True)
    assert policy.card["steps"] >= 200


def test_only_a_learner_that_needs_memory_and_can_have_it_is_recurrent():
    assert Recipe.load("drought-v0").algorithm == "recurrent-ppo"
    for changes in ({"options": {"control": True}}, {"trainer": "rllib"}, {"algorithm": "ppo"}):
        assert Recipe.load("Drought-v0", **changes).algorithm == "ppo"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"curriculum": {"end": "wild"}}, "advances by matings, and Forage-v0 has none"),
        ({"trainer": "evolution"}, "For Forage-v0, use sb3 or rllib"),
        ({"control": True}, "options"),
    ],
)
def test_what_a_task_cannot_take_is_refused(changes, message, tmp_path):
    with pytest.raises(ecogym.EcogymError, match=message):
        train("Forage-v0", tmp_path, **changes)
