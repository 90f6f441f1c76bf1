"""One animal in an arena, as a Gymnasium environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Masks, Observations
from ecogym.envs import spaces
from ecogym.envs.display import RENDER_MODES, Display
from ecogym.errors import EcogymError, require_known_options, require_no_reset_options, whole_number
from ecogym.seeds import MAX_SEED
from ecogym.tasks.arena import COUNTS, FIELDS, ArenaLike
from ecogym.tasks.arenas import Arenas
from ecogym.world.codes import CAUSES


class AnimalEnv(gymnasium.Env[NDArray[np.float32], Any]):
    """`{Rabbit,Wolf,Deer,Bear}{Priority,Steering}-v0`, after Atterfors et al. (2021).

    ## Actions
    Priority: `Discrete(5)`, to wander or go for food, water or a mate, or flee. An action whose
    requirement is unmet wanders. Steering: `Box(-1, 1, (2,))`, throttle and turn.

    ## Observations
    float32 values within [-1, 1], named in `env.layout.observations`.

    ## Rewards
    The paper's, itemised in `info["reward_terms"]`.

    ## Start
    A new arena is drawn for each episode, and its values are in `info["arena"]`.

    ## End
    The agent mates or dies, of old age at the latest.

    ## Arguments
    - `observation`: "classic" or "rich".
    - `reward`: "classic", "offspring", a dict of weights, or a function of a batch of outcomes.
    - `until`: "mating" (the default under the classic reward) or "death".
    - `arena`: "classic", "wild", an `ecogym.Arena` or a dict of its fields.
    - `deciders`: policies for the other animals, by species.
    - `scenario`: where the species and plants are defined.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}  # type: ignore[misc]

    def __init__(
        self, species: str, action: str, render_mode: str | None = None, **options: Any
    ) -> None:
        require_known_options(options, Arenas, AnimalEnv, taken=("species", "max_episode_steps"))
        self.arenas = Arenas(1, species, action, **options)
        self.layout = self.arenas.layout
        self.observation_space = spaces.observation_space(self.layout)
        self.action_space = spaces.action_space(self.layout)
        self.render_mode = render_mode
        self._display = Display(render_mode, self.metadata["render_fps"])
        self._seeded = self._running = False

    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`."""
        self.arenas.set_arena(arena)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        require_no_reset_options(options)
        if seed is not None:
            seed = whole_number("seed", seed, 0, MAX_SEED)
        super().reset(seed=seed)
        arenas = self.arenas
        if seed is not None or not self._seeded:
            chosen = self.np_random.integers(MAX_SEED) if seed is None else seed
            arenas.seed(arenas.worlds.everyone, chosen)
        self._seeded = True
        arenas.reset(arenas.worlds.everyone)
        self._running = True
        drawn = zip(FIELDS, arenas.settings[:, 0].tolist(), strict=True)
        info = {"arena": {name: int(value) if name in COUNTS else value for name, value in drawn}}
        return self._hand_over(*arenas.observe(), info), info

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset().")
        arenas = self.arenas
        observations, masks, rewards, terms, ended = arenas.step(
            arenas.worlds.everyone, self.layout.checked_action(action)
        )
        info: dict[str, Any] = {
            "reward_terms": dict(zip(arenas.reward.terms, terms[0].tolist(), strict=True))
        }
        if terminated := bool(ended[0]):
            self._running = False
            cause = arenas.outcomes["cause"][0]
            info["is_success"] = bool(arenas.episodes["mated"][0])
            info["children"] = int(arenas.episodes["children"][0])
            info["cause"] = CAUSES[cause] if cause >= 0 else ""
        return self._hand_over(observations, masks, info), rewards.item(), terminated, False, info

    def _hand_over(self, observations: Observations, masks: Masks, info: dict[str, Any]) -> Any:
        if self.layout.discrete:
            info["action_mask"] = masks.view(np.int8)[0]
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
