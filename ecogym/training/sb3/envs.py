"""Any id as one of SB3's own vector environments, which reset within the step."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, VectorEnv
from numpy.typing import NDArray
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from ecogym.deciders.policy import Layout
from ecogym.envs import spaces
from ecogym.envs.display import Display
from ecogym.envs.infos import Lives, cause_in, itemise, life_columns, rows_of, terms_in, wants_flat
from ecogym.envs.options import env_options
from ecogym.envs.parallel import ParallelEcosystem, steps_in
from ecogym.envs.suite import task_options
from ecogym.errors import EcogymError, require_known_options, require_no_reset_options, whole_number
from ecogym.seeds import training_seed
from ecogym.suite import SOLO_IDS
from ecogym.tasks.full_seats import FullSeats, FullStep
from ecogym.training.inspection import layout_of
from ecogym.training.sb3.sharing import SharedModel

Infos = list[dict[str, Any]]
StepResult = tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_], Infos]

_ROW_FOR_EACH_ENV = ("action_masks", "render")  # methods of a batch that change nothing


class _NativeVecEnv(VecEnv):
    """All the envs are stepped by one `source`. This keeps the episode statistics that SB3 logs."""

    def __init__(self, source: Any, num_envs: int, layout: Layout, *env_spaces: Any) -> None:
        self.source, self.layout = source, layout
        self.full_infos = True
        """Whether every step has an info, or to save time only the last of an episode."""
        self.first_world = 0
        """How many of its training seed's worlds to skip, such as those used before a restart."""
        self.last_terms: dict[str, NDArray[Any]] = {}
        """Each term of the reward in the latest step, for every env."""
        self.last_causes: dict[int, str] = {}
        """By env, what each animal whose episode ended in that step died of, or "" if it lives."""
        self._seed: int | None = None
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        self._actions: NDArray[Any] = np.empty(0)
        super().__init__(num_envs, *env_spaces)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Choose the worlds of the next reset. No other seed and no evaluation uses them."""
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

    def set_options(self, options: Any = None) -> None:
        for each in options if isinstance(options, list) else [options]:
            require_no_reset_options(each)

    def _add_episodes(self, infos: Infos, rewards: NDArray[Any], done: NDArray[np.bool_]) -> None:
        self._returns += rewards
        self._lengths += 1
        for env in np.flatnonzero(done):
            infos[env]["episode"] = {"r": float(self._returns[env]), "l": int(self._lengths[env])}
            self._returns[env] = self._lengths[env] = 0

    def _numbers(self, indices: Any) -> list[int]:
        every = range(self.num_envs)
        return list(every) if indices is None else [every[it] for it in np.ravel(indices)]

    def _require_all(self, numbers: list[int], call: str) -> None:
        if len(set(numbers)) < self.num_envs:
            raise EcogymError(
                f"{call} acts on all {self.num_envs} envs at once, and cannot take some indices "
                'only. An arena id made with vectorization_mode="sync" has separate envs.'
            )

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = self.layout if attr_name == "layout" else getattr(self.source, attr_name)
        return [value for _ in self._numbers(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if numbers := self._numbers(indices):
            self._require_all(numbers, f"set_attr({attr_name!r})")
            setattr(self.source, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        """Call the method once for all envs. Only `action_masks` and `render` take any indices."""
        if not (numbers := self._numbers(indices)):
            return []
        if method_name in _ROW_FOR_EACH_ENV:
            rows = self.get_images() if method_name == "render" else self.source.action_masks()
            return [rows[env] for env in numbers]
        method = getattr(self.source, method_name)
        self._require_all(numbers, f"env_method({method_name!r})")
        return [method(*args, **kwargs)] * len(numbers)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._numbers(indices)]


class ArenaVecEnv(_NativeVecEnv):
    """Over a Gymnasium vector environment in same-step mode.

    If that loops over single envs, as for creatures, attributes and methods are each env's own.
    """

    def __init__(self, source: VectorEnv[Any, Any, Any]) -> None:
        self._singles = getattr(source, "envs", [])
        self._is_remote = isinstance(source, AsyncVectorEnv)
        env_spaces = (source.single_observation_space, source.single_action_space)
        super().__init__(source, source.num_envs, layout_of(source), *env_spaces)
        self.metadata["render_fps"] = source.metadata["render_fps"]

    def reset(self) -> Any:
        observations, info = self.source.reset(seed=self._start())
        self.reset_infos = _by_env(info, np.arange(self.num_envs))
        return observations

    def step_wait(self) -> StepResult:
        observations, rewards, terminated, truncated, info = self.source.step(self._actions)
        done = terminated | truncated
        infos = _by_env(info if self.full_infos else {}, np.arange(self.num_envs))
        self.last_terms, self.last_causes = terms_in(info), {}
        if len(ended := np.flatnonzero(done)):
            self.last_terms = {
                name: np.where(done, last, self.last_terms.get(name, 0.0))
                for name, last in terms_in(info["final_info"]).items()
            }
            for env, last in zip(ended, _by_env(info["final_info"], ended), strict=True):
                infos[env].pop("reward_terms", None)  # what is left describes the new episode
                self.reset_infos[env], infos[env] = infos[env], last
                last["terminal_observation"] = info["final_obs"][env]
                last["TimeLimit.truncated"] = not terminated[env]
                if (cause := cause_in(last)) is not None:
                    self.last_causes[int(env)] = cause
        self._add_episodes(infos, rewards, done)
        return observations, rewards.astype(np.float32), done, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if self._singles and self._singles[0].has_wrapper_attr(attr_name):
            return [
                self._singles[env].get_wrapper_attr(attr_name) for env in self._numbers(indices)
            ]
        return super().get_attr(attr_name, indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if self._singles:
            for env in self._numbers(indices):
                self._singles[env].set_wrapper_attr(attr_name, value)
        elif self._is_remote:
            self._require_all(self._numbers(indices), f"set_attr({attr_name!r})")
            self.source.set_attr(attr_name, [value] * self.num_envs)
        else:
            super().set_attr(attr_name, value, indices)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        if self._singles:
            return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]
        if self._is_remote:
            self._require_all(numbers := self._numbers(indices), f"env_method({method_name!r})")
            results = self.source.call(method_name, *args, **kwargs)
            return [results[env] for env in numbers]
        return super().env_method(method_name, *args, indices=indices, **kwargs)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        if self._singles and wrapper_class is not Monitor:
            return [is_wrapped(self._singles[env], wrapper_class) for env in self._numbers(indices)]
        return super().env_is_wrapped(wrapper_class, indices)

    def get_images(self) -> list[Any]:
        return list(self.source.render() or [None] * self.num_envs)

    def close(self) -> None:
        self.source.close()


def _by_env(info: Mapping[str, Any], envs: NDArray[np.int64]) -> Infos:
    """An info for each of `envs`, from a vector env's, in which `_key` marks who has `key`."""
    infos: Infos = [{} for _ in envs]
    for key, values in info.items():
        if f"_{key}" not in info or key in ("final_info", "final_obs"):
            continue
        having = np.flatnonzero(info[f"_{key}"][envs])
        for at, value in zip(having.tolist(), _rows(values, envs[having]), strict=True):
            infos[at][key] = value
    return infos


