"""What builds and snapshots report."""

from datetime import datetime
from typing import Literal

import msgspec


class BuildReport(msgspec.Struct, kw_only=True):
    snapshot: str
    products: int
    events: int
    uncounted: int = 0  # events of bots and of the public that shape their own shopper's results, and nobody else's
    searches: int
    unattributed: int  # clicks that belong to no known search
    ranker: str
    reason: str  # why that ranker is served
    validation: dict[str, float] = {}  # NDCG@10 on the latest searches and actions
    seconds: float


class SnapshotInfo(msgspec.Struct, kw_only=True):
    """A kept build. Of one that cannot be read, only the name and the problem may be known."""

    name: str
    served: bool
    built: datetime | None = None
    products: int = 0
    events: int = 0
    ranker: str = ""
    reason: str = ""
    validation: dict[str, float] = {}
    problem: str | None = None  # why it cannot be served


class JobStatus(msgspec.Struct, kw_only=True):
    """The running job, or else the last one."""

    state: Literal["idle", "running", "done", "failed"] = "idle"
    stage: str | None = None
    done: int = 0  # steps of that stage
    total: int = 0
    started: datetime | None = None
    finished: datetime | None = None
    error: str | None = None


class BuildStatus(JobStatus, kw_only=True):
    report: BuildReport | None = None  # of the last build that succeeded
