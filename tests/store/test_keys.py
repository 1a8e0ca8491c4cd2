import stat

import pytest

from floorwalker import InputError, ShopError
from floorwalker.store.keys import Keys, read_keys


@pytest.fixture(autouse=True)
def no_keys_given(monkeypatch):
    for name in ("SEARCH", "ADMIN"):
        monkeypatch.setenv(f"FLOORWALKER_{name}_KEY", "")


def test_keys_are_made_once_for_the_owners_eyes(tmp_path):
    keys = read_keys(tmp_path)
    assert keys == read_keys(tmp_path)
    assert min(len(keys.search), len(keys.admin)) >= 32
    assert stat.S_IMODE((tmp_path / "keys.json").stat().st_mode) == 0o600


def test_the_environment_comes_first(tmp_path, monkeypatch):
    made = read_keys(tmp_path)
    monkeypatch.setenv("FLOORWALKER_ADMIN_KEY", "secret")
    assert read_keys(tmp_path) == Keys(made.search, "secret")
    monkeypatch.setenv("FLOORWALKER_SEARCH_KEY", "secret")
    with pytest.raises(InputError, match="must differ"):
        read_keys(tmp_path)


def test_an_empty_key_is_refused_since_it_would_admit_anyone(tmp_path):
    (tmp_path / "keys.json").write_text('{"search": "public", "admin": ""}')
    with pytest.raises(InputError, match="not be empty"):
        read_keys(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "keys.json").write_text("{")
    with pytest.raises(ShopError, match=r"keys\.json"):
        read_keys(tmp_path)
