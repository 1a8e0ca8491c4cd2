"""A trained model, ready to score one search at a time with ONNX Runtime."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import onnxruntime
from scipy.special import expit

from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN
from floorwalker.nam.rows import HISTORY_LENGTH

FORMAT = 1
_NO_HISTORY = np.array([UNKNOWN], np.int32)


class Facts(msgspec.Struct, frozen=True):
    n_features: int
    calibrated: bool
    has_clicks: bool
    has_purchases: bool
    examination: list[float]  # by position
    format: int = FORMAT


@dataclass(frozen=True)
class Scores:
    """For C candidates. `click` and `buy` are None if the log could not teach them as probabilities."""

    rank: np.ndarray  # (C,), the value to order by
    click: np.ndarray | None  # (C,) pCTR
    buy: np.ndarray | None  # (C,) pCTCVR
    gate: np.ndarray  # (C,), how far the history was let in
    attention: np.ndarray  # (C, len(history)), the weight of each past product


class Ranker:
    """Safe to call from several threads. Each call runs on its caller's thread alone."""

    def __init__(self, graph: bytes, facts: Facts) -> None:
        self._graph, self._facts = graph, facts
        self._examination = np.array(facts.examination, np.float32)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    @property
    def calibrated(self) -> bool:
        """Whether it was trained on impressions, so that its scores are probabilities."""
        return self._facts.calibrated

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
        history = history[:HISTORY_LENGTH]
        shape = len(candidates), len(history)
        if not len(candidates):
            empty = np.zeros(0, np.float32)
            return Scores(empty, *self._chances(empty, empty, None), empty, np.zeros(shape, np.float32))
        past = history if len(history) else _NO_HISTORY
        given = {
            "words": np.asarray(words, np.int32)[None],
            "shoppers": np.array([shopper], np.int32),
            "history": np.asarray(past, np.int32)[None],
            "history_users": _users_of(past, users)[None],
            "candidates": np.asarray(candidates, np.int32)[None],
            "candidate_users": _users_of(candidates, users)[None],
            "features": np.asarray(features, np.float32)[None],
        }
        rank, ctr, cvr, gate, attention = self._session.run(
            None, {name: given[name] for name in self._inputs}
        )
        return Scores(
            rank[0],
            *self._chances(ctr[0], cvr[0], positions),
            np.broadcast_to(gate[0, :, 0], shape[:1]),
            np.broadcast_to(attention[0, :, : len(history)], shape),
        )

    def _chances(
        self, ctr: np.ndarray, cvr: np.ndarray, positions: np.ndarray | None
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        facts = self._facts
        if not facts.calibrated:
            return None, None
        chosen = expit(ctr)
        if positions is not None:
            chosen *= self._examination.take(positions, mode="clip")
        if not facts.has_clicks:
            return None, chosen
        return chosen, chosen * expit(cvr) if facts.has_purchases else None

    def save(self, folder: Path | str) -> None:
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "ranker.onnx").write_bytes(self._graph)
        (folder / "ranker.json").write_bytes(msgspec.json.encode(self._facts))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        try:
            facts = msgspec.json.decode((folder / "ranker.json").read_bytes())
            if facts["format"] != FORMAT:
                raise InputError(f"{folder} has format {facts['format']}, not {FORMAT}. Train it again.")
            return cls((folder / "ranker.onnx").read_bytes(), msgspec.convert(facts, Facts))
        except (OSError, msgspec.MsgspecError) as error:
            raise InputError(f"{folder} does not hold a ranker: {error}") from error


def _users_of(products: np.ndarray, users: np.ndarray) -> np.ndarray:
    known = (products >= 0) & (products < len(users))
    return (users.take(products, mode="clip") * known).astype(np.float32, copy=False)
