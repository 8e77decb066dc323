"""What a column is learned from, and whether its confidence holds."""

import re

import numpy as np
import pandas as pd
import pytest

import semdb

WORDS = ["amber", "birch", "cedar", "delta", "ember", "flint", "grove", "heron", "ivory", "jade"]


def hide(frame, column, rows):
    """The frame with those cells emptied, and what they held."""
    return frame.assign(**{column: frame[column].mask(rows)}), frame.loc[rows, column].to_numpy()


def every_fifth(frame):
    return np.arange(len(frame)) % 5 == 0


def predict(tables, table, column, **options):
    with semdb.connect(tables, **options) as db:
        return db.sql(f"""
            SELECT PREDICT({column}) AS value, CONFIDENCE({column}) AS confidence,
                EVIDENCE({column}) AS evidence
            FROM {table} WHERE {column} IS NULL""").df()


def outcome(frame, column, rows, others=None, **options):
    """The share of hidden cells predicted right, and their mean confidence."""
    frame, truth = hide(frame, column, rows)
    got = predict({"t": frame, **(others or {})}, "t", column, **options)
    return np.mean(got["value"].to_numpy(object) == truth), got["confidence"].mean()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_confidence_is_the_share_that_is_right(rng):
    x = rng.uniform(size=4000)
    frame = pd.DataFrame({"x": x, "state": np.where(rng.uniform(size=4000) < x, "up", "down")})
    frame, truth = hide(frame, "state", np.arange(4000) % 2 == 0)
    got = predict({"t": frame}, "t", "state")
    right = got["value"].to_numpy(object) == truth
    for low in (0.5, 0.7, 0.85):
        band = got["confidence"].between(low, low + 0.15).to_numpy()
        assert right[band].mean() == pytest.approx(got["confidence"][band].mean(), abs=0.06)


def test_evidence_counts_the_rows_that_share_a_value():
    grades = {site: ["poor"] * 9 + ["good"] if site % 2 else ["good"] * 10 for site in range(12)}
    rows = [(f"S{site}", grade) for site in grades for grade in grades[site]] + [("S1", None)]
    got = predict({"towers": pd.DataFrame(rows, columns=["site", "grade"])}, "towers", "grade")
    assert got["value"][0] == "poor"
    assert "9 of 10 towers with site 'S1' are 'poor'" in got["evidence"][0]


def test_evidence_cites_only_rows_that_are_near(rng):
    x = np.append(rng.uniform(size=300), [0.5, 40])
    frame = pd.DataFrame({"x": x, "y": np.append(x[:300] * 9 + rng.normal(size=300), [np.nan] * 2)})
    near, far = predict({"t": frame}, "t", "y")["evidence"]
    assert "of the 10 rows most alike in x" in near
    assert far == "its x lies far beyond the examples'"

    site = np.arange(200) % 50
    sites = [f"{WORDS[s % 10]}-{WORDS[s // 10]}" for s in site]
    grades = rng.choice(["poor", "good"], 50)[site]
    frame = pd.DataFrame({"site": [*sites, "Q7"], "grade": [*grades, None]})
    evidence = predict({"t": frame}, "t", "grade", world=False)["evidence"]
    assert evidence.tolist() == ["no example is much like it in site"]


def test_evidence_names_only_clues_in_which_the_nearest_rows_are_alike(rng):
    site, x = rng.integers(0, 6000, 20_000), rng.uniform(size=20_000)
    frame = pd.DataFrame({"site": [f"S{s}" for s in rng.permutation(6000)[site]], "x": x})
    frame["grade"] = np.where(2 * rng.uniform(size=6000)[site] + x > 1.5, "poor", "good")
    got = predict({"t": hide(frame, "grade", np.arange(20_000) < 200)[0]}, "t", "grade")
    assert got["evidence"].str.contains("with site").mean() > 0.5
    assert set(
        got["evidence"].str.extract(r"of a sample most alike in (.*) (?:is|are) ")[0].dropna()
    ) == {"x"}


