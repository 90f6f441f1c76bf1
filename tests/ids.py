"""The registry's ids by kind, so that a new id meets the contracts without new test code."""

import numpy as np
from scenes import SMALL_MEADOW

import ecogym
from ecogym.envs import registry

SINGLE = list(registry.SINGLE_AGENT)
ANIMALS = [name for name, entry in registry.SINGLE_AGENT.items() if "species" in entry.options]
NATIVE = [name for name, entry in registry.SINGLE_AGENT.items() if entry.vector]
ECOSYSTEMS = list(registry.MULTI_AGENT)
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


def brief(env_id):
    """Options under which an episode takes some tens of steps."""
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
