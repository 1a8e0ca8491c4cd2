"""Vectors for words, shoppers and products, and the optimizer that touches only those in a batch."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from floorwalker.nam.rows import WORD_BUCKETS, Items

# Tuned on later searches of the Amazon Beauty and Complete Journey logs.
RATE = 0.03
PRIOR = 1.0
FIRST_SPREAD = 0.5


class Table(nn.Module):
    """A vector for each number. It starts at zero, so whatever training never met counts as unknown."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.last = count + 1  # row 0 is for -1, and the last row for numbers given out after training
        self.weight = nn.Parameter(torch.zeros(count + 2, width))

    @torch.no_grad()
    def start_from(self, vectors: Tensor) -> None:
        """Take the principal components of (count, any) vectors. From zero, attention has nothing to tell apart."""
        axes = torch.linalg.svd(vectors.T @ vectors).U[:, : self.weight.shape[1]]
        components = vectors @ axes
        spread = (components.square().sum() / components.count_nonzero().clamp(min=1)).sqrt()  # of those that have any
        self.weight[1:-1, : axes.shape[1]] = components * FIRST_SPREAD / (spread + 1e-9)

    def rows(self, numbers: Tensor) -> Tensor:
        return (numbers + 1).clamp(max=self.last)

    def forward(self, numbers: Tensor) -> Tensor:
        return nn.functional.embedding(self.rows(numbers), self.weight, sparse=True)


class ItemVectors(nn.Module):
    """An item's vector joins its id, brand and category embeddings: (...) -> (..., width)."""

    brand_of: Tensor
    category_of: Tensor

    def __init__(self, items: Items, width: int) -> None:
        super().__init__()
        self.ids = Table(len(items.brands), width - 2 * (width // 4))
        if items.vectors is not None:
            self.ids.start_from(torch.tensor(items.vectors))
        self.brands = Table(int(items.brands.max(initial=-1)) + 1, width // 4)
        self.categories = Table(int(items.categories.max(initial=-1)) + 1, width // 4)
        for name, numbers in ("brand_of", items.brands), ("category_of", items.categories):
            padded = nn.functional.pad(torch.tensor(numbers, dtype=torch.int32), (1, 1), value=-1)
            self.register_buffer(name, padded, persistent=False)

    def forward(self, products: Tensor) -> Tensor:
        rows = self.ids.rows(products)
        parts = self.ids(products), self.brands(self.brand_of[rows]), self.categories(self.category_of[rows])
        return torch.cat(parts, -1)


class QueryVector(nn.Module):
    """The mean of a query's word embeddings: (B, Q) -> (B, 1, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.words = Table(WORD_BUCKETS, width)

    def forward(self, words: Tensor) -> Tensor:
        count = (words > 0).float().sum(1, keepdim=True).clamp(min=1)
        return (self.words(words - 1).sum(1) / count)[:, None]


class SparseAdagrad:
    """Adagrad with one accumulator per vector, which costs time in proportion to the batch alone.

    The accumulators start at a prior, so an id moves as far as its evidence warrants. Adam would take a full
    step on an id's first sighting, and memorise the rare ones.
    """

    def __init__(self, tables: Iterable[Table]) -> None:
        self.weights = [table.weight for table in tables]
        self.squares = [weight.new_full((len(weight),), PRIOR) for weight in self.weights]

    @torch.no_grad()
    def step(self) -> None:
        for weight, squares in zip(self.weights, self.squares, strict=True):
            if weight.grad is None:
                continue
            # Repeated rows are left as they are: adding them up first would need a sort.
            rows, gradients = weight.grad._indices()[0], weight.grad._values()
            squares.index_add_(0, rows, gradients.square().sum(1))
            weight.index_add_(0, rows, gradients * (-RATE * squares[rows].rsqrt())[:, None])
            weight[0] = 0
            weight.grad = None
