"""Cut folded text into tokens: measures, words, runs of unspaced script, and the punctuation between phrases."""

import re

# A unit is recognised only after a number, so "foot cream" and "log in" keep their words.
_UNIT_SPELLINGS = {
    "inch": ["inches", "in", '"', "''"],
    "ft": ["feet", "foot", "'"],
    "yard": ["yards", "yd", "yds"],
    "mm": ["millimeter", "millimeters", "millimetre", "millimetres"],
    "cm": ["centimeter", "centimeters", "centimetre", "centimetres"],
    "m": ["meter", "meters", "metre", "metres"],
    "ounce": ["ounces", "oz"],
    "pound": ["pounds", "lb", "lbs"],
    "g": ["gram", "grams", "gr"],
    "kg": ["kilo", "kilos", "kilogram", "kilograms"],
    "ml": ["milliliter", "milliliters", "millilitre", "millilitres"],
    "l": ["liter", "liters", "litre", "litres", "ltr"],
    "gallon": ["gallons", "gal"],
    "quart": ["quarts", "qt"],
    "volt": ["volts", "v"],
    "watt": ["watts", "w"],
    "amp": ["amps", "ampere"],
    "hp": ["horsepower"],
    "gb": ["gigabyte", "gigabytes", "gig"],
    "tb": ["terabyte", "terabytes"],
    "pack": ["packs", "pk"],
    "piece": ["pieces", "pc", "pcs"],
    "count": ["ct"],
    "gauge": ["ga"],
}
UNITS = {spelling: unit for unit, spellings in _UNIT_SPELLINGS.items() for spelling in [unit, *spellings]}

# Chinese, Japanese, Korean and Thai, which are matched by pairs of characters.
UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_LETTERS = rf"(?:[a-z]+|[^\W\d_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0dff])+"
_FRACTION = r"(?:(?:(?<![#\w./])\d{1,2} |\d{1,3}-)?\d{1,2}/(?:16|32|64|[2348])(?![\d/]))"
_NUMBER = rf"{_FRACTION}|[1-9]\d{{0,2}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+|,\d\d?(?![\d,]))?|(?<![\w.])\.\d+"
_NAMED_UNIT = "|".join(sorted((unit for unit in UNITS if unit.isalpha()), key=len, reverse=True))
_QUALIFIER = "cubic|cu|square|sq|fluid|fl"
_UNIT = rf"""[ -]?(?:(?:{_QUALIFIER})\.? ?)?(?:{_NAMED_UNIT})(?![^\W\dx{UNSPACED}])\.?|''|"|'(?!s)"""

# A word keeps the hyphen before it, which tells "built-in" from "built in".
TOKEN = re.compile(rf"-?{_LETTERS}(?:'{_LETTERS})*|(?:{_NUMBER})(?:{_UNIT})?|[{UNSPACED}]+|[,;:()|\x1f]| - ")
# Text between the spaces that no token can span. It has the same tokens alone, and Polars can find it.
STRETCH = rf" - |(?:(?:\d|(?:{_QUALIFIER})\.?) (?:- )?|[^ ])+"
MEASURE = re.compile(rf"([\d.,/ -]*\d)[ -]?(?:({_QUALIFIER})\.? ?)?(.*?)\.?")
_SEPARATORS = re.compile(r"[\W_]+")
_PARTS_OF_FRACTION = re.compile(r"(?:(\d+)[ -])?(\d+)/(\d+)")


def read_number(token: str) -> list[str]:
    """One spelling for each quantity: `1-1/2`, `1,5` and `1.50` are all `1.5`. But `14/2` is two numbers."""
    if token.isdecimal():
        return [token]
    if fraction := _PARTS_OF_FRACTION.fullmatch(token):
        whole, above, below = (int(part or 0) for part in fraction.groups())
        return [f"{whole + above / below:.9g}"] if above < below else re.findall(r"\d+", token)
    token = re.sub(r",(?=\d{3})", "", token).replace(",", ".")
    if "." not in token:
        return [token]
    units, decimals = token.split(".")
    return [f"{units or 0}.{decimals}".rstrip("0").rstrip(".")]


def squash(code: str) -> str:
    """A folded code without its separators: `val.0310-25` is `val031025`."""
    return _SEPARATORS.sub("", code)
