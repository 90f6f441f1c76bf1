"""An SB3 model's weights and optimiser state in one safetensors file, without SB3's pickles.

A replay buffer is not kept: after a restart, DQN and SAC fill a new one.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ecogym.runtime.files import damage_reported, read_arrays, write_arrays
from ecogym.tasks.curriculum import Curriculum
from ecogym.training.tensors import CHECKPOINT_FILE, packed, unpacked

FILE_VERSION = 1
_KIND = "training checkpoint"


def save(folder: Path, model: Any, curriculum: Curriculum | None, restarts: int) -> None:
    state = {"parameters": model.get_parameters()}
    if getattr(model, "log_ent_coef", None) is not None:
        state["log_ent_coef"] = model.log_ent_coef
    if (scaler := model.get_vec_normalize_env()) is not None:
        state["moments"] = {
            k: torch.as_tensor(np.array(v)) for k, v in vars(scaler.obs_rms).items()
        }
    arrays: dict[str, NDArray[Any]] = {}
    header = {
        "steps": model.num_timesteps,
        "restarts": restarts,
        "stage": curriculum.stage if curriculum else 0,
        "state": packed(state, arrays),
    }
    write_arrays(folder / CHECKPOINT_FILE, _KIND, FILE_VERSION, header, arrays)


def restore(folder: Path, model: Any, curriculum: Curriculum | None) -> int:
    """Load the folder's checkpoint, if any. Returns the number of restarts, this one included."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return 0
    header, arrays = read_arrays(path, _KIND, FILE_VERSION)
    with damage_reported(path, _KIND):
        state = unpacked(header["state"], arrays)
        try:
            model.set_parameters(state["parameters"])
        except RuntimeError as error:
            raise ValueError("its network is not the one that the recipe describes") from error
        if "log_ent_coef" in state:
            model.log_ent_coef.data.copy_(state["log_ent_coef"])
        for name, value in state.get("moments", {}).items():
            setattr(model.get_vec_normalize_env().obs_rms, name, value.numpy())
        model.num_timesteps = header["steps"]
        if curriculum is not None:
            curriculum.stage = header["stage"]
        return int(header["restarts"]) + 1
