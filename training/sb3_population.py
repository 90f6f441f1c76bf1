"""Train one policy on all the rabbits of a living meadow, with SB3."""

import argparse

from stable_baselines3 import PPO

import ecogym
from ecogym.training.sb3.envs import HerdVecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=2_000_000)
steps = parser.parse_args().steps

envs = ecogym.make_sb3("EcosystemSteering-v0", num_envs=256, scenario="meadow", duration="20min")
assert isinstance(envs, HerdVecEnv)
model = PPO("MlpPolicy", envs, n_steps=64, batch_size=2048, n_epochs=4, learning_rate=3e-3, seed=0)
envs.share(model)  # the rabbits without a seat follow it too
model.learn(steps)

print(ecogym.evaluate(ecogym.as_policy(model, envs), "random", "meadow", seeds=3, duration="10min"))
