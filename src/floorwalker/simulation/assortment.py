"""The product types of assortment.toml, as a table with one row per type."""

import tomllib
from importlib.resources import files

import numpy as np
import polars as pl

NONE = -1  # the number of an absent type or attribute


def _read_types() -> pl.DataFrame:
    source = tomllib.loads(files(__package__).joinpath("assortment.toml").read_text(encoding="utf-8"))
    rows = []
    for path, aisle in source["aisles"].items():
        for name, entry in aisle["types"].items():
            sizes = source["sizes"].get(entry.get("sizes"), {"labels": [], "step": 1.0})
            rows.append(
                {
                    "product_type": name,
                    "department": path.split(" > ")[0],
                    "aisle": path,
                    "brands": aisle["brands"],
                    "styles": aisle["styles"],
                    "promises": aisle["promises"],
                    "lines": source["lines"][aisle["lines"]],
                    "nouns": entry["nouns"],
                    "price": float(entry["price"]),
                    "demand": float(entry["demand"]),
                    "features": entry["features"],
                    "materials": entry.get("materials", []),
                    "colors": source["palettes"].get(entry.get("palette"), []),
                    "sizes": sizes["labels"],
                    "size_step": sizes["step"],
                    "consumable": entry.get("consumable", False),
                    "goes_with": entry.get("goes_with"),
                }
            )
    return pl.DataFrame(rows, infer_schema_length=None)


TYPES = _read_types()


def _vocabulary(column: str) -> pl.Enum:
    return pl.Enum(TYPES[column].explode(empty_as_null=False).unique(maintain_order=True))


PRODUCT_TYPE = pl.Enum(TYPES["product_type"])
AISLE = pl.Enum(TYPES["aisle"].unique(maintain_order=True))
DEPARTMENT = pl.Enum(TYPES["department"].unique(maintain_order=True))
BRAND = _vocabulary("brands")
STYLE = _vocabulary("styles")
FEATURE = _vocabulary("features")
MATERIAL = _vocabulary("materials")
COLOR = _vocabulary("colors")


def numbers(names: pl.Series, vocabulary: pl.Enum) -> np.ndarray:
    """Each name's place in the vocabulary, and NONE for a null."""
    return names.cast(vocabulary).to_physical().cast(pl.Int16).fill_null(NONE).to_numpy()


def names(codes: np.ndarray, vocabulary: pl.Enum) -> pl.Series:
    """The inverse of `numbers`."""
    return vocabulary.categories.gather(pl.Series(codes).replace(NONE, None))


def draw_option(column: str, types: np.ndarray, rng: np.random.Generator, skew: float = 1.0) -> pl.Series:
    """One entry of each type's list in `column`, or null if it is empty. A skew above 1 favours the first."""
    lengths = TYPES[column].list.len().to_numpy().astype(np.int64)
    places = (np.cumsum(lengths) - lengths)[types] + (rng.random(len(types)) ** skew * lengths[types]).astype(int)
    options = TYPES[column].explode(empty_as_null=False)
    return options.gather(pl.Series(places).set(pl.Series(lengths[types] == 0), None))


AISLE_OF = numbers(TYPES["aisle"], AISLE)
DEPARTMENT_OF = numbers(TYPES["department"], DEPARTMENT)
COMPLEMENT_OF = numbers(TYPES["goes_with"], PRODUCT_TYPE)
IS_CONSUMABLE = TYPES["consumable"].to_numpy()
DEMAND = TYPES["demand"].to_numpy()
TYPICAL_PRICE = TYPES["price"].to_numpy()
