"""Köppen classes in plain words. A class sums up the seasons; it does not measure rainfall."""

from functools import cache

from semdb.world.words import fold, lists

CLIMATE_FACTS = ("climate", "climate_group", "koppen", "weather")


def described(fact: str) -> dict[str, str]:
    """The value that one of the climate facts takes in each Köppen class."""
    position = CLIMATE_FACTS.index(fact)
    return {
        code: (climate, lists()["groups"][code[0]], code, weather)[position]
        for code, (climate, weather) in lists()["classes"].items()
    }


def climates_meant(word: str) -> set[str]:
    """The Köppen classes that a word such as "rainy" stands for; empty if it names no climate."""
    key = fold(word).removesuffix(" climate").removesuffix(" weather")
    return set(_meanings().get(key, ("", ()))[1])


def words_for(fact: str, value: str) -> list[str]:
    """The words true of every class with this value, the most specific first."""
    classes = {code for code, name in described(fact).items() if name == value}
    fitting = (meaning for meaning in _meanings().values() if classes and classes <= meaning[1])
    return [word for word, _ in sorted(fitting, key=lambda meaning: len(meaning[1]))]


@cache
def _meanings() -> dict[str, tuple[str, set[str]]]:
    """Each word and its classes, by its folded form: plain words, then climates, then codes."""
    meant = [
        (word, {code for code in lists()["classes"] if code.startswith((*meaning["classes"],))})
        for meaning in lists()["meanings"]
        for word in meaning["words"]
    ]
    for names in (described("climate"), described("koppen")):
        meant += [(name, {c for c in names if names[c] == name}) for name in names.values()]
    meanings: dict[str, tuple[str, set[str]]] = {}
    for word, classes in meant:
        meanings.setdefault(fold(word), (word, classes))
    return meanings
