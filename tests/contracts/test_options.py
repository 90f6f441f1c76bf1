"""What the envs are made with: values from other libraries, specs, and other tools' habits."""

import collections
import copy
import doctest
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from ids import ANIMALS, ECOSYSTEMS, HECTIC, SINGLE, draw_actions

import ecogym
from ecogym.creatures import load_genome
from ecogym.creatures.episode import Randomisation
from ecogym.errors import choose, whole_number
from ecogym.tasks.suite.task import task_of

CREATURES = [name for name in SINGLE if name.startswith("Creature")]
COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


def first_steps(env, seed=3):
    return [env.reset(seed=seed), *map(env.step, draw_actions(env.action_space, 3))]


def foreign(value, number):
    """The same value in types that are not Python's own."""
    if isinstance(value, dict):
        return MappingProxyType({np.str_(key): foreign(it, number) for key, it in value.items()})
    if isinstance(value, list | tuple):
        return collections.deque(foreign(it, number) for it in value)
    return value if value is None else np.str_(value) if isinstance(value, str) else number(value)


NUMBERS = pytest.mark.parametrize(
    "number",
    [
        np.array,
        lambda it: np.array(it)[()],
        lambda it: it if isinstance(it, bool) else Fraction(it),
        lambda it: it if isinstance(it, bool) else Decimal(it),
    ],
    ids=["array", "scalar", "Fraction", "Decimal"],
)


def some_options(env_id):
    if env_id in ANIMALS:
        arena = {"extends": "wild", "size": (30, 40.5), "mates_move": True, "food": 9}
        return {"arena": arena, "reward": {"energy": 0.5, "died": True}, "threads": 1}
    if env_id in CREATURES:
        tables = [False, {"mass": (0.5, 2), "slope": 1}]
        return {"seconds": 2, "randomise": tables[CREATURES.index(env_id) % 2]}
    if env_id in ecogym.SUITE:
        ranges = {"terrain.tree_density": (5, 20.5)}
        return {"control": True, "randomise": ranges, "reward": {"burnt": -0.5}, "duration": 30}
    return {"size": 30, "view_angle": 90.5, "reward": {"step": 2}}


@pytest.mark.slow
@NUMBERS
@pytest.mark.parametrize("env_id", SINGLE)
def test_other_libraries_values_are_taken_as_pythons_own(env_id, number):
    options = some_options(env_id) | {"max_episode_steps": 3}
    for make in (ecogym.make, lambda name, **given: ecogym.make_vec(name, number(2), **given)):
        own = first_steps(make(env_id, **options))
        other = first_steps(make(env_id, **foreign(options, number)), number(3))
        assert data_equivalence(own, other, exact=True)
    assert data_equivalence(
        first_steps(gymnasium.make(env_id, **some_options(env_id))),
        first_steps(gymnasium.make(env_id, **foreign(some_options(env_id), number))),
        exact=True,
    )


@NUMBERS
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_an_ecosystem_takes_other_libraries_values(env_id, number):
    options = {"species": ["wolf"], "reward": {"energy": 2}, "duration": 0.5}
    results = []
    for given, seed in ((options, 3), (foreign(options, number), number(3))):
        env = ecogym.make_parallel(env_id, scenario=HECTIC, **given)
        env.reset(seed=seed)
        results.append(env.step(dict.fromkeys(env.agents, *draw_actions(env.action_space(""), 1))))
    assert data_equivalence(*results, exact=True)


@NUMBERS
@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_a_scenario_takes_other_libraries_values(preset, number):
    scenario = ecogym.Scenario.load(preset)
    assert ecogym.Scenario.parse(foreign(scenario.model_dump(), number), preset) == scenario
    changes = {"woodland": preset == "valley", "species": {"wolf": {"genes": {"size": 1.25}}}}
    assert scenario.changed(**foreign(changes, number)) == scenario.changed(**changes)
    with pytest.raises(ecogym.EcogymError, match="must be a number, not true"):
        scenario.changed(species={"wolf": {"count": number(True)}})


def test_an_arena_takes_ranges_booleans_and_tensors():
    import torch

    given = {"mates_move": np.True_, "food": range(3, 5), "size": torch.tensor([20, 30])}
    assert ecogym.Arena(**given) == ecogym.Arena(mates_move=True, food=(3, 4), size=(20, 30))
    assert whole_number("seed", Decimal(2**62 - 1), 0) == 2**62 - 1
    (endless := []).append(endless)
    for wrong in (range(10**30), np.zeros((2, 2)), endless, Decimal("NaN")):
        with pytest.raises(ecogym.EcogymError, match="food: must be a whole number"):
            ecogym.Arena(food=wrong)


