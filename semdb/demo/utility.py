"""A fictional utility: towers in real cities, with their sites, inspections and work orders.

Each tower has a hidden wear, caused by its age, material and surroundings. Its condition,
inspection scores, notes and work orders are all noisy readings of that wear.
"""

import csv
import tomllib
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import Generator

Columns = dict[str, np.ndarray]
Vocabulary = dict[str, Any]

STORY_TOWER = "TWR-89047882"
TODAY = np.datetime64("2025-06-30")
CONDITIONS = np.array(["good", "fair", "poor"])
WEAR_LIMITS = (0.8, 1.65)  # where good ends, and where fair does
WEAR_PER_CENTURY = {"steel": 2.6, "galvanised steel": 1.7, "concrete": 1.3, "wood": 3.6}
HARSHNESS = {"coastal": 0.3, "industrial": 0.25, "upland": 0.1, "urban": 0.0, "farmland": -0.05}
HEIGHT_BY_VOLTAGE = {33: 14.0, 132: 27.0, 275: 39.0, 400: 50.0}
EXTRA_HEIGHT = {"suspension": 0.0, "tension": -2.0, "terminal": -4.0, "crossing": 14.0}
GAPS = {
    "condition": 0.2,
    "height": 0.08,
    "material": 0.06,
    "site": 0.03,
    "installed_on": 0.05,
    "climb_guard": 0.07,
}


def make(seed: int = 0, towers: int = 3000, *, hide: bool = True) -> dict[str, pa.Table]:
    """The utility's tables. With `hide=False`, the same tables with their gaps filled in."""
    rng = np.random.default_rng(seed)
    vocabulary = tomllib.loads(_read("utility.toml"))
    sites, surroundings = _sites(rng, vocabulary)
    register, wear = _towers(rng, vocabulary, towers, sites, surroundings)
    orders = _work_orders(rng, vocabulary, register, wear)
    _add_outcomes(vocabulary, orders, register, sites)
    tables = {
        "regions": _regions(vocabulary),
        "sites": sites,
        "towers": register,
        "inspections": _inspections(rng, register, wear),
        "work_orders": orders,
    }
    if hide:
        _hide(rng, register, orders)
    return {name: pa.table(columns) for name, columns in tables.items()}


def lesson() -> dict[str, Any]:
    """The `examples` and `entities` with which to extract facts from the work orders."""
    return tomllib.loads(_read("utility.toml"))["extraction"]


def _regions(vocabulary: Vocabulary) -> Columns:
    names, managers = np.array(list(vocabulary["regions"].values())).T
    return {"code": np.array(list(vocabulary["regions"])), "name": names, "manager": managers}


def _sites(rng: Generator, vocabulary: Vocabulary) -> tuple[Columns, Columns]:
    """The sites, and what the utility does not record of them: their city and how it corrodes."""
    rows = []
    for city in csv.DictReader(_read("cities.csv").splitlines()):
        terrains = ["coastal"] * 4 * int(city["shore"]) + list(HARSHNESS)[1:]
        for suffix in rng.choice(vocabulary["site_names"], int(city["sites"]), replace=False):
            name = f"{city['city']} {suffix}"
            rows.append(
                (name, city["region"], rng.choice(terrains), city["city"], city["corrosion"])
            )
    names, region, terrain, location, corrosion = np.array(rows).T
    sites = {
        "code": _numbered("SITE", len(rows), digits=3),
        "name": names,
        "region": region,
        "terrain": terrain,
        "commissioned": rng.integers(1955, 2012, len(rows)),
    }
    return sites, {"location": location, "corrosion": corrosion.astype(float)}


