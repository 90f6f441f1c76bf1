"""Gymnasium environments in which a policy moves a body of boxes and hinges.

Actions: an angle for each joint, from -1 for its lowest to 1 for its highest, 30 times a second.

Observations: the root part's height, and in its own frame the direction up, its velocity and its
spin; each joint's angle and speed; each part's ground contact; then the task's own values.
`layout` names them all.

Start: the body has come to rest, in conditions drawn afresh for each episode.

Arguments: `body` is a preset, a DNA file or a genome, whose own brain is not used. `randomise`
is True, False, or a table of `Randomisation` settings. `seconds` is the time limit. `infos` is
"nested" or "flat". `engine` is "pybullet" or "mujoco".
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.body import develop
from ecogym.anatomy.dna import BodyLike, load_genome
from ecogym.creatures.episode import Episode, Randomisation
from ecogym.creatures.life import checked_seconds
from ecogym.creatures.motion import Floats, Life
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import installed_engine, open_physics
from ecogym.creatures.pictures import picture
from ecogym.creatures.props import Prop, props_at
from ecogym.creatures.senses import GOAL, body_layout
from ecogym.envs import spaces
from ecogym.envs.infos import flat_columns, rows_of, wants_flat
from ecogym.envs.options import HasJsonSpec, env_options
from ecogym.envs.resets import NEEDS_RESET, single_seed
from ecogym.errors import EcogymError, choose, require_known_options
from ecogym.rendering.window import Window
from ecogym.runtime.interrupts import uninterrupted
from ecogym.settings import merge
from ecogym.values import plain

EFFORT_COST = 0.005  # reward lost for each W per kg of the motors' power
JUMP_REWARD = 10.0  # for each step, per metre of height
TARGET_DISTANCES = (2.0, 4.0)  # m
TARGET_RADIUS = 0.3  # m
ARRIVAL_REWARD = 100.0

Observation = NDArray[np.float32]


class CreatureEnv(HasJsonSpec, gymnasium.Env[Observation, NDArray[np.float32]]):
    """What the tasks share. A task gives its goal values and its reward."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "render_modes": ["rgb_array", "human"],
        "render_fps": DECISIONS_PER_SECOND,
    }
    task: ClassVar[str]
    terms: ClassVar[tuple[str, ...]]  # those of `reward`
    usual_body: ClassVar[str] = "quadruped"
    usual_seconds: ClassVar[float] = 10.0
    usual_randomisation: ClassVar[Mapping[str, Any]] = {}
    goal_names: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        body: BodyLike | None = None,
        randomise: bool | Randomisation | Mapping[str, Any] = True,
        seconds: float | None = None,
        render_mode: str | None = None,
        infos: str = "nested",
        engine: str = "pybullet",
        **others: Any,
    ) -> None:
        require_known_options(env_options(others), CreatureEnv, taken=("max_episode_steps",))
        self._is_flat = wants_flat(infos)
        self.body = develop(load_genome(self.usual_body if body is None else body))
        if not self.body.joints:
            raise EcogymError("This body has no joint for a policy to move.")
        self.randomisation = _randomisation(plain(randomise), self.usual_randomisation)
        seconds = self.usual_seconds if seconds is None else seconds
        self.max_steps = round(checked_seconds(seconds) * DECISIONS_PER_SECOND)
        self.metadata = dict(self.metadata)  # a vector env writes its autoreset mode in here
        modes = self.metadata["render_modes"]
        self.render_mode = (
            None if render_mode is None else choose("render_mode", render_mode, modes)
        )
        self.layout = body_layout(self.body, self.task, self.goal_names)
        self.observation_space = spaces.observation_space(self.layout)
        self.action_space = spaces.action_space(self.layout)
        self.target: Floats | None = None
        self._episode: Episode | None = None
        self._over = False
        self._best_jump = 0.0
        self._window: Window | None = None
        self.engine = installed_engine(engine)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}  # a copy opens its own

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._episode

    @property
    def life(self) -> Life:
        """The episode so far, for `save_animation`, `measure` or a fitness function."""
        life = self.episode.life
        if self.target is None:
            return life
        return replace(life, targets=np.tile(self.target, (len(life.frames), 1)))

    @uninterrupted
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=single_seed(seed, options))
        conditions = self.randomisation.draw(self.body, self.np_random)
        physics = self._episode.physics if self._episode else open_physics(self.engine)
        self._over = True  # and so it stays if the new world cannot be built
        self._episode = Episode(physics, self.body, conditions)
        self._over, self._best_jump = False, 0.0
        self.begin()
        return self._report({}, terminated=False)

    @uninterrupted
    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self.episode
        if self._over:
            raise gymnasium.error.ResetNeeded(NEEDS_RESET)
        angles = self.layout.checked_action(action)[0]
        before, self._over = episode.centre, True  # and so it stays if the physics blows up
        power = episode.drive(angles) * DECISIONS_PER_SECOND
        terms, terminated = self.reward(before, power / self.body.mass)
        terms["effort"] = -EFFORT_COST * power / self.body.mass
        truncated = not terminated and episode.steps >= self.max_steps
        self._over, self._best_jump = terminated or truncated, max(self._best_jump, episode.jump)
        observation, info = self._report(terms, terminated=terminated)
        return observation, sum(terms.values()), terminated, truncated, info

    def _report(
        self, terms: dict[str, float], *, terminated: bool
    ) -> tuple[Observation, dict[str, Any]]:
        """A reset has no `terms`."""
        if self.render_mode == "human":
            self.render()
        x, y, _ = (self.episode.centre - self.episode.start).tolist()
        info: dict[str, Any] = {
            "distance": math.hypot(x, y),
            "forward": x,
            "best_jump": self._best_jump,
        }
        # In every step, as Gymnasium's TimeLimit can make it the last.
        if terms or self._is_flat:
            info |= self.outcome(terminated)
        if self._is_flat:
            names, others = (*self.terms, "effort"), {k: np.array([it]) for k, it in info.items()}
            values = np.array([[terms.get(name, 0.0) for name in names]])
            [info] = rows_of(flat_columns(names, values, **others))
        elif terms:
            info = {"reward_terms": terms} | info
        return self.episode.senses(self.goal()), info

    def begin(self) -> None:
        """Set the task up for a new episode."""

    def goal(self) -> tuple[float, ...]:
        return ()

    def reward(self, before: Floats, power: float) -> tuple[dict[str, float], bool]:
        """The step's terms and whether it is the last, from the old centre and the W/kg spent."""
        raise NotImplementedError

    def outcome(self, terminated: bool) -> dict[str, Any]:
        """The task's own part of the info."""
        return {}

    def props(self) -> list[Prop]:
        return props_at(self.episode.conditions, self.target)

    def place_within(self, distances: tuple[float, float]) -> Floats:
        """A random x and y, in any direction from the start."""
        away, bearing = self.np_random.uniform((distances[0], 0), (distances[1], math.tau))
        way = np.array([math.cos(bearing), math.sin(bearing)])
        place: Floats = self.episode.start[:2] + away * way
        return place

    def way_to(self, place: Floats) -> tuple[float, ...]:
        """Its level direction in the root's frame, and its distance."""
        x, y = (place - self.episode.centre[:2]).tolist()
        away = max(math.hypot(x, y), 1e-9)
        return (*self.episode.in_own_frame(x / away, y / away, 0.0), away)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        episode = self.episode
        frame = picture(self.body, episode.poses, episode.conditions, props=self.props())
        if self.render_mode == "rgb_array":
            return frame
        self._window = self._window or Window(DECISIONS_PER_SECOND)
        self._window.show(frame)
        return None

    def close(self) -> None:
        for resource in (self._episode, self._window):
            if resource:
                resource.close()
        self._episode = self._window = None


