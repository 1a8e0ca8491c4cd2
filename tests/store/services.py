"""A real PostgreSQL and a real S3-compatible server, on loopback."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store
from server.running import until

PASSWORD = "not-for-messages"
BUCKET = "shops"


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def program(name, *places):
    if found := shutil.which(name, path=os.pathsep.join([*map(str, places), os.environ["PATH"]])):
        return Path(found)
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed. See .ci/run")


class PostgresServer:
    def __init__(self, folder):
        self._programs = program("initdb", *Path("/usr/lib/postgresql").glob("*/bin")).resolve().parent
        self._folder, self._user = folder, "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        (self.port,) = free_ports(1)
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--no-sync", "-E", "UTF8", "-U", "shop", "-A", "password", "--pwfile", folder / "password")

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=300"
        # No test cuts the power, and a crash of the server alone loses nothing without fsync.
        self._run("pg_ctl", "start", "-w", "-l", self._folder / "log", "-o", f"{options} -c fsync=off")

    def crash(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    @contextmanager
    def down(self):
        self.crash()
        try:
            yield
        finally:
            self.start()

    def new_database(self):
        """The address of an empty schema, which is as good as a database and much quicker to make."""
        url, name = f"postgresql://shop:{PASSWORD}@127.0.0.1:{self.port}/postgres", f"shop_{secrets.token_hex(4)}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    def _run(self, name, *arguments):
        command = [self._programs / name, "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL)


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        server = PostgresServer(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()


@contextmanager
def s3_server(folder):
    """SeaweedFS with one bucket. Yields the environment that reaches it."""
    weed = program("weed", Path(sys.prefix, "seaweedfs", "bin"))
    names = [f"{part}.port{rpc}" for part in ("master", "volume", "filer", "s3") for rpc in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    keys = {"accessKey": "tester", "secretKey": PASSWORD}
    identity = {"name": "tester", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.raftHashicorp": "true",  # it elects itself sooner
        "master.volumeSizeLimitMB": 512,
        "volume.max": 32,
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": folder / "s3.sock",
        "filer.localSocket": folder / "filer.sock",
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    credentials = {"access_key_id": keys["accessKey"], "secret_access_key": keys["secretKey"]}
    store = S3Store(BUCKET, endpoint=endpoint, client_options={"allow_http": True}, **credentials)
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("w") as log, httpx.Client(trust_env=False) as client:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

        def is_up():
            assert process.poll() is None, (folder / "log").read_text()
            with suppress(httpx.TransportError, BaseError, OSError):
                client.get(endpoint)
                client.post(f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/")  # a bucket is a folder there
                return store.put("ready", b"yes")  # for its first 15 s, it makes no volume to put this in

        try:
            until(is_up)
            yield {
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_ALLOW_HTTP": "true",
                "AWS_ACCESS_KEY_ID": keys["accessKey"],
                "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
                "NO_PROXY": "127.0.0.1",
            }
        finally:
            process.kill()
            process.wait()
            for part in ("master", "volume", "filer", "s3"):  # these have no option
                Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)
