"""The whole model, from a batch of searches to each candidate's logits."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from floorwalker.nam.attention import Encoding, Evidence, NormalizedAttention, iif
from floorwalker.nam.baselines import Aem, Dam, Hem, Qem, Tem, Zam
from floorwalker.nam.calibration import Correction
from floorwalker.nam.context import Context
from floorwalker.nam.embeddings import ItemVectors, QueryVector, Table
from floorwalker.nam.examination import Examination
from floorwalker.nam.options import Options
from floorwalker.nam.rows import Items
from floorwalker.nam.survey import Survey
from floorwalker.nam.towers import Tower

HALF_TRUSTED_PURCHASES = 200


class Inputs(NamedTuple):
    """The fields of `Rows` that are known before a search."""

    words: Tensor
    shoppers: Tensor
    history: Tensor
    history_users: Tensor
    candidates: Tensor
    candidate_users: Tensor
    features: Tensor


class Logits(NamedTuple):
    """Each (B, C). In a log of purchases alone, `ctr` predicts the purchase and `cvr` is None."""

    ctr: Tensor  # of a click, once the product is examined
    cvr: Tensor | None  # of a purchase, once it is clicked
    popularity: Tensor | None = None  # standardised, for `Correction`


class Network(nn.Module):
    def __init__(self, options: Options, survey: Survey, items: Items, n_shoppers: int) -> None:
        super().__init__()
        width = options.width
        self.query = QueryVector(width)
        self.user = Table(n_shoppers, width // 4)
        self.items = ItemVectors(items, width)
        self.context = Context(np.column_stack([survey.features, survey.users]).astype(np.float32))
        per_search, per_candidate = width + width // 4, width + self.context.width
        self.encoder = _encoder(options, (per_search, per_candidate), survey, n_shoppers)
        sizes = per_search, per_candidate + 3 * width
        self.ctr = Tower(sizes, options.towers, survey.click_rate)
        both = survey.has_clicks and survey.has_purchases
        self.cvr = Tower(sizes, options.towers, survey.purchases / survey.clicks) if both else None
        self.examination = Examination(survey.positions)
        self.ctr_correction, self.cvr_correction = Correction(), Correction()
        self.calibrated = survey.calibrated
        self.cvr_trust = survey.purchases / (survey.purchases + HALF_TRUSTED_PURCHASES)

    def forward(self, inputs: Inputs) -> tuple[Logits, Encoding]:
        shoppers, users = inputs.shoppers[:, None], inputs.candidate_users[..., None]
        query = self.query(inputs.words)
        # One look-up for both: PyTorch would sort two sparse gradients to add them.
        products, past = torch.cat([inputs.history, inputs.candidates], 1), inputs.history.shape[1]
        history, target = self.items(products).split([past, inputs.candidates.shape[1]], 1)
        seen = Evidence(
            shoppers,
            query,
            per_search=torch.cat([query, self.user(shoppers)], -1),
            per_candidate=torch.cat([target, self.context(torch.cat([inputs.features, users], -1))], -1),
            target_iif=iif(users),
            history=history,
            history_iif=iif(inputs.history_users[:, None]),
            present=(inputs.history[:, None] >= 0).float(),
        )
        encoding = self.encoder(seen)
        taste = encoding.vector
        if taste.shape[-1] != target.shape[-1]:
            taste = nn.functional.pad(taste, (0, int(target.shape[-1] - taste.shape[-1])))
        # An MLP is slow to learn a dot product, so the towers also get the two that matter most.
        joined = torch.cat([seen.per_candidate, taste.expand_as(target), taste * target, query * target], -1)
        ctr, cvr = self.ctr(seen.per_search, joined), self.cvr(seen.per_search, joined) if self.cvr else None
        return Logits(ctr, cvr, seen.per_candidate[..., -1]), encoding

    def corrected(self, logits: Logits) -> Logits:
        if not self.calibrated:
            return logits
        ctr, cvr, popularity = logits
        cvr = None if cvr is None else cvr + self.cvr_correction(popularity)
        return Logits(ctr + self.ctr_correction(popularity), cvr, popularity)

    def rank(self, logits: Logits) -> Tensor:
        """log pCTCVR, leaning on pCTR alone while purchases are few. Without impressions, a mere score."""
        appeal = log_sigmoid(logits.ctr) if self.calibrated else logits.ctr
        return appeal if logits.cvr is None else appeal + self.cvr_trust * log_sigmoid(logits.cvr)


def log_sigmoid(logits: Tensor) -> Tensor:
    """PyTorch's own is exported as the log of a sigmoid, which underflows."""
    return -nn.functional.softplus(-logits)


def _encoder(options: Options, sizes: tuple[int, int], survey: Survey, n_shoppers: int) -> nn.Module:
    match options.encoder:
        case "qem":
            return Qem()
        case "hem":
            return Hem(options.width, n_shoppers)
        case "aem":
            return Aem(options.width)
        case "zam":
            return Zam(options.width)
        case "tem":
            return Tem(options.width, options.heads)
        case "dam":
            return Dam()
    median_users = float(np.median(survey.users))
    return NormalizedAttention(options.width, options.heads, sizes, median_users, options.masks, options.gate)
