"""Train a rabbit with any of SB3's four algorithms, and release it into the meadow."""

import argparse
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO, SAC

import ecogym
from ecogym.training.recipe import Recipe

ALGORITHMS: dict[str, Any] = {"ppo": PPO, "maskable-ppo": MaskablePPO, "dqn": DQN, "sac": SAC}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--algorithm", choices=ALGORITHMS, default="ppo")
parser.add_argument("--steps", type=int, default=1_000_000)
arguments = parser.parse_args()

env_id = "RabbitSteering-v0" if arguments.algorithm == "sac" else "RabbitPriority-v0"
recipe = Recipe.load(env_id)  # for its settings
envs = ecogym.make_sb3(env_id, recipe.envs, **recipe.options)
model = ALGORITHMS[arguments.algorithm](
    "MlpPolicy", envs, seed=0, **recipe.sb3[arguments.algorithm]
)
policy = ecogym.as_policy(model.learn(arguments.steps), envs)

print(ecogym.evaluate(policy, against="random", on=env_id, seeds=200))
simulation = ecogym.Simulation("meadow", deciders={"rabbit": policy})
simulation.run("10min")
print(simulation.populations())
