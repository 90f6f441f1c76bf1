"""The registry's ids by kind, so that a new id meets the contracts without new test code."""

import numpy as np
from scenes import SMALL_MEADOW

import ecogym
from ecogym.envs import registry
from ecogym.suite import SOLO_IDS
from ecogym.tasks.suite.task import task_of

SINGLE = [*registry.SINGLE_AGENT, "Evade-v0"]
"""One of the suite's solo ids stands for all here. `contracts/test_suite.py` has each of them."""
ANIMALS = [name for name, entry in registry.SINGLE_AGENT.items() if "species" in entry.options]
MORTAL = [*ANIMALS, *SOLO_IDS]
NATIVE = [name for name in SINGLE if registry.GYMNASIUM[name].vector]
JOINTS = "EcosystemCreatures-v0"
ECOSYSTEMS = [name for name in registry.MULTI_AGENT if name != JOINTS]
"""`contracts/test_joints.py` has the other, which needs bodies and many more steps."""
KINDS = ["RabbitPriority-v0", "WolfSteering-v0", "AntForage-v0", "CreatureReach-v0"]
"""One id for each class of single env and kind of action."""

_HASTY = {"max_urge": {"mean": 4}, "age_limit": {"mean": 30}}
HECTIC = SMALL_MEADOW.changed(
    species={
        "rabbit": {"count": 24, "gestation": 2, "call_range": 6, "reach": 8, "genes": _HASTY},
        "wolf": {"count": 4, "gestation": 2, "reach": 8, "genes": _HASTY},
    }
)
"""Births and deaths within seconds, even under random actions."""
FOUNDERS = sum(it.count for it in HECTIC.species.values())
"""Of `HECTIC`. An id of this or more is that of an animal that was born."""
DOOMED = HECTIC.changed(species={"rabbit": {"genes": {"age_limit": {"mean": 0.2}}}})
"""Every rabbit dies in the first step."""
_FLEETING = {"max_urge": {"mean": 0.3}, "age_limit": {"mean": 1}}
_EAGER = {"count": 5, "reach": 100, "gestation": 0.1, "mating_time": 0.1, "call_range": 100}
LIVELY = ecogym.Scenario.load("menagerie").changed(
    terrain={"width": 40, "depth": 40, "water_level": 0, "tree_density": 0},
    plants={"clover": {"count": 0}},
    species={"trotter": _EAGER | {"litter": 1, "genes": _FLEETING}, "fox": {"count": 0}},
)
"""As `HECTIC`, for `JOINTS`: births and deaths within a second."""


def short_lived(task_id, steps):
    """Ranges under which a task's agents die of age after half of so many steps, or up to all."""
    task = task_of(task_id)
    return {f"species.{task.species}.genes.age_limit": steps * task.scenario.tick}


def brief(env_id):
    """Options under which an episode takes some tens of steps."""
    if env_id in ecogym.SUITE:
        return {
            "randomise": short_lived(env_id, 20),
            "duration": 15 * task_of(env_id).scenario.tick,
        }
    if env_id in ANIMALS:
        return {
            "arena": {
                "extends": "wild",
                "size": (30, 50),
                "energy": (0.01, 0.1),
                "hydration": (0.01, 0.03),
            }
        }
    return {"max_episode_steps": 20}


def mortal(env_id):
    """Options under which an episode takes some steps, and an animal's ends in its death."""
    if env_id in ANIMALS:
        arena = {"size": 30, "ponds": 0, "hydration": 0.01}
        return {"arena": arena, "until": "death", "max_episode_steps": 40}
    if env_id in ecogym.SUITE:
        return {"randomise": short_lived(env_id, 6)}
    return {"max_episode_steps": 5}


def hectic(make, env_id, **options):
    return make(env_id, **{"scenario": HECTIC, "species": ["rabbit", "wolf"]} | options)


def draw_actions(space, count, seed=0):
    space.seed(seed)
    return [space.sample() for _ in range(count)]


def arrays_in(value):
    """Every array in a nest of tuples and dicts."""
    if isinstance(value, dict | tuple | list):
        items = value.values() if isinstance(value, dict) else value
        return [array for item in items for array in arrays_in(item)]
    if isinstance(value, np.ndarray):
        return arrays_in(list(value)) if value.dtype == object else [value]
    return []


def scripted_for(env):
    """The scripted policy, reading the classic part of any animal layout."""
    policy = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    return lambda batch: policy.act(np.asarray(batch)[:, : len(policy.layout.observations)])
