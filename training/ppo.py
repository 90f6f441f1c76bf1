"""Rabbits and wolves learn together by PPO in many randomised glades, and then meet `random`.

A starting point for a loop of your own. It uses only ecogym's public names.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import ecogym

SEATS = {"rabbit": 64, "wolf": 8}
REWARDS = {"rabbit": "thrive", "wolf": {"eaten": 2, "drunk": 0.3, "mated": 2, "died": -1}}
IMPOSSIBLE = -1e9  # the score of a masked priority


def parse(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", default="EcosystemPriority-v0", help="or EcosystemSteering-v0")
    parser.add_argument("--steps", type=int, default=40_000_000, help="decisions of all animals")
    parser.add_argument("--worlds", type=int, default=64)
    parser.add_argument("--randomise", default="wild", help="or classic")
    parser.add_argument("--gru", type=int, default=0, metavar="WIDTH", help="of a memory")
    parser.add_argument("--hidden", type=int, default=64, help="the width of both layers")
    parser.add_argument("--rollout", type=int, default=32, help="ticks between updates")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--batch", type=int, default=4096, help="decisions in a gradient step")
    parser.add_argument("--learning-rate", type=float, default=2e-3)
    parser.add_argument("--gamma", type=float, default=0.995)
    parser.add_argument("--gae-lambda", type=float, default=0.9)
    parser.add_argument("--clip", type=float, default=0.2)
    parser.add_argument("--entropy", type=float, default=0.005, help="its weight, for priorities")
    parser.add_argument("--device", default="cpu", help="or cuda")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=10, help="meadows to evaluate in, or 0")
    parser.add_argument("--out", type=Path, default=Path("runs/ppo"))
    options = parser.parse_args(words)
    if min(options.steps, options.hidden, options.rollout, options.batch) < 1 or options.gru < 0:
        parser.error(
            "--steps, --hidden, --rollout and --batch must be positive, and --gru 0 or more"
        )
    return options


class BySigmoid(torch.autograd.Function):
    """tanh x as 2 sigmoid(2x) - 1. On some processors torch's own takes a fifth of the training."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        context.save_for_backward(result := values.mul(2).sigmoid_().mul_(2).sub_(1))
        return result

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> Any:
        return torch.ops.aten.tanh_backward(*slopes, *context.saved_tensors)


class Tanh(nn.Tanh):
    def forward(self, values: Tensor) -> Any:
        return BySigmoid.apply(values)  # type: ignore[no-untyped-call]


def dense(inputs: int, hidden: int, outputs: int, gain: float) -> nn.Sequential:
    layers = [nn.Linear(inputs, hidden), nn.Linear(hidden, hidden), nn.Linear(hidden, outputs)]
    for layer, own in zip(layers, (2**0.5, 2**0.5, gain), strict=True):
        nn.init.orthogonal_(layer.weight, own)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], Tanh(), layers[1], Tanh(), layers[2])


