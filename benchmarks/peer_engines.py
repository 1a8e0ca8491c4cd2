"""Floorwalker, Meilisearch and OpenSearch behind one face. Each runs on loopback, with its telemetry off."""

import compileall
import gc
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
from peer_cases import Case

import floorwalker
from floorwalker import Shop
from floorwalker.build import pipeline
from floorwalker.build.ranker import judge_ranker

HITS, FACET_VALUES = 20, 100  # the second is Meilisearch's default
BATCH = 100_000  # documents
TEXT = ("title", "brand", "category")


class Engine:
    route: str
    key = "a-key-for-this-benchmark-and-no-other-use"

    def __init__(self, case: Case, folder: Path, programs: Path) -> None:
        self.case, self.folder, self.programs = case, folder, programs
        self.fields = [name for name in TEXT if name in case.catalog.columns]
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        self.client = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}", headers=headers, timeout=None, trust_env=False
        )

    def index_afresh(self) -> float:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        return self.index()

    def learn(self) -> None:
        """From the events. The peers were given each product's popularity with the catalog."""

    @contextmanager
    def running(self, route: str, body: dict | None = None) -> Iterator[float]:
        """From its first good answer on this route. Gives the seconds that took."""
        started = time.perf_counter()
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(**self.launch(), stdout=log, stderr=log, start_new_session=True)
        try:
            while not self._answers(route, body):
                assert self.process.poll() is None, (self.folder / "log").read_text()
                time.sleep(0.01)
            yield time.perf_counter() - started
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGTERM)
            self.process.wait()

    def _answers(self, route: str, body: dict | None) -> bool:
        with suppress(httpx.TransportError):
            return self.client.request("POST" if body else "GET", route, json=body).is_success

    def megabytes(self) -> float:
        """Proportional set size, which counts a page that processes share once."""
        total = 0
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 2**20

    @contextmanager
    def paused(self) -> Iterator[None]:
        """So that what it does in the background is paid for in its own turns."""
        for process in (processes := self._processes()):
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        try:
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def _processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def post(self, route: str, **content: object) -> dict:
        return self.client.post(route, **content).raise_for_status().json()

    def ways(self, query: str, user: str | None) -> list[dict]:
        """The ways to ask. The first is timed, and the best is scored."""
        return [self.body(query, user)]


class Floorwalker(Engine):
    """A known shopper is named by the shop's back end, so every request has the admin key."""

    route, name = "/v1/search", f"Floorwalker {version('floorwalker')}"

    def launch(self) -> dict:
        command = [sys.executable, "-m", "floorwalker", "serve", self.folder / "shop", "--port", str(self.port)]
        return {
            "args": [*command, "--workers", str(os.cpu_count())],
            "env": os.environ | {"FLOORWALKER_ADMIN_KEY": self.key},
        }

    def index(self) -> float:
        """A shop with no events is timed, since the peers train nothing. Like theirs, its program is already loaded."""
        compileall.compile_dir(Path(floorwalker.__file__).parent, quiet=1)  # as installing it does
        first = Shop(self.folder / "first")
        first.import_catalog(self.case.catalog.head(100))
        first.build()
        self.case.catalog.write_ndjson(self.folder / "catalog.jsonl")
        gc.collect()  # of what this benchmark has left
        started, shop = time.perf_counter(), Shop(self.folder / "shop")
        shop.import_catalog(self.folder / "catalog.jsonl")
        shop.build()
        return time.perf_counter() - started

    def learn(self) -> None:
        """NAM is served even where it loses in validation, since speed is to be measured with it."""
        shop = Shop(self.folder / "shop")
        if self.case.trained:
            shutil.rmtree(shop.path)
            shutil.copytree(self.case.trained, shop.path)
        elif self.case.events is not None:
            shop.import_events(self.case.events)
            with patch.object(pipeline, "judge_ranker", lambda *asked: judge_ranker(*asked)._replace(ranker=asked[1])):
                shop.build()
        print(f"{self.case.name}: {Shop(shop.path).snapshots()[0].reason}", flush=True)

    def body(self, query: str, user: str | None) -> dict:
        return {"query": query, "user": user, "limit": HITS, "facets": self.case.facets, "facet_limit": FACET_VALUES}

    def ids(self, answer: dict) -> list[str]:
        return [hit["id"] for hit in answer["hits"]]


