"""Plain versions of what the kernels compute, for lower-case letters, digits and spaces."""

from collections import Counter
from functools import cache

from rose.planted import codes

from floorwalker.rose import edits


def tokens(text):
    """The words, and the 1-, 2- and 3-grams of the text without spaces. A mark stands at each end."""
    letters = text.replace(" ", "")
    marked = f"|{letters}|"
    grams = {marked[i : i + n] for n in (2, 3) for i in range(len(marked) - n + 1)}
    return set(letters) | grams | {("word", word) for word in text.split()}


def weights(text, type_words=()):
    """Each token counts 1, and 9 more if it is one of the last type word's."""
    counts = Counter(tokens(text))
    for word in [word for word in text.split() if word in type_words][-1:]:
        counts.update({(token, "typed"): 9 for token in tokens(word)})
    return counts


def jaccard(a, b, type_words=()):
    a, b = weights(a, type_words), weights(b, type_words)
    return (a & b).total() / (a | b).total()


def densified_minhashes(hashed_tokens, n_bins, steps):
    least = {}
    for token in sorted(hashed_tokens):
        least.setdefault(token * n_bins >> 32, token)
    tried = ([(own + step) % n_bins for step in [0, *steps]] for own in range(n_bins))
    return [next(least[bin_] for bin_ in bins if bin_ in least) for bins in tried]


def common_subsequence(a, b):
    row = [0] * (len(b) + 1)
    for letter in a:
        above, row = row, [0]
        for j, other in enumerate(b):
            row.append(above[j] + 1 if letter == other else max(above[j + 1], row[j]))
    return row[-1]


def typing_cost(typed, meant):
    """The Damerau-Levenshtein recurrence over both whole texts, with the package's price for each edit."""
    a, b = codes(typed), codes(meant)
    added = [edits.gap_cost(a, i, edits.WEAK_ADDITION_COST, edits.ADDITION_COST) for i in range(len(a))]
    omitted = [edits.gap_cost(b, j, edits.WEAK_OMISSION_COST, edits.OMISSION_COST) for j in range(len(b))]

    @cache
    def cost(i, j):
        """Of `typed[: i + 1]` for `meant[: j + 1]`."""
        if i < 0 or j < 0:
            return sum(added[: i + 1]) + sum(omitted[: j + 1])
        options = [cost(i - 1, j) + added[i], cost(i, j - 1) + omitted[j]]
        if typed[i] == meant[j]:
            options.append(cost(i - 1, j - 1))
        elif edits.FORBIDDEN not in (added[i], omitted[j]):
            options.append(cost(i - 1, j - 1) + edits.substitution_cost(a[i], b[j]) + edits.first_letter_cost(a, i))
        if i and j and typed[i - 1 : i + 1] == meant[j - 1 : j + 1][::-1]:
            options.append(cost(i - 2, j - 2) + edits.TRANSPOSITION_COST)
        return min(options)

    return cost(len(a) - 1, len(b) - 1)
