"""Tables in parts, each part a complete Parquet file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecogym.errors import require_extra
from ecogym.runtime.files import damage_reported, replacing
from ecogym.simulation.views import Columns
from ecogym.world.columns import Column
from ecogym.world.records import Table


class Named(NamedTuple):
    """A column of text, as an index into `choices` for each row."""

    codes: Table
    choices: Sequence[str]
    negative: str = ""  # the text for a code of -1


class Gathered:
    """Some of a world's named columns, for the rows that were taken since the last part."""

    def __init__(self, names: Sequence[str], columns: Mapping[str, Column]) -> None:
        self._pieces = {name: [columns[name].read(np.empty(0, np.int64))] for name in names}
        self.size = 0

    def take(self, columns: Mapping[str, Column], rows: Table) -> None:
        for name, pieces in self._pieces.items():
            pieces.append(columns[name].read(rows))
            self.size += pieces[-1].nbytes

    def columns(self) -> dict[str, Table | Named]:
        found: dict[str, Table | Named] = {}
        for name, pieces in self._pieces.items():
            found[name] = values = np.concatenate(pieces)
            if values.dtype.kind == "U":
                choices, codes = np.unique(values, return_inverse=True)
                found[name] = Named(codes, choices.tolist())
        return found


def write_part(path: Path, columns: Mapping[str, Table | Named]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrays = [_texts(it) if isinstance(it, Named) else _numbers(it) for it in columns.values()]
    table = pa.Table.from_arrays(arrays, list(columns))
    with replacing(path) as temporary, temporary.open("wb") as file:
        pq.write_table(
            table,
            file,
            use_dictionary=[name for name, it in columns.items() if isinstance(it, Named)],
            store_schema=False,  # so that readers get plain text, whatever each part's choices
            write_statistics=list(columns)[:1],  # the time or the id, by which rows are in order
            compression={
                name: "none" if it.type == pa.float32() else "snappy"
                for name, it in zip(columns, arrays, strict=True)
            },
        )


def _numbers(values: Table) -> Any:
    """Arrays are made from buffers because `pyarrow.array` imports pandas, if it is installed."""
    import pyarrow as pa

    raw = np.packbits(values, bitorder="little") if values.dtype == bool else values.copy()
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(raw)])


def _texts(column: Named) -> Any:
    import pyarrow as pa

    texts = [text.encode() for text in (*column.choices, column.negative)]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, texts)], dtype=np.int32))
    choices = pa.StringArray.from_buffers(len(texts), offsets, pa.py_buffer(b"".join(texts)))
    codes = np.mod(column.codes, len(texts), dtype=np.int32)
    return pa.DictionaryArray.from_arrays(_numbers(codes), choices)


def read_parts(paths: Sequence[Path]) -> Columns:
    require_extra("analysis", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    parts = []
    for path in paths:
        with damage_reported(path, "Parquet"), path.open("rb") as file:
            parts.append(pq.ParquetFile(file).read())
    table = pa.concat_tables(parts)
    columns = {name: table[name].to_numpy() for name in table.column_names}
    return {
        name: it.astype(str if it.dtype == object else it.dtype) for name, it in columns.items()
    }
