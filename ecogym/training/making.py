"""Environments for trainers, which are imported only once they are known to be installed."""

from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from ecogym.envs.registry import MULTI_AGENT, known_id, make_vec
from ecogym.errors import require_extra, require_known_options
from ecogym.tasks.herd import Herd
from ecogym.tasks.seats import Seats

if TYPE_CHECKING:
    from ecogym.training.sb3.envs import ArenaVecEnv, HerdVecEnv


def make_sb3(env_id: str, num_envs: int = 256, **options: Any) -> "ArenaVecEnv | HerdVecEnv":
    """A native SB3 VecEnv: `num_envs` arenas, or for an ecosystem id as many seats in one world."""
    require_extra("sb3", "stable_baselines3")
    from ecogym.training.sb3.envs import ArenaVecEnv, HerdVecEnv

    name = known_id(env_id)
    if name in MULTI_AGENT:
        require_known_options(options, Herd)
        return HerdVecEnv(Seats(Herd(**MULTI_AGENT[name] | options), num_envs))
    return ArenaVecEnv(make_vec(name, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options))
