"""An SB3 model that is learning, as the driver of the animals that have no seat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import EcogymError
from ecogym.tasks.full_seats import Unseated
from ecogym.training.inspection import inspected
from ecogym.training.sb3.export import network_and_env, takes_masks


class SharedModel:
    """Acts as the model does in a seat: with its normalisation, its masks and its memory."""

    def __init__(self, model: Any) -> None:
        self._model, (self._net, env) = model, network_and_env(model)
        for name in inspected(env).unknown_wrappers:
            raise EcogymError(
                f"The wrapper {name} may change what the model sees or does, and the animals "
                "without a seat do not pass through it. If it changes neither, call "
                "share(model.policy)."
            )
        self._ids = np.empty(0, np.int64)
        self._memory: tuple[NDArray[Any], ...] = ()  # each of shape (layers, animals, width)

    def __call__(self, animals: Unseated) -> Any:
        observations = animals.observations
        if self._model is not self._net and (scaler := self._model.get_vec_normalize_env()):
            observations = scaler.normalize_obs(observations)
        masking = {"action_masks": animals.masks} if takes_masks(self._net) else {}
        actions, memory = self._model.predict(
            observations, self._recalled(animals.ids), animals.newborn, **masking
        )
        self._ids, self._memory = animals.ids, memory or ()
        return actions

    def _recalled(self, ids: NDArray[np.int64]) -> tuple[NDArray[Any], ...] | None:
        """Each animal's memory from the last step. A new world uses ids again, but all of its
        animals are newborn, and the model clears the memory of those."""
        if not self._memory:
            return None
        _, now, before = np.intersect1d(ids, self._ids, assume_unique=True, return_indices=True)
        recalled = tuple(
            np.zeros((len(it), len(ids), it.shape[2]), it.dtype) for it in self._memory
        )
        for new, old in zip(recalled, self._memory, strict=True):
            new[:, now] = old[:, before]
        return recalled
