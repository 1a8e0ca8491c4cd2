"""From a trained network to a ranker that needs no PyTorch."""

import io
import warnings

import torch
from torch import Tensor, nn

from floorwalker.nam.network import Inputs, Network
from floorwalker.nam.ranker import FORMAT, Facts, Ranker
from floorwalker.nam.rows import QUERY_LENGTH
from floorwalker.nam.survey import Survey


class OneSearch(nn.Module):
    """The network as it is served: a batch of one search, in and out as plain tensors."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        logits, encoding = self.network(Inputs(*inputs))
        logits = self.network.corrected(logits)
        p_ctr = logits.ctr.sigmoid()
        p_cvr = p_ctr if logits.cvr is None else logits.cvr.sigmoid()  # never read without its tower
        return self.network.rank(logits), p_ctr, p_cvr, encoding.gate, encoding.attention


def export(network: Network, survey: Survey) -> Ranker:
    n_features = survey.features.shape[1]
    history, candidates = torch.zeros(1, 2), torch.zeros(1, 3)
    example = Inputs(
        torch.zeros(1, QUERY_LENGTH).int(),
        torch.zeros(1).int(),
        history.int(),
        history,
        candidates.int(),
        candidates,
        torch.zeros(1, 3, n_features),
    )
    axes = {name: {1: "H" if name.startswith("history") else "C"} for name in Inputs._fields[2:]}
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            OneSearch(network).eval(),
            tuple(example),
            graph,  # type: ignore[arg-type]
            input_names=list(Inputs._fields),
            dynamic_axes=axes,
            dynamo=False,
        )
        examination = network.examination().tolist()
    facts = Facts(FORMAT, n_features, survey.calibrated, survey.has_clicks, survey.has_purchases, examination)
    return Ranker(graph.getvalue(), facts)
