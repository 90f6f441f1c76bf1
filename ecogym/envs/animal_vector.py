"""Many arenas stepped in one compiled call, as a Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from ecogym.arenas.arena import COUNTS, FIELDS, ArenaLike
from ecogym.arenas.batch import Arenas
from ecogym.deciders.policy import Masks
from ecogym.envs.display import Display
from ecogym.envs.vector import NativeVectorEnv
from ecogym.errors import require_known_options
from ecogym.world.codes import CAUSES
from ecogym.world.records import Table

_CAUSE_NAMES = np.array([*CAUSES, ""], object)
_COUNT_ROWS = np.array([FIELDS.index(name) for name in COUNTS])


class AnimalVectorEnv(NativeVectorEnv):
    """Arena k, after `reset(seed=s)`, is `AnimalEnv` after `reset(seed=s + k)`, bit for bit.

    Takes the arguments of `AnimalEnv`, and `threads`, `autoreset_mode` and `max_episode_steps`.
    """

    def __init__(
        self,
        num_envs: int,
        species: str,
        action: str,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        require_known_options(options, Arenas, AnimalVectorEnv)
        self.arenas = Arenas(num_envs, species, action, **options)
        terms = self.arenas.reward.terms
        super().__init__(self.arenas, terms, render_mode, autoreset_mode, max_episode_steps)
        self._display = Display(self.render_mode, self.metadata["render_fps"])
        self._no_causes = np.full(self.num_envs, "", object)

    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`."""
        self.arenas.set_arena(arena)

    def action_masks(self) -> Masks:
        self._require_reset()
        return self.arenas.observe()[1]

    def _beginnings(self) -> dict[str, Any]:
        settings = self.arenas.settings
        drawn = dict(zip(FIELDS, settings.copy(), strict=True))
        drawn.update(zip(COUNTS, settings[_COUNT_ROWS].astype(np.int32), strict=True))
        return {"arena": drawn}

    def _endings(self, over: Table) -> dict[str, Any]:
        episodes = self.arenas.episodes
        causes = self._no_causes.copy()
        causes[over] = _CAUSE_NAMES[self.arenas.outcomes["cause"][over]]
        return {
            "is_success": self._spread(over, episodes["mated"][over]),
            "children": self._spread(over, episodes["children"][over]),
            "cause": causes,
        }

    def _frame(self, number: int) -> Any:
        return self._display.show(self.arenas.worlds, number, focus=0)