def _rows(values: Any, envs: NDArray[np.int64]) -> list[Any]:
    if not isinstance(values, dict):
        return list(values[envs].tolist() if values.ndim == 1 else values[envs])
    names = [name for name in values if f"_{name}" in values]
    rows = zip(*(_rows(values[name], envs) for name in names), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows] or [{} for _ in envs]


class HerdVecEnv(_NativeVecEnv):
    """Each env is a seat that follows one living animal after another. See `FullSeats`."""

    source: FullSeats
    _tells_success = True

    def __init__(
        self,
        num_envs: int,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        if "seats" in options:
            raise EcogymError("Under SB3 each env is a seat. Give num_envs and species, not seats.")
        options = env_options(options)
        require_known_options(options.keys() - {"action"}, FullSeats, HerdVecEnv)
        self._is_flat = wants_flat(infos)
        seats = FullSeats(num_envs, **options)
        seats.ecosystems.max_steps = steps_in(max_cycles, options)
        self._display = Display(render_mode, ParallelEcosystem.metadata["render_fps"])
        env_spaces = (spaces.observation_space(seats.layout), spaces.action_space(seats.layout))
        super().__init__(seats, seats.count, seats.layout, *env_spaces)
        self.metadata["render_fps"] = ParallelEcosystem.metadata["render_fps"]

    def share(self, model: Any) -> None:
        """Let the SB3 `model` that is learning also drive the animals that have no seat.

        Each of them has its own memory if the model is recurrent.
        """
        if not self.source.takes_stand_in:
            raise EcogymError(
                "The animals without a seat follow their deciders, so there are none to share."
            )
        self.source.stand_in = SharedModel(model)

    def reset(self) -> Any:
        observations = self.source.reset(self._start())
        self._begin(np.arange(self.num_envs))
        return observations

    def step_wait(self) -> StepResult:
        step = self.source.step(self._actions)
        done = step.terminated | step.truncated
        ended, names = np.flatnonzero(done), self.source.reward.terms
        causes = self.source.worlds.causes
        self.last_terms = dict(zip(names, step.terms.T, strict=True))
        self.last_causes = {
            seat: causes[step.causes[seat]] if step.terminated[seat] else ""
            for seat in ended.tolist()
        }
        infos: Infos = [{} for _ in range(self.num_envs)]
        told = np.arange(self.num_envs) if self.full_infos else ended
        for seat, info in zip(told.tolist(), self._infos(step, told), strict=True):
            infos[seat] = info
        for seat in ended.tolist():
            infos[seat]["terminal_observation"] = step.final_observations[seat]
            infos[seat]["TimeLimit.truncated"] = bool(step.truncated[seat])
            if not self._is_flat:
                infos[seat]["cause"] = self.last_causes[seat]
            if self._tells_success and not self._is_flat:
                infos[seat]["is_success"] = bool(step.has_mated[seat])
        self._add_episodes(infos, step.rewards, done)
        self._begin(ended)
        return step.observations, step.rewards.astype(np.float32), done, infos

    def _infos(self, step: FullStep, seats: NDArray[np.int64]) -> Infos:
        own: Any = (step.ids, step.final_masks, step.terms, step.causes, step.has_mated)
        lives = Lives(*(it[seats] for it in own))
        if self._is_flat:
            return self._flat_infos(lives)
        infos: Infos = [{} for _ in seats]
        itemise(infos, self.source.reward.terms, lives.terms)
        if self.layout.discrete:
            for info, mask in zip(infos, lives.masks.view(np.int8), strict=True):
                info["action_mask"] = mask
        return infos

    def _flat_infos(self, lives: Lives) -> Infos:
        source = self.source
        return rows_of(life_columns(self.layout, source.reward.terms, source.worlds.causes, lives))

    def _begin(self, seats: NDArray[np.int64]) -> None:
        """Give the `seats` that have a new animal their first info, and update any window."""
        if self._is_flat and len(seats):
            source = self.source
            ids, masks = source.seats.ids.reshape(-1)[seats], source.action_masks()[seats]
            infos = self._flat_infos(Lives.beginning(ids, masks, len(source.reward.terms)))
            for seat, info in zip(seats, infos, strict=True):
                self.reset_infos[seat] = info
        elif self.layout.discrete and len(seats):
            for seat, mask in zip(seats, self.source.action_masks()[seats], strict=True):
                self.reset_infos[seat] = {"action_mask": mask.view(np.int8)}
        if self.render_mode == "human":
            self._frame(0)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "render_mode":
            return [self._display.mode for _ in self._numbers(indices)]
        return super().get_attr(attr_name, indices)

    def _frame(self, world: int) -> Any:
        self.source.action_masks()  # which asks for a reset if there has been none
        return self._display.show(self.source.worlds, world)

    def get_images(self) -> list[Any]:
        worlds, seats = self.source.seats.shape
        frames = list(map(self._frame, range(worlds)))
        return [frames[env // seats] for env in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """One frame, of the first world, where SB3 would tile one for each env."""
        if self.render_mode is not None and mode in (None, self.render_mode):
            return self._frame(0)
        return super().render(mode)

    def close(self) -> None:
        self._display.close()


class TaskVecEnv(HerdVecEnv):
    """An id of the suite, with as many worlds as its seats need. A team is never left short."""

    _tells_success = False  # which is a mating, and nobody breeds

    def __init__(self, num_envs: int, task_id: str, **given: Any) -> None:
        action = given.pop("action", "priority")
        options = task_options(task_id, given, FullSeats, HerdVecEnv)
        [(species, seats)] = options.pop("seats").items()
        if options.get("num_worlds") is None:
            seats = whole_number("seats_per_world", options.setdefault("seats_per_world", seats), 1)
            if task_id not in SOLO_IDS:
                num_envs = math.ceil(whole_number("num_envs", num_envs, 1) / seats) * seats
        self.task_id = task_id
        super().__init__(num_envs, **{"action": action, "species": species} | options)