class Network(nn.Module):
    """An actor and a critic. With a GRU, both see its memory beside the observation."""

    def __init__(self, layout: ecogym.Layout, hidden: int, memory: int) -> None:
        super().__init__()
        inputs, outputs = len(layout.observations), len(layout.actions)
        self.layout, self.memory_size = layout, memory
        self.gru = nn.GRUCell(inputs, memory) if memory else None
        self.actor = dense(inputs + memory, hidden, outputs, 0.01)
        self.critic = dense(inputs + memory, hidden, 1, 1.0)
        self.log_std = nn.Parameter(torch.full((outputs,), -1.0))  # of steering

    def features(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """What the actor and the critic see, and the next memory."""
        if self.gru is None:
            return observations, memory
        memory = self.gru(observations, memory)
        return torch.cat([observations, memory], 1), memory

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """The actor's outputs and the next memory, as `ecogym.as_policy` takes them."""
        features, memory = self.features(observations, memory)
        return self.actor(features), memory

    def outputs(self, features: Tensor, masks: Tensor) -> Tensor:
        """The logarithm of each priority's chance, or the mean of each control."""
        outputs: Tensor = self.actor(features)
        if self.layout.discrete:
            return outputs.where(masks, IMPOSSIBLE).log_softmax(1)
        return outputs

    def sample(self, outputs: Tensor) -> Tensor:
        if self.layout.discrete:  # the Gumbel-max trick
            return (outputs - (-torch.rand_like(outputs).log()).log()).argmax(1)
        return outputs + self.log_std.exp() * torch.randn_like(outputs)

    def log_chance(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """Up to a constant."""
        if self.layout.discrete:
            return outputs.gather(1, actions[:, None])[:, 0]
        return (-0.5 * ((actions - outputs) / self.log_std.exp()) ** 2 - self.log_std).sum(1)


class Learner:
    """One species' network, and what its seats have lived through since the last update."""

    def __init__(self, network: Network, seats: int, options: argparse.Namespace) -> None:
        self.options, self.device = options, torch.device(options.device)
        self.network = network.to(self.device)
        self.optimiser = self.optimiser_of(self.network)
        self.memory = torch.zeros(seats, options.gru, device=self.device)
        self.ticks: list[dict[str, Tensor]] = []

    def optimiser_of(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), eps=1e-5, fused=True)

    @torch.no_grad()
    def act(self, step: ecogym.SeatStep) -> np.ndarray:
        """Keep `step`, with all worlds' seats on one axis, and choose an action for each."""
        tick = {
            name: torch.from_numpy(getattr(step, name)).flatten(0, 1).to(self.device)
            for name in ("observations", "masks", "rewards", "alive", "newborn", "terminated")
        }
        # A truncated animal acts no more, but its last observation needs a value.
        rows = torch.from_numpy(np.flatnonzero(step.alive | step.truncated)).to(self.device)
        tick["memory"] = self.memory = self.memory * ~tick["newborn"][:, None]
        seen, masks, memory = (
            tick[name].index_select(0, rows) for name in ("observations", "masks", "memory")
        )
        features, memory = self.network.features(seen, memory)
        self.memory = self.memory.index_copy(0, rows, memory)
        outputs = self.network.outputs(features, masks)
        actions = self.network.sample(outputs)
        for name, values in (
            ("actions", actions),
            ("log_chances", self.network.log_chance(outputs, actions)),
            ("values", self.network.critic(features)[:, 0]),
        ):
            blank = values.new_zeros(len(self.memory), *values.shape[1:])
            tick[name] = blank.index_copy_(0, rows, values)
        self.ticks.append(tick)
        return tick["actions"].view(*step.alive.shape, *actions.shape[1:]).cpu().numpy()

    def advantages(self) -> Tensor:
        """By GAE. A seat is never alive in a life's last step, so no sum runs on into the next."""
        gamma, later = self.options.gamma, [torch.zeros_like(self.ticks[0]["values"])]
        for now, then in zip(self.ticks[-2::-1], self.ticks[:0:-1], strict=True):
            surprise = (
                then["rewards"] + gamma * then["values"] * ~then["terminated"] - now["values"]
            )
            later.append((surprise + gamma * self.options.gae_lambda * later[-1]) * now["alive"])
        return torch.stack(later[:0:-1])

    def update(self, learning_rate: float) -> None:
        """Learn from every tick but the last, which begins the next rollout."""
        rollout = {
            name: torch.stack([tick[name] for tick in self.ticks[:-1]]) for name in self.ticks[0]
        }
        rollout["advantages"] = self.advantages()
        self.ticks = self.ticks[-1:]
        self.optimiser.param_groups[0]["lr"] = learning_rate
        flat = {name: values.flatten(0, 1) for name, values in rollout.items()}
        for _ in range(self.options.epochs if rollout["alive"].sum() > 1 else 0):
            for rows, features in self.batches(rollout):
                self.optimiser.zero_grad()
                torch.autograd.backward(self.loss(features, flat, rows))
                nn.utils.clip_grad_norm_(self.network.parameters(), 0.5, foreach=True)
                self.optimiser.step()

    def batches(self, rollout: dict[str, Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
        """The rows of living seats, with their features. A GRU takes each seat's ticks in order."""
        alive, observations = rollout["alive"], rollout["observations"]
        rows = torch.arange(alive.numel(), device=self.device).view(alive.shape)
        count = max(round(int(alive.sum()) / self.options.batch), 1)
        if self.network.gru is None:
            for own in shuffled(rows[alive]).chunk(count):
                seen = observations.flatten(0, 1).index_select(0, own)
                yield own, self.network.features(seen, self.memory)[0]
            return
        for seats in shuffled(rows[0, alive.any(0)]).chunk(count):
            memory, steps = rollout["memory"][0, seats], []
            for seen, newborn in zip(
                observations[:, seats], rollout["newborn"][:, seats], strict=True
            ):
                features, memory = self.network.features(seen, memory * ~newborn[:, None])
                steps.append(features)
            yield rows[:, seats][alive[:, seats]], torch.stack(steps)[alive[:, seats]]

    def loss(self, features: Tensor, flat: dict[str, Tensor], rows: Tensor) -> Tensor:
        masks, actions, log_chances, values, advantages = (
            flat[name].index_select(0, rows)
            for name in ("masks", "actions", "log_chances", "values", "advantages")
        )
        network, clip = self.network, self.options.clip
        outputs = network.outputs(features, masks)
        ratios = (network.log_chance(outputs, actions) - log_chances).exp()
        scaled = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
        gain = torch.min(ratios * scaled, ratios.clamp(1 - clip, 1 + clip) * scaled).mean()
        if network.layout.discrete:
            gain = gain - self.options.entropy * (outputs.exp() * outputs).sum(1).mean()
        misfit = nn.functional.mse_loss(network.critic(features)[:, 0], values + advantages)
        return 0.5 * misfit - gain


def shuffled(values: Tensor) -> Tensor:
    return values[torch.randperm(len(values), device=values.device)]


class Training:
    def __init__(self, options: argparse.Namespace) -> None:
        torch.manual_seed(options.seed)
        self.options, self.decisions = options, 0
        self.worlds = ecogym.make_worlds(
            options.env,
            options.worlds,
            seats=SEATS,
            scenario="glade",
            randomise=options.randomise,
            observation="rich",
            reward=REWARDS,
        )
        self.learners = {
            name: Learner(
                Network(layout, options.hidden, options.gru), options.worlds * SEATS[name], options
            )
            for name, layout in self.worlds.layouts.items()
        }
        self.act(self.worlds.reset(seed=options.seed * options.worlds))

    def act(self, step: dict[str, ecogym.SeatStep]) -> None:
        self.step = step
        self.actions = {name: it.act(step[name]) for name, it in self.learners.items()}

    def iterate(self) -> dict[str, float]:
        """One rollout and one update. Gives each species' reward per 1,000 decisions."""
        earned, decided = dict.fromkeys(SEATS, 0.0), dict.fromkeys(SEATS, 0)
        for _ in range(self.options.rollout):
            before = self.step
            self.act(self.worlds.step(self.actions))
            for name in SEATS:
                decided[name] += int(before[name].alive.sum())
                earned[name] += float(self.step[name].rewards.sum())
        share_left = max(1 - self.decisions / self.options.steps, 0)
        for learner in self.learners.values():
            learner.update(self.options.learning_rate * share_left)
        self.decisions += sum(decided.values())
        return {name: 1000 * earned[name] / max(decided[name], 1) for name in SEATS}


def policy_of(species: str, network: Network) -> ecogym.Policy:
    layout, memory_size = network.layout, network.memory_size
    return ecogym.as_policy(
        network if memory_size else network.actor,
        layout,
        f"ppo-{species}",
        masked=layout.discrete,
        memory_size=memory_size,
    )


def release(species: str, network: Network, folder: Path) -> ecogym.Policy:
    policy = policy_of(species, network)
    policy.card |= {"species": species, "reward": REWARDS[species]}
    policy.save(folder / f"{species}.safetensors")
    return policy


def main() -> None:
    options = parse()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # networks this small gain nothing from more
    training, start, told = Training(options), time.monotonic(), 0
    policy_of("wolf", training.learners["wolf"].network)  # a missing extra fails before training
    while training.decisions < options.steps:
        rewards = training.iterate()
        if training.decisions >= min(told + options.steps / 20, options.steps):
            told, seconds = training.decisions, time.monotonic() - start
            earned = ", ".join(f"{name} {it:.1f}" for name, it in rewards.items())
            print(f"{told:,} decisions in {seconds:.0f} s. Reward per 1,000: {earned}", flush=True)
    policies = {
        name: release(name, it.network, options.out) for name, it in training.learners.items()
    }
    print(f"Saved in {options.out}.")
    for species, policy in policies.items() if options.trials else ():
        trials = {"species": species, "seeds": options.trials, "duration": "30min"}
        print(ecogym.evaluate(policy, against=["random", "fsm"], on="meadow", **trials))


if __name__ == "__main__":
    main()
