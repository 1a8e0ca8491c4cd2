"""Builds on real Ray clusters, against the same shop's build in one process."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import msgspec
import polars as pl
import psutil
import pytest
from build.comparing import assert_same_counts, served
from logs import CATALOG, fickle, searches
from processes import alive, descendants

from floorwalker import InputError, Shop, ShopError
from floorwalker.data.builds import BuildReport
from floorwalker.simulation import SimulatedShop

HERE = Path(__file__).parent
PATIENCE = 600  # seconds
SEED_NOISE = 0.03  # of NDCG@10, on the 84 searches that judge this shop's ranker


@pytest.fixture(scope="module")
def environment():
    with TemporaryDirectory() as folder:  # pytest's paths are too long for Ray's sockets
        refused = Path(folder, "refused")
        path = os.pathsep.join(filter(None, [str(HERE / "loopback"), os.environ.get("PYTHONPATH")]))
        own = {"TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex(32), "REFUSED_HOSTS": str(refused)}
        yield os.environ | own | {"PYTHONPATH": path}
        assert not refused.exists(), refused.read_text()


@pytest.fixture(scope="module")
def cluster(environment):
    environment = environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # so that a driver stays on loopback too
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, "-P", HERE / "two_nodes.py"], env=environment, **pipes) as nodes:
        yield SimpleNamespace(address=nodes.stdout.readline().strip(), nodes=nodes, environment=environment)
        processes = nodes.children(recursive=True)
    kill(processes)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    shop, simulated = Shop(tmp_path_factory.mktemp("local")), SimulatedShop(products=300, shoppers=1500)
    # With so many views, MERR_SVD++ has work for two shards.
    views = (
        simulated.events(25_000).filter(event="click").select("time", "user", "visitor", "item", event=pl.lit("view"))
    )
    shop.import_data(simulated.catalog, pl.concat([simulated.events(7000), views], how="diagonal"))
    return SimpleNamespace(shop=shop, report=shop.build())


@pytest.fixture
def copy(local, tmp_path):
    return Shop(shutil.copytree(local.shop.path, tmp_path / "shop"))


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def start_build(shop, address, environment):
    command = [sys.executable, "-m", "floorwalker", "build", shop.path, "--ray", address, "--json"]
    return psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def report_of(build):
    try:
        output, errors = build.communicate(timeout=PATIENCE)
    finally:
        kill([build])
    assert build.returncode == 0, errors
    return msgspec.json.decode(output, type=BuildReport)


def when(condition, build):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert build.poll() is None, build.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def busy(parent, title):
    return descendants(parent.pid, lambda process: "".join(process.cmdline()).startswith(f"ray::{title}"))


def listening(parent):
    found = set()
    for process in parent, *parent.children(recursive=True):
        with suppress(psutil.Error):
            found |= {each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
    return {address.removeprefix("::ffff:") for address in found}


def assert_as_good(shop, report, local):
    assert_same_counts(served(local.shop), served(shop))
    assert msgspec.structs.astuple(report)[1:6] == msgspec.structs.astuple(local.report)[1:6]
    assert report.validation == pytest.approx(local.report.validation, abs=SEED_NOISE)
    assert not (shop.path / "building").exists()


@pytest.mark.slow
def test_a_private_cluster_gives_the_same_build_listens_on_loopback_and_ends_with_it(local, copy, environment):
    build = start_build(copy, "local", environment)
    when(lambda: list(copy.path.glob("building/nam-*/step-*")), build)
    processes, addresses = build.children(recursive=True), listening(build)
    assert_as_good(copy, report_of(build), local)
    assert addresses == {"127.0.0.1"}
    assert not alive(psutil.wait_procs(processes, 20)[1])


@pytest.mark.slow
def test_two_nodes_give_the_same_build_though_a_worker_and_a_trainer_are_killed(local, copy, cluster):
    build = start_build(copy, cluster.address, cluster.environment)
    when(lambda: copy.build_status().stage == "Learning from earlier events", build)
    when(lambda: busy(cluster.nodes, "_run"), build)[0].kill()

    when(lambda: len(set(copy.path.glob("building/nam-*/step-*"))) > 30, build)
    trainers = busy(cluster.nodes, "RayTrainWorker")
    assert len({trainer.ppid() for trainer in trainers}) == 2  # one on each node
    trainers[0].kill()

    assert_as_good(copy, report_of(build), local)
    logs = Path(cluster.environment["TMPDIR"]).glob("ray/session_2*/logs/worker-*")
    assert any("NAM's training resumes from" in log.read_text() for log in logs)
    assert listening(cluster.nodes) == {"127.0.0.1"}


@pytest.mark.slow
def test_a_node_with_another_version_is_named(copy, cluster, tmp_path):
    (info := tmp_path / "other" / "floorwalker-9.9.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: floorwalker\nVersion: 9.9\n")
    path = os.pathsep.join([str(info.parent), cluster.environment["PYTHONPATH"]])
    build = start_build(copy, cluster.address, cluster.environment | {"PYTHONPATH": path})
    assert build.wait(PATIENCE) != 0 and build.communicate()
    assert "this machine has floorwalker 9.9" in copy.build_status().error
    assert len(copy.snapshots()) == 1


@pytest.mark.slow
def test_an_address_where_nothing_listens_is_refused_at_once(copy, environment):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        build = start_build(copy, address := f"127.0.0.1:{unused.getsockname()[1]}", environment)
        assert build.wait(PATIENCE) != 0 and build.communicate()
    assert copy.build_status().error.startswith(f"Cannot use Ray at {address}")


def test_without_ray_only_a_build_that_asks_for_it_fails(make_shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    shop = make_shop(CATALOG, searches(fickle, 50))
    with pytest.raises(ShopError, match=r"pip install 'floorwalker\[ray\]'"):
        shop.build(ray="local")
    for address in "", "head", "ray://head:10001", True:
        with pytest.raises(InputError, match="is not local, auto, or the HOST:PORT"):
            shop.build(ray=address)
