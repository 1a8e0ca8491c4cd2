import gc

import pytest

from floorwalker import InputError, Shop
from floorwalker.data.garbage import uncollected


def test_the_collector_runs_again_after_an_import_that_fails(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        Shop(tmp_path / "shop").import_catalog(tmp_path / "absent.jsonl")
    assert gc.isenabled()


def test_a_collector_that_was_off_stays_off():
    with uncollected():
        with uncollected():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()
