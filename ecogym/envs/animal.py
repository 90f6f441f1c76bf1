"""One animal in an arena, as a Gymnasium environment."""

from typing import Any

import numpy as np

from ecogym.deciders.policy import Masks
from ecogym.envs.infos import Columns, animal_columns, flat_columns
from ecogym.envs.options import env_options
from ecogym.envs.single import SingleEnv
from ecogym.errors import require_known_options
from ecogym.tasks.arena import COUNTS, FIELDS, ArenaLike
from ecogym.tasks.arenas import Arenas
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table


class AnimalEnv(SingleEnv):
    """`{Rabbit,Wolf,Deer,Bear}{Priority,Steering}-v0`, after Atterfors et al. (2021).

    ## Actions
    Priority: `Discrete(5)`, to wander or go for food, water or a mate, or flee. An action whose
    requirement is unmet wanders. Steering: `Box(-1, 1, (2,))`, throttle and turn.

    ## Observations
    float32 values within [-1, 1], named in `env.layout.observations`.

    ## Rewards
    Itemised in `info["reward_terms"]`. Start with `reward="thrive"`. The default is the paper's,
    which under priority actions does not pay for eating: its rabbits die out in a full ecosystem.

    ## Start
    A new arena is drawn for each episode, and its values are in `info["arena"]`.

    ## End
    The agent mates or dies, of old age at the latest. Each step's info has `is_success` (it has
    mated), `children` and `cause` (of death, or ""), so they are there wherever a time limit falls.

    ## Arguments
    - `observation`: "classic", "rich" or "extended", or a list of such presets and of sensors.
    - `mechanisms`: rules of your own; see `ecogym.Mechanism`.
    - `reward`: "classic", "thrive", "offspring", a dict of weights, or a function of outcomes.
    - `until`: "mating" (the default under the classic reward) or "death".
    - `arena`: "classic", "wild", an `ecogym.Arena` or a dict of its fields.
    - `deciders`: policies for the other animals, by species.
    - `scenario`: where the species and plants are defined.
    - `infos`: "nested", or "flat" for only numbers, under keys that never change.
    """

    def __init__(
        self,
        species: str,
        action: str,
        render_mode: str | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        options = env_options(options)
        require_known_options(options, Arenas, AnimalEnv, taken=("species", "max_episode_steps"))
        self.arenas = Arenas(1, species, action, **options)
        super().__init__(self.arenas, render_mode, infos)

    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`."""
        self.arenas.set_arena(arena)

    def _first_info(self) -> dict[str, Any]:
        drawn = zip(FIELDS, self.arenas.settings[:, 0].tolist(), strict=True)
        return {"arena": {name: int(value) if name in COUNTS else value for name, value in drawn}}

    def _tallies(self, terminated: bool) -> dict[str, Any]:
        arenas = self.arenas
        cause = arenas.outcomes["cause"].item() if terminated else -1
        return {
            "is_success": bool(arenas.episodes["mated"].item()),
            "children": arenas.episodes["children"].item(),
            "cause": arenas.worlds.causes[cause] if cause >= 0 else "",
        }

    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        return flat_infos(self.arenas, masks, terms, terminated)


def flat_infos(arenas: Arenas, masks: Masks, terms: Table, terminated: Table) -> Columns:
    """Of every arena, after a step or a reset that gave these."""
    episodes, causes = arenas.episodes, np.where(terminated, arenas.outcomes["cause"], NOBODY)
    drawn = {
        f"arena_{name}": values.astype(np.int64) if name in COUNTS else values
        for name, values in zip(FIELDS, arenas.settings, strict=True)
    }
    own = {"is_success": episodes["mated"], "children": episodes["children"]} | drawn
    return flat_columns(arenas.reward.terms, terms, **own) | animal_columns(
        arenas.layout, masks, arenas.worlds.causes, causes
    )
