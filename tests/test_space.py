import gzip
import json
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from semdb import Error, progress
from semdb.space import DEFAULT_LANGUAGE_MODEL, Space, SpaceUnavailable
from semdb.space.cache import VectorCache
from semdb.space.language import LanguageModel
from semdb.store import Store

WORDS = ["New_York", "new", "york", "rust", "Apple", "apple"]
TEXTS = ["rust", "corrosion", "London", "The north leg is badly bent.", "東京 🗼", "bolt " * 500]


def encode(space, *texts):
    return space.encode(pa.array(texts, pa.string()))


def python(code, *arguments, **environment):
    prelude = """import sys, pathlib, pyarrow as pa
from semdb.space import Space, SpaceUnavailable
from semdb.store import Store
"""
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@contextmanager
def counting_progress():
    steps = []

    @contextmanager
    def display(description, total):
        yield steps.append

    token = progress.display.set(display)
    yield steps
    progress.display.reset(token)


@pytest.fixture
def space():
    return Space(None, Store(None))


@pytest.fixture(scope="module")
def reference():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    reference.save(str(path), create_model_card=False)
    return path


@pytest.fixture
def words():
    vectors = KeyedVectors(len(WORDS))
    vectors.add_vectors(WORDS, np.diag(np.arange(1.0, len(WORDS) + 1)))
    return vectors


def test_vectors_agree_with_sentence_transformers(space, reference):
    vectors = encode(space, *TEXTS)
    reference.max_seq_length = 128
    assert (vectors.dtype, vectors.shape) == (np.float32, (len(TEXTS), 384))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors * reference.encode(TEXTS)).sum(axis=1).min() > 0.999


def test_null_and_blank_texts_are_zeros(space):
    assert encode(space).shape == (0, 384)
    assert not encode(space, None).any()
    vectors = space.encode(pa.chunked_array([["rust", None], ["", " \n", "rust "]]))
    assert vectors.any(axis=1).tolist() == [True, False, False, False, True]
    assert (vectors[0] == vectors[4]).all()


def test_a_vector_does_not_depend_on_its_batch(space):
    among_others = encode(space, *TEXTS, *(f"tower {n}" for n in range(150)))
    alone = Space(None, Store(None))
    for text, vector in zip([*TEXTS, "tower 0"], among_others, strict=False):
        assert encode(alone, text)[0] == pytest.approx(vector, abs=2e-4)


def test_each_distinct_text_is_encoded_once_with_progress(words):
    space = Space(words, Store(None))
    texts = [f"rust {n}" for n in range(900)]
    with counting_progress() as steps:
        encode(space, *texts[:500], *texts[:500])
        encode(space, *texts)
        encode(space, *texts)
    assert sum(steps) == 900


def test_stored_vectors_serve_a_new_process_without_torch(tmp_path):
    store = Store(tmp_path / "store.h5")
    space = Space(None, store)
    vectors = encode(space, *TEXTS)
    store.flush()
    code = """space = Space(None, Store(pathlib.Path(sys.argv[1])))
vectors = space.encode(pa.array(["London", None]))
print(space.identity, vectors[0].tolist(), "torch" in sys.modules)"""
    assert python(code, store.path).stdout == f"{space.identity} {vectors[2].tolist()} False\n"


def test_a_downloaded_model_loads_quietly_offline_and_leaves_torch_alone(space):
    assert space.available()
    code = """import socket, torch
socket.socket.connect = socket.getaddrinfo = lambda *_: print("went online")
def state():
    return (torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled(),
            torch.get_default_dtype())
before = state()
Space(None, Store(None)).encode(pa.array(["rust"]))
assert state() == before and "sentence_transformers" not in sys.modules"""
    done = python(code)
    assert done.stdout + done.stderr == ""