def test_evidence_cites_a_formula_and_no_chance_likeness(rng):
    frame = pd.DataFrame({name: rng.integers(0, 900, 300) for name in ("net", "tax", "lot")})
    frame, truth = hide(frame.assign(gross=frame.net + frame.tax), "gross", every_fifth(frame))
    evidence = predict({"t": frame}, "t", "gross")["evidence"]
    said = evidence.str.extract(
        r"a straight line, chiefly in (?:net and tax|tax and net), gives (\d+)"
    )
    assert said[0].astype(int).tolist() == list(truth)
    assert not evidence.str.contains("the one with|2 rows with").any()


def test_evidence_and_tolerance_speak_in_hours(rng):
    hours = rng.integers(1, 20, 100)
    due = pd.Timestamp("2024-05-01") + pd.to_timedelta(hours + rng.integers(0, 3, 100), "h")
    frame = hide(pd.DataFrame({"hours": hours, "due": due}), "due", np.arange(100) < 5)[0]
    with semdb.connect({"t": frame}) as db:
        [(evidence, by_interval, by_days)] = db.sql("""
            SELECT EVIDENCE(due), CONFIDENCE(due, INTERVAL 45 MINUTE), CONFIDENCE(due, 1 / 32)
            FROM t LIMIT 1""")
    assert re.search(r"2024-05-01 \d\d:\d\d", evidence)
    assert 0.1 < by_interval == by_days < 0.9


def test_a_row_like_no_example_earns_little_confidence(rng):
    kind = rng.integers(0, 3, 300)
    frame = pd.DataFrame(
        {"kind": np.array(WORDS)[kind], "size": 10 + 5 * kind + rng.normal(size=300)}
    )
    frame.loc[300], frame.loc[301] = (None, 900), ("new", np.nan)
    frame.loc[:20, "kind"], frame.loc[21:40, "size"] = None, np.nan
    kinds, sizes = (predict({"t": frame}, "t", name)["confidence"] for name in frame)
    assert kinds.median() > 0.9 and kinds.iloc[-1] < 0.7
    assert sizes.median() > 0.8 and sizes.iloc[-1] < 0.5


def test_an_odd_number_does_not_unsettle_what_a_large_poll_says(rng):
    code = rng.integers(0, 4, 300)
    frame = pd.DataFrame({"code": [f"C{c}" for c in code], "label": np.array(WORDS)[code]})
    frame["size"] = np.append(500, code[1:] + rng.normal(size=299) / 9)
    got = predict({"t": hide(frame, "label", every_fifth(frame))[0]}, "t", "label")
    assert "far beyond" in got["evidence"][0]
    assert got["confidence"][0] > 0.9


@pytest.mark.parametrize("top", [5, 100])
def test_a_range_stops_at_a_limit_that_many_rows_reach(rng, top):
    x = rng.uniform(size=400)
    score = np.rint(top * (1.3 * x + rng.normal(size=400) / 5)).clip(1, top)
    frame = hide(pd.DataFrame({"x": x, "score": score}), "score", np.arange(400) < 100)[0]
    with semdb.connect({"t": frame}) as db:
        assert db.sql("SELECT max(PREDICT_RANGE(score, 0.99)[2]) FROM t").fetchall() == [(top,)]


def test_the_range_of_an_exact_formula_allows_for_rounding(rng):
    frame = pd.DataFrame({"x": rng.normal(size=200)})
    frame, truth = hide(frame.assign(y=frame.x / 3), "y", every_fifth(frame))
    with semdb.connect({"t": frame}) as db:
        ends = np.array(db.sql("SELECT PREDICT_RANGE(y) FROM t WHERE y ISNULL").fetchall())
    assert np.mean((ends[:, 0, 0] <= truth) & (truth <= ends[:, 0, 1])) >= 0.85


