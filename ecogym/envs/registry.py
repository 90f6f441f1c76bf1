"""Every id, and the functions that make its environments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import pettingzoo

from ecogym.envs.looped import make_looped
from ecogym.envs.time_limit import TimeLimit
from ecogym.errors import EcogymError, choose, require_known_options, whole_number
from ecogym.suite import SOLO_IDS, SUITE
from ecogym.values import plain

if TYPE_CHECKING:
    from ecogym.envs.ecosystem import EcosystemEnv
    from ecogym.envs.ecosystem_aec import EcosystemAECEnv
    from ecogym.envs.full import FullEnv
    from ecogym.envs.seated import SeatedEnv
    from ecogym.envs.worlds import Worlds

ANT_ID = "AntForage-v0"
MAX_ENVS = 2**20
MAX_PHYSICS_WORLDS = 1024  # that PyBullet can hold in one process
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
_CREATURES = dict.fromkeys(("Run", "Jump", "Reach"), "creature") | {"Forage": "creature_forage"}
CREATURE_IDS = tuple(f"Creature{task}-v0" for task in _CREATURES)
SINGLE_AGENT |= {
    f"Creature{task}-v0": Entry(f"ecogym.envs.{module}:Creature{task}", None, {})
    for task, module in _CREATURES.items()
}
SINGLE_AGENT[ANT_ID] = Entry("ecogym.envs.ant:AntEnv", "ecogym.envs.ant:AntVectorEnv", {})
MULTI_AGENT: dict[str, dict[str, Any]] = {
    f"Ecosystem{action.title()}-v0": {"action": action} for action in _ACTIONS
}
MULTI_AGENT["EcosystemCreatures-v0"] = {"action": "joints", "scenario": "menagerie"}
GYMNASIUM = SINGLE_AGENT | {
    name: Entry("ecogym.envs.solo:SoloEnv", "ecogym.envs.solo:SoloVectorEnv", {"task_id": name})
    for name in SOLO_IDS
}
"""All that `make` takes. The suite's ids among them can have many agents too."""


def register() -> None:
    for name, entry in GYMNASIUM.items():
        # The envs check the order of calls themselves, and so come with no wrapper round them.
        gymnasium.register(
            name,
            entry.single,
            vector_entry_point=entry.vector,
            kwargs=entry.options,
            order_enforce=False,
            disable_env_checker=True,
        )
    module = "ecogym.envs.ecosystem"
    for name in MULTI_AGENT:
        options = _usual_options(name)
        pettingzoo.register("parallel", name, f"{module}:parallel_env", kwargs=options)
        pettingzoo.register("aec", name, f"{module}_aec:EcosystemAECEnv", kwargs=options)
    for name in SUITE:
        pettingzoo.register("parallel", name, f"{module}:task_env", kwargs={"task_id": name})
        pettingzoo.register("aec", name, f"{module}_aec:TaskAECEnv", kwargs={"task_id": name})


def _usual_options(name: str) -> dict[str, Any]:
    """Of an ecosystem id."""
    options = dict(MULTI_AGENT[name])
    return {"usual_action": options.pop("action"), **options}


def env_ids() -> list[str]:
    return [*SINGLE_AGENT, *MULTI_AGENT, *SUITE]


def known_id(env_id: str) -> str:
    """The registered spelling of an id."""
    bare = env_id.removeprefix("ecogym:") if isinstance(env_id, str) else env_id
    return choose("environment", bare, env_ids())


def _single_agent(env_id: str) -> str:
    if (name := known_id(env_id)) not in GYMNASIUM:
        raise EcogymError(
            f"{name} has many agents. Use ecogym.make_parallel, make_aec, make_worlds or make_sb3."
        )
    return name


