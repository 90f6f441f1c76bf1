"""Train a steering deer in arenas that grow wilder as it succeeds."""

import argparse

from stable_baselines3 import PPO

import ecogym
from ecogym.training import CurriculumCallback

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=2_000_000)
steps = parser.parse_args().steps

curriculum = ecogym.Curriculum(start={"predators": 0, "urge": (0.5, 1), "energy": 0.8}, end="wild")
envs = ecogym.make_sb3("DeerSteering-v0", 256, arena=curriculum.arena)
model = PPO("MlpPolicy", envs, n_steps=64, batch_size=2048, n_epochs=4, learning_rate=3e-3, seed=0)
model.learn(steps, CurriculumCallback(curriculum))

print(f"Reached stage {curriculum.stage} of {curriculum.pace.stages}.")
policy = ecogym.as_policy(model, envs)
print(ecogym.evaluate(policy, "random", "DeerSteering-v0", seeds=100, options={"arena": "wild"}))
