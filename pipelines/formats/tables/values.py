"""Values as spreadsheets leave them."""

import calendar
import datetime
import re
import unicodedata

from fonds.errors import BadInputError

_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/ ]([a-z]{3})|([a-z]{3})[-/ ](\d\d?)", re.IGNORECASE)
_WHOLE_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)|(\d\d?)/(\d\d?)/(20[0-3]\d)")


def count_in(text: str) -> int | None:
    count = re.fullmatch(r"(\d{1,3}(?:[,.\s]\d{3}){1,4}|\d{1,15})(?:[.,]0{1,2})?\s*(?:pp?\.?|pages?)?", text.lower())
    return int(re.sub(r"\D", "", count[1])) if count else None


def number_in(column: str, text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    if found := re.fullmatch(r"(\d)(?:[.,](\d+))?E\+(\d\d?)", text, re.IGNORECASE):
        digits, length = found[1] + (found[2] or ""), int(found[3]) + 1
        if len(digits) < length or digits[length:].strip("0"):
            raise BadInputError(f"a spreadsheet has rounded the {column} to {text}; save that column as text")
        return digits[:length]
    return text.removesuffix(".0") if re.fullmatch(r"\d+\.0", text) else text


def range_in(date: str) -> str | None:
    """What a spreadsheet has turned into this date. A range runs upwards, whichever number became the month."""
    if (found := _DAY_AND_MONTH.fullmatch(date)) and (month := _MONTHS.get((found[2] or found[3]).lower())):
        numbers = month, int(found[1] or found[4])
    elif found := _WHOLE_DATE.fullmatch(date):
        year, month, day = map(int, found.groups()[:3] if found[1] else (found[6], found[4], found[5]))
        if year < 2000 and (day > 1 or year % 100 < 32):  # a real date: a spreadsheet would have put this year
            return None
        numbers = month, year % 100 if day == 1 and not 2000 <= year < 2032 else day
    else:
        return None
    return f"{min(numbers)}-{max(numbers)}"


def day_in(serial: str) -> str | None:
    """The date that a spreadsheet shows as a number of five digits: one from 1927 to 2063."""
    found = re.fullmatch(r"([1-5]\d{4})(\.0)?", serial)
    return str(datetime.date(1899, 12, 30) + datetime.timedelta(int(found[1]))) if found else None
