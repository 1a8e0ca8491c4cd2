"""Learn which word of a query names the product, from queries and their types alone.

The model: one word of each query is its head, chosen in proportion to the word's strength times a gain for
coming later, and the type depends on that word only. Expectation-maximisation fits it. Because "pods"
explains the type of "dishwasher pods", those queries do not count against "dishwasher" naming dishwashers.
"""

import numpy as np

from floorwalker.data.arrays import Sparse
from floorwalker.rose.hashing import LATER_WORD_GAIN

N_ROUNDS = 8  # strengths go on spreading apart, so stopping early is part of the smoothing
SMOOTHING = 1.0  # in queries


def learn_type_words(
    words: np.ndarray, lengths: np.ndarray, shares: Sparse
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """`words` lists the word numbers of all queries in turn, `lengths` counts them, `shares` has the types.

    Returns each word's strength (1 with no evidence), and rows of a word, a type, and how often it named it.
    """
    # One example for each type of each query, and one row for each word of each example.
    queries = np.repeat(np.arange(len(lengths)), np.diff(shares.starts))
    examples = np.repeat(np.arange(len(queries)), lengths[queries])
    positions = np.arange(len(examples)) - (np.cumsum(lengths[queries]) - lengths[queries])[examples]
    words = words[(np.cumsum(lengths) - lengths)[queries][examples] + positions]
    types, weights = shares.columns[examples], shares.weights[examples]
    pairs = np.unique(words << 32 | types, return_inverse=True)[1]
    gains = LATER_WORD_GAIN**positions
    base_rates = (np.bincount(shares.columns, shares.weights) / max(len(lengths), 1))[types]

    def within_example(values: np.ndarray) -> np.ndarray:
        return values / np.bincount(examples, values)[examples]

    strengths = np.ones(len(np.bincount(words)))
    heads = weights * within_example(gains)
    for _ in range(N_ROUNDS):
        # A row's own count is left out, or a word seen once would explain its query perfectly.
        explains = (np.bincount(pairs, heads)[pairs] - heads + SMOOTHING * base_rates) / (
            np.bincount(words, heads)[words] - heads + SMOOTHING
        )
        chances = within_example(strengths[words] * gains)
        heads = weights * within_example(chances * explains)
        expected = np.bincount(words, weights * chances / strengths[words])
        strengths = (np.bincount(words, heads) + SMOOTHING) / (expected + SMOOTHING)
    return strengths, (words, types, heads)
