"""Let rabbits and wolves learn against each other in RLlib, then let both loose in the meadow."""

import argparse
from typing import Any

from ray.rllib.algorithms.ppo import PPOConfig

import ecogym
from ecogym.training import configure_rllib, ray_running

ID = "EcosystemPriority-v0"
SPECIES = ["rabbit", "wolf"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="decisions of all animals")
    parser.add_argument("--ray", default="local", help="a cluster's address")
    arguments = parser.parse_args()

    world = ecogym.Scenario.load("meadow").scaled(area=0.1)
    config = PPOConfig().env_runners(num_env_runners=0)  # type: ignore[no-untyped-call]
    configure_rllib(config, ID, scenario=world, species=SPECIES, duration="20min")
    config.training(lr=0.003, gamma=0.995, lambda_=0.95, vf_clip_param=1e6, entropy_coeff=0.005)
    config.training(train_batch_size_per_learner=8192, minibatch_size=1024, num_epochs=6)
    config.rl_module(model_config={"fcnet_hiddens": [32, 32]}).debugging(seed=0)

    with ray_running(arguments.ray):
        algorithm: Any = config.build_algo()
        steps = 0
        while steps < arguments.steps:
            sampled = algorithm.train()["env_runners"]
            steps += int(sampled["decisions"])
            births = {name: int(lives["births"]) for name, lives in sampled["lives"].items()}
            print(f"{steps:,} steps: births {births}")
        env = ecogym.make_parallel(ID)
        policies = {name: ecogym.as_policy(algorithm.get_module(name), env) for name in SPECIES}
        algorithm.stop()

    simulation = ecogym.Simulation("meadow", seed=0, deciders=policies)
    simulation.run(seconds=600)
    print(simulation.populations())


if __name__ == "__main__":
    main()
