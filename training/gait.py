"""Train the quadruped to walk to a goal in any direction, over hills.

On `CreatureReach-v0` as it is, PPO learns to somersault towards the goal and lie on its back. So
here a fall ends the episode and turning to the goal pays. The goals begin ahead, on level ground.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor, VecNormalize

import ecogym
from ecogym.creatures.motion import Floats
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.envs.creature import TARGET_DISTANCES, CreatureReach
from ecogym.seeds import training_seed

OPTIONS: dict[str, Any] = {"engine": "mujoco", "randomise": {"hills": 20}}
LESSONS = [(20, 0), (20, 0), (60, 0), (120, 0), (180, 0), (180, 10), *[(180, 20)] * 4]
"""Each is an equal share of the steps: the widest bearing and the steepest hill, in degrees."""
UPRIGHT = 0.4  # the least cosine of its tilt
SETTINGS: dict[str, Any] = {
    "n_steps": 128,
    "batch_size": 512,
    "n_epochs": 5,
    "gamma": 0.97,
    "gae_lambda": 0.9,
    "policy_kwargs": {"log_std_init": -0.8},
}
LEARNING_RATE = 1e-3


class Lesson(CreatureReach):
    def teach(self, bearing: float, hills: float) -> None:
        self.bearing = math.radians(bearing)
        self.randomisation = self.randomisation.changed(hills=hills)

    def begin(self) -> None:
        away = self.np_random.uniform(*TARGET_DISTANCES)
        bearing = self.np_random.uniform(-self.bearing, self.bearing)
        place = away * np.array([math.cos(bearing), math.sin(bearing)])
        self.target, self.astray = self.episode.start[:2] + place, abs(bearing)

    def reward(self, before: Floats, power: float) -> tuple[dict[str, float], bool]:
        terms, arrived = super().reward(before, power)
        ahead, left, *_ = self.goal()
        was, self.astray = self.astray, abs(math.atan2(left, ahead))
        fell = self.episode.in_own_frame(0.0, 0.0, 1.0)[2] < UPRIGHT
        turning = 0.5 * (was - self.astray) * DECISIONS_PER_SECOND
        own = {"arrival": 40.0 * arrived, "turning": turning, "fell": -30.0 * fell}
        return terms | own, arrived or fell

    def outcome(self, terminated: bool) -> dict[str, Any]:
        return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_600_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/gait.safetensors"))
    options = parser.parse_args()

    torch.set_num_threads(1)
    envs = VecNormalize(VecMonitor(DummyVecEnv([lambda: Lesson(**OPTIONS)] * 32)), gamma=0.97)
    model, start = PPO("MlpPolicy", envs, seed=options.seed, **SETTINGS), time.monotonic()
    envs.seed(training_seed(options.seed))
    model.lr_schedule = lambda _: LEARNING_RATE * max(1 - model.num_timesteps / options.steps, 0.05)
    for number, lesson in enumerate(LESSONS):
        envs.env_method("teach", *lesson)
        model.learn(options.steps // len(LESSONS), reset_num_timesteps=not number)
        lately = [(it["r"], it["l"]) for it in model.ep_info_buffer or ()]
        print(lesson, "mean return and steps:", np.mean(lately, axis=0).round(), flush=True)
    policy = ecogym.as_policy(model, envs, name="gait")
    policy.card |= {
        "description": "Walks the quadruped to a goal in any direction, over hills",
        "recipe": {"env": "CreatureReach-v0", "options": OPTIONS},
        "seed": options.seed,
        "steps": model.num_timesteps,
        "run_seconds": round(time.monotonic() - start),
    }
    policy.save(options.out)


if __name__ == "__main__":
    main()
