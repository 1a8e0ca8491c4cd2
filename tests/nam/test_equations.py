"""Each equation against an example small enough to work out by hand."""

from math import e, exp, log

import numpy as np
import pytest
import torch
from torch import tensor

from floorwalker.nam.attention import (
    WIDEST,
    Evidence,
    NormalizedAttention,
    attend,
    iif,
    iif_gate,
    iif_mask,
)
from floorwalker.nam.baselines import Tem, aem_weights, dam_weights, zam_weights
from floorwalker.nam.batches import Labels
from floorwalker.nam.embeddings import SparseAdagrad, Table
from floorwalker.nam.examination import Examination
from floorwalker.nam.losses import choice_loss, entire_space_loss, listwise_loss, total_loss
from floorwalker.nam.network import Logits
from floorwalker.nam.towers import cross


def silu(x):
    return x / (1 + exp(-x))


def close(actual, expected):
    np.testing.assert_allclose(actual.detach().squeeze(), expected, atol=1e-4)


def evidence(history_users, target_users, present, width=4):
    random = torch.Generator().manual_seed(0)
    query, history, targets = (
        torch.randn(1, count, width, generator=random) for count in (1, len(present), len(target_users))
    )
    return Evidence(
        shoppers=tensor([[0]]),
        query=query,
        per_search=query,
        per_candidate=targets,
        target_iif=iif(tensor(target_users))[None, :, None],
        history=history,
        history_iif=iif(tensor(history_users))[None, None],
        present=tensor(present)[None, None],
    )


def test_iif_is_one_over_the_smoothed_count():
    close(iif(tensor([0.0, 3.0, 99.0])), [1, 0.25, 0.01])


def test_mask_is_silu_of_the_geometric_mean():
    mask = iif_mask(tensor(2.0), tensor([[[1.0], [0.25]]]), tensor([[[0.25, 0.01]]]))
    close(mask, [[silu(1), silu(0.2)], [silu(0.5), silu(0.1)]])


def test_gate_is_silu_and_bounded():
    close(iif_gate(tensor(10.0), tensor([0.01, 0.1, 1.0])), [silu(0.1), silu(1), WIDEST])


def test_a_median_product_starts_with_a_gate_of_one():
    encoder = NormalizedAttention(4, 2, (4, 4), median_users=100, masks=True, gate=True)
    popular, median, rare = encoder(evidence([1.0], [1000.0, 100.0, 0.0], [1.0])).gate.ravel().tolist()
    assert popular < 0.1
    assert median == pytest.approx(1, abs=1e-3)
    assert rare == WIDEST


def test_mask_multiplies_the_scaled_logits():
    query, keys = torch.ones(1, 1, 4), tensor([[[1.0] * 4, [2.0] * 4]])  # logits of 2 and 4
    values = tensor([[[1.0, 0, 0, 0], [0, 1, 0, 0]]])
    attended, _ = attend(query, keys, values, tensor([[[1.0, 0.25]]]), torch.ones(1, 1, 2), heads=1)
    close(attended, [e / (e + 1), 1 / (e + 1), 0, 0])


def test_padding_gets_no_weight_even_where_the_mask_is_zero():
    ones = torch.ones(1, 2, 2)
    _, weights = attend(ones[:, :1], ones, ones, torch.zeros(1, 1, 2), tensor([[[1.0, 0]]]), heads=1)
    close(weights, [1, 0])


def test_an_empty_history_gives_zero():
    encoder = NormalizedAttention(4, 2, (4, 4), median_users=1, masks=True, gate=True)
    close(encoder(evidence([0.0, 0.0], [1.0], [0.0, 0.0])).vector, [0, 0, 0, 0])


def test_heads_agree_with_pytorch():
    vectors = torch.randn(3, 2, 5, 8, generator=torch.Generator().manual_seed(0))
    heads = vectors.unflatten(-1, (4, 2)).transpose(2, 3)
    expected = torch.nn.functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    close(attend(*vectors, None, torch.ones(2, 1, 5), heads=4)[0], expected)


@pytest.mark.parametrize(("masks", "gate"), [(True, True), (True, False), (False, True), (False, False)])
def test_popularity_acts_only_through_the_parts_that_are_on(masks, gate):
    torch.manual_seed(0)
    encoder = NormalizedAttention(4, 2, (4, 4), median_users=5, masks=masks, gate=gate)
    rare, popular = (encoder(evidence([1.0, 9.0], [users], [1.0, 1.0])) for users in (1.0, 50.0))
    assert torch.equal(rare.attention, popular.attention) != masks
    assert torch.equal(rare.gate, popular.gate) != gate
    assert torch.equal(rare.vector, popular.vector) != (masks or gate)


