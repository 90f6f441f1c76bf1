"""Every id, and the functions that make its environments."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import pettingzoo

from ecogym.errors import EcogymError, choose, whole_number

if TYPE_CHECKING:
    from ecogym.envs.ecosystem import EcosystemAECEnv, EcosystemEnv

ANT_ID = "AntForage-v0"
_ACTIONS = ("priority", "steering")


class Entry(NamedTuple):
    """Where a Gymnasium id's classes are, as "module:name", and what they are given."""

    single: str
    vector: str | None  # None if Gymnasium's own loop over single envs serves
    options: dict[str, Any]


SINGLE_AGENT = {
    f"{species.title()}{action.title()}-v0": Entry(
        "ecogym.envs.animal:AnimalEnv",
        "ecogym.envs.animal_vector:AnimalVectorEnv",
        {"species": species, "action": action},
    )
    for species in ("rabbit", "wolf", "deer", "bear")
    for action in _ACTIONS
}
ARENA_IDS = tuple(SINGLE_AGENT)
SINGLE_AGENT |= {
    f"Creature{task}-v0": Entry(f"ecogym.envs.creature:Creature{task}", None, {})
    for task in ("Run", "Jump", "Reach")
}
SINGLE_AGENT[ANT_ID] = Entry("ecogym.envs.ant:AntEnv", "ecogym.envs.ant:AntVectorEnv", {})
MULTI_AGENT: dict[str, dict[str, Any]] = {
    f"Ecosystem{action.title()}-v0": {"action": action} for action in _ACTIONS
}


def register() -> None:
    for name, entry in SINGLE_AGENT.items():
        # The envs check the order of calls themselves, and so come with no wrapper round them.
        gymnasium.register(
            name,
            entry.single,
            vector_entry_point=entry.vector,
            kwargs=entry.options,
            order_enforce=False,
            disable_env_checker=True,
        )
    for name, options in MULTI_AGENT.items():
        module = "ecogym.envs.ecosystem"
        pettingzoo.register("parallel", name, f"{module}:EcosystemEnv", kwargs=options)
        pettingzoo.register("aec", name, f"{module}:EcosystemAECEnv", kwargs=options)


def env_ids() -> list[str]:
    return [*SINGLE_AGENT, *MULTI_AGENT]


def known_id(env_id: str) -> str:
    """The registered spelling of an id."""
    bare = env_id.removeprefix("ecogym:") if isinstance(env_id, str) else env_id
    return choose("environment", bare, env_ids())


def _single_agent(env_id: str) -> str:
    if (name := known_id(env_id)) in MULTI_AGENT:
        raise EcogymError(f"{name} has many agents. Use ecogym.make_parallel or ecogym.make_aec.")
    return name


def _multi_agent(env_id: str) -> str:
    if (name := known_id(env_id)) in SINGLE_AGENT:
        raise EcogymError(f"{name} has one agent. Use ecogym.make or ecogym.make_vec.")
    return name


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """With `max_episode_steps` as an int, which Gymnasium itself only asserts. Its -1 is None."""
    checked = dict(options)
    if (limit := checked.pop("max_episode_steps", None)) not in (None, -1):
        checked["max_episode_steps"] = whole_number("max_episode_steps", limit, 1)
    return checked


def make(env_id: str, **options: Any) -> gymnasium.Env[Any, Any]:
    """A Gymnasium environment."""
    return gymnasium.make(_single_agent(env_id), **checked_options(options))


def make_vec(
    env_id: str, num_envs: int = 1, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """A Gymnasium vector environment. `autoreset_mode` is "NextStep", "SameStep" or "Disabled"."""
    name = _single_agent(env_id)
    if SINGLE_AGENT[name].vector is None and "autoreset_mode" in options:
        options["vector_kwargs"] = {"autoreset_mode": options.pop("autoreset_mode")}
    return gymnasium.make_vec(name, num_envs, **checked_options(options))


def make_parallel(env_id: str, **options: Any) -> "EcosystemEnv":
    """A PettingZoo environment in which all agents act at once."""
    env: EcosystemEnv = pettingzoo.make("parallel", _multi_agent(env_id), **options)
    return env


def make_aec(env_id: str, **options: Any) -> "EcosystemAECEnv":
    """A PettingZoo environment in which agents are asked in turn."""
    env: EcosystemAECEnv = pettingzoo.make("aec", _multi_agent(env_id), **options)
    return env
