"""A real server on loopback, started through the command."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

SEARCH_KEY, ADMIN_KEY = "the-search-key", "the-admin-key-that-is-long-enough"
KEYS = {"FLOORWALKER_SEARCH_KEY": SEARCH_KEY, "FLOORWALKER_ADMIN_KEY": ADMIN_KEY}
PATIENCE = 300  # seconds, which is enough to compile the kernels


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def free_port():
    """Below those that the system gives to outgoing connections, one of which could take it before the server does."""
    while True:
        port = 10_000 + secrets.randbelow(6000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    client: httpx.Client
    log: Path

    def post(self, route, key=ADMIN_KEY, **body):
        return self.send(route, key, json=body)

    def send(self, route, key=ADMIN_KEY, **content):
        return self.client.post(f"/v1/{route}", headers={"Authorization": f"Bearer {key}"}, **content)

    def ids(self, route, key=ADMIN_KEY, **body):
        return [hit["id"] for hit in self.post(route, key, **body).raise_for_status().json()["hits"]]

    def metrics(self):
        return self.client.get("/metrics", headers={"Authorization": f"Bearer {ADMIN_KEY}"}).raise_for_status().text

    def is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        return self.answers()

    def answers(self):
        with suppress(httpx.TransportError):
            return self.client.get("/health").is_success

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0

    def kill(self):
        """With its workers, and with no chance to tidy up."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def running(folder, *options, environment=KEYS):
    port = free_port()
    log = folder.parent / f"server-{port}.log"
    command = [sys.executable, "-m", "floorwalker", "serve", folder, "--port", str(port), *options]
    # Each request has a connection of its own, so that they spread over the workers.
    limits = httpx.Limits(max_keepalive_connections=0)
    with (
        log.open("w") as output,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, limits=limits, trust_env=False) as client,
    ):
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=output, stderr=output, start_new_session=True
        )
        server = Server(process, port, client, log)
        try:
            until(server.is_up)
            yield server
        finally:
            server.kill()