def test_a_long_tail_does_not_drown_the_usual_rows(rng):
    size = rng.normal(size=200) * 3
    frame = pd.DataFrame({"size": size, "other": rng.normal(size=200)})
    frame["mass"] = np.exp(size + rng.normal(size=200) / 4)
    frame, truth = hide(frame, "mass", np.arange(200) % 2 == 0)
    values = predict({"t": frame}, "t", "mass")["value"]
    assert np.median(np.abs(values / truth - 1)) < 0.35
    assert values.min() > 0


@pytest.mark.parametrize("step", [1, 0.5])
def test_confidence_and_ranges_hold_for_numbers_in_coarse_steps(rng, step):
    x = rng.uniform(1, 9, 3000)
    frame = pd.DataFrame({"x": x, "y": step * np.rint(3 * x + rng.normal(size=3000) * 1.5)})
    frame, truth = hide(frame, "y", np.arange(3000) % 2 == 0)
    query = "SELECT PREDICT(y), CONFIDENCE(y, ?), PREDICT_RANGE(y) FROM t WHERE y IS NULL"
    with semdb.connect({"t": frame}) as db:
        for tolerance in (0, step, 1.9 * step):
            values, confidence, ends = map(np.array, zip(*db.sql(query, [tolerance]), strict=True))
            right = np.abs(values - truth) <= tolerance
            assert confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert 0.87 <= np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) <= 0.93


def test_spellings_of_one_category_are_learned_as_one(rng):
    x = rng.uniform(size=300)
    poor = rng.choice(["Poor", "poor ", "POOR"], 300, p=[0.5, 0.25, 0.25])
    frame = pd.DataFrame({"x": x, "grade": np.where(x > 0.5, poor, "Good")})
    got = predict({"t": hide(frame, "grade", (x > 0.6) & every_fifth(frame))[0]}, "t", "grade")
    assert set(got["value"]) == {"Poor"}
    assert got["confidence"].mean() > 0.9


def test_booleans_and_dates_keep_their_types(rng):
    opened = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 200), "D")
    frame = pd.DataFrame({"opened": opened.date, "due": (opened + pd.Timedelta(days=30)).date})
    frame["late"] = pd.array(opened.year > 2020, "boolean")
    frame.loc[:9, "due"], frame.loc[10:19, "late"] = None, None
    with semdb.connect({"t": frame}) as db:
        rows = db.sql("SELECT opened, PREDICT(due), PREDICT(late) FROM t LIMIT 20").fetchall()
    assert [(due - start).days for start, due, _ in rows] == [30] * 20
    assert [late for *_, late in rows] == [start.year > 2020 for start, *_ in rows]


def test_ranges_hold_their_level_and_widen_with_the_noise(rng):
    x = rng.uniform(1, 10, 3000)
    frame = pd.DataFrame({"x": x, "y": 3 * x + rng.normal(size=3000) * x / 3})
    frame, truth = hide(frame, "y", np.arange(3000) % 2 == 0)
    with semdb.connect({"t": frame}) as db:
        got = db.sql("SELECT x, PREDICT_RANGE(y, 0.9) AS span FROM t WHERE y IS NULL").df()
    low, high = np.array(got["span"].tolist()).T
    assert 0.87 <= np.mean((low <= truth) & (truth <= high)) <= 0.93
    assert np.mean((high - low)[got["x"] > 8]) > 2 * np.mean((high - low)[got["x"] < 3])


def test_a_sum_is_followed_beyond_the_known_range(rng):
    frame = pd.DataFrame({"a": np.arange(200.0), "b": rng.integers(0, 50, 200)})
    frame, truth = hide(frame.assign(total=frame.a + frame.b), "total", frame.a >= 170)
    assert predict({"t": frame}, "t", "total")["value"].tolist() == pytest.approx(truth, abs=1)


