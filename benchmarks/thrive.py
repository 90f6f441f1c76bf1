"""Trains Stable-Baselines3's PPO, and releases what it learned into the meadow.

Each training seed gets a row, beside the scripted policy that has the same actions.
"""

import argparse
from typing import Any

import torch
from stable_baselines3 import PPO

import ecogym
from ecogym.deciders.policy import Policy


def trained(env_id: str, options: dict[str, str], steps: int, seed: int, batched: bool) -> Policy:
    env: Any
    if batched:
        env = ecogym.make_sb3(env_id, num_envs=64, **options)
        model = PPO("MlpPolicy", env, n_steps=64, batch_size=1024, learning_rate=3e-3, seed=seed)
    else:
        env = ecogym.make(env_id, **options)
        model = PPO("MlpPolicy", env, seed=seed)
    return ecogym.as_policy(model.learn(steps), env)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    ids = [f"{it}{action}-v0" for it in ("Rabbit", "Wolf") for action in ("Priority", "Steering")]
    parser.add_argument("id", nargs="?", default=ids[0], choices=ids)
    parser.add_argument("--reward", default="thrive")
    parser.add_argument("--arena", default="classic")
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--batched", action="store_true", help="train as the README does")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="of training")
    parser.add_argument("--worlds", type=int, default=5, help="meadows of 30 minutes")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    species = "wolf" if arguments.id.startswith("Wolf") else "rabbit"
    script = "fsm" if "Priority" in arguments.id else "fsm-steering"
    print(f"| Training seed | Worlds in which they last | Population | Times `{script}` |")
    print("|---|---|---|---|", flush=True)
    for seed in arguments.seeds:
        options = {"reward": arguments.reward, "arena": arguments.arena}
        policy = trained(arguments.id, options, arguments.steps, seed, arguments.batched)
        report = ecogym.evaluate(
            {"ppo": [policy]}, script, "meadow", arguments.worlds, species=species, duration="30min"
        )
        comparison = report.comparisons[0]
        lasting = comparison.samples("ppo", "survived").sum()
        population = "{:.0f} [{:.0f}, {:.0f}]".format(*report.scores["ppo"]["population"])
        ratio = "{:.2f} [{:.2f}, {:.2f}]".format(*comparison.ratio("ppo", "population"))
        print(
            f"| {seed} | {lasting:.0f} of {arguments.worlds} | {population} | {ratio} |", flush=True
        )


if __name__ == "__main__":
    main()
