from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ecogym
from ecogym.envs.registry import MULTI_AGENT, SINGLE_AGENT
from ecogym.runtime.files import read_arrays
from ecogym.training.recipe import Recipe
from ecogym.training.run import train

ARENA = "RabbitPriority-v0"
_ON, _OFF = {"n_steps": 16, "batch_size": 64}, {"learning_starts": 64, "batch_size": 16}
TINY = {
    "envs": 8,
    "steps": 256,
    "progress": False,
    "sb3": {"ppo": _ON, "maskable-ppo": _ON, "dqn": _OFF, "sac": _OFF},
}


def logged(folder, tag):
    log = EventAccumulator(str(folder / "tensorboard"))
    log.Reload()
    return log.Scalars(tag)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [*SINGLE_AGENT, *MULTI_AGENT, *(it for it in Recipe.shipped() if "default" not in it)]
)
def test_every_id_and_shipped_recipe_trains(source, tmp_path):
    """The suite's ids are in `test_suite_training.py`."""
    changes = TINY | {"trainer": "sb3", "algorithm": "ppo"}
    policy = ecogym.load_policy(train(source, tmp_path, **changes))
    assert (policy.card["steps"], policy.card["recipe"]["env"]) == (256, Recipe.load(source).env)
    assert logged(tmp_path, "time/fps")[-1].step == 256


@pytest.mark.slow
def test_ppo_learns_to_flee_within_a_few_rollouts(tmp_path):
    policy = ecogym.load_policy(train(ARENA, tmp_path, steps=100_000, progress=False))
    assert policy.act([[0.5, 0.5, 1, 1, 0, 1], [0.9, 0.9, 0, 0, 0, 1]]).tolist() == [4, 4]


@pytest.mark.parametrize(
    ("env_id", "algorithm"),
    [(ARENA, "ppo"), (ARENA, "maskable-ppo"), (ARENA, "dqn"), ("RabbitSteering-v0", "sac")],
)
def test_resume_keeps_weights_optimiser_and_normalisation(env_id, algorithm, tmp_path):
    changes = TINY | {"algorithm": algorithm, "normalise": True}

    def checkpoint():
        return read_arrays(tmp_path / "checkpoint.safetensors", "training checkpoint", 1)

    first, (_, arrays) = ecogym.load_policy(train(env_id, tmp_path, **changes)), checkpoint()
    assert ecogym.load_policy(train(env_id, tmp_path, resume=True, progress=False))._is_like(first)
    np.testing.assert_equal(checkpoint()[1], arrays)
    later = ecogym.load_policy(train(env_id, tmp_path, resume=True, steps=512, progress=False))
    assert (later.card["steps"], later.card["recipe"]["algorithm"]) == (512, algorithm)
    assert not np.array_equal(later.layers[-1].weights, first.layers[-1].weights)


def test_an_interrupted_run_goes_on_from_its_last_checkpoint(tmp_path, monkeypatch):
    from ecogym.training.sb3.envs import ArenaVecEnv

    step, calls = ArenaVecEnv.step_wait, []

    def failing(self):
        calls.append(None)
        if len(calls) == 40:
            raise KeyboardInterrupt
        return step(self)

    monkeypatch.setattr(ArenaVecEnv, "step_wait", failing)
    with pytest.raises(KeyboardInterrupt):
        train(ARENA, tmp_path, **TINY | {"steps": 512, "checkpoint_steps": 128})
    assert ecogym.load_policy(tmp_path).card["steps"] == 256
    train(ARENA, tmp_path, resume=True, progress=False)
    assert (ecogym.load_policy(tmp_path).card["steps"], len(calls)) == (512, 40 + 32)


def test_a_curriculum_widens_the_arenas_and_survives_a_restart(tmp_path, monkeypatch):
    from ecogym.tasks.arenas import Arenas

    sizes, set_arena = [], Arenas.set_arena
    monkeypatch.setattr(
        Arenas, "set_arena", lambda self, it: (set_arena(self, it), sizes.append(self.arena.size))
    )
    easy = {"urge": 1, "size": 16, "predators": 0, "mates": 6, "ponds": 0, "energy": 1}
    curriculum = {"end": easy | {"size": (16, 32)}, "stages": 2, "episodes": 4}
    train(
        ARENA,
        tmp_path,
        **TINY | {"steps": 2048, "options": {"arena": easy}, "curriculum": curriculum},
    )
    assert list(dict.fromkeys(sizes)) == [(16, 16), (16, 24), (16, 32)]
    assert logged(tmp_path, "curriculum/stage")[-1].value == 2
    train(ARENA, tmp_path, resume=True, progress=False)
    assert sizes[-1] == (16, 32)


