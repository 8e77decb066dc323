"""Extract facts from ChemProt's abstracts, and the contexts of events from whole papers.

    python benchmarks/extract.py DATA [signed|wordings|dozen|grammar|baseline|context] [--on valid]

DATA holds `texts/signed` and `texts/context`. All goes through the public calls, on their
defaults. The calibration error is the mean gap between confidence and accuracy, over ten bins.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import semdb

PAIR = ["sentence", "head", "tail", "head_start", "tail_start"]
WORDINGS, DOZEN, DRAWS = 200, 12, 5
Figures = dict[str, float]


def read(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / "texts" / f"{name}.csv", keep_default_na=False)


def score(right: np.ndarray, wanted: int, confidence: np.ndarray | None = None) -> Figures:
    figures = {
        "f1": 2 * right.sum() / (len(right) + wanted),
        "precision": right.mean(),
        "recall": right.sum() / wanted,
    }
    if confidence is not None:
        gaps = np.bincount((confidence * 10).astype(int), right - confidence)
        figures |= {
            "confidence": confidence.mean(),
            "calibration": np.abs(gaps).sum() / len(right),
            "sure": (confidence >= 0.8).sum(),
            "sure_right": right[confidence >= 0.8].sum(),
        }
    return figures


def texts_of(pairs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {"texts": pairs[["sentence"]].drop_duplicates()}


def extracted(examples: pd.DataFrame | None, train: pd.DataFrame, test: pd.DataFrame) -> Figures:
    # The spans of both files, without labels: they mark the examples' other entities too.
    spans = pd.concat([test, train])[PAIR]
    with semdb.connect(texts_of(test)) as db:
        facts = db.extract("texts", "sentence", examples, entities=spans).df()
    facts = facts.merge(test.drop_duplicates(PAIR), "left", on=PAIR)
    right = (facts["relation"] == facts["label"]).to_numpy()
    confidence = None if examples is None else facts["confidence"].to_numpy()
    return score(right, (test["label"] != "other").sum(), confidence)


def bag_of_words(examples: pd.DataFrame, test: pd.DataFrame) -> Figures:
    """Words and pairs of words before, between and after the two, by logistic regression."""

    def marked(pairs: pd.DataFrame) -> list[str]:
        texts = []
        for text, head, tail, head_start, tail_start in pairs[PAIR].itertuples(index=False):
            (a, first, one), (b, second, two) = sorted(
                [(head_start, head, "HEAD"), (tail_start, tail, "TAIL")]
            )
            parts = text[:a].split()[-5:], text[a + len(first) : b].split()
            parts += (text[b + len(second) :].split()[:5],)
            sides = [[f"{side}{word}" for word in part] for side, part in enumerate(parts)]
            texts.append(" ".join([*sides[0], one, *sides[1], two, *sides[2]]))
        return texts

    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        LogisticRegression(C=10, class_weight="balanced", max_iter=500),
    ).fit(marked(examples), examples["label"])
    answers, labels = model.predict(marked(test)), test["label"].to_numpy()
    return score((answers == labels)[answers != "other"], (labels != "other").sum())


def labelled_wordings(train: pd.DataFrame) -> pd.DataFrame:
    """The most frequent, each with the corpus's label for the one sentence that shows it."""
    with semdb.connect(texts_of(train)) as db:
        found = db.wordings("texts", "sentence", entities=train[PAIR]).df()[:WORDINGS]
    return found.drop(columns="label").merge(train.drop_duplicates(PAIR), on=PAIR)


def signed(data: Path, on: str, part: str) -> Figures:
    train, test = read(data, "signed/train"), read(data, f"signed/{on}")
    if part == "baseline":
        few = bag_of_words(labelled_wordings(train), test)
        return bag_of_words(train, test) | {"f1_from_wordings": few["f1"]}
    if part == "dozen":
        draws = [train.groupby("label").sample(DOZEN // 3, random_state=n) for n in range(DRAWS)]
        return pd.DataFrame([extracted(few, train, test) for few in draws]).mean().to_dict()
    if part == "wordings":
        return extracted(labelled_wordings(train), train, test)
    return extracted({"signed": train, "grammar": None}[part], train, test)


def context(data: Path) -> Figures:
    """Each fold of papers is held out in turn."""
    papers, texts, events, mentions, links, contexts = (
        read(data, f"context/{name}")
        for name in (
            "documents", "sentences", "events", "context_mentions", "event_contexts", "contexts",
        )
    )  # fmt: skip
    # Identifiers, ontologies and `found_by` give labels away, so a context has only its name.
    twin = contexts.sample(frac=1, random_state=0).groupby("name").cumcount().sort_index()
    names = (contexts["name"] + twin.map(lambda n: "'" * n)).set_axis(contexts["context_id"])
    sentence = texts.set_index("sentence_id")["text"]
    spans = pd.DataFrame(
        {
            "sentence": mentions["sentence_id"].map(sentence),
            "start": mentions["char_start"],
            "end": mentions["char_start"] + mentions["text"].str.len(),
            "name": mentions["context_id"].map(names),
        }
    )
    # An event is one span, so it stands as both head and tail.
    events = events.assign(
        sentence=events["sentence_id"].map(sentence),
        **dict.fromkeys(["head", "tail"], events["text"]),
        **dict.fromkeys(["head_start", "tail_start"], events["char_start"]),
        fold=events["doc_id"].map(papers.set_index("doc_id")["fold"]),
    )
    links = links.assign(context=links["context_id"].map(names), right=True)
    folds = sorted(set(papers["fold"]))
    found = []
    for fold in folds:
        examples = events[events["fold"] != fold].merge(links, "left", on="event_id")
        with semdb.connect({"papers": texts[["sentence_id", "doc_id", "text"]]}) as db:
            facts = db.extract(
                "papers",
                "text",
                examples[[*PAIR, "context"]].assign(label="event"),
                entities=events[PAIR],
                context=spans,
                document="doc_id",
            ).df()
        facts = facts.dropna(subset="context").rename(columns={"source": "sentence_id"})
        found.append(events[events["fold"] == fold].merge(facts, on=["sentence_id", *PAIR[1:]]))
    judged = pd.concat(found).merge(links, "left", on=["event_id", "context"])
    tested = events["event_id"][events["fold"].isin(folds)]
    wanted = links["event_id"].isin(tested).sum()
    near = read(data, "context/pairs").query("event_id in @tested and sentence_distance <= 1")
    rule = {"nearest_f1": score(near["label"].to_numpy(), wanted)["f1"]}
    return (
        score(judged["right"].notna().to_numpy(), wanted, judged["context_confidence"].to_numpy())
        | rule
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["signed", "wordings", "baseline", "context"])
    parser.add_argument("--on", choices=["valid", "test"], default="test")
    given = parser.parse_args()
    for part in given.parts:
        wall, cpu = time.perf_counter(), time.process_time()
        is_context = part == "context"
        figures = context(given.data) if is_context else signed(given.data, given.on, part)
        figures |= {"seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
        print(
            part, json.dumps({name: round(float(x), 3) for name, x in figures.items()}), flush=True
        )


if __name__ == "__main__":
    main()
