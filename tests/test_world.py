"""Linking columns to places, and the facts that follow."""

import subprocess
import sys

import pyarrow as pa
import pytest

from semdb import world
from semdb.demo import utility
from semdb.errors import Error

CAPITALS = ["Madrid", "Tokyo", "Nairobi", "Lima", "Oslo"]


def rows(names, fact="country", hints=None, title=""):
    places = world.link(pa.array(names), hints and pa.table(hints), title=title)
    return places.fact(fact).to_pylist()


def values(*arguments, **options):
    return [row["value"] for row in rows(*arguments, **options)]


def test_importing_loads_no_data():
    check = "import semdb.world.gazetteer as g; assert not g.table.cache_info().currsize"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_every_fact_of_a_city():
    places = world.link(pa.array(["London"]))
    assert places.kind == "city"
    assert {name: places.fact(name)["value"][0].as_py() for name in world.FACTS} == {
        "country": "United Kingdom",
        "country_code": "GB",
        "region": "England",
        "continent": "Europe",
        "capital": None,
        "currency": "British Pound",
        "latitude": 51.51,
        "longitude": -0.13,
        "population": pytest.approx(9e6, rel=0.05),
        "time_zone": "Europe/London",
        "distance_to_sea": pytest.approx(40, abs=10),
        "coastal_or_inland": "inland",
        "climate": "oceanic",
        "climate_group": "temperate",
        "koppen": "Cfb",
        "weather": "rainy",
    }
    assert rows(["London"])[0]["evidence"] == "London, England, United Kingdom (GeoNames)"


def test_countries_and_regions():
    countries = ["Deutschland", "USA", "UK", "Côte d'Ivoire", "日本"]
    assert values(countries, "country_code") == ["DE", "US", "GB", "CI", "JP"]
    assert values(countries, "capital")[0] == "Berlin"
    assert values(countries, "region") == [None] * 5
    assert values(countries, "time_zone")[:2] == ["Europe/Berlin", None]
    assert values(["Bayern", "Ontario", "Texas"], "region") == ["Bavaria", "Ontario", "Texas"]
    assert values(["Georgia", "Armenia", "Turkey", "Iran"])[0] == "Georgia"
    assert values(["Georgia", "Alabama", "Florida", "Ohio"])[0] == "United States"


def test_countries_as_statistical_offices_write_them():
    names = ["Korea, Dem. Rep.", "Korea, Rep.", "Central African Rep", "Iran, Islamic Rep."]
    assert values(names, "country_code") == ["KP", "KR", "CF", "IR"]


def test_a_column_of_capitals_holds_capitals():
    names = ["Kingston", "San José", "Santiago", "Tripoli", "Ottawa", "Washington"]
    assert values(names, "country_code", title="capital") == ["JM", "CR", "CL", "LY", "CA", "US"]


def test_only_towns_lie_by_the_sea():
    found = values(["Brighton", "Leeds", "Chicago", "Lisbon", "France"], "coastal_or_inland")
    assert found == ["coastal", "inland", "inland", "coastal", None]


def test_a_few_cities_of_one_country_do_not_draw_in_the_famous_of_others():
    american = ["Chicago", "Seattle", "Boston", "Houston", "Miami", "New York", "Los Angeles"]
    others = ["Hamburg", "Stockholm", "Istanbul", "Mumbai", "Rome", "Sydney", "Lyon", *CAPITALS]
    shared = ["Athens", "Geneva", "Dublin", "St Petersburg"]
    assert values([*shared, *american, *others], "country_code")[:4] == ["GR", "CH", "IE", "RU"]
    towns = ["Macon", "Savannah", "Valdosta", "Marietta", "Alpharetta", "Tampa", "Ocala", "Akron"]
    assert values([*shared, *towns], "country_code")[:4] == ["US"] * 4


@pytest.mark.parametrize("title", ["county", "location"])
def test_counties_are_not_their_namesakes_abroad(title):
    counties = ["Kent", "Devon", "Essex", "Surrey", "Norfolk", "Cornwall", "Dorset", "Cumbria"]
    assert set(values(counties, "region", title=title)) == {"England"}
    assert set(values(counties, "latitude", title=title)) == {None}
    assert values(["Richmond, Surrey", "Richmond, VA"], title="city")[0] == "United Kingdom"


def test_a_namesake_of_what_is_not_listed_is_doubtful_or_nothing():
    counties = rows(["Orange", "Riverside", "Fresno", "Alameda", "Ventura"], title="county")
    assert max(row["confidence"] or 0 for row in counties) < 0.45
    assert values(["Asia", "Africa", "Japan", "Peru"], title="region")[:2] == [None, None]
    assert rows(["Congo", *["Mali", "Chad", "Peru"]], title="country")[0]["confidence"] < 0.8


