"""Any network as an ONNX graph, run by onnxruntime without the library that trained it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Layout, Memory, Observations
from ecogym.deciders.scoring import Outputs, ScoringPolicy
from ecogym.errors import require_extra

ROWS = 64
"""A graph always runs on this many rows. onnxruntime rounds differently for some sizes of batch,
and in an ecosystem a last digit soon changes everything."""

INPUTS = ("observations", "memory")
OUTPUTS = ("outputs", "next_memory")
_EVERY_ROW = np.arange(ROWS)


class GraphPolicy(ScoringPolicy):
    """`graph` takes `INPUTS` and gives `OUTPUTS`, or the first of each if `state_size` is 0.

    Any normalisation is part of the graph.
    """

    def __init__(self, name: str, layout: Layout, graph: bytes, **options: Any) -> None:
        super().__init__(name, layout, **options)
        self.graph = graph
        self._check()

    @cached_property
    def _session(self) -> Any:
        require_extra("onnx", "onnx", "onnxruntime")
        from ecogym.deciders.onnx_files import open_session

        return open_session(self.graph)

    def __getstate__(self) -> dict[str, Any]:
        return {name: it for name, it in vars(self).items() if name != "_session"}

    def _check(self) -> None:
        count = 2 if self.state_size else 1
        needed = dict(zip(INPUTS[:count], (self.input_size, self.state_size), strict=False))
        taken = {it.name: it.shape[1:] for it in self._session.get_inputs()}
        if taken != {name: [width] for name, width in needed.items()}:
            raise ValueError(
                f"its graph takes rows of {taken}, but the layout {self.layout} gives {needed}"
            )
        blank = {name: np.zeros((ROWS, width), np.float32) for name, width in needed.items()}
        try:
            given = self._session.run(OUTPUTS[:count], blank)
            shapes = [it.shape for it in given if it.dtype == np.float32]
        except Exception as error:  # onnxruntime's errors have no base of their own
            raise ValueError(f"its graph does not run: {error}") from error
        if shapes != (expected := [(ROWS, self.output_size), (ROWS, self.state_size)][:count]):
            raise ValueError(
                f"its graph gives float32 arrays of the shapes {shapes}, but the layout "
                f"{self.layout} needs {expected}"
            )

    def run(self, inputs: Observations, state: Memory) -> Outputs:
        outputs = np.empty((len(inputs), self.output_size), np.float32)
        run, has_state = self._session.run, self.state_size > 0
        for first in range(0, len(inputs), ROWS):
            own, rows = slice(first, first + ROWS), min(len(inputs) - first, ROWS)
            fed = {INPUTS[0]: _filled(inputs[own])}
            if has_state:
                fed[INPUTS[1]] = _filled(state[own])
            results = run(OUTPUTS[: len(fed)], fed)
            outputs[own] = results[0][:rows]
            if has_state:
                state[own] = results[1][:rows]
        return outputs

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        header = {"type": "onnx", "state_size": self.state_size} | self._settings()
        return header, {"graph": np.frombuffer(self.graph, np.uint8)}

    @classmethod
    def restore(
        cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], layout: Layout
    ) -> Self:
        options = cls._options(header) | {"state_size": header["state_size"]}
        return cls(header["name"], layout, arrays["graph"].tobytes(), **options)


def _filled(rows: NDArray[Any]) -> NDArray[np.float32]:
    """`ROWS` rows. The last is repeated, as a network may not be defined for a row of zeros."""
    if len(rows) < ROWS:
        rows = rows.take(_EVERY_ROW, axis=0, mode="clip")
    return np.ascontiguousarray(rows, np.float32)
