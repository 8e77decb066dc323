"""What a sentence says of a pair: by which word, which acts on which, and whether it is denied.

The patterns match the kinds of the words, a letter each, as english.toml explains them.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from semdb.extraction.words import Word, is_unknown_deed, is_valuing, kinds_of, words_of

Stance = Literal["asserted", "denied", "hedged"]

# The first that fits decides. Its group is the word that links the two, and beside it is the
# one that acts.
PATTERNS = [
    (re.compile(pattern), agent)
    for pattern, agent in [
        ("A[wE]?(r)(?![op])[^vuhcbak]{0,4}B", "B"),  # the A inhibitor B
        ("aw{0,2}Aw?h?(?:iv|v(?=,)),?w?Bw?[ihxq]*([vj])(?!b?E)", "A"),  # after A was cut, B fell
        ("A[^B]*(v)(?:bg|[bap])[^vgihc]*B", "B"),  # A was cut by B; A fell after B
        ("A[^B]*([vg])(?:(?!ku)[^vgihc]|cx)*B", "A"),  # A cut B
        ("A[^B]*?(n)[^vgihcnr]{0,4}[ba][^vgihc]{0,5}B", "B"),  # A inhibition by B
        ("A[^B]*i[xh]*(j)[^vgihc]*B", "B"),  # A was lower with B
        ("A[^B]*([nrj])[^vguihcb]{0,6}B", "A"),  # A gave less B
        ("([njv])[^vcihba]{0,5}A[^vgcih]{0,6}[ba][^vgihc]{0,5}B", "B"),  # a cut in A after B
        ("A[^B]*B[wE]{0,2}([nr])(?![op]E)", "A"),  # A is a B inhibitor
        ("a[^,c]{0,4}A[^vgc]*B[wp]{0,3}[ihxq]*([vj])(?!b?E)", "A"),  # after A, B fell
        ("(r)o[^vuc]{0,3}A[^vuck]{0,4}B", "B"),  # an inhibitor of A such as B
        ("A[^B]*(u)[wp]{0,3}b[^uiB]*B|A[^B]*i[x]*(u)a[^uiB]*B", "B"),  # A was fed by B
        ("A[^B]*(u)[^B]*B|A[^wB]*(w)[^B]*B|(A)", "A"),  # A fed B
    ]
]


@dataclass(frozen=True)
class Reading:
    wording: str
    verb: Word
    """The word that links the two."""
    sign: int
    head_acts: bool
    stance: Stance
    doubts: tuple[float, ...]
    """Signs that the word links other things, as in `DOUBTS`. A plain wording has none."""
    words: list[Word]


# What each usually takes from the log odds of a fact.
DOUBTS = {
    "far from the agent": 0.4,
    "far from what is acted on": 0.4,
    "other entities": 0.4,
    "other verbs": 0.3,
    "another clause": 2.0,
    "another subject": 3.0,
    "agent is an object": 3.5,
    "only a circumstance": 2.0,
    "only a modifier": 2.0,
    "beyond an and": 3.5,
    "one within the other": 4.0,
    "linked by no verb": 0.5,
    "a word of value": 1.0,
    "something done to the agent": 1.0,
}


@lru_cache(maxsize=1_024)
def read(masked: str) -> Reading:
    words = words_of(masked)
    kinds = kinds_of(words)
    found, agent = next((m, agent) for pattern, agent in PATTERNS if (m := pattern.search(kinds)))
    link = found.start(found.lastindex or 0)
    clause = _Clause(words, kinds, link, kinds.index(agent), kinds.index("AB"[agent == "A"]))
    stance, markers = clause.stance()
    modifiers = clause.modifiers()
    places = [link, clause.agent, clause.patient, *markers, *modifiers, *clause.deeds()]
    places += [at for at in clause.claimants() if at is not None]
    return Reading(
        wording=" ".join(w.text for w in words[min(places) : max(places) + 1]).replace(" ,", ","),
        verb=words[link],
        sign=math.prod(words[place].sign for place in [link, *modifiers]),
        head_acts=words[clause.agent].text == "HEAD",
        stance=stance,
        doubts=clause.doubts(),
        words=words,
    )


@dataclass
class _Clause:
    words: list[Word]
    kinds: str
    link: int
    agent: int
    patient: int

    def modifiers(self) -> list[int]:
        """The other words whose signs count: to prevent a rise in B is to lower B."""
        found = [
            self._before(self.patient, "([nj])[op]?w{0,2}"),
            self._after(self.patient, "w?(n)(?![op]E|o)"),
            self._before(self.agent, "(?:^|[,catb])([njg])[op]?w?"),
            self._after(self.agent, "(n)[vg]"),
        ]
        if self._before(self.agent, "(a)w{0,2}") is not None:  # "after A was removed"
            found.append(self._after(self.agent, "w?h?i(v)|w?(v)(?=$|[,c])"))
        if self.words[self.link].stem == "caus":
            found.append(self._after(self.patient, "w?[pq]?([vjn])(?![ABEb])"))
        is_signed = self.words[self.link].sign
        return list({at for at in found if is_signed and at is not None and at != self.link})

    def stance(self) -> tuple[Stance, list[int]]:
        """And the place of the word that tells it."""
        first, last = sorted([self.agent, self.patient])
        denials = [
            self._before(self.link, "(x)[^,kca]*"),
            self._before(first, "(x)[^,kcav]{0,4}"),
            self._before(last, "(x)[^,kc]*"),
            self._after(last, "[^Ev]*(z)"),
        ]
        hedges = [
            self._before(max(self.link, last), "(q)[^c]*"),
            self._before(first, "(l)w{0,2}"),
            self._before(last, "(l)w{0,2}"),
            self._after(last, "[^c]*([?])"),
        ]
        if found := [at for at in denials if at is not None]:
            return "denied", found
        found = [at for at in hedges if at is not None]
        return "hedged" if found else "asserted", found

    def claimants(self) -> tuple[int | None, int | None, int | None]:
        """Words outside that take the first as object, or the patient as modifier or subject."""
        is_joined = re.search("[wE][k,]w?$", self.kinds[: self.patient])
        return (
            self._before(min(self.agent, self.patient), "(v)[^tck,ihua]{0,3}|(E)w?pw?"),
            self._after(self.patient, "([mr])"),
            self._after(self.patient, "w?[xh]*([vu](?!b)|i)") if is_joined else None,
        )

    def deeds(self) -> list[int]:
        """Unknown words that may take the agent away, as in "banning A cut B"."""
        found = [self._before(self.agent, "([uw])"), self._after(self.agent, "h?i?(u)(?=$|,)")]
        return [at for at in found if at is not None and is_unknown_deed(self.words[at])]

    def doubts(self) -> tuple[float, ...]:
        """In the order of `DOUBTS`."""
        first, kind = min(self.agent, self.patient), self.kinds[self.link]
        is_active = self.agent < self.link < self.patient
        to_agent, to_patient = self._between(self.agent), self._between(self.patient)
        # In "A cut C and raised B", A is as good as next to the second verb.
        if first < self.link and re.search("[vu].*[kc]s?[xhi]*$", self._between(first)):
            to_agent, to_patient = ("w", to_patient) if first == self.agent else (to_agent, "w")
        if is_active:  # "a marked drop in B" is as near as B
            to_patient = re.sub("^w{0,2}n[op](?=w*$)", "", to_patient)
        both, subject = to_agent + to_patient, to_agent if first == self.agent else to_patient
        is_verb = kind in "vguw" and first < self.link
        as_object, as_modifier, as_subject = self.claimants()
        circumstance = (r"[wE][^kc]*[pa]w*$", to_patient) if is_active else ("^pw*$", to_agent)
        signs = (
            "c" in both,
            is_verb and re.search("[kct,]w*E[wihxt]*$|E,?t[ihx]*$", subject),
            is_verb and as_object is not None and not re.match(",?t", subject),
            re.search(*circumstance),
            as_modifier not in (None, self.link),
            is_active and (as_subject or "k" in (to_agent, to_patient[:1])),
            "A=B" in self.kinds,
            kind in "nj" and len(both) > 2,
            is_valuing(self.words[self.link]),
            self.deeds(),
        )
        return (
            math.log1p(len(re.sub("[ihxbaAB]", "", to_agent))),
            math.log1p(len(re.sub("[ihxoAB]", "", to_patient))),
            min(both.count("E"), 3),
            min(len(re.findall("[vu]|i[^v]", both)), 3),
            *map(bool, signs),
        )

    def _between(self, place: int) -> str:
        return self.kinds[min(place, self.link) + 1 : max(place, self.link)]

    def _before(self, place: int, pattern: str) -> int | None:
        found = re.search(f"(?:{pattern})$", self.kinds[:place])
        return found.start(found.lastindex or 0) if found else None

    def _after(self, place: int, pattern: str) -> int | None:
        found = re.compile(pattern).match(self.kinds, place + 1)
        return found.start(found.lastindex or 0) if found else None
