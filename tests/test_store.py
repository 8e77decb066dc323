from __future__ import annotations

import math
import signal
import subprocess
import sys
from dataclasses import dataclass, field, make_dataclass
from functools import cached_property
from typing import Literal

import h5py
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.typing import NDArray
from scipy.sparse import csr_array

from semdb import Error
from semdb.store import Store


@dataclass(frozen=True)
class Leaf:
    weight: float
    role: Literal["key", "text"] = "key"

    @cached_property
    def unstorable(self):
        return object()


@dataclass(frozen=True, slots=True)
class Branch:
    children: tuple[Leaf | Branch, ...]


@dataclass
class Tree:
    root: Leaf | Branch | None
    pair: tuple[str, int]
    named: dict[str, list[Leaf]]
    flag: bool = field(default=True, init=False)


@dataclass
class Arrays:
    dense: list[NDArray[np.generic]] = field(default_factory=list)
    strings: pa.Array | None = None
    sparse: csr_array | None = None


@pytest.fixture
def path(tmp_path):
    return tmp_path / "grid [1].semdb.h5"


def save(path, value, name="entry"):
    store = Store(path)
    store.put(name, "v1", value)
    store.flush()
    return store


def round_trip(path, value):
    save(path, value)
    return Store(path).get("entry", "v1", type(value))


def python(code, *arguments):
    prelude = "import os, sys; from pathlib import Path; from semdb.store import Store\n"
    prelude += "store = Store(Path(sys.argv[1]))\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_tree_of_dataclasses_comes_back_equal(path):
    leaf = Leaf(np.float32(0.5), "text")
    assert leaf.unstorable
    tree = Tree(Branch((leaf, Branch(()))), ("é\0" * 500_000, 2**70), {"tuple": [Leaf(math.inf)]})
    tree.flag = False
    assert round_trip(path, tree) == tree


@pytest.mark.parametrize("rows", [0, 2, 9000])
def test_arrays_keep_their_values_type_and_shape(path, rows):
    grid = np.arange(rows * 3).reshape(rows, 3) % 100
    kinds = ["float16", "float64", "uint64", "bool", "datetime64[D]", "U2"]
    arrays = [*(grid.astype(kind) for kind in kinds), grid.T, grid[::2, 1], np.array(np.nan)]
    for found, array in zip(round_trip(path, Arrays(arrays)).dense, arrays, strict=True):
        np.testing.assert_array_equal(found, array, strict=True)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("rows", [0, 4, 9000])
def test_string_arrays_keep_nulls_and_nothing_outside_a_slice(path, kind, rows):
    strings = pa.array(["secret " * 9000, *["Zürich", None, ""] * 3000], kind).slice(1, rows)
    assert round_trip(path, Arrays(strings=strings)).strings.equals(strings)
    assert b"secret" not in path.read_bytes()


def test_sparse_arrays(path):
    dense = np.eye(5, 7, dtype=np.float32)
    found = round_trip(path, Arrays(sparse=csr_array(dense))).sparse
    np.testing.assert_array_equal(found.toarray(), dense, strict=True)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(name=st.text(st.characters(exclude_categories=[])), version=st.text())
def test_any_text_is_a_name_or_a_version(tmp_path_factory, name, version):
    store = Store(tmp_path_factory.mktemp("store") / "a.h5")
    store.put(name, version, Leaf(1))
    store.flush()
    assert Store(store.path).get(name, version, Leaf) == Leaf(1)


@pytest.mark.parametrize("value", [{1: 2}, {"a"}, np.array([None]), pa.array([1])])
def test_what_cannot_be_kept_is_refused_and_the_file_survives(path, value):
    save(path, Leaf(1))
    with pytest.raises(TypeError, match="cannot keep"):
        save(path, [value])
    assert Store(path).get("entry", "v1", Leaf) == Leaf(1)


def test_only_the_same_name_and_version_are_served(path):
    for store in (save(None, Leaf(1)), save(path, Leaf(1)), Store(path)):
        assert store.get("entry", "v2", Leaf) is None
        assert store.get("other", "v1", Leaf) is None
        assert store.get("entry", "v1", Leaf) == Leaf(1)
        store.put("entry", "v2", Leaf(2))
        assert store.get("entry", "v1", Leaf) is None


def test_an_entry_is_read_once_and_reading_writes_nothing(path):
    save(path, Leaf(1))
    store = Store(path)
    first = store.get("entry", "v1", Leaf)
    path.unlink()
    assert store.get("entry", "v1", Leaf) is first
    store.flush()
    assert not path.exists()


