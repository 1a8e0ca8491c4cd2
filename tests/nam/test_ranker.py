"""The exported ranker: the same scores as PyTorch, for every encoder and every cold case."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from nam.planted import ITEMS, PRODUCTS, SHOPPERS, USERS, score, scores, searches

from floorwalker import InputError
from floorwalker.nam import ENCODERS, HISTORY_LENGTH, PAPER, Ranker, word_numbers
from floorwalker.nam.batches import to_tensors
from floorwalker.nam.export import LARGE_TABLE, export
from floorwalker.nam.network import Network
from floorwalker.nam.options import Options
from floorwalker.nam.survey import Survey

ROWS = searches(12)
VARIANTS = {name: {"encoder": name} for name in ENCODERS} | {
    "no masks": {"masks": False},
    "no gate": {"gate": False},
    "paper": PAPER,
}


def random_model(**options):
    torch.manual_seed(0)
    survey = Survey.of([ROWS])
    network = Network(Options(**options), survey, ITEMS, SHOPPERS).eval()
    with torch.no_grad():
        for weights in network.parameters():
            weights += torch.randn_like(weights) / (3 * weights.shape[-1] ** 0.5 if weights.ndim else 1)
    return network, export(network, survey)


@pytest.fixture(scope="module", params=VARIANTS.values(), ids=VARIANTS)
def model(request):
    return random_model(**request.param)


@pytest.fixture(scope="module")
def ranker():
    return random_model()[1]


def ask(ranker, history=(), candidates=(1, 2, 3), shopper=-1):
    history, candidates = np.array(history, np.int32), np.array(candidates, np.int32)
    features = np.ones((len(candidates), 2), np.float32)
    return ranker.score(word_numbers([]), shopper, history, candidates, features, USERS)


def test_onnx_agrees_with_a_padded_pytorch_batch(model):
    network, ranker = model
    ROWS.history[0] = -1
    inputs, labels = to_tensors(ROWS, torch.device("cpu"))
    with torch.no_grad():
        logits, encoding = network(inputs)
        click = network.examination()[labels.positions] * logits.ctr.sigmoid()
        expected = {"rank": network.rank(logits), "click": click, "buy": click * logits.cvr.sigmoid()}
    expected["gate"] = encoding.gate[..., 0].expand_as(click)
    for field, values in expected.items():
        np.testing.assert_allclose(scores(ranker, ROWS, field, at_positions=True), values, atol=1e-4)
    attention = score(ranker, ROWS, 1).attention
    in_batch = encoding.attention[1].mean(0)[:, : attention.shape[1]].expand(attention.shape)
    np.testing.assert_allclose(attention, in_batch, atol=1e-5)


@pytest.mark.parametrize("history", [[], [5], [5, PRODUCTS + 9], range(HISTORY_LENGTH + 5)])
@pytest.mark.parametrize("candidates", [[], [7], [-1, 7, PRODUCTS + 9]])
def test_cold_cases_are_ordinary(model, history, candidates):
    found = ask(model[1], history, candidates, shopper=SHOPPERS + 9)
    for values in found.rank, found.click, found.buy, found.gate:
        assert values.shape == (len(candidates),)
        assert np.isfinite(values).all()
    assert found.attention.shape == (len(candidates), min(len(history), HISTORY_LENGTH))


def test_a_score_does_not_depend_on_the_other_candidates(model):
    alone, among = ask(model[1], [4, 9], [7]), ask(model[1], [4, 9], [3, 7, 8])
    assert alone.rank[0] == pytest.approx(among.rank[1], abs=1e-5)


def test_positions_change_the_probabilities_and_not_the_rank(ranker):
    deep = replace(ROWS, positions=ROWS.positions * 100)
    top, logged = score(ranker, deep), score(ranker, deep, at_positions=True)
    np.testing.assert_array_equal(top.rank, logged.rank)
    assert (logged.buy < logged.click).all()
    assert (logged.click < top.click).all()


def test_threads_share_one_ranker(ranker):
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: scores(ranker, ROWS), range(16)):
            np.testing.assert_array_equal(found, scores(ranker, ROWS))


def test_save_and_load(ranker, tmp_path):
    ranker.save(tmp_path)
    (loaded := Ranker.load(tmp_path)).save(tmp_path)  # over the files that it has mapped
    for each in loaded, Ranker.load(tmp_path):
        np.testing.assert_array_equal(scores(each, ROWS, "buy"), scores(ranker, ROWS, "buy"))
    assert (tmp_path / "ranker.onnx").stat().st_size < LARGE_TABLE <= (tmp_path / "table-0.npy").stat().st_size


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ranker.json", '{"format": 99}', "format 99"),
        ("ranker.json", "[]", "does not hold"),
        ("ranker.onnx", "damaged", "does not hold"),
        ("table-0.npy", "damaged", "does not hold"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused(ranker, tmp_path, name, content, message):
    ranker.save(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Ranker.load(tmp_path)


def test_features_of_the_wrong_shape_are_refused(ranker):
    with pytest.raises(InputError, match="features"):
        score(ranker, searches(1, n_features=3))
