"""From a trained network to a ranker that needs no PyTorch."""

import io
import warnings

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from floorwalker.nam.network import Inputs, Network
from floorwalker.nam.ranker import FORMAT, Facts, Ranker
from floorwalker.nam.rows import QUERY_LENGTH
from floorwalker.nam.survey import Survey

LARGE_TABLE = 1 << 21  # bytes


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
    model = onnx.load_from_string(graph.getvalue())
    tables = _take_out_tables(model.graph)
    flags = survey.calibrated, survey.has_clicks, survey.has_purchases
    facts = Facts(FORMAT, n_features, *flags, examination, list(tables))
    return Ranker(model.SerializeToString(), facts, list(tables.values()))


def _take_out_tables(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """Turn the large weights into inputs, and return them by name."""
    tables = {}
    for place, weights in reversed(list(enumerate(graph.initializer))):
        if (table := onnx.numpy_helper.to_array(weights)).nbytes >= LARGE_TABLE:
            tables[weights.name] = table
            graph.input.append(onnx.helper.make_tensor_value_info(weights.name, weights.data_type, table.shape))
            del graph.initializer[place]
    return tables
