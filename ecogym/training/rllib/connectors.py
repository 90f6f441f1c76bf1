"""What the connectors between an env and an RLlib module do to observations and actions."""

from typing import Any

import numpy as np
from ray.rllib.utils.numpy import SMALL_NUMBER

from ecogym.errors import EcogymError
from ecogym.training.networks import Normalisation

_UNCLIPPED = 1e30
# RLlib puts these in every pipeline. They move data between formats, and clip actions to [-1, 1].
_STANDARD = {
    *("AddObservationsFromEpisodesToBatch", "AddStatesFromEpisodesToBatch", "NumpyToTensor"),
    *("AddTimeDimToBatchAndZeroPad", "AgentToModuleMapping", "BatchIndividualItems"),
    *("GetActions", "TensorToNumpy", "UnBatchToIndividualItems", "ModuleToAgentUnmapping"),
    *("RemoveSingleTsTimeRankFromBatch", "NormalizeAndClipActions", "ListifyDataForVectorEnv"),
}


def added_connectors(runner: Any) -> list[Any]:
    """Those that the user's config adds to an env runner, in either direction."""
    return _added(runner._env_to_module, runner._module_to_env)


def _added(*pipelines: Any) -> list[Any]:
    return [
        it for line in pipelines for it in line.connectors if type(it).__name__ not in _STANDARD
    ]


def filter_of(algorithm: Any) -> Normalisation | None:
    """The statistics of the algorithm's `MeanStdFilter`. Any other added connector is refused."""
    if algorithm.env_runner is not None:
        added = added_connectors(algorithm.env_runner)
    else:
        added = _added(algorithm.env_to_module_connector, algorithm.module_to_env_connector)
    if not added:
        return None
    names = [type(connector).__name__ for connector in added]
    if names != ["MeanStdFilter"] or algorithm.config.is_multi_agent:
        raise EcogymError(
            f"A policy file cannot hold what {' and '.join(names)} does to observations or "
            "actions. It can hold one MeanStdFilter of a single agent."
        )
    scaler = added[0]
    scaler.get_state()  # creates the filters, if nothing has been observed yet
    moments = scaler._filters[None].running_stats
    moments = moments.item() if isinstance(moments, np.ndarray) else moments
    mean = moments.mean * scaler.de_mean_to_zero
    deviation = moments.std + SMALL_NUMBER if scaler.de_std_to_one else np.ones_like(mean)
    return Normalisation(mean, deviation, scaler.clip_by_value or _UNCLIPPED)
