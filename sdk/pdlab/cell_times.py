"""Dates and times as spreadsheets spell them. The order of day and month is never guessed."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache

from pdsdk.errors import InvalidInput
from pdsdk.extras import needs

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day first", "month first", "year first")

# dateutil does not read the clock: it takes zone names from the host, and UTC+1 for UTC-1.
_CLOCK = re.compile(
    r"(?:T|,? |, ?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)? ?(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<east_hours>\d\d?)(?::?(?P<east_minutes>[0-5]\d))?)?$",
    re.IGNORECASE,
)
_THREE_NUMBERS = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_COMPACT = re.compile(r"((?:19|20)\d\d)()(\d\d)(\d\d)")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]+,? )?"
    r"(?:\d\d?(?:st|nd|rd|th|\.)?[ /-]?[a-z]{3,9}\.?|[a-z]{3,9}\.?[ /-]\d\d?(?:st|nd|rd|th)?)"
    r",?[ /-]?(?:(?<!\d)\d\d|\d{4})|\d{4}[ /-][a-z]{3,9}[ /-]\d\d?",
    re.IGNORECASE,
)
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")


@dataclass(frozen=True)
class Readings:
    """What a cell may mean: its date under each order that it allows, and its time of day."""

    dates: dict[str, date]
    clock: time

    def moment(self, orders: set[str], zone: timezone) -> datetime:
        """The one meaning under `orders`, which the whole column allows."""
        dates = {self.dates[order] for order in orders}
        if len(dates) > 1:
            raise InvalidInput(
                "ambiguous_date",
                f"the date may be {' or '.join(sorted(map(str, dates)))}, and nothing in the "
                "column settles it: write dates year first, with four digits for the year.",
            )
        return datetime.combine(dates.pop(), self.clock, self.clock.tzinfo or zone)


def read_time(cell: str) -> Readings:
    """A date, with or without a time of day and an offset."""
    clock = _CLOCK.search(cell)
    with suppress(ValueError, OverflowError):
        if dates := _dates(cell[: clock.start()] if clock else cell):
            return Readings(dates, _clock(clock) if clock else time.min)
    # Programs count such numbers from 1900, 1904, 1960 or 1970.
    if _SERIAL.fullmatch(cell):
        advice = "it looks like a spreadsheet's day number, so format the column as dates"
    else:
        advice = "write it as 2026-03-20 or 2026-03-20 09:10, with an offset such as +01:00 or none"
    raise InvalidInput("unreadable_time", f"cannot read {cell[:60]!r} as a date: {advice}.")


@lru_cache(maxsize=4096)
def _dates(text: str) -> dict[str, date]:
    if _NAMED_MONTH.fullmatch(text):
        return dict.fromkeys(ORDERS, _named_month(text))
    match = _THREE_NUMBERS.fullmatch(text) or _COMPACT.fullmatch(text)
    if not match:
        return {}
    first, _, second, third = match.groups()
    if len(first) == 4:
        return dict.fromkeys(ORDERS, date(int(first), int(second), int(third)))
    dates = {}
    for order, (year, month, day) in {
        DAY_FIRST: (third, second, first),
        MONTH_FIRST: (third, first, second),
        YEAR_FIRST: (first, second, third),
    }.items():
        with suppress(ValueError):
            spelling = "%y %m %d" if len(year) == 2 else "%Y %m %d"
            dates[order] = datetime.strptime(f"{year} {month} {day}", spelling).date()
    if dates.get(YEAR_FIRST, date.min).year > date.today().year:  # 31/01/24 is not in 2031
        del dates[YEAR_FIRST]
    return dates


def _named_month(text: str) -> date:
    with needs("tables", "Reading a date"):
        from dateutil import parser
    # dateutil fills what is missing from its default: two defaults show whether anything was.
    one, other = (
        parser.parse(text, default=datetime(2000 + n, n, n), ignoretz=True).date() for n in (1, 3)
    )
    if one != other:
        raise ValueError(text)
    return one


def _clock(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    east = timedelta(hours=int(match["east_hours"] or 0), minutes=int(match["east_minutes"] or 0))
    return time(
        hour,
        int(match["minute"]),
        int(match["second"] or 0),
        int((match["part"] or "").ljust(6, "0")[:6]),
        timezone(-east if match["sign"] == "-" else east)
        if match["utc"] or match["sign"]
        else None,
    )
