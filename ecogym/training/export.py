"""From a trained model to a policy that runs without its trainer."""

from typing import Any

from ecogym.deciders.layouts import PRIORITY
from ecogym.deciders.loading import load_policy
from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError
from ecogym.training.inspection import layout_of


def as_policy(model: Any, env: Any = None, name: str | None = None) -> Policy:
    """Make a policy of an SB3 model, an RLlib module, or a function of a batch of observations.

    `env` is the ecogym environment that it acts in, wrapped or not, which gives the layout. An SB3
    model's own serves if it has one. A function without one takes the classic priority layout.
    """
    libraries = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    if "stable_baselines3" in libraries:
        from ecogym.training.sb3.export import from_sb3

        policy = from_sb3(model, model.get_env() if env is None else env)
    elif "ray" in libraries:
        from ecogym.training.rllib.export import from_rllib

        policy = from_rllib(model, layout_of(env))
    elif callable(model) and "torch" not in libraries:
        policy = load_policy(model, PRIORITY if env is None else layout_of(env))
    else:
        raise EcogymError(
            "as_policy takes an SB3 model, an RLlib module or a function, "
            f"not {type(model).__name__}."
        )
    policy.name = name or policy.name
    return policy
