"""What is known of a place, and the ways of writing it."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import unknown
from semdb.world import climate
from semdb.world.gazetteer import CITY, COUNTRY, gazetteer, table
from semdb.world.words import fold, lists

COASTAL_KM = 25


@dataclass(frozen=True)
class Fact:
    name: str
    kind: Literal["number", "category"]
    source: str

    @property
    def is_number(self) -> bool:
        return self.kind == "number"


FACTS = {
    fact.name: fact
    for fact in [
        Fact("country", "category", "GeoNames"),
        Fact("country_code", "category", "GeoNames"),
        Fact("region", "category", "GeoNames"),
        Fact("continent", "category", "GeoNames"),
        Fact("capital", "category", "GeoNames"),
        Fact("currency", "category", "GeoNames"),
        Fact("latitude", "number", "GeoNames"),
        Fact("longitude", "number", "GeoNames"),
        Fact("population", "number", "GeoNames"),
        Fact("time_zone", "category", "GeoNames"),
        Fact("distance_to_sea", "number", "GeoNames, GLOBE map"),
        Fact("coastal_or_inland", "category", "GeoNames, GLOBE map"),
        *(Fact(name, "category", "GeoNames, Köppen-Geiger map") for name in climate.CLIMATE_FACTS),
    ]
}


def fact_called(name: str) -> Fact | None:
    """The fact with this name or an obvious other one, such as "state" or "lat"."""
    key = fold(name).replace(" ", "")
    for fact in FACTS.values():
        names = [fact.name, *lists()["fact_names"].get(fact.name, [])]
        if key in (fold(other).replace(" ", "") for other in names):
            return fact
    return None


def require(name: str) -> Fact:
    fact = fact_called(name)
    if fact is None:
        raise unknown("world fact", name, FACTS)
    return fact


def values(fact: str, places: np.ndarray) -> pa.Array:
    """A fact's value at each place: NULL where it does not apply, and for place -1."""
    world = gazetteer()

    def read(source: str, column: str, rows: np.ndarray) -> pa.Array:
        wanted = pa.array(rows, mask=(rows < 0) | (places < 0))
        return table(source)[column].chunk(0).take(wanted)

    match fact:
        case "name" | "time_zone":
            return read("places", fact, places).cast(pa.string())
        case "country":
            return read("places", "name", world.country[places])
        case "region":
            return read("places", "name", world.region[places])
        case "country_code" | "continent" | "currency":
            return read("areas", fact, world.country[places])
        case "capital":
            return read("areas", fact, np.where(world.kind[places] == COUNTRY, places, -1))
        case "latitude" | "longitude":
            nowhere = (world.latitude[places] == 0) & (world.longitude[places] == 0)
            return pa.array(getattr(world, fact)[places], mask=(places < 0) | nowhere)
        case "population":
            people = table("places")[fact].to_numpy()[places].astype(float)
            return pa.array(people, mask=(places < 0) | (people == 0))
        case "distance_to_sea":
            towns = np.where(world.kind[places] == CITY, places, -1)
            return read("places", fact, towns).cast(pa.float64())
        case "coastal_or_inland":
            is_near = pc.less_equal(values("distance_to_sea", places), COASTAL_KM)
            return pc.if_else(is_near, "coastal", "inland")
    classes, words = read("places", "koppen", places), climate.described(fact)
    return pa.array([words[code] for code in classes.dictionary.to_pylist()]).take(classes.indices)


def possible_values(fact_name: str) -> list[str]:
    """All the values that a fact takes anywhere."""
    everywhere = values(require(fact_name).name, np.arange(len(gazetteer().kind)))
    return everywhere.cast(pa.string()).drop_null().unique().to_pylist()


def spellings(fact_name: str, value: str) -> list[str]:
    """The ways of writing a fact's value, itself first. Several values may share one ("Dollar")."""
    fact = require(fact_name).name
    if fact in climate.CLIMATE_FACTS:
        others = climate.words_for(fact, value)
    elif fact == "coastal_or_inland":
        others = lists()["shores"].get(value, [])
    else:
        others = _spellings().get((fact, value), [])
    return list(dict.fromkeys([value, *others]))


@cache
def _spellings() -> dict[tuple[str, str], list[str]]:
    return {(row["fact"], row["value"]): row["others"] for row in table("spellings").to_pylist()}