def _multi_agent(env_id: str) -> str:
    if (name := known_id(env_id)) in SINGLE_AGENT:
        raise EcogymError(f"{name} has one agent. Use ecogym.make or ecogym.make_vec.")
    return name


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """With `max_episode_steps` as an int, which Gymnasium itself only asserts. Its -1 is None."""
    checked: dict[str, Any] = plain(options)
    if (limit := checked.pop("max_episode_steps", None)) not in (None, -1):
        checked["max_episode_steps"] = whole_number("max_episode_steps", limit, 1)
    return checked


def make(env_id: str, **options: Any) -> gymnasium.Env[Any, Any]:
    """Make a Gymnasium environment with one agent.

    For an animal, start with `reward="thrive"`. The default is the reward of Atterfors et al.
    (2021), which under priority actions does not pay for eating, so that rabbits trained with it
    die out in a full ecosystem.

    Args:
        env_id: `{Rabbit,Wolf,Deer,Bear}{Priority,Steering}-v0`,
            `Creature{Run,Jump,Reach,Forage}-v0`, `AntForage-v0`, or of the suite
            `{Forage,Evade,Hunt,Drought,Shift}-v0`.
        **options: Every id takes `max_episode_steps`, `render_mode` ("rgb_array" or "human")
            and `infos` ("nested", or "flat" for only numbers, under keys that never change).
            An animal takes these, the default first:

            - `reward`: "classic", "thrive", "offspring", a dict of weights, or a function.
            - `observation`: "classic" or "rich", or a list of those and of `Sensor`s.
            - `mechanisms`: rules of your own, as a list of `Mechanism`s.
            - `arena`: "classic" (flat, and the others stand still), "wild", or an `Arena`.
            - `until`: "mating" or "death". It is "death" unless the reward is "classic".
            - `deciders`: policies for the other animals, such as `{"wolf": "wolf-rich"}`.
            - `scenario` and `species`: where the animal is defined, and its name there.

            A task of the suite needs no option, and has a reward of its own. The others of the
            agent's species follow its script. It takes:

            - `control`: False, or True for the task's control, which lacks what its skill needs.
            - `observation`, `reward`, `randomise`, `duration`, `scenario`, `deciders`, `action`
              and `mechanisms`: as for `make_worlds`, in place of the task's.

            A creature takes:

            - `body`: the task's own, another preset, a DNA file or a `Genome`.
            - `seconds`: 10 (60 to forage), or another length for an episode.
            - `randomise`: True, False, or a dict of ranges for its conditions.
            - `engine`: `"pybullet"` or `"mujoco"`.

            The ant takes the settings of its grid, such as `size`, `food` and `steps`, and
            `reward`, a dict of the amounts for its terms.

    Returns:
        The environment. `env.layout` names its observations and actions, and
        `help(env.unwrapped)` describes its task.

    Raises:
        EcogymError: If the id or an option is unknown, or a value is out of range.

    Example:
        >>> env = ecogym.make("RabbitPriority-v0", reward="thrive")
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
    """
    name, options = _single_agent(env_id), checked_options(options)
    limit = options.pop("max_episode_steps", None)
    env = gymnasium.make(name, **options)
    return env if limit is None else TimeLimit(env, limit)


