"""Facts about the places that a column names, from reference tables that ship with semdb."""

from semdb.world.climate import climates_meant
from semdb.world.facts import FACTS, Fact, fact_called, spellings
from semdb.world.linking import link
from semdb.world.locating import LOCATED, locate, places_in
from semdb.world.places import Places

__all__ = [
    "FACTS",
    "LOCATED",
    "Fact",
    "Places",
    "climates_meant",
    "fact_called",
    "link",
    "locate",
    "places_in",
    "spellings",
]
