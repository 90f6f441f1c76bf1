"""Opening an ONNX graph that may come from anybody. It can only do arithmetic on its inputs."""

import os
from collections.abc import Iterator
from typing import Any

# Its official builds report their use to Microsoft, unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message

_STANDARD_DOMAINS = ("", "ai.onnx")
_RANDOM = (
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Bernoulli", "Multinomial", "Dropout"),
)
_REFUSED = dict.fromkeys(_RANDOM, "draws random numbers that are not the world's") | {
    "Loop": "may never end",
    "StringNormalizer": "reads the system's locale files",
}
_ONLY_FATAL = 4  # onnxruntime would also print each error that it raises


def open_session(graph: bytes) -> Any:
    """An onnxruntime session on one thread, or a `ValueError` that says what the graph does."""
    try:
        model = onnx.ModelProto.FromString(graph)
    except DecodeError as error:
        raise ValueError("its graph is not in the ONNX format") from error
    model.DiscardUnknownFields()  # so that onnxruntime is given only what has been examined
    for part in parts_of(model):
        _require_harmless(part)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL
    options.add_session_config_entry("session.load_model_format", "ONNX")  # and never guessed
    try:
        return onnxruntime.InferenceSession(
            model.SerializeToString(),
            options,
            providers=["CPUExecutionProvider"],
            read_config_from_model=False,
            enable_fallback=False,
        )
    except Exception as error:  # onnxruntime's errors have no base of their own
        raise ValueError(f"onnxruntime refuses its graph: {error}") from error


def parts_of(message: Any) -> Iterator[Any]:
    """`message` and every message within it, so that no place for a tensor or a node is missed."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if isinstance(value, Message) else value:
                yield from parts_of(inner)


def _require_harmless(part: Any) -> None:
    if isinstance(part, onnx.TensorProto):
        if part.data_location != onnx.TensorProto.DEFAULT or part.external_data:
            raise ValueError("its graph has external data, and a policy may read no other file")
    elif isinstance(part, onnx.NodeProto):
        if part.domain not in _STANDARD_DOMAINS or not onnx.defs.has(part.op_type):
            raise ValueError(_custom(part.domain, part.op_type))
        if part.op_type in _REFUSED:
            raise ValueError(f"its graph has a {part.op_type}, which {_REFUSED[part.op_type]}")
    elif isinstance(part, onnx.FunctionProto):
        raise ValueError(_custom(part.domain, part.name))


def _custom(domain: str, name: str) -> str:
    operator = f"{domain}.{name}" if domain else name
    return f"its graph has the custom operator {operator!r}, and a policy may use only ONNX's own"
