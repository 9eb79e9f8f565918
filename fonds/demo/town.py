"""The invented people of Demo Falls."""

import random
from collections.abc import Iterator

Person = dict[str, str]

_SURNAMES = """Abernathy Blackwood Calloway Dunmore Ellery Fairbanks Garrity Hartwell Ingram Jessup Kimball Lathrop
Merriweather Northcutt Oakley Pemberton Quimby Radcliffe Sutherland Thackeray Underhill Vance Whitlock Yardley
Ashby Brandt Crenshaw Delaney Eastman Fenwick Goodwin Haskell Iverson Kendrick Lindqvist Mercer Novak Osgood"""
_MEN = "Albert Calvin Edgar Floyd George Harvey Irving Leonard Milton Oscar Russell Walter Wm Chester Homer"
_WOMEN = "Alma Beatrice Clara Edith Florence Hazel Irene Lucille Mabel Nora Pearl Ruby Thelma Viola Wilma"
_PLACES = ["Ohio"] * 5 + ["Indiana", "Kentucky", "Michigan", "Virginia", "Germany", "Sweden", "Ireland"]
_WORK = [
    ("Farmer", "Farm"),
    ("Weaver", "Woolen Mill"),
    ("Clerk", "Grocery Store"),
    ("Teacher", "Public School"),
    ("Carpenter", "Building"),
    ("Brakeman", "Railroad"),
]
SOUGHT = {"surname": "Marlowe", "given": "Cordelia", "age": "31", "birthplace": "Vermont"}


def _family(number: int, surname: str, rng: random.Random) -> Iterator[Person]:
    sought, age = surname == SOUGHT["surname"], rng.randint(26, 58)
    occupation, industry = rng.choice(_WORK)
    adult = {"race": "W", "marital_status": "M", "city_1935": "Same House"}
    head = {
        "name": f"{surname}, {rng.choice(_MEN.split())}",
        "relation": "Head",
        "sex": "M",
        "age": str(35 if sought else age),
    }
    work = {
        "at_work": "Yes",
        "occupation": occupation,
        "industry": industry,
        "hours_worked": str(rng.randrange(36, 61, 4)),
    }
    yield adult | head | work | {"household_number": str(number), "birthplace": rng.choice(_PLACES)}
    wife = {
        "name": f"— {rng.choice(_WOMEN.split())}",
        "age": str(age - rng.randint(0, 5)),
        "birthplace": rng.choice(_PLACES),
    }
    if sought:
        wife = {"name": f"— {SOUGHT['given']}", "age": SOUGHT["age"], "birthplace": SOUGHT["birthplace"]}
    yield adult | wife | {"relation": "Wife", "sex": "F", "at_work": "No"}
    for years in sorted(rng.sample(range(12 if sought else min(18, age - 20)), rng.randint(1, 3)), reverse=True):
        relation, sex, names = rng.choice([("Son", "M", _MEN), ("Daughter", "F", _WOMEN)])
        child = {
            "name": f"— {rng.choice(names.split())}",
            "relation": relation,
            "sex": sex,
            "age": str(years or "7/12"),
        }
        yield child | {"race": "W", "marital_status": "S", "birthplace": "Ohio"}


def townspeople() -> list[Person]:
    rng = random.Random(1940)
    surnames = _SURNAMES.split()
    surnames.insert(3, SOUGHT["surname"])
    return [person for number, surname in enumerate(surnames, 1) for person in _family(number, surname, rng)]
