"""Why a hit is where it is. Every figure comes from the code that ranked it."""

from __future__ import annotations

from typing import Any

import numpy as np

from floorwalker.search.features import FEATURES, ranker_inputs
from floorwalker.search.profile import Profile
from floorwalker.search.retrieve import Candidates, Matches

ATTENDED = 3  # past products named for each hit


def explain(matches: Matches, shown: Candidates, profile: Profile, ranker: str) -> list[dict[str, Any]]:
    inputs, model = ranker_inputs(matches, shown, profile), matches.snapshot.ranker
    explanations: list[dict[str, Any]] = [
        {"searched_for": matches.query.text, "features": dict(zip(FEATURES, _rounded(row), strict=True))}
        for row in inputs.features
    ]
    for explanation in explanations:
        explanation["text_score"] = explanation["features"]["text"]
    if ranker != "nam" or model is None:
        return explanations

    scores, ids, history = model.score(*inputs), matches.snapshot.products.ids, inputs.history
    figures: dict[str, np.ndarray | None] = {"gate": scores.gate, "p_click": scores.click, "p_buy": scores.buy}
    for place, explanation in enumerate(explanations):
        explanation |= {name: _rounded(values[place]) for name, values in figures.items() if values is not None}
        weights = scores.attention[place]
        explanation["attention"] = {ids[history[n]]: _rounded(weights[n]) for n in np.argsort(-weights)[:ATTENDED]}
    return explanations


def _rounded(values: np.ndarray) -> Any:
    return np.round(values.astype(float), 4).tolist()
