"""Saved caches are mapped into memory, and answer alike in every process."""

import json
import mmap
import os
import shutil
import subprocess
import sys

import pytest
from rose.planted import assert_same, mistyped, phrases

from floorwalker import InputError, RobustCache
from floorwalker.rose import Speller

QUERIES = phrases(3000)[:1000]


@pytest.fixture
def folder(tmp_path):
    RobustCache.build(QUERIES, range(1000)).save(tmp_path / "cache")
    return tmp_path / "cache"


@pytest.mark.parametrize("options", [{}, {"budget": 100_000}, {"product_types": QUERIES[0].split()}])
@pytest.mark.parametrize("count", [0, 1000])
def test_a_loaded_cache_answers_and_grows_like_the_original(tmp_path, count, options):
    cache = RobustCache.build(QUERIES[:count], range(count), **options)
    cache.save(str(tmp_path))
    loaded = RobustCache.load(str(tmp_path))
    assert_same(loaded, cache, QUERIES)
    for each in cache, loaded:
        each.insert(phrases(500, seed=1))
    assert_same(loaded, cache, QUERIES + phrases(500, seed=1))


def test_loading_maps_the_files(folder):
    index = RobustCache.load(folder).index
    assert all(isinstance(array.base.base, mmap.mmap) for array in (index.tables, index.text, index.slots))


def test_another_process_gives_the_same_answers(folder):
    program = (
        "import json, sys; from floorwalker import RobustCache;"
        "print(json.dumps(RobustCache.load(sys.argv[1]).lookup_many(sys.argv[2:])))"
    )
    command = [sys.executable, "-c", program, str(folder), *map(mistyped, QUERIES[:50])]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "123"})
    assert [match[:2] for match in json.loads(printed)] == [[query, n] for n, query in enumerate(QUERIES[:50])]


def test_inserts_reach_the_folder_only_when_saved_and_never_its_readers(folder):
    reader, writer = RobustCache.load(folder), RobustCache.load(folder)
    writer.insert([QUERIES[0], "garden hose"], [7, 8])
    assert RobustCache.load(folder).lookup_many([QUERIES[0], "garden hose"]) == [(QUERIES[0], 0, 1.0), None]
    writer.save(folder)
    assert [match.payload for match in RobustCache.load(folder).lookup_many([QUERIES[0], "garden hoes"])] == [7, 8]
    assert reader.lookup_many([QUERIES[0], "garden hose"]) == [(QUERIES[0], 0, 1.0), None]


@pytest.mark.parametrize("name", ["format.txt", "fields.json", "tables.npy", "entries/text.npy"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut short"])
def test_a_damaged_folder_is_refused(folder, name, damage):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage != "missing":
        (folder / name).write_bytes(content[:-2] if damage == "cut short" else b"")
    with pytest.raises(InputError):
        RobustCache.load(folder)


def test_files_of_different_caches_are_refused(folder, tmp_path):
    RobustCache.build(["oak"]).save(tmp_path / "other")
    shutil.copytree(tmp_path / "other/entries", folder / "entries", dirs_exist_ok=True)
    with pytest.raises(InputError, match="different caches"):
        RobustCache.load(folder)


def test_a_folder_of_another_kind_is_refused(folder):
    with pytest.raises(InputError, match="Build it again"):
        Speller.load(folder)
