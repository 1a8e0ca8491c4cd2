"""Why a hit is where it is. Every figure comes from the code that ranked it."""

from typing import Any

import numpy as np

from floorwalker.search.features import FEATURES, ranker_inputs
from floorwalker.search.products import Products
from floorwalker.search.profile import Profile
from floorwalker.search.relevance import Candidates
from floorwalker.search.retrieve import Matches
from floorwalker.search.rulebook import Wishes
from floorwalker.search.rules import lifts

ATTENDED = 3  # past products named for each hit


def explain(
    matches: Matches, shown: Candidates, variants: np.ndarray, ranker: str, profile: Profile, wishes: Wishes
) -> list[dict[str, Any]]:
    inputs, model = ranker_inputs(matches, shown, profile), matches.snapshot.ranker
    explanations: list[dict[str, Any]] = [
        {"searched_for": matches.query.text, "features": dict(zip(FEATURES, _rounded(row), strict=True))}
        for row in inputs.features
    ]
    for explanation in explanations:
        explanation["text_score"] = explanation["features"]["text"]
    if ranker != "sort":
        _note_rules(explanations, matches.snapshot.products, variants, wishes)
    if ranker != "nam" or model is None:
        return explanations

    scores, ids, history = model.score(*inputs), matches.snapshot.products.ids, inputs.history
    figures: dict[str, np.ndarray | None] = {"gate": scores.gate, "p_click": scores.click, "p_buy": scores.buy}
    for place, explanation in enumerate(explanations):
        explanation |= {name: _rounded(values[place]) for name, values in figures.items() if values is not None}
        weights = scores.attention[place]
        explanation["attention"] = {ids[history[n]]: _rounded(weights[n]) for n in np.argsort(-weights)[:ATTENDED]}
    return explanations


def _note_rules(explanations: list[dict[str, Any]], products: Products, variants: np.ndarray, wishes: Wishes) -> None:
    if (lifted := lifts(products, variants, wishes)) is not None:
        for place in lifted.nonzero()[0]:
            explanations[place]["boost"] = _rounded(np.exp(lifted[place]))
    for place in wishes.buried.covers(products, variants).nonzero()[0] if wishes.buried else ():
        explanations[place]["buried"] = True


def _rounded(values: np.ndarray) -> Any:
    return np.round(values.astype(float), 4).tolist()
