"""Nested torch state as JSON and arrays, so that a checkpoint needs no pickle."""

from typing import Any

import torch
from numpy.typing import NDArray

CHECKPOINT_FILE = "checkpoint.safetensors"


def packed(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """`value` as JSON, with its tensors moved into `arrays`."""
    if isinstance(value, torch.Tensor):
        arrays[name := str(len(arrays))] = value.detach().cpu().numpy()
        return {"tensor": name}
    if isinstance(value, dict):
        return {"items": [[key, packed(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [packed(item, arrays) for item in value]
    return value


def unpacked(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    if isinstance(value, list):
        return [unpacked(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return torch.tensor(arrays[value["tensor"]])
    return {key: unpacked(item, arrays) for key, item in value["items"]}
