"""What export needs to know of an environment: its layout, its reward and its wrappers."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.frames import Frames
from ecogym.deciders.policy import Layout
from ecogym.envs.spaces import observation_space
from ecogym.envs.worlds import Worlds
from ecogym.errors import EcogymError
from ecogym.tasks.full_seats import FullSeats
from ecogym.tasks.rewards import THRIVE, Reward

# The attributes in which the wrappers and adapters of SB3, Gymnasium, PettingZoo, RLlib and ecogym
# keep what they wrap. Vector envs keep a list in `envs` or `vec_envs`.
_INNER = ("venv", "env", "par_env", "aec_env", "source", "ecosystem", "worlds")
_STEPPING = ("reset", "step", "step_async", "step_wait", "observe", "last")
_LIBRARIES = ("gymnasium", "pettingzoo", "ray", "stable_baselines3", "sb3_contrib", "supersuit")
# These change no observation and no action. VecNormalize does, and `sb3.export` folds it in.
_HARMLESS = {
    *("Wrapper", "RewardWrapper", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "Autoreset"),
    *("RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "HumanRendering"),
    *("NormalizeReward", "TransformReward", "ClipReward", "FlattenObservation"),
    *("VectorWrapper", "VectorRewardWrapper", "SyncVectorEnv", "AsyncVectorEnv", "DictInfoToList"),
    *("Monitor", "ActionMasker", "VecEnv", "VecEnvWrapper", "DummyVecEnv", "SubprocVecEnv"),
    *("VecMonitor", "VecCheckNan", "VecVideoRecorder", "VecNormalize"),
    *("AECEnv", "BaseWrapper", "BaseParallelWrapper", "OrderEnforcingWrapper"),
    *("AssertOutOfBoundsWrapper", "ClipOutOfBoundsWrapper", "TerminateIllegalWrapper"),
    *("aec_to_parallel_wrapper", "parallel_to_aec_wrapper"),
    *("SyncVectorMultiAgentEnv", "ParallelPettingZooEnv", "PettingZooEnv"),
    *("SB3VecEnvWrapper", "ConcatVecEnv", "MarkovVectorEnv", "black_death_par"),
}
# These change observations in ways that a policy repeats.
_STACKERS = ("VecFrameStack", "FrameStackObservation")
_REPEATED = (*_STACKERS, "ReshapeObservation")
# In a repr such as <Monitor<TimeLimit<AnimalEnv<RabbitPriority-v0>>>>, the names before the env's.
_WRAPPER_IN_REPR = re.compile(r"<(\w+)(?=<\w+(?:<| instance))")


class Inspection(NamedTuple):
    """Plain values, so that an env in another process can be inspected there."""

    unknown_wrappers: list[str]  # that may change observations or actions
    lost_wrappers: list[str]  # those of them whose work a policy would not repeat
    frames: Frames | None
    # For a policy's card. None if it cannot be chosen or seen.
    reward: str | dict[str, float] | None


def inspected(env: Any) -> Inspection:
    """Look at every wrapper of `env`, which may be None."""
    chain = [] if env is None else list(_chain(env))
    unknown, lost, stacks = [], [], []
    for link in chain:
        kind = type(link)
        names = [it for it in _remote_wrappers(link) if it not in _HARMLESS]
        names += [] if _is_harmless(kind) else [kind.__name__]
        is_trusted = _is_remote(link) or _library_of(kind) in _LIBRARIES
        unknown += names
        lost += [it for it in names if not (is_trusted and it in _REPEATED)]
        stacks += [(it, _frames_of(link, it)) for it in names if is_trusted and it in _STACKERS]
    if len({frames for _, frames in stacks}) > 1:
        lost.append(stacks[0][0])
    frames = stacks[0][1] if stacks else None
    return Inspection(list(dict.fromkeys(unknown)), lost, frames, _reward_in(chain))


def _frames_of(link: Any, stacker: str) -> Frames:
    if stacker == "VecFrameStack":
        stack, shape = link.stacked_obs, link.venv.observation_space.shape
        width = math.prod(shape)
        return Frames(
            int(stack.n_stack), width if stack.channels_first else shape[-1], (0,) * width
        )
    size, kind, padding = (
        link.get_attr(name)[0] if _is_remote(link) else getattr(link, name)
        for name in ("stack_size", "padding_type", "padding_value")
    )
    values = tuple(np.ravel(padding).tolist())
    return Frames(int(size), len(values), None if kind == "reset" else values)


def require_no_lost_wrapper(*inspections: Inspection, way_out: str) -> None:
    """`way_out` is the call that exports the bare network, for a wrapper that is harmless."""
    for name in (name for it in inspections for name in it.lost_wrappers):
        raise EcogymError(
            f"The wrapper {name} may change what the model sees or does, and a policy file cannot "
            f"hold it. If it changes neither, call {way_out} with an env that lacks it."
        )


def layout_of(env: Any) -> Layout:
    if isinstance(env, Layout):
        return env
    if layouts := getattr(env, "__dict__", {}).get("layouts"):
        first, *others = layouts.values()
        if any(it != first for it in others):
            raise EcogymError("Its species differ. Give the layout of one: env.layouts[species].")
        return cast(Layout, first)
    for link in _chain(env):
        layout = getattr(link, "__dict__", {}).get("layout")
        if layout is None and _is_remote(link):
            layout = link.get_attr("layout")[0]
        if isinstance(layout, Layout):
            return layout
    raise EcogymError("as_policy needs the ecogym environment that the model was trained on.")


def task_in(env: Any) -> str | None:
    """The id of the suite that `env` was made with, if any."""
    found = (getattr(link, "__dict__", {}).get("task_id") for link in _chain(env))
    return next(filter(None, found), None)


def observation_space_of(env: Any) -> Any:
    """The space of one agent's observations, inside all wrappers."""
    if isinstance(env, Layout | Worlds):
        return observation_space(layout_of(env))
    *_, bare = (link for link in _chain(env) if hasattr(link, "observation_space"))
    return _one_space(bare)