def test_an_answer_never_seen_is_read_from_the_text(rng):
    brands = [a + b for a in WORDS for b in WORDS]
    brand = [*rng.choice(brands[:20], 200), *brands[20:]]
    things = rng.choice(["kettle 2l", "desk lamp", "usb hub", "fan heater"], len(brand))
    titles = [
        f"{b.title()} {thing} {i}" for i, (b, thing) in enumerate(zip(brand, things, strict=True))
    ]
    frame = pd.DataFrame({"title": titles, "brand": [b.upper() for b in brand]})
    frame, truth = hide(frame, "brand", every_fifth(frame))
    got = predict({"t": frame}, "t", "brand")
    assert len(set(truth) - set(frame["brand"])) >= 15
    assert got["value"].tolist() == list(truth)


def test_a_link_may_go_to_a_row_that_no_example_links_to(rng):
    names = [a + b for a in WORDS for b in WORDS[:4]]
    depots = pd.DataFrame({"depot_id": np.arange(40) + 100, "name": names})
    depot = np.append(rng.integers(0, 30, 200), np.arange(30, 40))
    notes = [f"sent crate {i} to {names[d]} today" for i, d in enumerate(depot)]
    frame = pd.DataFrame({"note": notes, "depot_id": pd.array(depot + 100, "Int64")})
    assert outcome(frame, "depot_id", depot >= 30, {"depots": depots})[0] == 1


def test_the_meaning_of_text_reaches_words_never_seen():
    kinds = {
        "animal": "dog cat horse cow sheep goat lion tiger wolf bear rabbit deer fox zebra camel",
        "fruit": "apple pear plum peach mango grape cherry lemon melon banana fig apricot papaya",
        "tool": "hammer saw drill wrench chisel pliers screwdriver axe shovel spade mallet clamp",
    }
    rows = [(word, kind) for kind, words in kinds.items() for word in words.split()]
    frame = pd.DataFrame(rows, columns=["thing", "kind"])
    assert outcome(frame, "kind", every_fifth(frame))[0] >= 0.85


def test_a_telling_number_does_not_drown_a_telling_text(rng):
    """Rows come in runs of one kind, but a stray's words give it away."""
    kind = np.where(
        rng.uniform(size=1500) < 0.15, rng.integers(0, 10, 1500), np.arange(1500) // 150
    )
    parts = rng.integers(0, 25, 1500)
    notes = [
        f"fix {WORDS[p % 10]}{k * 25 + p} job{i}"
        for i, (k, p) in enumerate(zip(kind, parts, strict=True))
    ]
    frame = pd.DataFrame(
        {
            "day": np.arange(1500) * 1.5,
            "note": notes,
            "kind": [f"K{k}" for k in rng.permutation(10)[kind]],
        }
    )
    assert outcome(frame, "kind", every_fifth(frame))[0] > 0.96


def test_world_facts_speak_for_places_never_seen():
    cities = {
        "Team A": "Paris Lyon Marseille Toulouse Nantes Lille Bordeaux Rennes Strasbourg Dijon",
        "Team B": "Osaka Kyoto Nagoya Sapporo Fukuoka Kobe Sendai Yokohama Hiroshima Niigata",
    }
    rows = [(city, team) for team, names in cities.items() for city in names.split()] * 3
    frame = pd.DataFrame(rows, columns=["city", "team"])
    frame, truth = hide(frame, "team", frame["city"].isin(["Nantes", "Dijon", "Kobe", "Sendai"]))
    got = predict({"t": frame}, "t", "team")
    assert got["value"].tolist() == list(truth)
    assert got["evidence"].str.contains("GeoNames").all()
    assert not predict({"t": frame}, "t", "team", world=False)["evidence"].str.contains("Geo").any()


