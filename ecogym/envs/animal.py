"""One animal in an arena, as a Gymnasium environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Masks, Observations
from ecogym.envs import spaces
from ecogym.envs.display import RENDER_MODES, Display
from ecogym.envs.infos import Columns, animal_columns, flat_columns, rows_of, wants_flat
from ecogym.envs.options import HasJsonSpec, env_options
from ecogym.envs.resets import NEEDS_RESET, single_seed
from ecogym.errors import EcogymError, MechanismError, PolicyError, require_known_options
from ecogym.runtime.interrupts import uninterrupted
from ecogym.seeds import MAX_SEED
from ecogym.tasks.arena import COUNTS, FIELDS, ArenaLike
from ecogym.tasks.arenas import Arenas
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table


class AnimalEnv(HasJsonSpec, gymnasium.Env[NDArray[np.float32], Any]):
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

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}  # type: ignore[misc]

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
        self._is_flat = wants_flat(infos)
        self.arenas = Arenas(1, species, action, **options)
        self.layout = self.arenas.layout
        self.observation_space = spaces.observation_space(self.layout)
        self.action_space = spaces.action_space(self.layout)
        self.metadata = dict(self.metadata)  # type: ignore[misc]  # a vector env writes in it
        self._display = Display(render_mode, self.metadata["render_fps"])
        self.render_mode = self._display.mode
        self._seeded = self._running = False
        self._steps = 0

    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`."""
        self.arenas.set_arena(arena)

    @uninterrupted
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        seed = single_seed(seed, options)
        super().reset(seed=seed)
        arenas = self.arenas
        if seed is not None or not self._seeded:
            chosen = self.np_random.integers(MAX_SEED) if seed is None else seed
            arenas.seed(arenas.worlds.everyone, chosen)
        self._seeded, self._running = True, False
        arenas.reset(arenas.worlds.everyone)
        self._running, self._steps = True, 0
        observations, masks = arenas.observe()
        if self._is_flat:
            terms, ended = np.zeros((1, len(arenas.reward.terms))), np.zeros(1, np.bool_)
            [flat] = rows_of(flat_infos(arenas, masks, terms, ended))
            return self._hand_over(observations), flat
        drawn = zip(FIELDS, arenas.settings[:, 0].tolist(), strict=True)
        info = {"arena": {name: int(value) if name in COUNTS else value for name, value in drawn}}
        return self._hand_over(observations), self._with_mask(info, masks)

    @uninterrupted
    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded(NEEDS_RESET)
        arenas, actions = self.arenas, self.layout.checked_action(action)
        self._running = False  # and so it stays if the step fails once the world has moved
        try:
            observations, masks, rewards, terms, ended = arenas.step(
                arenas.worlds.everyone, actions
            )
        except (PolicyError, MechanismError):  # the other animals decide before anything moves
            self._running = arenas.episodes["steps"].item() == self._steps
            raise
        terminated = ended.item()
        self._running, self._steps = not terminated, self._steps + 1
        if self._is_flat:
            [info] = rows_of(flat_infos(arenas, masks, terms, ended))
        else:
            info = self._with_mask(self._nested_info(terms, terminated), masks)
        return self._hand_over(observations), rewards.item(), terminated, False, info

    def _nested_info(self, terms: Table, terminated: bool) -> dict[str, Any]:
        arenas = self.arenas
        cause = arenas.outcomes["cause"].item() if terminated else -1
        # Gymnasium's TimeLimit can make any step the last, and does not tell the env.
        return {
            "reward_terms": dict(zip(arenas.reward.terms, terms[0].tolist(), strict=True)),
            "is_success": bool(arenas.episodes["mated"].item()),
            "children": arenas.episodes["children"].item(),
            "cause": arenas.worlds.causes[cause] if cause >= 0 else "",
        }

    def _with_mask(self, info: dict[str, Any], masks: Masks) -> dict[str, Any]:
        if self.layout.discrete:
            info["action_mask"] = masks.view(np.int8)[0]
        return info

    def _hand_over(self, observations: Observations) -> Any:
        if self.render_mode == "human":
            self.render()
        return observations[0]

    def action_masks(self) -> Masks:
        """Which choices have their requirement met, as MaskablePPO asks for it."""
        self._require_reset()
        return np.asarray(self.arenas.observe()[1][0])

    def render(self) -> Any:
        self._require_reset()
        return self._display.show(self.arenas.worlds, 0, focus=0)

    def _require_reset(self) -> None:
        if not self._seeded:
            raise EcogymError("Call reset() first.")

    def close(self) -> None:
        self._display.close()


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
