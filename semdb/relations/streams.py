"""Arrow tables as arrays of bytes, which the store can keep."""

import numpy as np
import pyarrow as pa


def as_stream(table: pa.Table) -> np.ndarray:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def as_table(stream: np.ndarray) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(stream)).read_all()
