"""From a trained model to a policy that runs without its trainer."""

from typing import Any

from ecogym.deciders.layouts import PRIORITY
from ecogym.deciders.loading import load_policy
from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError
from ecogym.training.inspection import layout_of


def as_policy(
    model: Any, env: Any = None, name: str | None = None, *, masked: bool = False
) -> Policy:
    """Make a policy of a trained model, so that it runs without its trainer and can be saved.

    Args:
        model: An SB3 model or its `policy`, an RLlib algorithm or module, a torch module of
            dense layers from observations to scores or controls, or a function from a batch of
            observations to a batch of actions.
        env: The ecogym environment that it was trained on, wrapped or not. It gives the layout, and
            for a loaded SB3 model also the `VecNormalize` statistics and the reward. An SB3 model's
            own env serves if it has one. A function without one takes the classic priority layout.
            A `Layout` serves too, such as `worlds.layouts["rabbit"]`.
        name: The policy's name. Of an RLlib algorithm with several modules, it also picks one.
        masked: Whether a torch module was trained to choose among the allowed priorities only.

    Returns:
        A deterministic policy, whose `card["reward"]` is the reward of an animal's training env.

    Raises:
        EcogymError: If the policy would not act as the model does, because of its network, a
            wrapper or missing statistics.

    Example:
        >>> env = ecogym.make("RabbitPriority-v0", reward="thrive")
        >>> model = stable_baselines3.PPO("MlpPolicy", env).learn(100_000)
        >>> ecogym.as_policy(model, env).save("rabbit.safetensors")
    """
    policy: Policy
    libraries = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    is_bare = "torch" in libraries and not libraries & {"stable_baselines3", "ray"}
    if masked and not is_bare:
        raise EcogymError("masked is for a torch module. A trainer's model says so itself.")
    if "stable_baselines3" in libraries:
        from ecogym.training.sb3.export import from_sb3

        policy = from_sb3(model, env)
    elif "ray" in libraries:
        from ecogym.training.rllib.export import from_rllib

        policy = from_rllib(model, env, name)
    elif is_bare and hasattr(model, "named_modules"):
        from ecogym.training.modules import from_torch

        policy = from_torch(model, env, masked=masked)
    elif callable(model):
        policy = load_policy(model, PRIORITY if env is None else layout_of(env))
    else:
        raise EcogymError(
            "as_policy takes an SB3 model, an RLlib or torch module, or a function, "
            f"not {type(model).__name__}."
        )
    policy.name = name or policy.name
    return policy