def limits_of(env: Any, frames: Frames | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The lowest and the highest of each raw value that a model is given, flattened."""
    # An env in another process shows only its stacked space, which begins with one frame's.
    space, width = observation_space_of(env), len(layout_of(env).observations)
    low, high = space.low.ravel()[:width], space.high.ravel()[:width]
    return (frames.repeated(low), frames.repeated(high)) if frames else (low, high)


def shape_of(env: Any) -> tuple[int, ...] | None:
    """That of one agent's observations, outside all wrappers. None if `env` has no such space."""
    if isinstance(env, Worlds) or not hasattr(env, "observation_space"):
        return None
    return getattr(_one_space(env), "shape", None)


def _one_space(link: Any) -> Any:
    space = getattr(link, "single_observation_space", link.observation_space)
    return space("any agent") if callable(space) else space


def _chain(env: Any) -> Iterator[Any]:
    """`env` and everything that it wraps, from the outside in."""
    yield env
    attributes = getattr(env, "__dict__", {})
    inner = [attributes[name] for name in _INNER if hasattr(attributes.get(name), "step")]
    for each in inner[:1] or attributes.get("envs", attributes.get("vec_envs", ())):
        yield from _chain(each)


def _is_harmless(kind: type) -> bool:
    """A known class, or a subclass that inherits all of its stepping from known ones."""
    owners = (
        next(base for base in kind.__mro__ if method in vars(base))
        for method in _STEPPING
        if hasattr(kind, method)
    )
    return _is_known(kind) or all(map(_is_known, owners))


def _is_known(kind: type) -> bool:
    library = _library_of(kind)
    return library == "ecogym" or (library in _LIBRARIES and kind.__name__ in _HARMLESS)


def _library_of(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _is_remote(link: Any) -> bool:
    """Whether it is SB3's SubprocVecEnv or Gymnasium's AsyncVectorEnv."""
    return "processes" in getattr(link, "__dict__", {})


def _remote_wrappers(link: Any) -> list[str]:
    """Only names are fetched, as a worker dies if it is asked for what it cannot pickle."""
    if not _is_remote(link) or link.closed:
        return []
    call = link.env_method if hasattr(link, "env_method") else link.call
    return [name for text in call("__repr__") for name in _WRAPPER_IN_REPR.findall(text)]


def _reward_in(chain: list[Any]) -> str | dict[str, float] | None:
    for link in chain:
        if isinstance(link, gymnasium.RewardWrapper | gymnasium.vector.VectorRewardWrapper):
            return "custom"
        attributes = getattr(link, "__dict__", {})
        if task := attributes.get("arenas") or attributes.get("solos") or attributes.get("herd"):
            return _described(task.reward)
        if isinstance(link, FullSeats):
            return _described(link.reward)
        if isinstance(link, Worlds):
            first, *others = (_described(it.reward) for it in link._groups.values())
            return first if all(it == first for it in others) else None
    return None


def _described(reward: Reward) -> str | dict[str, float]:
    if not reward.is_custom:
        return "classic" if reward.is_classic else "offspring"
    return "thrive" if reward._weights == THRIVE else dict(reward._weights) or "custom"
