"""`make_sb3`, which imports SB3 only once it is known to be installed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from ecogym.envs.registry import MULTI_AGENT, known_id, make_vec
from ecogym.errors import EcogymError, require_extra
from ecogym.suite import SUITE

if TYPE_CHECKING:
    from ecogym.training.sb3.envs import ArenaVecEnv, HerdVecEnv


def make_sb3(env_id: str, num_envs: int = 256, **options: Any) -> ArenaVecEnv | HerdVecEnv:
    """Make a native Stable-Baselines3 `VecEnv`. For an animal, start with `reward="thrive"`.

    Args:
        env_id: Any id that `make` or `make_parallel` takes.
        num_envs: How many worlds. For an ecosystem id or one of `ecogym.SUITE`, how many seats
            in all: each seat follows one living animal after another. `PackHunt-v0`, `Alarm-v0`
            and `Commons-v0` round it up to whole teams, and the result's `num_envs` has the count.
        **options: Those of `make_vec`. For an ecosystem id or one of the suite, those of
            `make_parallel`, such as `control`, and one of:

            - `num_worlds`, among which the seats are shared equally. An ecosystem id has 1.
            - `seats_per_world`, of which the last world may have fewer. A task has its own.

    Returns:
        The environment. Its infos are those of a `DummyVecEnv` of monitored single envs. Set its
        `full_infos` to False to save time, and get infos only at the end of an episode.

    Raises:
        EcogymError: If the id or an option is unknown, or a value is out of range.

    Example:
        >>> from stable_baselines3 import PPO
        >>> envs = ecogym.make_sb3("RabbitPriority-v0", 256, reward="thrive")
        >>> model = PPO("MlpPolicy", envs, n_steps=64, batch_size=2048)
    """
    require_extra("sb3", "stable_baselines3")
    from ecogym.training.sb3.envs import ArenaVecEnv, HerdVecEnv, TaskVecEnv

    name = known_id(env_id)
    if name in SUITE:
        return TaskVecEnv(num_envs, name, **options)
    if name in MULTI_AGENT:
        return HerdVecEnv(num_envs, **MULTI_AGENT[name] | options)
    if "autoreset_mode" in options:
        raise EcogymError("make_sb3 takes no autoreset_mode: a VecEnv resets within the step.")
    return ArenaVecEnv(make_vec(name, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options))
