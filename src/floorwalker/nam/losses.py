"""The entire-space loss for impressions, and its listwise counterpart for drawn negatives. All are sums."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits, logsigmoid

from floorwalker.nam.batches import Labels
from floorwalker.nam.network import Logits


def total_loss(logits: Logits, examination: Tensor, labels: Labels) -> Tensor:
    """Each search under the loss that suits it."""
    if labels.shown.all():
        return entire_space_loss(logits, examination, labels)
    if not labels.shown.any():
        return listwise_loss(logits, labels)
    shown, drawn = (
        (Logits(logits.ctr[kind], None if logits.cvr is None else logits.cvr[kind]), labels.take(kind))
        for kind in (labels.shown, ~labels.shown)
    )
    return entire_space_loss(shown[0], examination, shown[1]) + listwise_loss(*drawn)


def entire_space_loss(logits: Logits, examination: Tensor, labels: Labels) -> Tensor:
    """The CTR, CVR and CTCVR cross-entropies, with pCTCVR = pCTR pCVR."""
    p_ctr = examination[labels.positions] * logits.ctr.sigmoid()
    loss = _cross_entropy(p_ctr, labels.clicked, labels.stands_for)
    if logits.cvr is None:
        return loss
    p_ctcvr = p_ctr * logits.cvr.sigmoid()
    return loss + cvr_loss(logits.cvr, labels) + _cross_entropy(p_ctcvr, labels.bought, labels.stands_for)


def listwise_loss(logits: Logits, labels: Labels) -> Tensor:
    """The same three parts where nobody saw the negatives: only which candidate was chosen means anything."""
    loss = choice_loss(logits.ctr, labels.clicked, labels.stands_for)
    if logits.cvr is None:
        return loss
    ctcvr = logits.ctr + logsigmoid(logits.cvr)
    return loss + cvr_loss(logits.cvr, labels) + choice_loss(ctcvr, labels.bought, labels.stands_for)


def cvr_loss(cvr: Tensor, labels: Labels) -> Tensor:
    """Over the clicked candidates alone."""
    return binary_cross_entropy_with_logits(cvr, labels.bought, labels.clicked, reduction="sum")


def choice_loss(scores: Tensor, chosen: Tensor, stands_for: Tensor) -> Tensor:
    """Softmax cross-entropy over each row, in which a candidate counts as often as it `stands_for`."""
    log_counts = stands_for.log().clamp(min=-1e9)
    return -(chosen * (scores + log_counts).log_softmax(-1)).sum()


def _cross_entropy(chances: Tensor, outcomes: Tensor, weights: Tensor) -> Tensor:
    return binary_cross_entropy(chances.clamp(max=1 - 1e-6), outcomes, weights, reduction="sum")