class Meilisearch(Engine):
    route = "/indexes/products/search"

    @property
    def name(self) -> str:
        return subprocess.check_output([self.programs / "meilisearch", "--version"], text=True).strip().capitalize()

    def launch(self) -> dict:
        options = "--no-analytics", "--env", "production", "--master-key", self.key, "--log-level", "WARN"
        return {
            "args": [self.programs / "meilisearch", *options, "--http-addr", f"127.0.0.1:{self.port}"],
            "cwd": self.folder,
        }

    def index(self) -> float:
        documents = self.case.documents()
        rules = ["words", "typo", "proximity", "attribute", "sort", "exactness"]
        settings = {
            "searchableAttributes": self.fields,
            "filterableAttributes": self.case.facets,
            "rankingRules": rules + ["popularity:desc"] * ("popularity" in documents.columns),
        }
        batches = [batch.write_ndjson().encode() for batch in documents.iter_slices(BATCH)]
        with self.running("/health"):
            self._wait(self.client.patch("/indexes/products/settings", json=settings).raise_for_status().json())
            started, lines = time.perf_counter(), {"Content-Type": "application/x-ndjson"}
            route = "/indexes/products/documents?primaryKey=id"
            for task in [self.post(route, content=batch, headers=lines) for batch in batches]:
                self._wait(task)
            return time.perf_counter() - started

    def _wait(self, task: dict) -> None:
        while (found := self.client.get(f"/tasks/{task['taskUid']}").json())["status"] != "succeeded":
            assert found["status"] != "failed", found
            time.sleep(0.05)

    def body(self, query: str, user: str | None) -> dict:
        return {"q": query, "limit": HITS} | ({"facets": self.case.facets} if self.case.facets else {})

    ids = Floorwalker.ids


class OpenSearch(Engine):
    route = "/products/_search"

    @property
    def name(self) -> str:
        (jar,) = (self.programs.parent / "libexec/opensearch/lib").glob("opensearch-[0-9]*.jar")
        return f"OpenSearch {jar.stem.partition('-')[2]}"

    def launch(self) -> dict:
        home, config = self.programs.parent / "libexec/opensearch", self.folder / "config"
        (home / "plugins").mkdir(exist_ok=True)  # it needs this empty folder, which conda's package leaves out
        if not config.exists():
            shutil.copytree(home / "config", config)
            (config / "jvm.options").write_text(
                re.sub(r"\blogs/", f"{self.folder}/", (config / "jvm.options").read_text())
            )
        settings = {"http.port": self.port, "network.host": "127.0.0.1", "discovery.type": "single-node"}
        settings |= {"path.data": self.folder / "data", "path.logs": self.folder / "logs"}
        settings |= {"cluster.routing.allocation.disk.threshold_enabled": "false"}
        launch = {
            "args": [home / "bin/opensearch", *(f"-E{name}={value}" for name, value in settings.items())],
            "env": os.environ
            | {"OPENSEARCH_PATH_CONF": str(config), "OPENSEARCH_JAVA_HOME": str(self.programs.parent / "lib/jvm")},
        }
        if os.geteuid():
            return launch
        for path in self.folder, *self.folder.rglob("*"):  # it refuses to run as root
            shutil.chown(path, "nobody")
        self.folder.parent.chmod(0o711)
        return launch | {"user": "nobody"}

    def index(self) -> float:
        text = {"type": "text", "analyzer": "english"}
        mappings = {
            name: text | ({"fields": {"raw": {"type": "keyword"}}} if name in self.case.facets else {})
            for name in self.fields
        }
        mappings |= {"id": {"type": "keyword"}, "popularity": {"type": "integer"}}
        batches = [
            "".join(f'{{"index":{{}}}}\n{line}\n' for line in batch.write_ndjson().splitlines()).encode()
            for batch in self.case.documents().iter_slices(BATCH // 10)
        ]
        with self.running("/_cluster/health?wait_for_status=yellow"):
            index = {"settings": {"number_of_replicas": 0}, "mappings": {"dynamic": False, "properties": mappings}}
            self.client.put("/products", json=index).raise_for_status()
            started = time.perf_counter()
            for batch in batches:
                assert not self.post("/products/_bulk?filter_path=errors", content=batch)["errors"]
            self.post("/products/_refresh")
            seconds = time.perf_counter() - started
            self.post("/products/_flush")
        return seconds

    def body(self, query: str, user: str | None, **fuzziness: str) -> dict:
        match = {"multi_match": {"query": query, "fields": self.fields, "type": "most_fields", **fuzziness}}
        popular = {"field_value_factor": {"field": "popularity", "modifier": "ln2p", "missing": 0}}
        return {
            "size": HITS,
            "query": match if self.case.events is None else {"function_score": {"query": match, **popular}},
            "aggs": {name: {"terms": {"field": f"{name}.raw", "size": FACET_VALUES}} for name in self.case.facets},
        }

    def ways(self, query: str, user: str | None) -> list[dict]:
        return [self.body(query, user), self.body(query, user, fuzziness="AUTO")]

    def ids(self, answer: dict) -> list[str]:
        return [hit["_source"]["id"] for hit in answer["hits"]["hits"]]


ENGINES = {engine.__name__.lower(): engine for engine in (Floorwalker, Meilisearch, OpenSearch)}
