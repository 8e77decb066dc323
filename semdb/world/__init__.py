"""Facts about the places that a column names, from reference tables that ship with semdb."""

from semdb.world.atlas import Atlas
from semdb.world.climate import climates_meant
from semdb.world.facts import FACTS, Fact, fact_called, possible_values, spellings
from semdb.world.hints import telling
from semdb.world.linking import link
from semdb.world.locating import LOCATED, locate, places_in
from semdb.world.places import Places
from semdb.world.words import fold

__all__ = [
    "FACTS",
    "LOCATED",
    "Atlas",
    "Fact",
    "Places",
    "climates_meant",
    "fact_called",
    "fold",
    "link",
    "locate",
    "places_in",
    "possible_values",
    "spellings",
    "telling",
]
