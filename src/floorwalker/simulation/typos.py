"""Slips of the finger on a QWERTY keyboard."""

import numpy as np

KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
ROW_OFFSETS = (0.0, 0.25, 0.75)  # in key widths
SLIP_SHARES = {"neighbour": 0.3, "drop": 0.3, "swap": 0.2, "double": 0.1, "insert": 0.1}


def _find_neighbours() -> dict[str, str]:
    places = {
        key: complex(column + ROW_OFFSETS[row], row)
        for row, keys in enumerate(KEY_ROWS)
        for column, key in enumerate(keys)
    }
    return {key: "".join(k for k in places if 0 < abs(places[k] - at) < 1.3) for key, at in places.items()}


NEIGHBOURS = _find_neighbours()


def mistype(queries: list[str], rng: np.random.Generator) -> list[str]:
    """Each lower-case query with one slip in it."""
    slips = rng.choice(list(SLIP_SHARES), len(queries), p=list(SLIP_SHARES.values())).tolist()
    draws = rng.random((len(queries), 2)).tolist()
    return [_slip(query, slip, *draw) for query, slip, draw in zip(queries, slips, draws, strict=True)]


def _slip(query: str, slip: str, where: float, which: float) -> str:
    # People rarely miss a word's first letter, and a lost plural "s" would be no typo.
    end = len(query.removesuffix("s"))
    places = [i for i in range(1, end) if query[i] in NEIGHBOURS and query[i - 1] != " "]
    at = places[int(where * len(places))]
    head, key, tail = query[:at], query[at], query[at + 1 :]
    neighbour = NEIGHBOURS[key][int(which * len(NEIGHBOURS[key]))]
    if slip == "neighbour":
        return head + neighbour + tail
    if slip == "insert":
        return head + key + neighbour + tail
    if slip == "double":
        return head + key + key + tail
    if slip == "swap" and tail[:1] not in ("", key):
        return head + tail[0] + key + tail[1:]
    return head + tail
