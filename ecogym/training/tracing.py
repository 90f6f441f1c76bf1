"""From a torch module to an ONNX graph."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any

import torch

from ecogym.deciders.graph import INPUTS, OUTPUTS
from ecogym.errors import EcogymError, require_extra

OPSET = 20  # fixed, so that the oldest onnxruntime of the extra runs what any torch exports


def traced(module: torch.nn.Module, examples: tuple[torch.Tensor, ...]) -> bytes:
    """`module` takes a batch of observations, and perhaps one of memory, as `examples` are."""
    if any(isinstance(it, torch.jit.ScriptModule) for it in module.modules()):
        raise EcogymError("torch cannot export TorchScript. Give the module that it was made of.")
    require_extra("onnx", "onnx", "onnxruntime", "onnxscript")
    from ecogym.deciders.onnx_files import parts_of

    # AUTO lets a module fix the batch's size, as `len(observations)` does. Such a graph is
    # always run on as many rows as the examples have.
    shapes = tuple({0: torch.export.Dim.AUTO} for _ in examples)
    try:
        with _quiet(), _distributions_unchecked():
            # Left to trace it, the ONNX exporter turns an RNN into a loop, which is slow to
            # export and fails for states that are not contiguous.
            program: Any = torch.onnx.export(
                torch.export.export(module, examples, dynamic_shapes=shapes, strict=False),
                input_names=INPUTS[: len(examples)],
                output_names=OUTPUTS[: len(examples)],
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except Exception as error:  # tracing runs the user's code, which may raise anything
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise EcogymError(
            f"torch cannot export this network to ONNX: {reason}\nThe usual causes are an `if` on "
            "a tensor's values, for which torch.where serves, and a call outside torch."
        ) from error
    model = program.model_proto
    for part in parts_of(model):  # torch's notes hold paths and lines of the user's source
        for name in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(name)
    return bytes(model.SerializeToString())


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns about torch's own code, and prints its whole graph if it fails."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(before)


@contextmanager
def _distributions_unchecked() -> Iterator[None]:
    """A distribution's check of its arguments is an `if` on values, which cannot be traced."""
    base = torch.distributions.Distribution
    before = base._validate_args
    base.set_default_validate_args(False)
    try:
        yield
    finally:
        base.set_default_validate_args(before)
