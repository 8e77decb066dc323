"""Köppen classes in plain words. A class sums up the seasons; it does not measure rainfall."""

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
    for meaning in lists()["meanings"]:
        if key in map(fold, meaning["words"]):
            return {code for code in lists()["classes"] if code.startswith((*meaning["classes"],))}
    return {code for code, name in described("climate").items() if key in (fold(name), fold(code))}


def words_for(fact: str, value: str) -> list[str]:
    """The words true of every class with this value, the most specific first."""
    classes = {code for code, name in described(fact).items() if name == value}
    if not classes:
        return []
    words = [word for meaning in lists()["meanings"] for word in meaning["words"]]
    words += [*described("climate").values(), *described("koppen")]
    meant = {word: climates_meant(word) for word in words}
    return sorted((w for w in meant if classes <= meant[w]), key=lambda word: len(meant[word]))