def test_without_network_or_model_the_default_warns_once_and_a_named_one_raises(tmp_path):
    code = """space = Space(None, Store(None))
print(space.available(), space.available(), space.identity, "torch" in sys.modules)
named = Space("all-mpnet-base-v2", Store(None))
for attempt in (lambda: space.encode(pa.array(["rust"])), named.available):
    try:
        attempt()
    except SpaceUnavailable as error:
        print("space=" in str(error))"""
    home = str(tmp_path)
    done = python(code, HF_HUB_OFFLINE="1", HF_HOME=home, HF_HUB_CACHE=home)
    assert done.stdout.split() == ["False", "False", "unavailable", "False", "True", "True"]
    assert done.stderr.count("pass space= a folder") == 1


def test_a_folder_is_a_source_known_by_its_content(space, folder, tmp_path):
    local = Space(folder, Store(None))
    assert encode(local, *TEXTS) == pytest.approx(encode(space, *TEXTS), abs=2e-4)
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert Space(copy, Store(None)).identity == local.identity
    pooling = copy / "1_Pooling" / "config.json"
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | {"pooling_mode": "cls"}))
    changed = Space(copy, Store(None))
    assert changed.identity != local.identity
    assert encode(changed, "rust")[0] @ encode(local, "rust")[0] < 0.9


def test_other_transformers_run_through_sentence_transformers(folder, tmp_path, capfd):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder), prompts={"q": "query: "}, default_prompt_name="q")
    model.max_seq_length = 128
    model.save(str(tmp_path), create_model_card=False)
    expected = model.encode(TEXTS)
    capfd.readouterr()
    vectors = encode(Space(tmp_path, Store(None)), *TEXTS)
    assert (vectors * expected).sum(axis=1).min() > 0.999
    assert "Loading weights" not in capfd.readouterr().err


def test_code_in_a_model_folder_is_not_run(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    module = {"idx": 0, "name": "0", "path": "", "type": "custom.Module"}
    (tmp_path / "modules.json").write_text(json.dumps([module]))
    with pytest.raises(SpaceUnavailable):
        Space(tmp_path, Store(None)).available()
    assert not (tmp_path / "ran").exists()


def test_a_model_without_a_transformer(reference, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    static = SentenceTransformer(modules=[StaticEmbedding(reference.tokenizer, embedding_dim=8)])
    static.save(str(tmp_path), create_model_card=False)
    expected = static.encode(TEXTS[:4], normalize_embeddings=True)
    assert encode(Space(tmp_path, Store(None)), *TEXTS[:4]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("source", "message"),
    [("./no/such/model", "no such file or folder"), ("gone.vec", "no such file"), (7, "not int")],
)
def test_a_wrong_source_is_named(source, message):
    space = Space(source, Store(None))
    with pytest.raises(Error, match=message):
        space.available()


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("New York", ["New_York"]),
        ("NEW YORK", ["New_York"]),
        ("Rust, in new york!", ["New_York", "rust"]),
        ("york new", ["new", "york"]),
        ("Apple", ["Apple"]),
        ("apple", ["apple"]),
        ("zzz rust", ["rust"]),
        ("zzz qqq", []),
    ],
)
def test_word_vectors_handle_phrases_case_and_unknown_words(words, text, terms):
    expected = np.isin(WORDS, terms) / np.sqrt(len(terms) or 1)
    assert encode(Space(words, Store(None)), text)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["text.vec", "binary.bin", "binary.bin.gz", "glove.txt"])
def test_files_of_word_vectors(words, tmp_path, name):
    path = str(tmp_path / name)
    words.save_word2vec_format(path, binary="binary" in name, write_header="glove" not in name)
    assert encode(Space(path, Store(None)), *WORDS) == pytest.approx(np.eye(len(WORDS)))


def test_a_fasttext_model_spells_out_unknown_words(tmp_path):
    model = FastText([["rust", "rusty", "bolt"]], vector_size=8, min_count=1, bucket=99, workers=1)
    save_facebook_model(model, str(tmp_path / "model.bin"))
    vector = encode(Space(tmp_path / "model.bin", Store(None)), "rusting")[0]
    assert vector == pytest.approx(model.wv.get_vector("rusting", norm=True), abs=1e-3)