@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("mode", [None, "sync"])
def test_vector_seeds_may_be_any_sequence(env_id, mode):
    envs = ecogym.make_vec(env_id, 2, vectorization_mode=mode)
    expected = envs.reset(seed=7)[0].tolist()
    for seed in (np.int64(7), np.array(7), 7.0, range(7, 9), np.array([7, 8]), [np.uint8(7), 8]):
        assert envs.reset(seed=seed)[0].tolist() == expected
    for seed in (-1, [7], [7, "8"], True):
        with pytest.raises(ecogym.EcogymError, match="seed"):
            envs.reset(seed=seed)


@pytest.mark.parametrize(("one", "other"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_a_name_equals_itself_in_another_unicode_form(one, other):
    assert choose("species", one.upper(), [other]) == other
    scenario = HECTIC.changed(species={one: HECTIC.species["rabbit"].model_dump()})
    scenario = scenario.changed(species={other: {"count": 3}, "wolf": {"eats": {other: 1}}})
    assert list(scenario.species) == ["rabbit", "wolf", COMPOSED]
    env = ecogym.make_parallel(ECOSYSTEMS[0], scenario=scenario, species=other)
    assert len(env.reset(seed=0)[0]) == 3
    with pytest.raises(ecogym.EcogymError, match="given twice"):
        scenario.changed(species={one: {"count": 1}, other: {"count": 2}})


def objects_for(env_id):
    """Options that are no JSON values."""
    if env_id in ANIMALS:
        scenario = ecogym.Scenario.load("wildwood").changed(tick=0.25)
        arena = ecogym.Arena(size=(40, 90), predators_move=True)
        return {"arena": arena, "scenario": scenario, "reward": {"energy": np.float32(0.5)}}
    if env_id in CREATURES:
        path = Path(ecogym.__file__).parent / "anatomy" / "presets" / "worm.dna"
        body = [path, load_genome("runner")][CREATURES.index(env_id) % 2]
        return {"body": body, "randomise": Randomisation(slope=9)}
    if env_id in ecogym.SUITE:
        scenario = task_of(env_id).scenario.changed(tick=0.25)
        return {"scenario": scenario, "observation": [ecogym.sensors.Targets(2, condition=False)]}
    return {"size": np.int64(30), "reward": MappingProxyType({"step": 2})}


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE)
def test_a_specs_json_makes_the_env_again(env_id):
    options = objects_for(env_id) | {"max_episode_steps": 2}
    vector = options | {"num_envs": 2, "autoreset_mode": AutoresetMode.SAME_STEP}
    for env, make in (
        (ecogym.make(env_id, **options | {"max_episode_steps": 3}), gymnasium.make),
        (gymnasium.make(env_id, **objects_for(env_id)), gymnasium.make),
        (ecogym.make_vec(env_id, **vector), gymnasium.make_vec),
        (ecogym.make_vec(env_id, vectorization_mode="sync", **vector), gymnasium.make_vec),
    ):
        again = make(EnvSpec.from_json(env.spec.to_json()))
        assert env.spec.to_json() == copy.deepcopy(env).spec.to_json()
        results = [[step[:4] for step in first_steps(it)[1:]] for it in (env, again)]
        assert data_equivalence(*results, exact=True)


def test_a_spec_keeps_its_options_and_equals_a_plain_one():
    arena = ecogym.Arena(food=3)
    assert ecogym.make(ANIMALS[0], arena=arena).spec.kwargs["arena"] == arena
    spec = ecogym.make(ANIMALS[0], arena="wild", max_episode_steps=5).spec
    assert EnvSpec.from_json(spec.to_json()) == spec != gymnasium.spec(ANIMALS[0])


@pytest.mark.parametrize("env_id", SINGLE)
def test_frameskip_is_refused_in_the_words_after_which_torchrl_tries_again(env_id):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as refused:
        gymnasium.make(env_id, frameskip=1)
    assert isinstance(refused.value, ecogym.EcogymError)


@pytest.mark.parametrize("make", ["make", "make_vec", "make_parallel", "make_aec"])
def test_help_says_where_to_start_and_its_example_runs(make):
    text = getattr(ecogym, make).__doc__
    assert all(it in text for it in ('reward="thrive"', "Args:", "Returns:"))
    example = doctest.DocTestParser().get_doctest(text, {"ecogym": ecogym}, make, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted >= 3) == (0, True)


@pytest.mark.parametrize("env_id", SINGLE + ECOSYSTEMS)
def test_a_seed_may_have_64_bits(env_id):
    """As Minari's have."""
    if env_id in ECOSYSTEMS:
        envs = [ecogym.make_parallel(env_id, scenario=HECTIC)]
    else:
        envs = [ecogym.make(env_id, infos="flat"), ecogym.make_vec(env_id, 2, infos="flat")]
    for env in envs:
        assert data_equivalence(env.reset(seed=2**64 - 1), env.reset(seed=2**64 - 1), exact=True)
        with pytest.raises(ecogym.EcogymError, match="seed must be"):
            env.reset(seed=2**64)