def _towers(
    rng: Generator, vocabulary: Vocabulary, count: int, sites: Columns, surroundings: Columns
) -> tuple[Columns, np.ndarray]:
    site = rng.integers(len(sites["code"]), size=count)
    site[0] = np.flatnonzero(surroundings["location"] == "London")[0]
    numbers = 10_000_000 + rng.choice(79_000_000, count, replace=False)
    terrain = sites["terrain"][site]

    # Most towers date from the building of their site; some have been replaced since.
    site_age = 2025.0 - sites["commissioned"][site]
    replaced = rng.random(count) < 0.15
    age = np.where(replaced, rng.uniform(2, site_age), site_age - rng.uniform(0, 4, count))

    voltages = list(HEIGHT_BY_VOLTAGE)
    usual_voltage = rng.choice(voltages, len(sites["code"]), p=[0.2, 0.35, 0.25, 0.2])
    voltage = _mostly(rng, 0.85, usual_voltage[site], rng.choice(voltages, count))
    usual_material = np.select(
        [(voltage == 33) & (terrain != "urban"), (voltage <= 132) & (age < 40), age < 45],
        ["wood", "concrete", "galvanised steel"],
        "steel",
    )
    material = _mostly(rng, 0.85, usual_material, rng.choice(list(WEAR_PER_CENTURY)[:3], count))
    kind = rng.choice(list(EXTRA_HEIGHT), count, p=[0.65, 0.22, 0.08, 0.05])
    height = _look_up(HEIGHT_BY_VOLTAGE, voltage) + _look_up(EXTRA_HEIGHT, kind)
    needs_guard = np.isin(terrain, ["urban", "industrial"]) | (age < 25)

    attack = 0.8 + 0.7 * surroundings["corrosion"][site] + _look_up(HARSHNESS, terrain)
    wear = age / 100 * _look_up(WEAR_PER_CENTURY, material) * attack + rng.normal(0, 0.4, count)
    towers = {
        "id": np.array([STORY_TOWER, *(f"TWR-{number}" for number in numbers[1:])]),
        "site": sites["code"][site],
        "region": sites["region"][site],
        "location": surroundings["location"][site],
        "material": material,
        "kind": kind,
        "height": (height * rng.normal(1, 0.05, count)).round(1),
        "voltage": voltage,
        "installed_on": TODAY - (age * 365.25).astype(int),
        "climb_guard": needs_guard ^ (rng.random(count) < 0.08),
        "condition": CONDITIONS[_grade(rng, wear, noise=0.08)],
        "note": _tower_notes(rng, vocabulary, wear),
    }
    return towers, wear


def _tower_notes(rng: Generator, vocabulary: Vocabulary, wear: np.ndarray) -> np.ndarray:
    telling = np.array(vocabulary["tower_notes"])
    wording = rng.integers(telling.shape[1], size=len(wear))
    state = telling[_grade(rng, wear, noise=0.3), wording]
    neutral = rng.choice(vocabulary["neutral_tower_notes"], len(wear))
    form = rng.choice(4, len(wear), p=[0.2, 0.15, 0.25, 0.4])
    notes = np.choose(form, [state, state + ". " + neutral, neutral, neutral])
    return np.ma.array(notes, mask=form == 3)


def _inspections(rng: Generator, towers: Columns, wear: np.ndarray) -> Columns:
    tower = np.repeat(np.arange(len(wear)), rng.choice(4, len(wear), p=[0.08, 0.3, 0.37, 0.25]))
    tower, days_ago = _in_date_order(rng, towers, tower, longest_ago=8 * 365)
    wear_then = wear[tower] * (1 - days_ago / _days_standing(towers)[tower])
    score = (92 - 25 * wear_then + rng.normal(0, 4, len(tower))).clip(0, 100).round().astype(int)
    return {
        "id": _numbered("INS", len(tower), digits=5),
        "tower": towers["id"][tower],
        "inspected_on": TODAY - days_ago,
        "score": score,
        "result": np.array(["fail", "advisory", "pass"])[np.digitize(score, [50, 70])],
    }