def test_codes_are_read_in_the_system_of_their_column():
    states = values(["CA", "DE", "TX", "NY", "OH", "FL", "NA"], "region")
    assert states == ["California", "Delaware", "Texas", "New York", "Ohio", "Florida", None]
    assert values(["CA", "DE", "NA"], title="country") == ["Canada", "Germany", "Namibia"]
    assert values(["FRA", "BRA", "JPN"]) == ["France", "Brazil", "Japan"]
    assert values(["Texas", "Ohio", "Utah", "NV"], "region")[-1] == "Nevada"


@pytest.mark.parametrize(
    ("name", "region"),
    [
        ("  MÜNCHEN ", "Bavaria"),
        ("sao paulo", "São Paulo"),
        ("Saint Louis", "Missouri"),
        ("Bombay", "Maharashtra"),
        ("Москва", "Moscow"),
        ("Lodnon", "England"),
        ("Filadelphia", "Pennsylvania"),
        ("London, Ontario", "Ontario"),
        ("Paris (TX)", "Texas"),
        ("Portland ME", "Maine"),
        ("Springfield, IL 62701, USA", "Illinois"),
        ("Leeds, West Yorkshire", "England"),
        ("Warehouse", None),
        ("None", None),
        ("xqzt", None),
        ("", None),
        (None, None),
    ],
)
def test_ways_of_writing_a_city(name, region):
    assert values([name, *CAPITALS], "region")[0] == region


def test_the_column_settles_which_london():
    assert values(["London", "Toronto", "Ottawa", "Hamilton", "Guelph"])[0] == "Canada"
    assert values(["London", *CAPITALS])[0] == "United Kingdom"


@pytest.mark.parametrize(
    "hints",
    [
        {"a": ["Canada", "UK", "United States"]},
        {"a": ["CA", "GB", "US"], "noise": ["red", "green", "blue"]},
        {"a": ["ON", None, "TX"]},
        {"x": [-81.2, -0.1, -95.5], "price": [9.5, 3.2, 7.0], "y": [43.0, 51.5, 33.7]},
    ],
)
def test_the_row_settles_which_london(hints):
    found = values(["London", "London", "Paris"], hints=hints)
    assert found == ["Canada", "United Kingdom", "United States"]


def test_a_column_about_other_places_is_no_hint():
    names = ["London", *CAPITALS]
    assert rows(names, hints={"made_in": ["Canada"] * 6}) == rows(names)


def test_doubt_lowers_confidence_and_agreeing_places_add_up():
    region, country = (rows(["Springfield"], fact)[0] for fact in ("region", "country"))
    assert region["confidence"] < 0.5 < 0.85 < country["confidence"]
    assert region["candidates"][0] == region["value"]
    assert region["chances"] == sorted(region["chances"], reverse=True)
    assert region["chances"][0] == region["confidence"]
    assert sum(region["chances"]) <= 1
    assert (rows(["Tokyo, Peru", *CAPITALS])[0]["confidence"] or 0) < 0.5


@pytest.mark.parametrize(
    "column",
    [
        ["Smith", "Jackson", "Lincoln", "Wilson", "Houston", "Garcia", "Müller"],
        ["Charlotte", "Victoria", "Florence", "Mary", "Austin", "David"],
        ["Lincoln, Abraham", "Washington, George", "Jackson, Andrew"],
        ["orange", "red", "green", "white", "magenta"],
        ["Chai", "Tofu", "Aniseed Syrup", "Boston Crab Meat"],
        ["good", "fair", "poor", "nice"],
        ["QX", "DE", "ZP", "CA", "JJ", "FR", "WB", "KK"],
        [None, ""],
        [1, 2],
        [],
    ],
)
def test_other_columns_are_not_places(column):
    assert world.link(pa.array(column)) is None
    assert world.places_in(pa.array(column)) != "whole"


def test_the_title_tips_a_doubtful_column():
    names = pa.array(["Jackson", "Lincoln", "Madison", "Austin"])
    assert world.link(names, title="HomeTown").kind == "city"
    assert world.link(names, title="last_name") is None
    assert world.link(pa.array(["ON", "OFF"]), title="state") is None


def test_order_repeats_and_encoding_change_nothing():
    names = ["London", "Kingston", "Perth", "Lodnon", None, "Halifax"]
    assert rows(names[::-1])[::-1] == rows(names) == rows(names + ["Perth"] * 50)[:6]
    encoded = pa.chunked_array([pa.array(names).dictionary_encode()])
    assert world.link(encoded).fact("country").to_pylist() == rows(names)


