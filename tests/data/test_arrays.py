import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from floorwalker.data import arrays
from floorwalker.data.ids import UNKNOWN, IdMap, Strings


@given(st.lists(st.text(), unique=True), st.text())
def test_an_id_map_is_a_list_that_can_be_searched(ids, other):
    numbered = IdMap.of(ids)
    assert list(numbered) == ids
    assert numbered.numbers(ids).tolist() == list(range(len(ids)))
    assert numbered.number(other) == (ids.index(other) if other in ids else UNKNOWN)


@given(st.lists(st.text("abé", max_size=3)).map(sorted), st.text("abé", max_size=2))
def test_strings_by_prefix(strings, prefix):
    found = [strings[number] for number in Strings.of(strings).starting_with(prefix)]
    assert found == [string for string in strings if string.startswith(prefix)]


def test_saving_again_does_not_disturb_a_reader(tmp_path):
    arrays.save(IdMap.of(["0042", "42"]), tmp_path)
    mapped = arrays.load(IdMap, tmp_path)
    arrays.save(IdMap.of([]), tmp_path)
    assert (list(mapped), mapped.number("42")) == (["0042", "42"], 1)
    assert list(arrays.load(IdMap, tmp_path)) == []


@given(array=npst.arrays(npst.scalar_dtypes(), npst.array_shapes(min_dims=0, min_side=0)), by_column=st.booleans())
def test_an_array_comes_back_as_it_was_saved(tmp_path_factory, array, by_column):
    array, path = array.T if by_column else array, tmp_path_factory.getbasetemp() / "any.npy"
    arrays.save_array(array, path)
    np.testing.assert_array_equal(arrays.load_array(path), array, strict=True)


def test_a_file_of_pickled_objects_is_not_mapped(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, None]))
    with pytest.raises(ValueError, match="Python objects"):
        arrays.load_array(tmp_path / "objects.npy")