def _work_orders(
    rng: Generator, vocabulary: Vocabulary, towers: Columns, wear: np.ndarray
) -> Columns:
    tower = np.repeat(np.arange(len(wear)), rng.poisson(0.3 + 0.5 * wear.clip(0, 3)))
    tower, days_ago = _in_date_order(rng, towers, tower, longest_ago=3 * 365)
    count = len(tower)
    trades = vocabulary["trades"]
    trade = rng.choice(list(trades), count, p=[0.3, 0.25, 0.15, 0.18, 0.12])
    severity = _grade(rng, wear[tower] - 0.1, noise=0.3)
    urgency = (severity + rng.normal(0.2, 0.45, count)).round().clip(0, 3).astype(int)
    days_taken = 1 + rng.exponential(np.array([200, 110, 50, 10])[urgency]).astype(int)
    is_open = days_taken > days_ago
    usual_cost = _look_up({name: trades[name]["cost"] for name in trades}, trade) * 2.5**severity
    return {
        "id": _numbered("WO", count, digits=5),
        "tower": towers["id"][tower],
        "note": np.array(
            [_order_note(rng, vocabulary, *job) for job in zip(trade, severity, strict=True)], str
        ),
        "crew": trade,
        "priority": np.array(["low", "medium", "high", "urgent"])[urgency],
        "status": np.where(is_open, "open", "closed"),
        "opened_on": TODAY - days_ago,
        "closed_on": np.ma.array(TODAY - days_ago + days_taken, mask=is_open),
        "cost": (usual_cost * rng.lognormal(0, 0.25, count)).round(2),
    }


def _order_note(rng: Generator, vocabulary: Vocabulary, trade: str, severity: int) -> str:
    def pick(options: list[str]) -> str:
        return options[int(rng.random() * len(options))]

    finding = pick(vocabulary["trades"][trade]["findings"][severity])
    note = pick(vocabulary["openings"]) + finding.format(side=pick(vocabulary["sides"]))
    return f"{note[0].upper()}{note[1:]}.{pick(vocabulary['closings'][severity])}"


def _add_outcomes(vocabulary: Vocabulary, orders: Columns, towers: Columns, sites: Columns) -> None:
    """Ends the notes of the first closed orders that fit with what the work did."""
    terrains = dict(zip(sites["code"], sites["terrain"], strict=True))
    site_of = dict(zip(towers["id"], towers["site"], strict=True))
    terrain = _look_up(terrains, _look_up(site_of, orders["tower"]))
    notes = orders["note"].astype(object)
    for crew, outcomes in vocabulary["outcomes"].items():
        for place, sentences in outcomes.items():
            fits = (orders["crew"] == crew) & (terrain == place) & (orders["status"] == "closed")
            for order, sentence in zip(np.flatnonzero(fits), sentences, strict=False):
                notes[order] += f" {sentence}"
    orders["note"] = notes.astype(str)


def _hide(rng: Generator, towers: Columns, orders: Columns) -> None:
    count = len(towers["id"])
    for column, share in GAPS.items():
        empty = np.r_[column == "condition", rng.permutation(count - 1) < share * count - 1]
        towers[column] = np.ma.array(towers[column], mask=empty)
    orders["closed_on"][rng.random(len(orders["id"])) < 0.02] = np.ma.masked


def _in_date_order(
    rng: Generator, towers: Columns, tower: np.ndarray, longest_ago: int
) -> tuple[np.ndarray, np.ndarray]:
    """Dates one event at each given tower, after its installation: the towers and the days ago."""
    days_ago = rng.integers(np.minimum(_days_standing(towers)[tower], longest_ago))
    order = np.argsort(-days_ago, kind="stable")
    return tower[order], days_ago[order]


def _days_standing(towers: Columns) -> np.ndarray:
    return (TODAY - towers["installed_on"]).astype(int)


def _grade(rng: Generator, wear: np.ndarray, noise: float) -> np.ndarray:
    """How someone judges each wear: 0 for good, 1 for fair, 2 for poor."""
    return np.digitize(wear + rng.normal(0, noise, len(wear)), WEAR_LIMITS)


def _mostly(rng: Generator, share: float, usual: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.where(rng.random(len(usual)) < share, usual, other)


def _look_up(table: dict[Any, Any], keys: np.ndarray) -> np.ndarray:
    return np.array([table[key] for key in keys.tolist()])


def _numbered(prefix: str, count: int, digits: int) -> np.ndarray:
    return np.array([f"{prefix}-{number:0{digits}}" for number in range(1, count + 1)], str)


def _read(name: str) -> str:
    return files("semdb.demo").joinpath(name).read_text(encoding="utf-8")