def test_aem_and_zam():
    scores, present = tensor([log(3), log(1), 9.0]), tensor([1.0, 1, 0])
    close(aem_weights(scores, present), [3 / 4, 1 / 4, 0])
    close(zam_weights(scores, present), [3 / 5, 1 / 5, 0])


def test_dam_drops_what_is_unlike_the_query():
    cosines, present = tensor([1.0, 0.5, -0.5, 1.0]), tensor([1.0, 1, 1, 0])
    close(dam_weights(cosines, tensor(0.0), present), [2 / 3, 1 / 3, 0, 0])
    close(dam_weights(-cosines.abs(), tensor(0.0), present), [0, 0, 0, 0])


def test_tem_is_a_transformer_layer_read_in_the_query_place():
    tem, seen = Tem(4, 2), evidence([1.0] * 3, [1.0], [1.0, 1.0, 0.0])
    layer = torch.nn.TransformerEncoderLayer(4, 2, 8, dropout=0, batch_first=True)
    layer.self_attn.in_proj_weight, layer.self_attn.in_proj_bias = tem.projections.parameters()
    layer.self_attn.out_proj, layer.norm1, layer.norm2 = tem.output, tem.first_norm, tem.second_norm
    layer.linear1, _, layer.linear2 = tem.feed_forward
    sequence = torch.cat([seen.query, seen.history[:, :2]], 1) + tem.places[:3]
    close(tem(seen).vector, layer(sequence)[0, 0].detach())


def test_cross_network_equals_its_layer_by_layer_definition():
    x0, *weights = torch.randn(5, 6, generator=torch.Generator().manual_seed(0))
    biases = torch.randn(3, 6, generator=torch.Generator().manual_seed(1))
    x = x0
    for w, b in zip(weights[:-1], biases, strict=True):
        x = x0 * (x @ w) + b + x
    offsets = (biases.cumsum(0) * torch.stack(weights[1:])).sum(1)
    close(cross(torch.stack(weights) @ x0, offsets), x @ weights[-1])


def labels(shown):
    """A purchase at position 1, a click at 2, a product passed over at 2, and padding."""
    rows = [1.0, 1, 0, 0], [1.0, 0, 0, 0], [1, 2, 2, 0], [1.0, 1, 1, 0]
    return Labels(*(tensor([row] * len(shown)) for row in rows), tensor(shown))


EXAMINATION = tensor([0.7, 1, 0.5])
CTR, CVR = tensor([[0.5, 0.8, 0.2, 0.9]]).logit(), tensor([[0.4, 0.25, 0.5, 0.9]]).logit()


def test_entire_space_loss():
    ctr, cvr, ctcvr = -log(0.5 * 0.4 * 0.9), -log(0.4 * 0.75), -log(0.2 * 0.9 * 0.95)
    close(entire_space_loss(Logits(CTR, CVR), EXAMINATION, labels([True])), ctr + cvr + ctcvr)
    close(entire_space_loss(Logits(CTR, None), EXAMINATION, labels([True])), ctr)


def test_listwise_loss():
    ctr, cvr, ctcvr = -log(1 / 5.25 * 4 / 5.25), -log(0.4 * 0.75), -log(0.4 / (0.4 + 1 + 0.125))
    close(listwise_loss(Logits(CTR, CVR), labels([False])), ctr + cvr + ctcvr)


def test_a_drawn_negative_counts_as_often_as_it_stands_for():
    close(choice_loss(torch.zeros(3), tensor([1.0, 0, 0]), tensor([1.0, 5, 0])), log(6))


def test_a_mixed_batch_gives_each_row_its_own_loss():
    apart = sum(total_loss(Logits(CTR, CVR), EXAMINATION, labels([shown])) for shown in (True, False))
    close(total_loss(Logits(CTR.repeat(2, 1), CVR.repeat(2, 1)), EXAMINATION, labels([True, False])), apart)


def test_examination_falls_from_one_and_an_unknown_position_gets_the_mean():
    chances = Examination(np.array([1, 3, 0], np.int16))().detach()
    assert chances[1] == 1
    assert (chances[1:].diff() < 0).all()
    close(chances[0], (chances[1] + chances[3]) / 2)
    assert Examination(np.zeros(3, np.int16))()[0] == 1


def test_a_sparse_step_moves_only_the_known_ids_in_the_batch():
    table = Table(5, 2)
    table(tensor([1, 3, 3, -1])).sum().backward()
    SparseAdagrad([table]).step()
    moved = table(tensor([-1, 0, 1, 2, 3, 4, 5, 99]))[:, 0]
    assert (moved != 0).tolist() == [False, False, True, False, True, False, False, False]
    assert moved[4] < moved[2] < 0
