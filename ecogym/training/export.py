"""From a trained model to a policy that runs without its trainer."""

from __future__ import annotations

from typing import Any

from ecogym.deciders.layouts import PRIORITY
from ecogym.deciders.loading import load_policy
from ecogym.deciders.policy import Policy
from ecogym.deciders.scoring import MOST_MEMORY
from ecogym.errors import EcogymError, whole_number
from ecogym.training.inspection import layout_of, task_in


def as_policy(
    model: Any,
    env: Any = None,
    name: str | None = None,
    *,
    masked: bool = False,
    memory_size: int = 0,
    deterministic: bool = True,
) -> Policy:
    """Make a policy of a trained model, so that it runs without its trainer and can be saved.

    Dense layers with tanh, ReLU or sigmoid need nothing more. Any other network becomes an ONNX
    graph, and needs the `onnx` extra. Normalisation and frame stacking are taken along.

    Args:
        model: An SB3 model or its `policy`, an RLlib algorithm or module, a torch module from
            observations to scores or controls, or a function from a batch of observations to a
            batch of actions.
        env: The ecogym environment that it was trained on, with its wrappers. It gives the layout
            and any frame stacking, and for a loaded SB3 model also the `VecNormalize` statistics
            and the reward. An SB3 model's own env serves if it has one. A function without one
            takes the classic priority layout. A `Layout` serves too, such as
            `worlds.layouts["rabbit"]`.
        name: The policy's name. Of an RLlib algorithm with several modules, it also picks one.
        masked: Whether a torch module was trained to choose among the allowed priorities only.
        memory_size: For a torch module whose `forward(observations, memory)` gives
            `(outputs, memory)`, how many values it keeps for each animal. They are zeros at birth.
        deterministic: Whether to take the likeliest action. If not, the policy samples as in
            training, from the world's own random numbers. A torch module's scores are then logits,
            and for controls it gives the means and then the logarithms of the deviations.

    Returns:
        A policy, whose `card["reward"]` is the reward of an animal's training env. If that
        is one of the suite's, `card["task"]` is its id.

    Raises:
        EcogymError: If the model does not fit the layout, or the policy would not act as the model
            does, because of its network, a wrapper or missing statistics.

    Example:
        >>> from stable_baselines3 import PPO
        >>> env = ecogym.make("RabbitPriority-v0", reward="thrive")
        >>> model = PPO("MlpPolicy", env, n_steps=64).learn(100_000)
        >>> ecogym.as_policy(model, env).save("rabbit.safetensors")
    """
    policy: Policy
    libraries = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    is_bare = "torch" in libraries and not libraries & {"stable_baselines3", "ray"}
    memory_size = whole_number("memory_size", memory_size or 0, 0, MOST_MEMORY)
    if deterministic not in (True, False):
        raise EcogymError(f"deterministic must be True or False, not {deterministic!r}.")
    if (masked or memory_size) and not is_bare:
        given = "masked" if masked else "memory_size"
        raise EcogymError(f"{given} is for a torch module. A trainer's model says so itself.")
    if "stable_baselines3" in libraries:
        from ecogym.training.sb3.export import from_sb3

        policy = from_sb3(model, env, deterministic=deterministic)
    elif "ray" in libraries:
        from ecogym.training.rllib.export import from_rllib

        policy = from_rllib(model, env, name, deterministic=deterministic)
    elif is_bare and hasattr(model, "named_modules"):
        from ecogym.training.modules import from_torch

        policy = from_torch(
            model, env, masked=masked, memory_size=memory_size, deterministic=deterministic
        )
    elif callable(model):
        if not deterministic:
            raise EcogymError(
                "deterministic is for a network. To sample in your own code, subclass "
                "ecogym.Policy and set stochastic = True."
            )
        policy = load_policy(model, PRIORITY if env is None else layout_of(env))
    else:
        raise EcogymError(
            "as_policy takes an SB3 model, an RLlib or torch module, or a function, "
            f"not {type(model).__name__}."
        )
    if task := task_in(getattr(model, "env", None) if env is None else env):
        policy.card["task"] = task
    policy.name = name or policy.name
    return policy