def test_a_gensim_name_that_is_already_downloaded(tmp_path, monkeypatch):
    name = "glove-wiki-gigaword-50"
    (tmp_path / name).mkdir()
    (tmp_path / name / f"{name}.gz").write_bytes(gzip.compress(b"1 2\nrust 0 2\n"))
    monkeypatch.setattr("gensim.downloader.BASE_DIR", str(tmp_path))
    assert encode(Space(name, Store(None)), "Rust").tolist() == [[0, 1]]


def test_changed_vectors_are_not_served_from_the_store(tmp_path):
    path, store = tmp_path / "vectors.txt", Store(None)
    for content, expected in [("rust 1 0\n", [1, 0]), ("rust 0 1\n", [0, 1])]:
        path.write_text(content)
        assert encode(Space(path, store), "rust").tolist() == [expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(WORDS), "is a pickle"),
        (b"id,name\n1,a\n", "Cannot load"),
        (b"", "Cannot load"),
    ],
)
def test_a_file_that_holds_no_word_vectors_is_refused(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(SpaceUnavailable, match=message):
        Space(tmp_path / "vectors", Store(None)).available()


def test_without_gensim_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(SpaceUnavailable, match=r"semdb\[word2vec\]"):
        Space("glove-wiki-gigaword-50", Store(None)).available()


def test_threads_share_a_space(words):
    space = Space(words, Store(None))
    with ThreadPoolExecutor(4) as pool:
        rows = pool.map(lambda word: encode(space, word)[0], WORDS * 5)
    assert np.array(list(rows)) == pytest.approx(np.tile(np.eye(len(WORDS)), (5, 1)))


def test_small_additions_leave_the_bulk_of_the_cache_uncopied():
    keys = np.random.default_rng(0).permutation(2000).astype(np.uint64)
    vectors = keys.astype(np.float16)[:, None]
    cache = VectorCache(1).plus(keys[:1500], vectors[:1500])
    bulk = cache.runs[0]
    for row in range(1500, 1700):
        cache = cache.plus(keys[row : row + 1], vectors[row : row + 1])
    found_vectors, found = cache.find(keys)
    assert cache.runs[0] is bulk
    assert len(cache.runs) < 10
    assert found.tolist() == [True] * 1700 + [False] * 300
    assert (found_vectors[:1700] == vectors[:1700]).all()


def test_the_vocabulary_holds_whole_words_with_the_frequent_first(space, words):
    known = space.vocabulary().to_pylist()
    assert known[:3] == ["the", "of", "and"]
    assert known.index("london") < known.index("salamanca")
    assert all(word.isalpha() for word in known)
    assert "ization" not in known
    assert Space(words, Store(None)).vocabulary().to_pylist()[:2] == ["New York", "new"]


@pytest.mark.parametrize("is_plain", [True, False])
def test_a_shared_prefix_gives_what_the_plain_language_model_gives(monkeypatch, is_plain):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    if not is_plain:
        monkeypatch.setattr("semdb.space.decoder.is_plain_llama", lambda folder: False)
    decoder = LanguageModel(DEFAULT_LANGUAGE_MODEL).decoder
    prefix, questions = "France: Paris\nJapan: Tokyo\n", ["Greece:", "The United Kingdom:", "Cuba:"]
    reply = decoder.ask(prefix, questions, answers=2)
    assert [max(lines, key=lines.get) for lines in reply.written] == ["Athens", "London", "Havana"]
    assert (decoder.ask(prefix, questions[2:]).states == reply.states[2:]).all()

    plain = AutoModelForCausalLM.from_pretrained(DEFAULT_LANGUAGE_MODEL, dtype="float32")
    tokens = AutoTokenizer.from_pretrained(DEFAULT_LANGUAGE_MODEL)(
        prefix + questions[1], return_tensors="pt"
    )
    expected = plain.base_model(**tokens).last_hidden_state[0, -1].detach().numpy()
    assert np.corrcoef(expected, reply.states[1])[0, 1] > 0.995


def test_the_default_language_model_needs_no_transformers():
    code = """from semdb.space.language import DEFAULT_LANGUAGE_MODEL, LanguageModel
assert LanguageModel(DEFAULT_LANGUAGE_MODEL).decoder and "transformers" not in sys.modules"""
    python(code)
