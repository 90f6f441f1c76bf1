"""Which `VecNormalize` statistics an SB3 model was trained with.

SB3 saves a model without them, so a loaded one is examined for signs that it had some.
"""

from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

from ecogym.errors import EcogymError
from ecogym.training.networks import Normalisation

_GIVE_THE_STATISTICS = (
    "Give as_policy the VecNormalize that it was trained under. Keep that with envs.save(PATH), "
    "and open it with VecNormalize.load(PATH, envs)."
)


def normalisation_of(model: Any, env: Any, low: Any, high: Any) -> Normalisation | None:
    """That of the model's own env, or else of `env`. Without one, the model's inputs would lie
    between `low` and `high`."""
    is_algorithm = isinstance(model, BaseAlgorithm)
    own = _scalers(model.get_env()) if is_algorithm else []
    # Loading a model, or giving it another env, clears its last observation or its env.
    has_run_in_own = is_algorithm and model.get_env() is not None and model._last_obs is not None
    scalers = own if own and has_run_in_own else _scalers(env) or own
    scaling = [scaler for scaler in scalers if scaler.norm_obs]
    if len(scaling) > 1:
        raise EcogymError("A policy file holds one normalisation, and this env has two.")
    if not scaling:
        if is_algorithm:
            _require_raw_training(model, low, high, has_scaler=bool(scalers))
        return None
    scaler = scaling[0]
    if not (has_run_in_own and scaler in own and not scaler.training):  # or frozen on purpose
        _require_trained_statistics(model, scaler)
    is_foreign = is_algorithm and model.num_timesteps and scaler not in own
    if is_foreign and (
        has_run_in_own or (model._last_obs is not None and model._last_original_obs is None)
    ):
        raise EcogymError(
            "This model was trained without VecNormalize. Give as_policy an env without one."
        )
    moments: Any = scaler.obs_rms
    deviation = np.sqrt(moments.var + scaler.epsilon)
    return Normalisation(moments.mean.ravel(), deviation.ravel(), scaler.clip_obs)


def _scalers(env: Any) -> list[VecNormalize]:
    found = []
    while isinstance(env, VecEnvWrapper):
        found += [env] if isinstance(env, VecNormalize) else []
        env = env.venv
    return found


def _require_trained_statistics(model: Any, scaler: Any) -> None:
    """Statistics that were kept up in training have counted every step of the last `learn`."""
    moments = scaler.obs_rms
    is_blank = not moments.mean.any() and (moments.var == 1).all()
    if isinstance(model, BaseAlgorithm):
        steps = model.num_timesteps - model._num_timesteps_at_start
        is_fresh = steps > 0 and (is_blank or (scaler.training and moments.count < steps))
    else:
        is_fresh = is_blank
    if is_fresh:
        raise EcogymError(
            f"This VecNormalize has seen {moments.count:.0f} observations, so it is not the one "
            f"that the model was trained under. {_GIVE_THE_STATISTICS}"
        )


def _require_raw_training(model: Any, low: Any, high: Any, *, has_scaler: bool) -> None:
    """`has_scaler` says that there is a VecNormalize, which scales rewards only."""
    if not has_scaler and _had_a_scaler(model):
        raise EcogymError(
            "This model was trained under VecNormalize, whose statistics are not saved with it. "
            f"{_GIVE_THE_STATISTICS} If it scaled no observations, give "
            "VecNormalize(envs, norm_obs=False)."
        )
    space = model.observation_space
    last = None if model._last_obs is None else model._last_obs.reshape(-1, len(low))
    is_outside = last is not None and ((last < low) | (last > high)).any()
    # Sorted, as VecFrameStack lists its bounds in another order than its values.
    is_same = np.allclose(np.sort([space.low.ravel(), space.high.ravel()]), np.sort([low, high]))
    if is_outside or not is_same:
        raise EcogymError(
            "This model was trained on observations that a wrapper had changed, which a policy "
            f"file cannot hold unless it was a VecNormalize. In that case: {_GIVE_THE_STATISTICS}"
        )


def _had_a_scaler(model: Any) -> bool:
    raw, last = model._last_original_obs, model._last_obs
    if not isinstance(model, OffPolicyAlgorithm):
        return raw is not None
    # DQN, SAC and TD3 set `_last_original_obs` with or without a scaler, so the values must tell.
    # Normalising makes a flag negative when it is off, and never exactly 1 when it is on.
    if raw is None or last is None or raw.shape != last.shape:
        return False
    return bool(((raw == 0) & (last < 0)).any() and not (last == 1).any())