def make_vec(
    env_id: str, num_envs: int = 1, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Make a Gymnasium vector environment. For an animal, start with `reward="thrive"`.

    Args:
        env_id: Any id that `make` takes. Arenas, ants and the suite's worlds are stepped all
            at once, and creatures one after another.
        num_envs: How many worlds: up to 2**20, or 1,024 creatures in one process.
        **options: Those of `make`, which says why to choose "thrive", and:

            - `autoreset_mode`: "NextStep" (the default), "SameStep" or "Disabled".
            - `threads`: for arenas, used from 512 of them a thread.
            - `vectorization_mode`: "sync" or "async" for Gymnasium's loop over single envs,
              which also takes `wrappers` and `vector_kwargs`.

    Returns:
        The environment. After `reset(seed=s)`, world k is the single env after `reset(seed=s + k)`.

    Raises:
        EcogymError: If the id or an option is unknown, or a value is out of range.

    Example:
        >>> envs = ecogym.make_vec("RabbitPriority-v0", 256, reward="thrive")
        >>> observations, infos = envs.reset(seed=0)
        >>> observations, rewards, *ends, infos = envs.step(envs.action_space.sample())
    """
    name, options = _single_agent(env_id), checked_options(options)
    is_native = GYMNASIUM[name].vector is not None
    modes = ["vector_entry_point", "sync", "async"] if is_native else ["sync", "async"]
    wanted = options.pop("vectorization_mode", None) or modes[0]
    mode = choose("vectorization_mode", getattr(wanted, "value", wanted), modes)
    if mode == "vector_entry_point":
        return gymnasium.make_vec(name, whole_number("num_envs", num_envs, 1), **options)
    most = MAX_PHYSICS_WORLDS if mode == "sync" and name in CREATURE_IDS else MAX_ENVS
    count = whole_number("num_envs", num_envs, 1, most)
    return make_looped(gymnasium.spec(name), count, mode, options)


def make_parallel(env_id: str, **options: Any) -> EcosystemEnv | SeatedEnv | FullEnv:
    """Make a PettingZoo environment in which a breeding population acts all at once.

    Start with `reward="thrive"`. The default is the reward of Atterfors et al. (2021), which under
    priority actions does not pay for eating, so that rabbits trained with it die out.

    Args:
        env_id: `Ecosystem{Priority,Steering,Creatures}-v0`, or one of `ecogym.SUITE`.
        **options: These, the default first. An id of the suite needs none: it has its task's
            seats, world, senses, reward and ranges, and takes no `species`.

            - `control`: for the suite, False, or True for the task's control.
            - `reward`: "classic", "thrive", "offspring", a dict of weights, or a function.
            - `observation`: "classic", "rich" or "extended", or a list of those and of `Sensor`s.
            - `mechanisms`: rules of your own, as a list of `Mechanism`s.
            - `scenario`: "meadow", another preset, a TOML file or a `Scenario`.
            - `species`: which are agents; by default the scenario's first.
            - `deciders`: policies for the other species, such as `{"wolf": "wolf-rich"}`.
            - `duration`: "2h", or any other time. `max_cycles` gives it in steps instead.
            - `randomise`: None, "wild", or ranges, as for `make_worlds`.
            - `seats`: None, or in place of `species` a dict such as `{"rabbit": 1024}`, for a
              fixed `possible_agents`. Each seat has one life, unless `reuse_seats` is True, or
              "same_step" for seats that are never empty, which SuperSuit needs.
            - `infos`: "nested", or "flat" for only numbers, under keys that never change.
            - `render_mode`: None, "rgb_array" or "human".
            - `threads`: 1, or more for very large worlds.

            In `EcosystemCreatures-v0` the agents move the joints of a species with a body, 30
            times a second, and observe as a gait does. Its scenario is "menagerie", "classic"
            pays for going towards the goal, and it takes an `engine` but no `observation`.

    Returns:
        The environment. Agents join `env.agents` at birth and leave at death.

    Raises:
        EcogymError: If the id or an option is unknown, or a value is out of range.

    Example:
        >>> env = ecogym.make_parallel("EcosystemPriority-v0", reward="thrive")
        >>> observations, infos = env.reset(seed=0)
        >>> actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        >>> observations, rewards, terminated, truncated, infos = env.step(actions)
    """
    env: EcosystemEnv | SeatedEnv | FullEnv = pettingzoo.make(
        "parallel", _multi_agent(env_id), **options
    )
    return env


def make_aec(env_id: str, **options: Any) -> EcosystemAECEnv:
    """Make a PettingZoo environment whose agents are asked in turn. Start with `reward="thrive"`.

    Args:
        env_id: `Ecosystem{Priority,Steering,Creatures}-v0`, or one of `ecogym.SUITE`.
        **options: Those of `make_parallel`, such as `control`. It says why to choose "thrive".

    Returns:
        The environment. Its world moves once every living agent has answered.

    Raises:
        EcogymError: If the id or an option is unknown, or a value is out of range.

    Example:
        >>> env = ecogym.make_aec("EcosystemPriority-v0", reward="thrive", max_cycles=3)
        >>> env.reset(seed=0)
        >>> for agent in env.agent_iter():
        ...     observation, reward, terminated, truncated, info = env.last()
        ...     env.step(None if terminated or truncated else env.action_space(agent).sample())
    """
    env: EcosystemAECEnv = pettingzoo.make("aec", _multi_agent(env_id), **options)
    return env


def make_worlds(env_id: str, num_worlds: int = 1, **options: Any) -> Worlds:
    """Make many breeding worlds that step together, with their agents in arrays of fixed shape.

    A seat follows one life, gives its last transition, and in a later step takes the youngest
    animal that has none. Start with `reward="thrive"`; `make_parallel` says why.

    Args:
        env_id: `Ecosystem{Priority,Steering,Creatures}-v0`, or one of `ecogym.SUITE`.
        num_worlds: How many.
        **options: These, the default first. `action`, `observation` and `reward` may each be a
            dict by species. An id of the suite needs none. Its defaults are its task's, and
            animals of its agents' species without a seat follow its strangers or its script.

            - `control`: for the suite, False, or True for the task's control, which lacks the
              sense, the shared reward or the ranges that its skill needs. That of `Drought-v0`
              is a learner without memory, and changes nothing here.
            - `seats`: as many as founders for each species that has no decider, or a dict such as
              `{"rabbit": 64, "wolf": 8}`.
            - `scenario`: "glade" ("menagerie" for creatures), another preset, a TOML file or a
              `Scenario`.
            - `action`: that of the id: "priority", "steering" or "joints".
            - `observation`, `reward`, `mechanisms`: as for `make_parallel`.
            - `randomise`: None, "wild", or ranges for any numbers of the scenario, such as
              `{"species.wolf.genes.acceleration": (5, 7)}`. Each episode of each world draws.
            - `deciders`: for the animals that have no seat, by species. The default is "fsm".
            - `opponents`: pools such as `{"wolf": ["learner", "fsm", "wolf-rich"]}`, from which
              each episode draws who plays a species. Under a frozen policy its seats are empty.
            - `duration`: the scenario's, or any other time.
            - `until`: "first_extinction" or "last_extinction", of the species that have seats.
            - `threads`: 1, or more for over 4,000 animals in all.
            - `infos`: changes nothing, as a `SeatStep` holds only arrays of numbers.

    Returns:
        The `Worlds`. After `reset(seed=s)`, world k is a single world after `reset(seed=s + k)`.

    Raises:
        EcogymError: If the id or an option is unknown, a value is out of range, or a range can
            give an illegal world.

    Example:
        >>> worlds = ecogym.make_worlds("EcosystemPriority-v0", 64, seats={"rabbit": 64})
        >>> rabbits = worlds.reset(seed=0)["rabbit"]
        >>> rabbits = worlds.step({"rabbit": np.ones((64, 64), int)})["rabbit"]
        >>> rabbits.rewards[rabbits.alive].mean()
    """
    from ecogym.envs.infos import wants_flat
    from ecogym.envs.options import env_options
    from ecogym.envs.suite import task_options
    from ecogym.envs.worlds import Worlds

    name = _multi_agent(env_id)
    options = env_options((_usual_options(name) if name in MULTI_AGENT else {}) | options)
    wants_flat(options.pop("infos", "flat"))  # a `SeatStep` is both
    if name in SUITE:
        worlds = Worlds("priority", num_worlds, **task_options(name, options, Worlds))
        worlds.task_id = name
        return worlds
    usual_action = options.pop("usual_action")
    require_known_options(options, Worlds, taken=["infos"])
    return Worlds(usual_action, num_worlds, **options)
