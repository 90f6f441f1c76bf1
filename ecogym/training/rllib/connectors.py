"""What the connectors between an env and an RLlib module do to observations and actions."""

import math
from typing import Any

import numpy as np
from ray.rllib.utils.numpy import SMALL_NUMBER

from ecogym.deciders.frames import Frames
from ecogym.errors import EcogymError
from ecogym.training.networks import Normalisation

_UNCLIPPED = 1e30
_KNOWN = (["MeanStdFilter"], ["FrameStacking"], ["MeanStdFilter", "FrameStacking"])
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


def changes_of(algorithm: Any) -> tuple[Normalisation | None, Frames | None]:
    """What its `MeanStdFilter` and its `FrameStacking` do. Any other added connector is refused."""
    if algorithm.env_runner is not None:
        added = added_connectors(algorithm.env_runner)
    else:
        added = _added(algorithm.env_to_module_connector, algorithm.module_to_env_connector)
    names = [type(connector).__name__ for connector in added]
    if names and (names not in _KNOWN or algorithm.config.is_multi_agent):
        raise EcogymError(
            f"A policy file cannot hold what {' and '.join(names)} does to observations or "
            "actions. Of a single agent, it can hold a MeanStdFilter and then a FrameStacking."
        )
    return (
        _normalisation(added[0]) if "MeanStdFilter" in names else None,
        _frames(added[-1]) if "FrameStacking" in names else None,
    )


def _frames(stacker: Any) -> Frames:
    """It takes images with one channel, and joins them along that axis."""
    return Frames(stacker.num_frames, 1, (0,) * math.prod(stacker.input_observation_space.shape))


def _normalisation(scaler: Any) -> Normalisation:
    scaler.get_state()  # creates the filters, if nothing has been observed yet
    moments = scaler._filters[None].running_stats
    moments = moments.item() if isinstance(moments, np.ndarray) else moments
    mean = moments.mean * scaler.de_mean_to_zero
    deviation = moments.std + SMALL_NUMBER if scaler.de_std_to_one else np.ones_like(mean)
    return Normalisation(mean.ravel(), deviation.ravel(), scaler.clip_by_value or _UNCLIPPED)
