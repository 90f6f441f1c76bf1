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
"""A graph runs on a multiple of this many rows. onnxruntime rounds differently in what is left
over by its vector instructions, and in an ecosystem a last digit soon changes everything."""
_MOST_ROWS = 16 * ROWS  # in one call. More would gain no speed, and take more memory

INPUTS = ("observations", "memory")
OUTPUTS = ("outputs", "next_memory")


class GraphPolicy(ScoringPolicy):
    """`graph` takes `INPUTS` and gives `OUTPUTS`, or the first of each if `state_size` is 0.

    Any normalisation is part of the graph.
    """

    def __init__(self, name: str, layout: Layout, graph: bytes, **options: Any) -> None:
        super().__init__(name, layout, **options)
        self.graph = graph
        self._check()
        self._rows_at_once = _MOST_ROWS if self._scales_exactly() else ROWS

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
        shapes = [it.shape for it in self._probe(ROWS) if it.dtype == np.float32]
        if shapes != (expected := [(ROWS, self.output_size), (ROWS, self.state_size)][:count]):
            raise ValueError(
                f"its graph gives float32 arrays of the shapes {shapes}, but the layout "
                f"{self.layout} needs {expected}"
            )

    def _scales_exactly(self) -> bool:
        """Whether larger batches, which are faster, give the same bits. A graph may fix the size
        of its batch, and onnxruntime orders some sums by that size."""
        if any(isinstance(it.shape[0], int) for it in self._session.get_inputs()):
            return False
        pairs = zip(self._probe(ROWS), self._probe(_MOST_ROWS), strict=True)
        return all(few.tobytes() * (_MOST_ROWS // ROWS) == many.tobytes() for few, many in pairs)

    def _probe(self, rows: int) -> list[NDArray[Any]]:
        """What the graph gives for the same `ROWS` arbitrary rows, repeated."""
        few = np.random.default_rng(0).random((ROWS, self.input_size + self.state_size), np.float32)
        inputs, state = np.hsplit(np.tile(few, (rows // ROWS, 1)), [self.input_size])
        try:
            return [np.asarray(it) for it in self._call(inputs, state)]
        except Exception as error:  # onnxruntime's errors have no base of their own
            raise ValueError(f"its graph does not run: {error}") from error

    def _call(self, inputs: Observations, state: Memory) -> Any:
        fed = {INPUTS[0]: _padded(inputs)} | ({INPUTS[1]: _padded(state)} if state.size else {})
        return self._session.run(OUTPUTS[: len(fed)], fed)

    def _run(self, inputs: Observations, state: Memory) -> Outputs:
        outputs = np.empty((len(inputs), self.output_size), np.float32)
        for first in range(0, len(inputs), self._rows_at_once):
            own = slice(first, first + self._rows_at_once)
            results = self._call(inputs[own], state[own])
            for kept, result in zip((outputs[own], state[own]), results, strict=False):
                kept[:] = result[: len(kept)]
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


def _padded(rows: NDArray[Any]) -> NDArray[np.float32]:
    """To a multiple of `ROWS` with the last row, as a network may not be defined for zeros."""
    padded = np.empty((len(rows) + -len(rows) % ROWS, rows.shape[1]), np.float32)
    padded[: len(rows)], padded[len(rows) :] = rows, rows[-1]
    return padded
