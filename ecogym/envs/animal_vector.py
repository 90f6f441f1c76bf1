"""Many arenas stepped in one compiled call, as a Gymnasium vector environment."""

from typing import Any

from gymnasium.vector import AutoresetMode

from ecogym.deciders.policy import Masks
from ecogym.envs.animal import flat_infos
from ecogym.envs.display import Display
from ecogym.envs.infos import Columns
from ecogym.envs.options import env_options
from ecogym.envs.vector import NativeVectorEnv
from ecogym.errors import require_known_options
from ecogym.tasks.arena import ArenaLike
from ecogym.tasks.arenas import Arenas
from ecogym.tasks.infos import beginnings, endings
from ecogym.world.records import Table


class AnimalVectorEnv(NativeVectorEnv):
    """Arena k, after `reset(seed=s)`, is `AnimalEnv` after `reset(seed=s + k)`, bit for bit.

    Takes the arguments of `AnimalEnv`, and `threads`, `autoreset_mode` and `max_episode_steps`.
    Start with `reward="thrive"`.
    """

    def __init__(
        self,
        num_envs: int,
        species: str,
        action: str,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        options = env_options(options)
        require_known_options(options, Arenas, AnimalVectorEnv, taken=("species",))
        self.arenas = Arenas(num_envs, species, action, **options)
        terms = self.arenas.reward.terms
        super().__init__(self.arenas, terms, render_mode, autoreset_mode, max_episode_steps, infos)
        self._display = Display(self.render_mode, self.metadata["render_fps"])

    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`."""
        self.arenas.set_arena(arena)

    def action_masks(self) -> Masks:
        self._require_reset()
        return self.arenas.observe()[1]

    def _beginnings(self, begun: Table) -> dict[str, Any]:
        return beginnings(self.arenas, begun)

    def _endings(self, over: Table) -> dict[str, Any]:
        return endings(self.arenas, over)

    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        return flat_infos(self.arenas, masks, terms, terminated)

    def _frame(self, number: int) -> Any:
        return self._display.show(self.arenas.worlds, number, focus=0)
