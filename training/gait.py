"""Train the gait of the embodied quadruped: to go where its goal lies, as fast as the goal asks.

It learns on a world's land, with bodies that vary as a population's do, and at last under both
engines. Its layout is that of `CreatureReach-v0`. PPO on that id as it is learns to somersault and
lie on its back, so here a fall ends the episode, and turning to the goal pays.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecMonitor, VecNormalize

import ecogym
from ecogym.creatures import load_genome
from ecogym.creatures.embodied.gaits import GOAL_DISTANCES, LOOK_AHEAD
from ecogym.creatures.embodied.plan import Figure, Plan
from ecogym.creatures.embodied.states import facing
from ecogym.creatures.embodied.walkers import Walkers
from ecogym.creatures.episode import Randomisation
from ecogym.creatures.motion import ROOT_SPEEDS, Floats, frame_width
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import open_crowd
from ecogym.creatures.senses import SENSE_LIMIT, body_layout
from ecogym.seeds import training_seed

HOME: dict[str, Any] = {"engine": "mujoco", "randomise": {"hills": 20}}
"""The options under which `CreatureReach-v0` is most like its training."""
BODIES = 128
LESSONS = 48  # each with new bodies and new land
TERRAIN = {"width": 128, "depth": 128, "cell_size": 1, "scale": 12, "octaves": 2}
BARE = {"water_level": 0, "tree_density": 0, "max_slope": 100}
SHAPE_DEVIATION = 0.1  # of each gene, and half of that for the size
UPRIGHT = 0.4  # the least cosine of its tilt
EPISODE = 15 * DECISIONS_PER_SECOND
GOAL_LASTS = 3 * DECISIONS_PER_SECOND  # on average
SETTINGS: dict[str, Any] = {
    "n_steps": 64,
    "batch_size": 2048,
    "n_epochs": 5,
    "gamma": 0.975,
    "gae_lambda": 0.92,
    "ent_coef": 0.002,
    "policy_kwargs": {"log_std_init": -0.7, "net_arch": {"pi": [128, 64], "vf": [128, 128]}},
}
LEARNING_RATE = 1e-3


class Lesson(NamedTuple):
    bearing: float  # the widest, in degrees
    hills: float  # the steepest, in degrees
    under_pybullet: int  # bodies

    @classmethod
    def at(cls, share: float) -> "Lesson":
        """For this share of the training. PyBullet is seven times slower, and so comes late."""
        bearing, hills = (
            np.interp(share, (0.04, 0.2), (30, 180)),
            np.interp(share, (0.1, 0.4), (0, 26)),
        )
        return cls(float(bearing), float(hills), BODIES // 4 * (share > 0.6))


class Herd(VecEnv):
    def __init__(self, seed: int) -> None:
        self.plan, self.rng = Plan(load_genome("quadruped")), np.random.default_rng(seed)
        self.layout, self.render_mode = body_layout(self.plan.body), None
        senses, limbs = len(self.layout.observations), len(self.layout.actions)
        spaces = Box(-SENSE_LIMIT, SENSE_LIMIT, (senses,)), Box(-1.0, 1.0, (limbs,))
        super().__init__(BODIES, *spaces)
        self.crowds = open_crowd("mujoco"), open_crowd("pybullet")
        self.goals, self.ages = np.zeros((BODIES, 2)), np.zeros(BODIES, int)
        self.last_actions = np.zeros((BODIES, limbs), np.float32)

    def teach(self, lesson: Lesson) -> None:
        rng, body, self.lesson = self.rng, self.plan.body, lesson
        land = ecogym.Scenario.parse({"terrain": TERRAIN | BARE}, "The land")
        worlds = ecogym.Simulation(land, training_seed(int(rng.integers(2**20)))).engine.worlds
        heights = worlds.land(0)["height"]
        heights *= math.tan(math.radians(lesson.hills)) / np.hypot(*np.gradient(heights)).max()
        figures = [self._figure() for _ in range(BODIES)]
        state = (
            np.zeros((BODIES, frame_width(body))),
            np.zeros((BODIES, ROOT_SPEEDS + len(body.joints))),
        )
        tables = worlds.tables.sites, worlds.tables.cells
        self.walkers = Walkers(tables, np.zeros(BODIES, int), figures, *state)
        self._begin(np.arange(BODIES))
        self.ages[:] = rng.integers(EPISODE, size=BODIES)
        members, split = [it.member for it in figures], BODIES - lesson.under_pybullet
        held = self.crowds[0].hold(members[:split]) + self.crowds[1].hold(members[split:])
        self.walkers.enter(held, self.crowds)

    def _figure(self) -> Figure:
        deviation = SHAPE_DEVIATION * self.rng.uniform(0, 1.5)
        genes = self.rng.lognormal(0, deviation, self.plan.gene_count)
        genome = self.plan.express(genes, self.rng.lognormal(0, deviation / 2))
        return Figure(genome, Randomisation(bumps=0).draw(self.plan.body, self.rng))

    def _begin(self, slots: Any) -> None:
        places = self.rng.uniform((30, 30, 0), (98, 98, math.tau), (len(slots), 3))
        self.walkers.place(slots, places, np.ones(len(slots), bool))
        self.ages[slots], self.last_actions[slots] = 0, 0
        self._draw_goals(slots, self.lesson.bearing)

    def _draw_goals(self, slots: Any, widest: float) -> None:
        turns = np.radians(self.rng.uniform(-widest, widest, len(slots)))
        angles = facing(self.walkers.frames[slots]) + turns
        away = self.rng.uniform(0.3, GOAL_DISTANCES[1], len(slots))
        self.goals[slots] = away[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])

    def reset(self) -> Any:
        self.senses = self.walkers.senses(self.goals)
        return self.senses

    def step_async(self, actions: Any) -> None:
        self.actions = actions.astype(np.float32)

    def step_wait(self) -> Any:
        walkers, places = self.walkers, self.walkers.frames[:, :2].copy()
        walkers.work[:] = 0
        walkers.drive(walkers.motor_speeds(self.actions, np.zeros(BODIES, bool)))
        senses = walkers.senses(self.goals)
        fell = (self.layout.named(senses)["up_z"] < UPRIGHT) | walkers.is_lost
        velocity = (walkers.frames[:, :2] - places) * DECISIONS_PER_SECOND
        rewards = self._rewards(senses, velocity) - 40 * fell
        self.last_actions, self.ages = self.actions, self.ages + 1
        ended = fell | (self.ages >= EPISODE)
        infos: list[dict[str, Any]] = [{} for _ in range(BODIES)]
        if len(slots := np.flatnonzero(ended)):
            self._begin(slots)
            walkers.is_lost[:] = False
        for slot in slots.tolist():
            infos[slot] = {
                "terminal_observation": senses[slot],
                "TimeLimit.truncated": not fell[slot],
            }
            walkers.members[slot].set_state(walkers.frames[slot], walkers.speeds[slot])
        if len(slots := np.flatnonzero(self.rng.random(BODIES) < 1 / GOAL_LASTS)):
            self._draw_goals(slots, self.lesson.bearing)
        return self.reset(), rewards.astype(np.float32), ended, infos

    def _rewards(self, senses: Any, velocity: Floats) -> Floats:
        now, before = self.layout.named(senses), self.layout.named(self.senses)
        astray, was = (abs(np.arctan2(it["goal_y"], it["goal_x"])) for it in (now, before))
        away = np.hypot(*self.goals.T)
        wanted = np.maximum(away, GOAL_DISTANCES[0]) / LOOK_AHEAD
        along = (velocity * self.goals).sum(axis=1) / away
        aside = abs(velocity[:, 0] * self.goals[:, 1] - velocity[:, 1] * self.goals[:, 0]) / away
        watts_per_kg = self.walkers.work * DECISIONS_PER_SECOND / self.plan.body.mass
        terms = (
            0.5,  # for being on its feet
            np.minimum(along, 2 * wanted - along) / np.sqrt(wanted) - 0.3 * aside,
            0.7 * (was - astray) * DECISIONS_PER_SECOND - 0.15 * astray,
            -0.03 * watts_per_kg - 0.1 * ((self.actions - self.last_actions) ** 2).mean(axis=1),
            -0.3 * (now["spin_x"] ** 2 + now["spin_y"] ** 2) - 1.0 * (1 - now["up_z"]),
            -0.5 * now["part0_contact"],
        )
        return np.asarray(sum(terms))

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * BODIES

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * BODIES

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *given: Any, indices: Any = None, **named: Any) -> Any:
        return [getattr(self, method_name)(*given, **named)]

    def close(self) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=12_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/gait.safetensors"))
    options = parser.parse_args()

    torch.set_num_threads(1)
    herd = Herd(options.seed)
    envs = VecNormalize(VecMonitor(herd), gamma=SETTINGS["gamma"])
    model, start = PPO("MlpPolicy", envs, seed=options.seed, **SETTINGS), time.monotonic()
    model.lr_schedule = lambda _: LEARNING_RATE * max(1 - model.num_timesteps / options.steps, 0.05)
    home = VecNormalize(DummyVecEnv([lambda: ecogym.make("CreatureReach-v0", **HOME)]))
    home.obs_rms = envs.obs_rms
    for number in range(LESSONS):
        herd.teach(lesson := Lesson.at(number / LESSONS))
        model.set_env(envs)  # which has it reset
        model.learn(options.steps // LESSONS, reset_num_timesteps=not number)
        lately = [(it["r"], it["l"]) for it in model.ep_info_buffer or ()]
        print(lesson, "mean return and steps:", np.mean(lately, axis=0).round(), flush=True)
        policy = ecogym.as_policy(model.policy, home, name="gait")
        policy.card |= {
            "description": "Walks the quadruped over hills, to a goal in any direction",
            "recipe": {"env": "CreatureReach-v0", "options": HOME},
            "seed": options.seed,
            "steps": model.num_timesteps,
            "run_seconds": round(time.monotonic() - start),
        }
        policy.save(options.out)


if __name__ == "__main__":
    main()