class CreatureRun(CreatureEnv):
    """Run along x.

    Observations: also that direction, in the root's frame.
    Rewards: the centre of mass's speed along x, in m/s, less effort.
    End: the time limit only.
    """

    task = "run"
    terms = ("speed",)
    goal_names = ("goal_x", "goal_y", "goal_z")

    def goal(self) -> tuple[float, ...]:
        return self.episode.in_own_frame(1.0, 0.0, 0.0)

    def reward(self, before: Floats, power: float) -> tuple[dict[str, float], bool]:
        return {"speed": float(self.episode.centre[0] - before[0]) * DECISIONS_PER_SECOND}, False


class CreatureJump(CreatureEnv):
    """Get off the ground, high and often. The usual body is the hopper.

    Rewards: ten times the whole body's height above the ground, in metres, less effort.
    End: the time limit only.
    """

    task = "jump"
    terms = ("height",)
    usual_body = "hopper"

    def reward(self, before: Floats, power: float) -> tuple[dict[str, float], bool]:
        return {"height": JUMP_REWARD * self.episode.jump}, False


class CreatureReach(CreatureEnv):
    """Go to a post that stands 2 to 4 m away, in any direction.

    Observations: also its direction, in the root's frame, and its distance.
    Rewards: the speed of approach, in m/s, less effort, and 100 on arrival.
    End: arrival within 0.3 m, which sets `is_success` in the info, or the time limit.
    """

    task = "reach"
    terms = ("speed", "arrival")
    goal_names = GOAL

    target: Floats

    def begin(self) -> None:
        self.target = self.place_within(TARGET_DISTANCES)

    def goal(self) -> tuple[float, ...]:
        return self.way_to(self.target)

    def outcome(self, terminated: bool) -> dict[str, Any]:
        return {"is_success": terminated}

    def reward(self, before: Floats, power: float) -> tuple[dict[str, float], bool]:
        was, now = (math.dist(self.target, it[:2]) for it in (before, self.episode.centre))
        arrived = now < TARGET_RADIUS
        terms = {"speed": (was - now) * DECISIONS_PER_SECOND, "arrival": ARRIVAL_REWARD * arrived}
        return terms, arrived


def _randomisation(choice: object, usual: Mapping[str, Any]) -> Randomisation:
    if isinstance(choice, bool):
        return Randomisation(**usual) if choice else Randomisation.off()
    if isinstance(choice, Mapping):
        return Randomisation.parse(merge(usual, choice), "randomise")
    if isinstance(choice, Randomisation):
        return choice
    raise EcogymError(f"randomise must be True, False or a table of settings, not {choice!r}.")
