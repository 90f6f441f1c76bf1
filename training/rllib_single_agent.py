"""Train a rabbit with a config of your own for RLlib's PPO, and release it into the meadow."""

import argparse
from typing import Any

from ray.rllib.algorithms.ppo import PPOConfig

import ecogym
from ecogym.training import configure_rllib, ray_running

ID = "RabbitPriority-v0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--ray", default="local", help="a cluster's address")
    parser.add_argument("--out", default="rabbit.safetensors")
    arguments = parser.parse_args()

    # Some episodes begin near a mating. From the classic start alone, PPO learns only to flee.
    arena = {"energy": (0.3, 1), "hydration": (0.3, 1), "urge": (0, 1)}
    config = configure_rllib(PPOConfig(), ID, arena=arena)  # type: ignore[no-untyped-call]
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=128)
    config.training(lr=0.003, gamma=0.995, lambda_=0.95, num_epochs=6, vf_clip_param=1e6)
    config.training(train_batch_size_per_learner=8192, minibatch_size=1024)
    config.rl_module(model_config={"fcnet_hiddens": [32, 32]}).debugging(seed=0)

    with ray_running(arguments.ray):
        algorithm: Any = config.build_algo()
        steps = 0
        while steps < arguments.steps:
            sampled = algorithm.train()["env_runners"]
            steps += int(sampled["decisions"])
            print(f"{steps:,} steps: success {sampled.get('success_mean', 0):.0%}")
        policy = ecogym.as_policy(algorithm, ecogym.make(ID))
        algorithm.stop()

    policy.save(arguments.out)
    simulation = ecogym.Simulation("meadow", seed=0, deciders={"rabbit": policy})
    simulation.run(seconds=600)
    print(simulation.populations())


if __name__ == "__main__":
    main()
