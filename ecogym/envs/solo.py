"""A task of the suite with one agent, as a Gymnasium environment and as a vector one."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from ecogym.deciders.policy import Masks
from ecogym.envs.display import Display
from ecogym.envs.infos import Columns, animal_columns, flat_columns
from ecogym.envs.single import SingleEnv
from ecogym.envs.suite import task_options
from ecogym.envs.vector import NativeVectorEnv
from ecogym.tasks.ranges import RangesLike
from ecogym.tasks.solos import Solos
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table


class SoloEnv(SingleEnv):
    """`Forage-v0`, `Evade-v0`, `Hunt-v0`, `Drought-v0` and `Shift-v0`: one animal in a savanna.

    The others of its species follow the task's script, and the dead among them are replaced.

    ## Actions
    `Discrete`: a goal or a direction, at one of three gaits, named in `env.layout.actions`. An
    action whose requirement is unmet wanders.

    ## Observations
    float32 values within [-1, 1], named in `env.layout.observations`.

    ## Rewards
    The task's own, itemised in `info["reward_terms"]`.

    ## Start
    A new world is drawn from the task's ranges for each episode.

    ## End
    The agent's death terminates, and `duration` truncates. Each step's info has `cause` (of
    death, or "").

    ## Arguments
    - `control`: True for the task's control, which lacks what the task's skill needs.
    - `observation`, `reward`, `randomise`, `duration`, `scenario`: in place of the task's.
    - `action`, `mechanisms`: as for `ecogym.make_worlds`.
    - `deciders`: policies for the other animals, by species.
    - `infos`: "nested", or "flat" for only numbers, under keys that never change.
    """

    def __init__(
        self, task_id: str, render_mode: str | None = None, infos: str = "nested", **options: Any
    ) -> None:
        self.task_id, self.solos = task_id, _solos(1, task_id, options, SoloEnv)
        super().__init__(self.solos, render_mode, infos)

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. See `ecogym.make_worlds`."""
        self.solos.ecosystems.set_randomise(randomise)

    def _first_info(self) -> dict[str, Any]:
        return {}

    def _tallies(self, terminated: bool) -> dict[str, Any]:
        return {"cause": self.solos.worlds.causes[self.solos.causes[0]] if terminated else ""}

    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        return _flat_infos(self.solos, masks, terms, terminated)

    def _is_out_of_time(self) -> bool:
        return bool(self.solos.ecosystems.are_out_of_time()[0])


class SoloVectorEnv(NativeVectorEnv):
    """World k, after `reset(seed=s)`, is `SoloEnv` after `reset(seed=s + k)`, bit for bit.

    Takes the arguments of `SoloEnv`, and `threads`, `autoreset_mode` and `max_episode_steps`.
    """

    def __init__(
        self,
        num_envs: int,
        task_id: str,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        self.task_id, self.solos = task_id, _solos(num_envs, task_id, options, SoloVectorEnv)
        terms = self.solos.reward.terms
        super().__init__(self.solos, terms, render_mode, autoreset_mode, max_episode_steps, infos)
        self._display = Display(self.render_mode, self.metadata["render_fps"])

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. See `ecogym.make_worlds`."""
        self.solos.ecosystems.set_randomise(randomise)

    def action_masks(self) -> Masks:
        self._require_reset()
        return self.solos.observe()[1]

    def _beginnings(self, begun: Table) -> dict[str, Any]:
        return {}

    def _endings(self, over: Table) -> dict[str, Any]:
        names = np.array([*self.solos.worlds.causes, ""])  # the last is that of -1
        return {"cause": self._spread(over, names[self.solos.causes[over]])}

    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        return _flat_infos(self.solos, masks, terms, terminated)

    def _are_out_of_time(self) -> Table:
        return self.solos.ecosystems.are_out_of_time()

    def _frame(self, number: int) -> Any:
        return self._display.show(self.solos.worlds, number, focus=int(self.solos.agents[number]))


def _solos(count: int, task_id: str, given: Mapping[str, Any], env: Callable[..., object]) -> Solos:
    options = task_options(task_id, given, Solos, env)
    [species] = options.pop("seats")
    return Solos(count, species, **options)


def _flat_infos(solos: Solos, masks: Masks, terms: Table, terminated: Table) -> Columns:
    causes = np.where(terminated, solos.causes, NOBODY)
    return flat_columns(solos.reward.terms, terms) | animal_columns(
        solos.layout, masks, solos.worlds.causes, causes
    )
