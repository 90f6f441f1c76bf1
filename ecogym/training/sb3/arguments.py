"""A recipe's table `[sb3.ALGORITHM]` as the arguments of that algorithm. No text is evaluated."""

import ast
import inspect
import math
import re
from typing import Any

import torch
from stable_baselines3.common.utils import LinearSchedule

from ecogym.errors import EcogymError, choose, unknown, whole_number
from ecogym.settings import fold_keys
from ecogym.training.recipe import Recipe

_SET_BY_THE_RECIPE = {"self", "policy", "env", "seed", "tensorboard_log", "_init_setup_model"}
_LOWEST_COUNTS = {"gradient_steps": -1, "sde_sample_freq": -1, "learning_starts": 0, "verbose": 0}
_SHARES = ("gamma", "gae_lambda", "tau", "exploration_initial_eps", "exploration_final_eps")
_SCHEDULED = ("learning_rate", "clip_range", "clip_range_vf")
_LINEAR = re.compile(r"\s*lin_(\d+\.?\d*(?:e-?\d+)?)\s*", re.IGNORECASE)  # as in the RL Zoo
_ACTIVATIONS = ("Tanh", "ReLU", "Sigmoid", "ELU", "GELU", "LeakyReLU", "SiLU")
_NAMED_CLASSES = {
    "activation_fn": {name: getattr(torch.nn, name) for name in _ACTIVATIONS},
    "optimizer_class": {
        name: getattr(torch.optim, name) for name in ("Adam", "AdamW", "RMSprop", "SGD")
    },
}


def arguments_for(algorithm: Any, recipe: Recipe) -> dict[str, Any]:
    """The keywords for the SB3 class `algorithm`, or an error that names the key at fault."""
    table, given = f"sb3.{recipe.algorithm}", dict(recipe.sb3.get(recipe.algorithm, {}))
    network = _table(f"{table}.policy_kwargs", given.pop("policy_kwargs", {}))
    if "activation_fn" in given:
        if "activation_fn" in network:
            raise EcogymError(f"{table} gives activation_fn twice, once in policy_kwargs.")
        network["activation_fn"] = given.pop("activation_fn")
    parameters = inspect.signature(algorithm.__init__).parameters
    known = [name for name in parameters if name not in _SET_BY_THE_RECIPE]
    for name in given.keys() - set(known):
        raise unknown(f"argument of {algorithm.__name__}", name, [*known, "activation_fn"])
    arguments = {
        name: _checked(f"{table}.{name}", it, parameters[name]) for name, it in given.items()
    }
    for name in network.keys() & _NAMED_CLASSES.keys():
        network[name] = _named_class(name, network[name])
    rate = arguments.get("learning_rate", parameters["learning_rate"].default)
    if recipe.anneal and not isinstance(rate, LinearSchedule):
        arguments["learning_rate"] = LinearSchedule(rate, 0.0, 1.0)
    return {"device": "cpu", "policy_kwargs": {"net_arch": recipe.hidden} | network} | arguments


def _checked(key: str, value: Any, parameter: inspect.Parameter) -> Any:
    """SB3 checks few of its arguments, and with a bad one fails late or learns nothing."""
    name = parameter.name
    if name == "train_freq" and isinstance(value, list):
        return tuple(value)
    if type(parameter.default) is int and name != "max_grad_norm":
        return whole_number(key, value, _LOWEST_COUNTS.get(name, 1))
    if type(parameter.default) is bool and value not in (True, False):
        raise EcogymError(f"{key} must be true or false, not {value!r}.")
    if name.endswith("_kwargs"):
        return _table(key, value)
    if name in _SCHEDULED and (linear := _LINEAR.fullmatch(str(value))):
        return LinearSchedule(float(linear[1]), 0.0, 1.0)
    is_number = isinstance(value, int | float)
    if name in _SHARES and not (is_number and 0 <= value <= 1):
        raise EcogymError(f"{key} must be a number from 0 to 1, not {value!r}.")
    if not is_number and not (isinstance(value, str) and isinstance(parameter.default, str)):
        if name.endswith(("_class", "_noise")):
            raise EcogymError(f"{key} takes a Python object, which a recipe cannot hold.")
        schedule = ' or a schedule such as "lin_0.2"' if name in _SCHEDULED else ""
        raise EcogymError(f"{key} must be a number{schedule}, not {value!r}.")
    if is_number and not math.isfinite(value):
        raise EcogymError(f"{key} must be finite, not {value!r}.")
    if is_number and value < 0 and name != "target_entropy":
        raise EcogymError(f"{key} must be at least 0, not {value!r}.")
    return value


def _named_class(key: str, name: object) -> Any:
    """From a name such as "ReLU", "nn.ReLU" or "torch.nn.ReLU"."""
    classes = _NAMED_CLASSES[key]
    return classes[choose(key, name.rpartition(".")[2] if isinstance(name, str) else name, classes)]


def _table(key: str, value: object) -> dict[str, Any]:
    """From a table, or from the RL Zoo's text such as "dict(net_arch=[256, 256])"."""
    try:
        table = (
            _literal(ast.parse(value.strip(), mode="eval").body)
            if isinstance(value, str)
            else value
        )
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        table = None
    if not isinstance(table := fold_keys(table), dict):
        raise EcogymError(
            f"{key} must be a table such as {{ net_arch = [256, 256] }}, or dict(...) of plain "
            f"values, not {value!r}."
        )
    return table


def _literal(node: ast.expr) -> Any:
    """As `ast.literal_eval`, and also `dict(key=value)`. A name such as nn.ReLU stays text."""
    match node:
        case ast.Call(func=ast.Name(id="dict"), args=[]) if all(it.arg for it in node.keywords):
            return {it.arg: _literal(it.value) for it in node.keywords}
        case ast.Dict():
            pairs = zip(node.keys, node.values, strict=True)
            return {ast.literal_eval(key or ""): _literal(value) for key, value in pairs}
        case ast.Name() | ast.Attribute():
            return ast.unparse(node)
    return ast.literal_eval(node)
