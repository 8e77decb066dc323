"""Trees of dataclasses to and from a JSON document and a list of large arrays.

Scalars and lists are plain JSON; anything else is `{tag: content}`. A dataclass is found by name
among those that the type hints allow in its place, so a document cannot name code to run.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa

# Opening an HDF5 dataset costs as much as parsing this many bytes of the document.
LARGEST_INLINE_ARRAY = 16_384


class Misfit(ValueError):
    """The document does not describe a value of the type asked for."""


def encode(value: Any, large: list[np.ndarray]) -> Any:
    """The document for `value`. Its large arrays are appended to `large`."""

    def each(items: Iterable[Any]) -> list[Any]:
        return [encode(item, large) for item in items]

    match value:
        case np.generic():
            return value.item()
        case None | str() | int() | float():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict() if all(isinstance(key, str) for key in value):
            return {"dict": dict(zip(value, each(value.values()), strict=True))}
        case np.ndarray() if value.dtype.kind in "biufmMSU":
            if value.nbytes > LARGEST_INLINE_ARRAY and value.dtype.kind in "biuf":
                large.append(value)
                return {"dataset": len(large) - 1}
            return {"array": [value.dtype.str, value.shape, b64encode(value.tobytes()).decode()]}
        case pa.StringArray() | pa.LargeStringArray():
            # A slice shares the buffers of the whole; concatenating leaves the rest behind.
            buffers = pa.concat_arrays([value]).buffers()
            parts = each(None if b is None else np.frombuffer(b, np.uint8) for b in buffers)
            return {"strings": [str(value.type), len(value), parts]}
        case _ if is_dataclass(value):
            content = {f.name: encode(getattr(value, f.name), large) for f in fields(value)}
            return {"dataclass": [type(value).__name__, content]}
        case _ if type(value).__name__ == "csr_array":
            return {"csr": [value.shape, each([value.data, value.indices, value.indptr])]}
    raise TypeError(f"The store cannot keep this {type(value).__name__}: {value!r:.80}")


def decode(node: Any, hint: Any, dataset: Callable[[int], np.ndarray]) -> Any:
    """The value of type `hint` that `node` describes. `dataset` fetches a large array."""
    if not isinstance(node, list | dict):
        return _fitting(node, hint)
    content: Any
    tag, content = ("list", node) if isinstance(node, list) else next(iter(node.items()))
    match tag, content:
        case "dataclass", [name, values]:
            kind = _dataclass_named(name, hint)
            hints = _field_hints(kind)
            if values.keys() != hints.keys():
                raise Misfit(f"The fields of {name} have changed.")
            instance: Any = object.__new__(kind)
            for field, value in values.items():
                object.__setattr__(instance, field, decode(value, hints[field], dataset))
            return instance
        case "list", items:
            (inner,) = _arguments(list, hint) or (Any,)
            return [decode(item, inner, dataset) for item in items]
        case "tuple", items:
            inner = _arguments(tuple, hint) or (Any, ...)
            inner = inner[:1] * len(items) if inner[-1] is ... else inner
            return tuple(decode(*pair, dataset) for pair in zip(items, inner, strict=True))
        case "dict", items:
            _, inner = _arguments(dict, hint) or (str, Any)
            return {key: decode(item, inner, dataset) for key, item in items.items()}
        case "dataset", number:
            return _fitting(dataset(number), hint)
        case "array", [dtype, shape, data]:
            return _fitting(np.frombuffer(bytearray(b64decode(data)), dtype).reshape(shape), hint)
        case "strings", [("string" | "large_string") as alias, length, parts]:
            buffers = [b if b is None else pa.py_buffer(b) for b in decode(parts, Any, dataset)]
            strings = pa.Array.from_buffers(pa.type_for_alias(alias), length, buffers)
            strings.validate(full=True)
            return _fitting(strings, hint)
        case "csr", [shape, parts]:
            from scipy.sparse import csr_array

            matrix = csr_array(tuple(decode(parts, Any, dataset)), shape=tuple(shape))
            matrix.check_format(full_check=True)
            return _fitting(matrix, hint)
    raise Misfit(f"Unknown tag {tag!r}.")


@cache
def _options(hint: Any) -> tuple[tuple[Any, tuple[Any, ...]], ...]:
    """Each member of a union, or the one hint, as its class and its type arguments."""
    origin = get_origin(hint) or hint
    if origin in (Union, UnionType):
        return tuple(option for member in get_args(hint) for option in _options(member))
    if hasattr(origin, "__value__"):  # an alias made by a `type` statement
        return _options(origin.__value__)
    return ((object if origin is Any else origin, get_args(hint)),)


@cache
def _field_hints(kind: type) -> dict[str, Any]:
    # A module may import csr_array for type checking only, to keep scipy out of start-up.
    hints = get_type_hints(kind, localns={"csr_array": Any})
    return {field.name: hints[field.name] for field in fields(kind)}


def _fitting(value: Any, hint: Any) -> Any:
    for kind, arguments in _options(hint):
        if kind is Literal:
            if isinstance(value, str | int) and value in arguments:
                return value
        elif isinstance(value, (int, float) if kind is float else kind):
            return value
    raise Misfit(f"Expected {hint}, found {type(value).__name__}.")


def _arguments(container: type, hint: Any) -> tuple[Any, ...]:
    """The hints for what is inside a list, tuple or dict."""
    for kind, arguments in _options(hint):
        if kind in (container, object, Mapping if container is dict else Sequence):
            return (*arguments, ...) if (kind, container) == (Sequence, tuple) else arguments
    raise Misfit(f"Expected {hint}, found {container.__name__}.")


def _dataclass_named(name: str, hint: Any) -> type:
    for kind, _ in _options(hint):
        if isinstance(kind, type) and is_dataclass(kind) and kind.__name__ == name:
            return kind
    raise Misfit(f"Expected {hint}, found {name}.")
