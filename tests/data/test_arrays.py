from hypothesis import given
from hypothesis import strategies as st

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