class TestLinkedRows:
    def test_grandparents(self, rng):
        regions = pd.DataFrame({"region_id": range(150), "salt": rng.uniform(size=150)})
        sites = pd.DataFrame({"site_id": range(1000, 1300), "region_id": np.arange(300) % 150})
        frame = pd.DataFrame({"id": range(5000, 5300), "site_id": sites["site_id"]})
        frame["rust"] = np.where(regions["salt"][sites["region_id"]] > 0.5, "yes", "no")
        others = {"sites": sites, "regions": regions}
        assert outcome(frame, "rust", every_fifth(frame), others)[0] > 0.9

    @pytest.mark.parametrize("decides", ["result", "time since"])
    def test_the_latest_child(self, rng, decides):
        days = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3000, 900), "D")
        results = rng.choice(["pass", "fail"], 900)
        visits = pd.DataFrame({"tower_id": np.arange(900) % 300, "day": days, "result": results})
        latest = visits.sort_values("day").groupby("tower_id").last()
        bad = latest["result"] == "fail" if decides == "result" else latest["day"] < "2021-06-01"
        frame = pd.DataFrame({"tower_id": range(300), "state": np.where(bad, "poor", "good")})
        assert outcome(frame, "state", every_fifth(frame), {"visits": visits})[0] > 0.93

    def test_through_a_junction_table(self, rng):
        tags = pd.DataFrame({"tag_id": range(900, 1100), "field": ["art", "law"] * 100})
        field = rng.integers(0, 2, 150)
        pairs = [
            (i, 900 + 2 * t + f) for i, f in enumerate(field) for t in rng.choice(100, 2, False)
        ]
        others = {"tags": tags, "book_tags": pd.DataFrame(pairs, columns=["book_id", "tag_id"])}
        frame = pd.DataFrame({"book_id": range(150), "shelf": np.array(["upper", "lower"])[field]})
        assert outcome(frame, "shelf", every_fifth(frame), others)[0] == 1

    @pytest.mark.parametrize("inherited", [True, False])
    def test_a_self_link_helps_and_does_not_leak(self, rng, inherited):
        boss = np.append(np.arange(300), rng.permutation(300))  # the first half manage themselves
        unit = rng.choice(["north", "south", "east"], 600)
        frame = pd.DataFrame({"id": range(600), "manager_id": boss})
        frame["unit"] = unit[boss] if inherited else unit
        frame, truth = hide(frame, "unit", (frame["id"] >= 300) & (frame["id"] % 3 == 0))
        with semdb.connect({"t": frame}) as db:
            db.link("t.manager_id", "t.id")
            got = db.sql("SELECT PREDICT(unit), CONFIDENCE(unit) FROM t WHERE unit IS NULL").df()
        right = np.mean(got["unit"].to_numpy(object) == truth)
        assert right > 0.95 if inherited else got["unit_confidence"].mean() < 0.45


