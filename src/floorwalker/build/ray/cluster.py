"""Join a cluster or start a private one, and make sure that its nodes can do the work."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray
from ray.exceptions import AuthenticationError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from floorwalker.build.scratch import new_folder
from floorwalker.data.errors import ShopError

ANSWER_WITHIN = 5  # seconds
_ALIKE = "floorwalker", "polars"  # Polars' hashes, which say where events go, may change with its version
_ENV = {
    "POLARS_MAX_THREADS": "1",  # a task is given one CPU
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",  # one more process, whose warnings nothing here reads
}


@contextmanager
def private() -> Iterator[None]:
    """Nodes started meanwhile listen on loopback alone, and call nobody.

    Ray has no option for the second. Even with the dashboard and usage statistics off, a head starts the dashboard's
    process, which asks the cloud providers' metadata addresses where it is running. So that one is not started.
    """
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),  # on any system
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # the first, as it was read at import
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def session(address: str) -> Iterator[None]:
    with ExitStack() as stack:
        if not ray.is_initialized():
            _connect(address, stack)
        elif address != "auto":
            raise ShopError('This process is connected to Ray already. Build with ray="auto" to use that cluster')
        try:
            yield
        except RayError as error:
            cause = getattr(error, "cause", None) or error
            raise ShopError(f"The build failed on Ray: {cause}") from error


def _connect(address: str, stack: ExitStack) -> None:
    options: dict[str, Any] = {}
    if address == "local":
        stack.enter_context(private())
        # Ray's own folder is open to all users, and may come to hold shoppers' data.
        folder = stack.enter_context(TemporaryDirectory(prefix="fw", ignore_cleanup_errors=True))
        options = {"include_dashboard": False, "_temp_dir": folder}
    stack.callback(ray.shutdown, wait_for_processes=True)
    try:
        if address not in ("local", "auto"):  # Ray would go on trying for many minutes
            head = urlsplit(f"//{address}")
            socket.create_connection((head.hostname, head.port or 0), ANSWER_WITHIN).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env={"env_vars": _ENV}, **options)
    except (OSError, RuntimeError, ValueError, AuthenticationError) as error:
        raise ShopError(f"Cannot use Ray at {address}: {error}") from error


def check_nodes(scratch: Path) -> int:
    """Says how many CPUs they have."""
    sign, packages = new_folder(scratch, "sign"), _ALIKE

    def describe() -> tuple[bool, str]:  # nested, so that it can be sent to a node that lacks this package
        try:
            versions = " and ".join(f"{name} {version(name)}" for name in packages)
        except PackageNotFoundError as error:
            versions = f"no {error.name}"
        return os.access(sign, os.W_OK), versions

    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
    if not nodes:
        raise ShopError("The Ray cluster has no node with a CPU. Start its workers first")
    ask, (_, ours) = ray.remote(num_cpus=0)(describe), describe()
    places = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes)
    answers = ray.get([ask.options(scheduling_strategy=place).remote() for place in places])
    for node, (can_write, theirs) in zip(nodes, answers, strict=True):
        name = f"The Ray node at {node['NodeManagerAddress']}"
        if theirs != ours:
            raise ShopError(f"{name} has {theirs}, and this machine has {ours}. Install the same on every node")
        if not can_write:
            raise ShopError(f"{name} cannot write in {scratch.parent}. Every node needs that folder, at that path")
    return sum(int(node["Resources"]["CPU"]) for node in nodes)
