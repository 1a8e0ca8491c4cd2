import stat
import time

import pytest

from floorwalker import InputError, ShopError
from floorwalker.store.keys import Keys, read_keys, rotate_key


@pytest.fixture(autouse=True)
def no_keys_given(monkeypatch):
    for name in ("SEARCH", "ADMIN", "TOKEN"):
        monkeypatch.setenv(f"FLOORWALKER_{name}_KEY", "")


def test_keys_are_made_once_for_the_owners_eyes(tmp_path):
    keys = read_keys(tmp_path)
    assert keys == read_keys(tmp_path)
    assert min(len(keys.search), len(keys.admin)) >= 32
    assert stat.S_IMODE((tmp_path / "keys.json").stat().st_mode) == 0o600


def test_the_environment_comes_first(tmp_path, monkeypatch):
    made = read_keys(tmp_path)
    monkeypatch.setenv("FLOORWALKER_ADMIN_KEY", "secret")
    assert read_keys(tmp_path) == Keys(made.search, "secret", made.token)
    monkeypatch.setenv("FLOORWALKER_SEARCH_KEY", "secret")
    with pytest.raises(InputError, match="must differ"):
        read_keys(tmp_path)


def test_a_variable_may_keep_earlier_keys_working_and_is_not_rotated(tmp_path, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_SEARCH_KEY", "new old")
    assert read_keys(tmp_path).accepted("search") == ["new", "old"]
    with pytest.raises(InputError, match="FLOORWALKER_SEARCH_KEY"):
        rotate_key(tmp_path, "search", 0)


def test_a_rotated_key_lasts_for_its_overlap(tmp_path, monkeypatch):
    old, new = read_keys(tmp_path), rotate_key(tmp_path, "token", 2)
    assert (new.accepted("token"), new.accepted("admin")) == ([new.token, old.token], [old.admin])
    later = time.time() + 7201
    monkeypatch.setattr(time, "time", lambda: later)
    assert new.accepted("token") == [new.token]


def test_an_empty_key_is_refused_since_it_would_admit_anyone(tmp_path):
    (tmp_path / "keys.json").write_text('{"search": "public", "admin": "", "token": "secret"}')
    with pytest.raises(InputError, match="not be empty"):
        read_keys(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "keys.json").write_text("{")
    with pytest.raises(ShopError, match=r"keys\.json"):
        read_keys(tmp_path)
