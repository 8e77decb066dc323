"""Dates and periods: 2020-03-01, March 2020, Q1 2021, the 1990s, last year, 3 weeks ago."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from semdb.english.linking.item import Item
from semdb.english.meaning import Period
from semdb.english.tokens import Question

_MONTHS = "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)?"
_MONTHS += " sep(?:t|tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)?"
_PARTS = {
    "YEAR": r"(?P<year>1[5-9]\d\d|20\d\d)",
    "MONTH": rf"(?P<month>{_MONTHS.replace(' ', '|')})\.?",
    "DAY": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "UNIT": "(?P<unit>day|week|month|quarter|year|decade)s?",
}
_FORMS = [
    r"YEAR[-/](?P<month>\d\d?)(?:[-/]DAY(?:[ t](?P<time>\d\d?:\d\d(?::\d\d)?))?)?",
    r"DAY[-/.](?P<month>\d\d?)[-/.]YEAR",
    r"(?P<month>\d\d?)/DAY/YEAR",
    r"DAY[ -](?:of )?MONTH,?[ -]YEAR",
    r"MONTH DAY,? YEAR",
    r"MONTH(?:,? (?:of )?YEAR)?",
    r"(?:q|the )?(?P<quarter>(?<=q)[1-4]|(?:first|second|third|fourth)(?= quarter))"
    r"(?: quarter)? (?:of )?YEAR",
    r"(?:h|the )?(?P<half>(?<=h)[12]|(?:first|second)(?= half))(?: half)? (?:of )?YEAR",
    r"the '?(?P<year>[3-9]0)(?P<decade>'?s)",
    r"(?:year )?YEAR(?P<decade>(?<=0)'?s)?",
]
_SHIFTS = {"this": 0, "current": 0, "last": -1, "previous": -1, "next": 1}
_DAYS = {"today": 0, "yesterday": -1, "tomorrow": 1}
_WEEK = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAYS = {"weekday": _WEEK[:5], "weekend": _WEEK[5:]} | {day.lower(): (day,) for day in _WEEK}
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
    "decade": relativedelta(years=10),
}
_PATTERNS = [re.compile(re.sub("|".join(_PARTS), lambda m: _PARTS[m[0]], f)) for f in _FORMS]
_BETWEEN = ("to", "and", "or", "through", "until", "-")
LONGEST = 12


def today() -> datetime:
    return datetime.combine(date.today(), datetime.min.time())


def periods(question: Question, numbers: list[Item]) -> Iterator[Item]:
    found = list(_relative(question, numbers))
    for start, token in enumerate(question.tokens):
        if token.kind == "mark" or question.is_glued(start):
            continue
        for end in range(start + 1, min(start + LONGEST, len(question)) + 1):
            text = question.span(start, end).lower()
            for match in filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)):
                with suppress(ValueError):  # no such day
                    found.append((start, end, _absolute(match.groupdict())))
    months = {start: period for start, _, period in found if _is_month(period)}
    for start, end, period in found:
        if period.yearless and end + 1 in months and question.tokens[end].key in _BETWEEN:
            period = _up_to(period, months[end + 1])
        # The parts of "June 2020" may be meant for a column of months and one of years.
        extra = max(e - s for s, e, _ in found if s <= start and end <= e) - (end - start)
        if extra <= 1:
            symbol = "month" if extra and period.yearless else "period"
            yield Item.of(start, end, symbol, period, *("period word",) * min(end - start, 3))


def _is_month(period: Period) -> bool:
    return not period.yearless and period.end == period.start + _UNITS["month"]


def _up_to(month: Period, last: Period) -> Period:
    """In "from November to March 2020", November is that of 2019."""
    start = month.start.replace(year=last.start.year - (month.start.month > last.start.month))
    return Period(start, start + _UNITS["month"])


def _absolute(parts: dict[str, str | None]) -> Period:
    year, month, day, time, quarter = map(parts.get, ("year", "month", "day", "time", "quarter"))
    number, length = 1, _UNITS["decade" if parts.get("decade") else "year"]
    if month:
        named = (n for n, name in enumerate(_MONTHS.split(), 1) if re.fullmatch(name, month))
        number, length = next(named, 0) or int(month), _UNITS["day" if day else "month"]
    if quarter:
        place = ("1", "2", "3", "4", "first", "second", "third", "fourth").index(quarter) % 4
        number, length = 3 * place + 1, _UNITS["quarter"]
    if half := parts.get("half"):
        number, length = 1 if half in ("1", "first") else 7, _UNITS["month"] * 6
    year = f"19{year}" if year and len(year) == 2 else year
    start = datetime(int(year or 2000), number, int(day or 1))
    if time:
        hour, minute, *second = map(int, time.split(":"))
        start = start.replace(hour=hour, minute=minute, second=sum(second))
        length = relativedelta(seconds=1 if second else 60)
    return Period(start, start + length, yearless=not year)


def _relative(question: Question, numbers: list[Item]) -> Iterator[tuple[int, int, Period]]:
    keys, now, day = [*(token.key for token in question.tokens), "", ""], today(), _UNITS["day"]
    for at, key in enumerate(keys[:-2]):
        unit = keys[at + 1]
        if days := _WEEKDAYS.get(key.removesuffix("s")):
            yield at, at + 1, Period(now, now, weekdays=days)
        elif key in _DAYS:
            yield at, at + 1, Period(now + day * _DAYS[key], now + day * (_DAYS[key] + 1))
        # "The last year" runs up to today, and "last year" is the calendar's.
        elif unit in _UNITS and (key == "past" or keys[at - 1 : at + 1] == ["the", "last"]):
            yield at, at + 2, Period(now - _UNITS[unit], now + day)
        elif unit in _UNITS and key in _SHIFTS:
            start = _start_of(now, unit) + _UNITS[unit] * _SHIFTS[key]
            yield at, at + 2, Period(start, start + _UNITS[unit])
    for number in numbers:
        unit, count = keys[number.end].removesuffix("s"), number.meaning
        if number.symbol != "number" or unit not in _UNITS or count != int(count):
            continue
        with suppress(ValueError, OverflowError):  # beyond the calendar
            length = _UNITS[unit] * int(count)
            if keys[number.start - 1] in ("last", "past", "previous"):
                yield number.start - 1, number.end + 1, Period(now - length, now + day)
            elif keys[number.start - 1] in ("next", "coming"):
                yield number.start - 1, number.end + 1, Period(now, now + length + day)
            elif keys[number.end + 1] == "ago":
                yield number.start, number.end + 2, Period(now - length, now - length + day)


def _start_of(day: datetime, unit: str) -> datetime:
    return {
        "day": day,
        "week": day - relativedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "quarter": day.replace(month=day.month - (day.month - 1) % 3, day=1),
        "year": day.replace(month=1, day=1),
        "decade": day.replace(year=day.year // 10 * 10, month=1, day=1),
    }[unit]