def test_a_run_is_never_overwritten_or_resumed_as_another(tmp_path):
    before = train(ARENA, tmp_path, **TINY).read_bytes()
    with pytest.raises(ecogym.EcogymError, match="is not empty"):
        train(ARENA, tmp_path, **TINY)
    with pytest.raises(ecogym.EcogymError, match="seed was 0 and is 1"):
        train(ARENA, tmp_path, resume=True, seed=1)
    with pytest.raises(ecogym.EcogymError, match="env was 'RabbitPriority-v0'"):
        train("WolfPriority-v0", tmp_path, resume=True)
    assert (tmp_path / "policy.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"algorithm": "sac"}, "cannot take the discrete actions"),
        ({"sb3": {"ppo": {"gama": 0.9}}}, "Did you mean 'gamma'"),
        ({"sb3": {"pppo": {"gamma": 0.9}}}, "Did you mean 'ppo'"),
        ({"sb3": {"ppo": {"batch_size": 1}}}, "SB3 refuses"),
        ({"options": {"arena": "wilde"}}, "Did you mean 'wild'"),
        ({"steps": 0}, "steps: must be a whole number that is at least 1"),
        ({"ray": "local"}, "is for --trainer rllib"),
    ],
)
def test_a_bad_recipe_is_explained_and_leaves_nothing_behind(changes, message, tmp_path):
    with pytest.raises(ecogym.EcogymError, match=message):
        train(ARENA, tmp_path, **changes)
    assert list(tmp_path.iterdir()) == []


def test_one_rollout_teaches_something_and_an_edited_recipe_file_is_heeded(tmp_path):
    path, out, weights = tmp_path / "mine.toml", tmp_path / "run", []
    for steps in (128, 256):
        Recipe.load(ARENA, envs=8, steps=steps, sb3=TINY["sb3"]).save(path)
        policy = ecogym.load_policy(train(path, out, resume=True, progress=False))
        weights.append(policy.layers[-1].biases)  # which start at zero
        assert policy.card["steps"] == steps
    assert weights[0].any()
    assert (weights[0] != weights[1]).any()
    Recipe.load(path, hidden=[8]).save(path)
    with pytest.raises(ecogym.EcogymError, match=r"hidden was \[32, 32\]"):
        train(path, out, resume=True)


def test_quoted_numbers_are_numbers():
    given = {"gamma": "0.9", "batch_size": "64", "ent_coef": "auto_0.1"}
    found = Recipe.load(ARENA, sb3={"sac": given}).sb3["sac"]
    assert [found[key] for key in given] == [0.9, 64, "auto_0.1"]


def test_a_recipe_as_people_write_it(tmp_path, capsys):
    text = """
         Extends = "Default-Priority "

        ENV = " rabbitpriority-v0"
        steps = 64.0
        Envs = 8.0
        [Options.Arena]
        Predators = 3.0
        [SB3.PPO]
        n_steps = 8.0
        batch_size = "64"
        N_Epochs = 2.0
        [SB3.dqn]
        gamma = 0.9
    """
    (path := tmp_path / "ma recette é.toml").write_text(text, "utf-8-sig", newline="\r\n")
    assert ecogym.load_policy(train(path, tmp_path / "run", progress=False)).card["steps"] == 64
    assert "training by sb3's ppo does not use sb3.dqn." in capsys.readouterr().err
    arena = Recipe.load(tmp_path / "run/recipe.toml").options["arena"]
    assert ecogym.Arena.load(arena) == ecogym.Arena.load("wild").changed(predators=3)


def test_settings_for_another_trainer_are_named(tmp_path, capsys):
    changes = {"envs": 8, "sb3": {"ppo": {}}, "evolution": {"population": 20, "runs": 1}}
    train(ARENA, tmp_path, trainer="evolution", steps=1, progress=False, **changes)
    assert "training by evolution does not use envs, sb3.ppo." in capsys.readouterr().err


def test_a_world_with_no_learner_is_explained():
    empty = ecogym.Scenario.load("meadow").changed(species={"rabbit": {"count": 0}})
    with pytest.raises(ecogym.EcogymError, match="No rabbit is in this world"):
        ecogym.make_sb3("EcosystemPriority-v0", scenario=empty)


def with_ppo(**settings):
    return TINY | {"sb3": {"ppo": _ON | settings}}


@pytest.mark.parametrize(
    "settings",
    [
        {"activation_fn": "ReLU", "policy_kwargs": {"net_arch": [7, 9]}},
        {"policy_kwargs": {"net_arch": [7, 9], "Activation_fn": "relu"}},
        {"policy_kwargs": "dict(net_arch=[7, 9], activation_fn=nn.ReLU, ortho_init=False)"},
        {"policy_kwargs": " {'net_arch': dict(pi=[7, 9], vf=[4]), 'activation_fn': th.nn.ReLU}"},
    ],
)
def test_a_network_as_the_rl_zoo_writes_it(settings, tmp_path):
    layers = ecogym.load_policy(train(ARENA, tmp_path, **with_ppo(**settings))).layers
    assert [(len(it.biases), it.activation) for it in layers[:2]] == [(7, "relu"), (9, "relu")]


