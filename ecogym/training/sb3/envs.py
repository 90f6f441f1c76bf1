"""Any id as one of SB3's own vector environments, which reset within the step."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from ecogym.deciders.policy import Layout
from ecogym.envs import spaces
from ecogym.seeds import training_seed
from ecogym.tasks.seats import Seats
from ecogym.training.inspection import layout_of
from ecogym.world.codes import CAUSES

StepResult = tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_], list[dict[str, Any]]]


class _NativeVecEnv(VecEnv):
    """One object stands for all the envs. It keeps the episode statistics that SB3 logs."""

    def __init__(self, source: Any, num_envs: int, layout: Layout, *env_spaces: Any) -> None:
        self.source, self.layout = source, layout
        self.first_world = 0
        """Where in its training seed's block of worlds this env starts."""
        self._seed: int | None = None
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        self._actions: NDArray[Any] = np.empty(0)
        super().__init__(num_envs, *env_spaces)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Neighbouring seeds share no world, and none is an evaluation's."""
        self._seed = seed
        if seed is None:
            return [None] * self.num_envs
        return [training_seed(seed, world) for world in range(self.num_envs)]

    def _start(self) -> int | None:
        """The seed for a reset, if one was given since the last."""
        seed, self._seed = self._seed, None
        self._returns[:] = self._lengths[:] = 0
        return None if seed is None else training_seed(seed, self.first_world)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def _infos(self, rewards: NDArray[Any], done: NDArray[np.bool_]) -> list[dict[str, Any]]:
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for env in np.flatnonzero(done):
            infos[env]["episode"] = {"r": float(self._returns[env]), "l": int(self._lengths[env])}
            self._returns[env] = self._lengths[env] = 0
        return infos

    def _holder(self, name: str) -> Any:
        return self if name == "layout" else self.source

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = getattr(self._holder(attr_name), attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.source, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """Calls the method once, for all envs. `action_masks` gives each env its own row."""
        result = getattr(self.source, method_name)(*args, **kwargs)
        if method_name == "action_masks":
            return [result[env] for env in self._get_indices(indices)]
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        if hasattr(self.source, "close"):
            self.source.close()


class ArenaVecEnv(_NativeVecEnv):
    """Over a Gymnasium vector environment in same-step mode."""

    def __init__(self, source: VectorEnv[Any, Any, Any]) -> None:
        env_spaces = (source.single_observation_space, source.single_action_space)
        super().__init__(source, source.num_envs, layout_of(source), *env_spaces)

    def reset(self) -> Any:
        return self.source.reset(seed=self._start())[0]

    def step_wait(self) -> StepResult:
        observations, rewards, terminated, truncated, info = self.source.step(self._actions)
        done = terminated | truncated
        infos = self._infos(rewards, done)
        for env in np.flatnonzero(done):
            final = info["final_info"]
            infos[env] |= {
                key: values[env]
                for key, values in final.items()
                if f"_{key}" in final and final[f"_{key}"][env] and not isinstance(values, dict)
            }
            infos[env]["terminal_observation"] = info["final_obs"][env]
            infos[env]["TimeLimit.truncated"] = not terminated[env]
        return observations, rewards.astype(np.float32), done, infos

    def get_images(self) -> list[Any]:
        return list(self.source.render())


class HerdVecEnv(_NativeVecEnv):
    """Each env is a seat that follows one living animal after another. See `Seats`."""

    def __init__(self, source: Seats) -> None:
        layout = source.herd.layout
        env_spaces = (spaces.observation_space(layout), spaces.action_space(layout))
        super().__init__(source, source.count, layout, *env_spaces)

    def share(self, model: Any) -> None:
        """Let the SB3 `model` that is learning also drive the animals that have no seat."""
        masked = type(model).__name__.startswith("Maskable")

        def act(observations: NDArray[Any], masks: NDArray[Any]) -> Any:
            if (scaler := model.get_vec_normalize_env()) is not None:
                observations = scaler.normalize_obs(observations)
            return model.predict(observations, **({"action_masks": masks} if masked else {}))[0]

        self.source.stand_in = act

    def reset(self) -> Any:
        return self.source.reset(self._start())

    def step_wait(self) -> StepResult:
        step = self.source.step(self._actions)
        done = step.terminated | step.truncated
        infos = self._infos(step.rewards, done)
        for seat in np.flatnonzero(done):
            infos[seat]["terminal_observation"] = step.final_observations[seat]
            infos[seat]["TimeLimit.truncated"] = bool(step.truncated[seat])
            infos[seat]["cause"] = CAUSES[step.causes[seat]] if step.terminated[seat] else ""
        return step.observations, step.rewards.astype(np.float32), done, infos
