"""The demo, and what is imported to search and serve its shop, which has a trained ranker."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import msgspec
import pytest
import torch
from server.running import KEYS, running

from floorwalker import Shop
from floorwalker.build.ranker import Verdict
from floorwalker.cli.tour import MARK, QUERY, Tour, make_tour, show_tour

SEARCHES = 2500
TRACED = {"PYTHONPROFILEIMPORTTIME": "1"}


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as after:
        after.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)  # on a busy machine its threads mostly wait for each other
        # On so few searches NAM may lose its validation, and these tests need it to be served.
        patch.setattr("floorwalker.build.pipeline.judge_ranker", lambda _, ranker: Verdict(ranker, "", {}))
        return make_tour(tmp_path_factory.mktemp("demo") / "shop", seed=0, searches=SEARCHES)


def imported(trace):
    return {line.rpartition("|")[2].strip() for line in trace.splitlines() if line.startswith("import time:")}


def command(*arguments):
    command = [sys.executable, "-m", "floorwalker", *arguments]
    done = subprocess.run(command, env=os.environ | TRACED, capture_output=True, text=True, check=True)
    return done.stdout, imported(done.stderr)


def test_the_tour(tour, capsys):
    one, other = ([hit.id for hit in found.hits] for found in tour.personal.values())
    assert one != other
    assert not tour.recommended.fallback
    assert tour.typo.hits[0].fields["image"].endswith("-headphones.svg")
    show_tour(tour)
    said = capsys.readouterr().out
    assert all(part in said for part in ("simulated", "for: wireless headphones", one[0], f"serve {tour.shop}"))


def test_validation_scores_are_kept_whole_so_that_they_are_rounded_once(tour):
    (served,) = Shop(tour.shop).snapshots()
    assert served.validation["for_you"] != round(served.validation["for_you"], 6)


def test_the_command_replaces_its_own_shop(run, tmp_path):
    first = msgspec.convert(run("demo", tmp_path / "shop", "--searches", 100, "--json").json(), Tour)
    assert "Serve it" in run("demo", tmp_path / "shop", "--searches", 100, "--seed", 1).out
    assert Shop(first.shop).search().snapshot != first.build.snapshot


def test_it_never_replaces_another_folder(run, tmp_path):
    (tmp_path / MARK).write_text("someone's own file")
    assert run("demo", tmp_path).status == 1
    assert (tmp_path / MARK).read_text() == "someone's own file"


def test_a_taken_port_is_refused_before_anything_is_built(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("demo", tmp_path / "shop", "--serve", "--port", taken.getsockname()[1])
    assert done.status == 1 and "Cannot listen" in done.err
    assert not (tmp_path / "shop").exists()


def test_help_imports_nothing_heavy():
    said, modules = command("--help")
    assert "recommend" in said and "typer" in modules
    assert modules.isdisjoint({"numpy", "polars", "sqlalchemy", "litestar"})


def test_a_search_imports_nothing_that_only_a_build_needs(tour):
    said, modules = command("search", tour.shop, QUERY, "--user", next(iter(tour.personal)), "--json")
    assert json.loads(said)["ranker"] == "nam"
    assert "onnxruntime" in modules
    assert modules.isdisjoint({"torch", "onnx", "polars", "pandas", "scipy.sparse", "scipy.optimize", "scipy.stats"})


@pytest.mark.slow
def test_a_build_that_trains_leaves_without_a_word_from_its_libraries(tour, tmp_path):
    command = [sys.executable, "-m", "floorwalker", "build", shutil.copytree(tour.shop, tmp_path / "shop")]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Training NAM" in done.stderr and done.stderr.splitlines()[-1].startswith("Publishing")


def test_a_server_never_imports_torch(tour):
    with running(Shop(tour.shop).path, environment=KEYS | TRACED) as server:
        found = server.post("search", query=QUERY, user="u").json()
        server.post("events", events=[{"user": "u", "event": "click", "item": found["hits"][0]["id"]}])
        assert (found["ranker"], server.post("recommend", user="u").json()["fallback"]) == ("nam", False)
    modules = imported(server.log.read_text())
    assert "floorwalker.shop.recording" in modules  # so the worker was traced too
    assert "torch" not in modules
