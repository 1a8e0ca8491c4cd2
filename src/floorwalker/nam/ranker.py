"""A trained model, ready to score one search at a time with ONNX Runtime."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from floorwalker.data.arrays import load_array, save_array
from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN
from floorwalker.nam.rows import HISTORY_LENGTH

FORMAT = 1
_PADDING = np.array([UNKNOWN], np.int32)  # the graph takes no empty list


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Facts(_Versioned, frozen=True):
    n_features: int
    calibrated: bool
    has_clicks: bool
    has_purchases: bool
    examination: list[float]  # by position
    tables: list[str] = []  # the names of the inputs that take them


@dataclass(slots=True)
class Scores:
    """For C candidates. Most searches want only `rank`, so the rest is worked out when it is read."""

    rank: np.ndarray  # (C,), the value to order by
    _outputs: list[np.ndarray]  # the graph's others, in the order of `OneSearch`
    _facts: Facts
    _examined: np.ndarray | float  # the chance that each candidate's position is looked at
    _history_length: int

    @property
    def click(self) -> np.ndarray | None:
        """pCTR, shape (C,). None if the log had no impressions or no clicks."""
        return self._chosen() if self._facts.calibrated and self._facts.has_clicks else None

    @property
    def buy(self) -> np.ndarray | None:
        """pCTCVR, shape (C,). None if the log had no impressions or no purchases."""
        if not (self._facts.calibrated and self._facts.has_purchases):
            return None
        return self._chosen() * self._per_candidate(1) if self._facts.has_clicks else self._chosen()

    @property
    def gate(self) -> np.ndarray:
        """How far the history was let in, from 0 to 2: shape (C,). It is 1 where there is no gate."""
        return self._per_candidate(2)

    @property
    def attention(self) -> np.ndarray:
        """The weight of each past product, averaged over the heads: shape (C, len(history))."""
        weights = self._outputs[3][0].mean(0)[: len(self.rank), : self._history_length]
        return np.broadcast_to(weights, (len(self.rank), self._history_length))

    def _chosen(self) -> np.ndarray:
        return self._per_candidate(0) * self._examined

    def _per_candidate(self, output: int) -> np.ndarray:
        return np.resize(self._outputs[output], len(self.rank))


class Ranker:
    """Safe to call from several threads. Each call runs on its caller's thread alone."""

    def __init__(self, graph: bytes, facts: Facts, tables: list[np.ndarray]) -> None:
        """Large `tables` are inputs of the graph, so that processes can share them. A session copies its weights."""
        import onnxruntime  # a shop with no ranker need not wait for it

        self._graph, self._facts, self._tables = graph, facts, dict(zip(facts.tables, tables, strict=True))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3  # errors alone
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]  # a baseline may not use them all
        self._outputs = [made.name for made in self._session.get_outputs()]

    @property
    def calibrated(self) -> bool:
        """Whether it was trained on impressions, so that its scores are probabilities."""
        return self._facts.calibrated

    @cached_property
    def examination(self) -> np.ndarray:
        """The chance that each position is looked at, from 1. Entry 0, for an unknown position, is the mean."""
        return np.array(self._facts.examination, np.float32)

    def score(
        self,
        words: np.ndarray,
        shopper: int,
        history: np.ndarray,
        candidates: np.ndarray,
        features: np.ndarray,
        users: np.ndarray,
        positions: np.ndarray | None = None,
    ) -> Scores:
        """Score `candidates` (C,) with their `features` (C, F), for a `history` that is newest first.

        `users` (n_products,) counts each product's distinct users. Probabilities are for the top position,
        unless `positions` (C,) are given; `rank` never depends on them.
        """
        count, n_features = len(candidates), self._facts.n_features
        if not count:
            candidates, features = _PADDING, np.zeros((1, n_features))
        elif features.shape != (count, n_features):
            raise InputError(f"The features have shape {features.shape}, not {(count, n_features)}.")
        history = history[:HISTORY_LENGTH]
        products = np.concatenate([candidates, history if len(history) else _PADDING], dtype=np.int32)
        counts = users.take(products, mode="clip").astype(np.float32, copy=False)
        counts[products.view(np.uint32) >= len(users)] = 0  # unknown, or newer than the counts
        split = len(candidates)
        given = self._tables | {
            "words": np.asarray(words, np.int32)[None],
            "shoppers": np.array([shopper], np.int32),
            "history": products[None, split:],
            "history_users": counts[None, split:],
            "candidates": products[None, :split],
            "candidate_users": counts[None, :split],
            "features": np.asarray(features, np.float32)[None],
        }
        rank, *others = self._session.run(self._outputs, {name: given[name] for name in self._inputs})
        examined = 1.0 if positions is None else self.examination.take(positions, mode="clip")
        return Scores(rank[0, :count], others, self._facts, examined, len(history))

    def save(self, folder: Path | str) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "ranker.onnx").write_bytes(self._graph)
        for number, table in enumerate(self._tables.values()):
            save_array(table, folder / f"table-{number}.npy")
        (folder / "ranker.json").write_bytes(msgspec.json.encode(self._facts))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf

        folder = Path(folder)
        try:
            text = (folder / "ranker.json").read_bytes()
            if (found := msgspec.json.decode(text, type=_Versioned).format) != FORMAT:
                raise ValueError(f"it has format {found}, not {FORMAT}. Train it again.")
            facts = msgspec.json.decode(text, type=Facts)
            tables = [load_array(folder / f"table-{number}.npy") for number in range(len(facts.tables))]
            return cls((folder / "ranker.onnx").read_bytes(), facts, tables)
        except (OSError, ValueError, EOFError, msgspec.MsgspecError, Fail, InvalidArgument, InvalidProtobuf) as error:
            raise InputError(f"{folder} does not hold a ranker: {error}") from error