def test_linear_schedules_fall_and_go_on_after_a_restart(tmp_path):
    changes = with_ppo(clip_range="lin_0.2", learning_rate="lin_1e-3") | {"steps": 512}
    train(ARENA, tmp_path, **changes)
    train(ARENA, tmp_path, resume=True, steps=1024, progress=False)
    shares = np.array([0.75, 0.5, 0.25, 0.375, 0.25, 0.125])
    for tag, start in (("clip_range", 0.2), ("learning_rate", 1e-3)):
        assert [it.value for it in logged(tmp_path, f"train/{tag}")] == pytest.approx(
            start * shares
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"activation_fn": "Swish"}, "activation_fn 'Swish'.*Choices: Tanh, ReLU, Sigmoid"),
        ({"policy_kwargs": "dict(net_arch=print('run'))"}, r"sb3\.ppo\.policy_kwargs must"),
        ({"policy_kwargs": "dict(net_arch=[8"}, r"sb3\.ppo\.policy_kwargs must"),
        ({"policy_kwargs": {"net_arc": [8]}}, "net_arc"),
        ({"clip_range": "cos_0.2"}, r"sb3\.ppo\.clip_range must be a number or a schedule"),
        ({"ent_coef": "auto"}, r"sb3\.ppo\.ent_coef must be a number"),
        ({"use_sde": "false"}, r"sb3\.ppo\.use_sde must be true or false"),
    ],
)
def test_a_setting_that_cannot_be_used_is_named(settings, message, tmp_path, capsys):
    with pytest.raises(ecogym.EcogymError, match=message):
        train(ARENA, tmp_path / "run", **with_ppo(**settings))
    assert (list(tmp_path.iterdir()), capsys.readouterr().out) == ([], "")


def test_a_run_resumes_though_its_recipe_has_gained_a_table_for_another_algorithm(tmp_path):
    train("rabbit-priority", tmp_path, **TINY)
    recipe = Recipe.load(tmp_path / "recipe.toml")
    del recipe.sb3["recurrent-ppo"]
    recipe.save(tmp_path / "recipe.toml")
    path = train("rabbit-priority", tmp_path, resume=True, **TINY | {"steps": 512})
    assert ecogym.load_policy(path).card["steps"] == 512


def test_sac_with_state_dependent_noise_leaves_a_policy(tmp_path):
    sac = _OFF | {"use_sde": True, "train_freq": [2, "step"]}
    path = train("RabbitSteering-v0", tmp_path, **TINY | {"algorithm": "sac", "sb3": {"sac": sac}})
    assert ecogym.load_policy(path).act(np.zeros((1, 14))).shape == (1, 2)


def test_a_network_that_cannot_be_exported_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr("stable_baselines3.PPO.learn", lambda *_, **__: pytest.fail("It trained."))
    monkeypatch.setattr("torch.nn.Tanh.forward", lambda _, values: values - values.mean(0))
    with pytest.raises(ecogym.EcogymError, match="the batch's other rows"):
        train(ARENA, tmp_path, **TINY)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_run_in_the_same_folder_is_refused(resume, tmp_path, monkeypatch):
    """The second starts while the first is still building its model, and has written nothing."""
    from stable_baselines3 import PPO

    build, refusals = PPO._setup_model, []

    def build_while_disturbed(model):
        monkeypatch.undo()
        with ThreadPoolExecutor() as thread:
            second = thread.submit(train, ARENA, tmp_path, resume=resume, seed=1, **TINY)
            refusals.append(str(second.exception()))
        build(model)

    monkeypatch.setattr(PPO, "_setup_model", build_while_disturbed)
    policy = ecogym.load_policy(train(ARENA, tmp_path, **TINY))
    assert "is in use by another run" in refusals[0]
    assert (policy.card["recipe"]["seed"], policy.card["reward"]) == (0, "classic")


def test_an_ecosystems_curriculum_starts_from_its_ranges_and_is_resumed(tmp_path):
    options = {"scenario": "glade", "num_worlds": 2, "duration": 2, "randomise": {"tick": 0.25}}
    pace = {"end": {"terrain.width": [100, 300]}, "stages": 50, "success": 0, "episodes": 1}
    changes = TINY | {"options": options, "curriculum": pace}
    train("EcosystemPriority-v0", tmp_path, **changes)
    first = logged(tmp_path, "curriculum/stage")[-1].value
    train("EcosystemPriority-v0", tmp_path, resume=True, **changes | {"steps": 512})
    assert 0 < first < logged(tmp_path, "curriculum/stage")[-1].value
    with pytest.raises(ecogym.EcogymError, match="ends in the ranges that it starts from"):
        train("EcosystemPriority-v0", tmp_path / "other", curriculum={"end": "classic"})