def test_every_city_of_the_demo():
    names = sorted(set(utility.make()["towers"]["location"].to_pylist()))
    expected = {
        "GB": "Aberdeen,Belfast,Birmingham,Bristol,Cardiff,Glasgow,Inverness,Leeds,Liverpool,"
        "London,Manchester,Norwich,Plymouth",
        "FR": "Ajaccio,Bordeaux,Grenoble,Le Havre,Lille,Lyon,Marseille,Nantes,Paris,Strasbourg,"
        "Toulouse",
        "ES": "Bilbao,Madrid,Murcia,Seville,Zaragoza",
        "US": "Chicago,Las Vegas,Miami,Phoenix,Seattle",
        "NO": "Bergen,Oslo,Trondheim",
        "IT": "Milan",
        "PT": "Lisbon,Porto",
    }
    found = dict(zip(names, rows(names, "country_code", title="location"), strict=True))
    for code, cities in expected.items():
        assert {found[city]["value"] for city in cities.split(",")} == {code}
    assert min(row["confidence"] for row in rows(names, "weather", title="location")) > 0.8


def test_names_of_facts():
    called = [world.fact_called(name).name for name in ("State", "timezone", "lat", "Köppen")]
    assert called == ["region", "time_zone", "latitude", "koppen"]
    assert world.fact_called("height") is None
    with pytest.raises(Error, match="Did you mean 'climate'"):
        rows(["London"], "climat")
    with pytest.raises(Error, match="rows of hints"):
        rows(["London"], hints={"a": ["GB", "CA"]})


def test_spellings():
    assert {"DE", "DEU", "Deutschland"} <= set(world.spellings("country", "Germany"))
    assert {"USD", "Dollar"} <= set(world.spellings("currency", "US Dollar"))
    assert "TX" in world.spellings("region", "Texas")
    assert {"Cfb", "rainy", "temperate"} <= set(world.spellings("climate", "oceanic"))
    assert "dry" in world.spellings("climate_group", "arid")
    assert world.spellings("country", "Narnia") == ["Narnia"]


def test_words_for_climates():
    assert "Cfb" in world.climates_meant("Rainy") == world.climates_meant("damp")
    assert world.climates_meant("dry") == {"BSh", "BSk", "BWh", "BWk"}
    assert world.climates_meant("hot desert") == {"BWh"}
    assert world.climates_meant("purple") == set()
    for code, weather in world.climate.described("weather").items():
        assert code in world.climates_meant(weather)


def test_locating_depends_on_each_string_alone():
    regions = {
        "Denver Intl Airport": "Colorado",
        "St Mary's Hospital, Leeds": "England",
        "Chicago Road, Leeds": "England",
        "Paris Texas Airport": "Texas",
        "Portland Jetport, ME": "Maine",
        "New York Presbyterian": "New York",
        "blue widget": None,
        None: None,
    }
    together = world.locate(pa.array(list(regions)), within_text=True)
    assert together["region"].to_pylist() == list(regions.values())
    alone = [world.locate(pa.array([name], pa.string()), within_text=True) for name in regions]
    assert pa.concat_tables(alone) == together
    whole = world.locate(pa.array(["Denver", "Denver Intl Airport"]), within_text=False)
    assert whole["latitude"].to_pylist() == [39.74, None]
    assert len(world.locate(pa.array([], pa.string()), within_text=True)) == 0


def test_the_quick_verdict():
    assert world.places_in(pa.array(CAPITALS)) == "whole"
    assert world.places_in(pa.array([f"{city} General Hospital" for city in CAPITALS])) == "within"
    assert world.places_in(pa.array(["rust on the north leg", "bolt is loose"])) is None


def test_an_atlas_reads_each_string_as_its_examples_and_hints_suggest():
    def countries(examples, strings, hints=None):
        places = world.Atlas.learn(examples).link(strings, hints and world.telling(pa.table(hints)))
        return places.fact("country")["value"].to_pylist()

    assert countries(["Texas", "Ohio", "Utah", "Oregon"], ["Georgia"]) == ["United States"]
    assert countries(["Peru", "Kenya", "Armenia", "Norway"], ["Georgia"]) == ["Georgia"]
    for hints in ({"area": ["Ontario", "n/a"]}, {"lat": [42.98, None], "lon": [-81.25, None]}):
        assert countries(CAPITALS, ["London"] * 2, hints) == ["Canada", "United Kingdom"]
    assert world.Atlas.learn(["hammer", "spanner", "chisel"]) is None
    assert world.telling(pa.table({"tool": ["hammer"], "weight": [1.5]})) is None