class TestGapsThatAreNotRandom:
    def test_whole_groups_never_seen(self, rng):
        group = rng.integers(0, 60, 1200)
        label = rng.choice(WORDS[:4], 60)[group]
        frame = pd.DataFrame(
            {"batch": [f"B{g}" for g in rng.permutation(60)[group]], "label": label}
        )
        assert outcome(frame, "label", group < 15)[1] < 0.45

    def test_the_newest_rows(self, rng):
        day = np.arange(1500)
        frame = pd.DataFrame({"day": day * 1.5, "shift": rng.choice(WORDS[:4], 50)[day // 30]})
        assert outcome(frame, "shift", day >= 1200)[1] < 0.5

    def test_the_newest_rows_may_lean_the_other_way(self, rng):
        day, x = np.arange(1000), rng.uniform(0, 50, 1000)
        lean = 3 * (day // 200 == 3)
        frame = pd.DataFrame({"day": day * 1.5, "x": x, "y": x + lean + rng.normal(size=1000)})
        frame, truth = hide(frame, "y", day >= 800)
        with semdb.connect({"t": frame}) as db:
            ends = np.array(db.sql("SELECT PREDICT_RANGE(y) FROM t WHERE y ISNULL").fetchall())
        assert np.mean((ends[:, 0, 0] <= truth) & (truth <= ends[:, 0, 1])) > 0.8

    def test_only_the_first_rows_of_a_sorted_file_are_filled(self, rng):
        x = rng.uniform(size=1000)
        x[:100].sort()
        frame = pd.DataFrame({"id": range(1000), "x": x + rng.normal(size=1000) / 10})
        frame["size"] = np.where(x > 0.5, "large", "small")
        assert outcome(frame, "size", frame["id"] >= 100)[0] > 0.85

    @pytest.mark.parametrize("share", [1, 0.3])
    def test_a_twin_that_is_empty_in_the_same_rows(self, rng, share):
        code = rng.integers(0, 4, 1000)
        frame = pd.DataFrame({"x": rng.uniform(size=1000), "code": [f"C{c}" for c in code]})
        gaps = every_fifth(frame)
        lacking = gaps & (rng.uniform(size=1000) < share)
        frame["label"] = np.where(lacking, None, np.array(WORDS)[code])
        got = predict({"t": hide(frame, "code", gaps)[0]}, "t", "code")
        assert got["confidence"][lacking[gaps]].max() < 0.6
        assert (got["confidence"][~lacking[gaps]] > 0.9).all()

    def test_one_gap_among_many_that_lacks_the_telling_clue(self, rng):
        code = rng.integers(0, 4, 1000)
        frame = pd.DataFrame({"x": rng.uniform(size=1000), "code": [f"C{c}" for c in code]})
        frame["label"] = [None, *np.array(WORDS)[code[1:]]]
        frame.loc[5, "label"] = "unheard of"
        got = predict({"t": hide(frame, "code", every_fifth(frame))[0]}, "t", "code")
        assert got["confidence"][:2].max() < 0.7
        assert got["evidence"][:2].str.startswith("no example is much like it").all()

    def test_thirty_rows_of_noise_earn_no_confidence(self):
        confidences = []
        for rng in map(np.random.default_rng, range(5)):
            frame = pd.DataFrame(rng.uniform(size=(60, 8)), columns=list("abcdefgh"))
            frame["label"] = rng.choice(WORDS[:3], 60)
            confidences.append(outcome(frame, "label", np.arange(60) % 2 == 0)[1])
        assert np.mean(confidences) < 0.48


def test_few_distinct_rows_do_not_give_their_own_answers_away(rng):
    frame = pd.DataFrame({"side": rng.choice(["left", "right"], 3000)})
    frame["up"] = np.where(
        rng.uniform(size=3000) < np.where(frame.side == "left", 0.6, 0.3), "y", "n"
    )
    right, confidence = outcome(frame, "up", every_fifth(frame))
    assert confidence == pytest.approx(0.65, abs=0.04)
    assert right == pytest.approx(0.65, abs=0.05)


def test_the_order_of_the_rows_changes_nothing(rng):
    frame = pd.DataFrame({"x": rng.uniform(size=500), "kind": rng.choice(WORDS, 500)})
    frame["y"] = (frame.x + rng.normal(size=500) / 5).mask(every_fifth(frame))
    query = "SELECT x, PREDICT(y), CONFIDENCE(y), EVIDENCE(y) FROM t ORDER BY x"
    answers = [semdb.connect({"t": f}).sql(query).fetchall() for f in (frame, frame[::-1])]
    assert answers[0] == answers[1]


@pytest.mark.parametrize("seed", range(12))
def test_any_odd_table_gives_answers_with_confidence(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([24, 60, 500]))
    makers = [
        lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-9, 15),
        lambda: np.where(rng.uniform(size=rows) < 0.9, 0.0, rng.exponential(size=rows)),
        lambda: np.full(rows, 7),
        lambda: np.full(rows, "same"),
        lambda: rng.choice([np.inf, 1.0, 2.5], rows),
        lambda: rng.choice(["", " ", "é", "日本語", "a'b", "\x00", "N/A", "x" * 3000], rows),
        lambda: rng.choice(WORDS, rows),
        lambda: np.datetime64("1970-01-01") + rng.integers(-9000, 9000, rows).astype("m8[D]"),
        lambda: np.full(rows, None),
    ]
    columns = rng.choice(len(makers), rng.integers(2, 5))
    frame = pd.DataFrame({f"c{i}": makers[kind]() for i, kind in enumerate(columns)})
    frame = frame.mask(rng.uniform(size=frame.shape) < 0.15)
    with semdb.connect({"t": frame}) as db:
        for column in frame:
            try:
                query = (
                    f"SELECT PREDICT({column}), CONFIDENCE({column}) FROM t WHERE {column} IS NULL"
                )
                found = db.sql(query).fetchall()
            except semdb.Error as refusal:
                assert "too few" in str(refusal) or "Nothing else" in str(refusal)
            else:
                assert all(value is not None and 0 <= chance < 1 for value, chance in found)


def test_too_little_to_learn_from_says_what_to_do():
    frame = pd.DataFrame({"x": range(30), "kind": ["a", "b", "a"] + [None] * 27})
    with pytest.raises(semdb.Error, match=r"3 recorded values.*Fill in at least 10 rows"):
        predict({"t": frame}, "t", "kind")


@pytest.mark.parametrize("rows", [500, 2000])
def test_the_judge_cannot_read_answers_off_the_folds(rng, rows):
    frame = pd.DataFrame(
        {name: rng.choice(WORDS[:n], rows) for name, n in {"a": 10, "b": 2, "y": 3}.items()}
    )
    evaluation = semdb.connect({"t": frame}).evaluate("t", "y")
    assert evaluation.accuracy < 0.39
    assert not evaluation.beats_constant


@pytest.mark.parametrize("zeros", [0.85, 0.65])
def test_a_mostly_zero_column_of_noise_is_predicted_as_zero(rng, zeros):
    amounts = np.where(rng.uniform(size=450) < zeros, 0, rng.gamma(2, 100, 450))
    frame = pd.DataFrame({"a": rng.normal(size=450), "y": amounts})
    right, confidence = outcome(frame, "y", np.arange(450) % 3 == 0)
    assert right == pytest.approx(zeros, abs=0.1)
    assert confidence == pytest.approx(zeros, abs=0.12)


def test_the_zeros_lend_no_confidence_to_the_other_values(rng):
    a = rng.normal(size=300)
    frame = pd.DataFrame({"a": a, "y": np.where(a < 1, 0, a * 100 + rng.normal(size=300)).round(2)})
    got = predict({"t": hide(frame, "y", np.arange(300) % 3 == 0)[0]}, "t", "y")
    assert got["confidence"][got["value"] == 0].mean() > 0.9
    assert got["confidence"][got["value"] != 0].max() < 0.3


@pytest.mark.parametrize("seed", range(6))
def test_the_chances_of_a_few_classes_add_up_however_little_is_known(seed):
    rng = np.random.default_rng(seed)
    group = np.arange(300) // 10
    frame = pd.DataFrame({"g": [f"G{g}" for g in group], "y": rng.choice(list("abc"), 30)[group]})
    chances = ", ".join(f"PROBABILITY(y, '{label}')" for label in "abc")
    with semdb.connect({"t": hide(frame, "y", group >= 20)[0]}) as db:
        rows = np.array(db.sql(f"SELECT CONFIDENCE(y), {chances} FROM t WHERE y ISNULL").fetchall())
    assert rows[:, 1:].sum(axis=1) == pytest.approx(1, abs=0.1)
    assert rows[:, 0] == pytest.approx(rows[:, 1:].max(axis=1))


def test_whole_numbers_too_long_for_a_double_are_refused(rng):
    frame = pd.DataFrame({"a": rng.normal(size=60), "y": pd.array([2**60 + 1] * 54 + [None] * 6)})
    with pytest.raises(semdb.Error, match="more digits"):
        predict({"t": frame}, "t", "y")
