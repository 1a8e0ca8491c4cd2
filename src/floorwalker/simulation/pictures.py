"""Draw the simulated products as SVG, from the strokes in pictures.toml."""

import tomllib
from importlib.resources import files
from zlib import crc32

import polars as pl

_BOOK = tomllib.loads(files(__package__).joinpath("pictures.toml").read_text(encoding="utf-8"))
_FLOOR = '<ellipse cx="50" cy="87" rx="32" ry="2.5" opacity=".08"/>'


def _file_name(product_type: str, color: str) -> str:
    return f"{color} {product_type}.svg".lower().replace(" ", "-")


_PICTURES = {_file_name(kind, color): (kind, color) for kind in _BOOK["types"] for color in _BOOK["colors"]}


def with_pictures(catalog: pl.DataFrame, address: str) -> pl.DataFrame:
    """A simulated catalog with an `image` column: `address`, then a name that `picture` draws."""
    names = []
    for category, color, material, brand in catalog.select("category", "color", "material", "brand").iter_rows():
        kind = category.rpartition(" > ")[2]
        choices = _BOOK["ranges"].get(kind, _BOOK["ranges"]["other"])
        color = color or _BOOK["materials"].get(material) or choices[crc32(brand.encode()) % len(choices)]
        names.append(address + _file_name(kind, color))
    return catalog.with_columns(image=pl.Series(names))


def picture(name: str) -> str | None:
    """The SVG of a name such as `red-running-shoes.svg`, or None if there is no such picture."""
    if name not in _PICTURES:
        return None
    kind, color = _PICTURES[name]
    body = _BOOK["colors"][color]
    paints = _BOOK["paints"] | {"body": body, "shade": _mix(body, 0, 0.2), "light": _mix(body, 255, 0.3)}
    strokes = (stroke for entry in _BOOK["types"][kind] for stroke in _BOOK["parts"].get(entry, [entry]))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" stroke-linecap="round" stroke-linejoin="round">'
        f"{_FLOOR}{''.join(_element(stroke, paints) for stroke in strokes)}</svg>"
    )


def _element(stroke: str, paints: dict[str, str]) -> str:
    pen, _, shape = stroke.partition(" ")
    paint, _, width = pen.partition("/")
    if width:
        style = f'fill="none" stroke="{paints[paint]}" stroke-width="{width}"'
    else:  # a faint edge, so that white things show on white
        style = f'fill="{paints[paint]}" stroke="#000" stroke-opacity=".14" stroke-width=".5"'
    match shape.split():
        case ["box", x, y, wide, high, radius]:
            return f'<rect x="{x}" y="{y}" width="{wide}" height="{high}" rx="{radius}" {style}/>'
        case ["oval", x, y, *radii]:
            return f'<ellipse cx="{x}" cy="{y}" rx="{radii[0]}" ry="{radii[-1]}" {style}/>'
    return f'<path d="{shape}" {style}/>'


def _mix(color: str, towards: int, share: float) -> str:
    return "#" + bytes(round(level + (towards - level) * share) for level in bytes.fromhex(color[1:])).hex()