@pytest.mark.parametrize(
    "changed",
    [
        make_dataclass("Leaf", [("weight", float)]),
        make_dataclass("Leaf", [("weight", float), ("role", str), ("new", int, 0)]),
        make_dataclass("Leaf", [("weight", str), ("role", str)]),
        make_dataclass("Leaf", [("weight", float), ("role", Literal["text"])]),
        make_dataclass("Renamed", [("weight", float), ("role", str)]),
    ],
)
def test_an_entry_that_no_longer_fits_its_dataclass_is_absent(path, changed):
    save(path, Leaf(1.5))
    assert Store(path).get("entry", "v1", changed) is None


def test_a_file_cannot_name_a_class_outside_the_hints(path):
    save(path, Branch((Arrays(),)))
    assert Store(path).get("entry", "v1", Branch) is None


@pytest.mark.parametrize("size", [0, 5, 600, -100])
def test_a_truncated_store_is_rebuilt(path, size):
    save(path, Leaf(1))
    path.write_bytes(path.read_bytes()[:size])
    assert Store(path).get("entry", "v1", Leaf) is None
    assert round_trip(path, Leaf(2)) == Leaf(2)


def set_format(path, number):
    save(path, Leaf(1))
    with h5py.File(path, "r+") as file:
        file.attrs["format"] = number


def test_an_older_format_is_rebuilt(path):
    set_format(path, 0)
    save(path, Leaf(2), "other")
    assert Store(path).get("entry", "v1", Leaf) is None
    assert Store(path).get("other", "v1", Leaf) == Leaf(2)


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda path: path.write_text("my thesis"), "not a semdb store"),
        (lambda path: h5py.File(path, "w").close(), "not a semdb store"),
        (lambda path: set_format(path, 99), "newer semdb"),
    ],
)
def test_a_foreign_or_newer_file_is_never_touched(path, create, message):
    create(path)
    before = path.read_bytes()
    for action in (
        lambda: Store(path).get("entry", "v1", Leaf),
        lambda: save(path, Leaf(2)),
        lambda: Store(path).clear(),
        lambda: Store(None).move_to(path),
    ):
        with pytest.raises(Error, match=message):
            action()
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_place_that_cannot_be_written_warns_once_and_work_goes_on(path, caplog):
    path.write_text("a file, so no folder can be made here")
    store = save(path / "store.h5", Leaf(1))
    store.put("other", "v1", Leaf(2))
    store.flush()
    assert store.get("entry", "v1", Leaf) == Leaf(1)
    assert [(r.name, r.levelname) for r in caplog.records] == [("semdb", "WARNING")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_keeps_the_old_store(path):
    save(path, Leaf(1))
    code = """import resource, numpy
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
store.put("big", "v1", numpy.ones(100_000)); store.flush(); store.flush()
print(store.get("big", "v1", numpy.ndarray).sum())"""
    output, errors = python(code, path).communicate()
    assert (output, errors.count("Cannot write")) == ("100000.0\n", 1)
    assert Store(path).get("entry", "v1", Leaf) == Leaf(1)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("cleared", [False, True])
def test_a_killed_writer_harms_nothing_and_its_draft_is_removed(path, cleared):
    store = save(path, Leaf(1))
    code = (
        "os.fsync = lambda _: os.kill(os.getpid(), 9); store.put('entry', 'v2', 2); store.flush()"
    )
    writer = python(code, path)
    writer.communicate()
    assert writer.returncode == -signal.SIGKILL
    assert list(path.parent.glob("*.tmp"))
    assert Store(path).get("entry", "v1", Leaf) == Leaf(1)
    if cleared:
        store.clear()
        assert store.get("entry", "v1", Leaf) is None
    else:
        save(path, Leaf(2))
    assert list(path.parent.iterdir()) == ([] if cleared else [path])


def test_processes_that_share_a_store_keep_each_others_entries(path):
    code = "for n in range(30): store.put(sys.argv[2] + str(n), 'v1', n); store.flush()"
    writers = [python(code, path, name) for name in "abc"]
    assert [writer.communicate() for writer in writers] == [("", "")] * 3
    for name in "abc":
        assert [Store(path).get(f"{name}{n}", "v1", int) for n in range(30)] == list(range(30))


@pytest.mark.parametrize("former", [None, "former.h5"])
def test_moving_takes_every_entry_along_and_replaces_what_was_there(path, former):
    save(path, Leaf(0), "stale")
    store = save(former and path.with_name(former), Leaf(1))
    store = Store(store.path) if former else store
    store.put("unflushed", "v1", Leaf(2))
    store.move_to(path)
    found = [Store(path).get(name, "v1", Leaf) for name in ("stale", "entry", "unflushed")]
    assert found == [None, Leaf(1), Leaf(2)]


def test_heavy_libraries_wait_until_they_are_needed(path):
    code = "store.get('a', 'v1', int); store.flush(); print({'h5py', 'scipy'} & set(sys.modules))"
    assert python(code, path).communicate() == ("set()\n", "")
